//! `scathe genome`, and `scathe audit --reader`.
#![cfg(test)]

#[path = "../harness/mod.rs"]
mod harness;

mod agc;
mod comparison;
mod fasta;
mod locks;
mod own_archives;
mod samples;
mod verifier;
