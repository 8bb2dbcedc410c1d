//! A case: one fault in one file of the subject.

use serde::{Deserialize, Serialize};

use crate::text::Hex;
use crate::{FailingCall, Text};

/// One fault.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Case {
    /// The damage's name and a number, such as `bit-07`.
    pub id: String,
    /// Why the case is in the plan.
    #[serde(default, skip_serializing_if = "Lane::is_aimed")]
    pub lane: Lane,
    /// In a folder: the file that it is about, in which its offsets count. A fault of the output has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<Text>,
    /// Each step edits the result of the one before. An event has one step, which names it and edits nothing.
    pub steps: Vec<Step>,
    /// What happens, if it is no edit.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub event: Option<Event>,
}

/// A fault that is no edit of a file's bytes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Event {
    /// The file is gone.
    Remove,
    /// The file and this other one have each other's content.
    Swap(Text),
    /// The files are whole, and a call fails.
    Call(FailingCall),
}

impl Case {
    /// A case that edits a target which is one file.
    pub fn of_steps(id: String, lane: Lane, steps: Vec<Step>) -> Self {
        Self { id, lane, file: None, steps, event: None }
    }

    /// The byte of its file at which the fault begins, if it has such a place.
    pub fn offset(&self) -> Option<u64> {
        match self.call() {
            Some(call) => call.read_offset(),
            None => self.edits().next().map(|edit| edit.offset),
        }
    }

    /// The call that fails, if that is the fault.
    pub fn call(&self) -> Option<FailingCall> {
        match self.event {
            Some(Event::Call(call)) => Some(call),
            _ => None,
        }
    }

    /// The edits of all steps.
    pub fn edits(&self) -> impl Iterator<Item = &Edit> {
        self.steps.iter().flat_map(|step| &step.edits)
    }

    /// The damages as `--damage` takes them. The repair of checksums is not among them.
    pub fn specs(&self) -> impl Iterator<Item = String> {
        self.damages().map(|spec| match &self.file {
            Some(file) => {
                let separator = if spec.contains(':') { ',' } else { ':' };
                format!("{spec}{separator}file={}", path_in_spec(file))
            }
            None => spec.into(),
        })
    }

    /// The name of the damage; for a chain, the names joined by `+`.
    pub fn damage(&self) -> String {
        self.damages().map(|spec| spec.split(':').next().unwrap_or(spec)).collect::<Vec<_>>().join("+")
    }

    fn damages(&self) -> impl Iterator<Item = &str> {
        self.steps.iter().map(|step| step.damage.as_str()).filter(|&damage| damage != Step::RESEAL)
    }
}

/// A path as the value in a spec, where a comma would end it and a space would part a chain.
pub fn path_in_spec(path: &Text) -> String {
    let mut text = String::new();
    for chunk in path.as_bytes().utf8_chunks() {
        for character in chunk.valid().chars() {
            match character {
                ',' | '%' | '\0'..=' ' => text += &format!("%{:02X}", u32::from(character)),
                _ => text.push(character),
            }
        }
        text.extend(chunk.invalid().iter().map(|byte| format!("%{byte:02X}")));
    }
    text
}

/// Why a case is in the plan.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Lane {
    /// It was aimed at the file's structure, chosen by the user, or given by a rule or the protocol.
    #[default]
    Aimed,
    /// A bit flip at a uniformly random position. Only these estimate what a random flip does.
    Uniform,
    /// The format's checksums were repaired after the damage. It never counts toward the verdict.
    Resealed,
}

impl Lane {
    pub(crate) fn is_aimed(&self) -> bool {
        *self == Self::Aimed
    }
}

/// One damage.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Step {
    /// The damage with all its values, such as `bit:at=203,bit=0`.
    pub damage: String,
    /// Sorted and disjoint, with offsets in the file as it was before the step.
    pub edits: Vec<Edit>,
}

impl Step {
    /// The `damage` of the step that repairs checksums.
    pub const RESEAL: &str = "reseal";
}

/// One change to a file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Edit {
    /// Where it starts.
    pub offset: u64,
    /// How many bytes go.
    pub remove: u64,
    /// What takes their place, if anything does.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub insert: Option<Insert>,
}

/// Inserted bytes, described rather than held.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
#[expect(missing_docs, reason = "each variant's line names its fields")]
pub enum Insert {
    /// These bytes.
    Bytes(Hex),
    /// The removed bytes, each XORed with a mask.
    Xor(u8),
    /// `len` times `byte`.
    Fill { byte: u8, len: u64 },
    /// The first `len` bytes of the outputs of SplitMix64 from the state `seed`, each little endian.
    Noise { seed: u64, len: u64 },
    /// `len` bytes of the file as it was before the step, starting at `from`.
    Copy { from: u64, len: u64 },
    /// `len` bytes of the donor, starting at `from`.
    Donor { from: u64, len: u64 },
    /// The removed bytes with their line ends converted.
    LineEnds(LineEnd),
}

/// What line ends are converted to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LineEnd {
    /// Every LF gets a CR before it, even one that has a CR.
    Crlf,
    /// Every CR directly before an LF goes.
    Lf,
}

/// A named byte range of the target. A target's regions are sorted and tile it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Region {
    /// Its first byte.
    pub start: u64,
    /// The byte after its last.
    pub end: u64,
    /// Its kind, such as `crc32`. Many regions share a name.
    pub name: String,
    /// What it is for, such as `checksum`.
    pub role: String,
}
