//! Which commits a crash may leave. Content can come back, and an old one must not pass for a later one that is equal.

use scathe_evidence::durability::{Call, Case, Commit, Rerun};

use crate::model::changes_disk;
use crate::outcome::{reported, reported_again};

#[derive(Clone, Copy)]
pub struct Due {
    /// The last commit that was reported.
    reported: usize,
    /// The last that the disk can hold: the next one, once the writer has begun on it.
    pub reached: usize,
    /// How many calls lead to the last change before the crash.
    pub at: u32,
}

impl Due {
    /// For a run that is not the record's, and so has no place in it.
    pub const ANY: Self = Self { reported: 0, reached: usize::MAX, at: u32::MAX };

    /// `first` is the fault that struck the writer. If that ran again, only a kill at an acknowledgement has a place.
    pub fn of(commits: &[Commit], calls: &[Call], first: &Case, writer: Option<&Rerun>) -> Self {
        if let Some(writer) = writer {
            if !writer.is_killed_at_a_line() {
                return Self::ANY;
            }
            let reported = reported_again(commits, writer);
            return Self { reported, reached: reported, ..Self::ANY };
        }
        let reported = reported(commits, first);
        let made = &calls[..calls.len().min(first.at as usize)];
        let at = made.iter().rposition(|call| changes_disk(&call.op)).map_or(0, |last| last as u32 + 1);
        Self { reported, reached: reported + usize::from(at > commits[reported].at), at }
    }

    /// Says which commit some content is of, given all that have it, in order.
    pub fn date(self, having: &[usize]) -> Option<usize> {
        let reached = having.iter().rfind(|&&commit| commit <= self.reached);
        reached.filter(|&&commit| commit < self.reported).or(having.last()).copied()
    }
}
