//! What the tracer records of a writer: each call that changed something in its working folder.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::Path;

use scathe_evidence::{EntryKind, Text};
use serde::{Deserialize, Serialize};

use crate::layout::{EVENTS, WRITTEN};

/// A call that succeeded. Paths start at the working folder.
#[derive(Debug, Serialize, Deserialize)]
pub enum Event {
    /// It made something new.
    Make(Text, EntryKind),
    /// It gave the file at the first path the second path as a further name.
    Link(Text, Text),
    /// It took a name away.
    Remove(Text),
    /// It moved what was at the first path to the second.
    Rename(Text, Text),
    /// It exchanged what was at the two paths.
    Exchange(Text, Text),
    /// It wrote to a file.
    Write {
        /// The file.
        path: Text,
        /// Where in the file.
        offset: u64,
        /// How many bytes.
        len: u64,
        /// Where they are in [`Recorded::written`].
        from: u64,
    },
    /// It set a file's length.
    Truncate(Text, u64),
    /// It synced a file or a folder.
    Sync(Text),
    /// It synced the whole disk.
    SyncAll,
    /// It closed its last descriptor of a file that it had written to.
    Close(Text),
    /// It printed this many line ends.
    Print(u64),
    /// It mapped a file so that stores to memory change it.
    Map(Text),
}

/// The record of one run.
#[derive(Debug)]
pub struct Recorded {
    events: File,
    /// The bytes of all its writes.
    pub written: File,
}

impl Recorded {
    pub(crate) fn open(scratch: &Path) -> io::Result<Self> {
        Ok(Self { events: File::open(scratch.join(EVENTS))?, written: File::open(scratch.join(WRITTEN))? })
    }

    /// The calls, in order.
    pub fn events(&self) -> impl Iterator<Item = io::Result<Event>> {
        BufReader::new(&self.events).lines().map(|line| Ok(serde_json::from_str(&line?)?))
    }
}
