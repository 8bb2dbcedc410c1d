//! Prepares, controls, evaluates and merges a plan.
//!
//! Each job has a module with its own plan, controls and outcomes. The rest is what they share.

pub mod audit;
pub mod check;
pub mod genome;
pub mod mutate;
pub mod slurm;
pub mod witness;

mod break_file;
mod error;
mod evaluate;
mod limits;
mod merge;
mod pool;
mod recheck;
mod released;
mod rules;
mod user_file;

pub use break_file::break_file;
pub use error::{CampaignError, Result};
pub use evaluate::{Evaluation, evaluate};
pub use merge::merge;
