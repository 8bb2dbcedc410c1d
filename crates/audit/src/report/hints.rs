//! Notes on rows, counted apart, each with the option that helps.

use std::collections::BTreeMap;
use std::io;

use scathe_engine::report::escape;
use scathe_engine::report::words::{counted, number};
use scathe_evidence::audit::{Control, Lane, Outcome, TransferKind, input};
use scathe_evidence::{Doubt, Note, Reader, Result};
use scathe_text::{Flag, Message, ask, message};

use super::protocol;
use super::rows::{CaseRow, StoredAudit};

const COMPLAINTS: [&str; 10] =
    ["error", "corrupt", "malformed", "invalid", "fail", "warning", "mismatch", "missing", "cannot", "***"];
/// How much of the right output is searched for words that are no complaint because they are data.
const SEARCHED_BYTES: u64 = 4 << 20;
/// A control records this much of what a reader prints beside a decoder.
const PRINTED_BYTES: u64 = 1024;
/// An output that is under half the file, and under this or a twentieth of the file, may be a checker's remarks.
const REMARK_BYTES: u64 = 1024;

/// The rows that bear each note.
pub struct Hints {
    /// The count, and the first row.
    noted: BTreeMap<Note, (u64, CaseRow)>,
    /// For each exit code of a refusal, whether it always came with the right output.
    exits: BTreeMap<u8, bool>,
    /// The complaints that the right output does not hold, each with whether a wrong one did.
    complaints: Vec<(&'static str, bool)>,
    complained: u64,
    told_of_retry: u64,
    silent_errors: u64,
    returned_none: u64,
    /// For each doubt that cost cases their answer, the count and the first case.
    doubts: BTreeMap<Doubt, (u64, String)>,
    /// The first other reader whose clean output goes on where this one's ends, and that output's length.
    longer: Option<(usize, u64)>,
}

impl Hints {
    pub fn new(audit: &StoredAudit, control: Option<&Control>) -> io::Result<Self> {
        let right = match control.and_then(|control| control.printed.as_ref()) {
            Some(printed) => printed.0.to_ascii_lowercase(),
            // Version 1 did not record what a reader prints beside a decoder, so no word is known to be unusual.
            None if audit.spec.decoder.is_some() => COMPLAINTS.concat().into_bytes(),
            None => audit.baseline.content.read(0, SEARCHED_BYTES)?.to_ascii_lowercase(),
        };
        let complaints = COMPLAINTS.into_iter().filter(|word| !holds(&right, word)).map(|word| (word, false));
        Ok(Self {
            noted: BTreeMap::new(),
            exits: BTreeMap::new(),
            complaints: complaints.collect(),
            complained: 0,
            told_of_retry: 0,
            silent_errors: 0,
            returned_none: 0,
            doubts: BTreeMap::new(),
            longer: None,
        })
    }

    pub fn add_control(&mut self, control: &Control) {
        let longer = control.against.iter().enumerate().find(|(_, other)| other.extends_baseline);
        self.longer = self.longer.or(longer.map(|(index, other)| (index, other.run.output.bytes)));
    }

    pub fn add(&mut self, audit: &StoredAudit, row: &CaseRow) -> Result<()> {
        let seen = &row.seen;
        // A warning matters only where the reader's success was a lie.
        let lied = seen.outcome == Outcome::SilentError && seen.lane != Lane::Resealed;
        self.silent_errors += u64::from(lied);
        self.returned_none += u64::from(seen.reader.as_ref().is_some_and(|run| run.returned_none));
        let is_lost =
            matches!(seen.outcome, Outcome::Refusal | Outcome::NoAnswer | Outcome::Crash | Outcome::Hang);
        let doubt = if is_lost { seen.doubt() } else { None };
        if let Some(doubt) = doubt {
            self.doubts.entry(doubt).or_insert_with(|| (0, escape::line(&row.case.id))).0 += 1;
        }
        let is_told = |note: Note| doubt.is_some_and(|doubt| doubt.name() == note.name());
        for &note in seen.notes.iter().filter(|&&note| !is_told(note) && (note != Note::Warned || lied)) {
            self.noted.entry(note).or_insert_with(|| (0, row.clone())).0 += 1;
        }
        let exit = seen.reader.as_ref().and_then(|run| u8::try_from(run.ending.exit?).ok());
        if let (Outcome::Refusal, Some(code @ 1..)) = (seen.outcome, exit) {
            *self.exits.entry(code).or_insert(true) &= seen.notes.contains(&Note::RightOutput);
        }
        // The server's own error, taken for data, reads like a complaint too.
        let has_servers_words = row.case.transfer().is_some_and(|transfer| {
            use TransferKind::{ErrorEvent, ErrorStatus, FailureEvent, RerunAfterError, RerunAfterMissing};
            matches!(
                transfer.kind,
                ErrorStatus { .. } | RerunAfterError | RerunAfterMissing | ErrorEvent | FailureEvent
            )
        });
        if lied && !has_servers_words {
            let printed = match &seen.decoder {
                Some(_) => audit.printed(row, PRINTED_BYTES)?,
                None => {
                    seen.difference.as_ref().map(|difference| difference.got.0.clone()).unwrap_or_default()
                }
            };
            let printed = printed.to_ascii_lowercase();
            let mut complained = false;
            for (_, found) in self.complaints.iter_mut().filter(|(word, _)| holds(&printed, word)) {
                *found = true;
                complained = true;
            }
            self.told_of_retry += u64::from(audit.spec.http && holds(&printed, "retry"));
            self.complained += u64::from(complained);
        }
        Ok(())
    }

    /// A sentence or two for each kind of note that occurred.
    pub fn hints(&self, audit: &StoredAudit) -> Result<Vec<Message>> {
        let mut hints = Vec::new();
        if let Some((other, bytes)) =
            self.longer.and_then(|(index, bytes)| Some((audit.spec.against.get(index)?, bytes)))
        {
            hints.push(message! {
                "For the undamaged file, the reader gives only the beginning of what "
                [(escape::line(other.command_line()))] " gives: " (number(audit.baseline.content.len)) " of "
                (counted(bytes, "byte")) ". It may be stopping early, such as after the first frame."
            });
        }
        if self.silent_errors > 0 && may_be_a_checker(audit) {
            hints.push(message! {
                "The reader prints only " (counted(audit.baseline.content.len, "byte")) " for a file of "
                (number(audit.regions.bytes())) ". If it is a checker, its output can change while the data "
                "is intact. " (ask("Pass", Flag::Decoder.placeholder("'CMD {}'"))) " with a command that "
                "prints the content, and that decides."
            });
        }
        for (&doubt, (count, first)) in &self.doubts {
            let explanation = protocol::explain_doubt(&audit.spec, doubt);
            hints.push(message! { "In " (counted(*count, "case")) " (first: {first}) " (explanation) });
        }
        if self.returned_none > 0 {
            hints.push(message! {
                "In " (counted(self.returned_none, "case")) " the function returned " ["None"] ". It gives a "
                "value for the undamaged file, so that counts as a refusal."
            });
        }
        for (&note, (count, first)) in &self.noted {
            hints.extend(self.hint(note, *count, first, audit)?);
        }
        if self.told_of_retry > 0 {
            hints.push(message! {
                "In " (counted(self.told_of_retry, "silent error")) " the output speaks of trying again. If that is "
                "a message and no data, print it to stderr, or save the data as " ["{{out}}"] "."
            });
        }
        if self.complained > 0 {
            let words =
                self.complaints.iter().filter(|(_, found)| *found).map(|(word, _)| word.replace('*', r"\*"));
            let pattern = format!("(?i){}", words.collect::<Vec<_>>().join("|"));
            hints.push(message! {
                "In " (counted(self.complained, "silent error")) " the output reads like an error message. "
                "If that is how this reader refuses a file, "
                (ask("pass", Flag::RefuseIfStdout.quoted(pattern))) "."
            });
        }
        if hides_failures(&audit.spec.reader) {
            hints.push(message! {
                "The reader is a shell pipeline, which reports only its last command's failure. Run it with "
                ["bash -c 'set -o pipefail; ...'"] "."
            });
        }
        Ok(hints)
    }

    /// Returns the advice for one kind of note, if it calls for any.
    fn hint(&self, note: Note, count: u64, first: &CaseRow, audit: &StoredAudit) -> Result<Option<Message>> {
        let cases = format!("{} (first: {})", counted(count, "case"), escape::line(&first.case.id));
        if note.is_death() && audit.is_finding(first) {
            return Ok(None);
        }
        let can_gate = note.is_death() && !audit.spec.in_process;
        let gate = if can_gate {
            message! { " Add " ["panic"] " to " (Flag::FailOn) " to make that a finding." }
        } else {
            Message::default()
        };
        let disguised = |how: &str| match first.seen.outcome {
            Outcome::Refusal => message! {
                "{cases} ended in {how}. With an exit code that counts as a refusal, but it may be a bug."
                (gate)
            },
            _ => message! { "{cases} ended in {how}." },
        };
        Ok(Some(match note {
            Note::Warned => {
                let example = audit.complaint(first, 70)?;
                let example = example.map(|line| format!(", such as \"{}\"", line.replace('`', "'")));
                message! {
                    (counted(count, "silent error")) " came with a warning on stderr"
                    (example.unwrap_or_default()) ". If callers heed such warnings, "
                    (ask("pass", Flag::RefuseIfStderr.placeholder("REGEX"))) "."
                }
            }
            Note::Panic => disguised("a panic"),
            Note::Traceback => disguised("an uncaught exception"),
            Note::Sanitizer => disguised("a sanitizer's report"),
            Note::SignalThroughShell => disguised("a signal behind a shell"),
            Note::OutputLimit => message! {
                "{cases} reached the limit on output, and the reader was stopped there."
            },
            Note::MemoryLimit => message! {
                "{cases} reached the limit on memory. " (Flag::Memory) " sets it."
            },
            Note::NoOutputFile => {
                message! { "In {cases} the reader did not make the file that is its output." }
            }
            Note::RightOutput => {
                // A code that ever came with wrong output is the reader's way to refuse, and must stay one.
                let codes =
                    self.exits.iter().filter(|(_, always)| **always).map(|(code, _)| code.to_string());
                let codes = codes.collect::<Vec<_>>().join(",");
                // After a failed transfer or call it reports that failure, which may as well strike earlier.
                if codes.is_empty()
                    || audit.spec.http
                    || audit.spec.traced
                    || protocol::fixes_settings(&audit.spec)
                {
                    return Ok(None);
                }
                message! {
                    (number(count)) " of the refusals came with the right output. Exit {codes} never came "
                    "with any other; if callers take it for a warning, "
                    (ask("pass", Flag::OkExit.value(&codes))) "."
                }
            }
            Note::Intermittent => message! {
                "The reader is wrong only in some runs, as in {cases}, so a replay may need many tries. It was "
                "never wrong for the undamaged file."
            },
            Note::DependsOnState => message! {
                "In {cases} a warm worker's answer differed from a fresh one's, so the reader keeps state "
                "between files. Every case was therefore run in a fresh worker."
            },
        }))
    }
}

fn may_be_a_checker(audit: &StoredAudit) -> bool {
    let spec = &audit.spec;
    let is_settled = spec.decoder.is_some()
        || spec.traced
        || spec.http
        || protocol::fixes_settings(spec)
        || spec.judging.partial_output
        || audit.folder.plan().inputs.contains_key(input::TRUTH);
    let file = audit.regions.bytes();
    !is_settled && audit.baseline.content.len < (file / 2).min(REMARK_BYTES.max(file / 20))
}

fn holds(bytes: &[u8], word: &str) -> bool {
    memchr::memmem::find(bytes, word.as_bytes()).is_some()
}

fn hides_failures(reader: &Reader) -> bool {
    let words: Vec<_> = reader.arguments.iter().map(ToString::to_string).collect();
    let is_shell =
        |word: &String| matches!(word.rsplit('/').next(), Some("sh" | "bash" | "dash" | "zsh" | "ksh"));
    let mut script = words.iter().skip_while(|word| !is_shell(word));
    // Between the patterns of a `case`, a bar has no spaces around it.
    script.any(|word| word.replace("||", "").contains(if word.contains("esac") { " | " } else { "|" }))
        && !words.iter().any(|word| word.contains("pipefail"))
}
