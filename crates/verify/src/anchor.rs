//! What verifying any job starts with and ends in.

use scathe_evidence::{Folder, Sha256};
use serde::Serialize;

use crate::Mismatch;

/// What a successful verification covered.
#[derive(Clone, Debug, Serialize)]
pub struct Verified {
    /// What was checked, a phrase each.
    pub checked: Vec<String>,
    /// What cannot be checked without running the judged program, a phrase each.
    pub trusted: Vec<String>,
}

impl Verified {
    /// Checks the plan against a hash that came from outside the folder, and every file against the plan and
    /// the seal.
    pub(crate) fn anchor(folder: &Folder, anchor: Sha256) -> Result<Self, Mismatch> {
        if folder.plan_sha256() != anchor {
            return Err(Mismatch::Found(format!(
                "the plan's hash is {}, not the anchor {anchor}: the plan was changed, or the anchor is another plan's",
                folder.plan_sha256()
            )));
        }
        let seal = folder.check_seal()?;
        let checked = vec![
            "the plan against the anchor".into(),
            format!("{} inputs against the plan", folder.plan().inputs.len()),
            format!("{} files against the seal", seal.files.len()),
        ];
        Ok(Self { checked, trusted: Vec::new() })
    }
}
