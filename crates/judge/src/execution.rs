//! One run of a program, and what stood in its way.

use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use scathe_evidence::Note;
use scathe_evidence::v2::Doubt;
use serde::{Deserialize, Serialize};

use crate::answer::{Answer, searched_stderr};

/// What programs print when the trouble is not with their input. Readers run in the C locale.
const MESSAGES: &[(&str, Doubt)] = &[
    ("File too large", Doubt::OutputLimit),
    ("file too large", Doubt::OutputLimit),
    (": command not found", Doubt::MissingProgram),
    ("Cannot exec", Doubt::MissingProgram),
    ("executable file not found", Doubt::MissingProgram),
    ("Cannot run program", Doubt::MissingProgram),
    (" in _execute_child\n", Doubt::MissingProgram),
    ("error while loading shared libraries", Doubt::MissingProgram),
    ("ModuleNotFoundError", Doubt::MissingProgram),
    ("Too many open files", Doubt::Resources),
    ("too many open files", Doubt::Resources),
    ("Cannot fork", Doubt::Resources),
    ("fork: retry", Doubt::Resources),
    ("can't start new thread", Doubt::Resources),
];

/// These stand in for the record of blocked writes, where the kernel cannot give one.
const DENIALS: [&str; 4] = ["Permission denied", "permission denied", "EACCES", "cross-device link"];

/// One run of a program.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Execution {
    /// How it ended, and what it wrote.
    pub answer: Answer,
    /// What stood in its way. A program may take an obstacle in its stride, as its control shows.
    pub obstacles: Vec<Obstacle>,
    /// Whether a function returned `None`.
    pub returned_none: bool,
    /// Why a function's result could not be read in full, with the remedy.
    pub unreadable: Option<String>,
    /// What the tracer saw, if there is one.
    pub trace: Trace,
    /// Whether it ran in a copy of a snapshot, and not in a fresh process.
    pub is_from_snapshot: bool,
}

/// What the tracer saw of one run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Trace {
    /// Whether the call that was to fail was made.
    pub fired: bool,
    /// The bytes that were written to the output.
    pub written: u64,
    /// Whether the bytes that the failing call is about were mapped, so that no call had to move them.
    pub mapped: bool,
    /// Whether the program asked for io_uring.
    pub asked_for_io_uring: bool,
    /// Whether a writer made more calls, or wrote more bytes, than a record may hold.
    pub overflowed: bool,
    /// Whether the program was shown another time, wherever it asked.
    pub saw_other_time: bool,
}

/// Something that scathe or the machine put in a program's way.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Obstacle {
    /// It reached one of scathe's limits.
    Limit(Doubt),
    /// Confinement stopped a write here.
    BlockedWrite(PathBuf),
    /// Its stderr or its exit code tells of trouble that is not with its input.
    Sign(&'static str, Doubt),
}

impl Execution {
    /// Adds the notes and the obstacles that a run's stderr and exit code show.
    pub(crate) fn of(mut answer: Answer, watch_denials: bool) -> io::Result<Self> {
        let stderr = searched_stderr(&answer.stderr)?;
        answer.add_notes(&stderr);
        let obstacles = obstacles_in(&answer, &stderr, watch_denials);
        Ok(Self {
            answer,
            obstacles,
            returned_none: false,
            unreadable: None,
            trace: Trace::default(),
            is_from_snapshot: false,
        })
    }

    /// The gravest obstacle beyond the `usual` ones, which the program got past with an undamaged file.
    pub fn obstacle(&self, usual: &[Obstacle]) -> Option<&Obstacle> {
        let mut usual: Vec<_> = usual.iter().collect();
        // Each usual obstacle excuses one: a second try at the same file may be the one that is fatal.
        let is_new = |obstacle: &&Obstacle| {
            let known = usual.iter().position(|known| obstacle.is_like(known));
            known.map(|index| usual.swap_remove(index)).is_none()
        };
        self.obstacles.iter().filter(is_new).min_by_key(|obstacle| obstacle.doubt())
    }

    /// Why the answer may not be the program's own.
    pub fn doubt(&self, usual: &[Obstacle]) -> Option<Doubt> {
        self.obstacle(usual).map(Obstacle::doubt)
    }
}

impl Obstacle {
    /// Its class in the evidence.
    pub fn doubt(&self) -> Doubt {
        match *self {
            Self::Limit(doubt) | Self::Sign(_, doubt) => doubt,
            Self::BlockedWrite(_) => Doubt::BlockedWrite,
        }
    }

    fn is_like(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Limit(_), _) => false,
            (Self::BlockedWrite(one), Self::BlockedWrite(other)) => is_same_temporary_name(one, other),
            _ => self == other,
        }
    }
}

/// Whether two paths differ at most in one number, or in one stretch of random letters.
fn is_same_temporary_name(one: &Path, other: &Path) -> bool {
    let mut one = one.as_os_str().as_bytes();
    let mut other = other.as_os_str().as_bytes();
    while !one.is_empty() && one.first() == other.first() {
        one = &one[1..];
        other = &other[1..];
    }
    while !one.is_empty() && one.last() == other.last() {
        one = &one[..one.len() - 1];
        other = &other[..other.len() - 1];
    }
    let differing = || one.iter().chain(other);
    let is_letter = |byte: &u8| byte.is_ascii_alphanumeric() || b"_-".contains(byte);
    let is_random = one.len() == other.len() && one.len() >= 4 && differing().all(is_letter);
    is_random || differing().all(u8::is_ascii_digit)
}

/// The obstacles that a run's notes, exit code and stderr show. `watch_denials` adds refused permissions.
fn obstacles_in(answer: &Answer, stderr: &str, watch_denials: bool) -> Vec<Obstacle> {
    let mut obstacles = Vec::new();
    if answer.notes.contains(&Note::OutputLimit) {
        obstacles.push(Obstacle::Limit(Doubt::OutputLimit));
    }
    match answer.ending.exit {
        Some(126 | 127) => obstacles.push(Obstacle::Sign("exit 126 or 127", Doubt::MissingProgram)),
        Some(code) if code == 128 + libc::SIGXFSZ => obstacles.push(Obstacle::Limit(Doubt::OutputLimit)),
        _ => {}
    }
    let denials = DENIALS.iter().filter(|_| watch_denials).map(|&words| (words, Doubt::BlockedWrite));
    for (words, doubt) in MESSAGES.iter().copied().chain(denials) {
        if stderr.contains(words) {
            obstacles.push(Obstacle::Sign(words, doubt));
        }
    }
    if stderr.lines().any(is_dash_missing_command) {
        obstacles.push(Obstacle::Sign("not found", Doubt::MissingProgram));
    }
    obstacles
}

/// dash writes `script: 3: name: not found`. The line number tells that from a reader's own "not found".
fn is_dash_missing_command(line: &str) -> bool {
    line.ends_with(": not found") && line.split(": ").nth(1).is_some_and(|word| word.parse::<u32>().is_ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_temporary_name_is_told_from_another_file() {
        for (one, other, same) in [
            ("/home/a/reader.log", "/home/a/reader.log", true),
            ("/cache/fonts.998.tmp", "/cache/fonts.1004.tmp", true),
            ("/cache/index.TMP-a8Xk2q", "/cache/index.TMP-Zp0k4m", true),
            ("/home/a/reader.log", "/home/a/reader.cfg", false),
            ("/home/a/reader.log", "/home/a/reader.cache", false),
            ("/home/a/reader.log", "/var/log/reader.log", false),
        ] {
            assert_eq!(is_same_temporary_name(one.as_ref(), other.as_ref()), same, "{one} {other}");
        }
    }

    #[test]
    fn only_a_shells_own_not_found_counts() {
        assert!(is_dash_missing_command("./reader: 3: salvage: not found"));
        assert!(!is_dash_missing_command("reader: chunk 3: not found"));
    }
}
