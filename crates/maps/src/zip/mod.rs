//! zip and zip64, and the Office files that are built on them.

mod directory;
mod reseal;

use directory::{CENTRAL, Directory, END, LOCAL, LOCAL_SIZE, LOCATOR_SIZE, Record, ZIP64_END, ZIP64_LOCATOR};

use super::Mapper;
use super::Role::{Checksum, Header, Index, Length, Magic, Padding, Payload, Trailer};
use super::blame::{Cause, CheckKind, Codec, Content, Guard, Rules, part};
use super::cursor::{Step, Stop, require};
use super::walk::{MERGED, Walk};

pub const MAPPER: Mapper = Mapper {
    formats: &["zip", "docx", "xlsx", "pptx", "odt", "ods", "odp"],
    walk,
    reseal: Some(reseal::reseal),
    rules: &RULES,
};

const RULES: Rules = Rules {
    guards: &[
        (Guard::Fixed, &["local-magic", "central-magic", "end-magic"]),
        (Guard::Checked, &["stored-data", "deflate-data", "compressed-data", "central-crc32"]),
    ],
    part: part!("member"),
    checksum: "each zip member has a CRC-32, and the reader did not check it",
    cut: Some(Cause::reader(
        "cut short",
        "a zip file closes with its central directory, so refuse one that lacks it",
    )),
    splits_data: true,
    ..Rules::DEFAULT
};

const UNLIKE_HEADERS: Cause = Cause::contradiction(
    "a member's own header and the central directory differ on its name, method, size or CRC-32, so compare them",
);
const WRONG_COUNT: Cause = Cause::contradiction(
    "the end record counts other members than the central directory holds, so compare them",
);

const DESCRIPTOR: &[u8] = b"PK\x07\x08";
// Compression methods.
const STORED: u64 = 0;
const DEFLATED: u64 = 8;
const BZIP2: u64 = 12;
const ZSTD: u64 = 93;
const XZ: u64 = 95;
/// How many members are mapped one by one. More would not fit the map's limit on regions anyway.
const MEMBER_LIMIT: usize = 100_000;

const OFFICE_PARTS: [(&[u8], &str); 3] =
    [(b"word/document.xml", "docx"), (b"xl/workbook.xml", "xlsx"), (b"ppt/presentation.xml", "pptx")];
/// An OpenDocument file starts with a stored member that names its type.
const OPEN_DOCUMENT: &[u8] = b"mimetypeapplication/vnd.oasis.opendocument.";
const OPEN_DOCUMENT_TYPES: [(&[u8], &str); 3] =
    [(b"text", "odt"), (b"spreadsheet", "ods"), (b"presentation", "odp")];

fn walk(walk: &mut Walk) -> Step {
    let Some(directory) = Directory::find(&mut walk.file)? else {
        // A file that was cut short still has its first members.
        while walk.sees(LOCAL)? {
            walk.claim("zip");
            member(walk, None)?;
        }
        return Err(Stop::Odd("it has no central directory"));
    };
    walk.claim("zip");
    let mut members = Vec::new();
    let mut format = None;
    let mut too_many = false;
    directory.each(&mut walk.file, |file, at, record| {
        let name = file.bytes(record.name.start, record.name.end - record.name.start)?;
        if format.is_none() {
            format = office_format(name);
        }
        too_many = members.len() == MEMBER_LIMIT;
        if !too_many {
            members.push((at, record));
        }
        Ok(())
    })?;
    for (kind, name) in OPEN_DOCUMENT_TYPES {
        if walk.file.has(LOCAL_SIZE, &[OPEN_DOCUMENT, kind].concat())? {
            format = Some(name);
        }
    }
    walk.claim(format.unwrap_or("zip"));

    // Between members there may be a program that unpacks them, or a signature.
    let (gap, role) = if too_many { (MERGED, Payload) } else { ("unlisted-data", Padding) };
    if too_many {
        walk.note(&format!("members after the first {MEMBER_LIMIT} are joined as `{MERGED}`"));
    }
    members.sort_by_key(|&(at, _)| at);
    for (at, central) in members {
        walk.until(at, gap, role)?;
        member(walk, Some(&central))?;
    }
    walk.until(directory.start, gap, role)?;
    let mut count = 0;
    while walk.sees(CENTRAL)? {
        central_record(walk)?;
        count += 1;
    }
    end_records(walk, count)
}

/// The Office format whose main part has this name.
fn office_format(member_name: &[u8]) -> Option<&'static str> {
    OFFICE_PARTS.iter().find(|(part, _)| *part == member_name).map(|&(_, format)| format)
}

/// Names the next member. `central` is its record in the central directory, if there is one.
fn member(walk: &mut Walk, central: Option<&Record>) -> Step {
    let start = walk.at();
    let local = Record::local(&mut walk.file, start)?;
    walk.fields(&[
        (4, "local-magic", Magic),
        (6, "local-options", Header),
        (4, "local-mtime", Header),
        (4, "local-crc32", Checksum),
        (8, "local-sizes", Length),
        (4, "local-lengths", Length),
    ])?;
    walk.until(local.name.end, "local-name", Header)?;
    walk.until(local.end, "local-extra", Header)?;

    // With a descriptor, the local header does not state the sizes.
    require(central.is_some() || !local.has_descriptor(), "it has no central directory")?;
    let listed = central.unwrap_or(&local);
    let compressed = listed.compressed.value;
    let is_alike = local.agrees_with(listed, &mut walk.file)?;
    walk.expect_that(is_alike, UNLIKE_HEADERS);
    let name = match local.method {
        _ if local.is_encrypted() => "encrypted-data",
        STORED => "stored-data",
        DEFLATED => "deflate-data",
        _ => "compressed-data",
    };
    let data = walk.at();
    walk.take(compressed, name, Payload)?;
    if let Some(check) = check_of(listed) {
        walk.check_from(data, check);
    }
    if local.has_descriptor() {
        // The descriptor's signature is optional.
        let magic = if walk.sees(DESCRIPTOR)? { 4 } else { 0 };
        let wide = local.zip64 || compressed.max(listed.size.value) >= u64::from(u32::MAX);
        walk.take(magic, "descriptor-magic", Magic)?;
        let crc = walk.le(4, "descriptor-crc32", Checksum)?;
        walk.expect_that(crc == listed.crc.value, UNLIKE_HEADERS);
        walk.take(if wide { 16 } else { 8 }, "descriptor-sizes", Length)?;
    }
    walk.unit_from(start);
    Ok(())
}

/// The check of a member's data, if we can decode that.
fn check_of(record: &Record) -> Option<CheckKind> {
    let crc32 = record.crc.value as u32;
    let codec = match record.method {
        _ if record.is_encrypted() => return None,
        STORED => return Some(CheckKind::Crc32(crc32)),
        DEFLATED => Codec::Deflate,
        BZIP2 => Codec::Bzip2,
        ZSTD => Codec::Zstd,
        XZ => Codec::Xz,
        _ => return None,
    };
    Some(CheckKind::Decodes(
        codec,
        Content { size: Some(record.size.value), crc32: Some(crc32), xxh64: None },
    ))
}

fn central_record(walk: &mut Walk) -> Step {
    let start = walk.at();
    let record = Record::central(&mut walk.file, start)?;
    walk.fields(&[
        (4, "central-magic", Magic),
        (8, "central-options", Index),
        (4, "central-mtime", Index),
        (4, "central-crc32", Checksum),
        (8, "central-sizes", Length),
        (6, "central-lengths", Length),
        (8, "central-attributes", Index),
        (4, "central-offset", Index),
    ])?;
    walk.until(record.name.end, "central-name", Index)?;
    walk.until(record.extra_end, "central-extra", Index)?;
    walk.until(record.end, "comment", Trailer)
}

fn end_records(walk: &mut Walk, count: u64) -> Step {
    if walk.sees(ZIP64_END)? {
        // The size leaves out the 12 bytes of the signature and of the size itself.
        let size = walk.file.le(walk.at() + 4, 8)?;
        walk.take(size.saturating_add(12), "zip64-end", Trailer)?;
    }
    if walk.sees(ZIP64_LOCATOR)? {
        walk.take(LOCATOR_SIZE, "zip64-end", Trailer)?;
    }
    require(walk.sees(END)?, "the central directory does not lead to its end record")?;
    walk.fields(&[(4, "end-magic", Magic), (4, "end-disks", Trailer)])?;
    // The count for this disk comes first. All ones stand for the count in the zip64 record.
    let stated = walk.le(4, "end-entry-count", Length)? >> 16;
    walk.expect_that(stated == count & 0xffff || stated == 0xffff, WRONG_COUNT);
    walk.take(8, "end-directory-place", Index)?;
    let comment = walk.le(2, "comment-length", Length)?;
    walk.take(comment, "comment", Trailer)
}
