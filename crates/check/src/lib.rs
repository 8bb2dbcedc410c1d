//! Gives a manifest's files to an upload validator, and holds each answer against the expectation.

mod choice;
mod control;
mod deliveries;
pub mod http;
mod job;
mod outcome;
mod page;
mod plainly_bad;
mod plan;
mod program;
mod rename;
mod replay;
mod replies;
mod report;
mod run;
mod runner;
mod said;
mod server;
mod stored;
mod verdict;

pub use job::CheckJob;
pub use plan::{Judged, prepare};
