//! Takes a value out of a response.

use percent_encoding::percent_decode_str;
use regex::Regex;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use crate::http::client::Received;

/// Where a value is in a response: `json:/pointer`, `header:NAME`, `regex:PATTERN` for its first group, or
/// `filename` for the name in Content-Disposition.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub(super) enum Save {
    Json(String),
    Header(String),
    Regex(#[schemars(with = "String")] Regex),
    Filename,
}

impl TryFrom<String> for Save {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        match text.split_once(':').unwrap_or((&text, "")) {
            ("json", pointer) if pointer.is_empty() || pointer.starts_with('/') => {
                Ok(Self::Json(pointer.into()))
            }
            ("header", name) => Ok(Self::Header(name.trim().into())),
            ("regex", pattern) => Regex::new(pattern).map(Self::Regex).map_err(|error| error.to_string()),
            ("filename", "") => Ok(Self::Filename),
            _ => {
                Err(format!("cannot save {text:?}; write json:/a/b, header:NAME, regex:PATTERN or filename"))
            }
        }
    }
}

impl Save {
    /// Whether the value is a URL that counts from that of the request, by RFC 9110.
    pub fn is_location(&self) -> bool {
        matches!(self, Self::Header(name) if ["location", "content-location"].contains(&&*name.to_lowercase()))
    }

    pub fn find(&self, received: &Received) -> Option<Value> {
        let body = &received.response.text;
        match self {
            Self::Json(pointer) => serde_json::from_str::<Value>(body)
                .ok()?
                .pointer(pointer)
                .filter(|value| !value.is_null())
                .cloned(),
            Self::Header(name) => received.header(name).map(Value::from),
            Self::Regex(pattern) => {
                let found = pattern.captures(body)?;
                found.get(1).or(found.get(0)).map(|group| group.as_str().into())
            }
            Self::Filename => {
                filename(received.headers.get("content-disposition")?.as_bytes()).map(Value::from)
            }
        }
    }
}

/// Reads the name in a Content-Disposition header. By RFC 6266, `filename*` outranks `filename`. Browsers take the
/// latter as UTF-8, or else as Latin-1.
fn filename(header: &[u8]) -> Option<String> {
    let latin = |_| header.iter().copied().map(char::from).collect();
    let header = String::from_utf8(header.to_vec()).unwrap_or_else(latin);
    let lower = header.to_ascii_lowercase();
    let after = |key: &str| lower.find(key).map(|at| &header[at + key.len()..]);
    let token = |rest: &str| rest.split(';').next().unwrap_or_default().trim().to_owned();
    if let Some(extended) = after("filename*=") {
        // It has the form charset'language'name.
        return Some(
            percent_decode_str(token(extended).splitn(3, '\'').nth(2)?).decode_utf8_lossy().into_owned(),
        );
    }
    let plain = after("filename=")?;
    let Some(quoted) = plain.strip_prefix('"') else { return Some(token(plain)) };
    let mut name = String::new();
    let mut letters = quoted.chars();
    while let Some(letter) = letters.next().filter(|letter| *letter != '"') {
        name.push(if letter == '\\' { letters.next()? } else { letter });
    }
    Some(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_read_from_each_form_of_the_header() {
        for (header, name) in [
            (&b"attachment; filename=a.txt; size=1"[..], "a.txt"),
            (br#"inline; FileName="a; \"b\".txt""#, "a; \"b\".txt"),
            (b"attachment; filename=\"r?.txt\"; filename*=UTF-8''r%C3%A9.txt", "ré.txt"),
            (b"attachment; filename=\"r\xe9.txt\"", "ré.txt"),
        ] {
            assert_eq!(filename(header).as_deref(), Some(name));
        }
    }
}
