//! What programs say when the trouble is not with their input, and the facts that bear it out.
//!
//! The words only tell where to look: a validator may well refuse an upload with "File too large".

use libc::{EACCES, EDQUOT, EFBIG, EMFILE, ENFILE, ENOMEM, ENOSPC, EXDEV, SIGKILL, SIGTERM};
use scathe_evidence::Doubt;

use crate::sent_signals::SentSignals;
use crate::signs::{Shown, Sign, Trouble};
use crate::wire::Failures;

/// What a shell calls the end of a child by each signal that may come from outside.
const SHELL_WORDS: [(&str, i32); 2] = [("Killed", SIGKILL), ("Terminated", SIGTERM)];

/// Something that a run said, and that nothing has yet borne out.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Complaint {
    pub trouble: Trouble,
    pub words: &'static str,
    /// The line of stderr that holds them.
    line: String,
}

/// Returns the first complaint in each of the known wordings.
pub fn complaints(signs: &[Shown], exit: Option<i32>) -> Vec<Complaint> {
    let mut found = Vec::new();
    for &Shown { sign, words, line } in signs {
        let Sign::Complaint(trouble) = sign else { continue };
        // Such a line of a shell's holds a process id, which would make each complaint a new one.
        let is_of_shell = SHELL_WORDS.iter().any(|&(word, _)| word == words);
        found.push(Complaint::new(trouble, words, if is_of_shell { "" } else { line }));
    }
    // A shell's exit code says the same as its word.
    for (word, signal) in SHELL_WORDS {
        let complaint = Complaint::new(Trouble::ChildKilled(signal), word, "");
        if exit == Some(128 + signal) && !found.contains(&complaint) {
            found.push(complaint);
        }
    }
    found
}

impl Complaint {
    fn new(trouble: Trouble, words: &'static str, line: &str) -> Self {
        Self { trouble, words, line: line.into() }
    }

    /// Whether the kernel did what it says, in a run that made the complaint and sent these signals.
    pub fn is_borne_out(&self, failures: &Failures, sent: SentSignals) -> bool {
        let met = |errors: &[i32]| errors.iter().any(|errno| failures.errors.contains(errno));
        match self.trouble {
            Trouble::FileSize => met(&[EFBIG]),
            // A shell only looks along PATH, and never tries to start what it does not find.
            Trouble::MissingProgram => {
                failures.could_not_execute || failures.not_found.iter().any(|name| self.misses(name))
            }
            // Python finds modules in its listings of folders, so no call fails.
            Trouble::MissingModule => failures.ran_python,
            Trouble::OpenFiles => met(&[EMFILE, ENFILE]),
            Trouble::Processes => failures.could_not_fork || met(&[ENOMEM]),
            Trouble::Denied => met(&[EACCES, EXDEV]),
            Trouble::FullDisk => met(&[ENOSPC]),
            Trouble::Quota => met(&[EDQUOT]),
            Trouble::ChildKilled(_) => sent.has_foreign(failures.received),
        }
    }

    /// Whether it says that this program or library is missing.
    fn misses(&self, name: &str) -> bool {
        let sayings = [
            format!("{name}: command not found"),
            format!("{name}: not found"),
            format!("not found: {name}"),
            format!("{name}: cannot open shared"),
            format!("\"{name}\""),
        ];
        sayings.iter().any(|saying| self.line.contains(saying))
    }
}

impl Trouble {
    /// Returns its class in the evidence, or `None` for a full disk, which stops the whole run.
    pub fn doubt(self) -> Option<Doubt> {
        match self {
            Self::FileSize => Some(Doubt::OutputLimit),
            Self::MissingProgram | Self::MissingModule => Some(Doubt::MissingProgram),
            Self::OpenFiles | Self::Processes => Some(Doubt::Resources),
            Self::Denied => Some(Doubt::BlockedWrite),
            Self::ChildKilled(_) => Some(Doubt::Killed),
            Self::FullDisk | Self::Quota => None,
        }
    }
}
