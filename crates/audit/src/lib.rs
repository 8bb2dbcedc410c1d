//! The main job: damage a file or a folder, and classify what its reader does.
//!
//! `prepare` freezes the `options` into a plan, whose cases come from `plan`. `run` opens it (`frozen`), has
//! `control` establish a `calibration`, and hands each case to `observe`. That runs the programs of the `lineup`,
//! each through its `runner`, and asks `outcome` what the answer means. `verdict` adds up the rows.

mod blame;
mod blind;
mod break_file;
mod break_target;
mod calibration;
mod chatter;
mod choose;
pub mod compare;
mod complaints;
mod control;
mod damaged;
mod data;
mod diagnosis;
mod earlier;
mod edits;
mod first_control;
mod folder;
mod frozen;
mod group;
mod http;
mod intermittent;
mod job;
mod keep;
mod lineup;
mod method;
mod observe;
mod options;
mod outcome;
mod pace;
mod plan;
mod prepare;
mod probe;
mod quotes;
mod rate;
mod reference;
mod replay;
pub mod report;
mod room;
mod run;
mod runner;
mod served;
mod shown;
mod side_files;
mod snapshots;
mod takes;
mod target;
mod user_map;
mod verdict;

pub use break_file::break_file;
pub use break_target::{Giver, break_target};
pub use damaged::Damaged;
pub use edits::store_step;
pub use job::AuditJob;
pub use method::Method;
pub use options::{Judged, Options};
pub use plan::{Chain, PlanInput, Sampling, Sizes, Strategy, usual_transfer_cases, write_cases};
pub use prepare::Prepared;
pub use replay::case_named;
pub use snapshots::forbid_snapshots;
pub use verdict::{is_finding, verdict};
