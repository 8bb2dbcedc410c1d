//! Region maps, `scathe regions`, and the repair of a format's own checksums.
#![cfg(test)]

#[path = "../harness/mod.rs"]
mod harness;

mod agreement;
mod command;
mod limits;
mod meters;
mod properties;
mod reseal;
mod samples;
