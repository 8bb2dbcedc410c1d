//! A case: one fault in one file of the subject.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::Transfer;
use crate::text::Hex;
use crate::{FailingCall, Text};

/// One fault, with its place in the plan.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "StoredCase", into = "StoredCase")]
pub struct Case {
    /// The damage's name and a number, such as `bit-07`.
    pub id: String,
    /// Why the case is in the plan.
    pub lane: Lane,
    /// In a folder: the file that it is about, in which its offsets count. A fault of the output has none.
    pub file: Option<Text>,
    /// What goes wrong.
    pub fault: Fault,
}

/// What can go wrong. `damage` is the fault as `--damage` takes it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "each variant's line names its fields")]
pub enum Fault {
    /// The file's bytes change. Each step edits the result of the one before.
    Edits(Vec<Step>),
    /// The file is gone.
    RemovedFile { damage: String },
    /// The file has traded its content `with` another.
    SwappedFiles { damage: String, with: Text },
    /// The files are whole, and this `call` fails.
    FailingCall { damage: String, call: FailingCall },
    /// The files are whole, and their `transfer` over HTTP fails.
    Transfer { damage: String, transfer: Transfer },
}

impl Fault {
    /// Whether it changes a file's bytes by edits.
    pub fn is_edits(&self) -> bool {
        matches!(self, Self::Edits(_))
    }

    /// The steps that edit the file. Other faults have none.
    pub fn steps(&self) -> &[Step] {
        match self {
            Self::Edits(steps) => steps,
            _ => &[],
        }
    }

    /// The steps as a plan stores them, where any other fault is named by one step without edits.
    pub fn stored_steps(&self) -> Cow<'_, [Step]> {
        match self.whole_damage() {
            Some(damage) => vec![Step { damage: damage.into(), edits: Vec::new() }].into(),
            None => self.steps().into(),
        }
    }

    /// The damage of a fault that has no steps.
    fn whole_damage(&self) -> Option<&str> {
        match self {
            Self::Edits(_) => None,
            Self::RemovedFile { damage }
            | Self::SwappedFiles { damage, .. }
            | Self::FailingCall { damage, .. }
            | Self::Transfer { damage, .. } => Some(damage),
        }
    }
}

/// A case as the released formats spell it.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "struct Case")]
struct StoredCase {
    id: String,
    #[serde(default, skip_serializing_if = "Lane::is_aimed")]
    lane: Lane,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    file: Option<Text>,
    steps: Vec<Step>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    event: Option<StoredEvent>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
enum StoredEvent {
    Remove,
    Swap(Text),
    Call(FailingCall),
    Transfer(Transfer),
}

impl From<Case> for StoredCase {
    fn from(Case { id, lane, file, fault }: Case) -> Self {
        let steps = fault.stored_steps().into_owned();
        let event = match fault {
            Fault::Edits(_) => None,
            Fault::RemovedFile { .. } => Some(StoredEvent::Remove),
            Fault::SwappedFiles { with, .. } => Some(StoredEvent::Swap(with)),
            Fault::FailingCall { call, .. } => Some(StoredEvent::Call(call)),
            Fault::Transfer { transfer, .. } => Some(StoredEvent::Transfer(transfer)),
        };
        Self { id, lane, file, steps, event }
    }
}

impl TryFrom<StoredCase> for Case {
    type Error = String;

    fn try_from(StoredCase { id, lane, file, steps, event }: StoredCase) -> Result<Self, String> {
        let Some(event) = event else { return Ok(Self { id, lane, file, fault: Fault::Edits(steps) }) };
        let damage = match <[Step; 1]>::try_from(steps) {
            Ok([step]) if step.edits.is_empty() => step.damage,
            Ok(_) => return Err(format!("case {id:?} has both edits and an event")),
            Err(_) => return Err(format!("case {id:?} must name its event in exactly one step")),
        };
        let fault = match event {
            StoredEvent::Remove => Fault::RemovedFile { damage },
            StoredEvent::Swap(with) => Fault::SwappedFiles { damage, with },
            StoredEvent::Call(call) => Fault::FailingCall { damage, call },
            StoredEvent::Transfer(transfer) => Fault::Transfer { damage, transfer },
        };
        Ok(Self { id, lane, file, fault })
    }
}

impl Case {
    /// A case that edits a target which is one file.
    pub fn of_steps(id: String, lane: Lane, steps: Vec<Step>) -> Self {
        Self { id, lane, file: None, fault: Fault::Edits(steps) }
    }

    /// The byte of its file at which the fault begins, if it has such a place.
    pub fn offset(&self) -> Option<u64> {
        match self.fault {
            Fault::FailingCall { call, .. } => call.read_offset(),
            Fault::Transfer { transfer, .. } => transfer.at,
            _ => self.edits().next().map(|edit| edit.offset),
        }
    }

    /// The call that fails, if that is the fault.
    pub fn call(&self) -> Option<FailingCall> {
        match self.fault {
            Fault::FailingCall { call, .. } => Some(call),
            _ => None,
        }
    }

    /// The transfer that fails, if that is the fault.
    pub fn transfer(&self) -> Option<Transfer> {
        match self.fault {
            Fault::Transfer { transfer, .. } => Some(transfer),
            _ => None,
        }
    }

    /// Whether the fault lies in a call or a transfer, and the files stay whole.
    pub fn leaves_files_whole(&self) -> bool {
        matches!(self.fault, Fault::FailingCall { .. } | Fault::Transfer { .. })
    }

    /// The edits of all steps.
    pub fn edits(&self) -> impl Iterator<Item = &Edit> {
        self.fault.steps().iter().flat_map(|step| &step.edits)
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
        let of_steps = self.fault.steps().iter().map(|step| step.damage.as_str());
        of_steps.filter(|&damage| damage != Step::RESEAL).chain(self.fault.whole_damage())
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

impl Edit {
    /// How many bytes it puts in. For line ends, that is the number of bytes before they are converted.
    pub fn inserted_len(&self) -> u64 {
        match &self.insert {
            None => 0,
            Some(Insert::Xor(_) | Insert::LineEnds(_)) => self.remove,
            Some(Insert::Bytes(bytes)) => bytes.0.len() as u64,
            Some(
                Insert::Fill { len, .. }
                | Insert::Noise { len, .. }
                | Insert::Copy { len, .. }
                | Insert::Donor { len, .. },
            ) => *len,
        }
    }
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

#[cfg(test)]
mod tests {
    use super::*;

    const EDITS: &str = r#"{"damage":"truncate:keep=1","edits":[{"offset":1,"remove":2}]}"#;
    const NAME: &str = r#"{"damage":"some-fault","edits":[]}"#;

    fn stored(steps: &str, event: &str) -> String {
        format!(r#"{{"id":"a-00","file":"f","steps":[{steps}]{event}}}"#)
    }

    #[test]
    fn every_fault_is_written_as_it_was_read() {
        let damage = || "some-fault".to_owned();
        for (text, fault) in [
            (stored(EDITS, ""), Fault::Edits(vec![serde_json::from_str(EDITS).unwrap()])),
            (stored(NAME, r#","event":"remove""#), Fault::RemovedFile { damage: damage() }),
            (
                stored(NAME, r#","event":{"swap":"g"}"#),
                Fault::SwappedFiles { damage: damage(), with: "g".into() },
            ),
            (
                stored(NAME, r#","event":{"call":"close"}"#),
                Fault::FailingCall { damage: damage(), call: FailingCall::Close },
            ),
        ] {
            let case: Case = serde_json::from_str(&text).unwrap();
            assert_eq!(case.fault, fault);
            assert_eq!(serde_json::to_string(&case).unwrap(), text);
        }
    }

    #[test]
    fn an_event_needs_one_step_that_edits_nothing() {
        for (steps, why) in [(EDITS, "both edits"), ("", "one step"), (&format!("{NAME},{NAME}"), "one step")]
        {
            let error = serde_json::from_str::<Case>(&stored(steps, r#","event":"remove""#)).unwrap_err();
            assert!(error.to_string().contains(why), "{error}");
        }
    }
}
