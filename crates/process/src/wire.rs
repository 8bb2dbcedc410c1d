//! What an executor and its supervisor say to each other: one JSON line each way.

use std::collections::BTreeSet;
use std::io::{self, BufRead, Write};
use std::time::Duration;

use scathe_evidence::durability::{FailingStep, Node};
use scathe_evidence::{Doubt, Ending, FailingCall, Limits, Text};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::sent_signals::SentSignals;
use crate::syscalls::Scope;

/// The executor's first message, which holds for all the runs of one supervisor.
#[derive(Serialize, Deserialize)]
pub struct Setup {
    pub scratch: Text,
    pub executable: Text,
    pub limits: Limits,
    /// Whether the reader may write only to its scratch folder.
    pub confine: bool,
    /// The absolute paths of the user's files that nothing may change, confined or not.
    pub originals: Vec<Text>,
    /// Whether the time that a run waits for a core is added to its timeout.
    pub excuses_waiting: bool,
    /// Whether every run is followed by ptrace, to learn which of its calls fail.
    pub notes_failures: bool,
    /// Whether the reader's streams are pipes, and not the files that catch them.
    pub pipes: bool,
    /// Whether each sync returns at once.
    pub skips_syncs: bool,
    /// The calls that are stopped for the tracer, so that they can fail or be recorded. `None` if there is no tracer.
    pub traced: Option<Scope>,
}

/// The supervisor's answer to [`Setup`].
#[derive(Serialize, Deserialize)]
pub struct Ready {
    /// Whether Landlock holds the reader at all.
    pub restricted: bool,
    /// Whether Landlock stops every kind of write.
    pub confined: bool,
    /// Whether a listener or a tracer sees the reader's calls.
    pub listens: bool,
}

/// What an executor asks of its supervisor.
#[derive(Serialize, Deserialize)]
pub enum Order {
    /// Start a process and wait for its end.
    Run { arguments: Vec<Text>, stdin: Option<Text> },
    /// Start a server, and then a process that is its client.
    Serve { server: Serving, arguments: Vec<Text> },
    /// Run a case in a copy of the snapshot.
    Fork(Fork),
    /// Put a file to the warm worker, which is started if there is none or if `fresh` is set. Its
    /// arguments can be long, and are sent only when they change.
    Ask { arguments: Option<Vec<Text>>, path: Text, fresh: bool },
    /// Trace the next order in this way. It gets no reply of its own.
    Trace(Tracing),
    /// Watch the next order as a writer. It gets no reply of its own.
    Record(Recording),
    /// Show the next order another time, and end it if it takes longer than this. It gets no reply of its own.
    ShiftClock { within: Duration },
}

/// How to run a server for one case.
#[derive(Serialize, Deserialize)]
pub struct Serving {
    pub server: Command,
    /// The port that it must listen on. With none, any socket will do.
    pub port: Option<u16>,
    /// What succeeds once it may be asked.
    pub ready: Option<Command>,
    /// How long it is left alone before its client starts.
    pub loading: Duration,
    /// What reads from it, once the client has succeeded.
    pub last: Option<Command>,
}

/// A program other than the supervisor's usual one.
#[derive(Serialize, Deserialize)]
pub struct Command {
    pub executable: Text,
    pub arguments: Vec<Text>,
}

/// What became of a server.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Served {
    /// Whether it never became ready, so that no client ran.
    pub is_down: bool,
    /// How [`Serving::last`] ended, if it ran.
    pub last: Option<Ending>,
}

/// What a snapshot is taken of. One supervisor is always given the same.
#[derive(Serialize, Deserialize)]
pub struct Fork {
    pub arguments: Vec<Text>,
    /// The subject's names in the working folder.
    pub inputs: Vec<Text>,
    /// A shorter start-up is not worth a snapshot.
    pub least_start_up: Duration,
}

/// What to watch in one run, and what to make fail.
#[derive(Default, Serialize, Deserialize)]
pub struct Tracing {
    /// The call, with the path of its file. An amount of output is in bytes.
    pub failing: Option<(FailingCall, Text)>,
    pub output: Output,
    /// The names in the working folder that are no output.
    pub inputs: Vec<Text>,
}

/// How to watch a writer.
#[derive(Clone, Serialize, Deserialize)]
pub struct Recording {
    /// The folder under test.
    pub folder: Text,
    /// The number of each thing in it, by its path from there. The folder's own path is empty.
    pub nodes: Vec<(Text, Node)>,
    /// The number of the first thing that is made.
    pub next_node: Node,
    /// A call on it that is to fail.
    pub failing: Option<FailingStep>,
    /// Whether the run lasts until the program's children have ended too.
    pub waits_for_children: bool,
    /// Whether no rename or link leads from `TMPDIR` to the folder.
    pub tmpdir_elsewhere: bool,
}

/// Where the reader writes its output.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub enum Output {
    /// It returns it, and writes nothing itself.
    #[default]
    Nowhere,
    Stdout,
    /// To files in its working folder.
    Files,
}

/// What came of an order to run a case.
#[derive(Serialize, Deserialize)]
#[expect(clippy::large_enum_variant, reason = "nearly every reply is the large one")]
pub enum Reply {
    Ran(Ran),
    NotStarted {
        why: String,
        stderr_bytes: u64,
    },
    /// The case has no answer, and needs a fresh process for this reason.
    NoSnapshot(String),
}

/// What the supervisor saw of one run.
#[derive(Default, Serialize, Deserialize)]
pub struct Ran {
    pub ending: Ending,
    pub over_memory: bool,
    /// Whether its time ran out while it mostly waited for a core.
    #[serde(default, skip_serializing_if = "is_default")]
    pub starved: bool,
    /// Whether a signal from outside ended it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub killed: bool,
    /// The signals that its own processes sent.
    #[serde(default, skip_serializing_if = "is_default")]
    pub sent: SentSignals,
    /// `None` unless its calls were all followed.
    #[serde(default, skip_serializing_if = "is_default")]
    pub failures: Option<Failures>,
    pub peak_memory: u64,
    pub micros: u64,
    pub stdout: Captured,
    pub stderr: Captured,
    #[serde(default, skip_serializing_if = "is_default")]
    pub writes: Writes,
    #[serde(default, skip_serializing_if = "is_default")]
    pub remarks: Remarks,
    #[serde(default, skip_serializing_if = "is_default")]
    pub trace: Trace,
    #[serde(default, skip_serializing_if = "is_default")]
    pub served: Option<Served>,
    /// Why the tracer could not do its work, with the remedy.
    pub untraceable: Option<String>,
}

/// Parts with their default value are left out. They would be most of the usual reply.
fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// What the tracer saw of one run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Trace {
    /// Whether the call that was to fail was made.
    pub fired: bool,
    /// The bytes that were written to the output.
    pub written: u64,
    /// A way in which the program got at the bytes that the failing call is about, with no call that could fail.
    pub bypass: Option<Doubt>,
    /// Whether a writer made more calls, or wrote more bytes, than a record may hold.
    pub overflowed: bool,
    /// Whether the program was shown another time, wherever it asked.
    pub saw_other_time: bool,
    /// In a run with no failing call: the first reads from the working folder, each with the path of its file there.
    pub reads: Vec<(Text, std::ops::Range<u64>)>,
    /// In such a run: how often each call is made on the output.
    pub output_calls: std::collections::BTreeMap<scathe_evidence::OutputCall, u64>,
    /// And how much had been written when each of its files was begun.
    pub file_starts: Vec<u64>,
}

/// What the kernel refused a run.
#[derive(Default, PartialEq, Serialize, Deserialize)]
pub struct Failures {
    /// Each `errno` that a call returned.
    pub errors: BTreeSet<i32>,
    pub could_not_fork: bool,
    /// Whether every try to start some program failed.
    pub could_not_execute: bool,
    /// The names that it looked for in vain, and did not start from another folder.
    pub not_found: BTreeSet<String>,
    /// Whether it loaded any Python code.
    pub ran_python: bool,
    /// The signals that its processes were given, or died of.
    pub received: SentSignals,
    /// The signals, of any sort, that ended one of its children.
    pub fatal: BTreeSet<i32>,
}

/// How much of a stream's file is this case's.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Captured {
    pub bytes: u64,
    /// Whether the reader wrote more than the limit.
    pub overflowed: bool,
}

/// What the reader tried to write.
#[derive(Default, PartialEq, Serialize, Deserialize)]
pub struct Writes {
    /// Whether some of it went unseen.
    pub unknown: bool,
    /// Whether it changed anything in the working folder.
    pub in_scratch: bool,
    /// The paths below the working folder that it may have changed. There may be more if `overflowed`.
    pub touched: Vec<Text>,
    pub overflowed: bool,
    pub used_shared_memory: bool,
    /// The size of the largest file that it wrote and then removed.
    pub largest_removed: u64,
    /// Whether the scratch disk was full when it removed a file.
    pub filled_the_disk: bool,
    /// What confinement kept it from changing.
    pub blocked: Vec<Text>,
    /// The user's originals, or parts of them, that it was kept from changing.
    pub at_originals: Vec<Text>,
}

impl Writes {
    /// The record of a run whose writes nothing watched.
    pub fn unseen() -> Self {
        Self { unknown: true, ..Self::default() }
    }

    /// Adds what the same process tried earlier.
    #[cfg(target_arch = "x86_64")]
    pub fn add_earlier(&mut self, earlier: &Self) {
        self.unknown |= earlier.unknown;
        self.in_scratch |= earlier.in_scratch;
        self.overflowed |= earlier.overflowed;
        self.filled_the_disk |= earlier.filled_the_disk;
        self.largest_removed = self.largest_removed.max(earlier.largest_removed);
        self.touched.splice(..0, earlier.touched.iter().cloned());
        self.blocked.splice(..0, earlier.blocked.iter().cloned());
        self.at_originals.splice(..0, earlier.at_originals.iter().cloned());
    }

    /// All paths that the reader may have changed, if they are known.
    pub fn all_touched(&self) -> Option<&[Text]> {
        if self.unknown || self.overflowed { None } else { Some(&self.touched) }
    }
}

/// What a warm worker may add to its answer.
#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Remarks {
    /// The function returned `None`.
    pub none: bool,
    /// It ended as a command does, and so returned nothing at all.
    pub exited: bool,
    /// Why its result cannot be read in full.
    pub unreadable: Option<String>,
    /// How many bytes of output it wrote to the start of the stream's file.
    pub streamed: Option<u64>,
    /// The output could not be written.
    pub unwritten: bool,
}

/// The supervisor's own failure, as an `errno`. It stands in place of any message, and is the last.
pub type Failure = i32;

/// Writes a message as one line, in one call.
pub fn send(out: &mut impl Write, message: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    out.write_all(&line)
}

/// Reads the next message. Fails once the other side has closed its end.
pub fn receive<T: DeserializeOwned>(input: &mut impl BufRead) -> io::Result<T> {
    let mut line = Vec::new();
    if input.read_until(b'\n', &mut line)? == 0 {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    Ok(serde_json::from_slice(&line)?)
}
