//! Cuts the power under a program that writes, kills it, or fails its calls, and classifies what it leaves.

mod content;
mod control;
mod frozen;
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
mod versions;
mod writer;

pub use evaluate::{evaluate, seal};
pub use prepare::{Options, prepare};
pub use replay::{Replay, States, case_named, replay_case};
