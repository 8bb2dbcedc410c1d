//! Verifies the evidence of an `audit`.

mod blame;
mod case;
mod classify;
mod content;
mod controls;
mod damaged;
mod data;
mod fasta;
mod large;
mod mutation;
mod outputs;
mod plan;
mod protocol;
mod quoted;
mod rules;
mod runs;
mod sequence;
mod sight;
mod summary;
mod transfer;

use std::sync::{Mutex, PoisonError};
use std::thread;

use scathe_evidence::Folder;
use scathe_evidence::audit::{Keep, Selection};

use self::controls::Controls;
use self::outputs::Outputs;
use self::sequence::Sequence;
use self::summary::Tally;
use crate::Verified;
use crate::mismatch::Result;

pub(crate) use self::classify::Oracle;
pub use self::mutation::{Mutation, protocol_mutation};
pub(crate) use self::plan::Frozen;
pub(crate) use self::rules::{Rules, TODAY, check_row_without_complaints};
pub(crate) use self::sight::{gives_baseline, is_blind_by_probes};

/// Rows are read by one thread at a time, so more than this only wait.
const MOST_THREADS: usize = 16;

/// Rebuilds every damaged file from the inputs, classifies every observation again, and counts them again.
pub(crate) fn verify(folder: &Folder, rules: &Rules, verified: &mut Verified) -> Result {
    let frozen = Frozen::read(folder)?;
    (rules.check_plan)(&frozen)?;
    protocol::check(&frozen)?;
    verified.checked.extend(fasta::check(folder, &frozen.spec)?);

    let controls = Controls::check(&frozen, rules)?;
    let tally = check_cases(&frozen, rules, &controls.oracle)?;
    case::check_no_strays(&frozen)?;
    summary::check(&frozen, rules, &controls, &tally)?;

    verified.checked.extend(what_was_checked(&frozen, rules, &controls, &tally));
    verified.trusted.extend(what_is_trusted(&frozen, &tally).into_iter().map(String::from));
    Ok(())
}

/// Checks every case on all cores. The fault reported is the first in plan order, however the threads race.
fn check_cases(frozen: &Frozen, rules: &Rules, oracle: &Oracle) -> Result<Tally> {
    let sequence = Mutex::new(Sequence::start(frozen)?);
    let work = || check_batches(frozen, rules, oracle, &sequence);
    let threads = thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS);
    let tally = thread::scope(|scope| {
        // Where no thread can be started, this one does all the work.
        let others: Vec<_> =
            (1..threads).filter_map(|_| thread::Builder::new().spawn_scoped(scope, work).ok()).collect();
        let mut tally = work();
        for other in others {
            tally = tally.merge(other.join().unwrap_or_else(|bug| std::panic::resume_unwind(bug)));
        }
        tally
    });
    sequence.into_inner().unwrap_or_else(PoisonError::into_inner).finish()?;
    Ok(tally)
}

/// One thread's work: it takes batches of cases until none is left, or one fails.
fn check_batches(frozen: &Frozen, rules: &Rules, oracle: &Oracle, sequence: &Mutex<Sequence>) -> Tally {
    let locked = || sequence.lock().unwrap_or_else(PoisonError::into_inner);
    let mut tally = Tally::default();
    let mut outputs = Outputs::new(frozen, large::most_hashed(frozen, rules));
    loop {
        let batch = locked().next_batch();
        if batch.is_empty() {
            return tally;
        }
        for recorded in batch {
            if let Err(fault) = case::check(frozen, rules, oracle, &recorded, &mut outputs, &mut tally) {
                locked().fail(recorded.index, fault.about(format_args!("case {}", recorded.case.id)));
                return tally;
            }
        }
    }
}

fn what_was_checked(frozen: &Frozen, rules: &Rules, controls: &Controls, tally: &Tally) -> Vec<String> {
    let cases = frozen.folder.plan().cases;
    let mut checked = Vec::new();
    if frozen.spec.protocol.is_some() {
        checked.push("the protocol's bounds and limits, and its 100 mutations, derived again".into());
    }
    checked.push(format!("{} controls against the baseline", controls.count));
    checked.push(format!("{}, each rebuilt from the inputs and in plan order", counted(cases, "case")));
    checked.push(format!("the hash of {}", counted(tally.hashed, "damaged file")));
    checked.push(format!("{} against length and hash", counted(tally.stored, "stored output")));
    checked.push(format!("{}, classified again", counted(tally.rows(), "observation")));
    checked.extend(rules.also_checked.iter().map(|&phrase| phrase.into()));
    if !frozen.spec.against.is_empty() {
        checked.push("that each file which another reader refused is blamed on the reader".into());
    }
    checked.push("the summary's counts and verdicts".into());
    checked
}

fn what_is_trusted(frozen: &Frozen, tally: &Tally) -> Vec<&'static str> {
    let spec = &frozen.spec;
    let mut trusted = vec!["the region map: where the file's parts lie, and which of them hold data"];
    if tally.blamed.reader + tally.blamed.format > 0 {
        trusted.push("the blame that follows from the file's map");
    }
    if spec.traced {
        trusted.push("which failing calls the reader made");
    }
    if spec.http {
        trusted.push("what the server sent, and how much of each fault the reader met");
    }
    trusted.push("that the reader ran as recorded: its exit codes, signals, timeouts, notes and doubts");
    if spec.keep == Keep::Findings {
        trusted.push("the lengths and hashes of outputs that were not stored");
    }
    if !spec.reading.refuse_if_stdout.is_empty() || !spec.reading.refuse_if_stderr.is_empty() {
        trusted.push("which runs matched a pattern of refusal");
    }
    if !frozen.has_truth() {
        trusted.push("that the reader's output for the undamaged file is right");
    }
    if !matches!(spec.selection, Selection::Every(_) | Selection::Protocol { .. }) {
        trusted.push("the choice of cases and their names, which the anchor fixes");
    }
    trusted
}

fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
