//! One module a command. Each turns arguments into a library call, and prints the result.

pub mod fixtures;
pub mod regions;
