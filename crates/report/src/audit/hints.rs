//! Notes on rows, counted apart, each with the option that helps.

use std::collections::BTreeMap;
use std::io;

use scathe_evidence::audit::{Lane, Outcome};
use scathe_evidence::{Extent, Note, Reader, Result};

use super::contrast::message_lines;
use super::rows::{Audit, Row};
use crate::inert;
use crate::words::{counted, number};

const COMPLAINTS: [&str; 10] =
    ["error", "corrupt", "malformed", "invalid", "fail", "warning", "mismatch", "missing", "cannot", "***"];
/// How much of the right output is searched for words that are no complaint because they are data.
const SEARCHED_BYTES: u64 = 4 << 20;

/// The rows that bear each note.
pub struct Notes {
    /// The count, and the first row.
    noted: BTreeMap<Note, (u64, Row)>,
    /// For each exit code of a refusal, whether it always came with the right output.
    exits: BTreeMap<u8, bool>,
    /// The complaints that the right output does not hold, each with whether a wrong one did.
    complaints: Vec<(&'static str, bool)>,
    complained: u64,
}

impl Notes {
    pub fn new(baseline: &Extent) -> io::Result<Self> {
        let right = baseline.read(0, SEARCHED_BYTES)?.to_ascii_lowercase();
        let complaints = COMPLAINTS.into_iter().filter(|word| !holds(&right, word)).map(|word| (word, false));
        Ok(Self {
            noted: BTreeMap::new(),
            exits: BTreeMap::new(),
            complaints: complaints.collect(),
            complained: 0,
        })
    }

    pub fn add(&mut self, row: &Row) {
        let seen = &row.seen;
        // A warning matters only where the reader's success was a lie.
        let lied = seen.outcome == Outcome::SilentError && seen.lane != Lane::Resealed;
        for &note in seen.notes.iter().filter(|&&note| note != Note::Warned || lied) {
            self.noted.entry(note).or_insert_with(|| (0, row.clone())).0 += 1;
        }
        let exit = seen.reader.as_ref().and_then(|run| u8::try_from(run.ending.exit?).ok());
        if let (Outcome::Refusal, Some(code @ 1..)) = (seen.outcome, exit) {
            *self.exits.entry(code).or_insert(true) &= seen.notes.contains(&Note::RightOutput);
        }
        if let Some(difference) = seen.difference.as_ref().filter(|_| lied && seen.decoder.is_none()) {
            let (got, mut complained) = (difference.got.0.to_ascii_lowercase(), false);
            for (_, found) in self.complaints.iter_mut().filter(|(word, _)| holds(&got, word)) {
                (*found, complained) = (true, true);
            }
            self.complained += u64::from(complained);
        }
    }

    /// A sentence or two for each kind of note that occurred.
    pub fn hints(&self, audit: &Audit) -> Result<Vec<String>> {
        let mut hints = Vec::new();
        for (&note, (count, first)) in &self.noted {
            hints.push(self.hint(note, *count, first, audit)?);
        }
        if self.complained > 0 {
            let words =
                self.complaints.iter().filter(|(_, found)| *found).map(|(word, _)| word.replace('*', r"\*"));
            hints.push(format!(
                "In {} the output reads like an error message. If that is how this reader refuses a file, pass \
                 `--refuse-if-stdout '(?i){}'`.",
                counted(self.complained, "silent error"),
                words.collect::<Vec<_>>().join("|"),
            ));
        }
        if hides_failures(&audit.spec.reader) {
            hints.push(
                "The reader is a shell pipeline, which reports only its last command's failure. Run it with \
                 `bash -c 'set -o pipefail; ...'`."
                    .into(),
            );
        }
        Ok(hints)
    }

    fn hint(&self, note: Note, count: u64, first: &Row, audit: &Audit) -> Result<String> {
        let cases = format!("{} (first: {})", counted(count, "case"), inert::line(&first.case.id));
        let disguised = |how: &str| match first.seen.outcome {
            Outcome::Refusal => {
                format!(
                    "{cases} ended in {how}. With an exit code that counts as a refusal, but it may be a bug."
                )
            }
            _ => format!("{cases} ended in {how}."),
        };
        Ok(match note {
            Note::Warned => {
                let example = message_lines(&audit.stderr(first)?, 70).next();
                format!(
                    "{} came with a warning on stderr{}. If callers heed such warnings, pass \
                     `--refuse-if-stderr REGEX`.",
                    counted(count, "silent error"),
                    example
                        .map(|line| format!(", such as \"{}\"", line.replace('`', "'")))
                        .unwrap_or_default(),
                )
            }
            Note::Panic => disguised("a panic"),
            Note::Traceback => disguised("an uncaught exception"),
            Note::Sanitizer => disguised("a sanitizer's report"),
            Note::SignalThroughShell => format!(
                "In {cases} a shell reported that its child died of a signal, so a crash is not counted as one. \
                 Name the reader without a shell, or start it with `exec`."
            ),
            Note::OutputLimit => {
                format!("{cases} reached the limit on output, and the reader was stopped there.")
            }
            Note::MemoryLimit => format!("{cases} reached the limit on memory. `--memory` sets it."),
            Note::NoOutputFile => format!("In {cases} the reader made no file at `{{out}}`."),
            Note::RightOutput => {
                // A code that ever came with wrong output is the reader's way to refuse, and must stay one.
                let codes =
                    self.exits.iter().filter(|(_, always)| **always).map(|(code, _)| code.to_string());
                let codes = codes.collect::<Vec<_>>().join(",");
                let remedy = match codes.is_empty() || audit.spec.protocol.is_some() {
                    true => String::new(),
                    false => format!(
                        " Exit {codes} never came with any other; if callers take it for a warning, pass \
                         `--ok-exit {codes}`."
                    ),
                };
                format!("{} of the refusals came with the right output.{remedy}", number(count))
            }
            Note::DependsOnState => format!(
                "In {cases} a warm worker's answer differed from a fresh one's, so the reader keeps state between \
                 files. Every case was therefore run in a fresh worker."
            ),
        })
    }
}

fn holds(bytes: &[u8], word: &str) -> bool {
    memchr::memmem::find(bytes, word.as_bytes()).is_some()
}

fn hides_failures(reader: &Reader) -> bool {
    let words: Vec<_> = reader.arguments.iter().map(ToString::to_string).collect();
    let is_shell =
        |word: &String| matches!(word.rsplit('/').next(), Some("sh" | "bash" | "dash" | "zsh" | "ksh"));
    let mut script = words.iter().skip_while(|word| !is_shell(word));
    script.any(|word| word.replace("||", "").contains('|'))
        && !words.iter().any(|word| word.contains("pipefail"))
}
