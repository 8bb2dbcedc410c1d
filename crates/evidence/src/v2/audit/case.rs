//! A case: one fault in one file of the subject.

use serde::{Deserialize, Serialize};

use crate::Text;
use crate::audit::{Edit, Lane, Step};
use crate::v2::FailingCall;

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
#[non_exhaustive]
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
