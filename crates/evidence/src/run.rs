//! Facts about one run of a program, and the limits that it ran under.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::{IntoStaticStr, VariantArray};

use crate::digest::Sha256;

/// How a run ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Ending {
    /// The exit code, if it exited. A warm worker that accepts gives 0, and one that refuses gives 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub exit: Option<i32>,
    /// The signal that ended it, if one did.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub signal: Option<i32>,
    /// Whether the watchdog expired.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub timed_out: bool,
}

impl Ending {
    /// An ordinary exit.
    pub fn exited(code: i32) -> Self {
        Self { exit: Some(code), ..Self::default() }
    }
}

impl fmt::Display for Ending {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match (self.timed_out, self.signal, self.exit) {
            (true, ..) => write!(out, "timed out"),
            (_, Some(signal), _) => match signal_name(signal) {
                Some(name) => write!(out, "killed by {name}"),
                None => write!(out, "killed by signal {signal}"),
            },
            (_, _, Some(code)) => write!(out, "exit {code}"),
            _ => write!(out, "did not end"),
        }
    }
}

fn signal_name(signal: i32) -> Option<&'static str> {
    Some(match signal {
        4 => "SIGILL",
        5 => "SIGTRAP",
        6 => "SIGABRT",
        7 => "SIGBUS",
        8 => "SIGFPE",
        9 => "SIGKILL",
        11 => "SIGSEGV",
        13 => "SIGPIPE",
        15 => "SIGTERM",
        25 => "SIGXFSZ",
        _ => return None,
    })
}

/// What a run wrote to one stream.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Captured {
    /// The length.
    pub bytes: u64,
    /// The hash, wherever the content is kept or decides the outcome.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sha256: Option<Sha256>,
    /// Where the content is in the shard's `blobs.pack`, if it is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub blob: Option<u64>,
}

/// The bounds of one run. Core dumps are always off.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Limits {
    /// Wall time, in milliseconds.
    pub timeout_ms: u64,
    /// Memory.
    pub memory: Memory,
    /// The size of any one file that the reader writes, its output and stderr included.
    pub file_bytes: u64,
}

/// A bound on memory, in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Memory {
    /// Address space of each process, as the kernel enforces it. Runtimes that reserve much fail under it.
    AddressSpace(u64),
    /// Memory in use by all the reader's processes together. Past it they are killed.
    Resident(u64),
}

/// Something worth knowing about a run. It never changes an outcome.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[derive(IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Note {
    /// It reported success, but complained on stderr, as it did not for the undamaged file.
    Warned,
    /// A Rust or Go panic.
    Panic,
    /// An uncaught exception.
    Traceback,
    /// A sanitizer's report.
    Sanitizer,
    /// An exit code or message by which a shell reports that its child died of a signal.
    SignalThroughShell,
    /// It reached the limit on file size.
    OutputLimit,
    /// It reached the limit on memory.
    MemoryLimit,
    /// It did not make the file that `{out}` names.
    NoOutputFile,
    /// It refused, although its output was right.
    RightOutput,
    /// A warm worker's answer differed from a fresh worker's. The row holds the fresh one.
    DependsOnState,
    /// Its wrong data comes in some runs of the case and not in others, and never came for the undamaged file.
    Intermittent,
}

impl Note {
    /// Whether it shows that the program died, although it ended with an exit code.
    pub fn is_death(self) -> bool {
        matches!(self, Self::Panic | Self::Sanitizer | Self::SignalThroughShell)
    }

    /// Returns the name that JSON uses.
    pub fn name(self) -> &'static str {
        self.into()
    }
}
