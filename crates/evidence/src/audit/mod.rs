//! What the `audit` job stores.

mod blame;
mod case;
mod cases;
mod genome;
mod large;
mod observation;
mod rate;
mod regions;
mod spec;
mod summary;
mod transfer;

pub use self::blame::{Blame, Blamed, Cause};
pub use self::case::{Case, Edit, Fault, Insert, Lane, LineEnd, Region, Step, path_in_spec};
pub use self::cases::{Cases, Narrowing};
pub use self::genome::{Fasta, Genome, Request};
pub use self::large::EDIT_MARGIN;
pub use self::observation::{
    Control, DataProbe, Difference, Guard, Observation, OtherRun, Outcome, Probe, Run, Stream,
};
pub use self::rate::{Share, Uniform};
pub use self::regions::Regions;
pub use self::spec::{Every, Gate, Judging, Keep, Protocol, Selection, Sidecar, Spec};
pub use self::summary::{Counts, Summary};
pub use self::transfer::{Cut, Encoding, Framing, Met, Resume, Transfer, TransferKind};

/// The plan's `job`.
pub const JOB: &str = "audit";

/// The names of files in `inputs/`.
pub mod input {
    /// The file that is damaged.
    pub const TARGET: &str = "target";
    /// Where substituted blocks come from, if the user gave a donor.
    pub const DONOR: &str = "donor";
    /// The right output, if it is known apart from the reader, with `ignore` applied.
    pub const TRUTH: &str = "truth";
    /// The [`Case`](super::Case)s of every plan that is not a rule, stamped `cases`.
    pub const CASES: &str = "cases.jsonl.zst";
    /// The target's [`Region`](super::Region)s, stamped `regions`.
    pub const REGIONS: &str = "regions.jsonl.zst";
    /// For a folder: its [`Entry`](crate::Entry)s, stamped `files`. The target then holds its files, end to end.
    pub const FILES: &str = "files.jsonl.zst";
    /// The target as it was earlier. It stands in the donor's place, so stale bytes are edits that take from it.
    pub const OLDER: &str = DONOR;
    /// The entries of that older folder.
    pub const OLDER_FILES: &str = "older-files.jsonl.zst";
    /// scathe's statement of the protocol that the plan follows.
    pub const PROTOCOL: &str = "protocol.md";
}

/// The name in the evidence of the output that cases are compared with.
pub fn baseline_name(folder: &crate::Folder) -> &'static str {
    if folder.plan().inputs.contains_key(input::TRUTH) { "inputs/truth" } else { "baseline" }
}

/// The name in the evidence of a file that `--keep all` stores: `damaged`, `output`, `stderr`,
/// `decoder-output` or `decoder-stderr`.
pub fn kept_name(case: &str, file: &str) -> String {
    format!("cases/{case}/{file}")
}
