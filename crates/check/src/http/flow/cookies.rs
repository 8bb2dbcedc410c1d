//! The cookies of one session. Each goes back only to the host and port that set it, whatever its `Domain` says.

use std::collections::BTreeMap;
use std::time::SystemTime;

use ureq::http::HeaderMap;

#[derive(Default)]
pub(super) struct Cookies(BTreeMap<String, BTreeMap<String, String>>);

impl Cookies {
    pub fn store(&mut self, host: &str, headers: &HeaderMap) {
        let cookies = self.0.entry(host.to_owned()).or_default();
        for line in headers.get_all("set-cookie").iter().filter_map(|value| value.to_str().ok()) {
            let mut pairs = line.split(';').filter_map(|pair| pair.trim().split_once('='));
            let Some((name, value)) = pairs.next() else { continue };
            if pairs.any(|(key, value)| has_expired(key, value)) {
                cookies.remove(name);
            } else {
                cookies.insert(name.to_owned(), value.to_owned());
            }
        }
    }

    /// A value as a page's script would put it into a header.
    pub fn get(&self, host: &str, name: &str) -> Option<String> {
        let value = self.0.get(host)?.get(name)?;
        Some(percent_encoding::percent_decode_str(value).decode_utf8_lossy().into_owned())
    }

    /// The `Cookie` header.
    pub fn header(&self, host: &str) -> Option<String> {
        let pairs: Vec<_> = self.0.get(host)?.iter().map(|(name, value)| format!("{name}={value}")).collect();
        (!pairs.is_empty()).then(|| pairs.join("; "))
    }

    pub fn values(&self) -> impl Iterator<Item = &String> {
        self.0.values().flat_map(BTreeMap::values)
    }
}

fn has_expired(attribute: &str, value: &str) -> bool {
    match attribute.to_ascii_lowercase().as_str() {
        "max-age" => value.parse::<i64>().is_ok_and(|seconds| seconds <= 0),
        "expires" => httpdate::parse_http_date(value).is_ok_and(|date| date < SystemTime::now()),
        _ => false,
    }
}
