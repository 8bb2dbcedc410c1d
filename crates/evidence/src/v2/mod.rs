//! Version 2 of the stored format, which is what scathe writes.
//!
//! It only adds to version 1, so these types read both. Each module here exports the whole of its job's format:
//! the types that grew, and those of version 1 that did not.

pub mod audit;
mod call;
pub mod check;
mod doubt;
pub mod durability;
pub mod mutate;
mod tree;
mod version1;

pub use call::{Amount, FailingCall};
pub use doubt::Doubt;
pub use tree::{Entry, EntryKind, Tree};

fn is_zero(count: &u64) -> bool {
    *count == 0
}
