//! What scathe promises to scripts, shells and stored files.
#![cfg(test)]

#[path = "../harness/mod.rs"]
mod harness;

mod docs;
mod pinned;
mod pinned_2;
mod pinned_3;
mod schemas;
mod shell;
