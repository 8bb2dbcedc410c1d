//! Commands that a report offers for pasting.

use scathe_evidence::{Folder, Text};

/// Runs one case again.
pub fn replay(folder: &Folder, case: &str) -> String {
    let dashes = if case.starts_with('-') { "-- " } else { "" };
    format!("scathe replay {} {dashes}{}", folder.quoted(), Text::from(case).quoted())
}

/// Checks the folder against the plan that it holds now.
pub fn verify(folder: &Folder) -> String {
    format!("scathe verify {} --plan-sha256 {}", folder.quoted(), folder.plan_sha256())
}
