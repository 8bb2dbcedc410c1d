//! What the `check` job stores.

mod observation;
mod spec;
mod summary;

pub use observation::{Answer, Control, Facts, Observation, Outcome, Reply};
pub use spec::{Body, Case, Endpoint, Expected, Field, Sample, Spec, Upload, Validator};
pub use summary::Summary;

use crate::{Folder, Lines, Result, Shard};

/// The plan's `job`.
pub const JOB: &str = crate::JobKind::Check.name();

/// The name in `inputs/` of the [`Case`]s, stamped `cases`.
pub const CASES: &str = "cases.jsonl.zst";

/// The plan's cases, in order.
pub fn cases(folder: &Folder) -> Result<Lines<Case>> {
    folder.input(CASES)?;
    folder.lines(&format!("inputs/{CASES}"), "cases")
}

/// Each case with its observation. A row that is missing, extra or out of place is an error.
pub fn rows(folder: &Folder) -> Result<impl Iterator<Item = Result<(Case, Observation, Shard)>>> {
    let rows = crate::v2::check::rows(folder)?;
    Ok(rows.map(|row| row.map(|(case, row, shard)| (case, row.into(), shard))))
}
