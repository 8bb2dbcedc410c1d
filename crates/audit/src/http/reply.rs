//! Writes the head and the body of a reply.

use std::io;
use std::ops::Range;

use scathe_damage::Source;

use super::connection::Connection;
use super::site::Site;
use super::version::today;

/// How much of a file is in memory at once, and the longest chunk.
const PIECE: u64 = 64 << 10;

/// A reply in the making.
pub struct Reply<'a> {
    pub connection: &'a mut Connection,
    site: &'a Site<'a>,
    headers: String,
    pub keeps_alive: bool,
    is_chunked: bool,
    /// How many lines of the head are sent, if it is to be cut.
    pub head_lines: Option<usize>,
}

impl<'a> Reply<'a> {
    pub fn new(connection: &'a mut Connection, site: &'a Site, keeps_alive: bool) -> Self {
        Self { connection, site, headers: String::new(), keeps_alive, is_chunked: false, head_lines: None }
    }

    pub fn header(&mut self, name: &str, value: impl std::fmt::Display) {
        self.headers += &format!("{name}: {value}\r\n");
    }

    /// Sends the head. Without a `length`, the body is chunked.
    pub fn begin(&mut self, status: u16, length: Option<u64>) -> io::Result<()> {
        self.is_chunked = length.is_none();
        match length {
            Some(length) => self.header("Content-Length", length),
            None => self.header("Transfer-Encoding", "chunked"),
        }
        self.header("Date", httpdate::fmt_http_date(today()));
        self.header("Connection", if self.keeps_alive { "keep-alive" } else { "close" });
        let head = format!("HTTP/1.1 {status} {}\r\n{}\r\n", reason(status), self.headers);
        let lines = head.split_inclusive('\n').take(self.head_lines.unwrap_or(usize::MAX));
        self.connection.send(String::from_iter(lines).as_bytes())
    }

    /// Sends some of the body, as a chunk if that is chunked.
    pub fn bytes(&mut self, bytes: &[u8]) -> io::Result<()> {
        // An empty chunk would end the body.
        if !self.is_chunked || bytes.is_empty() {
            return self.connection.send(bytes);
        }
        self.connection.send(&chunk(bytes))
    }

    /// Sends part of a file as some of the body.
    pub fn part(&mut self, content: &dyn Source, range: Range<u64>) -> io::Result<()> {
        let mut buffer = vec![0; PIECE.min(range.end - range.start) as usize];
        for start in range.clone().step_by(PIECE as usize) {
            let piece = &mut buffer[..PIECE.min(range.end - start) as usize];
            self.site.read(content, start, piece)?;
            self.bytes(piece)?;
        }
        Ok(())
    }

    /// Returns a few bytes of a file as a chunk, and does not send it.
    pub fn chunk_of(&self, content: &dyn Source, range: Range<u64>) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; (range.end - range.start) as usize];
        self.site.read(content, range.start, &mut bytes)?;
        Ok(chunk(&bytes))
    }

    /// Ends the body as its head promised.
    pub fn end(&mut self) -> io::Result<()> {
        if self.is_chunked {
            self.connection.send(b"0\r\n\r\n")?;
        }
        self.connection.flush()
    }
}

fn chunk(bytes: &[u8]) -> Vec<u8> {
    [format!("{:x}\r\n", bytes.len()).as_bytes(), bytes, b"\r\n"].concat()
}

pub fn reason(status: u16) -> &'static str {
    match status {
        200 => "OK",
        206 => "Partial Content",
        301 => "Moved Permanently",
        302 => "Found",
        304 => "Not Modified",
        307 => "Temporary Redirect",
        308 => "Permanent Redirect",
        400 => "Bad Request",
        401 => "Unauthorized",
        403 => "Forbidden",
        404 => "Not Found",
        412 => "Precondition Failed",
        416 => "Range Not Satisfiable",
        429 => "Too Many Requests",
        502 => "Bad Gateway",
        503 => "Service Unavailable",
        504 => "Gateway Timeout",
        _ => "Internal Server Error",
    }
}
