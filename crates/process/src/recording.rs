//! What the tracer records of a writer: each call that changed something in its working folder.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::Path;

use scathe_evidence::durability::{Call, Node};
use scathe_evidence::{Extent, Text};
use serde::{Deserialize, Serialize};

/// Something that happened in a run.
#[derive(Debug, Serialize, Deserialize)]
#[expect(missing_docs, reason = "each variant's line names its fields")]
pub enum Event {
    /// A call succeeded.
    Call(Call),
    /// A server sent its client a message.
    Reply,
    /// The first call was made to fail. It was about this path.
    Fired(Text),
    /// A write that was made to fail left out `len` bytes at `offset`. They start at `from` in [`Recorded::written`].
    Unwritten { node: Node, offset: u64, len: u64, from: u64 },
    /// A sync or a close was made to fail, so what was not yet synced of this file never reaches the disk.
    PagesLost(Node),
    /// It made a `call` whose effect no record can hold, perhaps on a known `path`.
    Unrecorded { call: String, path: Option<Text> },
    /// A child of this name did not end.
    LeftRunning(Text),
}

/// The record of one run. It is valid until the executor's next.
#[derive(Debug)]
pub struct Recorded {
    pub(crate) events: File,
    /// The bytes of all its writes.
    pub written: File,
    /// What it printed.
    pub printed: Extent,
}

impl Recorded {
    /// The events, in order.
    pub fn events(&self) -> impl Iterator<Item = io::Result<Event>> {
        BufReader::new(&self.events).lines().map(|line| Ok(serde_json::from_str(&line?)?))
    }
}

/// Returns a link's text with `{}` for the absolute path of the folder under test, which each copy has another of.
pub fn portable_link(text: &Path, top: &Path) -> Text {
    match text.strip_prefix(top) {
        Ok(inside) => Text::from(&Path::new("{}").join(inside)),
        Err(_) => text.into(),
    }
}
