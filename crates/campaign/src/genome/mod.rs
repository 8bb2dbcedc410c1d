//! Audits of genome archives: an ordinary audit whose reader is a native library, and whose truth is FASTA.

mod cohort;
mod diagnosis;
mod errand;
mod freeze;
mod native;
mod originals;
mod requests;
mod truth;
mod worker;

pub use cohort::{Cohort, Member};
pub(crate) use diagnosis::{explain_difference, explain_failure};
pub use errand::{ERRAND_COMMAND, run_errand};
pub use native::Native;
pub(crate) use originals::check_originals;
pub use worker::{Unread, read_case};
