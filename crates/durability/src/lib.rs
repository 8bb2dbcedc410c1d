//! Cuts the power under a program that writes, kills it, or fails its calls, and classifies what it leaves.
//!
//! `prepare` has `recording` run the writer once. `plan` chooses states that a fault can leave, by the rules in
//! `model`. `run` then has `observe` build and read each, `outcome` classifies it, and `verdict` adds them up.

mod acks;
mod between;
mod content;
mod control;
mod disk;
mod due;
mod excerpt;
mod frozen;
mod items;
mod job;
mod listing;
mod model;
mod moved;
mod needs_reader;
mod observe;
mod outcome;
mod own_content;
mod pace;
mod plan;
mod prepare;
mod programs;
mod recording;
mod recovery;
mod replay;
mod report;
mod run;
mod runner;
mod second_fault;
mod sight;
mod slow_client;
mod start;
mod state;
mod verdict;
mod versions;
mod written;

pub use job::DurabilityJob;
pub use pace::pace;
pub use prepare::{Options, prepare};
pub use replay::save_state;
