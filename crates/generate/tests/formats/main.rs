//! Each writer's files, read back by readers that share no code with it.
#![cfg(test)]

mod archives;
mod docs;
mod golden;
mod labels;
mod more_settings;
mod readers;
mod sample;
#[path = "../../../maps/tests/maps/sandbox.rs"]
mod sandbox;
mod settings;
mod sizes;
