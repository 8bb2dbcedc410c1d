//! `scathe window`: its guards over plain HTTP, and its page in a real browser.
#![cfg(test)]

#[path = "../harness/mod.rs"]
mod harness;

mod confinement;
mod coverage;
mod gate;
mod keeping;
mod page;
mod player;
mod processes;
mod recipes;
mod results;
mod window;
