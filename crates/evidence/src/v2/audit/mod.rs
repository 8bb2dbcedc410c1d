//! What the `audit` job stores.

mod group;
mod observation;
mod spec;
mod summary;

pub use group::{Symptom, damaged_bits, is_cut};
pub use observation::{Control, DataProbe, Observation, Outcome, Run};
pub use spec::{Judging, Spec};
pub use summary::{Counts, Summary};

pub use crate::audit::*;
