//! Reads the records of a zip file, naming nothing.

use std::ops::Range;

use memchr::memmem;

use crate::cursor::{Cursor, Step, require};

pub const LOCAL: &[u8] = b"PK\x03\x04";
pub const CENTRAL: &[u8] = b"PK\x01\x02";
pub const END: &[u8] = b"PK\x05\x06";
pub const ZIP64_END: &[u8] = b"PK\x06\x06";
pub const ZIP64_LOCATOR: &[u8] = b"PK\x06\x07";

// The sizes of the records, without their names, extra fields and comments.
pub const LOCAL_SIZE: u64 = 30;
const CENTRAL_SIZE: u64 = 46;
const END_SIZE: u64 = 22;
pub const LOCATOR_SIZE: u64 = 20;
const ZIP64_END_SIZE: u64 = 56;
const MAX_COMMENT: u64 = 0xffff;

// The offsets of fields in each record.
const LOCAL_FLAGS_AT: u64 = 6;
const CENTRAL_FLAGS_AT: u64 = 8;
const CENTRAL_COMMENT_LENGTH_AT: u64 = 32;
const CENTRAL_OFFSET_AT: u64 = 42;
const END_DIRECTORY_SIZE_AT: u64 = 12;
const END_DIRECTORY_OFFSET_AT: u64 = 16;
const ZIP64_DIRECTORY_SIZE_AT: u64 = 40;
const ZIP64_DIRECTORY_OFFSET_AT: u64 = 48;

// General purpose flags.
const IS_ENCRYPTED: u64 = 1;
const HAS_DESCRIPTOR: u64 = 8;

const ZIP64_EXTRA_ID: u64 = 1;
/// A field of this value has its real value in the zip64 extra field.
const SEE_ZIP64: u64 = 0xffff_ffff;

/// A little-endian number, and where it is stored.
#[derive(Clone, Copy)]
pub struct Field {
    pub at: u64,
    pub width: u64,
    pub value: u64,
}

/// What a local header or a central record says of a member.
pub struct Record {
    flags: u64,
    pub method: u64,
    pub crc: Field,
    pub compressed: Field,
    pub size: Field,
    /// Where the local header is, from the start of the archive. Only central records have it.
    pub offset: Option<Field>,
    pub zip64: bool,
    pub name: Range<u64>,
    pub extra_end: u64,
    pub end: u64,
}

impl Record {
    pub fn local(file: &mut Cursor, at: u64) -> Step<Self> {
        require(file.has(at, LOCAL)?, "a member is not where the central directory says")?;
        Self::read(file, at + LOCAL_FLAGS_AT, at + LOCAL_SIZE, None)
    }

    pub fn central(file: &mut Cursor, at: u64) -> Step<Self> {
        let offset = field(file, at + CENTRAL_OFFSET_AT, 4)?;
        let record = Self::read(file, at + CENTRAL_FLAGS_AT, at + CENTRAL_SIZE, Some(offset))?;
        Ok(Self { end: record.end + file.le(at + CENTRAL_COMMENT_LENGTH_AT, 2)?, ..record })
    }

    /// Both kinds of record hold the same run of fields, from the flags at `at` on.
    fn read(file: &mut Cursor, at: u64, name_at: u64, offset: Option<Field>) -> Step<Self> {
        let flags = file.le(at, 2)?;
        let method = file.le(at + 2, 2)?;
        let crc = field(file, at + 8, 4)?;
        let compressed = field(file, at + 12, 4)?;
        let size = field(file, at + 16, 4)?;
        let name_length = file.le(at + 20, 2)?;
        let extra_length = file.le(at + 22, 2)?;

        let name = name_at..name_at + name_length;
        let end = name.end + extra_length;
        let zip64_at = find_zip64_values(file, name.end..end)?;
        let zip64 = zip64_at.is_some();
        let mut record =
            Self { flags, method, crc, compressed, size, offset, zip64, name, extra_end: end, end };

        // The zip64 field holds only the values that did not fit, in this order.
        if let Some(mut at) = zip64_at {
            let fields = [Some(&mut record.size), Some(&mut record.compressed), record.offset.as_mut()];
            for narrow in fields.into_iter().flatten().filter(|narrow| narrow.value == SEE_ZIP64) {
                *narrow = field(file, at, 8)?;
                at += 8;
            }
        }
        Ok(record)
    }

    /// Whether a local header says of its member what the `central` record does.
    pub fn agrees_with(&self, central: &Self, file: &mut Cursor) -> Step<bool> {
        let numbers = |record: &Self| [record.crc.value, record.compressed.value, record.size.value];
        let name = file.bytes(self.name.start, self.name.end - self.name.start)?.to_vec();
        Ok(self.method == central.method
            && (self.has_descriptor() || numbers(self) == numbers(central))
            && file.bytes(central.name.start, central.name.end - central.name.start)? == name)
    }

    pub fn is_encrypted(&self) -> bool {
        self.flags & IS_ENCRYPTED != 0
    }

    /// Whether the checksum and sizes follow the data.
    pub fn has_descriptor(&self) -> bool {
        self.flags & HAS_DESCRIPTOR != 0
    }
}

/// The offset of the values in the zip64 extra field, if a record has one. Each extra field starts with two bytes of
/// id and two of length.
fn find_zip64_values(file: &mut Cursor, extras: Range<u64>) -> Step<Option<u64>> {
    let mut at = extras.start;
    while at + 4 <= extras.end {
        if file.le(at, 2)? == ZIP64_EXTRA_ID {
            return Ok(Some(at + 4));
        }
        at += 4 + file.le(at + 2, 2)?;
    }
    Ok(None)
}

fn field(file: &mut Cursor, at: u64, width: u64) -> Step<Field> {
    Ok(Field { at, width, value: file.le(at, width)? })
}

/// The central directory.
pub struct Directory {
    pub start: u64,
    /// The size of whatever was put before the archive, which its offsets do not count.
    prefix: u64,
}

impl Directory {
    pub fn find(file: &mut Cursor) -> Step<Option<Self>> {
        // The end record may be followed by a comment, but seldom is.
        for span in [END_SIZE, END_SIZE + MAX_COMMENT] {
            let from = file.len.saturating_sub(span);
            let candidates: Vec<usize> = memmem::rfind_iter(file.up_to(from, span)?, END).collect();
            for index in candidates {
                if let Some(directory) = Self::ending_at(file, from + index as u64)? {
                    return Ok(Some(directory));
                }
            }
        }
        Ok(None)
    }

    /// The directory that an end record at `at` describes, if one is really there.
    fn ending_at(file: &mut Cursor, at: u64) -> Step<Option<Self>> {
        if at + END_SIZE > file.len {
            return Ok(None);
        }
        let mut end = at;
        let mut size = file.le(at + END_DIRECTORY_SIZE_AT, 4)?;
        let mut offset = file.le(at + END_DIRECTORY_OFFSET_AT, 4)?;
        if let Some(zip64_end) = at.checked_sub(LOCATOR_SIZE + ZIP64_END_SIZE)
            && file.has(at - LOCATOR_SIZE, ZIP64_LOCATOR)?
            && file.has(zip64_end, ZIP64_END)?
        {
            end = zip64_end;
            size = file.le(zip64_end + ZIP64_DIRECTORY_SIZE_AT, 8)?;
            offset = file.le(zip64_end + ZIP64_DIRECTORY_OFFSET_AT, 8)?;
        }

        // The directory is found from its end, since its stated offset leaves out any prefix.
        let Some(start) = end.checked_sub(size).filter(|&start| start >= offset) else { return Ok(None) };
        // An end record with no members may be a chance match, so accept it only at the start of the file.
        if start > 0 && !file.has(start, CENTRAL)? {
            return Ok(None);
        }
        Ok(Some(Self { start, prefix: start - offset }))
    }

    /// Shows each central record to `visit`, with the position of its member in the file.
    pub fn each(&self, file: &mut Cursor, mut visit: impl FnMut(&mut Cursor, u64, Record) -> Step) -> Step {
        let mut at = self.start;
        while file.has(at, CENTRAL)? {
            let record = Record::central(file, at)?;
            at = record.end;
            visit(file, record.offset.map_or(0, |offset| offset.value).saturating_add(self.prefix), record)?;
        }
        Ok(())
    }
}
