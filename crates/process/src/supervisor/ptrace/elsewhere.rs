//! Stands in for this folder on other processors, where no call is followed and every run gets the true time.

use std::io;
use std::time::Duration;

use super::spawn::Leader;
use crate::wire::Failures;

pub enum FailedCalls {}

impl FailedCalls {
    pub fn new() -> Option<Self> {
        None
    }

    pub fn take(&mut self) -> Option<Failures> {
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
}

pub trait Follower {
    fn serve(&mut self, leader: &Leader) -> io::Result<bool>;
}

impl Follower for FailedCalls {
    fn serve(&mut self, _: &Leader) -> io::Result<bool> {
        match *self {}
    }
}

impl Follower for ShiftedClock {
    fn serve(&mut self, _: &Leader) -> io::Result<bool> {
        match *self {}
    }
}
