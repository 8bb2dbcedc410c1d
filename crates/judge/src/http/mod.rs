//! Uploads each file to a server. Only the given URL is contacted: no proxy, and no redirect.

mod connection;
mod message;
mod secrets;

use std::io::{self, Read};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

use scathe_damage::Source;
use scathe_evidence::check::{Endpoint, Facts};
use ureq::{Agent, SendBody};

use self::message::Template;
pub use self::secrets::Secrets;
use crate::{Executor, JudgeError, Subject};

/// How much of a response's body is read.
const LONGEST_BODY: u64 = 64 << 10;
const STOP_CHECK: Duration = Duration::from_millis(50);

/// What came of an upload.
#[derive(Clone, Debug)]
pub struct Response {
    /// The status, or why there is none.
    pub facts: Facts,
    /// The start of the body, or the connection's error. It may echo credentials: see [`HttpExecutor::redact`].
    pub text: String,
    /// How long the server asked to be left alone.
    pub retry_after: Option<Duration>,
}

/// Uploads one file at a time, each on a connection of its own.
pub struct HttpExecutor {
    agent: Agent,
    template: Template,
    stop: Arc<AtomicBool>,
    /// The media type to claim for the next file.
    pub mime: String,
}

impl HttpExecutor {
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
        let agent = &self.agent;
        let stop = &self.stop;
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

impl Executor for HttpExecutor {
    type Facts = Response;

    fn execute(&mut self, subject: &Subject) -> Result<Response, JudgeError> {
        let file = subject.opened().ok_or_else(|| JudgeError::Start("there is no file to upload".into()))?;
        let content = SourceReader { source: file.content, offset: 0 };
        self.upload(&file.path.to_string_lossy(), file.content.len(), content)
    }
}

struct SourceReader<'a> {
    source: &'a dyn Source,
    offset: u64,
}

impl Read for SourceReader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = (self.source.len() - self.offset).min(buffer.len() as u64) as usize;
        self.source.read_at(self.offset, &mut buffer[..len])?;
        self.offset += len as u64;
        Ok(len)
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
