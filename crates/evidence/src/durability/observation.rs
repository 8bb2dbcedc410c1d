//! What was seen: a row for each case, and a record for each control.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::{IntoStaticStr, VariantArray};

use super::{Call, Case};
use crate::audit::Run;
use crate::{Doubt, Ending, Hex, Limits, Sha256, Shard, Text};

/// One state, and what was found in it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Observation {
    /// The case.
    pub id: String,
    /// The digest of the state.
    pub state: Sha256,
    /// For `io`: the writer's run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub writer: Option<Rerun>,
    /// The reader's run, if the plan has a reader. Its output has a hash.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reader: Option<Run>,
    /// What the state holds.
    pub found: Found,
    /// Without a reader: the file that decided that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<Text>,
    /// With items: the item that is lost, or the line that is wrong or gone.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub item: Option<Text>,
    /// Where wrong content leaves the new one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub excerpt: Option<Excerpt>,
    /// The start and the end of a failed reader's stderr.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub message: String,
    /// The end of the server's log, unless all is well.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub server_log: String,
    /// Whether the server did not come up. The reader's run then has the server's ending.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub server_down: bool,
    /// Whether the reader panicked, or a sanitizer or a shell reported its death.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub reader_crashed: bool,
    /// The class that follows from the facts above.
    pub outcome: Outcome,
}

impl Observation {
    /// The row of a case with this state, in which nothing was found yet.
    pub fn of(case: &Case, state: Sha256) -> Self {
        Self {
            id: case.id.clone(),
            state,
            writer: None,
            reader: None,
            found: Found::Nothing,
            file: None,
            item: None,
            excerpt: None,
            message: String::new(),
            server_log: String::new(),
            server_down: false,
            reader_crashed: false,
            outcome: Outcome::NoAnswer,
        }
    }

    /// Why an answer may not be the program's own.
    pub fn doubt(&self) -> Option<Doubt> {
        self.writer
            .as_ref()
            .and_then(|writer| writer.doubt)
            .or(self.reader.as_ref().and_then(|reader| reader.doubt))
    }
}

/// A run of the writer in which a call was to fail.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rerun {
    /// Whether it made that call.
    pub fired: bool,
    /// The file whose call failed, if the run took other steps than the record and so came to another one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub other_file: Option<Text>,
    /// How it ended.
    pub ending: Ending,
    /// How many lines it had printed in the record, when it had acknowledged as much as now.
    pub lines: u64,
    /// The items that it acknowledged.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub items: Vec<Text>,
    /// Whether what was found is this run's own version of that commit, as with another time stamp.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub own_content: bool,
    /// Whether it died of a fault or tripped a sanitizer. To abort or panic after a failed call is a way to stop.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub crashed: bool,
    /// A file or folder that the failure left unsynced. The state lacks such changes, as after a power cut.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unsynced: Option<Text>,
    /// A call that it made only because of the failure. The state and the facts above are those of a kill after it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub killed_after: Option<Call>,
    /// Why this may not be its own doing.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub doubt: Option<Doubt>,
}

/// What a state holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Found {
    /// The content of the plan's commit with this index, and of no later one.
    Commit(u32),
    /// Some other content.
    Other,
    /// No content: the reader failed, or a file is gone.
    Nothing,
    /// With items: content that lacks one that was acknowledged.
    Lacking,
    /// With items: content that lacks something from before the writer ran.
    Gone,
    /// With items: content that has only a part of one that is in flight.
    Half,
    /// With items: content that has one with an older value than was acknowledged.
    Behind,
    /// With items: content that has one with a value which may be that of an update in flight, or too old or not whole.
    InDoubt,
}

/// Where some content leaves the new one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Excerpt {
    /// The first offset at which the two differ, or at which one of them ends.
    pub at: u64,
    /// The lengths of the new content and of this one.
    pub bytes: [u64; 2],
    /// Up to 64 bytes of the new content from there.
    pub expected: Hex,
    /// Up to 64 bytes of this content from there.
    pub got: Hex,
}

/// The class of an observation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[derive(IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
#[schemars(rename = "DurabilityOutcome")]
pub enum Outcome {
    /// The reader succeeds with content that is not acceptable, or the writer hid that a call failed.
    Wrong,
    /// The reader fails.
    Unreadable,
    /// The content is acceptable, but the writer or the reader crashed.
    Crash,
    /// The content is older than what the writer had reported as done.
    Lost,
    /// What happened may be scathe's doing or the machine's, or cannot be compared.
    NoAnswer,
    /// The content is the starting one.
    Old,
    /// The content is the final one, or that of a commit on the way.
    New,
    /// The writer never made the call that was to fail. The case counts toward nothing.
    NotFired,
}

impl Outcome {
    /// Every outcome, the gravest first.
    pub const ALL: [Self; Self::VARIANTS.len()] = *Self::VARIANTS.first_chunk().unwrap();

    /// Returns the name that JSON uses.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// The runs that a shard's cases are judged by. One comes before its cases, and an equal one after.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Control {
    /// The shard that it vouches for.
    pub shard: Shard,
    /// How many of the shard's cases had been recorded when it ran.
    pub after_cases: u64,
    /// The reader on each of the plan's commits. Both its streams have hashes, and with items its output is kept.
    pub commits: Vec<Run>,
    /// If the commits do not show each update of an item: the reader on states between them, each after so many calls.
    /// Further ones with the same number have ever more of the next call, which is a write.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub between: Vec<(u32, Run)>,
    /// The reader on an emptied folder, and on the final one less all that the writer changed.
    pub emptied: Vec<Run>,
    /// Which of those runs made the writer's files again. A reader that does so is also given them spoiled.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub remade: Vec<usize>,
    /// An item whose line lacked its value, or some of it, when it was acknowledged. No state can show that as a loss.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unfinished_item: Option<Text>,
    /// An item that the reader shows in the same way before and after one of its updates. No state can lack that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unchanged_item: Option<Text>,
    /// With items: a line of old data that the writer removes when nothing goes wrong.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub removed_line: Option<Text>,
    /// Whether the writer leaves the same content when it runs again. Only `io` asks that.
    pub writer_repeats: bool,
    /// The limits of the cases that it vouches for.
    pub limits: Limits,
    /// Whether the kernel confined all writes.
    pub confined: bool,
}

impl Rerun {
    /// Whether it was killed just after an acknowledgement, and so before its next change.
    pub fn is_killed_at_a_line(&self) -> bool {
        self.killed_after.as_ref().is_some_and(|call| matches!(call.op, super::Op::Print { .. }))
    }

    /// Whether the writer reported success. One that leaves an item unacknowledged has told of a failure, whatever its
    /// exit code.
    pub fn claims_all(&self, commits: &[super::Commit]) -> bool {
        self.ending == Ending::exited(0)
            && self.items.len() == commits.iter().flat_map(|commit| &commit.item).count()
    }
}
