//! Sends one request and reads its response.

use std::io::{self, Read};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use encoding_rs::{Encoding, UTF_8};
use ring::digest::{Context, Digest, SHA256};
use scathe_evidence::check::Facts;
use scathe_process::ProcessError;
use ureq::http::request::Builder;
use ureq::http::{HeaderMap, Request};
use ureq::{Agent, AsSendBody, SendBody};

use super::{Response, connection};

/// How much of a response's body is kept.
pub(super) const LONGEST_BODY: u64 = 64 << 10;
/// How often a wait looks whether the user has interrupted the run.
const STOP_CHECK: Duration = Duration::from_millis(50);
/// A server that asks for patience gets it, up to this long and this often for one request.
const LONGEST_WAIT: Duration = Duration::from_secs(10);
const MOST_WAITS: usize = 2;

/// A response, with what only this module needs of it.
pub(super) struct Received {
    pub response: Response,
    pub headers: HeaderMap,
    /// The hash of as much of the body as was read. It is `None` if no response came.
    pub digest: Option<Digest>,
}

impl Received {
    pub fn header(&self, name: &str) -> Option<String> {
        self.headers.get(name).map(|value| String::from_utf8_lossy(value.as_bytes()).into_owned())
    }

    fn failed(error: ureq::Error) -> Self {
        let timed_out = match &error {
            ureq::Error::Io(error) => error.kind() == io::ErrorKind::TimedOut,
            other => matches!(other, ureq::Error::Timeout(_)),
        };
        let facts = if timed_out { Facts::TimedOut } else { Facts::NoConnection };
        let response = Response { facts, text: error.to_string(), retry_after: None };
        Self { response, headers: HeaderMap::new(), digest: None }
    }
}

pub(super) struct Client {
    agent: Agent,
    stop: Arc<AtomicBool>,
}

impl Client {
    pub fn new(timeout: Duration, needs_tls: bool, stop: Arc<AtomicBool>) -> Self {
        Self { agent: connection::agent(timeout, needs_tls), stop }
    }

    /// Sends a request, and reads up to `most` bytes of the response's body.
    pub fn send(
        &self,
        head: Builder,
        body: Option<&mut dyn Read>,
        most: u64,
    ) -> Result<Received, ProcessError> {
        let invalid = |error| ProcessError::Start(format!("cannot make the request: {error}"));
        match body {
            Some(body) => self.run(head.body(SendBody::from_reader(body)).map_err(invalid)?, most),
            None => self.run(head.body(()).map_err(invalid)?, most),
        }
    }

    /// Sends again while the server asks for a short wait.
    pub fn patiently(
        &self,
        mut send: impl FnMut() -> Result<Received, ProcessError>,
    ) -> Result<Received, ProcessError> {
        let mut received = send()?;
        for _ in 0..MOST_WAITS {
            match received.response.throttled_for() {
                Some(wait) if wait <= LONGEST_WAIT => self.pause(wait)?,
                _ => break,
            }
            received = send()?;
        }
        Ok(received)
    }

    pub fn pause(&self, time: Duration) -> Result<(), ProcessError> {
        let start = Instant::now();
        while let Some(left) = time.checked_sub(start.elapsed()) {
            self.check_interrupt()?;
            thread::sleep(left.min(STOP_CHECK));
        }
        Ok(())
    }

    fn check_interrupt(&self) -> Result<(), ProcessError> {
        if self.stop.load(Ordering::Relaxed) { Err(ProcessError::Interrupted) } else { Ok(()) }
    }

    fn run(&self, request: Request<impl AsSendBody>, most: u64) -> Result<Received, ProcessError> {
        let (done, waiting) = mpsc::channel::<()>();
        let received = thread::scope(|scope| {
            // Without this thread, an interrupt only has to wait for the response.
            let _ = thread::Builder::new().spawn_scoped(scope, move || self.shut_down_on_interrupt(&waiting));
            let received = self.agent.run(request).and_then(|response| read(response, most));
            drop(done);
            received
        });
        self.check_interrupt()?;
        Ok(received.unwrap_or_else(Received::failed))
    }

    /// Ends the request in flight if the user interrupts. It returns when the other end of `waiting` is dropped.
    fn shut_down_on_interrupt(&self, waiting: &mpsc::Receiver<()>) {
        while waiting.recv_timeout(STOP_CHECK) == Err(mpsc::RecvTimeoutError::Timeout) {
            if self.check_interrupt().is_err() {
                self.agent.clone().shutdown();
            }
        }
    }
}

fn read(response: ureq::http::Response<ureq::Body>, most: u64) -> Result<Received, ureq::Error> {
    let (head, mut body) = response.into_parts();
    // ureq's own conversion is only for `text/*`, and would also change a stored file that is fetched back.
    let charset = body.charset().and_then(|label| Encoding::for_label(label.trim_matches('"').as_bytes()));
    let mut kept = KeptBody { start: Vec::new(), hash: Context::new(&SHA256) };
    match io::copy(&mut body.as_reader().take(most), &mut kept) {
        // What follows a status of success may yet say otherwise. After an error status, a reset is usual.
        Err(error) if head.status.is_success() => return Err(error.into()),
        _ => {}
    }
    let response = Response {
        facts: Facts::Status(head.status.as_u16()),
        text: charset.unwrap_or(UTF_8).decode(&kept.start).0.into_owned(),
        retry_after: retry_after(&head.headers),
    };
    Ok(Received { response, headers: head.headers, digest: Some(kept.hash.finish()) })
}

/// Reads `Retry-After`, which is a number of seconds or a date. A date counts from the server's own clock, if the
/// response shows that.
fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let text = |name| headers.get(name)?.to_str().ok().map(str::trim);
    let date = |name| httpdate::parse_http_date(text(name)?).ok();
    if let Ok(seconds) = text("retry-after")?.parse() {
        return Duration::try_from_secs_f64(seconds).ok();
    }
    let now = date("date").unwrap_or_else(SystemTime::now);
    Some(date("retry-after")?.duration_since(now).unwrap_or_default())
}

/// The start of a body, and the hash of all of it.
struct KeptBody {
    start: Vec<u8>,
    hash: Context,
}

impl io::Write for KeptBody {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let room = LONGEST_BODY as usize - self.start.len();
        self.start.extend(&bytes[..bytes.len().min(room)]);
        self.hash.update(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
