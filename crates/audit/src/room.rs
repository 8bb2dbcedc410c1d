//! Checks before the first case that the disks have room for the run.

use scathe_engine::Result;
use scathe_evidence::audit::{Keep, baseline_name};
use scathe_evidence::{EvidenceError, Journal};
use scathe_process::scratch_parent;
use scathe_text::{Flag, message};

use crate::calibration::Calibration;
use crate::frozen::Audit;

/// About what a compressed row takes in the journal.
const ROW_BYTES: u64 = 50;
/// What the folder and the small files of a kept case take, in whole blocks.
const KEPT_CASE_OVERHEAD: u64 = 16 << 10;

pub fn check_room(audit: &Audit, calibration: &Calibration, journal: &Journal, jobs: usize) -> Result<()> {
    let cases = journal.remaining().end - journal.remaining().start;
    let output = calibration.baseline.content.len;
    let (each, remedy) = match audit.spec.keep {
        Keep::All => {
            let largest = audit.regions.tree().and_then(|tree| tree.files().map(|file| file.bytes()).max());
            (
                largest.unwrap_or(audit.input_bytes()) + output + KEPT_CASE_OVERHEAD,
                message! {
                    "leave out " (Flag::Keep.value("all")) ", or put " (Flag::Out) " on another disk"
                },
            )
        }
        Keep::Findings => (ROW_BYTES, message! { "put " (Flag::Out) " on another disk" }),
    };
    let baseline = if audit.folder.has(baseline_name(audit.folder)) { 0 } else { output };
    EvidenceError::need_room(
        audit.folder.path(),
        cases.saturating_mul(each).saturating_add(baseline),
        remedy,
    )?;
    check_scratch_room(audit, cases.min(jobs as u64), output)
}

pub fn check_scratch_room(audit: &Audit, jobs: u64, output: u64) -> Result<()> {
    let folders = jobs * (1 + audit.decoder.iter().chain(&audit.against).count() as u64);
    let needed = folders * (audit.input_bytes() + output);
    Ok(EvidenceError::need_room(
        &scratch_parent()?,
        needed,
        message! { "lower " (Flag::Jobs) ", or set TMPDIR to another disk" },
    )?)
}
