//! Judges a server by uploading to it. Only the given URL is contacted: no proxy, and no redirect.

mod connection;
mod message;
mod secrets;

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Read};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

use scathe_evidence::check::{Endpoint, Facts};
use scathe_text::Escaped;
use ureq::{Agent, SendBody};

use self::message::Template;
pub use self::secrets::Secrets;
use crate::{Content, Judge, JudgeError};

/// How much of a response's body is read.
const LONGEST_BODY: u64 = 64 << 10;
const STOP_CHECK: Duration = Duration::from_millis(50);

/// What came of an upload.
#[derive(Clone, Debug)]
pub struct Response {
    /// The status, or why there is none.
    pub facts: Facts,
    /// The start of the body, or the connection's error. It may echo credentials: see [`HttpJudge::redact`].
    pub text: String,
    /// How long the server asked to be left alone.
    pub retry_after: Option<Duration>,
}

/// Uploads one file at a time, each on a connection of its own.
pub struct HttpJudge {
    agent: Agent,
    template: Template,
    stop: Arc<AtomicBool>,
    /// The media type to claim for the next file.
    pub mime: String,
}

impl HttpJudge {
    /// Checks the endpoint and completes it with its withheld values. Nothing is sent yet.
    pub fn new(endpoint: &Endpoint, secrets: &Secrets, stop: Arc<AtomicBool>) -> Result<Self, JudgeError> {
        let template = Template::new(endpoint, secrets).map_err(JudgeError::Start)?;
        Ok(Self {
            agent: connection::agent(endpoint),
            template,
            stop,
            mime: "application/octet-stream".into(),
        })
    }

    /// The text without any withheld value.
    pub fn redact(&self, text: &str) -> String {
        secrets::redact(text, &self.template.withheld)
    }

    fn upload(&self, name: &str, len: u64, content: impl Read) -> Result<Response, JudgeError> {
        let (head, mut body) = self.template.message(name, &self.mime, len, content);
        let request = head.body(SendBody::from_reader(&mut body));
        let request =
            request.map_err(|error| JudgeError::Start(format!("cannot upload {name:?}: {error}")))?;
        let (done, waiting) = mpsc::channel::<()>();
        let (agent, stop) = (&self.agent, &self.stop);
        let response = thread::scope(|scope| {
            scope.spawn(move || {
                while waiting.recv_timeout(STOP_CHECK) == Err(mpsc::RecvTimeoutError::Timeout) {
                    if stop.load(Ordering::Relaxed) {
                        agent.clone().shutdown();
                    }
                }
            });
            let response = read(agent.run(request));
            drop(done);
            response
        });
        if stop.load(Ordering::Relaxed) { Err(JudgeError::Interrupted) } else { Ok(response) }
    }
}

impl Judge for HttpJudge {
    type Facts = Response;

    fn run(&mut self, name: &OsStr, content: Content<'_>) -> Result<Response, JudgeError> {
        let name = name.to_string_lossy();
        match content {
            Content::Bytes(bytes) => self.upload(&name, bytes.len() as u64, bytes),
            Content::File(path) => {
                let open = || File::open(path).and_then(|file| Ok((file.metadata()?.len(), file)));
                let (len, file) =
                    open().map_err(|error| JudgeError::Start(format!("{}: {error}", path.escaped())))?;
                self.upload(&name, len, file)
            }
            Content::Placed => Err(JudgeError::Start("a server has no scratch folder".into())),
        }
    }
}

fn read(response: Result<ureq::http::Response<ureq::Body>, ureq::Error>) -> Response {
    let failed = |error: ureq::Error| {
        let timed_out = match &error {
            ureq::Error::Io(error) => error.kind() == io::ErrorKind::TimedOut,
            other => matches!(other, ureq::Error::Timeout(_)),
        };
        let facts = if timed_out { Facts::TimedOut } else { Facts::NoConnection };
        Response { facts, text: error.to_string(), retry_after: None }
    };
    let mut response = match response {
        Ok(response) => response,
        Err(error) => return failed(error),
    };
    let seconds =
        response.headers().get("retry-after").and_then(|value| value.to_str().ok()?.trim().parse().ok());
    let mut body = Vec::new();
    let read = response.body_mut().as_reader().take(LONGEST_BODY).read_to_end(&mut body);
    match read {
        // What follows a status of success may yet say otherwise. After an error status, a reset is usual.
        Err(error) if response.status().is_success() => failed(error.into()),
        _ => Response {
            facts: Facts::Status(response.status().as_u16()),
            text: String::from_utf8_lossy(&body).into_owned(),
            retry_after: seconds.map(Duration::from_secs),
        },
    }
}
