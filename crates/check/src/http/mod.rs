//! Uploads each file to a server. Only the hosts that the user named are contacted: no proxy, and no redirect.

mod address;
mod client;
mod connection;
mod flow;
mod message;
mod secrets;

use std::io::{self, Read};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use scathe_damage::Source;
use scathe_evidence::check::{Delivery, Endpoint, Facts};
use scathe_process::{Echoes, ProcessError};

use self::client::{Client, LONGEST_BODY, Received};
use self::message::Template;

pub use self::flow::{Flow, FlowExecutor, Statuses};
pub use self::secrets::{Secrets, Withheld, has_unescaped_login};

/// What came of an upload.
#[derive(Clone, Debug)]
pub struct Response {
    /// The status, or why there is none.
    pub facts: Facts,
    /// The start of the body, or the connection's error. It may echo credentials: see [`HttpExecutor::echoes`].
    pub text: String,
    /// How long the server asked to be left alone.
    pub retry_after: Option<Duration>,
}

impl Response {
    /// How long to wait, if the response is about the pace of requests and not about this one.
    pub fn throttled_for(&self) -> Option<Duration> {
        if matches!(self.facts, Facts::Status(403 | 429 | 503)) { self.retry_after } else { None }
    }
}

/// A file as it is offered to a server.
#[derive(Clone, Copy)]
pub struct Offer<'a> {
    /// Its name.
    pub name: &'a str,
    /// The media type that is declared.
    pub mime: &'a str,
    /// Its bytes.
    pub content: &'a dyn Source,
    /// How it travels, if not in the usual way.
    pub delivery: Option<Delivery>,
}

/// Long enough for a server to have read one piece before the next arrives.
const PAUSE: Duration = Duration::from_millis(300);

impl<'a> Offer<'a> {
    fn reader(self) -> impl Read + use<'a> {
        let pause_at = if let Some(Delivery::PausedAt(at)) = self.delivery { Some(at) } else { None };
        SourceReader { source: self.content, offset: 0, pause_at }
    }

    /// Returns the header that tells where a body ends which has `around` more bytes than the file.
    fn framing(self, around: usize) -> (&'static str, String) {
        match self.delivery {
            Some(Delivery::NoLength) => ("transfer-encoding", "chunked".into()),
            _ => ("content-length", (self.content.len() + around as u64).to_string()),
        }
    }
}

/// The response that decides an upload.
#[derive(Clone, Debug)]
pub struct Exchange {
    /// Its status and body.
    pub response: Response,
    /// Where it leads, if it is a redirect.
    pub location: Option<String>,
    /// Why a flow stopped here before the server had decided.
    pub unfinished: Option<String>,
}

impl From<&Received> for Exchange {
    fn from(received: &Received) -> Self {
        let is_redirect = matches!(received.response.facts, Facts::Status(300..400));
        let location = if is_redirect { received.header("location") } else { None };
        Self { response: received.response.clone(), location, unfinished: None }
    }
}

/// Uploads one file at a time, each on a connection of its own.
pub struct HttpExecutor {
    client: Client,
    template: Template,
    echoes: Echoes,
}

impl HttpExecutor {
    /// Checks the endpoint and completes it with its withheld values. Nothing is sent yet.
    pub fn new(endpoint: &Endpoint, secrets: &Secrets, stop: Arc<AtomicBool>) -> Result<Self, ProcessError> {
        let template = Template::new(endpoint, secrets).map_err(ProcessError::Start)?;
        let timeout = Duration::from_millis(endpoint.timeout_ms);
        let client = Client::new(timeout, endpoint.url.starts_with("https:"), stop);
        let echoes = Echoes::in_messages(template.withheld.iter().map(String::as_bytes))?;
        Ok(Self { client, template, echoes })
    }

    /// Returns the forms in which a withheld value may come back.
    pub fn echoes(&self) -> Echoes {
        self.echoes.clone()
    }

    /// Uploads a file, and again if the server asks for a short wait.
    pub fn upload(&self, file: Offer) -> Result<Exchange, ProcessError> {
        Ok(Exchange::from(&self.client.patiently(|| self.send(file))?))
    }

    fn send(&self, file: Offer) -> Result<Received, ProcessError> {
        let (head, mut body) = self.template.message(file);
        self.client.send(head, Some(&mut body), LONGEST_BODY)
    }
}

struct SourceReader<'a> {
    source: &'a dyn Source,
    offset: u64,
    pause_at: Option<u64>,
}

impl Read for SourceReader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        // The client sends what each read gives before it reads again.
        if self.pause_at.take_if(|at| *at == self.offset).is_some() {
            std::thread::sleep(PAUSE);
        }
        let end = self.pause_at.unwrap_or(u64::MAX).min(self.source.len());
        let len = (end - self.offset).min(buffer.len() as u64) as usize;
        self.source.read_at(self.offset, &mut buffer[..len])?;
        self.offset += len as u64;
        Ok(len)
    }
}
