//! Makes files through the library, which is quicker than a process for each.

use scathe_generate::formats::{self, Plan, Request};

pub const KB: u64 = 1024;
pub const MB: u64 = 1024 * KB;

/// `settings` are pairs of `key=value`, separated by spaces.
pub fn request(format: &str, size: u64, settings: &str) -> Request {
    let mut request =
        Request { size, seed: 7, label: Some(format!("sample {size} B")), ..Request::default() };
    for pair in settings.split_whitespace() {
        let (key, value) = pair.split_once('=').unwrap();
        formats::find(format).unwrap().set(&mut request.settings, key, value).unwrap();
    }
    request
}

pub fn smallest(format: &str, settings: &str) -> u64 {
    *formats::find(format).unwrap().sizes(&request(format, 0, settings)).unwrap().start()
}

#[track_caller]
pub fn plan(format: &str, request: &Request) -> Plan {
    formats::find(format).unwrap().plan(request).unwrap_or_else(|error| panic!("{request:?}: {error}"))
}

/// The file, which must have the size asked for.
#[track_caller]
pub fn bytes(format: &str, request: &Request) -> Vec<u8> {
    let mut bytes = Vec::new();
    plan(format, request)
        .write_to(&mut bytes)
        .unwrap_or_else(|error| panic!("{format} {request:?}: {error}"));
    assert_eq!(bytes.len() as u64, request.size, "{format}");
    bytes
}

pub fn refusal(format: &str, request: &Request) -> String {
    formats::find(format).unwrap().plan(request).unwrap_err().to_string()
}
