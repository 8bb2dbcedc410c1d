//! Puts a file to a server, in one request or by a flow, and reads what it said.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use regex::RegexSet;
use scathe_engine::returned::gist;
use scathe_engine::{JobError, Result};
use scathe_evidence::check::{Endpoint, Facts, FlowOutline, Redirects, Reply, Sign, Validator};
use scathe_process::Echoes;
use scathe_text::{Flag, message};

use crate::http::{Exchange, FlowExecutor, HttpExecutor, Offer, Secrets};
use crate::outcome::reply;
use crate::page;
use crate::said::{Content, Said};

/// A redirect with one of these as a part of its path leads to a login page.
const LOGIN_PAGES: &[&str] =
    &["authorize", "log-in", "login", "sign-in", "sign_in", "signin", "sso", "wp-login"];

/// How a server's responses are read.
pub struct Reading {
    validator: Validator,
    refusing_bodies: RegexSet,
    accepting_locations: RegexSet,
    refusing_locations: RegexSet,
}

impl Reading {
    pub fn compile(endpoint: &Endpoint, redirects: &Redirects) -> Result<Self> {
        let compile = |flag: Flag, patterns: &[String]| {
            RegexSet::new(patterns).map_err(|error| {
                JobError::Usage(message! {
                    (flag) " needs a regular expression; escape or mend this:\n{error}"
                })
            })
        };
        Ok(Self {
            validator: Validator::Endpoint(endpoint.clone()),
            refusing_bodies: compile(Flag::RefuseIfBody, &endpoint.refuse_if_body)?,
            accepting_locations: compile(Flag::AcceptLocation, &redirects.accept)?,
            refusing_locations: compile(Flag::RefuseIfLocation, &redirects.refuse)?,
        })
    }

    /// Whether a response is a 2xx in which no pattern finds a refusal.
    pub fn is_plain_success(&self, exchange: &Exchange) -> bool {
        matches!(exchange.response.facts, Facts::Status(200..300))
            && !self.refusing_bodies.is_match(&exchange.response.text)
    }

    pub fn is_acceptance(&self, exchange: &Exchange) -> bool {
        reply(&self.validator, exchange.response.facts, self.sign(exchange)) == Reply::Accepted
            && !self.refusing_bodies.is_match(&exchange.response.text)
    }

    /// Returns the pattern that decided what a response means, if one did.
    fn matched(&self, exchange: &Exchange) -> Option<String> {
        let location = exchange.location.as_deref().unwrap_or_default();
        let sign = self.sign(exchange);
        if reply(&self.validator, exchange.response.facts, sign) == Reply::Accepted
            && let Some(pattern) = first_match(&self.refusing_bodies, &exchange.response.text)
        {
            return Some(pattern);
        }
        match sign? {
            Sign::RefusedLocation => first_match(&self.refusing_locations, location),
            Sign::AcceptedLocation => first_match(&self.accepting_locations, location),
            _ => None,
        }
    }

    fn sign(&self, exchange: &Exchange) -> Option<Sign> {
        let Exchange { response, location, unfinished, .. } = exchange;
        match location.as_deref() {
            _ if response.throttled_for().is_some() && response.facts != Facts::Status(429) => {
                Some(Sign::Throttled)
            }
            _ if unfinished.is_some() => Some(Sign::Unfinished),
            _ if response.facts == Facts::Status(409) => Some(Sign::Conflict),
            None => None,
            Some(location) if is_login_page(location) => Some(Sign::LoginPage),
            Some(location) if self.refusing_locations.is_match(location) => Some(Sign::RefusedLocation),
            Some(location) if self.accepting_locations.is_match(location) => Some(Sign::AcceptedLocation),
            Some(_) if self.accepting_locations.is_empty() => None,
            Some(_) => Some(Sign::OtherLocation),
        }
    }
}

fn first_match(patterns: &RegexSet, text: &str) -> Option<String> {
    let index = patterns.matches(text).into_iter().next()?;
    Some(patterns.patterns()[index].clone())
}

fn is_login_page(location: &str) -> bool {
    let path = location.split(['?', '#', ';']).next().unwrap_or_default().to_ascii_lowercase();
    let page = |part| [".php", ".html", ".aspx", ".jsp"].into_iter().fold(part, str::trim_end_matches);
    path.split('/').any(|part| LOGIN_PAGES.contains(&page(part)))
}

pub enum Server {
    OneRequest(Box<HttpExecutor>),
    Flow(Box<FlowExecutor>),
}

impl Server {
    /// Checks the request or the flow. Nothing is sent yet.
    pub fn new(
        endpoint: &Endpoint,
        flow: Option<&FlowOutline>,
        secrets: &Secrets,
        stop: Arc<AtomicBool>,
    ) -> Result<Self> {
        Ok(match flow {
            Some(outline) => Self::Flow(Box::new(FlowExecutor::new(endpoint, outline, secrets, stop)?)),
            None => Self::OneRequest(Box::new(HttpExecutor::new(endpoint, secrets, stop)?)),
        })
    }

    pub fn ask(&mut self, file: Offer, reading: &Reading) -> Result<Said> {
        let exchange = match self {
            Self::OneRequest(executor) => executor.upload(file)?,
            Self::Flow(executor) => executor.upload(file, reading)?,
        };
        let stored = match self {
            Self::Flow(executor) if reading.is_acceptance(&exchange) => executor.fetch(file)?,
            _ => None,
        };

        let echoes = self.echoes()?;
        let mut lines = Vec::from_iter(exchange.unfinished.clone());
        if let Some(location) = &exchange.location {
            lines.push(format!("Location: {}", echoes.mask_text(location)));
        }
        // Secrets are masked before the markup goes, and again after it, since an entity may have hidden one.
        let body = echoes.mask_text(&exchange.response.text);
        lines.push(echoes.mask_text(&page::quotation(&body)));
        let seen = format!(
            "{} {}",
            exchange.location.as_deref().unwrap_or_default(),
            page::text(&exchange.response.text)
        );
        let content = Content {
            words: lines.join("\n"),
            gist: gist(&seen, &[file.name, file.mime]),
            has_form: exchange.location.is_none() && page::has_form(&body),
            returned: None,
        };
        Ok(Said {
            content,
            matches_refusal: reading.refusing_bodies.is_match(&exchange.response.text),
            sign: reading.sign(&exchange),
            stored,
            matched: reading.matched(&exchange),
            ..Said::new(exchange.response.facts, lines.join("\n"))
        })
    }

    fn echoes(&self) -> Result<Echoes> {
        Ok(match self {
            Self::OneRequest(executor) => executor.echoes(),
            Self::Flow(executor) => executor.echoes()?,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_login_page_is_known_by_its_path_alone() {
        for location in ["/accounts/login/?next=/files/", "https://id.example/users/sign_in", "Login.aspx"] {
            assert!(is_login_page(location), "{location}");
        }
        for location in ["/files/login.png", "/files/7?from=/login", "/logins"] {
            assert!(!is_login_page(location), "{location}");
        }
    }
}
