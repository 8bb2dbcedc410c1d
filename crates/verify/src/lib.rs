//! The second opinion on sealed evidence.
//!
//! This crate has its own protocol mutations, edit application, FASTA scan and classification, written from
//! the protocols' text, and may import only the stored format. That duplication is the point: a bug shared by
//! both sides would verify itself. It runs nothing, so it says what it checked and what it took on trust.
//!
//! The jobs' modules hold today's rules. Evidence of an older format version is verified by the rules that it was
//! written under, and `version_2` and `version_1` say how those differ.

#[macro_use]
mod mismatch;

mod anchor;
mod audit;
mod check;
mod durability;
mod mutate;
mod rules;
mod version_1;
mod version_2;

use scathe_evidence::{Folder, Sha256};

pub use self::anchor::Verified;
pub use self::audit::{Mutation, protocol_mutation};
pub use self::mismatch::Mismatch;

/// Checks a sealed folder of any job against the hash of its plan, which must come from outside the folder.
pub fn verify(folder: &Folder, plan_sha256: Sha256) -> Result<Verified, Mismatch> {
    let mut verified = Verified::anchor(folder, plan_sha256)?;
    // A folder of a version after today's does not open.
    let rules = match folder.plan().version {
        1 => version_1::RULES,
        2 => version_2::RULES,
        _ => rules::TODAY,
    };
    match folder.plan().job.as_str() {
        scathe_evidence::audit::JOB => audit::verify(folder, &rules.audit, &mut verified)?,
        scathe_evidence::check::JOB => check::verify(folder, &rules.check, &mut verified)?,
        scathe_evidence::durability::JOB => durability::verify(folder, &rules.durability, &mut verified)?,
        scathe_evidence::mutate::JOB => mutate::verify(folder, &rules.mutate, &mut verified)?,
        other => {
            let why = format!("is for the job `{other}`, which this scathe does not know; upgrade it");
            return Err(folder.invalid("plan.json", why).into());
        }
    }
    Ok(verified)
}
