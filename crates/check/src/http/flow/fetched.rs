//! Compares a file that was fetched back with the one that was sent.

use std::io::{self, Read};

use ring::digest::{Context, SHA256};
use scathe_evidence::check::Stored;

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
        stored.runs_script = Some(has_script(&received.response.text) && is_live_page(received));
    }
    Ok(())
}

fn has_script(text: &str) -> bool {
    text.to_ascii_lowercase().contains("<script")
}

/// Whether a browser would show the response as a page, and let its inline scripts run.
fn is_live_page(received: &Received) -> bool {
    let header = |name| received.header(name).unwrap_or_default().to_ascii_lowercase();
    let media_type = header("content-type");
    let policy = header("content-security-policy");
    let directive = |name| policy.split(';').find(|directive| directive.trim_start().starts_with(name));
    let sources = directive("script-src").or(directive("default-src"));
    (media_type.is_empty() || media_type.contains("html") || media_type.contains("xml"))
        && !header("content-disposition").starts_with("attachment")
        && directive("sandbox").is_none_or(|flags| flags.contains("allow-scripts"))
        && sources.is_none_or(|sources| sources.contains("'unsafe-inline'"))
}
