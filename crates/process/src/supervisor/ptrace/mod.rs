//! What is done by stopping a reader at its system calls. It needs the processor's registers, and so x86-64.

mod clock;
mod failed_calls;
mod follow;
mod tracee;

pub use clock::ShiftedClock;
pub use failed_calls::FailedCalls;
pub use follow::Follower;
pub use tracee::{Checkpoint, Stop, Tracee};
