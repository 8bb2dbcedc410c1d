//! What programs say when the trouble is not with their input, and the facts that bear it out.
//!
//! The words only tell where to look: a validator may well refuse an upload with "File too large".

use libc::{EACCES, EDQUOT, EFBIG, EMFILE, ENFILE, ENOMEM, ENOSPC, EXDEV, SIGKILL, SIGTERM};
use scathe_evidence::Doubt;

use crate::sent_signals::SentSignals;
use crate::wire::Failures;

/// What a program complains of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Trouble {
    FileSize,
    MissingProgram,
    MissingModule,
    OpenFiles,
    Processes,
    Denied,
    FullDisk,
    Quota,
    /// This signal ended a child.
    ChildKilled(i32),
}

/// The words that tell of each trouble. They are in English, since programs run in the C locale.
const MESSAGES: &[(&str, Trouble)] = &[
    ("File too large", Trouble::FileSize),
    ("file too large", Trouble::FileSize),
    ("File size limit exceeded", Trouble::FileSize),
    (": command not found", Trouble::MissingProgram),
    ("Cannot exec", Trouble::MissingProgram),
    ("executable file not found", Trouble::MissingProgram),
    ("Cannot run program", Trouble::MissingProgram),
    (" in _execute_child\n", Trouble::MissingProgram),
    ("error while loading shared libraries", Trouble::MissingProgram),
    ("ModuleNotFoundError: No module named", Trouble::MissingModule),
    ("Too many open files", Trouble::OpenFiles),
    ("too many open files", Trouble::OpenFiles),
    ("Cannot fork", Trouble::Processes),
    ("fork: retry", Trouble::Processes),
    ("can't start new thread", Trouble::Processes),
    ("Permission denied", Trouble::Denied),
    ("permission denied", Trouble::Denied),
    ("EACCES", Trouble::Denied),
    ("cross-device link", Trouble::Denied),
    ("No space left", Trouble::FullDisk),
    ("no space left", Trouble::FullDisk),
    ("Disk quota exceeded", Trouble::Quota),
    ("disk quota exceeded", Trouble::Quota),
    ("died with <Signals.SIGKILL", Trouble::ChildKilled(SIGKILL)),
    ("died with <Signals.SIGTERM", Trouble::ChildKilled(SIGTERM)),
    ("terminated by signal 9\n", Trouble::ChildKilled(SIGKILL)),
    ("terminated by signal 15\n", Trouble::ChildKilled(SIGTERM)),
];

/// What a shell calls the end of a child.
const SIGNAL_WORDS: [(&str, i32); 2] = [("Killed", SIGKILL), ("Terminated", SIGTERM)];

/// Something that a run said, and that nothing has yet borne out.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Complaint {
    pub trouble: Trouble,
    pub words: &'static str,
    /// The line of stderr that holds them.
    line: String,
}

/// Returns the first complaint in each of the known wordings.
pub fn complaints(stderr: &str, exit: Option<i32>) -> Vec<Complaint> {
    let mut found = Vec::new();
    for &(words, trouble) in MESSAGES.iter().filter(|(words, _)| stderr.contains(words)) {
        let line = stderr.split_inclusive('\n').find(|line| line.contains(words)).unwrap_or_default();
        found.push(Complaint::new(trouble, words, line));
    }
    if let Some(line) = stderr.lines().find(|line| is_dash_missing_command(line)) {
        found.push(Complaint::new(Trouble::MissingProgram, "not found", line));
    }
    for (word, signal) in SIGNAL_WORDS {
        // dash prints the bare word, and bash pads it into a column.
        let tells = |line: &str| line == word || line.contains(&format!(" {word}  "));
        if exit == Some(128 + signal) || (stderr.contains(word) && stderr.lines().any(tells)) {
            found.push(Complaint::new(Trouble::ChildKilled(signal), word, ""));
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

/// dash writes `script: 3: name: not found`. The line number tells that from a reader's own "not found".
fn is_dash_missing_command(line: &str) -> bool {
    line.ends_with(": not found") && line.split(": ").nth(1).is_some_and(|word| word.parse::<u32>().is_ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_shells_own_not_found_counts() {
        assert!(is_dash_missing_command("./reader: 3: salvage: not found"));
        assert!(!is_dash_missing_command("reader: chunk 3: not found"));
    }
}
