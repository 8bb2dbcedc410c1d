//! What every command does with an evidence folder: find its job, seal it, or open it for a report.

use std::path::Path;

use scathe::JOBS;
use scathe_engine::Job;
use scathe_engine::report::Evidence;
use scathe_evidence::{EvidenceError, Folder};

use crate::failure::Failure;

/// Finds the job of a folder's plan.
pub fn job_of(folder: &Folder) -> Result<&'static dyn Job, EvidenceError> {
    scathe_engine::job_of(folder, JOBS)
}

/// Seals a folder whose shards are all done, and has the verifier check it.
pub fn conclude(job: &dyn Job, folder: &Folder) -> Result<(), Failure> {
    if !folder.is_sealed() {
        log::debug!("sealing {}", folder.quoted());
        job.seal(folder)?;
    }
    log::debug!("verifying {} against {}", folder.quoted(), folder.plan_sha256());
    Ok(scathe_verify::verify(folder, folder.plan_sha256()).map(drop)?)
}

/// Opens finished evidence. The summary of an older folder is checked by the verifier, which alone knows its rules.
pub fn open(path: &Path) -> Result<Evidence, Failure> {
    let evidence = Evidence::open(path, JOBS)?;
    for (_, folder) in evidence.parts().filter(|(_, folder)| !folder.is_current()) {
        conclude(evidence.job(), folder)?;
    }
    Ok(evidence)
}
