//! What the user can say about running a judged program, in any job.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How a reader's answer is read. Only `ignore` applies to the decoder too.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Reading {
    /// Exit codes that mean success, besides 0.
    pub ok_exits: Vec<i32>,
    /// Patterns that mean refusal on a line of stdout.
    pub refuse_if_stdout: Vec<String>,
    /// Patterns that mean refusal on a line of stderr.
    pub refuse_if_stderr: Vec<String>,
    /// Patterns whose matches are removed from each line of output before it is measured.
    pub ignore: Vec<String>,
}

/// Limits that the user set. Those left out are derived from the control, which records them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Tuning {
    /// Wall time of a case, in milliseconds.
    pub timeout_ms: Option<u64>,
    /// Resident memory of a case, in bytes.
    pub memory_bytes: Option<u64>,
    /// The size of any file that a case writes.
    pub file_bytes: Option<u64>,
    /// Whether the reader may write only to its scratch folder, where the kernel can enforce that.
    pub confine: bool,
    /// Which findings of a warm worker are run again in a fresh one.
    pub confirm: Confirm,
}

impl Default for Tuning {
    fn default() -> Self {
        Self {
            timeout_ms: None,
            memory_bytes: None,
            file_bytes: None,
            confine: true,
            confirm: Confirm::Sample,
        }
    }
}

/// Which findings of a warm worker are run again in a fresh one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Confirm {
    /// Some of each group of like findings.
    Sample,
    /// Every finding.
    All,
}

impl Reading {
    /// All of its regular expressions.
    pub fn patterns(&self) -> impl Iterator<Item = &String> {
        self.ignore.iter().chain(&self.refuse_if_stdout).chain(&self.refuse_if_stderr)
    }
}
