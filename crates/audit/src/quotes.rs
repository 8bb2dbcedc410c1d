//! Tells whether an output quotes a document's text.
//!
//! Most of a document is styles and markup, so its text looks too short to be the data. And where a checksum refuses
//! every probe, none can show that the output follows the data. But a verdict's words do not stand in the file.

use std::collections::BTreeSet;
use std::io::{self, Read};

use flate2::read::{DeflateDecoder, ZlibDecoder};
use scathe_damage::Source;
use scathe_evidence::audit::Regions;

/// Where a phrase ends. A program, or the document's format, would escape these or put them between values.
const BREAKS: &[u8] = b"\"'\\&<>()[]{},:;|";
const SHORTEST_PHRASE: usize = 4;
const MOST_PHRASES: usize = 64;
/// Less than this is found by chance.
const LEAST_QUOTED: usize = 8;

/// How much of the file is read, and how much text is unpacked from that.
const MOST_BYTES: u64 = 16 << 20;

/// Whether at least half of what an output says stands in `text`.
pub fn quotes(output: &[u8], text: &[u8]) -> bool {
    let phrases = phrases(output);
    let mut all = 0;
    let mut quoted = 0;
    for phrase in phrases.iter().step_by(phrases.len().div_ceil(MOST_PHRASES).max(1)) {
        all += phrase.len();
        if memchr::memmem::find(text, phrase).is_some() {
            quoted += phrase.len();
        }
    }
    quoted >= LEAST_QUOTED && 2 * quoted >= all
}

/// The distinct phrases, so that a label which stands on every line counts once.
fn phrases(output: &[u8]) -> BTreeSet<&[u8]> {
    let mut phrases = BTreeSet::new();
    for (index, part) in output.split(|&byte| byte == b'\\').enumerate() {
        // The letter after a backslash belongs to the escape, as in the `\n` of JSON.
        let part = part.get(usize::from(index > 0)..).unwrap_or_default();
        let pieces = part.split(|byte| byte.is_ascii_control() || BREAKS.contains(byte));
        phrases.extend(pieces.map(<[u8]>::trim_ascii).filter(|piece| piece.len() >= SHORTEST_PHRASE));
    }
    phrases
}

/// Returns the text in a file's payload, inflated and without markup. Names in headers are no part of it.
pub fn text_of(regions: &Regions, target: &dyn Source) -> io::Result<Vec<u8>> {
    let mut text = Vec::new();
    let mut unread = MOST_BYTES;
    let mut room = MOST_BYTES;
    for (region, _, role) in regions.iter() {
        if role != "payload" || unread == 0 || room == 0 {
            continue;
        }
        let mut stored = vec![0; (region.end - region.start).min(unread) as usize];
        target.read_at(region.start, &mut stored)?;
        unread -= stored.len() as u64;

        let inflated = whole(ZlibDecoder::new(&stored[..]), room)
            .or_else(|| whole(DeflateDecoder::new(&stored[..]), room));
        room -= inflated.as_ref().map_or(0, Vec::len) as u64;
        let content = inflated.unwrap_or(stored);
        // A packed archive has zero bytes, and a listing would quote the names in it.
        if !content.contains(&0) {
            push_without_markup(&content, &mut text);
            text.push(b'\n');
        }
    }
    Ok(text)
}

/// What a decoder gives, unless that is an error or nothing.
fn whole(decoder: impl Read, most: u64) -> Option<Vec<u8>> {
    let mut content = Vec::new();
    let len = decoder.take(most).read_to_end(&mut content).ok()?;
    (len > 0).then_some(content)
}

/// Without its tags, a sentence that changes its font midway is whole again.
fn push_without_markup(content: &[u8], text: &mut Vec<u8>) {
    let start = content.strip_prefix("\u{feff}".as_bytes()).unwrap_or(content);
    if !start.trim_ascii_start().starts_with(b"<") {
        return text.extend_from_slice(content);
    }
    let mut is_in_tag = false;
    for &byte in content {
        match byte {
            b'<' => is_in_tag = true,
            b'>' => is_in_tag = false,
            _ if !is_in_tag => text.push(byte),
            _ => {}
        }
    }
}
