//! What the `durability` job stores.

mod case;
mod observation;
mod record;
mod spec;
mod summary;

pub use case::{Case, FailingStep, Fault, Model, StepKind, Torn};
pub use observation::{Control, Excerpt, Found, Observation, Outcome, Rerun};
pub use record::{Call, Flush, Name, Node, Op, Record, Recovery};
pub use spec::{Commit, Layout, Spec, Unrecorded};
pub use summary::{Counts, Summary};

/// The plan's `job`.
pub const JOB: &str = "durability";

/// The names of files in `inputs/`.
pub mod input {
    /// The starting folder's files, its entries, and the [`Case`](super::Case)s.
    pub use crate::audit::input::{CASES, FILES, TARGET};

    /// The writer's [`Call`](super::Call)s, stamped `calls`.
    pub const CALLS: &str = "calls.jsonl.zst";
    /// The bytes of all its writes, end to end.
    pub const WRITTEN: &str = "written";
    /// Its stdout.
    pub const PRINTED: &str = "printed";
    /// What the reader got from the server that was recorded, once its client had exited.
    pub const LIVE: &str = "live";
    /// The reader's own [`Recovery`](super::Recovery)s, stamped `recoveries`.
    pub const RECOVERIES: &str = "recoveries.jsonl.zst";
}
