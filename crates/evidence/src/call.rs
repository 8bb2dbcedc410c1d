//! A system call that is made to fail.

use serde::{Deserialize, Serialize};

/// A call that fails. With `lasting` it fails from then on, and otherwise once.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
#[expect(missing_docs, reason = "each variant's line names its fields")]
pub enum FailingCall {
    /// A read that reaches byte `at` of the file fails with EIO.
    Read { at: u64, lasting: bool },
    /// The first read that would go on past byte `at` of the file ends with it.
    ShortRead { at: u64 },
    /// The first read that reaches byte `at` of the file fails with EINTR.
    InterruptedRead { at: u64 },
    /// Listing the folder fails with EIO, `after` it has given this many names.
    List { after: u64, lasting: bool },
    /// Opening the file fails with EIO.
    Open { lasting: bool },
    /// Asking by its path whether the file exists, or what it is, fails with EIO.
    Stat { lasting: bool },
    /// The disk is full `after` some of the output: a write is cut short there, and the next fails with ENOSPC.
    Write { after: Amount, lasting: bool },
    /// Making a file of the output fails with ENOSPC.
    Create { lasting: bool },
    /// Giving a file of the output another name, by a rename or a link, fails with ENOSPC.
    Rename { lasting: bool },
    /// A change to the output that writes no bytes fails with EIO. `of` says which.
    Change { of: OutputChange, lasting: bool },
    /// Closing the output fails with EIO, and the second half of what was not yet synced is lost.
    Close,
    /// Syncing the output fails with EIO, with the same loss.
    Sync,
}

/// What shapes an output, besides its writes and its files' names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum OutputChange {
    /// Setting a file's length, or reserving or freeing a stretch of it.
    Length,
    /// Making a folder.
    Folder,
    /// Making a symbolic link.
    Symlink,
}

/// A part of the output. The plan is frozen before the control shows how much there is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Amount {
    /// This many bytes.
    Bytes(u64),
    /// All but this many bytes.
    AllBut(u64),
    /// This share of the bytes.
    Percent(u64),
}

impl FailingCall {
    /// The byte of the file that a failing read is aimed at.
    pub fn read_offset(self) -> Option<u64> {
        match self {
            Self::Read { at, .. } | Self::ShortRead { at } | Self::InterruptedRead { at } => Some(at),
            _ => None,
        }
    }

    /// Whether it may be about a folder of the subject.
    pub fn suits_folders(self) -> bool {
        matches!(self, Self::List { .. } | Self::Open { .. } | Self::Stat { .. })
    }

    /// Whether it is about the output, and not about a file of the subject.
    pub fn is_of_output(self) -> bool {
        matches!(
            self,
            Self::Write { .. }
                | Self::Create { .. }
                | Self::Rename { .. }
                | Self::Change { .. }
                | Self::Close
                | Self::Sync
        )
    }
}

impl Amount {
    /// Returns the amount in bytes, given that the whole output has `written` bytes.
    pub fn of(self, written: u64) -> u64 {
        match self {
            Self::Bytes(bytes) => bytes,
            Self::AllBut(bytes) => written.saturating_sub(bytes),
            Self::Percent(percent) => written.saturating_mul(percent) / 100,
        }
    }
}
