//! A system call that is made to fail.

use serde::{Deserialize, Serialize};

/// A call that fails. With `lasting` it fails from then on, and otherwise once.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
#[expect(missing_docs, reason = "each variant's line names its fields")]
pub enum FailingCall {
    /// A read that reaches byte `at` of the file fails with EIO, `after` so many that did have succeeded.
    Read {
        at: u64,
        lasting: bool,
        #[serde(default, skip_serializing_if = "crate::is_zero")]
        after: u64,
    },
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
    /// Closing the output fails with EIO, and the second half of what was not yet synced is lost.
    Close,
    /// Syncing the output fails with EIO, with the same loss.
    Sync,
    /// A `call` on the output fails, `after` so many like it have succeeded. New plans have this for the four above.
    Output { call: OutputCall, after: u64, lasting: bool },
}

/// A call that shapes the output, other than a write. Unless it says otherwise, it fails with EIO.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum OutputCall {
    /// Making a file, which fails with ENOSPC.
    Create,
    /// Giving a file another name, by a rename or a link, which fails with ENOSPC.
    Rename,
    /// Setting a file's length, or reserving or freeing a stretch of it.
    Length,
    /// Making a folder.
    Folder,
    /// Making a symbolic link.
    Symlink,
    /// Reading a file back.
    Reread,
    /// Closing a file. The second half of what was not yet synced is lost.
    Close,
    /// Syncing a file, with the same loss.
    Sync,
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
        matches!(self, Self::Write { .. }) || self.output_call().is_some()
    }

    /// The call on the output, how many like it succeed first, and whether it is lasting.
    pub fn output_call(self) -> Option<(OutputCall, u64, bool)> {
        match self {
            Self::Create { lasting } => Some((OutputCall::Create, 0, lasting)),
            Self::Rename { lasting } => Some((OutputCall::Rename, 0, lasting)),
            Self::Close => Some((OutputCall::Close, 0, false)),
            Self::Sync => Some((OutputCall::Sync, 0, false)),
            Self::Output { call, after, lasting } => Some((call, after, lasting)),
            _ => None,
        }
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
