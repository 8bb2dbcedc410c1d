//! Stops a program at its system calls, to see their results or to change them.

mod clock;
mod failed_calls;
mod follow;
mod registers;
mod tracee;

pub use clock::ShiftedClock;
pub use failed_calls::FailedCalls;
pub use follow::{Follower, STOPS_A_TURN};
pub use tracee::{Stop, Tracee};
