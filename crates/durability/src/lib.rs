//! Cuts the power under a program that writes, kills it, or fails its calls, and classifies what it leaves.

mod content;
mod control;
mod frozen;
mod job;
mod model;
mod observe;
mod outcome;
mod plan;
mod prepare;
mod replay;
mod report;
mod resolve;
mod run;
mod state;
mod verdict;
mod versions;
mod writer;

pub use job::DurabilityJob;
pub use prepare::{Options, prepare};
pub use replay::save_state;
