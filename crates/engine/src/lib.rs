//! Prepares, controls, evaluates and merges a plan.
//!
//! Each job has a module with its own plan, controls and outcomes. The rest is what they share. Audit and
//! durability are always built; the features `fixtures`, `mutate` and `genome` add the others, and are on by default.
#![cfg_attr(
    not(all(feature = "fixtures", feature = "genome", feature = "mutate")),
    allow(dead_code, reason = "some of what is shared serves only the jobs that are left out")
)]

pub mod slurm;

mod error;
mod evaluate;
mod job;
mod limits;
mod merge;
mod originals;
mod patterns;
mod pool;
mod recheck;
pub mod report;
mod rules;
mod save;
mod user_file;
mod user_folder;

pub use break_file::break_file;
pub use error::{JobError, Result};
pub use evaluate::{Evaluation, copy_plan, evaluate};
pub use merge::merge;
