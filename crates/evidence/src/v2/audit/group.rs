//! What findings are grouped by. A report shows the smallest case of each group, and a run repeats that case.

use std::cmp::Ordering;

use super::{Observation, Outcome};
use crate::Ending;
use crate::audit::{Case, Edit, Insert};

/// What the reader did, without the details that differ from case to case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Symptom {
    /// The output is wrong, and this long beside the right one.
    Output(Ordering),
    /// The reader accepted a file that the decoder fails on.
    DecoderFailed,
    /// A signal ended the reader.
    Signal(Option<i32>),
    /// The outcome says it all.
    Plain,
}

impl Symptom {
    /// The symptom of a row, where the right output has `baseline_len` bytes.
    pub fn of(row: &Observation, baseline_len: u64) -> Self {
        let decoder_failed = row.decoder.as_ref().is_some_and(|run| run.ending != Ending::exited(0));
        match (row.outcome, row.compared()) {
            (Outcome::SilentError, _) if decoder_failed => Self::DecoderFailed,
            (Outcome::SilentError, Some(run)) => Self::Output(run.output.bytes.cmp(&baseline_len)),
            (Outcome::Crash, Some(run)) => Self::Signal(run.ending.signal),
            _ => Self::Plain,
        }
    }
}

/// Whether a case cuts a target of `target_len` bytes short, which says nothing of the byte where it starts.
pub fn is_cut(case: &Case, target_len: u64) -> bool {
    let to_the_end = |edit: &Edit| edit.offset.saturating_add(edit.remove) == target_len;
    case.edits().next().is_some_and(|edit| edit.insert.is_none() && to_the_end(edit))
}

/// About how many bits a case changes.
pub fn damaged_bits(case: &Case) -> u64 {
    let bits = case.edits().map(|edit| match &edit.insert {
        Some(Insert::Xor(mask)) => edit.remove.saturating_mul(mask.count_ones().into()),
        Some(Insert::Bytes(bytes)) => edit.remove.max(bytes.0.len() as u64).saturating_mul(8),
        Some(
            Insert::Fill { len, .. }
            | Insert::Noise { len, .. }
            | Insert::Copy { len, .. }
            | Insert::Donor { len, .. },
        ) => edit.remove.max(*len).saturating_mul(8),
        Some(Insert::LineEnds(_)) | None => edit.remove.saturating_mul(8),
    });
    bits.fold(0, u64::saturating_add)
}
