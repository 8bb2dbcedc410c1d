//! The checks that a file holds for its own bytes. A walker notes them, and they are made only when blame asks.

use std::io;
use std::ops::Range;

use super::decode::{self, Codec, Content};
use super::sums;
use crate::cursor::{Cursor, Step, Stop};

/// One check, and the bytes that it reads.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Check {
    pub bytes: Range<u64>,
    pub kind: CheckKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CheckKind {
    /// The bytes have this CRC-32.
    Crc32(u32),
    /// They end with FLAC's CRC-16 of the rest.
    Crc16,
    /// They end with HDF5's Fletcher-32 of the rest.
    Fletcher32,
    /// They end with HDF5's lookup3 hash of the rest.
    Lookup3,
    /// They hold their own lookup3 hash at this offset, where it counts as zeros.
    Lookup3Within(u64),
    /// They end with the two sums of SQLite's checksum VFS.
    SqlitePage,
    /// They decode, with any checksums of the codec's own, and give this content.
    Decodes(Codec, Content),
    /// They are PNG chunks whose data, after this many bytes of each, is one zlib stream.
    PngStream(u64),
}

/// What a check comes to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Checked {
    Holds,
    WrongSum,
    /// The data decodes to another size than the file states.
    WrongSize,
    Undecodable,
    /// The check needs more memory or time than is spent on it, or something that the file does not hold.
    Unknown,
}

impl CheckKind {
    pub const fn decodes(codec: Codec) -> Self {
        Self::Decodes(codec, Content::ANY)
    }

    pub fn is_costly(self) -> bool {
        matches!(self, Self::Decodes(..) | Self::PngStream(_))
    }
}

impl Check {
    /// Makes the check on a file.
    pub fn make(&self, file: &mut Cursor) -> io::Result<Checked> {
        match self.try_to_make(file) {
            Ok(checked) => Ok(checked),
            Err(Stop::Io(error)) => Err(error),
            Err(Stop::Odd(_) | Stop::Limit(_)) => Ok(Checked::Unknown),
        }
    }

    fn try_to_make(&self, file: &mut Cursor) -> Step<Checked> {
        let bytes = self.bytes.clone();
        let holds = match self.kind {
            CheckKind::Decodes(codec, content) => return decode::check(file, vec![bytes], codec, content),
            CheckKind::PngStream(skip) => {
                let pieces = crate::png::pieces_of_stream(file, bytes, skip)?;
                return decode::check(file, pieces, Codec::Zlib, Content::ANY);
            }
            CheckKind::Crc32(stored) => sums::crc32(file, bytes)? == stored,
            CheckKind::Crc16 => sums::crc16_holds(file, bytes)?,
            CheckKind::Fletcher32 => sums::fletcher32_holds(file, bytes)?,
            CheckKind::Lookup3 => sums::lookup3_holds(file, bytes, None)?,
            CheckKind::Lookup3Within(at) => sums::lookup3_holds(file, bytes, Some(at))?,
            CheckKind::SqlitePage => sums::sqlite_page_holds(file, bytes)?,
        };
        Ok(if holds { Checked::Holds } else { Checked::WrongSum })
    }
}
