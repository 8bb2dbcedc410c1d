//! The main job: damage a file or a folder, and classify what its reader does.

mod blame;
mod blind;
mod break_file;
mod break_target;
pub mod compare;
mod control;
mod damaged;
mod data;
mod diagnosis;
mod earlier;
mod edits;
mod folder;
mod frozen;
mod keep;
mod method;
mod observe;
mod outcome;
mod plan;
mod prepare;
mod probe;
mod reference;
mod replay;
pub mod report;
mod run;
mod runner;
mod runners;
mod shown;
mod snapshots;
mod target;
mod user_map;
mod verdict;

pub use break_target::{Giver, break_target};
pub use damaged::Damaged;
pub(crate) use damaged::source;
pub(crate) use edits::store_step;
pub(crate) use evaluate::run_shard;
pub(crate) use folder::holds_no_data;
pub(crate) use frozen::Setup;
pub(crate) use method::Method;
pub use plan::{Chain, Sampling};
pub use plan::{PlanInput, Sizes, Strategy, write_cases};
pub(crate) use prepare::plain_name;
pub use prepare::{Judged, Options, Prepared};
pub(crate) use replay::run_case;
pub use replay::{Replay, case_named};
pub use snapshots::forbid_snapshots;
pub use summary::seal;

// These know the special kinds of audit, and so are written on top of this module.
pub use scathe_genome::variants::public::*;
