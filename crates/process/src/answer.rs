//! The facts of one run of a process, and the notes that its stderr gives away.

use std::io;
use std::time::Duration;

use scathe_evidence::{Ending, Extent, Memory, Note};

use crate::signs::{Shown, Sign, shows};

/// How much of each end of stderr is searched for notes.
const SEARCHED: u64 = 16 << 10;

/// How much of each end of a stream is quoted in a message.
const QUOTED: u64 = 700;

/// What a process did. The streams are valid until the executor runs again.
#[derive(Clone, Debug)]
pub struct Answer {
    /// How it ended.
    pub ending: Ending,
    /// Its stdout, or what it wrote to `{out}`. A folder there is listed with its files' contents.
    pub output: Extent,
    /// Its stdout; for a warm worker, its output.
    pub stdout: Extent,
    /// Its stderr.
    pub stderr: Extent,
    /// Its stdout and stderr before its secrets were masked in the streams above. Match these, and never store them.
    pub unmasked: [Extent; 2],
    /// Sorted and distinct. Notes that need a control to compare with are the job's to add.
    pub notes: Vec<Note>,
    /// Wall time. It is not evidence, and only serves to derive a time-out.
    pub elapsed: Duration,
    /// The most memory seen in use, in bytes; 0 for a run that was too short to sample.
    pub peak_memory: u64,
}

impl Answer {
    /// The first and last lines of stderr, to quote in a message.
    pub fn stderr_excerpt(&self) -> String {
        excerpt(&self.stderr)
    }

    /// Whether a wrapper's words or exit code say that its child aborted.
    pub fn tells_of_abort(&self) -> bool {
        self.ending.exit.and_then(crate::death::signal_behind) == Some(libc::SIGABRT)
            || shows(&self.stderr_excerpt(), Sign::Aborted)
    }

    /// Adds the notes that its ending and the searched part of its stderr give away.
    pub(crate) fn add_notes(&mut self, stderr: &str, signs: &[Shown], memory: Memory) {
        for shown in signs {
            match (shown.sign, memory) {
                (Sign::Traceback, _) => self.notes.push(Note::Traceback),
                // The limit on memory in use refuses no allocation. The supervisor kills instead, and says so.
                (Sign::FailedAllocation, Memory::AddressSpace(_)) => self.notes.push(Note::MemoryLimit),
                _ => {}
            }
        }

        let Ending { exit, signal, .. } = self.ending;
        self.notes.extend(crate::death::notes(exit, stderr, signs));
        if signal == Some(libc::SIGXFSZ) {
            self.notes.push(Note::OutputLimit);
        }
        self.notes.sort_unstable();
        self.notes.dedup();
    }
}

/// The part of stderr that is searched for messages.
pub(crate) fn searched_stderr(stderr: &Extent) -> io::Result<String> {
    Ok(String::from_utf8_lossy(&ends(stderr, SEARCHED)?).into_owned())
}

/// All of a short stream, or both ends of a long one.
fn ends(stream: &Extent, each: u64) -> io::Result<Vec<u8>> {
    if stream.len <= 2 * each {
        return stream.read(0, stream.len);
    }
    Ok([stream.read(0, each)?, b"\n...\n".into(), stream.read(stream.len - each, each)?].concat())
}

/// A stream's ends, indented under a message.
pub(crate) fn excerpt(stream: &Extent) -> String {
    let ends = ends(stream, QUOTED).unwrap_or_default();
    String::from_utf8_lossy(&ends).trim_end().lines().map(|line| format!("\n    {line}")).collect()
}
