//! The request for one file. Its name arrives whole, and never becomes part of the message's structure.

use std::io::{Cursor, Read};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use ring::rand::{SecureRandom, SystemRandom};
use scathe_evidence::check::{Body, Endpoint, Field};
use ureq::http::header::{CONNECTION, CONTENT_DISPOSITION, CONTENT_LENGTH, CONTENT_TYPE, TRANSFER_ENCODING};
use ureq::http::request::Builder;
use ureq::http::{HeaderMap, HeaderName, HeaderValue, Method, Request, Uri};

use super::Offer;
use super::address::Address;
use super::secrets::{self, Secrets};

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');

/// An endpoint with its withheld values in place.
pub(super) struct Template {
    method: Method,
    url: String,
    headers: HeaderMap,
    /// `None` for a raw body.
    form: Option<Form>,
    /// Every value that may be a credential.
    pub withheld: Vec<String>,
}

struct Form {
    file_field: String,
    /// The names and values of the other fields.
    fields: Vec<(String, String)>,
}

/// Looks up withheld values, and remembers each so that it can be masked in replies.
struct Lookup<'a> {
    secrets: &'a Secrets,
    withheld: Vec<String>,
}

impl Lookup<'_> {
    fn variable(&mut self, variable: &str) -> Result<String, String> {
        let value = self.secrets.get(variable)?;
        self.withheld.push(value.clone());
        Ok(value)
    }

    /// `prefix` begins the name of the variable that stands in for a withheld value.
    fn field(&mut self, prefix: &str, field: &Field) -> Result<String, String> {
        match &field.value {
            Some(value) => Ok(value.clone()),
            None => self.variable(&secrets::variable(prefix, &field.name)),
        }
    }
}

impl Template {
    pub fn new(endpoint: &Endpoint, secrets: &Secrets) -> Result<Self, String> {
        let mut lookup = Lookup { secrets, withheld: secrets.values() };
        let mut headers = HeaderMap::new();
        for field in &endpoint.headers {
            let name = HeaderName::try_from(&field.name)
                .map_err(|_| "a header's name is one word, as in `--header 'Name: value'`")?;
            let value = HeaderValue::try_from(lookup.field(secrets::HEADER, field)?);
            let value =
                value.map_err(|_| format!("the header {name} holds a line break or a control character"))?;
            if [CONTENT_LENGTH, TRANSFER_ENCODING].contains(&name) {
                return Err(format!("{name} follows from each file; leave that header out"));
            } else if name == CONTENT_TYPE && matches!(endpoint.body, Body::Multipart { .. }) {
                return Err("a form sets its own Content-Type; leave that header out, or pass --raw".into());
            } else if headers.insert(&name, value).is_some() {
                return Err(format!("the header {name} is given twice; join the values in one"));
            }
        }

        let form = match &endpoint.body {
            Body::Raw => None,
            Body::Multipart { field, form } => {
                let mut fields = Vec::new();
                for other in form {
                    fields.push((other.name.clone(), lookup.field(secrets::FORM, other)?));
                }
                Some(Form { file_field: field.clone(), fields })
            }
        };

        let query =
            if endpoint.query { format!("?{}", lookup.variable(secrets::QUERY)?) } else { String::new() };
        let url = format!("{}{query}", endpoint.url);
        check_url(&url, &endpoint.url)?;

        let method = match Method::try_from(endpoint.method.as_str()) {
            Ok(Method::GET | Method::HEAD | Method::CONNECT | Method::TRACE) | Err(_) => {
                return Err(format!(
                    "the method {:?} cannot carry a file; use POST, PUT or PATCH",
                    endpoint.method
                ));
            }
            Ok(method) => method,
        };
        Ok(Self { method, url, headers, form, withheld: lookup.withheld })
    }

    /// Returns the head and the body of the request for one file.
    pub fn message<'a>(&self, file: Offer<'a>) -> (Builder, impl Read + use<'a>) {
        let Offer { name, mime, .. } = file;
        let encoded = percent_encoded(name);
        let mut own = vec![(CONNECTION, "close".to_owned())];
        let mut before = String::new();
        let mut after = String::new();
        if let Some(Form { file_field, fields }) = &self.form {
            let form = Multipart::new(fields, file_field, name, mime);
            before = form.before;
            after = form.after;
            own.push((CONTENT_TYPE, form.content_type));
        } else {
            own.push((CONTENT_TYPE, mime.to_owned()));
            let plain = if encoded == name { format!("; filename=\"{name}\"") } else { String::new() };
            own.push((CONTENT_DISPOSITION, format!("attachment{plain}; filename*=UTF-8''{encoded}")));
        }
        let (framing, value) = file.framing(before.len() + after.len());
        own.push((HeaderName::from_static(framing), value));

        // A header that the user gave replaces scathe's own.
        let mut head = Request::builder().method(&self.method).uri(self.url.replace("{}", &encoded));
        for (name, value) in own.into_iter().filter(|(name, _)| !self.headers.contains_key(name)) {
            head = head.header(name, value);
        }
        for (name, value) in &self.headers {
            head = head.header(name, value);
        }
        (head, Cursor::new(before).chain(file.reader()).chain(Cursor::new(after)))
    }
}

/// What stands around the file in a form. The file comes last, as object stores demand.
pub(super) struct Multipart {
    pub content_type: String,
    pub before: String,
    pub after: String,
}

impl Multipart {
    pub fn new(fields: &[(String, String)], file_field: &str, name: &str, mime: &str) -> Self {
        let boundary = boundary();
        let part = |field: &str| {
            format!("--{boundary}\r\nContent-Disposition: form-data; name=\"{}\"", quoted(field))
        };
        let mut before: String =
            fields.iter().map(|(field, value)| format!("{}\r\n\r\n{value}\r\n", part(field))).collect();
        before += &format!(
            "{}; filename=\"{}\"\r\nContent-Type: {}\r\n\r\n",
            part(file_field),
            quoted(name),
            quoted(mime)
        );
        let content_type = format!("multipart/form-data; boundary={boundary}");
        Self { content_type, before, after: format!("\r\n--{boundary}--\r\n") }
    }
}

/// Encodes a text as one segment of a path, or one value of a query.
pub(super) fn percent_encoded(text: &str) -> String {
    match text {
        // Unencoded, these would lead to another path.
        "." | ".." => text.replace('.', "%2E"),
        _ => utf8_percent_encode(text, RESERVED).to_string(),
    }
}

/// Checks a URL in which `{}` may stand for a file's name. `shown` is the URL without its secrets.
pub(super) fn check_url(url: &str, shown: &str) -> Result<Address, String> {
    let authority = |name| url.replace("{}", name).parse::<Uri>().ok()?.authority().cloned();
    if authority("1") != authority("2") {
        return Err("`{}` may stand in the URL's path or query, not in its host".into());
    }
    Address::parse(&url.replace("{}", "1"))
        .map_err(|_| format!("{shown:?} is no URL; write it as http://host:port/path, with spaces as %20"))
}

/// Escapes a name in a form as browsers do, by the HTML standard.
fn quoted(text: &str) -> String {
    text.replace('"', "%22").replace('\r', "%0D").replace('\n', "%0A")
}

/// Returns a random boundary, so that no file or name can hold it.
fn boundary() -> String {
    let mut bytes = [0x5c; 16];
    // Without randomness, a fixed boundary still serves for any file not made to defeat it.
    let _ = SystemRandom::new().fill(&mut bytes);
    format!("scathe{:032x}", u128::from_le_bytes(bytes))
}
