//! What was seen: a row for each case and guard, and a record for each control.

use std::ops::Not;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::{IntoStaticStr, VariantArray};

use super::{Blame, Cause, Lane, Met};
use crate::{Captured, Doubt, Ending, Hex, Limits, Note, Sha256, Shard, Text};

/// One case under one guard.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Observation {
    /// The case.
    pub id: String,
    /// The case's lane.
    #[serde(default, skip_serializing_if = "Lane::is_aimed")]
    pub lane: Lane,
    /// Whether the damaged file's hash was checked before the reader could start.
    pub guard: Guard,
    /// The byte of the case's file at which its fault begins, if it has such a place.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub offset: Option<u64>,
    /// The length of the damaged file.
    pub bytes: u64,
    /// Up to eight bytes at `offset`, read back from the file that the reader was given.
    pub seen: Hex,
    /// The hash of the damaged file: with the guard on, for a finding, and under `keep: all`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sha256: Option<Sha256>,
    /// For a finding in a large file, in place of that: the hash of what each edit put in with the bytes around
    /// it, and then of the file's end.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub edits_sha256: Option<Sha256>,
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
    /// Where damage to the data left the output unchanged: the runs that show whether those bytes matter to it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub probes: Vec<DataProbe>,
    /// Whether the case damaged data that never reaches the output, as follows from its edits and its probes.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub unseen: bool,
    /// For a failing call: whether the reader made the call. For a transfer: whether the case counts.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fired: Option<bool>,
    /// For a transfer: how much of the fault the reader met.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub met: Option<Met>,
    /// The class that follows from the facts above.
    pub outcome: Outcome,
    /// For a silent error: whether the output is that for the older subject.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub rolled_back: bool,
    /// For a silent error: the run of each of the plan's other readers. Their streams have only lengths.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub against: Vec<Run>,
    /// For a silent error: why it happened, if that is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cause: Option<Cause>,
    /// The end of the server's log, if the plan has a server and something is wrong.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub server_log: String,
    /// What else is worth knowing.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<Note>,
}

impl Observation {
    /// The run whose output is compared with the baseline.
    pub fn compared(&self) -> Option<&Run> {
        self.decoder.as_ref().or(self.reader.as_ref())
    }

    /// Why the answer may not be the program's own.
    pub fn doubt(&self) -> Option<Doubt> {
        self.compared().and_then(|run| run.doubt)
    }

    /// Whose fault a silent error is, if that is known.
    pub fn blame(&self) -> Option<Blame> {
        self.cause.as_ref()?.blame
    }

    /// Whether the reader panicked, or a sanitizer reported on it.
    pub fn has_panicked(&self) -> bool {
        self.notes.iter().any(|note| matches!(note, Note::Panic | Note::Sanitizer))
    }

    /// Whether the reader panicked, or a sanitizer or a shell reported its death.
    pub fn has_died(&self) -> bool {
        self.notes.iter().any(|note| note.is_death())
    }

    /// The notes, and the facts that reports list among them.
    pub fn note_names(&self) -> Vec<&'static str> {
        let mut names = Doubt::among_notes(self.doubt(), &self.notes);
        if self.reader.as_ref().is_some_and(|run| run.returned_none) {
            names.push("returned_none");
        }
        if self.rolled_back {
            names.push("rolled_back");
        }
        names
    }
}

/// One run of the reader or the decoder.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Run {
    /// How it ended.
    pub ending: Ending,
    /// The stream on which a pattern of refusal matched, if it exited with success and one did.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub refused_on: Option<Stream>,
    /// Whether a function returned `None`, where it gave a value for the undamaged file. That is a refusal.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub returned_none: bool,
    /// Why this may not be the program's own answer.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub doubt: Option<Doubt>,
    /// Its stdout or `{out}`, after `ignore`. A blob of it is packed against the baseline.
    pub output: Captured,
    /// Its stderr. A blob of it is packed against nothing.
    pub stderr: Captured,
}

/// A run on the target with a few bytes of its data changed. It is no case, and has no outcome.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DataProbe {
    /// The first changed byte of the target, which for a folder holds all of its files.
    pub offset: u64,
    /// How many bytes were changed.
    pub bytes: u64,
    /// What each was XORed with.
    pub mask: u8,
    /// The run of the decoder, or else of the reader. Its output has a hash and no blob.
    pub run: Run,
}

/// The class of an observation. The first that applies is the outcome.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[derive(IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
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
    /// The reader reported success, and that cannot be judged: the output is unchanged but does not depend on
    /// the damaged data, or it differs for a file whose checksums were repaired.
    Accepted,
    /// What happened may be scathe's doing or the machine's, or it did not happen again.
    NoAnswer,
    /// The reader never made the call that was to fail, or never met the transfer's fault. The case counts toward nothing.
    NotFired,
}

impl Outcome {
    /// Every variant, in order.
    pub const ALL: [Self; Self::VARIANTS.len()] = *Self::VARIANTS.first_chunk().unwrap();

    /// Returns the name that JSON uses.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// What another reader gives for the undamaged subject.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct OtherRun {
    /// Its run.
    pub run: Run,
    /// Whether its output begins with the baseline, and goes on.
    pub extends_baseline: bool,
}

/// A run on a file that is no case. Only controls that passed are recorded.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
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
    /// Beside a decoder: the start of what the reader printed, to tell its complaints from its usual words.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub printed: Option<Hex>,
    /// In a shard's first control: the start of the reader's stderr, for the same purpose.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub said: Option<Hex>,
    /// The files and folders that the reader or the decoder left beside its input.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub left_files: Vec<Text>,
    /// Whether those files were compared in place of stdout.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub compares_files: bool,
    /// With the control on noise, if the output is too short to hold the data: whether it follows the data.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub probes: Vec<DataProbe>,
    /// With the control on noise, if the reader accepted that: its runs on other noise, until it refused one.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub more_noise: Vec<Run>,
    /// With the control on noise: the compared run on the older subject, if the plan has one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub older: Option<Run>,
    /// With the control on noise: each of the plan's other readers, on the undamaged subject.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub against: Vec<OtherRun>,
    /// With the control on noise, over HTTP: a second run on the undamaged subject, in what a first one left.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rerun: Option<Run>,
    /// The limits of the cases that it vouches for.
    pub limits: Limits,
    /// Whether the kernel confined all of the reader's writes.
    pub confined: bool,
    /// The operating system, its release and the processor.
    pub platform: String,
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
#[derive(IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Guard {
    /// The damaged file is hashed, and the reader starts only if it matches the original.
    On,
    /// The reader is on its own.
    Off,
}

impl Guard {
    /// Returns the name that JSON uses.
    pub fn name(self) -> &'static str {
        self.into()
    }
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
