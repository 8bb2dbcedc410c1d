//! What the `mutate` job stores.

mod corpus;
mod observation;
mod summary;
mod survey;

pub use self::corpus::{Case, Edit, Lane, Record, Target, Unusable, UnusableKind};
pub use self::observation::{Answer, Judgement, Observation, Outcome, Status};
pub use self::summary::{Baselines, Lanes, Summary, Tally};
pub use self::survey::{Precedent, Sample, Survey};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Folder, Lines, Reader, Result, Sha256, Tuning};

/// The plan's `job`.
pub const JOB: &str = "mutate";

/// The names of files in `inputs/`.
pub mod input {
    /// Every [`Record`](super::Record) with its cases, stamped `corpus`.
    pub const CORPUS: &str = "corpus.jsonl.zst";
    /// The profile with all that it refers to folded in: operators, targets and rules.
    pub const PROFILE: &str = "profile.json";
    /// The profile that it extends, if their outcomes are compared.
    pub const PARENT: &str = "parent-profile.json";
    /// scathe's statement of the protocol.
    pub const PROTOCOL: &str = "protocol.md";
}

/// The `mutate` job's part of the plan.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Spec {
    /// The profile's name.
    pub profile: String,
    /// The name of the profile that judges the same cases beside it.
    pub parent: Option<String>,
    /// The hash of `inputs/protocol.md`.
    pub protocol_sha256: Sha256,
    /// The hash of the source of the code that made the cases. The plan's `tool` gives its version.
    pub generator_sha256: Sha256,
    /// The user's validator. Without one, the profile's own adapter and rules judge.
    pub reader: Option<Reader>,
    /// How that validator is run.
    pub tuning: Tuning,
    /// Whether it is given `{"output": TEXT, "state": STATE}` in place of the bare text.
    pub with_state: bool,
    /// Patterns that turn a success into a rejection when a line of its output matches.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub refuse_if_stdout: Vec<String>,
    /// Whether no schema or structure says what a response must be. A PASS then needs every change of shape refused.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub lacks_schema: bool,
    /// The outcomes that are findings.
    pub fail_on: Vec<Outcome>,
}

/// The frozen records, in plan order.
pub fn records(folder: &Folder) -> Result<Lines<Record>> {
    folder.lines(&format!("inputs/{}", input::CORPUS), "corpus")
}

/// Visits each record with one observation for each of its cases, and refuses rows that are not those.
pub fn for_each_record<E: From<crate::EvidenceError>>(
    folder: &Folder,
    mut visit: impl FnMut(&Record, &[Observation]) -> std::result::Result<(), E>,
) -> std::result::Result<(), E> {
    let mut rows = folder.observations::<Observation>()?.map(|row| row.map(|(_, row)| row));
    for record in records(folder)? {
        let record = record?;
        let mut of_record = Vec::new();
        for case in &record.cases {
            of_record.push(row_of(folder, &record.case_id(case), rows.next().transpose()?)?);
        }
        visit(&record, &of_record)?;
    }
    if let Some(row) = rows.next().transpose()? {
        return Err(folder.invalid("shards", format!("has case {}, which the plan has not", row.id)).into());
    }
    Ok(())
}

/// Returns the next row if it is that of the case `id`.
fn row_of(folder: &Folder, id: &str, next: Option<Observation>) -> Result<Observation> {
    match next {
        Some(row) if row.id == id => Ok(row),
        Some(row) => Err(folder.invalid("shards", format!("has case {} where the plan has {id}", row.id))),
        None => Err(folder.invalid("shards", format!("lacks case {id}"))),
    }
}
