//! The list of jobs.

use crate::{Folder, Result};

/// A job that leaves evidence.
///
/// scathe's crates match on it without a wildcard, so that the compiler shows where a new job must be added. It
/// gains a variant with each, and so is no part of the stable interface: other programs read [`Plan::job`].
///
/// [`Plan::job`]: crate::Plan::job
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JobKind {
    Audit,
    Check,
    Mutate,
    Durability,
}

impl JobKind {
    const ALL: [Self; 4] = [Self::Audit, Self::Check, Self::Mutate, Self::Durability];

    /// The plan's `job`.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Audit => "audit",
            Self::Check => "check",
            Self::Mutate => "mutate",
            Self::Durability => "durability",
        }
    }

    /// The job of a folder's plan.
    pub fn of(folder: &Folder) -> Result<Self> {
        let name = &folder.plan().job;
        Self::ALL.into_iter().find(|job| job.name() == name).ok_or_else(|| {
            let why = format!("is for the job `{name}`, which this scathe does not know; upgrade it");
            folder.invalid("plan.json", why)
        })
    }
}
