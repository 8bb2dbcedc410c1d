//! Plants known faults in captured model outputs, and classifies what a validator makes of them.

mod answer;
mod asking;
pub mod contracts;
mod control;
mod gaps;
mod job;
mod learn;
mod library_errors;
mod model_schema;
mod outcome;
mod plan;
mod replay;
mod report;
mod run;
mod survey;
mod validator;
mod value;
mod verdict;

pub use job::MutateJob;
pub use plan::{PrepareError, Request, prepare};
