//! The one table of what a program's stderr can show.
//!
//! These are rules of thumb. A sign of trouble only tells where to look, and `complaint.rs` checks it against the kernel.

use std::sync::LazyLock;

use libc::{SIGKILL, SIGTERM};
use regex::Regex;

use self::Shape::{Line, Words};

/// The first line of a Python traceback.
pub const TRACEBACK: &str = "Traceback (most recent call last)";

/// What some words on stderr stand for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sign {
    /// An exception that nothing caught.
    Traceback,
    /// A Rust or Go panic.
    Panic,
    /// A sanitizer's report.
    Sanitizer,
    /// A shell or a wrapper says that a child died of a fault, or aborted.
    ChildCrashed,
    /// That death was an abort.
    Aborted,
    /// The program was refused memory.
    FailedAllocation,
    /// It did not find a file.
    MissingFile,
    /// It complains of the machine or of scathe's limits, and not of its input.
    Complaint(Trouble),
}

/// What a program complains of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the table gives the words for each")]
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

/// How a sign is written.
enum Shape {
    /// These words, anywhere.
    Words(&'static str),
    /// A line that holds the words and matches the pattern. A reader may quote data that holds the bare words.
    Line(&'static str, &'static str),
}

/// The words are in English, since programs run in the C locale.
const SIGNS: &[(Shape, Sign)] = &[
    // Python, Java and Node.
    (Words(TRACEBACK), Sign::Traceback),
    (Words("Exception in thread \""), Sign::Traceback),
    (Words("\nNode.js v"), Sign::Traceback),
    // Rust and Go.
    (Line("panicked at ", r"^(thread '.*' (\([0-9]+\) )?)?panicked at "), Sign::Panic),
    (Line("goroutine ", r"^goroutine [0-9]+ .*\[.*\]:$"), Sign::Panic),
    (Line("Sanitizer:", r"^(==[0-9]+==)?(ERROR|WARNING|SUMMARY): [A-Za-z]+Sanitizer:"), Sign::Sanitizer),
    (
        Line(
            "runtime error: ",
            r"\.(c|cc|cpp|cxx|C|h|hh|hpp|hxx|inc|inl|ipp|tcc|m|mm|y|l):[0-9]+:[0-9]+: runtime error: ",
        ),
        Sign::Sanitizer,
    ),
    // What a shell calls each signal of a crash.
    (Line("Segmentation fault", SHELL_REPORT), Sign::ChildCrashed),
    (Line("Bus error", SHELL_REPORT), Sign::ChildCrashed),
    (Line("Illegal instruction", SHELL_REPORT), Sign::ChildCrashed),
    (Line("Floating point exception", SHELL_REPORT), Sign::ChildCrashed),
    (Line("Aborted", SHELL_REPORT), Sign::ChildCrashed),
    // xargs, time and tar, and then Python's subprocess.
    (Line(" signal ", r"(terminated by|died with) signal (4|6|7|8|11)$"), Sign::ChildCrashed),
    (Line("died with <Signals.", r"died with <Signals\.SIG(ILL|ABRT|BUS|FPE|SEGV):"), Sign::ChildCrashed),
    (Words("Aborted"), Sign::Aborted),
    (Words("SIGABRT"), Sign::Aborted),
    (Words("signal 6"), Sign::Aborted),
    // Python, Rust and C++.
    (Words("MemoryError"), Sign::FailedAllocation),
    (Words("memory allocation of"), Sign::FailedAllocation),
    (Words("std::bad_alloc"), Sign::FailedAllocation),
    (Words("No such file"), Sign::MissingFile),
    (Words("File too large"), Sign::Complaint(Trouble::FileSize)),
    (Words("file too large"), Sign::Complaint(Trouble::FileSize)),
    (Words("File size limit exceeded"), Sign::Complaint(Trouble::FileSize)),
    (Words(": command not found"), Sign::Complaint(Trouble::MissingProgram)),
    (Words("Cannot exec"), Sign::Complaint(Trouble::MissingProgram)),
    (Words("executable file not found"), Sign::Complaint(Trouble::MissingProgram)),
    (Words("Cannot run program"), Sign::Complaint(Trouble::MissingProgram)),
    (Words(" in _execute_child\n"), Sign::Complaint(Trouble::MissingProgram)),
    (Words("error while loading shared libraries"), Sign::Complaint(Trouble::MissingProgram)),
    (Words("ModuleNotFoundError: No module named"), Sign::Complaint(Trouble::MissingModule)),
    (Words("Too many open files"), Sign::Complaint(Trouble::OpenFiles)),
    (Words("too many open files"), Sign::Complaint(Trouble::OpenFiles)),
    (Words("Cannot fork"), Sign::Complaint(Trouble::Processes)),
    (Words("fork: retry"), Sign::Complaint(Trouble::Processes)),
    (Words("can't start new thread"), Sign::Complaint(Trouble::Processes)),
    (Words("Permission denied"), Sign::Complaint(Trouble::Denied)),
    (Words("permission denied"), Sign::Complaint(Trouble::Denied)),
    (Words("EACCES"), Sign::Complaint(Trouble::Denied)),
    (Words("cross-device link"), Sign::Complaint(Trouble::Denied)),
    (Words("No space left"), Sign::Complaint(Trouble::FullDisk)),
    (Words("no space left"), Sign::Complaint(Trouble::FullDisk)),
    (Words("Disk quota exceeded"), Sign::Complaint(Trouble::Quota)),
    (Words("disk quota exceeded"), Sign::Complaint(Trouble::Quota)),
    (Words("died with <Signals.SIGKILL"), Sign::Complaint(Trouble::ChildKilled(SIGKILL))),
    (Words("died with <Signals.SIGTERM"), Sign::Complaint(Trouble::ChildKilled(SIGTERM))),
    (Words("terminated by signal 9\n"), Sign::Complaint(Trouble::ChildKilled(SIGKILL))),
    (Words("terminated by signal 15\n"), Sign::Complaint(Trouble::ChildKilled(SIGTERM))),
    // dash writes `script: 3: name: not found`. The line number tells that from a reader's own "not found".
    (
        Line("not found", r"^([^:]|:[^ ])*: [0-9]+: (.*: )?not found\r?$"),
        Sign::Complaint(Trouble::MissingProgram),
    ),
    // dash prints the bare word, and bash pads it into a column.
    (Line("Killed", r"^Killed\r?$| Killed  "), Sign::Complaint(Trouble::ChildKilled(SIGKILL))),
    (Line("Terminated", r"^Terminated\r?$| Terminated  "), Sign::Complaint(Trouble::ChildKilled(SIGTERM))),
];

/// dash prints a signal's bare name. bash puts a process id before it, and the command after.
const SHELL_REPORT: &str = r"^((.*: line [0-9]+:)? +[0-9]+ )?(Segmentation fault|Bus error|Illegal instruction|Floating point exception|Aborted)( *\(core dumped\).*|  .*)?$";

/// The pattern of each row that has one. Most runs print none of the words, and never compile them.
static PATTERNS: LazyLock<Vec<Option<Regex>>> =
    LazyLock::new(|| SIGNS.iter().map(|(shape, _)| shape.pattern()).collect());

/// A sign, where some text first shows it.
pub struct Shown<'a> {
    pub sign: Sign,
    /// The words of its row in the table.
    pub words: &'static str,
    pub line: &'a str,
}

/// Finds the signs in some text. A sign may come more than once, in different words.
pub fn find(text: &str) -> Vec<Shown<'_>> {
    let mut shown = Vec::new();
    if text.is_empty() {
        return shown;
    }
    for (row, &(ref shape, sign)) in SIGNS.iter().enumerate() {
        let (Words(words) | Line(words, _)) = *shape;
        if !text.contains(words) {
            continue;
        }
        let mut lines = text.split_inclusive('\n').filter(|line| line.contains(words));
        let line = match shape {
            Words(_) => Some(lines.next().unwrap_or_default()),
            Line(..) => lines.find(|line| {
                PATTERNS[row].as_ref().is_some_and(|pattern| pattern.is_match(line.trim_end_matches('\n')))
            }),
        };
        shown.extend(line.map(|line| Shown { sign, words, line }));
    }
    shown
}

/// Whether some text shows a sign.
pub fn shows(text: &str, sign: Sign) -> bool {
    find(text).iter().any(|shown| shown.sign == sign)
}

/// Whether some bytes hold the words of a panic or a sanitizer's report. It is cheaper than [`find`], and less sure.
pub fn may_tell_of_death(bytes: &[u8]) -> bool {
    SIGNS.iter().any(|&(Words(words) | Line(words, _), sign)| {
        matches!(sign, Sign::Panic | Sign::Sanitizer) && holds(bytes, words)
    })
}

/// Whether some bytes hold a shell's name for the signal of a crash, anywhere.
pub fn names_crash_signal(bytes: &[u8]) -> bool {
    SIGNS.iter().any(|(shape, _)| matches!(*shape, Line(words, SHELL_REPORT) if holds(bytes, words)))
}

fn holds(bytes: &[u8], words: &str) -> bool {
    memchr::memmem::find(bytes, words.as_bytes()).is_some()
}

impl Shape {
    #[expect(clippy::expect_used, reason = "the patterns are fixed, and tested below")]
    fn pattern(&self) -> Option<Regex> {
        match self {
            Words(_) => None,
            Line(_, pattern) => Some(Regex::new(pattern).expect("the patterns are valid")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shells_own_words_count_and_a_readers_do_not() {
        for (trouble, own, quoted) in [
            (Trouble::MissingProgram, "./reader: 3: salvage: not found\n", "reader: chunk 3: not found\n"),
            (Trouble::ChildKilled(SIGKILL), "Killed\n", "bad record: Killed in action\n"),
            (
                Trouble::ChildKilled(SIGTERM),
                "run: line 1:  71 Terminated      ./read\n",
                "Terminated: bad sum\n",
            ),
        ] {
            assert!(shows(own, Sign::Complaint(trouble)), "{own}");
            assert!(find(quoted).is_empty(), "{quoted}");
        }
    }
}
