//! Which rules a plan is judged by.

use scathe_evidence::Folder;
use scathe_evidence::v2::Doubt;
use scathe_judge::{Conditions, Execution, Obstacle};
use scathe_text::Escaped;

/// Which rules a plan is judged by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rules {
    /// A PASS must be earned: by answers that are the program's own, and an output that shows the data.
    Current,
    /// Those of a published method, which must not change. The further proofs are recorded, and change no outcome.
    Fixed,
    /// Those of format version 1, which had no such proofs. Its verifier would refuse a row that holds one.
    Version1,
}

impl Rules {
    pub fn of(folder: &Folder) -> Self {
        if folder.is_version_1() { Self::Version1 } else { Self::Current }
    }

    pub fn conditions(self) -> Conditions {
        let mut conditions = if self == Self::Version1 { Conditions::VERSION_1 } else { Conditions::CURRENT };
        // Such a method captures output to files, and limits their size.
        conditions.pipes &= self != Self::Fixed;
        conditions
    }

    /// The doubt to record about a run. `usual` are the obstacles that the control got past.
    pub fn doubt(self, execution: &Execution, usual: &[Obstacle]) -> Option<Doubt> {
        execution.doubt(usual).filter(|_| self != Self::Version1)
    }
}

/// What to do about an obstacle that kept a program from passing its control.
pub fn remedy(doubt: Doubt) -> &'static str {
    match doubt {
        Doubt::OutputLimit => "It reached the limit on file size; raise --output-limit",
        Doubt::MemoryLimit => "It reached the limit on memory; raise --memory",
        Doubt::MissingProgram => {
            "It needs a program or a module that is missing; install that, or put it on PATH"
        }
        Doubt::BlockedWrite => {
            "It may write only to its scratch folder: write to {out}, or pass --no-confine"
        }
        _ => "It ran out of processes or open files; lower --jobs, or raise `ulimit -u` and `ulimit -n`",
    }
}

/// Names the file that confinement kept a program from writing.
pub fn blocked_write(execution: &Execution, usual: &[Obstacle]) -> Option<String> {
    let Some(Obstacle::BlockedWrite(path)) = execution.obstacle(usual) else { return None };
    Some(format!("confinement stopped a write to {}", path.escaped()))
}
