//! The records of a zip file. They are written here so that their size is known beforehand, and so
//! that stored members need no data descriptor, which Java's streaming reader refuses.

use std::io::{self, Write};
use std::mem;
use std::ops::RangeInclusive;

use super::zip_lock::Lock;
use crate::formats::format::LARGEST_32;

// The sizes of the records, without their names, extra fields and comments.
const LOCAL_HEADER: u64 = 30;
const CENTRAL_HEADER: u64 = 46;
const END_RECORD: u64 = 22;
const ZIP64_END_RECORD: u64 = 56;
const ZIP64_LOCATOR: u64 = 20;
/// The zip64 extra field has a header of four bytes and both sizes. In the directory it has the offset too.
const ZIP64_LOCAL_FIELD: u64 = 20;
const ZIP64_CENTRAL_FIELD: u64 = 28;
const ZIP64_FIELD_ID: u64 = 1;

// The version of the format that a reader needs: 2.0 for deflate and folders, and 4.5 for zip64.
const VERSION_DEFLATE: u64 = 20;
const VERSION_ZIP64: u64 = 45;

// Compression methods.
const STORED: u16 = 0;
const DEFLATED: u16 = 8;

// General purpose flags.
const ENCRYPTED: u64 = 1;
const UTF8_NAME: u64 = 1 << 11;

/// 2024-01-01 00:00, as MS-DOS counts.
const MODIFIED: u64 = ((2024 - 1980) << 9 | 1 << 5 | 1) << 16;
/// A regular file with mode 644.
const UNIX_MODE: u64 = 0o100_644 << 16;
/// A folder with mode 755, and MS-DOS's mark of one.
const FOLDER_MODE: u64 = 0o040_755 << 16 | 0x10;
const MADE_ON_UNIX: u64 = 3 << 8;

/// The lengths that a padding field can have, next to the zip64 field. A lock's field needs room too.
pub(crate) const SPARE_FIELD: RangeInclusive<u64> = 4..=0xffff - ZIP64_LOCAL_FIELD;

pub(crate) struct ZipEntry<'a> {
    pub(crate) name: &'a str,
    pub(crate) size: u64,
    pub(crate) crc32: u32,
    /// Its size in the archive, if it is deflated.
    pub(crate) deflated: Option<u64>,
    /// What its content is encrypted with.
    pub(crate) lock: Option<&'a Lock>,
}

impl<'a> ZipEntry<'a> {
    pub(crate) fn stored(name: &'a str, size: u64, crc32: u32) -> Self {
        Self { name, size, crc32, deflated: None, lock: None }
    }
}

/// Whether the records have the 64-bit extension. It is on for all members or for none.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum ZipWidth {
    Zip32,
    Zip64,
}

impl ZipWidth {
    pub(crate) fn for_archive(size: u64, entries: usize) -> Self {
        // One entry is kept free for padding, and the highest count itself means "see zip64".
        if size > LARGEST_32 || entries + 1 >= 0xffff { Self::Zip64 } else { Self::Zip32 }
    }

    /// What a member takes in the archive, given the bytes that are stored for it.
    pub(crate) fn entry_bytes(self, name: &str, stored: u64) -> u64 {
        LOCAL_HEADER
            + name.len() as u64
            + self.if_zip64(ZIP64_LOCAL_FIELD)
            + stored
            + self.listing_bytes(name)
    }

    /// What a member takes in the central directory alone.
    pub(crate) fn listing_bytes(self, name: &str) -> u64 {
        CENTRAL_HEADER + name.len() as u64 + self.if_zip64(ZIP64_CENTRAL_FIELD)
    }

    /// What the records at the end take, without the comment.
    pub(crate) fn end_bytes(self) -> u64 {
        END_RECORD + self.if_zip64(ZIP64_END_RECORD + ZIP64_LOCATOR)
    }

    fn if_zip64(self, bytes: u64) -> u64 {
        if self == Self::Zip64 { bytes } else { 0 }
    }

    fn version(self) -> u64 {
        if self == Self::Zip64 { VERSION_ZIP64 } else { VERSION_DEFLATE }
    }

    /// A value for a field of 32 bits. Under zip64 it is the mark that says to look elsewhere.
    fn narrow(self, value: u64) -> u64 {
        if self == Self::Zip64 { u64::MAX } else { value }
    }

    fn extra_field(self, values: &[u64]) -> Vec<u8> {
        if self == Self::Zip32 {
            return Vec::new();
        }
        let mut field = pack(&[(ZIP64_FIELD_ID, 2), (8 * values.len() as u64, 2)]);
        field.extend(values.iter().flat_map(|value| value.to_le_bytes()));
        field
    }
}

pub(crate) struct ZipWriter<'a> {
    out: &'a mut dyn Write,
    width: ZipWidth,
    offset: u64,
    entries: u64,
    directory: Vec<u8>,
    spare_field: Vec<u8>,
}

impl<'a> ZipWriter<'a> {
    pub(crate) fn new(out: &'a mut dyn Write, width: ZipWidth) -> Self {
        Self { out, width, offset: 0, entries: 0, directory: Vec::new(), spare_field: Vec::new() }
    }

    /// For an archive that other bytes precede.
    pub(crate) fn starting_at(self, offset: u64) -> Self {
        Self { offset, ..self }
    }

    /// Lengthens the next member's own header by an extra field that readers skip. It takes
    /// `SPARE_FIELD.start()` bytes besides `content`.
    pub(crate) fn pad_next_header(&mut self, content: &[u8]) {
        self.spare_field = [b"Pd", &pack(&[(content.len() as u64, 2)])[..], content].concat();
    }

    pub(crate) fn add(
        &mut self,
        entry: &ZipEntry,
        content: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> io::Result<()> {
        let width = self.width;
        let name = entry.name.as_bytes();
        let stored = entry.deflated.unwrap_or(entry.size) + entry.lock.map_or(0, Lock::added_to_content);
        let method = if entry.deflated.is_some() { DEFLATED } else { STORED };
        let name_flag = if name.is_ascii() { 0 } else { UTF8_NAME };
        let lock_flag = if entry.lock.is_some() { ENCRYPTED } else { 0 };
        let lock_field = entry.lock.map(|lock| lock.extra_field(method)).unwrap_or_default();

        // The local header and the central one share this run of fields.
        let description = pack(&[
            (width.version(), 2),
            (name_flag | lock_flag, 2),
            (entry.lock.map_or(method, |lock| lock.method(method)).into(), 2),
            (MODIFIED, 4),
            (entry.crc32.into(), 4),
            (width.narrow(stored), 4),
            (width.narrow(entry.size), 4),
            (name.len() as u64, 2),
        ]);
        let extra =
            [width.extra_field(&[entry.size, stored]), lock_field.clone(), mem::take(&mut self.spare_field)]
                .concat();
        let header =
            [b"PK\x03\x04", &description[..], &pack(&[(extra.len() as u64, 2)]), name, &extra].concat();
        self.out.write_all(&header)?;
        content(self.out)?;

        let extra = [width.extra_field(&[entry.size, stored, self.offset]), lock_field].concat();
        let mode = if name.ends_with(b"/") { FOLDER_MODE } else { UNIX_MODE };
        let made_by = pack(&[(MADE_ON_UNIX | width.version(), 2)]);
        // The six zeros are the comment's length, the disk's number and the internal attributes.
        let place = pack(&[(extra.len() as u64, 2), (0, 6), (mode, 4), (width.narrow(self.offset), 4)]);
        self.directory.extend([b"PK\x01\x02", &made_by[..], &description, &place, name, &extra].concat());
        self.offset += header.len() as u64 + stored;
        self.entries += 1;
        Ok(())
    }

    pub(crate) fn finish(self, comment: &[u8]) -> io::Result<()> {
        let Self { out, width, offset, entries, directory, .. } = self;
        let length = directory.len() as u64;
        out.write_all(&directory)?;
        if width == ZipWidth::Zip64 {
            out.write_all(b"PK\x06\x06")?;
            out.write_all(&pack(&[
                (ZIP64_END_RECORD - 12, 8), // the size of the rest of this record
                (MADE_ON_UNIX | VERSION_ZIP64, 2),
                (VERSION_ZIP64, 2),
                (0, 8), // the numbers of this disk and of the directory's
                (entries, 8),
                (entries, 8),
                (length, 8),
                (offset, 8),
            ]))?;
            // The locator has the disk and the offset of that record, and the number of disks.
            out.write_all(b"PK\x06\x07")?;
            out.write_all(&pack(&[(0, 4), (offset + length, 8), (1, 4)]))?;
        }

        let [entries, length, offset] = [entries, length, offset].map(|value| width.narrow(value));
        out.write_all(b"PK\x05\x06")?;
        out.write_all(&pack(&[
            (0, 4),       // the numbers of this disk and of the directory's
            (entries, 2), // on this disk
            (entries, 2), // in all
            (length, 4),
            (offset, 4),
            (comment.len() as u64, 2),
        ]))?;
        out.write_all(comment)
    }
}

/// Little-endian fields, each as a value and its width in bytes.
fn pack(fields: &[(u64, usize)]) -> Vec<u8> {
    fields.iter().flat_map(|(value, bytes)| value.to_le_bytes().into_iter().take(*bytes)).collect()
}
