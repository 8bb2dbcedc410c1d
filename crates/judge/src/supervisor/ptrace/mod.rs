//! What is done by stopping a reader at its system calls. It needs the processor's registers, and so x86-64.

mod clock;
mod snapshot;
mod tracee;

pub use clock::ShiftedClock;
pub use snapshot::Snapshots;
