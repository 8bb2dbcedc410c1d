//! The writers of all formats, held to independent readers; and `scathe witness`.
#![cfg(test)]

#[path = "../harness/mod.rs"]
mod harness;

mod archives;
mod docs;
mod golden;
mod labels;
mod readers;
mod sample;
mod settings;
mod sizes;
mod witness;
