//! Verifies the evidence of an `audit`.

/// Ends verification with a message unless the condition holds.
macro_rules! ensure {
    ($holds:expr, $($message:tt)+) => {
        if !$holds {
            return Err($crate::Mismatch::Found(format!($($message)+)).into());
        }
    };
}

mod blame;
mod case;
mod classify;
mod content;
mod controls;
mod damaged;
mod data;
mod line_ends;
mod mutation;
mod outputs;
mod plan;
mod protocol;
mod sequence;
mod sight;
mod summary;
#[cfg(test)]
mod tests;
mod verdict_words;

use std::sync::{Mutex, PoisonError};
use std::thread;

use scathe_evidence::audit::{Keep, Selection};
use scathe_evidence::{Folder, Sha256};

use self::classify::Oracle;
use self::controls::Controls;
use self::outputs::Outputs;
use self::plan::Frozen;
use self::sequence::Sequence;
use self::summary::Tally;
use crate::{Mismatch, Verified};

pub use self::mutation::{Mutation, protocol_mutation};

type Result<T = ()> = std::result::Result<T, Mismatch>;

/// Rows are read by one thread at a time, so more than this only wait.
const MOST_THREADS: usize = 16;

/// Checks a sealed audit against the hash of its plan: rebuilds every damaged file from the inputs,
/// classifies every observation again, and counts them again.
pub fn audit(folder: &Folder, anchor: Sha256) -> std::result::Result<Verified, Mismatch> {
    let mut verified = Verified::anchor(folder, anchor)?;
    let frozen = Frozen::read(folder)?;
    protocol::check(&frozen)?;
    verified.checked.extend(crate::fasta::check(folder, &frozen.spec)?);
    let controls = Controls::check(&frozen)?;
    let tally = check_cases(&frozen, &controls.oracle)?;
    case::check_no_strays(&frozen)?;
    summary::check(&frozen, &controls, &tally)?;
    describe(&mut verified, &frozen, &controls, &tally);
    Ok(verified)
}

/// Checks every case on all cores. The fault reported is the first in plan order, however the threads race.
fn check_cases(frozen: &Frozen, oracle: &Oracle) -> Result<Tally> {
    let sequence = Mutex::new(Sequence::start(frozen)?);
    let locked = || sequence.lock().unwrap_or_else(PoisonError::into_inner);
    let work = || {
        let mut tally = Tally::default();
        let mut outputs = Outputs::new(frozen);
        loop {
            let batch = locked().next_batch();
            if batch.is_empty() {
                return tally;
            }
            for recorded in batch {
                if let Err(fault) = case::check(frozen, oracle, &recorded, &mut outputs, &mut tally) {
                    locked().fail(recorded.index, fault.about(format_args!("case {}", recorded.case.id)));
                    return tally;
                }
            }
        }
    };
    let threads = thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS);
    let tally = thread::scope(|scope| {
        // Where no thread can be started, this one does all the work.
        let others: Vec<_> =
            (1..threads).filter_map(|_| thread::Builder::new().spawn_scoped(scope, work).ok()).collect();
        let own = work();
        let joined =
            others.into_iter().map(|other| other.join().unwrap_or_else(|bug| std::panic::resume_unwind(bug)));
        joined.fold(own, Tally::merge)
    });
    sequence.into_inner().unwrap_or_else(PoisonError::into_inner).finish()?;
    Ok(tally)
}

fn describe(verified: &mut Verified, frozen: &Frozen, controls: &Controls, tally: &Tally) {
    let spec = &frozen.spec;
    let cases = frozen.folder.plan().cases;
    let Verified { checked, trusted } = verified;
    if spec.protocol.is_some() {
        checked.push("the protocol's bounds and limits, and its 100 mutations, derived again".into());
    }
    checked.push(format!("{} controls against the baseline", controls.count));
    checked.push(format!("{}, each rebuilt from the inputs and in plan order", counted(cases, "case")));
    checked.push(format!("the hash of {}", counted(tally.hashed, "damaged file")));
    checked.push(format!("{} against length and hash", counted(tally.stored, "stored output")));
    checked.push(format!("{}, classified again", counted(tally.rows(), "observation")));
    if !frozen.folder.is_version_1() {
        checked.push("whether the output shows the data, from the baseline and the probes".into());
    }
    if !spec.against.is_empty() {
        checked.push("that each file which another reader refused is blamed on the reader".into());
    }
    if tally.blamed.reader + tally.blamed.format > 0 {
        trusted.push("the blame that follows from the file's map".into());
    }
    if spec.traced {
        trusted.push("which failing calls the reader made".into());
    }
    checked.push("the summary's counts and verdicts".into());

    trusted
        .push("that the reader ran as recorded: its exit codes, signals, timeouts, notes and doubts".into());
    if spec.keep == Keep::Findings {
        trusted.push("the lengths and hashes of outputs that were not stored".into());
    }
    if !spec.reading.refuse_if_stdout.is_empty() || !spec.reading.refuse_if_stderr.is_empty() {
        trusted.push("which runs matched a pattern of refusal".into());
    }
    if !frozen.has_truth() {
        trusted.push("that the reader's output for the undamaged file is right".into());
    }
    if !matches!(spec.selection, Selection::Every(_) | Selection::Protocol { .. }) {
        trusted.push("the choice of cases and their names, which the anchor fixes".into());
    }
}

fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

impl Mismatch {
    /// Says what a finding of the verifier is about. An error in a file names the file already.
    pub(crate) fn about(self, subject: impl std::fmt::Display) -> Self {
        match self {
            Self::Found(what) => Self::Found(format!("{subject}: {what}")),
            other @ Self::Evidence(_) => other,
        }
    }
}

/// A value as the evidence would hold it.
fn shown(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).unwrap_or_default()
}
