//! Turns one step of a flow into a request.

use std::collections::BTreeMap;
use std::io::{Cursor, Read};

use ureq::http::request::Builder;
use ureq::http::{HeaderMap, HeaderName, HeaderValue, Request, Uri};

use super::Step;
use super::values::{self, FILE, Values};
use crate::http::Offer;
use crate::http::address::Address;
use crate::http::message::{Multipart, percent_encoded};

/// A step with its placeholders filled in.
pub(super) struct Prepared {
    method: String,
    uri: Uri,
    headers: HeaderMap,
    body: Option<Body>,
}

/// Some text, or the file with text around it.
struct Body {
    content_type: String,
    before: String,
    has_file: bool,
    after: String,
}

impl Body {
    fn text(content_type: &str, text: String) -> Self {
        Self { content_type: content_type.into(), before: text, has_file: false, after: String::new() }
    }
}

/// Whether a text is a URL with a host of its own, and not a path after the base.
pub(super) fn is_whole_url(text: &str) -> bool {
    text.starts_with("http://") || text.starts_with("https://")
}

impl Step {
    /// Returns where the request goes. A saved URL is taken as it is. Any other value is encoded, so that it
    /// stays one segment of the path.
    pub fn address(&self, base: &str, values: &Values) -> Result<Address, String> {
        let (saved, rest) = values::leading(&self.url).unwrap_or(("", &self.url));
        let start = match values.locations.get(saved.trim_matches(['{', '}'])) {
            Some(resolved) => resolved.clone(),
            None => values.text(saved)?,
        };
        let url = start + &values.escaped(rest, |_, value| percent_encoded(&value))?;

        // The parts are joined as text, since `Url::join` would resolve a file called `..`.
        let whole = if is_whole_url(&url) {
            url
        } else if !saved.is_empty() && url.starts_with('/') {
            // A server's own path counts from its root, and the flow's from the base.
            values.origin.ascii_serialization() + &url
        } else {
            format!("{}/{}", base.trim_end_matches('/'), url.trim_start_matches('/'))
        };
        Address::parse(&whole).map_err(|why| format!("its URL is not valid ({why})"))
    }

    /// Fills in the step's headers and body. `shared` are the flow's own headers, which the step's can replace.
    pub fn prepare(
        &self,
        address: &Address,
        shared: Option<&BTreeMap<String, String>>,
        values: &Values,
    ) -> Result<Prepared, String> {
        let body = self.filled_body(values)?;
        let mut lines = vec![("connection", "close".to_owned())];
        lines.extend(values.cookies.header(address).map(|cookies| ("cookie", cookies)));
        if let Some(body) = &body {
            let around = body.before.len() + body.after.len();
            lines.push(("content-type", body.content_type.clone()));
            lines.push(if body.has_file {
                values.file.framing(around)
            } else {
                ("content-length", around.to_string())
            });
        }
        // A file's name may hold a line break.
        let escape = |name: &str, value: String| if name == "name" { percent_encoded(&value) } else { value };
        for (name, template) in shared.into_iter().flatten().chain(&self.headers) {
            lines.push((name, values.escaped(template, escape)?));
        }

        // Of two lines with one name, the later stands.
        let mut headers = HeaderMap::new();
        for (name, value) in lines {
            let invalid = || format!("the header {name} holds a line break or a control character");
            let header = HeaderName::try_from(name).map_err(|_| invalid())?;
            headers.insert(header, HeaderValue::try_from(value).map_err(|_| invalid())?);
        }
        Ok(Prepared { method: self.method(), uri: address.uri().clone(), headers, body })
    }

    fn filled_body(&self, values: &Values) -> Result<Option<Body>, String> {
        Ok(Some(if let Some(form) = &self.form {
            let mut pairs = Vec::new();
            for (key, template) in form {
                pairs.push(format!("{}={}", percent_encoded(key), percent_encoded(&values.text(template)?)));
            }
            Body::text("application/x-www-form-urlencoded", pairs.join("&"))
        } else if let Some(form) = &self.multipart {
            let Multipart { content_type, before, after } = self.filled_multipart(form, values)?;
            Body { content_type, before, has_file: true, after }
        } else if let Some(json) = &self.json {
            Body::text("application/json", values.json(json)?.to_string())
        } else {
            match self.body.as_deref() {
                Some(FILE) => Body { has_file: true, ..Body::text(values.file.mime, String::new()) },
                Some(template) => Body::text("text/plain; charset=utf-8", values.text(template)?),
                None => return Ok(None),
            }
        }))
    }

    fn filled_multipart(
        &self,
        form: &BTreeMap<String, String>,
        values: &Values,
    ) -> Result<Multipart, String> {
        let mut fields = Vec::new();
        if let Some(template) = &self.fields {
            let saved = values.json(&template.as_str().into())?;
            let entries = saved.as_object().ok_or("`fields` is no JSON object")?;
            fields.extend(entries.iter().map(|(key, value)| (key.clone(), values::as_text(value))));
        }
        let mut file_field = "";
        for (key, template) in form {
            if template == FILE {
                file_field = key;
            } else {
                fields.push((key.clone(), values.text(template)?));
            }
        }
        Ok(Multipart::new(&fields, file_field, values.file.name, values.file.mime))
    }
}

impl Prepared {
    pub fn head(&self) -> Builder {
        let mut head = Request::builder().method(self.method.as_str()).uri(&self.uri);
        for (name, value) in &self.headers {
            head = head.header(name, value);
        }
        head
    }

    pub fn body<'a>(&'a self, file: Offer<'a>) -> Option<impl Read + use<'a>> {
        let body = self.body.as_ref()?;
        let content = file.reader().take(if body.has_file { u64::MAX } else { 0 });
        Some(Cursor::new(&body.before).chain(content).chain(Cursor::new(&body.after)))
    }
}
