//! `scathe window`: its guards over plain HTTP, and its page in a real browser.
#![cfg(test)]

#[path = "../harness/mod.rs"]
mod harness;

mod confinement;
mod coverage;
mod forms;
mod gate;
mod keeping;
mod own_runs;
mod page;
mod player;
mod processes;
mod recipes;
mod results;
mod window;
