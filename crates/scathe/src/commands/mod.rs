//! One module a command. Each turns arguments into a library call, and prints the result.

pub mod audit;
pub mod break_file;
pub mod check;
pub mod compare;
pub mod damage;
pub mod describe;
pub mod diff;
pub mod durability;
pub mod evaluate;
pub mod export;
pub mod fixtures;
pub mod genome;
pub mod merge;
pub mod mutate;
pub mod prepare;
pub mod regions;
pub mod replay;
pub mod report;
mod server;
pub mod verify;
pub mod window;
pub mod witness;
