//! The parts of a request that may be credentials. They live in memory or the environment, never in evidence.

use std::collections::BTreeMap;
use std::sync::Arc;

use base64::Engine;
use percent_encoding::percent_decode_str;
use scathe_evidence::check::{Body, Endpoint, Field};

use super::Flow;

pub(super) const HEADER: &str = "SCATHE_HEADER_";
pub(super) const FORM: &str = "SCATHE_FORM_";
const FLOW: &str = "SCATHE_FLOW";
pub(super) const QUERY: &str = "SCATHE_URL_QUERY";

/// Headers that are no credentials. Any other might be one.
const HARMLESS: &[&str] =
    &["accept", "accept-language", "content-type", "origin", "user-agent", "x-requested-with"];

/// A part of a check that evidence does not hold.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Withheld {
    /// The value of the header with this name.
    Header(String),
    /// The value of the form field with this name.
    FormField(String),
    /// The URL's query.
    Query,
    /// The flow file, for which its path stands in.
    Flow,
}

impl Withheld {
    /// What an endpoint lacks, as evidence holds it.
    pub fn of(endpoint: &Endpoint) -> Vec<Self> {
        let form = match &endpoint.body {
            Body::Multipart { form, .. } => &form[..],
            Body::Raw => &[],
        };
        let name = |field: &Field| field.value.is_none().then(|| field.name.clone());
        let headers = endpoint.headers.iter().filter_map(name).map(Self::Header);
        let fields = form.iter().filter_map(name).map(Self::FormField);
        headers.chain(fields).chain(endpoint.query.then_some(Self::Query)).collect()
    }

    /// The environment variable that stands in for it.
    pub fn variable(&self) -> String {
        match self {
            Self::Header(name) => variable(HEADER, name),
            Self::FormField(name) => variable(FORM, name),
            Self::Query => QUERY.into(),
            Self::Flow => FLOW.into(),
        }
    }
}

/// Withheld values, by the environment variable that can stand in for each.
#[derive(Clone, Default)]
pub struct Secrets {
    by_variable: BTreeMap<String, String>,
    /// As it is before it is encoded into a header, since a server may quote it so.
    password: Option<String>,
    flow: Option<Arc<Flow>>,
}

impl Secrets {
    /// Takes `Name: value`, and returns what evidence may hold of it. A name alone is filled from the environment.
    pub fn header(&mut self, typed: &str) -> Field {
        let (name, value) =
            typed.split_once(':').map_or((typed, None), |(name, value)| (name, Some(value.trim())));
        let name = name.trim();
        if is_harmless(name) {
            return Field { name: name.into(), value: value.map(Into::into) };
        }
        self.withhold(HEADER, name, value)
    }

    /// Like [`Self::header`], for a form's `name=value`.
    pub fn form_field(&mut self, typed: &str) -> Field {
        let (name, value) = typed.split_once('=').map_or((typed, None), |(name, value)| (name, Some(value)));
        self.withhold(FORM, name, value)
    }

    /// Takes a URL apart: what may be stored, whether it had a query, and the header that its login becomes.
    pub fn url(&mut self, typed: &str) -> (String, bool, Option<Field>) {
        // The URL is cut as text. `url::Url` would encode `{}`, and a plan holds the path as it was typed.
        let url = typed.trim().split('#').next().unwrap_or_default();
        let (url, query) = url.split_once('?').map_or((url, None), |(url, query)| (url, Some(query)));
        self.by_variable.extend(query.map(|query| (QUERY.into(), query.into())));
        let (scheme, rest) = url
            .split_once("://")
            .map_or((String::new(), url), |(scheme, rest)| (scheme.to_lowercase() + "://", rest));
        let login_end = rest[..rest.find('/').unwrap_or(rest.len())].rfind('@');
        let header = login_end.map(|end| {
            let (user, password) = rest[..end].split_once(':').unwrap_or((&rest[..end], ""));
            let login = percent_decode_str(&format!("{user}:{password}")).decode_utf8_lossy().into_owned();
            let value = format!("Basic {}", base64::engine::general_purpose::STANDARD.encode(&login));
            self.password = Some(login);
            self.withhold(HEADER, "Authorization", Some(&value))
        });
        (scheme + &rest[login_end.map_or(0, |end| end + 1)..], query.is_some(), header)
    }

    /// Keeps a flow, of which evidence holds only the outline.
    pub fn keep_flow(&mut self, flow: Flow) {
        self.flow = Some(Arc::new(flow));
    }

    /// The flow that was kept, if any.
    pub fn kept_flow(&self) -> Option<&Flow> {
        self.flow.as_deref()
    }

    /// The flow that was kept, or else the file that `SCATHE_FLOW` names.
    pub(super) fn flow(&self) -> Result<Arc<Flow>, String> {
        if let Some(flow) = &self.flow {
            return Ok(flow.clone());
        }
        let path = self.get(FLOW).map_err(|why| format!("{why}, with the path of the flow file"))?;
        Flow::load(path.as_ref()).map(Arc::new)
    }

    fn withhold(&mut self, kind: &str, name: &str, value: Option<&str>) -> Field {
        self.by_variable.extend(value.map(|value| (variable(kind, name), value.into())));
        Field { name: name.into(), value: None }
    }

    pub(super) fn get(&self, variable: &str) -> Result<String, String> {
        let value = self.by_variable.get(variable).cloned().or_else(|| std::env::var(variable).ok());
        value.ok_or_else(|| {
            format!("evidence holds no credentials, so this run needs {variable} in its environment")
        })
    }

    pub(super) fn values(&self) -> Vec<String> {
        self.by_variable.values().chain(&self.password).cloned().collect()
    }
}

pub(super) fn is_harmless(header: &str) -> bool {
    HARMLESS.iter().any(|harmless| harmless.eq_ignore_ascii_case(header))
}

pub(super) fn variable(kind: &str, name: &str) -> String {
    let letter =
        |letter: char| if letter.is_ascii_alphanumeric() { letter.to_ascii_uppercase() } else { '_' };
    kind.chars().chain(name.chars().map(letter)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_keeps_neither_login_nor_query() {
        let mut secrets = Secrets::default();
        let (url, query, header) = secrets.url("HTTP://me:p%40ss@host:1/a@b?key=k#part");
        assert_eq!((url.as_str(), query, header.unwrap().value), ("http://host:1/a@b", true, None));
        assert_eq!(secrets.get("SCATHE_HEADER_AUTHORIZATION").unwrap(), "Basic bWU6cEBzcw==");
        assert_eq!(secrets.get(QUERY).unwrap(), "key=k");
    }
}
