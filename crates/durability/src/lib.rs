//! Cuts the power under a program that writes, kills it, or fails its calls, and classifies what it leaves.
//!
//! `prepare` runs the writer once and records its calls. `plan` chooses states that a fault can leave, by the rules in
//! `model`. `run` then has `observe` build and read each, `outcome` classifies it, and `verdict` adds them up.

mod content;
mod control;
mod digest;
mod disk;
mod excerpt;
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
mod session;
mod state;
mod verdict;
mod versions;
mod writer;

pub use job::DurabilityJob;
pub use prepare::{Options, prepare};
pub use replay::save_state;
