//! Audits of genome archives: an ordinary audit whose reader is a native library, and whose truth is FASTA.

pub mod archive;
mod cohort;
mod diagnosis;
mod freeze;
mod helper_process;
mod job;
mod native;
mod prepare;
mod protocol;
pub mod report;
mod requests;
mod truth;
mod worker;

pub use self::cohort::Cohort;
pub use self::helper_process::{HELPER_COMMAND, run_helper};
pub use self::job::AUDIT;
pub use self::native::Native;
pub use self::prepare::prepare;
pub use self::protocol::axis5;
pub use self::worker::{Unread, read_case};
