//! Each writer's files, read back by readers that share no code with it.
#![cfg(test)]

mod archives;
mod contents;
mod golden;
mod labels;
mod readers;
mod sample;
#[path = "../../../maps/tests/maps/sandbox.rs"]
mod sandbox;
mod settings;
mod sizes;
