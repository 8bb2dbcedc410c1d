//! Answers one request: as a correct server does, or with the script's fault.

use std::io;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;

use scathe_damage::Source;
use scathe_evidence::audit::{Cut, Encoding, Framing, Met, Resume, Transfer, TransferKind};
use scathe_maps::Provider;

use super::connection::Connection;
use super::encoding;
use super::reply::{Reply, reason};
use super::request::{Request, Wanted};
use super::script::Script;
use super::site::{Found, ServedFile, Site};
use super::version::{Earlier, Version};

/// The bytes on each side of a cut inside a chunk.
const HALF_CHUNK: u64 = 16;

/// What becomes of the connection after a reply.
pub enum Next {
    KeepAlive,
    Close,
    Reset,
    /// It stays open and silent, until the client leaves.
    Stall,
}

/// `request` is `None` if it was malformed.
pub fn answer(
    request: Option<&Request>,
    site: &Site,
    script: &Script,
    connection: &mut Connection,
) -> io::Result<Next> {
    let mut reply = Reply::new(connection, site, request.is_some_and(Request::keeps_alive));
    let Some(request) = request else { return refuse(&mut reply, 400, false) };
    match site.find(request.path()) {
        Found::Nothing => refuse(&mut reply, 404, request.is_head),
        Found::Folder => {
            reply.header("Location", format_args!("{}/", request.path()));
            send_text(&mut reply, 301, "text/plain", "", request.is_head)
        }
        Found::Listing(path, page) => send_file(request, &ServedFile::listing(path, &page), script, reply),
        Found::File(file) => send_file(request, &file, script, reply),
    }
}

fn send_file(request: &Request, file: &ServedFile, script: &Script, reply: Reply) -> io::Result<Next> {
    let transfer = script.on_request(file.path.as_deref(), request);
    let is_changing = transfer.is_some_and(|it| it.kind.changes_file());
    let name = file.path.as_ref().map_or(&[][..], |path| path.as_os_str().as_bytes());
    if let Some(Transfer { at: Some(at), kind: TransferKind::BadRange(Resume::Changed), .. }) = transfer {
        let version = |is_earlier| Version::of(name, file.content.len(), is_earlier);
        let exchange = Exchange { request, file, version: version(true), script, reply };
        return exchange.change_at(at, version(false));
    }
    let is_earlier = is_changing && script.is_armed();
    if is_changing && !is_earlier {
        script.reach(Met::All);
    }
    let version = Version::of(name, file.content.len(), is_earlier);
    Exchange { request, file, version, script, reply }.answer(transfer)
}

/// Returns the event with which a fault ends a stream of some format. Most have none.
pub fn last_event(kind: TransferKind, format: &str) -> &'static str {
    match (kind, Provider::of_format(format)) {
        (TransferKind::ErrorEvent, Some(provider)) => provider.error_event(),
        (TransferKind::FailureEvent, Some(provider)) => {
            provider.failure_event().unwrap_or(provider.error_event())
        }
        _ => "",
    }
}

fn send_text(
    reply: &mut Reply,
    status: u16,
    content_type: &str,
    text: &str,
    is_head: bool,
) -> io::Result<Next> {
    reply.header("Content-Type", content_type);
    reply.begin(status, Some(text.len() as u64))?;
    if !is_head {
        reply.bytes(text.as_bytes())?;
    }
    finish(reply)
}

fn refuse(reply: &mut Reply, status: u16, is_head: bool) -> io::Result<Next> {
    if status == 401 {
        // RFC 9110 requires a challenge with this status.
        reply.header("WWW-Authenticate", "Bearer");
    } else if matches!(status, 429 | 503) {
        // So that a client which tries again does so soon. The SDKs of OpenAI and Anthropic read the second.
        reply.header("Retry-After", 0);
        reply.header("Retry-After-Ms", 10);
    }
    let body = format!("{{\"error\":{{\"code\":{status},\"message\":\"{}\"}}}}\n", reason(status));
    send_text(reply, status, "application/json", &body, is_head)
}

fn finish(reply: &mut Reply) -> io::Result<Next> {
    reply.end()?;
    Ok(if reply.keeps_alive { Next::KeepAlive } else { Next::Close })
}

/// A request for a file.
struct Exchange<'a, 'reply> {
    request: &'a Request,
    file: &'a ServedFile<'a>,
    version: Version,
    script: &'a Script<'a>,
    reply: Reply<'reply>,
}

/// The bytes that a reply is to hold.
#[derive(Clone)]
struct Body {
    range: Range<u64>,
    /// Whether the reply is a 206.
    is_partial: bool,
}

impl Exchange<'_, '_> {
    fn answer(mut self, transfer: Option<Transfer>) -> io::Result<Next> {
        let len = self.file.content.len();
        let is_head = self.request.is_head;
        let note = |range| {
            if !is_head {
                self.script.on_get(self.file.path.as_deref(), range);
            }
        };
        let body = match self.request.wanted(&self.version, len) {
            Wanted::Whole => Body { range: 0..len, is_partial: false },
            Wanted::Part(range) => Body { range, is_partial: true },
            Wanted::NotModified => {
                self.reply.header("ETag", &self.version.tag);
                self.reply.begin(304, Some(len))?;
                return finish(&mut self.reply);
            }
            Wanted::PreconditionFailed => return refuse(&mut self.reply, 412, is_head),
            Wanted::Unsatisfiable => {
                note(None);
                self.reply.header("Content-Range", format_args!("bytes */{len}"));
                return send_text(&mut self.reply, 416, "text/plain", "", is_head);
            }
        };
        note(Some(body.range.clone()));
        let Some(Transfer { at, kind, .. }) = transfer else { return self.send_whole(&body) };

        let is_aimed_here = at.is_none_or(|at| body.range.contains(&at))
            && is_head == matches!(kind, TransferKind::ErrorStatus { of_head: true, .. })
            && self.script.is_due()
            && self.script.is_armed();
        let at = at.unwrap_or(0);
        match kind {
            TransferKind::ErrorStatus { status, .. } if is_aimed_here && self.script.fire(Met::All) => {
                refuse(&mut self.reply, status, is_head)
            }
            _ if is_head => self.send_whole(&body),
            TransferKind::BadResume(resume) if !self.script.is_armed() => self.resume_badly(resume, body),
            // A server that has sent chunks does so again. Some clients hang if it does not.
            TransferKind::CutBody(cut) if !is_aimed_here && self.script.progress().fired > 0 => {
                self.send(&body, cut.framing != Framing::Length)
            }
            _ if !is_aimed_here => self.send_whole(&body),
            TransferKind::BadResume(Resume::Changed) if self.script.fire(Met::Start) => {
                self.cut_earlier_version(&body, at)
            }
            TransferKind::BadResume(Resume::Changed) => self.send_whole(&body),
            TransferKind::BadResume(_) => self.cut(&body, at, Cut::default(), Met::Start, Next::Close),
            TransferKind::BadRange(resume) => self.resume_badly(resume, body),
            TransferKind::RerunAfterError if self.script.fire(Met::All) => {
                refuse(&mut self.reply, 503, false)
            }
            TransferKind::RerunAfterMissing if self.script.fire(Met::All) => {
                refuse(&mut self.reply, 404, false)
            }
            TransferKind::Redirect { status } if self.script.fire(Met::All) => {
                // The same file, under a URL that is new each time, so that no client sees a loop.
                let moved = format!("{}?moved={}", self.request.path(), self.script.progress().fired);
                self.reply.header("Location", moved);
                send_text(&mut self.reply, status, "text/plain", "The file has moved.\n", false)
            }
            TransferKind::CutBody(cut) => {
                self.cut(&body, at, cut, Met::All, if cut.resets { Next::Reset } else { Next::Close })
            }
            TransferKind::Rerun => self.cut(&body, at, Cut::default(), Met::All, Next::Close),
            TransferKind::CutHead { lines } if self.script.fire(Met::All) => {
                self.reply.head_lines = Some(lines as usize);
                self.begin(&body, false)?;
                self.reply.connection.flush()?;
                Ok(Next::Close)
            }
            TransferKind::Stall => self.cut(&body, at, Cut::default(), Met::All, Next::Stall),
            TransferKind::SplitBody { single_bytes, is_chunked } => {
                self.split(&body, at, single_bytes, is_chunked)
            }
            // A range of these would not be a well-formed reply.
            _ if body.is_partial => self.send_whole(&body),
            TransferKind::CutEncoding(encoding)
                if self.request.accepts(encoding::name(encoding)) && self.script.fire(Met::All) =>
            {
                self.cut_encoding(encoding, at)
            }
            _ if kind.ends_stream() && self.script.fire(Met::All) => {
                self.end_early(at, last_event(kind, self.file.format))
            }
            _ => self.send_whole(&body),
        }
    }

    /// Serves the earlier version while requests stay before byte `at`, and the `current` one from then on.
    fn change_at(mut self, at: u64, current: Version) -> io::Result<Next> {
        let is_armed = self.script.is_armed();
        let is_earlier = || {
            // Of requests that come at once, a later part may be first. The start then comes from a mirror that lags.
            let lags = || !self.request.is_conditional() && self.script.reach(Met::All);
            is_armed || lags()
        };
        match self.request.wanted(&self.version, self.file.content.len()) {
            _ if self.request.is_head && is_armed => return self.answer(None),
            Wanted::Part(range) if range.end <= at && is_earlier() => {
                self.script.reach(Met::Start);
                self.begin(&Body { range: range.clone(), is_partial: true }, false)?;
                self.reply.part(&Earlier { frozen: &self.file.content, cut: range.end }, range)?;
                return finish(&mut self.reply);
            }
            _ if self.script.progress().met == Met::Start => self.script.fire(Met::All),
            _ => self.script.fire(Met::Nothing),
        };
        self.version = current;
        self.answer(None)
    }

    /// Sends the head for a body, which is chunked if that is wanted and the client understands it.
    fn begin(&mut self, body: &Body, wants_chunks: bool) -> io::Result<()> {
        let Range { start, end } = body.range;
        self.reply.header("Content-Type", self.file.content_type);
        // A server that sends chunks makes them as it goes, and so offers no ranges.
        if !wants_chunks {
            self.reply.header("Accept-Ranges", "bytes");
        }
        let is_partial = body.is_partial && !(wants_chunks && body.range == (0..self.file.content.len()));
        self.reply.header("ETag", &self.version.tag);
        self.reply.header("Last-Modified", httpdate::fmt_http_date(self.version.modified));
        if is_partial {
            self.reply.header(
                "Content-Range",
                format_args!("bytes {start}-{}/{}", end - 1, self.file.content.len()),
            );
        }
        let length = if wants_chunks && self.request.takes_chunks { None } else { Some(end - start) };
        self.reply.begin(if is_partial { 206 } else { 200 }, length)
    }

    fn send_whole(&mut self, body: &Body) -> io::Result<Next> {
        self.send(body, false)
    }

    fn send(&mut self, body: &Body, wants_chunks: bool) -> io::Result<Next> {
        self.begin(body, wants_chunks)?;
        if !self.request.is_head {
            self.reply.part(&self.file.content, body.range.clone())?;
        }
        finish(&mut self.reply)
    }

    /// Stops before byte `at`, once the client has read that far. One that leaves earlier, as after a
    /// look at the head, does not use up the fault.
    fn cut(&mut self, body: &Body, at: u64, cut: Cut, met: Met, then: Next) -> io::Result<Next> {
        let content = &self.file.content;
        let Range { start, end } = body.range;
        self.script.reach(Met::Start);
        self.reply.keeps_alive &= !cut.announces_close;
        self.begin(body, cut.framing != Framing::Length)?;

        let mut around = at..at;
        let mut chunk = Vec::new();
        if cut.framing == Framing::InsideChunk && self.request.takes_chunks {
            around = at.saturating_sub(HALF_CHUNK).max(start)..end.min(at + HALF_CHUNK);
            chunk = self.reply.chunk_of(content, around.clone())?;
        }
        // A line end closes the chunk.
        let (before, after) = chunk.split_at(chunk.len().saturating_sub((around.end - at) as usize + 2));
        self.reply.part(content, start..around.start)?;
        self.reply.connection.send(before)?;
        self.reply.connection.wait_until_read()?;
        if self.script.fire(met) {
            return Ok(then);
        }
        self.reply.connection.send(after)?;
        self.reply.part(content, around.end..end)?;
        finish(&mut self.reply)
    }

    fn cut_earlier_version(&mut self, body: &Body, at: u64) -> io::Result<Next> {
        self.begin(body, false)?;
        self.reply.part(&Earlier { frozen: &self.file.content, cut: at }, body.range.start..at)?;
        self.reply.connection.flush()?;
        Ok(Next::Close)
    }

    /// Answers the first request for the rest of the file with other bytes, under a head that says so.
    fn resume_badly(&mut self, resume: Resume, body: Body) -> io::Result<Next> {
        let Range { start, end } = body.range;
        let other = match resume {
            Resume::Ignored => Body { range: 0..self.file.content.len(), is_partial: false },
            Resume::Earlier => Body { range: start / 2..end, is_partial: true },
            Resume::Later => Body { range: start.midpoint(end)..end, is_partial: true },
            Resume::Shifted => Body { range: start / 2..start / 2 + (end - start), is_partial: true },
            Resume::Shorter => Body { range: start..(start + end).div_ceil(2), is_partial: true },
            Resume::Refused if body.is_partial && self.script.reach(Met::All) => {
                return refuse(&mut self.reply, 503, false);
            }
            Resume::Refused | Resume::Changed => body.clone(),
        };
        let is_bad = body.is_partial && other.range != body.range && self.script.reach(Met::All);
        self.send_whole(if is_bad { &other } else { &body })
    }

    fn split(&mut self, body: &Body, at: u64, single_bytes: u64, is_chunked: bool) -> io::Result<Next> {
        let content = &self.file.content;
        self.script.reach(Met::Start);
        self.begin(body, is_chunked)?;
        let mut start = body.range.start;
        for end in at..body.range.end.min(at + single_bytes + 1) {
            self.reply.part(content, start..end)?;
            // Otherwise the kernel would join the pieces again.
            self.reply.connection.wait_until_read()?;
            self.script.reach(Met::All);
            start = end;
        }
        self.reply.part(content, start..body.range.end)?;
        finish(&mut self.reply)
    }

    fn cut_encoding(&mut self, encoding: Encoding, at: u64) -> io::Result<Next> {
        let content = &self.file.content;
        let pieces = || encoding::pieces(encoding, content.len(), at);
        self.reply.header("Content-Type", self.file.content_type);
        self.reply.header("Content-Encoding", encoding::name(encoding));
        self.reply.header("Vary", "Accept-Encoding");
        self.reply.begin(200, Some(at + pieces().map(|(own, _)| own.len() as u64).sum::<u64>()))?;
        for (own, range) in pieces() {
            self.reply.bytes(&own)?;
            self.reply.part(content, range)?;
        }
        finish(&mut self.reply)
    }

    /// Sends a well-formed reply that has `last` in place of all from byte `at` on.
    fn end_early(&mut self, at: u64, last: &str) -> io::Result<Next> {
        self.reply.header("Content-Type", self.file.content_type);
        self.reply.begin(200, if self.request.takes_chunks { None } else { Some(at + last.len() as u64) })?;
        self.reply.part(&self.file.content, 0..at)?;
        self.reply.bytes(last.as_bytes())?;
        finish(&mut self.reply)
    }
}
