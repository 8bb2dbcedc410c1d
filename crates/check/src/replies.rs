//! Where a server's words may go. Masking them can never be complete, so evidence holds none unless the user asks.

use std::collections::HashSet;
use std::fs;
use std::sync::Mutex;

use scathe_engine::Evaluation;
use scathe_evidence::Folder;
use scathe_evidence::check::{Answer, Sign, Spec, Upload, Validator};
use scathe_text::escape;

use crate::stored;

const MOST_QUOTES: usize = 4;
const LONGEST_QUOTE: usize = 200;

/// What one run does with the validator's words.
pub struct Replies<'a> {
    are_stored: bool,
    /// Whether stderr is itself a file of the evidence, as a Slurm task's log is.
    is_logged: bool,
    quoted: Mutex<HashSet<String>>,
    evaluation: &'a Evaluation<'a>,
}

impl<'a> Replies<'a> {
    pub fn new(folder: &Folder, spec: &Spec, evaluation: &'a Evaluation) -> Self {
        let are_stored = spec.keeps_replies || matches!(spec.validator, Validator::Program { .. });
        let is_logged = match (fs::read_link("/proc/self/fd/2"), folder.path().canonicalize()) {
            (Ok(stderr), Ok(evidence)) => stderr.starts_with(evidence),
            _ => false,
        };
        Self { are_stored, is_logged, quoted: Mutex::default(), evaluation }
    }

    /// Returns the answer for `file` as evidence may hold it.
    pub fn to_store(&self, file: &Upload, mut answer: Answer) -> Answer {
        if self.are_stored {
            return answer;
        }
        answer.message = own_words(&answer).into();
        let sent = answer.sent_as.as_ref().unwrap_or(&file.name);
        if let Some(stored) = &mut answer.stored
            && let Some(name) = stored.name.take_if(|name| name != sent)
        {
            stored.name_traits = Some(stored::traits_of(sent, &name));
        }
        answer
    }

    /// Returns as much of an answer's message as stderr may show.
    pub fn to_show<'b>(&self, answer: &'b Answer) -> &'b str {
        if self.is_logged && !self.are_stored { own_words(answer) } else { &answer.message }
    }

    /// Tells the first few different replies now, since no report will have them.
    pub fn quote(&self, file: &Upload, answer: &Answer) {
        let words = self.to_show(answer).split_whitespace().collect::<Vec<_>>().join(" ");
        if self.are_stored || words.is_empty() {
            return;
        }
        let words: String = words.chars().take(LONGEST_QUOTE).collect();
        if let Ok(mut quoted) = self.quoted.lock()
            && quoted.len() < MOST_QUOTES
            && quoted.insert(words.clone())
        {
            let name: String = file.name.chars().take(60).collect();
            self.evaluation.tell(escape(format!("reply to {name} ({}): {words}", answer.facts)));
        }
    }
}

/// Returns the part of a message that scathe wrote: why a flow stopped, which stands on the first line.
fn own_words(answer: &Answer) -> &str {
    match answer.sign {
        Some(Sign::Unfinished) => answer.message.lines().next().unwrap_or_default(),
        _ => "",
    }
}
