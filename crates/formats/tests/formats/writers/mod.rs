//! Each writer's files, read back by readers that share no code with it.

mod archives;
mod docs;
mod golden;
mod labels;
mod more_settings;
mod readers;
mod sample;
mod settings;
mod sizes;
