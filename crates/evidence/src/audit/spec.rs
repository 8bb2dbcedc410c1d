//! The audit's part of plan.json.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::genome::Genome;
use super::observation::{Guard, Outcome};
use crate::digest::Sha256;
use crate::reader::Reader;
use crate::settings::{Reading, Tuning};
use crate::text::Text;

/// Everything that decides an audit's rows.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, from = "crate::v2::audit::Spec")]
pub struct Spec {
    /// The file name of the target, the file that is damaged.
    pub target: Text,
    /// The target's format, as its content shows it, or `unknown`.
    pub format: String,
    /// Why the map of regions is coarser than usual, if it is.
    pub map_note: Option<String>,
    /// Files that lie unharmed beside each case.
    pub sidecars: Vec<Sidecar>,
    /// The file name that the reader is given: the target's, or a sidecar's when damage is aimed at an index.
    pub opens: Text,
    /// The frozen protocol that the plan follows, if any.
    pub protocol: Option<Protocol>,
    /// How the cases were chosen.
    pub selection: Selection,
    /// The names or roles of the regions that the plan was narrowed to; empty for the whole file.
    pub regions: Vec<String>,
    /// The guards that each case runs under, in the order of its rows.
    pub guards: Vec<Guard>,
    /// The judged program.
    pub reader: Reader,
    /// What decides whether a file that the reader accepts is intact.
    pub decoder: Option<Reader>,
    /// How the reader's answer is read.
    pub reading: Reading,
    /// The limits that the user set.
    pub tuning: Tuning,
    /// Which damaged files and outputs are stored.
    pub keep: Keep,
    /// The outcomes that are findings.
    pub fail_on: Vec<Outcome>,
    /// For a native reader: the FASTA that the truth came from, and the libraries.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub genome: Option<Genome>,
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
    /// Those of the rule's cases whose checksums could be repaired, with them repaired.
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
    /// Of findings: the outputs in the pack, and the damaged file as its edits and its hash.
    Findings,
    /// Of every case, as files under `cases/`.
    All,
}
