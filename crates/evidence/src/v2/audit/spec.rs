//! The audit's part of plan.json.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Outcome;
use crate::audit::{Cases, Genome, Guard, Keep, Protocol, Regions, Selection, Sidecar};
use crate::{Folder, Reader, Reading, Result, Text, Tuning};

/// Everything that decides an audit's rows.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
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
    /// Whether the reader is a function of the program that ran the audit, which no other program can start.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub in_process: bool,
    /// What decides whether a file that the reader accepts is intact.
    pub decoder: Option<Reader>,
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
    /// For a native reader: the FASTA that the truth came from, and the libraries.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub genome: Option<Genome>,
}

impl Spec {
    /// The plan's cases, from the first.
    pub fn cases(&self, folder: &Folder, regions: &Regions) -> Result<Cases> {
        Cases::selected(folder, &self.selection, &self.regions, regions)
    }
}

/// What counts as the reader's output, and how much of the data that must show.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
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
