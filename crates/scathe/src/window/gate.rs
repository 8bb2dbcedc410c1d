//! Decides from a request's head, before its body is read, whether it comes from the user.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering};

use hyper::StatusCode;
use hyper::header::{HOST, ORIGIN};
use hyper::http::request::Parts;
use subtle::ConstantTimeEq;

use super::reply::Refusal;

pub struct Gate {
    port: u16,
    token: String,
    ticket: String,
    ticket_spent: AtomicBool,
}

/// What a request was let in for.
pub enum Admission {
    /// `/?token=TOKEN`.
    Page,
    /// The one-time address, which leads on to the page.
    Ticket,
    /// What follows `/TOKEN/`. The token is in no cookie, since other ports of this host would be sent that.
    Route(String),
}

impl Gate {
    pub fn new(port: u16) -> io::Result<Self> {
        Ok(Self { port, token: secret()?, ticket: secret()?, ticket_spent: AtomicBool::new(false) })
    }

    pub fn token(&self) -> &str {
        &self.token
    }

    pub fn address(&self) -> String {
        format!("http://127.0.0.1:{}/?token={}", self.port, self.token)
    }

    pub fn one_time_address(&self) -> String {
        format!("http://127.0.0.1:{}/?token={}", self.port, self.ticket)
    }

    pub fn admit(&self, request: &Parts) -> Result<Admission, Refusal> {
        let refuse = |why: &str| Refusal::new(StatusCode::FORBIDDEN, why);
        // Another site can point its own name at 127.0.0.1, but the browser then sends that name.
        let host = self
            .own_host(request)
            .ok_or_else(|| refuse("the window answers only to 127.0.0.1 and localhost"))?;
        if request.headers.get_all(ORIGIN).iter().any(|origin| *origin != format!("http://{host}")) {
            return Err(refuse("the window answers only to its own page"));
        }
        self.admission(request).ok_or_else(|| {
            refuse("the token is missing or out of date; open the whole address that `scathe window` printed")
        })
    }

    fn own_host<'a>(&self, request: &'a Parts) -> Option<&'a str> {
        let mut hosts = request.headers.get_all(HOST).iter();
        let host = hosts.next()?.to_str().ok()?;
        let (name, port) = host.split_once(':').unwrap_or((host, "80"));
        let alone = hosts.next().is_none() && request.uri.authority().is_none();
        (alone && matches!(name, "127.0.0.1" | "localhost") && port == self.port.to_string()).then_some(host)
    }

    fn admission(&self, request: &Parts) -> Option<Admission> {
        if let Some((token, route)) = request.uri.path().strip_prefix('/')?.split_once('/') {
            return same(token, &self.token).then(|| Admission::Route(route.to_owned()));
        }
        let token = request.uri.query()?.split('&').find_map(|pair| pair.strip_prefix("token="))?;
        if same(token, &self.token) {
            return Some(Admission::Page);
        }
        (same(token, &self.ticket) && !self.ticket_spent.swap(true, Ordering::SeqCst))
            .then_some(Admission::Ticket)
    }
}

fn secret() -> io::Result<String> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).map_err(|error| io::Error::other(error.to_string()))?;
    Ok(format!("{:032x}", u128::from_be_bytes(bytes)))
}

/// Compares in constant time, so that timing does not give the secret away.
fn same(given: &str, secret: &str) -> bool {
    given.as_bytes().ct_eq(secret.as_bytes()).into()
}
