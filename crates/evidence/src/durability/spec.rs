//! The job's part of plan.json.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Case, Fault, Model, Outcome, input};
use crate::{Folder, Lines, Reader, Result, Sha256, Text, Tuning};

/// Everything that decides the rows.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "DurabilitySpec")]
pub struct Spec {
    /// The name of the folder.
    pub target: Text,
    /// The judged program.
    pub writer: Reader,
    /// What gives a state's content. Without it, files are compared with their old and new bytes.
    pub read: Option<Reader>,
    /// Patterns whose matches are removed from each line of that content.
    pub ignore: Vec<String>,
    /// What goes wrong.
    pub faults: Vec<Fault>,
    /// What a power cut may leave.
    pub model: Model,
    /// The seed of a sample.
    pub seed: u64,
    /// Whether there are more states than the plan has.
    pub sampled: bool,
    /// The states that are acceptable: the start, each at which a line was printed, and the end.
    pub commits: Vec<Commit>,
    /// The digest of the folder that the writer really left.
    pub left: Sha256,
    /// The locks and indexes that it maps into memory. They are in no digest.
    pub mapped: Vec<Text>,
    /// The writes that the record could not see, if there were any. Such a plan has no cases.
    pub unrecorded: Option<Unrecorded>,
    /// The limits that the user set.
    pub tuning: Tuning,
    /// The outcomes that are findings.
    pub fail_on: Vec<Outcome>,
}

/// An acceptable state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Commit {
    /// How many of the record's calls lead to it. The next one, if there is one, prints a line.
    pub at: u32,
    /// How many lines are printed after that. It is 0 for the start and the end.
    pub lines: u64,
}

/// Files that changed in a way that no call shows.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Unrecorded {
    /// The writer mapped them into memory, shared and writable.
    Mapped(Vec<Text>),
    /// It needs io_uring, and these differ from what the record gives.
    IoUring(Vec<Text>),
    /// They differ from what the record gives, for no known reason.
    Unexplained(Vec<Text>),
}

impl Spec {
    /// The most acceptable states.
    pub const MOST_COMMITS: usize = 1000;

    /// The plan's cases, from the first.
    pub fn cases(folder: &Folder) -> Result<Lines<Case>> {
        folder.input(input::CASES)?;
        folder.lines(&format!("inputs/{}", input::CASES), "cases")
    }
}
