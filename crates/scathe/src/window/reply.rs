//! Responses, and the policy that each carries.

use std::fmt::Display;

use http_body_util::Full;
use hyper::body::Bytes;
use hyper::header::{CONTENT_SECURITY_POLICY, CONTENT_TYPE, HeaderValue, LOCATION};
use hyper::{Response, StatusCode};
use scathe_text::{Message, Part};
use serde_json::{Value, json};

use crate::failure::Failure;

pub type Reply = Response<Full<Bytes>>;

pub const HTML: &str = "text/html; charset=utf-8";
const TEXT: &str = "text/plain; charset=utf-8";

/// Only the window's own files, and no way to turn a string into markup or code.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
    connect-src 'self'; frame-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
    require-trusted-types-for 'script'";

/// A report quotes other people's evidence, so it gets no script and no origin, in a frame or out of one.
/// A click on its Replay button may lead back to the window.
const REPORT_POLICY: &str = "sandbox allow-top-navigation-by-user-activation; default-src 'none'; \
    style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'self'";

const HEADERS: [(&str, &str); 6] = [
    ("cache-control", "no-store"),
    ("content-security-policy", POLICY),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    ("referrer-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
];

pub fn content(media_type: &'static str, body: impl Into<Bytes>) -> Reply {
    let mut reply = Response::new(Full::new(body.into()));
    for (name, value) in HEADERS {
        reply.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    reply.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(media_type));
    reply
}

pub fn json(value: &Value) -> Reply {
    content("application/json", value.to_string())
}

pub fn report(page: String) -> Reply {
    let mut reply = content(HTML, page);
    reply.headers_mut().insert(CONTENT_SECURITY_POLICY, HeaderValue::from_static(REPORT_POLICY));
    reply.headers_mut().remove("cross-origin-opener-policy");
    reply
}

pub fn redirect(address: String) -> Reply {
    let mut reply = content(TEXT, "");
    *reply.status_mut() = StatusCode::SEE_OTHER;
    reply.headers_mut().extend(HeaderValue::try_from(address).map(|address| (LOCATION, address)));
    reply
}

/// Why a request is not served. The page shows the message.
#[derive(Debug)]
pub struct Refusal {
    status: StatusCode,
    pub message: Message,
}

impl Refusal {
    pub fn new(status: StatusCode, message: impl Into<Message>) -> Self {
        Self { status, message: message.into() }
    }

    pub fn invalid(message: impl Into<Message>) -> Self {
        Self::new(StatusCode::BAD_REQUEST, message)
    }

    pub fn forbidden(message: impl Into<Message>) -> Self {
        Self::new(StatusCode::FORBIDDEN, message)
    }

    pub fn withheld(what: impl Display) -> Self {
        Self::forbidden(format!("the window does not run {what}; use a terminal for that"))
    }

    pub fn not_found() -> Self {
        Self::new(StatusCode::NOT_FOUND, "there is nothing at this address")
    }

    pub fn reply(self) -> Reply {
        let text = self.message.to_string();
        // Plain words stay plain, since a browser shows the refusal of a whole page as it comes.
        let mut reply = match self.message.parts() {
            [Part::Text(_)] => content(TEXT, text),
            parts => json(&json!({"text": text, "parts": parts})),
        };
        *reply.status_mut() = self.status;
        reply
    }
}

impl From<Failure> for Refusal {
    fn from(failure: Failure) -> Self {
        Self::invalid(failure.message)
    }
}
