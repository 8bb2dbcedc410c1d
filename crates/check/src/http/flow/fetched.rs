//! Compares a file that was fetched back with the one that was sent.

use std::io::{self, Read};

use ring::digest::{Context, SHA256};
use scathe_evidence::check::Stored;

use super::browser;
use crate::http::Offer;
use crate::http::client::{LONGEST_BODY, Received};

/// Records whether the response has the file's bytes, and whether a script in the file would run.
pub(super) fn compare(file: Offer, received: &Received, stored: &mut Stored) -> io::Result<()> {
    let mut reader = file.reader();
    let mut hash = Context::new(&SHA256);
    let mut block = vec![0; LONGEST_BODY as usize];
    let mut sent_script = None;
    while let len @ 1.. = reader.read(&mut block)? {
        // Only the start of a response is kept, so only the start of the file is searched.
        sent_script.get_or_insert_with(|| has_script(&String::from_utf8_lossy(&block[..len])));
        hash.update(&block[..len]);
    }
    stored.same_bytes = received.digest.map(|digest| digest.as_ref() == hash.finish().as_ref());
    if sent_script == Some(true) {
        stored.runs_script = Some(
            has_script(&received.response.text)
                && browser::runs_script(&received.headers, &received.response.text),
        );
    }
    Ok(())
}

/// Says what a response is instead, if no conversion of the file could give it.
pub(super) fn stand_in(file: Offer, received: &Received) -> Option<&'static str> {
    let text = received.response.text.to_ascii_lowercase();
    let is_page = ["<!doctype html", "<html"].iter().any(|start| text.trim_start().starts_with(start));
    let is_medium = ["image/", "audio/", "video/"].iter().any(|kind| file.mime.starts_with(kind));
    let has_password =
        ["type=password", "type=\"password", "type='password"].iter().any(|field| text.contains(field));
    if text.is_empty() {
        Some("an empty body")
    } else {
        (is_page && (has_password || (is_medium && !text.contains("<svg")))).then_some("a web page")
    }
}

fn has_script(text: &str) -> bool {
    text.to_ascii_lowercase().contains("<script")
}
