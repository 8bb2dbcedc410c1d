//! What the `check` job stores.

mod observation;
mod outcome;
mod spec;
mod summary;
mod version1;

pub use observation::{Answer, Control, NameTrait, Observation, Sign, Stored};
pub use outcome::Outcome;
pub use spec::{FlowOutline, Redirects, Spec};
pub use summary::{Summary, summarize};

pub use crate::check::*;
use crate::{Folder, Result, Shard};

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
