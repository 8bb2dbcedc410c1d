//! Why an answer may not be the program's own.

use serde::{Deserialize, Serialize};
use strum::{IntoStaticStr, VariantArray};

use crate::Note;

/// Why an answer may not be the program's own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[derive(IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Doubt {
    /// It tried to change the user's original, and not its own copy, and was stopped.
    OriginalWrite,
    /// It was ended by a signal that neither it nor scathe sent.
    Killed,
    /// Its time ran out while it was still waiting for a core.
    Starved,
    /// It reached scathe's limit on the size of an output or a file.
    OutputLimit,
    /// It reached scathe's limit on memory, and was killed.
    MemoryLimit,
    /// It needed another program, which could not be started.
    MissingProgram,
    /// The machine had no more processes or file descriptors for it.
    Resources,
    /// Confinement stopped a write outside its scratch folder.
    BlockedWrite,
    /// The same file gave another outcome when it was run again.
    Unsteady,
    /// It mapped the bytes into memory or cloned them, so no call moved them that could have failed.
    MappedFile,
    /// It moves bytes through io_uring, where no call can be made to fail.
    IoUring,
    /// It moves bytes through `io_submit`, where no call can be made to fail.
    IoSubmit,
    /// After a failed call, it or a child of its did not end in time.
    TimedOut,
    /// Its time ran out while it was still asking the server again.
    StillAsking,
    /// The time that scathe had chosen ran out, and its last words were that it would try again.
    Retrying,
    /// A function returned something that scathe could not read in full.
    Unreadable,
    /// After a failed call its output was right, and another file that it usually leaves was missing or changed.
    SideFile,
    /// After a failed call a writer acknowledged less than usual, and left a value that is both an old and a later one.
    ValueReturns,
}

impl Doubt {
    /// Returns the name that JSON uses.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// Returns the names of some notes, and then the doubt's name unless a note has the same one.
    pub fn among_notes(doubt: Option<Self>, notes: &[Note]) -> Vec<&'static str> {
        let mut names: Vec<_> = notes.iter().map(|note| note.name()).collect();
        let added = doubt.map(Self::name).filter(|name| !names.contains(name));
        names.extend(added);
        names
    }

    /// Whether it is one of scathe's limits. A program that runs into one may well have a bug.
    pub fn is_limit(self) -> bool {
        matches!(self, Self::OutputLimit | Self::MemoryLimit)
    }
}
