//! Plants known faults in captured model outputs, and classifies what a validator makes of them.

mod answer;
pub mod contracts;
mod library_errors;
mod outcome;
mod plan;
mod pydantic;
mod replay;
mod report;
mod run;
mod survey;
mod validator;
mod verdict;

pub use evaluate::evaluate;
pub use prepare::{PrepareError, Request, prepare};
pub use replay::{Replay, find_case, replay_case, save_variant};
pub use summary::seal;
