//! The main job: damage a file, and classify what its reader does.

mod blind;
mod control;
mod data;
mod diagnosis;
mod edits;
mod evaluate;
mod frozen;
mod observe;
mod outcome;
pub(crate) mod patterns;
mod plan;
mod prepare;
mod probe;
mod reference;
mod replay;
mod shown;
mod stage;
mod station;
mod summary;
mod verdict_words;

pub use evaluate::evaluate;
pub use frozen::Damaged;
pub use plan::{Choice, axis5};
pub use prepare::{Prepared, Request, prepare, prepare_judging};
pub use replay::{Replay, find_case, replay_case};
pub use summary::seal;

#[expect(deprecated, reason = "released names")]
pub use crate::released::audit::{Replayed, replay};
