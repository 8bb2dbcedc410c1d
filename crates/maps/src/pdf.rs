//! PDF, read in file order rather than through its cross-reference tables, so that incremental updates and
//! the objects they replace are all mapped. White space goes to the region before it.

use std::ops::Range;

use super::Mapper;
use super::Role::{self, Header, Index, Length, Magic, Padding, Payload, Trailer};
use super::blame::{Cause, Guard, Rules, part};
use super::cursor::{CUT_SHORT, Cursor, Step, Stop, require};
use super::walk::Walk;

pub const MAPPER: Mapper = Mapper { formats: &["pdf"], walk, reseal: None, rules: &RULES };

const RULES: Rules = Rules {
    guards: &[(Guard::Fixed, &["magic"])],
    part: part!("object"),
    cut: Some(Cause::reader(
        "cut short",
        "a PDF file closes with `%%EOF`, so refuse one that ends without it",
    )),
    walk_is_strict: false,
    ..Rules::DEFAULT
};

const END_MARKER: &[u8] = b"%%EOF";

/// Readers look for the header within this many bytes.
const HEADER_WITHIN: u64 = 1024;
/// No keyword or number that matters here is longer.
const MAX_WORD: u64 = 24;

fn walk(walk: &mut Walk) -> Step {
    // Web servers put a byte order mark or blank lines first, and readers allow that.
    let after_mark = if walk.sees("\u{feff}".as_bytes())? { 3 } else { 0 };
    let header = walk.file.seek(after_mark..HEADER_WITHIN, |byte| !is_space(byte))?;
    if !walk.file.has(header, b"%PDF-")? {
        return Ok(());
    }
    walk.claim("pdf");
    walk.until(header, "comment", Padding)?;
    walk.take(5, "magic", Magic)?;
    line(walk, "version", Header)?;

    let mut complete = false;
    while walk.left() > 0 {
        let at = walk.at();
        let first = token(&mut walk.file, at)?;
        let ends_file = walk.sees(END_MARKER)?;
        match first.text.as_slice() {
            _ if ends_file => {
                let marker_end = at + END_MARKER.len() as u64;
                through(walk, marker_end, "end-marker", Trailer)?;
                // An update is appended to a complete file.
                walk.guard(Guard::UncertainEnd, marker_end..walk.at() + 1);
            }
            b"%" => line(walk, "comment", Padding)?,
            b"xref" => up_to_keyword(walk, b"trailer", "xref-table", Index)?,
            b"trailer" => up_to_keyword(walk, b"startxref", "trailer", Trailer)?,
            b"startxref" => {
                through(walk, first.range.end, "trailer", Trailer)?;
                let offset = token(&mut walk.file, first.range.end)?;
                through(walk, offset.range.end, "xref-offset", Index)?;
            }
            _ if first.number().is_some() => object(walk, &first)?,
            _ if complete => break,
            _ => return Err(Stop::Odd("something other than an object or a table follows")),
        }
        complete = ends_file;
    }
    require(complete, "it does not end with %%EOF")
}

fn object(walk: &mut Walk, number: &Token) -> Step {
    let start = walk.at();
    let generation = token(&mut walk.file, number.range.end)?;
    let keyword = token(&mut walk.file, generation.range.end)?;
    require(keyword.text == b"obj", "an object does not start with `obj`")?;
    through(walk, keyword.range.end, "object-header", Header)?;

    let mut previous = keyword;
    let mut length: Option<Token> = None;
    let mut depth = 0_i64;
    let mut data = ("stream-data", Payload);
    let last = loop {
        let next = token(&mut walk.file, previous.range.end)?;
        match (previous.text.as_slice(), next.text.as_slice()) {
            (_, b"stream" | b"endobj") => break next,
            (_, b"<<") => depth += 1,
            (_, b">>") => depth -= 1,
            (b"/Type", b"/XRef") => data = ("xref-stream", Index),
            (b"/Type", b"/ObjStm") => data = ("object-stream", Payload),
            (b"/Subtype", b"/Image") => data = ("image-stream", Payload),
            // A nested dictionary may have a `/Length` of its own.
            (b"/Length", _) if depth == 1 => length = Some(next.clone()),
            _ => {}
        }
        previous = next;
    };

    if last.text == b"stream" {
        let (name, role) = data;
        stream(walk, last.range.end, length, name, role)?;
    } else {
        walk.until(last.range.start, "object-body", Payload)?;
    }
    let end = walk.file.find(walk.at(), b"endobj")? + b"endobj".len() as u64;
    through(walk, end, "object-end", Trailer)?;
    walk.unit_from(start);
    Ok(())
}

fn stream(walk: &mut Walk, keyword_end: u64, length: Option<Token>, name: &'static str, role: Role) -> Step {
    // The keyword is followed by CRLF or LF.
    let start = keyword_end + if walk.file.has(keyword_end, b"\r\n")? { 2 } else { 1 };
    let stated = length.as_ref().and_then(Token::number).map(|length| start.saturating_add(length));
    if let Some(length) = length {
        walk.until(length.range.start, "stream-dictionary", Header)?;
        walk.until(length.range.end, "stream-length", Length)?;
    }
    walk.until(start, "stream-dictionary", Header)?;
    // The length may be wrong, or only the number of the object that holds it.
    let end = match stated {
        Some(end) if walk.file.up_to(end, 16)?.trim_ascii_start().starts_with(b"endstream") => end,
        _ => walk.file.find(start, b"endstream")?,
    };
    walk.until(end, name, role)
}

/// Names the bytes up to `end`, and the white space after them.
fn through(walk: &mut Walk, end: u64, name: &'static str, role: Role) -> Step {
    let end = walk.file.seek(end..u64::MAX, |byte| !is_space(byte))?;
    walk.until(end, name, role)
}

fn line(walk: &mut Walk, name: &'static str, role: Role) -> Step {
    let start = walk.at();
    let end = line_end(&mut walk.file, start)?;
    through(walk, end, name, role)
}

fn up_to_keyword(walk: &mut Walk, keyword: &[u8], name: &'static str, role: Role) -> Step {
    let end = walk.file.find(walk.at(), keyword)?;
    walk.until(end, name, role)
}

#[derive(Clone)]
struct Token {
    range: Range<u64>,
    /// Its first bytes. For a string or a comment, only the opening one.
    text: Vec<u8>,
}

impl Token {
    fn number(&self) -> Option<u64> {
        str::from_utf8(&self.text).ok()?.parse().ok()
    }
}

fn token(file: &mut Cursor, from: u64) -> Step<Token> {
    let start = file.seek(from..u64::MAX, |byte| !is_space(byte))?;
    let (end, shown) = match *file.up_to(start, 2)? {
        [] => return Err(CUT_SHORT),
        [b'<', b'<'] | [b'>', b'>'] => (start + 2, 2),
        [b'<', ..] => (file.find(start, b">")? + 1, 1),
        [b'(', ..] => (string_end(file, start)?, 1),
        [b'%', ..] => (line_end(file, start)?, 1),
        [first, ..] if first != b'/' && is_delimiter(first) => (start + 1, 1),
        _ => (file.seek(start + 1..u64::MAX, |byte| is_space(byte) || is_delimiter(byte))?, MAX_WORD),
    };
    let text = file.bytes(start, shown.min(end - start))?.to_vec();
    Ok(Token { range: start..end, text })
}

/// A string may hold balanced parentheses, and any byte after a backslash.
fn string_end(file: &mut Cursor, mut at: u64) -> Step<u64> {
    let mut depth = 0_u64;
    loop {
        at = file.seek(at..u64::MAX, |byte| matches!(byte, b'(' | b')' | b'\\'))? + 1;
        match file.be(at - 1, 1)? as u8 {
            b'(' => depth += 1,
            b')' if depth == 1 => return Ok(at),
            b')' => depth -= 1,
            _ => at += 1,
        }
    }
}

fn line_end(file: &mut Cursor, at: u64) -> Step<u64> {
    file.seek(at..u64::MAX, |byte| matches!(byte, b'\r' | b'\n'))
}

fn is_space(byte: u8) -> bool {
    byte == 0 || byte.is_ascii_whitespace()
}

fn is_delimiter(byte: u8) -> bool {
    b"()<>[]{}/%".contains(&byte)
}
