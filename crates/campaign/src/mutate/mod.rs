//! Plants known faults in captured model outputs, and classifies what a validator makes of them.

mod answer;
mod evaluate;
mod outcome;
mod panel;
mod prepare;
mod replay;
mod summary;

pub use evaluate::evaluate;
pub use prepare::{PrepareError, Request, prepare};
pub use replay::{Replayed, find_case, replay, save_variant};
pub use summary::seal;
