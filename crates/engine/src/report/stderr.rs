//! What a program wrote to stderr, for quoting.

use std::collections::HashSet;

use scathe_evidence::Text;
use scathe_process::TRACEBACK;
use scathe_text::secrets::MASK;

use crate::report::escape;

/// Words that mark a line as the error, as a sign of trouble, or as a remark. They only choose what to quote.
const ERROR_WORDS: &[&str] = &["error", "exception", "fatal", "panic", "panicked", "unexpected"];
const TROUBLE_WORDS: &[&str] = &[
    "bad",
    "cannot",
    "corrupt",
    "corrupted",
    "failed",
    "invalid",
    "malformed",
    "missing",
    "not",
    "truncated",
    "unable",
    "unknown",
];
const REMARK_WORDS: &[&str] = &["warning", "warn", "info", "debug", "note", "hint", "usage", "help"];

/// Masks secrets in stored stderr. An earlier scathe left them unmasked in the plan and in the output.
pub fn masked(said: impl Into<Vec<u8>>, exposed: &[Text]) -> Vec<u8> {
    let mut said = said.into();
    for secret in exposed {
        let starts: Vec<_> = memchr::memmem::find_iter(&said, secret.as_bytes()).collect();
        for start in starts.into_iter().rev() {
            said.splice(start..start + secret.as_bytes().len(), MASK.bytes());
        }
    }
    said
}

/// Like [`masked`], for a stored message.
pub fn mask(message: &mut String, exposed: &[Text]) {
    if !exposed.is_empty() {
        *message = String::from_utf8_lossy(&masked(message.as_str(), exposed)).into_owned();
    }
}

/// The lines that hold something, as escaped text.
pub fn message_lines(stderr: &[u8], width: usize) -> impl Iterator<Item = String> {
    lines(stderr).map(move |line| escape::short(line, width))
}

/// Leaves out the lines that a program also writes when all is well, unless it has said nothing else.
pub fn without_usual(stderr: &[u8], usual: &[u8]) -> Vec<u8> {
    let is_end = |byte: &u8| *byte == b'\n';
    let usual: HashSet<_> = usual.split_inclusive(is_end).collect();
    let own: Vec<_> = stderr.split_inclusive(is_end).filter(|line| !usual.contains(line)).collect();
    if own.is_empty() { stderr.to_vec() } else { own.concat() }
}

/// The line that says most, as escaped text.
pub fn telling_line(stderr: &[u8], width: usize) -> Option<String> {
    let lines: Vec<_> = lines(stderr).collect();
    let index = exception_of_traceback(&lines).or_else(|| complaint(&lines)).unwrap_or(0);
    let line = lines.get(index)?;
    Some(match lines.get(index + 1) {
        // As after Rust's "panicked at src/main.rs:2:5:".
        Some(reason) if line.ends_with(b":") => escape::short([line, reason.trim_ascii()].join(&b' '), width),
        _ => escape::short(line, width),
    })
}

/// Finds the exception that a Python traceback ends in.
fn exception_of_traceback(lines: &[&[u8]]) -> Option<usize> {
    let last_frame = lines.iter().rposition(|line| line.starts_with(b"  File \""));
    let exception =
        last_frame.and_then(|frame| (frame..lines.len()).find(|&index| !lines[index].starts_with(b" ")));
    // What was kept of a long traceback may have no whole frame.
    let is_traceback = lines.iter().any(|line| line.starts_with(TRACEBACK.as_bytes()));
    if is_traceback { exception.or(lines.len().checked_sub(1)) } else { exception }
}

/// Finds the first line that names an error, or else the last thing that the program said before it ended.
fn complaint(lines: &[&[u8]]) -> Option<usize> {
    let said: Vec<_> = (0..lines.len()).filter(|&index| !is_aside(lines[index])).collect();
    let first_with = |words| said.iter().find(|&&index| has_word(lines[index], words));
    first_with(ERROR_WORDS).or_else(|| first_with(TROUBLE_WORDS)).or(said.last()).copied()
}

/// Whether a line is a warning, a hint, a stack frame, or what Node.js prints around an error.
fn is_aside(line: &[u8]) -> bool {
    let is_place = line.starts_with(b"file://") || (line.starts_with(b"/") && !line.contains(&b' '));
    let starts = [" ", "\t", "throw ", "node:", "Node.js v"];
    let is_remark = has_word(line, REMARK_WORDS) && !has_word(line, ERROR_WORDS);
    is_place || is_remark || starts.iter().any(|start| line.starts_with(start.as_bytes()))
}

/// Whether a word of the line ends in one of `endings`, as `ValueError` ends in `error`.
fn has_word(line: &[u8], endings: &[&str]) -> bool {
    let line = line.to_ascii_lowercase();
    let mut words = line.split(|byte| !byte.is_ascii_alphabetic());
    words.any(|word| endings.iter().any(|ending| word.ends_with(ending.as_bytes())))
}

fn lines(stderr: &[u8]) -> impl Iterator<Item = &[u8]> {
    let lines = stderr.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii_end);
    lines.filter(|line| line.iter().any(u8::is_ascii_alphanumeric))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_traceback_is_told_by_its_last_exception() {
        let frame = "Traceback (most recent call last):\n  File \"a.py\", line 1\n    load()\n";
        let told = |stderr: String| telling_line(stderr.as_bytes(), 80);
        let chained =
            format!("{frame}KeyError: 1\n\nDuring handling:\n\n{frame}Invalid: 2 errors\nname\n  missing\n");
        assert_eq!(told(chained).unwrap(), "Invalid: 2 errors");
        assert_eq!(told("\n---\n".into()), None);
    }

    #[test]
    fn the_error_is_told_and_not_what_stands_around_it() {
        for (before, error, after) in [
            ("\n", "gzip: bad block", "\nsee --help\n"),
            ("opening store\n", "record 3 ends early", "\n"),
            ("a.py:1: UserWarning: bad locale\n  warn()\n", "index is corrupt", "\nclosing\n"),
            ("cannot lock, going on\n", "ERROR no header", "\n"),
            ("", "tar: Unexpected EOF in archive", "\ntar: Error is not recoverable: exiting now\n"),
            ("/app/error.js:3\nthrow new Error(why)\n^\n\n", "Error: no rows", "\n    at f\nNode.js v20\n"),
            ("<anonymous_script>:1\n{\"a\n\n", "SyntaxError: no end", "\n    at JSON.parse\n"),
            ("", "warning: only this", "\n"),
            ("", "gzip: a.gz: not in gzip format", "\nfinished reading\n"),
        ] {
            assert_eq!(telling_line([before, error, after].concat().as_bytes(), 80).unwrap(), error);
        }
        let panic = b"thread 'main' panicked at a.rs:2:5:\nno header\nnote: run with RUST_BACKTRACE=1\n";
        assert_eq!(telling_line(panic, 80).unwrap(), "thread 'main' panicked at a.rs:2:5: no header");
    }
}
