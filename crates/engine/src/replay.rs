//! Finds the case that a user names, and the row that was recorded for it.

use scathe_evidence::Folder;
use scathe_text::message;
use serde::de::DeserializeOwned;

use crate::error::{JobError, Result};

/// Returns the case that is called `wanted`, or else the first that is called so in another letter case.
///
/// `names` gives all that a user may call a case: its id, and any other name that reports show.
pub fn find_case<Case>(
    folder: &Folder,
    cases: impl Iterator<Item = scathe_evidence::Result<Case>>,
    wanted: &str,
    names: impl Fn(&Case) -> Vec<String>,
) -> Result<Case> {
    let mut similar = None;
    for case in cases {
        let case = case?;
        let names = names(&case);
        if names.iter().any(|name| name == wanted) {
            return Ok(case);
        }
        if similar.is_none() && names.iter().any(|name| name.eq_ignore_ascii_case(wanted)) {
            similar = Some(case);
        }
    }
    similar.ok_or_else(|| {
        JobError::Usage(message! {
            "the plan has no case " ["{wanted}"] "; " ["scathe report " (folder.quoted()) " --format csv"]
            " lists the ids"
        })
    })
}

/// Returns the first row that `is_wanted`, or `None` if the folder is not sealed yet.
pub fn recorded_row<Row: DeserializeOwned>(
    folder: &Folder,
    is_wanted: impl Fn(&Row) -> bool,
) -> Result<Option<Row>> {
    if !folder.is_sealed() {
        return Ok(None);
    }
    for row in folder.observations()? {
        let (_, row) = row?;
        if is_wanted(&row) {
            return Ok(Some(row));
        }
    }
    Ok(None)
}
