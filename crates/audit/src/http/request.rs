//! Reads a request, and says which part of a file it asks for.

use std::io;
use std::ops::Range;

use super::connection::Connection;
use super::version::Version;

const LONGEST_HEAD: usize = 256 << 10;
const MOST_HEADERS: usize = 256;

/// A request without its body, which no reply depends on.
pub struct Request {
    pub is_head: bool,
    /// Whether it is of HTTP/1.1, and so understands chunks.
    pub takes_chunks: bool,
    /// The path and the query, as they were sent.
    pub target: String,
    /// With their names in lower case.
    headers: Vec<(String, String)>,
}

/// What a request's conditions and range come to.
#[derive(Debug, PartialEq, Eq)]
pub enum Wanted {
    Whole,
    Part(Range<u64>),
    NotModified,
    PreconditionFailed,
    Unsatisfiable,
}

impl Request {
    /// Returns `None` for bytes that are no request.
    pub fn read(connection: &mut Connection) -> io::Result<Option<Self>> {
        let request = loop {
            let mut headers = [httparse::EMPTY_HEADER; MOST_HEADERS];
            let mut parsed = httparse::Request::new(&mut headers);
            match parsed.parse(&connection.unread) {
                Ok(httparse::Status::Complete(len)) => {
                    let request = Self::of(&parsed);
                    connection.unread.drain(..len);
                    break request;
                }
                Ok(httparse::Status::Partial) if connection.unread.len() < LONGEST_HEAD => {
                    connection.receive()?
                }
                _ => return Ok(None),
            }
        };
        if request.lists("expect", "100-continue") {
            connection.send(b"HTTP/1.1 100 Continue\r\n\r\n")?;
            connection.flush()?;
        }
        if request.lists("transfer-encoding", "chunked") {
            skip_chunks(connection)?;
        } else if let Some(length) = request.header("content-length") {
            let Ok(length) = length.parse() else { return Ok(None) };
            skip(connection, length)?;
        }
        Ok(Some(request))
    }

    fn of(parsed: &httparse::Request) -> Self {
        let text = |header: &httparse::Header| {
            (header.name.to_ascii_lowercase(), String::from_utf8_lossy(header.value).trim().to_owned())
        };
        Self {
            is_head: parsed.method == Some("HEAD"),
            takes_chunks: parsed.version == Some(1),
            target: parsed.path.unwrap_or_default().into(),
            headers: parsed.headers.iter().map(text).collect(),
        }
    }

    pub fn path(&self) -> &str {
        self.target.split('?').next().unwrap_or_default()
    }

    pub fn is_conditional(&self) -> bool {
        self.headers.iter().any(|(name, _)| name.starts_with("if-"))
    }

    pub fn has_range(&self) -> bool {
        self.header("range").is_some()
    }

    fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(known, _)| known == name).map(|(_, value)| value.as_str())
    }

    /// The members of a header that is a list.
    fn members(&self, name: &str) -> impl Iterator<Item = &str> {
        let values = self.headers.iter().filter(move |(known, _)| known == name);
        values.flat_map(|(_, value)| value.split(',')).map(str::trim)
    }

    fn lists(&self, name: &str, word: &str) -> bool {
        self.members(name).any(|member| member.eq_ignore_ascii_case(word))
    }

    pub fn keeps_alive(&self) -> bool {
        if self.takes_chunks {
            !self.lists("connection", "close")
        } else {
            self.lists("connection", "keep-alive")
        }
    }

    /// Whether it names this encoding, and not to refuse it.
    pub fn accepts(&self, encoding: &str) -> bool {
        self.members("accept-encoding").any(|member| {
            let (name, weight) = member.split_once(';').unwrap_or((member, ""));
            let weight = weight.split_once('=').and_then(|(_, weight)| weight.trim().parse::<f32>().ok());
            name.trim().eq_ignore_ascii_case(encoding) && weight != Some(0.0)
        })
    }

    /// Weighs the conditions and the range in the order of RFC 9110, section 13.2.2.
    pub fn wanted(&self, version: &Version, len: u64) -> Wanted {
        let date = |name| self.header(name).and_then(|date| httpdate::parse_http_date(date).ok());
        let has_changed = match self.header("if-match") {
            Some(_) => !self.members("if-match").any(|tag| tag == "*" || tag == version.tag),
            None => date("if-unmodified-since").is_some_and(|since| version.modified > since),
        };
        let is_known = match self.header("if-none-match") {
            Some(_) => self
                .members("if-none-match")
                .any(|tag| tag == "*" || tag.trim_start_matches("W/") == version.tag),
            None => date("if-modified-since").is_some_and(|since| version.modified <= since),
        };
        let may_be_part = self
            .header("if-range")
            .is_none_or(|tag| tag == version.tag || date("if-range") == Some(version.modified));
        match self.header("range") {
            _ if has_changed => Wanted::PreconditionFailed,
            _ if is_known => Wanted::NotModified,
            Some(range) if may_be_part && !self.is_head => parse_range(range, len).unwrap_or(Wanted::Whole),
            _ => Wanted::Whole,
        }
    }
}

/// Returns `None` for a header that a server may ignore: one that is malformed, or that has several ranges.
fn parse_range(header: &str, len: u64) -> Option<Wanted> {
    let (unit, range) = header.split_once('=')?;
    let (first, last) = range.trim().split_once('-')?;
    if !unit.eq_ignore_ascii_case("bytes") {
        return None;
    }
    let part = match (first, last) {
        ("", count) => len.saturating_sub(count.parse().ok()?)..len,
        (first, "") => first.parse().ok()?..len,
        (first, last) => {
            let (first, last): (u64, u64) = (first.parse().ok()?, last.parse().ok()?);
            if last < first {
                return None;
            }
            first..last.saturating_add(1).min(len)
        }
    };
    Some(if part.is_empty() { Wanted::Unsatisfiable } else { Wanted::Part(part) })
}

fn skip(connection: &mut Connection, mut bytes: u64) -> io::Result<()> {
    loop {
        let here = bytes.min(connection.unread.len() as u64);
        connection.unread.drain(..here as usize);
        bytes -= here;
        if bytes == 0 {
            return Ok(());
        }
        connection.receive()?;
    }
}

fn skip_chunks(connection: &mut Connection) -> io::Result<()> {
    loop {
        let line = read_line(connection)?;
        let size = u64::from_str_radix(line.split(';').next().unwrap_or_default().trim(), 16);
        match size.map_err(io::Error::other)? {
            0 => break,
            size => skip(connection, size.saturating_add(2))?,
        }
    }
    // Trailers may follow the last chunk.
    while !read_line(connection)?.is_empty() {}
    Ok(())
}

fn read_line(connection: &mut Connection) -> io::Result<String> {
    while connection.unread.len() < LONGEST_HEAD {
        if let Some(end) = memchr::memchr(b'\n', &connection.unread) {
            let line: Vec<_> = connection.unread.drain(..=end).collect();
            return Ok(String::from_utf8_lossy(&line).trim().to_owned());
        }
        connection.receive()?;
    }
    Err(io::ErrorKind::InvalidData.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_is_cut_to_the_file_refused_or_ignored() {
        for (header, expected) in [
            ("bytes=2-4", Some(Wanted::Part(2..5))),
            ("bytes=2-", Some(Wanted::Part(2..10))),
            ("bytes=2-18446744073709551615", Some(Wanted::Part(2..10))),
            ("bytes=-3", Some(Wanted::Part(7..10))),
            ("bytes=-30", Some(Wanted::Part(0..10))),
            ("bytes=10-", Some(Wanted::Unsatisfiable)),
            ("bytes=-0", Some(Wanted::Unsatisfiable)),
            ("bytes=4-2", None),
            ("bytes=0-1,4-5", None),
            ("lines=0-1", None),
        ] {
            assert_eq!(parse_range(header, 10), expected, "{header}");
        }
    }
}
