//! What the `audit` job stores.

mod blame;
mod case;
mod cases;
mod group;
mod observation;
mod rate;
mod spec;
mod summary;

pub use blame::{Blame, Blamed, Cause};
pub use case::{Case, Event, path_in_spec};
pub use cases::{Cases, Narrowing};
pub use group::{Group, Place, Symptom, damaged_bits, is_cut};
pub use observation::{Control, DataProbe, Observation, OtherRun, Outcome, Run};
pub use rate::{Share, Uniform};
pub use spec::{Gate, Judging, Spec};
pub use summary::{Counts, Summary};

pub use crate::audit::*;
