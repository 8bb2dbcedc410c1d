//! Stands in for this folder on other processors, where every case gets a fresh process and the true time.

use std::io;
use std::time::Duration;

use super::Launcher;
use super::spawn::Leader;
use super::watch::Watch;
use crate::wire::{Failures, Fork, Reply};

#[derive(Default)]
pub struct Snapshots {}

impl Snapshots {
    pub fn run(&mut self, _: &Fork, _: &mut Launcher, _: &mut Watch) -> io::Result<Reply> {
        Ok(Reply::NoSnapshot("snapshots need an x86-64 processor".into()))
    }
}

pub enum FailedCalls {}

impl FailedCalls {
    pub fn new() -> Option<Self> {
        None
    }

    pub fn take(&mut self) -> Option<Failures> {
        match *self {}
    }

    pub fn serve(&mut self, _: &Leader) -> io::Result<bool> {
        match *self {}
    }
}

pub enum ShiftedClock {}

impl ShiftedClock {
    pub fn new(_within: Duration) -> Option<Self> {
        None
    }

    pub fn time_left(&self) -> Duration {
        match *self {}
    }

    pub fn saw_everything(&self) -> bool {
        match *self {}
    }

    pub fn serve(&mut self, _: &Leader) -> io::Result<bool> {
        match *self {}
    }
}
