//! Which bytes of the target are data, and how to find out whether they reach the reader's output.
//!
//! Unchanged output after damage to a time stamp or to padding is harmless. After damage to data it is harmless
//! only if those bytes matter to the reader, as the spare bits of a compressed stream do not but their neighbours do.

use std::io;
use std::ops::Range;

use scathe_damage::Source;
use scathe_evidence::audit::{Case, Edit, Insert, Regions};

use crate::quotes;

/// The regions that stand for bytes which no map explains.
const UNMAPPED: [&str; 8] = ["head", "body", "tail", "zeros", "text", "dense", "edge", "merged"];
/// No stream has this many spare bytes, so a case that changes them needs no probe.
const GROSS_DAMAGE: usize = 8;
/// The bytes that one probe inverts. A single byte of a compressed stream can change and still mean the same.
const PROBE_BYTES: u64 = 4;
/// How far to look for data from the start of an edit within an unmapped region.
const SEARCHED: u64 = 4096;
/// A stretch of this length that repeats itself every [`FILLER_PERIOD`] bytes is unused space.
const FILLER_STRETCH: usize = 32;
const FILLER_PERIOD: usize = 8;
/// So is a run of this length, of a byte that formats pad with.
const PADDING_RUN: usize = 4;
const PADDING_BYTES: [u8; 3] = [0, 0xFF, b' '];
/// How many bytes on each side tell text from binary data.
const TEXT_REACH: u64 = 16;
/// When data is counted, unmapped bytes beyond this many are taken to be data without reading them.
const MOST_COUNTED: u64 = 16 << 20;

/// The target's data.
pub struct Data<'a> {
    regions: &'a Regions,
    target: &'a dyn Source,
    /// The format of the target, if that is one file.
    format: &'a str,
}

/// A few bytes of the target, each XORed with a mask.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Change {
    pub offset: u64,
    pub bytes: u64,
    pub mask: u8,
}

/// What a case does to the data.
#[derive(Debug, PartialEq, Eq)]
pub enum Reach {
    /// It changes so much that unchanged output cannot depend on it.
    Gross,
    /// It changes little or none. These probes show whether the bytes there matter.
    Slight(Vec<Change>),
}

impl<'a> Data<'a> {
    pub fn new(regions: &'a Regions, target: &'a dyn Source, format: &'a str) -> Self {
        Self { regions, target, format }
    }

    /// Returns where the header ends in the file that holds `offset`. Only a file with no map is given one.
    fn header_end(&self, offset: u64) -> u64 {
        let entry = self.regions.tree().and_then(|tree| tree.file_at(offset));
        let (file, format) =
            entry.map_or((0..self.target.len(), self.format), |entry| (entry.span.clone(), &entry.format));
        let len = file.end - file.start;
        file.start + if format == "unknown" { (len / 32).clamp(16, 256).min(len / 4) } else { 0 }
    }

    pub fn reach(&self, case: &Case) -> io::Result<Reach> {
        let file = self.regions.span(case.file.as_ref()).unwrap_or_default();
        let within_file = |range: Range<u64>| {
            let place = |offset: u64| file.start.saturating_add(offset).min(file.end);
            place(range.start)..place(range.end)
        };
        // A reader may well do without a file, or an older part of one, that it reads when it can.
        if !case.fault.is_edits() || ["empty-file", "stale-file", "stale-block"].contains(&&*case.damage()) {
            let range = case.edits().next().map_or(file.clone(), |edit| within_file(span(edit)));
            let Some(first) = self.first_within(range, 1)?.pop() else {
                return Ok(Reach::Slight(Vec::new()));
            };
            return Ok(Reach::Slight(self.probes_at(first)?));
        }
        let mut touched = Vec::new();
        let mut has_shifted = false;
        for step in case.fault.steps() {
            for edit in &step.edits {
                // After a step that moved bytes, an offset could be anywhere in the file.
                let range = if has_shifted { file.clone() } else { within_file(span(edit)) };
                // Converting line ends spans the file, and changes few bytes of it.
                let most = if matches!(edit.insert, Some(Insert::LineEnds(_))) { 1 } else { GROSS_DAMAGE };
                touched.extend(self.first_within(range, most)?);
            }
            has_shifted |= !step.edits.iter().all(keeps_length);
        }
        Ok(match touched.first() {
            _ if touched.len() >= GROSS_DAMAGE => Reach::Gross,
            Some(&offset) => Reach::Slight(self.probes_at(offset)?),
            None => Reach::Slight(Vec::new()),
        })
    }

    /// Small changes all over the data, to see whether a short output follows it.
    pub fn spread_probes(&self) -> io::Result<Vec<Change>> {
        let len = self.target.len();
        let mut offsets = Vec::new();
        for quarter in 0..4 {
            offsets.extend(self.first_within(len / 4 * quarter..len, 2)?);
        }
        offsets.sort_unstable();
        offsets.dedup();
        Ok(offsets.into_iter().map(|offset| Change { offset, bytes: 1, mask: 1 }).collect())
    }

    /// Whether an output is mostly text that stands in the data.
    pub fn is_quoted_by(&self, output: &[u8]) -> io::Result<bool> {
        Ok(quotes::quotes(output, &quotes::text_of(self.regions, self.target)?))
    }

    /// Whether there are more than `bytes` of data.
    pub fn exceeds(&self, bytes: u64) -> io::Result<bool> {
        let mut counted = 0;
        let mut unread = MOST_COUNTED;
        for (region, name, role) in self.regions.iter() {
            if UNMAPPED.contains(&name) {
                let start = region.start.max(self.header_end(region.start)).min(region.end);
                let end = region.end.min(start + unread);
                unread -= end - start;
                counted += region.end - end;
                for chunk in (start..end).step_by(SEARCHED as usize) {
                    counted += self.used_bytes(chunk..end.min(chunk + SEARCHED))?.len() as u64;
                    if counted > bytes {
                        break;
                    }
                }
            } else if role == "payload" {
                counted += region.end - region.start;
            }
            if counted > bytes {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The offsets of the first data in a range.
    fn first_within(&self, range: Range<u64>, most: usize) -> io::Result<Vec<u64>> {
        let mut offsets = Vec::new();
        if range.is_empty() {
            return Ok(offsets);
        }
        for (region, name, role) in self.regions.overlapping(range.clone()) {
            let start = region.start.max(range.start).max(self.header_end(region.start));
            let end = region.end.min(range.end);
            if UNMAPPED.contains(&name) && start < end {
                offsets.extend(self.used_bytes(start..end.min(start + SEARCHED))?);
            } else if role == "payload" && self.has_content(&region)? {
                offsets.extend((start..end).take(most));
            }
            if offsets.len() >= most {
                break;
            }
        }
        offsets.truncate(most);
        Ok(offsets)
    }

    /// An empty member of an archive still has two or three bytes of compressed stream, which no reader needs.
    fn has_content(&self, region: &Range<u64>) -> io::Result<bool> {
        Ok(region.end - region.start >= PROBE_BYTES || is_text(&self.read(region.clone())?))
    }

    /// The offsets in a range that are not unused space.
    fn used_bytes(&self, range: Range<u64>) -> io::Result<Vec<u64>> {
        let margin = FILLER_STRETCH as u64;
        let start = range.start.saturating_sub(margin);
        let is_filler = find_filler(&self.read(start..self.target.len().min(range.end + margin))?);
        Ok(range.filter(|offset| !is_filler[(offset - start) as usize]).collect())
    }

    fn probes_at(&self, offset: u64) -> io::Result<Vec<Change>> {
        let Some((region, ..)) = self.regions.overlapping(offset..offset + 1).next() else {
            return Ok(Vec::new());
        };
        let start = offset.saturating_sub(TEXT_REACH).max(region.start);
        let around = self.read(start..region.end.min(offset + TEXT_REACH))?;
        let is_letter = is_text(&around) && !around[(offset - start) as usize].is_ascii_whitespace();
        if is_letter || region.end - region.start < PROBE_BYTES {
            // Inverted text would be refused for its syntax, which says nothing of its content.
            return Ok([1, 2].map(|mask| Change { offset, bytes: 1, mask }).into());
        }
        // One to each side, since the byte may stand at the edge of what the reader skips.
        let forward = offset.min(region.end - PROBE_BYTES);
        let backward = offset.saturating_sub(PROBE_BYTES - 1).max(region.start);
        let mut probes =
            Vec::from([forward, backward].map(|offset| Change { offset, bytes: PROBE_BYTES, mask: 0xFF }));
        probes.dedup();
        Ok(probes)
    }

    fn read(&self, range: Range<u64>) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; (range.end - range.start) as usize];
        self.target.read_at(range.start, &mut bytes)?;
        Ok(bytes)
    }
}

/// The bytes that an edit removes. For an insertion, the byte that it pushes on.
fn span(edit: &Edit) -> Range<u64> {
    edit.offset..edit.offset.saturating_add(edit.remove.max(1))
}

pub fn keeps_length(edit: &Edit) -> bool {
    match &edit.insert {
        None => edit.remove == 0,
        Some(Insert::Xor(_)) => true,
        Some(Insert::LineEnds(_)) => false,
        Some(Insert::Bytes(bytes)) => bytes.0.len() as u64 == edit.remove,
        Some(
            Insert::Fill { len, .. }
            | Insert::Noise { len, .. }
            | Insert::Copy { len, .. }
            | Insert::Donor { len, .. },
        ) => *len == edit.remove,
    }
}

/// Whether at least seven in eight of the bytes are UTF-8 that can be printed.
fn is_text(bytes: &[u8]) -> bool {
    let valid = bytes.utf8_chunks().flat_map(|chunk| chunk.valid().bytes());
    let printable = valid.filter(|byte| !byte.is_ascii_control() || byte.is_ascii_whitespace()).count();
    8 * printable >= 7 * bytes.len()
}

/// For each byte, whether it is unused space.
fn find_filler(bytes: &[u8]) -> Vec<bool> {
    let mut is_filler = vec![false; bytes.len()];
    let mut padding = 0;
    let mut repeating = 0;
    for (at, byte) in bytes.iter().enumerate() {
        let continues = at > 0 && bytes[at - 1] == *byte;
        padding = if PADDING_BYTES.contains(byte) { 1 + if continues { padding } else { 0 } } else { 0 };
        repeating = if at >= FILLER_PERIOD && bytes[at - FILLER_PERIOD] == *byte { repeating + 1 } else { 0 };
        if padding >= PADDING_RUN {
            is_filler[at + 1 - PADDING_RUN..=at].fill(true);
        }
        if repeating + FILLER_PERIOD >= FILLER_STRETCH {
            is_filler[at + 1 - FILLER_STRETCH..=at].fill(true);
        }
    }
    is_filler
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn padding_and_long_repeats_are_unused_space() {
        let filler = |bytes: &[u8]| find_filler(bytes).into_iter().filter(|&is_filler| is_filler).count();
        assert_eq!(filler(b"ab\0\0\0cd"), 0);
        assert_eq!(filler(b"ab\0\0\0\0cd    e"), 8);
        assert_eq!(filler(b"\0\0\xff\xffaaaaaaaa"), 0);
        assert_eq!(filler(&[b"x", &b"\xde\xad\xbe\xef".repeat(8)[..], b"y"].concat()), 32);
        assert_eq!(filler(&b"\xde\xad\xbe\xef".repeat(8)[1..]), 0);
    }

    #[test]
    fn text_may_be_in_any_script_and_cut_within_a_character() {
        assert!(is_text(&"заголовок и текст".as_bytes()[1..]));
        assert!(is_text(b"$3\r\nkey\r\n"));
        assert!(!is_text(b"\x03\x00"));
        assert!(!is_text(b"ab\xff\x80cdefgh"));
    }
}
