//! Which rules a plan is judged by.

use std::path::Path;

use scathe_process::{Conditions, Execution, Obstacle};
use scathe_text::Escaped;

/// Which rules a plan is judged by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rules {
    /// A PASS must be earned: by answers that are the program's own, and an output that shows the data.
    Current,
    /// The rules of a published method, which must not change. The further proofs are recorded, and change no outcome.
    Fixed,
}

impl Rules {
    /// How programs are run under these rules.
    pub fn conditions(self) -> Conditions {
        let mut conditions = Conditions::CURRENT;
        // A published method captures output to files, and limits their size.
        conditions.pipes &= self != Self::Fixed;
        // Its timeout is by the clock on the wall.
        conditions.excuses_waiting = self != Self::Fixed;
        conditions.believes_exit_codes = self == Self::Fixed;
        conditions
    }
}

/// Names the file that a program was kept from writing.
pub fn blocked_write(execution: &Execution, usual: &[Obstacle]) -> Option<String> {
    match execution.obstacle(usual)? {
        Obstacle::OriginalWrite(path) => Some(original_write(path)),
        Obstacle::BlockedWrite(path) => Some(format!("confinement stopped a write to {}", path.escaped())),
        _ => None,
    }
}

/// Names the part of the user's originals that a program was kept from changing.
pub fn original_write(path: &Path) -> String {
    format!("scathe stopped a write to your original, {}", path.escaped())
}
