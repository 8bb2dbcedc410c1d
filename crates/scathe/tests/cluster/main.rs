//! Shards, `merge`, and `evaluate --slurm` on a real Slurm.
#![cfg(test)]

#[path = "../harness/mod.rs"]
mod harness;

mod gated;
mod merge;
mod one_node;
mod shards;
mod signals;
mod slurm;
