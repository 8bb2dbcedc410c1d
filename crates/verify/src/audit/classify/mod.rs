//! From the facts of an observation to its outcome.

#[cfg(test)]
mod tests;

use scathe_evidence::audit::{Lane, Met, Observation, Outcome, Run};
use scathe_evidence::{Captured, Doubt, Fingerprint, Sha256};

/// What every observation of a plan is judged by.
pub(crate) struct Oracle {
    pub baseline: Fingerprint,
    /// Exit codes that mean success, besides 0.
    pub ok_exits: Vec<i32>,
    /// Whether the baseline says nothing about the file's content.
    pub blind: bool,
    /// Under a protocol, doubts and unseen data change no outcome.
    pub is_protocol: bool,
    /// The hash of the output for the older subject, if the reader accepted that.
    pub older: Option<Sha256>,
    /// Whether a second clean run, in what the first one left, gave the baseline in some shard.
    pub can_rerun: bool,
}

impl Oracle {
    pub fn classify(&self, row: &Observation) -> Outcome {
        let Some(reader) = &row.reader else { return Outcome::Detected };
        let right = match &row.decoder {
            Some(decoder) => decoded(decoder) && self.is_baseline(&decoder.output),
            None => self.is_baseline(&reader.output),
        };
        if row.fired == Some(false) {
            // What led up to a transfer's fault may itself have been refused.
            let is_explained = row.met == Some(Met::Start) || (right && self.succeeded(reader));
            let is_as_usual = is_explained && reader.doubt.is_none();
            return if is_as_usual { Outcome::NotFired } else { Outcome::NoAnswer };
        }

        let observed = self.observed(row, reader, right);
        let stands = match row.decoder.as_ref().unwrap_or(reader).doubt {
            Some(doubt) => self.is_protocol || stands_despite(doubt, row, observed, right),
            None => true,
        };
        if stands { observed } else { Outcome::NoAnswer }
    }

    /// Returns the outcome that a row has if no run is in doubt. `right` says that the output is the baseline.
    fn observed(&self, row: &Observation, reader: &Run, right: bool) -> Outcome {
        let could_have_shown_damage = !self.blind && (self.is_protocol || !row.unseen);
        if reader.ending.timed_out {
            Outcome::Hang
        } else if reader.ending.signal.is_some() {
            Outcome::Crash
        } else if !self.succeeded(reader) {
            Outcome::Refusal
        } else if right && could_have_shown_damage {
            Outcome::Harmless
        } else if right || row.lane == Lane::Resealed {
            Outcome::Accepted
        } else {
            Outcome::SilentError
        }
    }

    /// Whether the reader reported success.
    pub fn succeeded(&self, reader: &Run) -> bool {
        self.exited_well(reader) && reader.refused_on.is_none() && !reader.returned_none
    }

    /// Whether the reader's exit code means success, whatever it printed or returned.
    pub fn exited_well(&self, reader: &Run) -> bool {
        exit_code(reader).is_some_and(|code| code == 0 || self.ok_exits.contains(&code))
    }

    pub fn is_baseline(&self, output: &Captured) -> bool {
        output.bytes == self.baseline.bytes && output.sha256 == Some(self.baseline.sha256)
    }
}

/// Whether an outcome is the program's own although its run is in doubt.
fn stands_despite(doubt: Doubt, row: &Observation, observed: Outcome, right: bool) -> bool {
    match observed {
        _ if matches!(doubt, Doubt::Unsteady | Doubt::SideFile) => false,
        // The program may have refused the obstacle, and not the file.
        Outcome::Refusal => false,
        // A program that runs into a limit may well have a bug.
        Outcome::Hang | Outcome::Crash => matches!(doubt, Doubt::OutputLimit | Doubt::MemoryLimit),
        // A write that was stopped does not excuse reporting wrong output as success.
        _ => {
            let was_a_write = matches!(doubt, Doubt::BlockedWrite | Doubt::OriginalWrite);
            right || (was_a_write && row.decoder.as_ref().is_none_or(decoded))
        }
    }
}

/// Whether the decoder reported success. The reader's other exit codes do not apply to it.
pub(super) fn decoded(decoder: &Run) -> bool {
    exit_code(decoder) == Some(0)
}

fn exit_code(run: &Run) -> Option<i32> {
    if run.ending.timed_out || run.ending.signal.is_some() { None } else { run.ending.exit }
}
