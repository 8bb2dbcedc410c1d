//! `scathe verify`: honest evidence passes, and no forgery does, however well it is sealed.
#![cfg(test)]

#[path = "../harness/mod.rs"]
mod harness;

mod check;
mod controls;
mod forgery;
mod genome;
mod genuine;
mod honest;
mod hostile;
mod large;
mod mutate;
mod outputs;
mod plans;
mod proofs;
mod rows;
mod transfers;
mod vectors;
mod versions;
