//! One run of a program, and what stood in its way.

use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use scathe_evidence::{Doubt, Ending, Extent, Limits, Note};

use crate::answer::{Answer, searched_stderr};
use crate::complaint::{Complaint, complaints};
use crate::signs;
use crate::wire::Trace;

/// Two names that differ in fewer letters, as `.log` and `.cfg` do, are two files.
const SHORTEST_RANDOM_PART: usize = 4;

/// The facts of one run of a program.
#[derive(Clone, Debug)]
pub struct Execution {
    /// How it ended, and what it wrote.
    pub answer: Answer,
    /// What stood in its way. A program may take an obstacle in its stride, as its control shows.
    pub obstacles: Vec<Obstacle>,
    /// Whether a function returned `None`.
    pub returned_none: bool,
    /// Whether a function ended its process, or asked to, and so returned nothing at all.
    pub exited: bool,
    /// Why a function's result could not be read in full, with the remedy.
    pub unreadable: Option<String>,
    /// What the tracer saw, if there is one.
    pub trace: Trace,
    /// What became of its server, if it has one.
    pub server: Option<ServerRun>,
    /// Whether it ran in a copy of a snapshot, and not in a fresh process.
    pub is_from_snapshot: bool,
    /// What it said stood in its way. Its executor decides which of these are obstacles.
    pub(crate) complaints: Vec<Complaint>,
}

/// The facts of a server's part in a run.
#[derive(Clone, Debug)]
pub struct ServerRun {
    /// Whether it never became ready. The run's ending and stderr are then its own.
    pub is_down: bool,
    /// The end of what it printed.
    pub log: String,
    /// How the reader that asked it last ended, and what that printed.
    pub last: Option<(Ending, Extent)>,
}

/// Something that scathe or the machine put in a program's way.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Obstacle {
    /// It reached one of scathe's limits.
    Limit(Doubt),
    /// Confinement stopped a write here.
    BlockedWrite(PathBuf),
    /// It was kept from changing this part of the user's originals.
    OriginalWrite(PathBuf),
    /// It was killed from outside, or starved of a core.
    Machine(Doubt),
    /// It told of trouble that is not with its input, by its exit code or in words that were not disproved.
    Sign(&'static str, Doubt),
}

impl Execution {
    /// Adds the notes, obstacles and complaints that a run's stderr and exit code show.
    pub(crate) fn of(mut answer: Answer, limits: &Limits) -> io::Result<Self> {
        let stderr = searched_stderr(&answer.stderr)?;
        if answer.ending.exit.is_some_and(|code| code != 0) {
            answer.notes.extend(crate::death::notes_on_stdout(&answer.stdout)?);
        }
        let signs = signs::find(&stderr);
        answer.add_notes(&stderr, &signs, limits.memory);
        let obstacles = obstacles_in(&answer);
        Ok(Self {
            complaints: complaints(&signs, answer.ending.exit),
            answer,
            obstacles,
            returned_none: false,
            exited: false,
            unreadable: None,
            trace: Trace::default(),
            server: None,
            is_from_snapshot: false,
        })
    }

    /// Takes a complaint for an obstacle.
    pub(crate) fn believe(&mut self, complaint: &Complaint) {
        match complaint.trouble.doubt() {
            Some(Doubt::Killed) => self.obstacles.push(Obstacle::Machine(Doubt::Killed)),
            Some(doubt) => self.obstacles.push(Obstacle::Sign(complaint.words, doubt)),
            None => {}
        }
    }

    /// Returns the gravest obstacle beyond the `usual` ones, which the program got past with an undamaged file.
    pub fn obstacle(&self, usual: &[Obstacle]) -> Option<&Obstacle> {
        let mut usual: Vec<_> = usual.iter().collect();
        let mut gravest: Option<&Obstacle> = None;
        for obstacle in &self.obstacles {
            if let Some(index) = usual.iter().position(|known| obstacle.is_like(known)) {
                // Each usual obstacle excuses one: a second try at the same file may be the one that is fatal.
                usual.swap_remove(index);
            } else if gravest.is_none_or(|gravest| obstacle.doubt() < gravest.doubt()) {
                // Doubts sort with the gravest first.
                gravest = Some(obstacle);
            }
        }
        gravest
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
            Self::Limit(doubt) | Self::Machine(doubt) | Self::Sign(_, doubt) => doubt,
            Self::OriginalWrite(_) => Doubt::OriginalWrite,
            Self::BlockedWrite(_) => Doubt::BlockedWrite,
        }
    }

    /// The part of the user's originals that it is about, if any.
    pub fn original(&self) -> Option<&Path> {
        if let Self::OriginalWrite(path) = self { Some(path) } else { None }
    }

    /// Returns whether an obstacle of the control excuses this one. Nothing excuses a limit, or the machine.
    fn is_like(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Limit(_) | Self::Machine(_), _) => false,
            (Self::BlockedWrite(one), Self::BlockedWrite(other))
            | (Self::OriginalWrite(one), Self::OriginalWrite(other)) => is_same_temporary_name(one, other),
            _ => self == other,
        }
    }
}

/// Whether two paths differ at most in one number, or in one stretch of random letters.
fn is_same_temporary_name(one: &Path, other: &Path) -> bool {
    // What both begin and end with is dropped.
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
    let is_random =
        one.len() == other.len() && one.len() >= SHORTEST_RANDOM_PART && differing().all(is_letter);
    is_random || differing().all(u8::is_ascii_digit)
}

/// The obstacles that a run's notes and exit code show.
fn obstacles_in(answer: &Answer) -> Vec<Obstacle> {
    let mut obstacles = Vec::new();
    if answer.notes.contains(&Note::OutputLimit) {
        obstacles.push(Obstacle::Limit(Doubt::OutputLimit));
    }
    match answer.ending.exit {
        // A shell exits so when it cannot execute a command, or cannot find it.
        Some(126 | 127) => obstacles.push(Obstacle::Sign("exit 126 or 127", Doubt::MissingProgram)),
        Some(code) if code == 128 + libc::SIGXFSZ => obstacles.push(Obstacle::Limit(Doubt::OutputLimit)),
        _ => {}
    }
    obstacles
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
}
