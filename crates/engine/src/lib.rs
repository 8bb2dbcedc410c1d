//! What all jobs share: running a plan's cases, shards and Slurm, baselines, and the parts of reports.
//!
//! A job implements [`Job`]. This crate knows none of them.

pub mod bookkeeping;
pub mod budget;
pub mod clock;
pub mod limits;
pub mod patterns;
pub mod pool;
pub mod recheck;
pub mod replay;
pub mod report;
pub mod returned;
pub mod rules;
pub mod save;
pub mod server;
pub mod slurm;
pub mod user_file;
pub mod user_folder;

mod error;
mod evaluate;
mod input;
mod job;
mod merge;
mod originals;

pub use error::{JobError, Result};
pub use evaluate::{copy_plan, evaluate};
pub use input::{open_input, read_if_small};
pub use job::{Evaluation, Format, Job, Locate, Programs, Replayed, Status, job_of};
pub use merge::merge;
