//! The job's part of plan.json.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Case, Fault, Model, Outcome, input};
use crate::{Folder, Lines, Reader, Result, Server, Sha256, Text, Tuning};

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
    /// The server that is started on each copy. The writer and the reader are then its clients.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub server: Option<Server>,
    /// The pattern of the printed lines that acknowledge something. Its first group, if it has one, names an item.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ack: Option<String>,
    /// With items: how the reader's output divides into records.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub layout: Layout,
    /// Whether the user's `TMPDIR` lay on another file system than the folder, so that no rename leads there.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub tmpdir_elsewhere: bool,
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
    /// The states that are acceptable: the start, each that was acknowledged, and the end.
    pub commits: Vec<Commit>,
    /// The digest of the folder that the writer really left.
    pub left: Sha256,
    /// The locks and indexes that it maps into memory. They are in no digest.
    pub mapped: Vec<Text>,
    /// Without a reader: the locks and markers that it makes. All other files that it leaves are judged.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unjudged: Vec<Text>,
    /// Whether the server saved something only after its reply, and before the client acknowledged it. That is no PASS.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub slow_client: bool,
    /// What the record does not show, if anything. Such a plan has no cases.
    pub unrecorded: Option<Unrecorded>,
    /// The limits that the user set.
    pub tuning: Tuning,
    /// The outcomes that are findings.
    pub fail_on: Vec<Outcome>,
}

/// How an output divides into records. The evidence keeps each record as one line.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Layout {
    /// Each line is one.
    #[default]
    Lines,
    /// They are the members of a JSON document, or of what Python prints for a list or a dict.
    Document,
    /// A blank line, a ruler or a `[section]` parts them.
    Paragraphs,
    /// Each has a line for its name, and one for its value.
    Pairs,
    /// Each starts with a line that has at most this indent.
    Indented(u8),
}

/// An acceptable state.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Commit {
    /// How many of the record's calls lead to it. The next one, if there is one, prints a line.
    pub at: u32,
    /// How many lines are printed after that. It is 0 for the start and the end.
    pub lines: u64,
    /// The item that the line names.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub item: Option<Text>,
}

/// Why a record cannot be judged.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Unrecorded {
    /// In version 2: the writer mapped these files into memory, shared and writable.
    Mapped(Vec<Text>),
    /// In version 2: it needs io_uring, and these files differ from what the record gives.
    IoUring(Vec<Text>),
    /// These files differ from what the record gives, for no known reason.
    Unexplained(Vec<Text>),
    /// It made a call whose effect no record can hold.
    Call {
        /// The call, in words.
        call: String,
        /// The file that it was about, if that is known.
        path: Option<Text>,
    },
    /// It left a process of this name, which did not end.
    LeftRunning(Text),
    /// This acknowledgement came in one write with the one before, so it is not known when that was due.
    AckInOneWrite(Text),
    /// At this acknowledgement the content was the same as at the one before.
    AckWithoutState(Text),
    /// The reader's final output names no item that was acknowledged. This is the first.
    ItemsNotShown(Text),
    /// When this item was acknowledged, it stood only in lines that were there for other items.
    ItemInOtherLine(Text),
}

impl Spec {
    /// The most acceptable states.
    pub const MOST_COMMITS: usize = 1000;

    /// Whether states are judged by the items that were acknowledged.
    pub fn has_items(&self) -> bool {
        self.commits.iter().any(|commit| commit.item.is_some())
    }

    /// The plan's cases, from the first.
    pub fn cases(folder: &Folder) -> Result<Lines<Case>> {
        folder.input(input::CASES)?;
        folder.lines(&format!("inputs/{}", input::CASES), "cases")
    }
}

impl Unrecorded {
    /// How the words for a call end, if it brings a file in that the record has never seen.
    pub const FROM_OUTSIDE: &str = "from outside the folder";
}
