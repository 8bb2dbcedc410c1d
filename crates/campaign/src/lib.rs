//! Prepares, controls, evaluates and merges a plan.
//!
//! Each job has a module with its own plan, controls and outcomes. The rest is what they share. Audit and
//! durability are always built; the features `fixtures`, `mutate` and `genome` add the others, and are on by default.
#![cfg_attr(
    not(all(feature = "fixtures", feature = "genome", feature = "mutate")),
    allow(dead_code, reason = "some of what is shared serves only the jobs that are left out")
)]

pub mod audit;
#[cfg(feature = "fixtures")]
pub mod check;
pub mod durability;
#[cfg(feature = "genome")]
pub mod genome;
#[cfg(feature = "mutate")]
pub mod mutate;
pub mod slurm;
#[cfg(feature = "fixtures")]
pub mod witness;

mod break_file;
mod error;
mod evaluate;
mod job;
mod limits;
mod merge;
mod originals;
mod pool;
mod protocol;
mod recheck;
mod rules;
mod save;
mod user_file;
mod user_folder;
mod variants;

pub use break_file::break_file;
pub use error::{CampaignError, Result};
pub use evaluate::{Evaluation, copy_plan, evaluate};
pub use merge::merge;
