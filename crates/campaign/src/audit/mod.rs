//! The main job: damage a file, and classify what its reader does.

mod blind;
mod control;
mod diagnosis;
mod edits;
mod evaluate;
mod frozen;
mod observe;
mod outcome;
pub(crate) mod patterns;
mod plan;
mod prepare;
mod reference;
mod replay;
mod stage;
mod station;
mod summary;

pub use evaluate::evaluate;
pub use frozen::Damaged;
pub use plan::{Choice, axis5};
pub use prepare::{Prepared, Request, prepare};
pub use replay::{Replayed, find_case, replay};
pub use summary::seal;
