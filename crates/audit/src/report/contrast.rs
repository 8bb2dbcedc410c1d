//! How an output differs from the right one, in words and side by side.

use std::cell::RefCell;
use std::cmp::Ordering;
use std::io::{self, Write};

use scathe_engine::report::escape;
use scathe_engine::report::layout::{BAD, GOOD, field, paint};
use scathe_engine::report::words::{counted, number};
use scathe_evidence::Extent;
use scathe_evidence::audit::{Case, Difference, Fault, Insert, Observation};

const CHUNK: u64 = 64 << 10;
const TEXT_BEFORE: usize = 24;
const TEXT_AFTER: usize = 44;
const BYTES_BEFORE: usize = 4;
const BYTES_AFTER: usize = 16;

/// What stands in place of an output that may not be quoted.
const NOT_QUOTED: &str = "(not quoted: it may hold another file's bytes)";

/// Whether a case puts bytes of another file in front of the reader: a swapped one, the donor or `--older`. That
/// file may be private, so a report quotes neither those bytes nor anything that the reader printed after them.
pub fn holds_foreign_bytes(case: &Case) -> bool {
    matches!(case.fault, Fault::SwappedFiles { .. })
        || case.edits().any(|edit| matches!(edit.insert, Some(Insert::Donor { .. })))
}

/// The right output.
pub struct Baseline {
    pub content: Extent,
    /// The line in which each chunk starts, as far as was asked. Thousands of findings may need their line.
    lines: RefCell<Vec<u64>>,
}

impl Baseline {
    pub fn new(content: Extent) -> Self {
        Self { content, lines: RefCell::new(vec![1]) }
    }

    fn line_at(&self, at: u64) -> io::Result<u64> {
        let ends = |chunk: usize, len| {
            let bytes = self.content.read(chunk as u64 * CHUNK, len)?;
            io::Result::Ok(memchr::memchr_iter(b'\n', &bytes).count() as u64)
        };
        let mut lines = self.lines.borrow_mut();
        let chunk = (at / CHUNK) as usize;
        for passed in lines.len() - 1..chunk {
            let next = lines[passed] + ends(passed, CHUNK)?;
            lines.push(next);
        }
        Ok(lines[chunk] + ends(chunk, at % CHUNK)?)
    }
}

/// The two outputs around their first difference. All of it is escaped text.
pub struct Contrast {
    /// Such as `12 bytes shorter; first differs at line 3 (byte 40)`.
    pub words: String,
    /// What both have before the difference.
    pub before: String,
    pub expected: String,
    pub got: String,
}

impl Contrast {
    pub fn of(case: &Case, seen: &Observation, right: &Baseline) -> io::Result<Option<Self>> {
        let baseline = &right.content;
        let (Some(Difference { at, got }), Some(run)) = (&seen.difference, seen.compared()) else {
            return Ok(None);
        };
        let is_foreign = holds_foreign_bytes(case);
        let got = if is_foreign { &[] } else { &got.0[..] };
        let at = baseline.len.min(*at);
        let len = run.output.bytes;
        let start = at.saturating_sub(Difference::EXCERPT);
        let before = baseline.read(start, at - start)?;
        let expected = baseline.read(at, Difference::EXCERPT)?;
        let textual = match [&before[..], &expected].concat() {
            nothing if nothing.is_empty() => is_text(got),
            around => is_text(&around),
        };
        let place = if textual {
            format!("line {} (byte {})", number(right.line_at(at)?), number(at))
        } else {
            format!("byte {}", number(at))
        };
        let by = counted(len.abs_diff(baseline.len), "byte");
        let words = match len.cmp(&baseline.len) {
            Ordering::Less if len == 0 => format!("empty, where {by} were expected"),
            Ordering::Less if at == len => format!("{by} shorter; stops early at {place}"),
            Ordering::Less => format!("{by} shorter; first differs at {place}"),
            Ordering::Equal => format!("same length; first differs at {place}"),
            Ordering::Greater => format!("{by} longer; first differs at {place}"),
        };
        let [before, mut expected, mut got] =
            if textual { as_text(&before, &expected, got) } else { as_hex(&before, &expected, got) };
        if is_foreign && at < len {
            got = NOT_QUOTED.into();
        }
        for (side, len) in [(&mut expected, baseline.len), (&mut got, len)] {
            if at >= len {
                side.push_str("(end of output)");
            }
        }
        Ok(Some(Self { words, before, expected, got }))
    }

    /// The outputs one above the other, with a mark under the place where they part.
    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let Self { words, before, expected, got } = self;
        field(out, "output", words)?;
        field(out, "expected", &format!("{before}{}", paint(GOOD, expected)))?;
        field(out, "got", &format!("{before}{}", paint(BAD, got)))?;
        match before.chars().count() {
            0 => Ok(()),
            column => field(out, "", &format!("{:column$}^", "")),
        }
    }
}

/// An excerpt may begin or end within a character, so a few stray bytes are allowed there.
fn is_text(bytes: &[u8]) -> bool {
    let text = String::from_utf8_lossy(bytes);
    let whole = text.trim_matches(char::REPLACEMENT_CHARACTER);
    let printable = |character: char| !character.is_control() || character.is_ascii_whitespace();
    whole.len() + 6 >= bytes.len()
        && !whole.is_empty()
        && whole.chars().all(|character| character != char::REPLACEMENT_CHARACTER && printable(character))
}

fn as_text(before: &[u8], expected: &[u8], got: &[u8]) -> [String; 3] {
    let continues = |byte: &u8| byte & 0xC0 == 0x80;
    let line = before.rsplit(|&byte| byte == b'\n').next().unwrap_or_default();
    // A character whose later byte differs belongs whole to both sides.
    let split = if expected.first().is_some_and(continues) {
        line.iter().rposition(|byte| !continues(byte)).unwrap_or(0)
    } else {
        line.len()
    };
    let start = (split.saturating_sub(TEXT_BEFORE)..split).find(|&at| !continues(&line[at])).unwrap_or(split);
    let side = |rest: &[u8]| {
        let end = rest.iter().position(|&byte| byte == b'\n').map_or(rest.len(), |end| end + 1);
        escape::short([&line[split..], &rest[..end]].concat(), TEXT_AFTER)
    };
    let mark = if start > 0 { "…" } else { "" };
    [format!("{mark}{}", escape::line(&line[start..split])), side(expected), side(got)]
}

fn as_hex(before: &[u8], expected: &[u8], got: &[u8]) -> [String; 3] {
    let hex =
        |bytes: &[u8]| bytes.iter().take(BYTES_AFTER).map(|byte| format!("{byte:02x} ")).collect::<String>();
    let before = hex(&before[before.len().saturating_sub(BYTES_BEFORE)..]);
    [before, hex(expected).trim_end().into(), hex(got).trim_end().into()]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_shows_the_line_that_differs_and_keeps_characters_whole() {
        assert_eq!(
            as_text(b"one\ncaf\xc3", b"\xa9 noir\nthree", b"\xa8\x1b\nthree"),
            ["caf", r"é noir\n", r"è\x1b\n"]
        );
    }

    #[test]
    fn binary_is_told_from_text_that_was_cut_within_a_character() {
        assert!(
            is_text(b"\xa9 noir\n\xc3") && !is_text(b"ab\0cd") && !is_text(b"a\xffb") && !is_text(&[0xff; 4])
        );
    }
}
