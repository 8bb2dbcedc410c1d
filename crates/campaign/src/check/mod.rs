//! Gives a manifest's files to an upload validator, and holds each answer against the expectation.

mod controls;
mod evaluate;
mod outcome;
mod prepare;
mod program;
mod rename;
mod replay;
mod replies;
mod runner;
mod server;
mod stored;
mod summary;

pub use evaluate::evaluate;
pub use prepare::{Judged, prepare};
pub use replay::{find_case, recorded_row, replay_case, save};
pub use summary::seal;
