//! Reads the records of a zip file, naming nothing.

use std::ops::Range;

use memchr::memmem;

use crate::cursor::{Cursor, Step, require};

pub const LOCAL: &[u8] = b"PK\x03\x04";
pub const CENTRAL: &[u8] = b"PK\x01\x02";
pub const END: &[u8] = b"PK\x05\x06";
pub const ZIP64_END: &[u8] = b"PK\x06\x06";
pub const ZIP64_LOCATOR: &[u8] = b"PK\x06\x07";

const END_SIZE: u64 = 22;
const LOCATOR_SIZE: u64 = 20;
const ZIP64_END_SIZE: u64 = 56;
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
    pub flags: u64,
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
        Self::read(file, at + 6, at + 30, None)
    }

    pub fn central(file: &mut Cursor, at: u64) -> Step<Self> {
        let offset = field(file, at + 42, 4)?;
        let record = Self::read(file, at + 8, at + 46, Some(offset))?;
        Ok(Self { end: record.end + file.le(at + 32, 2)?, ..record })
    }

    /// Both kinds of record hold the same run of fields, from the flags at `at` on.
    fn read(file: &mut Cursor, at: u64, name_at: u64, offset: Option<Field>) -> Step<Self> {
        let flags = file.le(at, 2)?;
        let method = file.le(at + 2, 2)?;
        let crc = field(file, at + 8, 4)?;
        let compressed = field(file, at + 12, 4)?;
        let size = field(file, at + 16, 4)?;
        let name = name_at..name_at + file.le(at + 20, 2)?;
        let end = name.end + file.le(at + 22, 2)?;
        let mut extra = name.end;
        let mut record =
            Self { flags, method, crc, compressed, size, offset, zip64: false, name, extra_end: end, end };
        while extra + 4 <= end && !record.zip64 {
            record.zip64 = file.le(extra, 2)? == 1;
            extra += 4 + if record.zip64 { 0 } else { file.le(extra + 2, 2)? };
        }
        let fields = [Some(&mut record.size), Some(&mut record.compressed), record.offset.as_mut()];
        for narrow in fields.into_iter().flatten().filter(|narrow| record.zip64 && narrow.value == SEE_ZIP64)
        {
            *narrow = field(file, extra, 8)?;
            extra += 8;
        }
        Ok(record)
    }

    /// Whether the checksum and sizes follow the data.
    pub fn has_descriptor(&self) -> bool {
        self.flags & 8 != 0
    }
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
        for span in [END_SIZE, END_SIZE + 0xffff] {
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

    fn ending_at(file: &mut Cursor, at: u64) -> Step<Option<Self>> {
        if at + END_SIZE > file.len {
            return Ok(None);
        }
        let mut end = at;
        let mut size = file.le(at + 12, 4)?;
        let mut offset = file.le(at + 16, 4)?;
        if let Some(wide) = at.checked_sub(LOCATOR_SIZE + ZIP64_END_SIZE)
            && file.has(at - LOCATOR_SIZE, ZIP64_LOCATOR)?
            && file.has(wide, ZIP64_END)?
        {
            end = wide;
            size = file.le(wide + 40, 8)?;
            offset = file.le(wide + 48, 8)?;
        }
        let Some(start) = end.checked_sub(size).filter(|&start| start >= offset) else { return Ok(None) };
        // An end record with no members may be a chance match, so accept it only at the start of the file.
        Ok((start == 0 || file.has(start, CENTRAL)?).then_some(Self { start, prefix: start - offset }))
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
