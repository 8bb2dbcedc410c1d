//! What the engine needs to know of a job to find its cases and rows.
//!
//! To run them, a job also implements [`Work`](crate::pool::Work) and [`Askable`](crate::recheck::Askable).

use std::path::Path;

use scathe_evidence::{Folder, Origin, Reader};
use scathe_process::{ProcessError, Program};
use serde::de::DeserializeOwned;

use crate::error::{JobError, Result};

/// Finds a plan's program, and decides whether it may have changed.
pub type Locate = fn(&Reader, &Origin, &Path) -> std::result::Result<Program, ProcessError>;

pub trait Job {
    type Case;
    type Row: DeserializeOwned;

    /// The plan's cases, in order.
    fn cases(folder: &Folder) -> Result<impl Iterator<Item = scathe_evidence::Result<Self::Case>>>;

    /// What a user may call a case: its id, and any other name that reports show.
    fn names(case: &Self::Case) -> impl Iterator<Item = impl AsRef<str>>;

    /// Whether this is the row that holds the program's answer to a case.
    fn is_row_of(row: &Self::Row, case: &Self::Case) -> bool;

    /// The case with a name, or else the first that has it in another letter case.
    fn find_case(folder: &Folder, wanted: &str) -> Result<Self::Case> {
        let mut similar = None;
        for case in Self::cases(folder)? {
            let case = case?;
            if Self::names(&case).any(|name| name.as_ref() == wanted) {
                return Ok(case);
            }
            if similar.is_none() && Self::names(&case).any(|name| name.as_ref().eq_ignore_ascii_case(wanted))
            {
                similar = Some(case);
            }
        }
        similar.ok_or_else(|| {
            JobError::Usage(format!(
                "the plan has no case `{wanted}`; `scathe report {} --format csv` lists the ids",
                folder.quoted()
            ))
        })
    }

    /// The case's row in the evidence, if that is sealed.
    fn recorded_row(folder: &Folder, case: &Self::Case) -> Result<Option<Self::Row>> {
        if !folder.is_sealed() {
            return Ok(None);
        }
        for row in folder.observations()? {
            let (_, row) = row?;
            if Self::is_row_of(&row, case) {
                return Ok(Some(row));
            }
        }
        Ok(None)
    }
}
