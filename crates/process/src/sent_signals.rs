//! Tells a program that was killed from outside from one that killed itself, by the signals that it sent.

use libc::{SIGHUP, SIGINT, SIGKILL, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
use serde::{Deserialize, Serialize};

/// Signals that no fault raises, so that somebody must have sent them.
pub const SENT_SIGNALS: &[u32] = &[
    SIGHUP as u32,
    SIGINT as u32,
    SIGQUIT as u32,
    SIGKILL as u32,
    SIGUSR1 as u32,
    SIGUSR2 as u32,
    SIGTERM as u32,
];

/// A subset of [`SENT_SIGNALS`], with one bit for each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SentSignals(u32);

impl SentSignals {
    /// Adds a signal, if it is one of [`SENT_SIGNALS`].
    pub fn insert(&mut self, signal: i32) {
        if SENT_SIGNALS.contains(&(signal as u32)) {
            self.0 |= 1 << signal;
        }
    }

    /// Returns whether a signal came from outside, given that these are all that the program sent.
    pub fn is_foreign(self, signal: i32) -> bool {
        SENT_SIGNALS.contains(&(signal as u32)) && self.0 & (1 << signal) == 0
    }

    /// Returns whether any of `received` came from outside.
    pub fn has_foreign(self, received: Self) -> bool {
        received.0 & !self.0 != 0
    }
}
