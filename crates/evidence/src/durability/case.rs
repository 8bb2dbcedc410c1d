//! A case: one state that the writer may leave.

use std::ops::{Not, Range};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::{IntoStaticStr, VariantArray};

/// One state.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Case {
    /// The fault's name and a number, such as `power-07`.
    pub id: String,
    /// What goes wrong.
    pub fault: Fault,
    /// How many of the record's calls come before that.
    pub at: u32,
    /// Whether the writer had exited by then.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub exited: bool,
    /// The earlier calls that never reached the disk, as sorted ranges of their indices.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub dropped: Vec<Range<u32>>,
    /// Whether the dropped writes made their files longer all the same, which leaves zeros.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub zeros: bool,
    /// The write that reached it in part.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub torn: Option<Torn>,
    /// The one lost call from which the loss of all the others follows, if there is one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub culprit: Option<u32>,
    /// For a power cut: the stricter of the models that can leave this state.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub model: Option<Model>,
    /// For `io`: the call that fails when the writer is run again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failing: Option<FailingStep>,
    /// For a second crash: the index of the recovery that it strikes. All calls above are then that one's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub recovery: Option<u32>,
}

impl Case {
    /// A case with no id yet, in which all of the first `at` calls have reached the disk.
    pub fn after(fault: Fault, at: u32) -> Self {
        Self {
            id: String::new(),
            fault,
            at,
            exited: false,
            dropped: Vec::new(),
            zeros: false,
            torn: None,
            culprit: None,
            model: None,
            failing: None,
            recovery: None,
        }
    }

    /// Whether an earlier call never reached the disk.
    pub fn drops(&self, call: u32) -> bool {
        self.dropped
            .get(self.dropped.partition_point(|range| range.end <= call))
            .is_some_and(|range| range.start <= call)
    }
}

/// What goes wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[derive(IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Fault {
    /// The writer is killed.
    Kill,
    /// One of its calls fails.
    Io,
    /// The power is cut.
    Power,
}

impl Fault {
    /// Every variant, in order.
    pub const ALL: [Self; Self::VARIANTS.len()] = *Self::VARIANTS.first_chunk().unwrap();

    /// Returns the name that JSON uses.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// What a power cut may leave.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[derive(IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Model {
    /// What ext4 leaves, with its default settings.
    Ext4,
    /// Anything that no sync rules out.
    Posix,
}

impl Model {
    /// Returns the name that JSON uses.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// A write that reached the disk in part. A move between folders or an exchange can too, and keeps no bytes: the new
/// name arrives, and the old one stays after a move, or is gone after an exchange.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Torn {
    /// Its index in the record.
    pub call: u32,
    /// The offsets in the file at which its bytes arrived.
    pub kept: Range<u64>,
    /// A stretch among those that did not arrive.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub gap: Option<Range<u64>>,
    /// Whether the file's length grew by the whole write all the same, which leaves zeros.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub grew: bool,
}

/// A call on the folder that fails.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FailingStep {
    /// What sort of call.
    pub kind: StepKind,
    /// How many of that sort succeed before it.
    pub after: u32,
    /// Whether all later ones of that sort fail too.
    pub lasting: bool,
}

/// A sort of call that can fail.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[expect(missing_docs, reason = "the names say it")]
pub enum StepKind {
    Write,
    Sync,
    Close,
    Rename,
    Link,
    Create,
    Remove,
    Resize,
    SetMode,
}
