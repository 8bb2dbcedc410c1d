//! Stands in for this folder on other processors, where every case gets a fresh process.

use std::io;

use super::launcher::Launcher;
use super::watch::Watch;
use crate::wire::{Fork, Reply};

#[derive(Default)]
pub struct Snapshots {}

impl Snapshots {
    pub fn run(&mut self, _: &Fork, _: &mut Launcher, _: &mut Watch) -> io::Result<Reply> {
        Ok(Reply::NoSnapshot("snapshots need an x86-64 processor".into()))
    }
}
