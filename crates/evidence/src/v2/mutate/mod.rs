//! What the `mutate` job stores.

mod gaps;
mod observation;
mod summary;
mod survey;

pub use gaps::{Gap, Gaps};
pub use observation::{Answer, Judgement, Observation};
pub use summary::summarize;
pub use survey::{Precedent, Sample, Survey};

pub use crate::mutate::*;
use crate::{Folder, Result};

/// Visits each record with one observation for each of its cases, and refuses rows that are not those.
pub fn for_each_record<E: From<crate::EvidenceError>>(
    folder: &Folder,
    mut visit: impl FnMut(&Record, &[Observation]) -> std::result::Result<(), E>,
) -> std::result::Result<(), E> {
    let mut rows = folder.observations::<Observation>()?.map(|row| row.map(|(_, row)| row));
    for record in records(folder)? {
        let record = record?;
        let row_of = |case: &Case| match (record.case_id(case), rows.next().transpose()?) {
            (id, Some(row)) if row.id == id => Ok(row),
            (id, Some(row)) => {
                Err(folder.invalid("shards", format!("has case {} where the plan has {id}", row.id)))
            }
            (id, None) => Err(folder.invalid("shards", format!("lacks case {id}"))),
        };
        visit(&record, &record.cases.iter().map(row_of).collect::<Result<Vec<_>>>()?)?;
    }
    match rows.next().transpose()? {
        Some(row) => {
            Err(folder.invalid("shards", format!("has case {}, which the plan has not", row.id)).into())
        }
        None => Ok(()),
    }
}
