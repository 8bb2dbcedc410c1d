//! Server-sent events and JSON Lines, and the replies of models that are streamed in them.

mod provider;

use std::ops::Range;

use serde_json::value::RawValue;

pub use self::provider::Provider;
use super::Role::{Header, Padding, Payload, Trailer};
use super::blame::{Cause, Rules, part};
use super::cursor::{Cursor, Step};
use super::walk::Walk;
use super::{Mapper, Role};

/// The region that holds a stream's end mark, and all that follows it.
pub const END_MARK: &str = "end-mark";
/// The regions that hold a model's answer.
pub const ANSWER: &str = "answer";

/// A longer event is not parsed, so that memory does not depend on the file.
const LONGEST_PARSED: u64 = 4 << 20;
/// A stream may begin with comments and pings.
const EVENTS_TO_RECOGNISE: usize = 8;
const FIELDS: [&[u8]; 5] = [b"data:", b"event:", b"id:", b"retry:", b":"];
const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

pub const MARKED: Mapper = Mapper {
    formats: &[
        Provider::OpenAiChat.format(),
        Provider::OpenAiResponses.format(),
        Provider::Anthropic.format(),
        Provider::Gemini.format(),
        Provider::Ollama.format(),
    ],
    walk: walk_marked,
    reseal: None,
    rules: &Rules {
        part: part!("event"),
        cut: Some(Cause::reader(
            "cut short",
            "this stream has an end mark, so refuse one that ends before it",
        )),
        ..Rules::DEFAULT
    },
};

pub const PLAIN: Mapper = Mapper {
    formats: &["sse", "jsonl"],
    walk: walk_plain,
    reseal: None,
    rules: &Rules { part: part!("record"), cut: None, ..Rules::DEFAULT },
};

#[derive(Clone, Copy, PartialEq)]
enum Syntax {
    Events,
    Lines,
}

/// An event, or a line of JSON.
struct Record {
    /// Where its data lies. That of an event with several `data` lines runs from the first to the last.
    data: Range<u64>,
    /// The byte after the line ends that close it.
    end: u64,
}

/// What the first records show.
struct Stream {
    syntax: Syntax,
    provider: Option<Provider>,
}

fn walk_marked(walk: &mut Walk) -> Step {
    let Some(Stream { syntax, provider: Some(provider) }) = recognise(&mut walk.file)? else { return Ok(()) };
    let Some(mark) = find_end_mark(&mut walk.file, syntax, provider)? else { return Ok(()) };
    walk.claim(provider.format());
    // Whether a client should miss the rest of the mark, or what follows it, is a matter of taste.
    walk.no_blame_from(mark + 1);
    while walk.left() > 0 {
        let (name, role) = if walk.at() < mark { ("envelope", Header) } else { (END_MARK, Trailer) };
        name_reply_record(walk, syntax, provider, name, role)?;
    }
    Ok(())
}

fn walk_plain(walk: &mut Walk) -> Step {
    let Some(Stream { syntax, provider }) = recognise(&mut walk.file)? else { return Ok(()) };
    walk.claim(if syntax == Syntax::Events { "sse" } else { "jsonl" });
    if let Some(provider) = provider {
        walk.note("this looks like a model's reply, but it does not end with its provider's end mark");
        walk.no_blame_from(0);
        while walk.left() > 0 {
            name_reply_record(walk, syntax, provider, "envelope", Header)?;
        }
        return Ok(());
    }
    // Events may end with a mark of their own that we do not know, so only lines are taken to stand alone.
    if syntax == Syntax::Events {
        walk.no_blame_from(0);
    }
    while walk.left() > 0 {
        let start = walk.at();
        let record = read_record(&mut walk.file, syntax, start)?;
        walk.uncertain_end();
        walk.until(record.data.start, "field", Header)?;
        walk.until(record.data.end, "record", Payload)?;
        walk.until(record.end, "line-end", Padding)?;
        walk.unit_from(start);
    }
    Ok(())
}

/// Names one record of a model's reply: its pieces of the answer, and all else as `name`.
fn name_reply_record(
    walk: &mut Walk,
    syntax: Syntax,
    provider: Provider,
    name: &'static str,
    role: Role,
) -> Step {
    let start = walk.at();
    let record = read_record(&mut walk.file, syntax, start)?;
    let json = text_of(&mut walk.file, &record)?;
    for text in provider.texts(&json) {
        let at = record.data.start + (text.as_ptr().addr() - json.as_ptr().addr()) as u64;
        walk.until(at, name, role)?;
        walk.take(text.len() as u64, ANSWER, Payload)?;
    }
    walk.until(record.end, name, role)?;
    walk.unit_from(start);
    Ok(())
}

fn recognise(file: &mut Cursor) -> Step<Option<Stream>> {
    let start = first_line(file)?;
    if matches!(file.up_to(start, 1)?, b"{" | b"[") {
        return recognise_lines(file);
    }
    let mut stream = None;
    let mut at = 0;
    for _ in 0..EVENTS_TO_RECOGNISE {
        // Other text has such words too, so every line must be a field.
        if at == file.len || !is_event(file, at.max(start))? {
            break;
        }
        let record = read_record(file, Syntax::Events, at)?;
        if !record.data.is_empty() {
            let provider = Provider::of_event(&text_of(file, &record)?);
            stream = Some(Stream { syntax: Syntax::Events, provider });
            if provider.is_some() {
                break;
            }
        }
        at = record.end;
    }
    Ok(stream)
}

/// One line of JSON is a JSON file, so there must be two.
fn recognise_lines(file: &mut Cursor) -> Step<Option<Stream>> {
    let mut provider = None;
    let mut at = 0;
    for index in 0..2 {
        let record = read_record(file, Syntax::Lines, at)?;
        let json = text_of(file, &record)?;
        if !json.starts_with(['{', '[']) || serde_json::from_str::<&RawValue>(&json).is_err() {
            return Ok(None);
        } else if index == 0 {
            provider = Provider::of_record(&json);
        }
        at = record.end;
    }
    Ok(Some(Stream { syntax: Syntax::Lines, provider }))
}

/// Whether some fields begin here, and an empty line follows them.
fn is_event(file: &mut Cursor, mut at: u64) -> Step<bool> {
    let limit = file.len.min(at + LONGEST_PARSED);
    while at < limit {
        let head = file.up_to(at, 6)?;
        if !FIELDS.iter().any(|field| head.starts_with(field)) {
            return Ok(false);
        }
        at = line(file, at)?.1;
        if matches!(file.up_to(at, 1)?, b"\r" | b"\n") {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Returns where the record with the last end mark begins. Each of OpenAI's choices has one.
fn find_end_mark(file: &mut Cursor, syntax: Syntax, provider: Provider) -> Step<Option<u64>> {
    let mut mark = None;
    // Whether the answer goes on after that mark.
    let mut is_open = false;
    let mut at = 0;
    while at < file.len {
        let record = read_record(file, syntax, at)?;
        let json = text_of(file, &record)?;
        if provider.is_end_mark(&json) {
            // A file of several replies is whole after each of them.
            if mark.is_some() && provider != Provider::OpenAiChat {
                return Ok(None);
            }
            mark = Some(at);
            is_open = false;
        } else if json == "[DONE]" && record.end < file.len {
            return Ok(None);
        } else if json == "[DONE]" && mark.is_none() && provider == Provider::OpenAiChat {
            // Some copies of that API give no reason, and end with this alone.
            return Ok(Some(at));
        } else if mark.is_some() && !provider.texts(&json).is_empty() {
            is_open = true;
        }
        at = record.end;
    }
    Ok(if is_open { None } else { mark })
}

fn read_record(file: &mut Cursor, syntax: Syntax, start: u64) -> Step<Record> {
    let mut at = if start == 0 { first_line(file)? } else { start };
    let mut data: Option<Range<u64>> = None;
    while at < file.len {
        let (end, next) = line(file, at)?;
        if syntax == Syntax::Lines {
            data = Some(at..end);
        } else if file.has(at, b"data:")? {
            let value = at + if file.has(at, b"data: ")? { 6 } else { 5 };
            data = Some(data.map_or(value, |data| data.start)..end);
        }
        at = skip_line_ends(file, next)?;
        if syntax == Syntax::Lines || at > next {
            break;
        }
    }
    Ok(Record { data: data.unwrap_or(at..at), end: at })
}

/// A record's data, or nothing if that is too long or no text.
fn text_of(file: &mut Cursor, record: &Record) -> Step<String> {
    let len = record.data.end - record.data.start;
    if len > LONGEST_PARSED {
        return Ok(String::new());
    }
    Ok(str::from_utf8(file.bytes(record.data.start, len)?).unwrap_or_default().to_owned())
}

fn first_line(file: &mut Cursor) -> Step<u64> {
    let start = if file.has(0, BYTE_ORDER_MARK)? { BYTE_ORDER_MARK.len() as u64 } else { 0 };
    skip_line_ends(file, start)
}

fn skip_line_ends(file: &mut Cursor, at: u64) -> Step<u64> {
    file.seek(at..file.len, |byte| byte != b'\r' && byte != b'\n')
}

/// Returns where a line's text ends, and where the next line begins.
fn line(file: &mut Cursor, at: u64) -> Step<(u64, u64)> {
    let end = file.seek(at..file.len, |byte| byte == b'\r' || byte == b'\n')?;
    let next = end + if file.has(end, b"\r\n")? { 2 } else { 1 };
    Ok((end, next.min(file.len)))
}
