//! From the facts of an observation to its outcome.

use scathe_evidence::audit::{Lane, Observation, Outcome, Run};
use scathe_evidence::{Captured, Doubt, Ending, Fingerprint, Sha256};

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
}

impl Oracle {
    pub fn classify(&self, row: &Observation) -> Outcome {
        let Some(reader) = &row.reader else { return Outcome::Detected };
        let right = match &row.decoder {
            Some(decoder) => decoded(decoder) && self.is_baseline(&decoder.output),
            None => self.is_baseline(&reader.output),
        };
        if row.fired == Some(false) {
            let is_as_usual = right && self.succeeded(reader) && reader.doubt.is_none();
            return if is_as_usual { Outcome::NotFired } else { Outcome::NoAnswer };
        }
        let observed = match reader.ending {
            Ending { timed_out: true, .. } => Outcome::Hang,
            Ending { signal: Some(_), .. } => Outcome::Crash,
            _ if !self.succeeded(reader) => Outcome::Refusal,
            _ if right && !self.blind && (self.is_protocol || !row.unseen) => Outcome::Harmless,
            _ if right || row.lane == Lane::Resealed => Outcome::Accepted,
            _ => Outcome::SilentError,
        };
        let stands = match (row.decoder.as_ref().unwrap_or(reader).doubt, observed) {
            (None, _) => true,
            (Some(Doubt::Unsteady), _) | (_, Outcome::Refusal) => false,
            (Some(doubt), Outcome::Hang | Outcome::Crash) => {
                matches!(doubt, Doubt::OutputLimit | Doubt::MemoryLimit)
            }
            (Some(doubt), _) => {
                right
                    || (matches!(doubt, Doubt::BlockedWrite | Doubt::OriginalWrite)
                        && row.decoder.as_ref().is_none_or(decoded))
            }
        };
        if stands || self.is_protocol { observed } else { Outcome::NoAnswer }
    }

    /// Whether the reader reported success.
    pub fn succeeded(&self, reader: &Run) -> bool {
        self.exited_well(reader) && reader.refused_on.is_none() && !reader.returned_none
    }

    pub fn exited_well(&self, reader: &Run) -> bool {
        exit_code(reader).is_some_and(|code| code == 0 || self.ok_exits.contains(&code))
    }

    pub fn is_baseline(&self, output: &Captured) -> bool {
        output.bytes == self.baseline.bytes && output.sha256 == Some(self.baseline.sha256)
    }
}

/// Whether the decoder reported success. The reader's other exit codes do not apply to it.
pub(super) fn decoded(decoder: &Run) -> bool {
    exit_code(decoder) == Some(0)
}

fn exit_code(run: &Run) -> Option<i32> {
    run.ending.exit.filter(|_| !run.ending.timed_out && run.ending.signal.is_none())
}
