//! The parts of a request that may be credentials. They live in memory or the environment, never in evidence.

use std::collections::BTreeMap;
use std::sync::Arc;

use base64::Engine;
use percent_encoding::percent_decode_str;
use scathe_evidence::check::{Body, Endpoint, Field};
use scathe_text::secrets::{find, mask_line};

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
    /// Returns the parts that are missing from an endpoint as evidence holds it.
    pub fn of(endpoint: &Endpoint) -> Vec<Self> {
        let form = match &endpoint.body {
            Body::Multipart { form, .. } => &form[..],
            Body::Raw => &[],
        };
        let mut withheld = Vec::new();
        for header in endpoint.headers.iter().filter(|header| header.value.is_none()) {
            withheld.push(Self::Header(header.name.clone()));
        }
        for field in form.iter().filter(|field| field.value.is_none()) {
            withheld.push(Self::FormField(field.name.clone()));
        }
        if endpoint.query {
            withheld.push(Self::Query);
        }
        withheld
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
    /// A URL's `user:password` before it is encoded into a header, since a server may quote it in that form.
    password: Option<String>,
    flow: Option<Arc<Flow>>,
}

impl Secrets {
    /// Takes `Name: value`, and returns what evidence may hold of it. A name alone is filled from the environment.
    pub fn header(&mut self, typed: &str) -> Field {
        let (name, value) = split(typed, ':');
        let value = value.map(str::trim);
        let name = name.trim();
        if is_harmless(name) && !value.is_some_and(holds_another_header) {
            return Field { name: name.into(), value: value.map(Into::into) };
        }
        self.withhold(HEADER, name, value)
    }

    /// Like [`Self::header`], for a form's `name=value`.
    pub fn form_field(&mut self, typed: &str) -> Field {
        let (name, value) = split(typed, '=');
        self.withhold(FORM, name, value)
    }

    /// Takes a URL apart. Returns the part that may be stored, whether it had a query, and the header that its
    /// login becomes.
    pub fn url(&mut self, typed: &str) -> (String, bool, Option<Field>) {
        // The URL is cut as text. `url::Url` would encode `{}`, and a plan holds the path as it was typed.
        let (url, _fragment) = split(typed.trim(), '#');
        let (url, query) = split(url, '?');
        if let Some(query) = query {
            self.by_variable.insert(QUERY.into(), query.into());
        }

        let (scheme, rest) = match url.split_once("://") {
            Some((scheme, rest)) => (scheme.to_lowercase() + "://", rest),
            None => (String::new(), url),
        };
        let (authority, _path) = split(rest, '/');
        match authority.rfind('@') {
            Some(at) => (scheme + &rest[at + 1..], query.is_some(), Some(self.login(&rest[..at]))),
            None => (scheme + rest, query.is_some(), None),
        }
    }

    /// Turns a URL's `user:password` into a withheld header.
    fn login(&mut self, typed: &str) -> Field {
        let (user, password) = typed.split_once(':').unwrap_or((typed, ""));
        let login = percent_decode_str(&format!("{user}:{password}")).decode_utf8_lossy().into_owned();
        let value = format!("Basic {}", base64::engine::general_purpose::STANDARD.encode(&login));
        self.password = Some(login);
        self.withhold(HEADER, "Authorization", Some(&value))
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

    fn withhold(&mut self, prefix: &str, name: &str, value: Option<&str>) -> Field {
        if let Some(value) = value {
            self.by_variable.insert(variable(prefix, name), value.into());
        }
        Field { name: name.into(), value: None }
    }

    pub(super) fn get(&self, variable: &str) -> Result<String, String> {
        let value = self.by_variable.get(variable).cloned().or_else(|| std::env::var(variable).ok());
        value.ok_or_else(|| {
            format!("evidence holds no credentials, so this run needs {variable} in its environment")
        })
    }

    /// The parts of the values that look like a key, or have a secret's name. A field such as `kind=avatar` has none.
    pub(crate) fn credentials(&self) -> Vec<String> {
        let is_key = |word: &&str| {
            word.len() >= 8 && word.contains(char::is_numeric) && word.contains(char::is_alphabetic)
        };
        let mut found = Vec::from_iter(self.password.clone());
        for (variable, value) in &self.by_variable {
            found.extend(value.split([' ', '=', '&', ';']).filter(is_key).map(String::from));
            let setting = format!("{variable}={value}");
            found.extend(
                find(&[setting.as_bytes()])
                    .into_iter()
                    .filter_map(|secret| setting.get(secret.range))
                    .map(String::from),
            );
        }
        found
    }

    pub(super) fn values(&self) -> Vec<String> {
        self.by_variable.values().chain(&self.password).cloned().collect()
    }
}

/// Whether a URL has a password with a `/`, `?` or `#` in it. Its start is then where the port should be.
pub fn has_unescaped_login(url: &str) -> bool {
    let rest = url.split_once("://").map_or(url, |(_, rest)| rest);
    let (authority, after) = rest.split_at(rest.find(['/', '?', '#']).unwrap_or(rest.len()));
    let has_bad_port = split(authority, ':').1.is_some_and(|port| port.parse::<u16>().is_err());
    has_bad_port && after.contains('@') && !authority.contains(['@', '['])
}

/// Returns what stands before the first `mark`, and what follows it if there is one.
fn split(text: &str, mark: char) -> (&str, Option<&str>) {
    match text.split_once(mark) {
        Some((before, after)) => (before, Some(after)),
        None => (text, None),
    }
}

/// Two headers that are pasted together arrive as one, with a line break or a space between them.
fn holds_another_header(value: &str) -> bool {
    let is_name = |word: &str| word.ends_with(':') || (word.contains(':') && mask_line(word).is_some());
    value.contains(['\n', '\r']) || value.split_whitespace().any(is_name)
}

pub(super) fn is_harmless(header: &str) -> bool {
    HARMLESS.iter().any(|harmless| harmless.eq_ignore_ascii_case(header))
}

/// Returns the environment variable for a header or a field: the prefix, and the name in capitals.
pub(super) fn variable(prefix: &str, name: &str) -> String {
    let letter =
        |letter: char| if letter.is_ascii_alphanumeric() { letter.to_ascii_uppercase() } else { '_' };
    prefix.chars().chain(name.chars().map(letter)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_header_that_is_pasted_after_a_harmless_one_is_withheld() {
        let is_kept = |typed| Secrets::default().header(typed).value.is_some();
        for other in [
            " Authorization: Bearer abc",
            "\nX-Key:abc",
            " Cookie:id=abc",
            " X-Api-Key:abc",
            "Authorization: abc",
        ] {
            assert!(Secrets::default().header(&format!("Accept: a/b{other}")).value.is_none(), "{other}");
        }
        assert!(is_kept("User-Agent: Mozilla/5.0 (X11; rv:128.0; +http://localhost/)"));
        assert!(is_kept("Origin: http://localhost:8000"));
    }

    #[test]
    fn a_url_keeps_neither_login_nor_query() {
        let mut secrets = Secrets::default();
        let (url, query, header) = secrets.url("HTTP://me:p%40ss@host:1/a@b?key=k#part");
        assert_eq!((url.as_str(), query, header.unwrap().value), ("http://host:1/a@b", true, None));
        assert_eq!(secrets.get("SCATHE_HEADER_AUTHORIZATION").unwrap(), "Basic bWU6cEBzcw==");
        assert_eq!(secrets.get(QUERY).unwrap(), "key=k");
    }
}
