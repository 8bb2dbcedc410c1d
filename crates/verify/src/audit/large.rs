//! Checks a finding whose file or output was too large to hash, at a cost that follows the edit.

use scathe_evidence::audit::{Case, Difference, Insert, Keep};
use scathe_evidence::{BlobPart, Hex, Sha256};

use super::Rules;
use super::content::{Comparison, Content};
use super::damaged::Damaged;
use super::plan::Frozen;
use crate::mismatch::Result;

const MARGIN: u64 = 4096;

/// Returns the length of the longest content that must have a hash.
pub(super) fn most_hashed(frozen: &Frozen, rules: &Rules) -> u64 {
    let hashes_all = rules.hashes_large_content || frozen.spec.keep == Keep::All || frozen.spec.has_older;
    if hashes_all { u64::MAX } else { 4 << 20 }
}

/// Hashes what each edit put in, with a margin on each side, and then a margin's length at the end of the file.
pub(super) fn edits_sha256(case: &Case, damaged: &Damaged) -> Result<Sha256> {
    let mut stretches = Vec::new();
    for edit in case.edits() {
        let put_in = match edit.insert.as_ref() {
            Some(Insert::Bytes(Hex(bytes))) => bytes.len() as u64,
            Some(Insert::Copy { len, .. } | Insert::Donor { len, .. }) => *len,
            Some(Insert::Fill { len, .. } | Insert::Noise { len, .. }) => *len,
            Some(Insert::LineEnds(_) | Insert::Xor(_)) => edit.remove,
            None => 0,
        };
        stretches.push((
            edit.offset.saturating_sub(MARGIN),
            edit.offset.saturating_add(put_in.saturating_add(MARGIN)),
        ));
    }
    stretches.push((damaged.len().saturating_sub(MARGIN), u64::MAX));
    damaged
        .sha256_of(stretches.into_iter().map(|(start, end)| start.min(damaged.len())..end.min(damaged.len())))
}

/// Returns the length of a packed output, and where it first leaves the baseline.
pub(super) fn measure(baseline: &Content, parts: &[BlobPart]) -> Result<(u64, Option<Difference>)> {
    let excerpt = Difference::EXCERPT as usize;
    let mut comparison = Comparison::new(baseline, 0, excerpt);
    let mut len = 0;
    for part in parts {
        match part {
            BlobPart::New(bytes) => {
                comparison.take(bytes)?;
                len += bytes.len() as u64;
            }
            BlobPart::OfBase(range) => {
                len += range.end - range.start;
                // A part of the baseline that stays in its place is equal without being read.
                if comparison.rest.is_empty() && comparison.at == range.start {
                    comparison.at = range.end;
                    continue;
                }
                for chunk in baseline.chunks(range.clone()) {
                    if comparison.rest.len() == excerpt {
                        break;
                    }
                    comparison.take(&chunk?)?;
                }
            }
        }
    }
    let differs = !comparison.is_equal();
    Ok((len, differs.then_some(Difference { at: comparison.at, got: Hex(comparison.rest) })))
}
