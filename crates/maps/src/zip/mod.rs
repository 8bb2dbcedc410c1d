//! zip and zip64, and the Office files that are built on them.

mod directory;
mod reseal;

use directory::{CENTRAL, Directory, END, LOCAL, LOCAL_SIZE, LOCATOR_SIZE, Record, ZIP64_END, ZIP64_LOCATOR};

use super::Mapper;
use super::Role::{Checksum, Header, Index, Length, Magic, Padding, Payload, Trailer};
use super::blame::{Cause, Guard, Rules, part};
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
        // The local headers and the central directory repeat each other.
        (
            Guard::Stated,
            &[
                "local-name",
                "local-lengths",
                "central-name",
                "central-sizes",
                "central-lengths",
                "central-offset",
                "end-entry-count",
                "end-directory-place",
            ],
        ),
    ],
    part: part!("member"),
    checksum: "each zip member has a CRC-32, and the reader did not check it",
    cut: Some(Cause::reader(
        "cut short",
        "a zip file closes with its central directory, so refuse one that lacks it",
    )),
    ..Rules::DEFAULT
};

const DESCRIPTOR: &[u8] = b"PK\x07\x08";
// Compression methods.
const STORED: u64 = 0;
const DEFLATED: u64 = 8;
/// How many members are mapped one by one. More would not fit the map's limit on regions anyway.
const MEMBER_LIMIT: usize = 100_000;

const OFFICE_PARTS: [(&[u8], &str); 3] =
    [(b"word/document.xml", "docx"), (b"xl/workbook.xml", "xlsx"), (b"ppt/presentation.xml", "pptx")];
/// An OpenDocument file starts with a stored member that names its type.
const OPEN_DOCUMENT: &[u8] = b"mimetypeapplication/vnd.oasis.opendocument.";
const OPEN_DOCUMENT_TYPES: [(&[u8], &str); 3] =
    [(b"text", "odt"), (b"spreadsheet", "ods"), (b"presentation", "odp")];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Sizes {
    compressed: u64,
    uncompressed: u64,
}

impl Sizes {
    fn of(record: &Record) -> Self {
        Self { compressed: record.compressed.value, uncompressed: record.size.value }
    }
}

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
            members.push((at, Sizes::of(&record)));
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
    members.sort_unstable();
    for (at, sizes) in members {
        walk.until(at, gap, role)?;
        member(walk, Some(sizes))?;
    }
    walk.until(directory.start, gap, role)?;
    while walk.sees(CENTRAL)? {
        central_record(walk)?;
    }
    walk.guard_from(Guard::Counted, directory.start);
    end_records(walk)
}

/// The Office format whose main part has this name.
fn office_format(member_name: &[u8]) -> Option<&'static str> {
    OFFICE_PARTS.iter().find(|(part, _)| *part == member_name).map(|&(_, format)| format)
}

/// Names the next member. `sizes` come from the central directory, if there is one.
fn member(walk: &mut Walk, sizes: Option<Sizes>) -> Step {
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
    require(sizes.is_some() || !local.has_descriptor(), "it has no central directory")?;
    let Sizes { compressed, uncompressed } = sizes.unwrap_or(Sizes::of(&local));
    let name = match local.method {
        _ if local.is_encrypted() => "encrypted-data",
        STORED => "stored-data",
        DEFLATED => "deflate-data",
        _ => "compressed-data",
    };
    walk.take(compressed, name, Payload)?;
    if local.has_descriptor() {
        // The descriptor's signature is optional.
        let magic = if walk.sees(DESCRIPTOR)? { 4 } else { 0 };
        let wide = local.zip64 || compressed.max(uncompressed) >= u64::from(u32::MAX);
        walk.fields(&[
            (magic, "descriptor-magic", Magic),
            (4, "descriptor-crc32", Checksum),
            (if wide { 16 } else { 8 }, "descriptor-sizes", Length),
        ])?;
    }
    walk.unit_from(start);
    walk.guard_from(Guard::Counted, start);
    walk.guard_from(Guard::Ordered, start);
    Ok(())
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

fn end_records(walk: &mut Walk) -> Step {
    if walk.sees(ZIP64_END)? {
        // The size leaves out the 12 bytes of the signature and of the size itself.
        let size = walk.file.le(walk.at() + 4, 8)?;
        walk.take(size.saturating_add(12), "zip64-end", Trailer)?;
    }
    if walk.sees(ZIP64_LOCATOR)? {
        walk.take(LOCATOR_SIZE, "zip64-end", Trailer)?;
    }
    require(walk.sees(END)?, "the central directory does not lead to its end record")?;
    walk.fields(&[
        (4, "end-magic", Magic),
        (4, "end-disks", Trailer),
        (4, "end-entry-count", Length),
        (8, "end-directory-place", Index),
    ])?;
    let comment = walk.le(2, "comment-length", Length)?;
    walk.take(comment, "comment", Trailer)
}
