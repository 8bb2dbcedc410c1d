//! Tells a reader that is wrong now and then on damaged files from one that is unsteady on any file.

use std::sync::{Mutex, MutexGuard, PoisonError};

use scathe_engine::Result;
use scathe_evidence::Note;
use scathe_evidence::audit::{Case, Outcome};

use crate::lineup::Health;
use crate::observe::{Observed, Observer};
use crate::served;

/// The damaged and the undamaged file run equally often. If damage made no difference, so many wrong answers would
/// all fall to the damaged one once in 256 times.
const CONVINCING: u32 = 8;
/// A case is given up after this many runs in a row without wrong data, and the reader after this many such cases.
const PATIENCE: u32 = 64;
const MOST_GIVEN_UP: u32 = 12;

/// What the threads of one shard have seen of wrong answers that did not repeat.
#[derive(Default)]
pub struct Intermittent(Mutex<Tally>);

#[derive(Default)]
struct Tally {
    wrong_on_damaged: u32,
    has_failed_undamaged: bool,
    given_up: u32,
}

impl Intermittent {
    /// Whether wrong data has kept coming on damaged files, and never on the undamaged one.
    pub fn is_established(&self) -> bool {
        let tally = self.lock();
        tally.wrong_on_damaged >= CONVINCING && !tally.has_failed_undamaged
    }

    /// Runs a case whose wrong answer did not repeat, in turns with the undamaged file. Returns a wrong answer that
    /// counts, if one comes.
    pub fn pursue(&self, observer: &mut Observer, case: &Case) -> Result<Option<Observed>> {
        let mut misses = 0;
        while misses < PATIENCE && self.is_worth_pursuing() {
            // First, since the next run would overwrite the streams of the answer that is returned.
            if !self.is_established()
                && observer.lineup.health(&observer.calibration.baseline)? != Health::Sound
            {
                self.lock().has_failed_undamaged = true;
                break;
            }
            let mut answer = served::observe(observer, case)?;
            if answer.row.outcome != Outcome::SilentError {
                misses += 1;
                continue;
            }
            misses = 0;
            self.lock().wrong_on_damaged += 1;
            if self.is_established() {
                answer.row.notes.push(Note::Intermittent);
                return Ok(Some(answer));
            }
        }
        self.lock().given_up += 1;
        Ok(None)
    }

    fn is_worth_pursuing(&self) -> bool {
        let tally = self.lock();
        !tally.has_failed_undamaged && tally.given_up < MOST_GIVEN_UP
    }

    fn lock(&self) -> MutexGuard<'_, Tally> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
