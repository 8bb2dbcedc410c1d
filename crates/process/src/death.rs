//! Tells a program that died from one that refused, where both end with an exit code.

use std::io;

use scathe_evidence::{Extent, Note};

use crate::signs::{self, Shown, Sign};

/// A Rust program that panics exits with this code.
const PANIC_EXIT: i32 = 101;

/// The signals of a crash.
pub(crate) const FAULTS: [i32; 5] = [libc::SIGILL, libc::SIGABRT, libc::SIGBUS, libc::SIGFPE, libc::SIGSEGV];

/// Returns the notes for a panic, a sanitizer's report, or a signal behind a shell. A note may be there twice.
pub(crate) fn notes(exit: Option<i32>, stderr: &str, signs: &[Shown]) -> Vec<Note> {
    let mut notes = Vec::new();
    for shown in signs {
        match shown.sign {
            Sign::Panic => notes.push(Note::Panic),
            Sign::Sanitizer => notes.push(Note::Sanitizer),
            Sign::ChildCrashed => notes.push(Note::SignalThroughShell),
            _ => {}
        }
    }
    // A panic's message may be hidden or reworded. But cargo, for one, uses the same code for an ordinary error.
    if exit == Some(PANIC_EXIT) && (stderr.is_empty() || stderr.contains("panic") || stderr.contains("crash"))
    {
        notes.push(Note::Panic);
    }
    notes
}

/// After `2>&1`, a sanitizer's report or a panic is the last thing on stdout.
pub(crate) fn notes_on_stdout(stdout: &Extent) -> io::Result<Vec<Note>> {
    const SEARCHED: u64 = 8 << 10;
    if stdout.len == 0 {
        return Ok(Vec::new());
    }
    let end = stdout.read(stdout.len.saturating_sub(SEARCHED), SEARCHED)?;
    let mut found = Vec::new();
    // Most failures leave data there, which is not worth decoding.
    if signs::may_tell_of_death(&end) {
        let text = String::from_utf8_lossy(&end);
        found = notes(None, &text, &signs::find(&text));
    }
    // A shell's words may follow data that was cut off in mid-line.
    let end = end.trim_ascii_end();
    let last_line = &end[memchr::memrchr(b'\n', end).map_or(0, |at| at + 1)..];
    if signs::names_crash_signal(last_line) {
        found.push(Note::SignalThroughShell);
    }
    Ok(found)
}

/// The signal of a crash that a wrapper may have passed on as this exit code. A program may as well have chosen it.
///
/// A shell exits with 128 plus the number. Python's `subprocess` gives its negative, which wraps around at 256.
pub(crate) fn signal_behind(exit: i32) -> Option<i32> {
    FAULTS.into_iter().find(|signal| exit == 128 + signal || exit == 256 - signal)
}

/// What an exit code means by the conventions of Rust and of shells.
pub(crate) fn note_by_convention(exit: i32) -> Option<Note> {
    if exit == PANIC_EXIT {
        Some(Note::Panic)
    } else {
        FAULTS.contains(&(exit - 128)).then_some(Note::SignalThroughShell)
    }
}

#[cfg(test)]
mod tests {
    use Note::*;

    use super::*;

    #[test]
    fn a_runtime_that_reports_a_death_is_believed() {
        for (exit, stderr, expected) in [
            (1, "\nthread 'main' (4711) panicked at src/main.rs:2:5:\n", Panic),
            (0, "thread '<unnamed>' panicked at 'boom', src/lib.rs:1:1\n", Panic),
            (101, "", Panic),
            (101, "read had a problem and crashed.\n", Panic),
            (2, "panic: runtime error: index out of range\n\ngoroutine 1 [running]:\n", Panic),
            (1, "==12==ERROR: AddressSanitizer: heap-buffer-overflow on address\n", Sanitizer),
            (0, "read.c:7:12: runtime error: signed integer overflow\n", Sanitizer),
            (1, "Aborted\n", SignalThroughShell),
            (1, "Segmentation fault (core dumped)\n", SignalThroughShell),
            (1, "bash: line 1:  4711 Segmentation fault      ./read a\n", SignalThroughShell),
            (1, "run.sh: line 3: 14711 Floating point exception(core dumped) ./read a\n", SignalThroughShell),
            (125, "xargs: ./read: terminated by signal 11\n", SignalThroughShell),
        ] {
            assert_eq!(notes(Some(exit), stderr, &signs::find(stderr)), [expected], "{stderr}");
        }
    }

    #[test]
    fn a_refusal_that_only_holds_the_words_is_no_death() {
        for (exit, stderr) in [
            (101, "error: failed to parse manifest at `Cargo.toml`\n"),
            (101, "bad checksum\n"),
            (1, "bad record: the crowd panicked at noon\n"),
            (1, "line 7 is cut short: kernel: Segmentation fault\n"),
            (1, "Aborted!\n"),
            (1, "Aborted: the checksum differs\n"),
            (1, "read: runtime error: the checksum differs\n"),
            (1, "a.txt:1:2: runtime error: invalid data\n"),
            (1, "HtmlSanitizer: the markup is not allowed\n"),
            (128, "fatal: loose object is corrupt\n"),
        ] {
            assert_eq!(notes(Some(exit), stderr, &signs::find(stderr)), [], "{stderr}");
        }
    }
}
