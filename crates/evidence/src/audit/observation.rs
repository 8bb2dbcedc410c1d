//! What was seen: a row for each case and guard, and a record for each control.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::case::Lane;
use crate::digest::Sha256;
use crate::run::{Captured, Ending, Limits, Note};
use crate::shard::Shard;
use crate::text::Hex;

/// One case under one guard.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, from = "crate::v2::audit::Observation")]
pub struct Observation {
    /// The case.
    pub id: String,
    /// The case's lane.
    #[serde(default, skip_serializing_if = "Lane::is_aimed")]
    pub lane: Lane,
    /// Whether the damaged file's hash was checked before the reader could start.
    pub guard: Guard,
    /// The offset of the case's first edit.
    pub offset: u64,
    /// The length of the damaged file.
    pub bytes: u64,
    /// Up to eight bytes at `offset`, read back from the file that the reader was given.
    pub seen: Hex,
    /// The hash of the damaged file: with the guard on, for a finding, and under `keep: all`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sha256: Option<Sha256>,
    /// Whether the reader was started. The protocol wants that said outright.
    pub decoder_started: bool,
    /// The reader's run, if it was started.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reader: Option<Run>,
    /// The decoder's run, if the plan has a decoder and the reader reported success.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub decoder: Option<Run>,
    /// Where the output left the baseline, if the reader reported success and it did.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub difference: Option<Difference>,
    /// The class that follows from the facts above.
    pub outcome: Outcome,
    /// What else is worth knowing.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<Note>,
}

impl Observation {
    /// The run whose output is compared with the baseline.
    pub fn compared(&self) -> Option<&Run> {
        self.decoder.as_ref().or(self.reader.as_ref())
    }
}

/// One run of the reader or the decoder.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, from = "crate::v2::audit::Run")]
pub struct Run {
    /// How it ended.
    pub ending: Ending,
    /// The stream on which a pattern of refusal matched, if it exited with success and one did.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub refused_on: Option<Stream>,
    /// Its stdout or `{out}`, after `ignore`. A blob of it is packed against the baseline.
    pub output: Captured,
    /// Its stderr. A blob of it is packed against nothing.
    pub stderr: Captured,
}

/// An output stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[expect(missing_docs, reason = "the names say it")]
pub enum Stream {
    Stdout,
    Stderr,
}

/// Where an output leaves the baseline.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Difference {
    /// The first offset at which the two differ, or at which one of them ends.
    pub at: u64,
    /// The output from there on, up to [`Self::EXCERPT`] bytes.
    pub got: Hex,
}

impl Difference {
    /// The most bytes in `got`.
    pub const EXCERPT: u64 = 64;
}

/// The SHA-256 check in front of the reader.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Guard {
    /// The damaged file is hashed, and the reader starts only if it matches the original.
    On,
    /// The reader is on its own.
    Off,
}

impl Guard {
    /// The name in JSON.
    pub fn name(self) -> &'static str {
        if self == Self::On { "on" } else { "off" }
    }
}

/// The class of an observation. The first that applies is the outcome.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case", from = "crate::v2::audit::Outcome")]
pub enum Outcome {
    /// The guard stopped the file.
    Detected,
    /// The watchdog expired.
    Hang,
    /// A signal ended the reader.
    Crash,
    /// The reader reported failure, by its exit code or by a pattern of refusal.
    Refusal,
    /// The reader reported success, and the output was wrong or the decoder failed.
    SilentError,
    /// The reader reported success, and the output was right.
    Harmless,
    /// The reader reported success, and that cannot be judged: the output is as clean but says nothing about
    /// the content, or it differs for a file whose checksums were repaired.
    Accepted,
}

impl Outcome {
    /// All of them, in order.
    pub const ALL: [Self; 7] = [
        Self::Detected,
        Self::Hang,
        Self::Crash,
        Self::Refusal,
        Self::SilentError,
        Self::Harmless,
        Self::Accepted,
    ];

    /// The name in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Detected => "detected",
            Self::Hang => "hang",
            Self::Crash => "crash",
            Self::Refusal => "refusal",
            Self::SilentError => "silent_error",
            Self::Harmless => "harmless",
            Self::Accepted => "accepted",
        }
    }
}

/// A run on a file that is no case. Only controls that passed are recorded.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, from = "crate::v2::audit::Control")]
pub struct Control {
    /// The shard that it vouches for.
    pub shard: Shard,
    /// What the reader was given.
    pub probe: Probe,
    /// How many of the shard's cases had been recorded when it ran.
    pub after_cases: u64,
    /// The reader's run. Its streams have hashes, and no blobs.
    pub reader: Run,
    /// The decoder's run, if the plan has a decoder.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub decoder: Option<Run>,
    /// The limits of the cases that it vouches for.
    pub limits: Limits,
    /// Whether the kernel confined the reader's writes.
    pub confined: bool,
    /// The operating system, its release and the processor.
    pub platform: String,
}

/// What a control is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Probe {
    /// The undamaged target. The reader must report success, and the output must be the baseline.
    Undamaged,
    /// Random bytes under the target's name, to learn whether the reader refuses anything at all.
    Noise,
}
