//! Gives a manifest's files to an upload validator, and holds each answer against the expectation.

mod control;
pub mod http;
mod outcome;
mod plan;
mod program;
mod rename;
mod replay;
mod replies;
mod report;
mod run;
mod runner;
mod server;
mod stored;
mod verdict;

pub use evaluate::evaluate;
pub use prepare::{Judged, prepare};
pub use replay::{find_case, recorded_row, replay_case, save};
pub use summary::seal;
