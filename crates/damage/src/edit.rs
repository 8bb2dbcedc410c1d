//! An edit: an offset, the number of bytes removed there, and what is inserted.

/// One change to a file. The edits of one step are sorted, do not overlap, and all count their offsets
/// in the file as it was before the step.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Edit {
    /// Where the change starts.
    pub offset: u64,
    /// How many bytes go.
    pub remove: u64,
    /// What takes their place.
    pub insert: Insert,
}

/// Inserted bytes, described rather than held, so that an edit is small whatever it does.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "each variant's line names its fields")]
pub enum Insert {
    /// Nothing.
    Nothing,
    /// These bytes.
    Bytes(Vec<u8>),
    /// The removed bytes, each XORed with a mask.
    Xor(u8),
    /// `len` times `byte`.
    Fill { byte: u8, len: u64 },
    /// The first `len` bytes of [`Noise`](crate::Noise) from `seed`.
    Noise { seed: u64, len: u64 },
    /// `len` bytes of the file itself, starting at `from`.
    Copy { from: u64, len: u64 },
    /// `len` bytes of the donor, starting at `from`.
    Donor { from: u64, len: u64 },
    /// The removed bytes with their line ends converted.
    LineEnds(LineEnd),
}

/// What a text-mode transfer turns line ends into.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LineEnd {
    /// Every LF gets a CR before it.
    Crlf,
    /// Every CR before an LF goes.
    Lf,
}

impl Edit {
    /// Writes `bytes` over those at `offset`.
    pub fn overwrite(offset: u64, bytes: impl Into<Vec<u8>>) -> Self {
        let bytes = bytes.into();
        Self { offset, remove: bytes.len() as u64, insert: Insert::Bytes(bytes) }
    }
}
