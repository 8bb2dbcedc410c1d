//! The parts that are pure functions. Whole folders are tested through the binary.

mod classify;
mod damaged;
