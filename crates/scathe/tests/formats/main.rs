//! The commands that show what scathe knows about formats: `regions` and `witness`.
#![cfg(test)]

#[path = "../harness/mod.rs"]
mod harness;

mod regions;
mod witness;
