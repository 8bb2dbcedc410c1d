//! The audit's part of plan.json.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Genome, Guard, Outcome};
use crate::digest::Sha256;
use crate::{Reader, Reading, Text, Tuning};

/// Everything that decides an audit's rows.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Spec {
    /// The name of the target: the file or folder that is damaged.
    pub target: Text,
    /// The target's format, as its content shows it, or `unknown` or `folder`.
    pub format: String,
    /// Why the map of regions is coarser than usual, if it is.
    pub map_note: Option<String>,
    /// The word for the part, such as `member`, of which the target has only one although it could have more.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lone_part: Option<String>,
    /// Files that lie unharmed beside each case.
    pub sidecars: Vec<Sidecar>,
    /// Files beside the target that seem to belong to it, and that the reader was not given.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub left_behind: Vec<Text>,
    /// The file name that the reader is given: the target's, or a sidecar's when damage is aimed at an index.
    pub opens: Text,
    /// The frozen protocol that the plan follows, if any.
    pub protocol: Option<Protocol>,
    /// How the cases were chosen.
    pub selection: Selection,
    /// The names, roles or ranges of the regions that the plan was narrowed to; empty for the whole file.
    pub regions: Vec<String>,
    /// The patterns of the files that the plan for a folder was narrowed to.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<String>,
    /// For a rule: the sorted indices of the entries that those patterns match.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub matched: Vec<usize>,
    /// Whether the donor is the target as it was earlier.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_older: bool,
    /// Whether some cases make calls fail, so that the reader's calls are traced and its stdout is a file.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub traced: bool,
    /// Whether the target is served over HTTP, and the programs are given its URL.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub http: bool,
    /// The guards that each case runs under, in the order of its rows.
    pub guards: Vec<Guard>,
    /// The judged program.
    pub reader: Reader,
    /// The server that is started on each copy of the folder. The reader is then its client.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub server: Option<crate::Server>,
    /// Whether the reader is a function of the program that ran the audit, which no other program can start.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub in_process: bool,
    /// What decides whether a file that the reader accepts is intact.
    pub decoder: Option<Reader>,
    /// Other readers. If one refuses a file that the reader got wrong, the damage could be seen.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub against: Vec<Reader>,
    /// How the reader's answer is read.
    pub reading: Reading,
    /// What counts as its output, and how much of the data that must show.
    #[serde(default, skip_serializing_if = "Judging::is_default")]
    pub judging: Judging,
    /// The limits that the user set.
    pub tuning: Tuning,
    /// Which damaged files and outputs are stored.
    pub keep: Keep,
    /// The outcomes that are findings.
    pub fail_on: Vec<Outcome>,
    /// What else decides whether a build fails.
    #[serde(default, skip_serializing_if = "Gate::is_default")]
    pub gate: Gate,
    /// For a native reader: the FASTA that the truth came from, and the libraries.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub genome: Option<Genome>,
}

/// What decides whether a build fails, besides outcomes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Gate {
    /// Whether a panic or a sanitizer's report is a finding, whatever the outcome.
    pub panics: bool,
    /// Whether a signal that a shell turned into an exit code is a finding, whatever the outcome.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub shell_signals: bool,
    /// Whether findings that are the format's fault leave the exit code alone.
    pub allows_format_limits: bool,
}

impl Gate {
    fn is_default(&self) -> bool {
        *self == Self::default()
    }
}

/// What counts as the reader's output, and how much of the data that must show.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Judging {
    /// Whether the user means to judge only what is printed, although it leaves out some of the data.
    pub partial_output: bool,
    /// Files or folders beside the input that are the output, in place of stdout.
    pub output_files: Vec<Text>,
}

impl Judging {
    fn is_default(&self) -> bool {
        *self == Self::default()
    }
}

/// A file that lies beside each case.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Sidecar {
    /// Its file name there.
    pub name: Text,
    /// Its name in `inputs/`.
    pub input: String,
}

/// A frozen protocol.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Protocol {
    /// `axis5-v1`.
    pub name: String,
    /// The hash of `inputs/protocol.md`.
    pub sha256: Sha256,
}

/// How a plan's cases were chosen. All but `every` list them in `inputs/cases.jsonl.zst`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Selection {
    /// The default plan.
    Drawn {
        /// The seed of the draw.
        seed: u64,
        /// The number of cases asked for. A small file may allow fewer distinct ones.
        asked: u64,
        /// The damages drawn from.
        kinds: Vec<String>,
    },
    /// One case that the user wrote.
    Chosen {
        /// The seed of any position that was left out.
        seed: u64,
    },
    /// The protocol's 100 mutations.
    Protocol {
        /// The protocol's seed.
        seed: u64,
    },
    /// A rule that gives a case for each bit, byte or length, in ascending order, within `regions`.
    Every(Every),
    /// The rule's cases whose checksums could be repaired, with those repaired.
    EveryResealed(Every),
}

/// An exhaustive rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Every {
    /// Each bit flipped. Case `bit-N` flips bit `N mod 8` of byte `N / 8`.
    Bit,
    /// Each byte inverted. Case `byte-N` inverts byte `N`.
    Byte,
    /// Each shorter length. Case `truncate-N` keeps `N` bytes.
    Cut,
}

/// Which damaged files and outputs are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Keep {
    /// Only findings are stored: their outputs in the pack, and each damaged file as its edits and its hash.
    Findings,
    /// Every case is stored, as files under `cases/`.
    All,
}
