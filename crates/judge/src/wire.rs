//! What a judge and its supervisor say to each other: one JSON line each way.

use std::io::{self, BufRead, Write};

use scathe_evidence::{Ending, Limits, Text};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// The first message.
#[derive(Serialize, Deserialize)]
pub struct Setup {
    pub scratch: Text,
    /// The folder of the files that catch the streams, which may be `scratch`.
    pub streams: Text,
    pub executable: Text,
    pub limits: Limits,
    pub confine: bool,
}

/// The answer to it.
#[derive(Serialize, Deserialize)]
pub struct Ready {
    pub confined: bool,
}

#[derive(Serialize, Deserialize)]
pub enum Order {
    /// Start a process and wait for its end.
    Run { arguments: Vec<Text>, stdin: Option<Text> },
    /// Put a file to the warm worker, which is started if there is none or if `fresh` is set.
    Ask { arguments: Vec<Text>, path: Text, fresh: bool },
}

#[derive(Serialize, Deserialize)]
pub enum Reply {
    Ran(Ran),
    NotStarted(String),
}

#[derive(Default, Serialize, Deserialize)]
pub struct Ran {
    pub ending: Ending,
    pub over_memory: bool,
    pub peak_memory: u64,
    pub micros: u64,
}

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
