//! Plants known faults in captured model outputs, and classifies what a validator makes of them.

mod answer;
mod evaluate;
mod library_errors;
mod outcome;
mod prepare;
mod pydantic;
mod replay;
mod summary;
mod survey;
mod validator;

pub use evaluate::evaluate;
pub use prepare::{PrepareError, Request, prepare};
pub use replay::{Replay, find_case, replay_case, save_variant};
pub use summary::seal;
