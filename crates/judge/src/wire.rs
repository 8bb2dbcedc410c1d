//! What an executor and its supervisor say to each other: one JSON line each way.

use std::io::{self, BufRead, Write};

use scathe_evidence::{Ending, Limits, Text};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// The first message.
#[derive(Serialize, Deserialize)]
pub struct Setup {
    pub scratch: Text,
    pub executable: Text,
    pub limits: Limits,
    pub confine: bool,
    /// Whether the reader's streams are pipes, and not the files that catch them.
    pub pipes: bool,
}

/// The answer to it.
#[derive(Serialize, Deserialize)]
pub struct Ready {
    /// Whether Landlock holds the reader at all.
    pub restricted: bool,
    /// Whether it stops every kind of write.
    pub confined: bool,
}

#[derive(Serialize, Deserialize)]
pub enum Order {
    /// Start a process and wait for its end.
    Run { arguments: Vec<Text>, stdin: Option<Text> },
    /// Put a file to the warm worker, which is started if there is none or if `fresh` is set. Its
    /// arguments can be long, and are sent only when they change.
    Ask { arguments: Option<Vec<Text>>, path: Text, fresh: bool },
}

#[derive(Serialize, Deserialize)]
pub enum Reply {
    Ran(Ran),
    NotStarted { why: String, stderr_bytes: u64 },
}

#[derive(Default, Serialize, Deserialize)]
pub struct Ran {
    pub ending: Ending,
    pub over_memory: bool,
    pub peak_memory: u64,
    pub micros: u64,
    pub stdout: Captured,
    pub stderr: Captured,
    pub writes: Writes,
    pub remarks: Remarks,
}

/// How much of a stream's file is this case's.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Captured {
    pub bytes: u64,
    /// Whether the reader wrote more than the limit.
    pub overflowed: bool,
}

/// What the reader tried to write.
#[derive(Default, Serialize, Deserialize)]
pub struct Writes {
    /// Whether some of it went unseen.
    pub unknown: bool,
    pub in_scratch: bool,
    pub used_shared_memory: bool,
    /// The size of the largest file that it wrote and then removed.
    pub largest_removed: u64,
    /// Whether the scratch disk was full when it removed a file.
    pub filled_the_disk: bool,
    /// What confinement kept it from changing.
    pub blocked: Vec<Text>,
}

/// What a warm worker may add to its answer.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Remarks {
    /// The function returned `None`.
    pub none: bool,
    /// Why its result cannot be read in full.
    pub unreadable: Option<String>,
    /// How many bytes of output it wrote to the start of the stream's file.
    pub streamed: Option<u64>,
    /// The output could not be written.
    pub unwritten: bool,
}

/// The supervisor's own failure, as an `errno`. It stands in place of any message, and is the last.
pub type Failure = i32;

pub fn send(out: &mut impl Write, message: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    out.write_all(&line)
}

pub fn receive<T: DeserializeOwned>(input: &mut impl BufRead) -> io::Result<T> {
    let mut line = Vec::new();
    if input.read_until(b'\n', &mut line)? == 0 {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    Ok(serde_json::from_slice(&line)?)
}
