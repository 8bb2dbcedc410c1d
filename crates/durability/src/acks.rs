//! Finds the acknowledgements among the lines that a writer prints.

use std::ffi::OsStr;
use std::io::{self, BufRead};
use std::os::unix::ffi::OsStrExt;

use regex::bytes::Regex;
use scathe_engine::{JobError, Result};
use scathe_evidence::durability::{Call, Commit, Op};
use scathe_evidence::{Extent, Text};
use scathe_text::{Flag, message};

/// The pattern of `--ack`. With none, only the exit acknowledges.
pub struct Acks(Option<Regex>);

/// A line that acknowledges something.
pub struct Ack {
    /// Its number among all lines, from 1.
    pub number: u64,
    pub line: Text,
    pub item: Option<Text>,
    /// Whether the line holds another acknowledgement, as a line of progress does.
    pub is_shared: bool,
}

impl Acks {
    pub fn compile(pattern: Option<&str>) -> Result<Self> {
        let invalid = |error| JobError::Usage(message! { (Flag::Ack) " is no valid pattern: {error}" });
        Ok(Self(pattern.map(Regex::new).transpose().map_err(invalid)?))
    }

    pub fn is_given(&self) -> bool {
        self.0.is_some()
    }

    /// Whether the pattern has a group.
    pub fn names_items(&self) -> bool {
        self.0.as_ref().is_some_and(|pattern| pattern.captures_len() > 1)
    }

    /// Returns the acknowledgements among the whole lines of an output.
    pub fn find(&self, printed: &Extent) -> io::Result<Vec<Ack>> {
        let Some(pattern) = &self.0 else { return Ok(Vec::new()) };
        let mut acks = Vec::new();
        let mut input = printed.reader();
        let mut line = Vec::new();
        for number in 1.. {
            line.clear();
            input.read_until(b'\n', &mut line)?;
            let Some(line) = line.strip_suffix(b"\n") else { break };
            let line = line.strip_suffix(b"\r").unwrap_or(line);
            if let Some(found) = pattern.captures(line) {
                let item = found
                    .iter()
                    .skip(1)
                    .flatten()
                    .map(|group| group.as_bytes().trim_ascii())
                    .find(|item| !item.is_empty());
                // A pattern that is only its group, such as `(\d+)`, may fit much else in the line.
                let names_others = item.is_some_and(|item| item.len() < found[0].len())
                    && pattern.find_iter(line).any(|other| *other.as_bytes() != found[0]);
                let is_redrawn =
                    line.split(|&byte| byte == b'\r').filter(|part| pattern.is_match(part)).count() > 1;
                let is_shared = names_others || is_redrawn;
                acks.push(Ack { number, line: text(line), item: item.map(text), is_shared });
            }
        }
        Ok(acks)
    }
}

pub fn text(bytes: &[u8]) -> Text {
    OsStr::from_bytes(bytes).into()
}

/// Lists the acceptable states: the start, each that was acknowledged, and the end.
pub fn commits(calls: &[Call], acks: &[Ack]) -> Vec<Commit> {
    let mut commits = vec![Commit { at: 0, lines: 0, item: None }];
    let mut acks = acks.iter().peekable();
    for (at, call) in (0..).zip(calls) {
        let Op::Print { lines, .. } = call.op else { continue };
        while let Some(ack) = acks.next_if(|ack| ack.number <= lines) {
            commits.push(Commit { at, lines: ack.number, item: ack.item.clone() });
        }
    }
    commits.push(Commit { at: calls.len() as u32, lines: 0, item: None });
    commits
}
