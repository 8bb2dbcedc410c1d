//! The parts that are pure functions. Whole folders are tested through the binary.

mod blind;
mod classify;
mod damaged;
