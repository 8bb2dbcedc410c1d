//! What the `check` job stores.

mod observation;
mod outcome;
mod spec;
mod summary;

pub use self::observation::{Answer, Control, Facts, NameTrait, Observation, Reply, Sign, Stored};
pub use self::outcome::Outcome;
pub use self::spec::{
    Body, Case, Delivery, Endpoint, Expected, Field, FlowOutline, Redirects, Sample, Spec, Upload, Validator,
};
pub use self::summary::Summary;

use crate::{Folder, Lines, Result, Shard};

/// The plan's `job`.
pub const JOB: &str = "check";

/// The name in `inputs/` of the [`Case`]s, stamped `cases`.
pub const CASES: &str = "cases.jsonl.zst";

/// The plan's cases, in order.
pub fn cases(folder: &Folder) -> Result<Lines<Case>> {
    folder.input(CASES)?;
    folder.lines(&format!("inputs/{CASES}"), "cases")
}

/// Each case with its observation. A row that is missing, extra or out of place is an error.
pub fn rows(folder: &Folder) -> Result<impl Iterator<Item = Result<(Case, Observation, Shard)>>> {
    let mut cases = cases(folder)?;
    let mut observations = folder.observations::<Observation>()?;
    let mut next = move || match (cases.next().transpose()?, observations.next().transpose()?) {
        (None, None) => Ok(None),
        (Some(case), Some((shard, row))) if row.id == case.id => Ok(Some((case, row, shard))),
        _ => Err(folder.invalid("shards", "holds rows that are not the plan's cases, one each and in order")),
    };
    Ok(std::iter::from_fn(move || next().transpose()))
}
