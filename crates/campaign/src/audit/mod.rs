//! The main job: damage a file, and classify what its reader does.

mod blind;
mod control;
mod data;
mod diagnosis;
mod edits;
mod evaluate;
mod frozen;
mod keep;
mod method;
mod observe;
mod outcome;
pub(crate) mod patterns;
mod plan;
mod prepare;
mod probe;
mod reference;
mod replay;
mod runner;
mod shown;
mod summary;
mod verdict_words;

pub(crate) use edits::store_step;
pub(crate) use evaluate::run_shard;
pub use frozen::Damaged;
pub(crate) use frozen::Setup;
pub(crate) use method::Method;
pub use plan::Sampling;
pub(crate) use plan::{PlanInput, Sizes, Strategy, write_cases};
pub use prepare::{Judged, Options, Prepared};
pub(crate) use replay::run_case;
pub use replay::{Replay, find_case};
pub use summary::seal;

// These know the special kinds of audit, and so are written on top of this module.
pub use crate::variants::public::*;
