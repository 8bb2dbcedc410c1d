//! Derives again whether a short output is the text of the document.

use std::io::Read;

use flate2::bufread::{DeflateDecoder, ZlibDecoder};
use regex::bytes::Regex;

use super::plan::Frozen;
use crate::mismatch::Result;

const MOST_BYTES: u64 = 16 << 20;

/// What separates phrases: an escape, a control character, or this punctuation.
const SEPARATOR: &str = r#"(?s-u)\\[^\\]?|[\x00-\x1f\x7f"'&<>()\[\]{},:;|]"#;
const TAG: &str = r"(?s-u)<[^>]*>?|>";
const MARKUP: &str = r"(?-u)\A(?:\xef\xbb\xbf)?[ \t\n\x0c\r]*<";

/// Of up to 64 distinct phrases, evenly spaced in sorted order, half the bytes and at least 8 must be in the text.
pub(super) fn is_text_of_the_target(frozen: &Frozen, output: &[u8]) -> Result<bool> {
    let (Ok(separator), Ok(tag), Ok(markup)) = (Regex::new(SEPARATOR), Regex::new(TAG), Regex::new(MARKUP))
    else {
        return Ok(false);
    };
    let mut phrases: Vec<_> = separator.split(output).map(<[u8]>::trim_ascii).collect();
    phrases.retain(|phrase| phrase.len() >= 4);
    phrases.sort_unstable();
    phrases.dedup();
    let stride = phrases.len().div_ceil(64).max(1);

    let mut texts = payloads(frozen)?;
    texts.retain(|text| memchr::memchr(0, text).is_none());
    for text in texts.iter_mut().filter(|text| markup.is_match(text)) {
        *text = tag.replace_all(text, b"").into_owned();
    }
    let text = texts.join(&b'\n');

    let (found, missing): (Vec<&[u8]>, Vec<&[u8]>) =
        phrases.into_iter().step_by(stride).partition(|phrase| memchr::memmem::find(&text, phrase).is_some());
    Ok(found.concat().len() >= missing.concat().len().max(8))
}

/// The payload's regions, each inflated if it can be. The limit holds for what is read, and for what is inflated.
fn payloads(frozen: &Frozen) -> Result<Vec<Vec<u8>>> {
    let mut payloads = Vec::new();
    let (mut read, mut inflated) = (0, 0);
    for (range, ..) in frozen.regions.iter().filter(|(.., role)| *role == "payload") {
        if read == MOST_BYTES || inflated == MOST_BYTES {
            break;
        }
        let raw = frozen.target.read(range.start, (range.end - range.start).min(MOST_BYTES - read))?;
        read += raw.len() as u64;
        let decoders: [Box<dyn Read>; 2] =
            [Box::new(ZlibDecoder::new(&*raw)), Box::new(DeflateDecoder::new(&*raw))];
        let unpacked = decoders.into_iter().find_map(|decoder| {
            let mut bytes = Vec::new();
            matches!(decoder.take(MOST_BYTES - inflated).read_to_end(&mut bytes), Ok(1..)).then_some(bytes)
        });
        inflated += unpacked.as_ref().map_or(0, |bytes| bytes.len() as u64);
        payloads.push(unpacked.unwrap_or_else(|| raw.to_vec()));
    }
    Ok(payloads)
}
