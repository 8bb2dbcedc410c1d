//! The second opinion on sealed evidence.
//!
//! This crate has its own protocol mutations, edit application, FASTA scan and classification, written from
//! the protocols' text, and may import only the stored format. That duplication is the point: a bug shared by
//! both sides would verify itself. It runs nothing, so it says what it checked and what it took on trust.

mod anchor;
mod audit;
mod check;
mod durability;
mod fasta;
mod mutate;

pub use anchor::{Mismatch, Verified};
pub use audit::{Mutation, protocol_mutation};
use scathe_evidence::{Folder, Sha256};

/// Checks a sealed folder of any job against the hash of its plan, which must come from outside the folder.
pub fn verify(folder: &Folder, plan_sha256: Sha256) -> Result<Verified, Mismatch> {
    match folder.plan().job.as_str() {
        scathe_evidence::audit::JOB => audit::audit(folder, plan_sha256),
        scathe_evidence::check::JOB => check::check(folder, plan_sha256),
        scathe_evidence::durability::JOB => durability::durability(folder, plan_sha256),
        scathe_evidence::mutate::JOB => mutate::mutate(folder, plan_sha256),
        other => {
            let why = format!("is for the job `{other}`, which this scathe does not know; upgrade it");
            Err(folder.invalid("plan.json", why).into())
        }
    }
}
