//! A file's named byte ranges, found from its content.
//!
//! Each format is walked from front to back, so its regions tile the file by construction. The walkers are
//! our own because decoders hide where each field lies, and give up on the odd files that matter here.

mod arrow;
mod avro;
mod blame;
mod bmp;
mod bzip2;
mod codec;
mod cram;
mod cursor;
mod flac;
mod gguf;
mod gif;
mod gzip;
mod hdf5;
mod inflate;
mod isobmff;
mod jpeg;
mod layout;
mod lz4;
mod netcdf;
mod npy;
mod orc;
mod parquet;
mod pdf;
mod png;
mod repair;
mod riff;
mod safetensors;
mod skippable;
mod sqlite;
mod stream;
mod tar;
mod texture;
mod tiff;
mod wal;
mod walk;
mod xz;
mod zip;
mod zstd;

use std::io;
use std::ops::Range;

use scathe_damage::{Edit, Source};

use blame::Rules;
pub use blame::{Blame, Cause, Survey};
use cursor::{Cursor, Step, Stop};
use repair::Repair;
pub use stream::{ANSWER, END_MARK, Provider};
use walk::{Walk, Walked};

/// The names of the causes in which a reader stops where its format tells it to.
pub const SPECIFIED_STOPS: [&str; 3] =
    [wal::RECOVERY.name, wal::MAPPER.rules.part.cut_between, tar::AFTER_THE_END.name];

/// How one family of formats is mapped.
struct Mapper {
    /// Every name that `walk` may claim.
    formats: &'static [&'static str],
    /// Maps the file, or returns without a claim if the file is of another format.
    walk: fn(&mut Walk) -> Step,
    reseal: Option<Reseal>,
    rules: &'static Rules,
}

/// Repairs the checksums over a changed range. `Stop::Odd` means that the file cannot be made valid.
type Reseal = fn(&Map, &mut Cursor, Range<u64>) -> Step<Repair>;

/// Tried in order. tar is first, since it starts with a file's name, which may look like any magic number.
/// zip is last, since it is found from its end, whatever comes before.
const MAPPERS: &[Mapper] = &[
    tar::MAPPER,
    gzip::MAPPER,
    zstd::MAPPER,
    lz4::MAPPER,
    xz::MAPPER,
    bzip2::MAPPER,
    png::MAPPER,
    jpeg::MAPPER,
    gif::MAPPER,
    bmp::MAPPER,
    riff::MAPPER,
    isobmff::MAPPER,
    pdf::MAPPER,
    sqlite::MAPPER,
    parquet::MAPPER,
    wal::MAPPER,
    npy::MAPPER,
    gguf::MAPPER,
    arrow::MAPPER,
    avro::MAPPER,
    orc::MAPPER,
    netcdf::MAPPER,
    cram::MAPPER,
    flac::MAPPER,
    tiff::MAPPER,
    safetensors::MAPPER,
    hdf5::MAPPER,
    stream::MARKED,
    stream::PLAIN,
    zip::MAPPER,
];

/// The structure of one file.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Map {
    /// The format's short name, such as `gzip`, or `unknown`.
    pub format: &'static str,
    /// Non-empty and sorted. Together they tile the file exactly.
    pub regions: Vec<Region>,
    /// Whole frames, members, blocks, chunks or pages: what can be dropped, repeated or swapped. Sorted and
    /// disjoint.
    pub units: Vec<Range<u64>>,
    /// The bytes that a checksum covers. Sorted and disjoint.
    pub checked: Vec<Range<u64>>,
    /// The word for the part, such as `member`, of which the format allows several and this file has only one.
    pub lone_part: Option<&'static str>,
    /// Why the map is less exact than usual, if it is.
    pub note: Option<String>,
}

/// A named byte range.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Region {
    /// The first byte.
    pub start: u64,
    /// One past the last byte.
    pub end: u64,
    /// The kind of region, such as `crc32`. It repeats from frame to frame, always with the same role.
    pub name: &'static str,
    /// What the bytes are for.
    pub role: Role,
}

/// What a region is for, in words that all formats share.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Role {
    /// Fixed bytes that mark a format or a part of it.
    Magic,
    /// Fields that describe the content.
    Header,
    /// A size or a count.
    Length,
    /// The content.
    Payload,
    /// A check on other bytes.
    Checksum,
    /// Where to find other parts.
    Index,
    /// Bytes without meaning.
    Padding,
    /// What closes a file or a frame.
    Trailer,
}

impl Role {
    /// Every role.
    pub const ALL: [Self; 8] = [
        Self::Magic,
        Self::Header,
        Self::Length,
        Self::Payload,
        Self::Checksum,
        Self::Index,
        Self::Padding,
        Self::Trailer,
    ];

    /// The word that users see and type.
    pub fn name(self) -> &'static str {
        match self {
            Self::Magic => "magic",
            Self::Header => "header",
            Self::Length => "length",
            Self::Payload => "payload",
            Self::Checksum => "checksum",
            Self::Index => "index",
            Self::Padding => "padding",
            Self::Trailer => "trailer",
        }
    }
}

/// All the regions of one name, taken together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Total {
    /// The name that they share.
    pub name: &'static str,
    /// Their role.
    pub role: Role,
    /// How many there are.
    pub count: u64,
    /// Their combined size.
    pub bytes: u64,
}

impl Map {
    /// One total for each name, in order of first appearance.
    pub fn totals(&self) -> Vec<Total> {
        let mut totals: Vec<Total> = Vec::new();
        for &Region { start, end, name, role } in &self.regions {
            match totals.iter_mut().find(|total| total.name == name) {
                Some(total) => {
                    total.count += 1;
                    total.bytes += end - start;
                }
                None => totals.push(Total { name, role, count: 1, bytes: end - start }),
            }
        }
        totals
    }

    /// The regions that share a byte with `range`.
    pub fn overlapping(&self, range: &Range<u64>) -> &[Region] {
        let rest = &self.regions[self.regions.partition_point(|region| region.end <= range.start)..];
        &rest[..rest.partition_point(|region| !range.is_empty() && region.start < range.end)]
    }

    /// Whether some of the file is divided by its bytes alone, for want of a mapper that follows it.
    pub fn is_vague(&self) -> bool {
        self.regions.iter().any(|region| matches!(region.name, "body" | "tail" | "trailing-data"))
    }

    fn mapper(&self) -> Option<&'static Mapper> {
        MAPPERS.iter().find(|mapper| mapper.formats.contains(&self.format))
    }

    fn resealer(&self) -> Option<Reseal> {
        self.mapper()?.reseal
    }
}

/// Maps a file. Odd bytes are no error: what cannot be understood is divided by its bytes alone, with a note.
pub fn map(source: &dyn Source) -> io::Result<Map> {
    survey(source).map(|survey| survey.map)
}

/// Maps a file, and notes what it checks and states about itself, to tell whose fault a silent error is.
pub fn survey(source: &dyn Source) -> io::Result<Survey> {
    walk_file(source).map(Survey::new)
}

fn walk_file(source: &dyn Source) -> io::Result<Walked> {
    let mut walk = Walk::new(source);
    for mapper in MAPPERS {
        match (mapper.walk)(&mut walk) {
            Err(Stop::Io(error)) => return Err(error),
            // Bytes that are odd to a mapper that has not claimed them are simply of another format.
            _ if !walk.is_claimed() => {}
            walked => return walk.finish(walked),
        }
    }
    let walked = texture::walk(&mut walk);
    walk.finish(walked)
}

/// Whether [`reseal`] knows the checksums of this map's format.
pub fn can_reseal(map: &Map) -> bool {
    map.resealer().is_some()
}

/// Returns the sorted, same-length edits that make a damaged file's own checksums right again.
///
/// `map` is that of the original, from which `damaged` differs only within `changed`. The list is empty if no
/// checksum covers the change. The result is `None` if the file cannot be made valid, or if the change lies in a
/// checksum, since the repair would only undo it.
pub fn reseal(map: &Map, damaged: &dyn Source, changed: Range<u64>) -> io::Result<Option<Vec<Edit>>> {
    let Some(repair) = map.resealer() else { return Ok(None) };
    let same_length = map.regions.last().is_some_and(|last| last.end == damaged.len());
    let in_checksum = map.overlapping(&changed).iter().any(|region| region.role == Role::Checksum);
    if !same_length || in_checksum || !walk::is_detailed(map, &changed) {
        return Ok(None);
    }
    match repair(map, &mut Cursor::new(damaged), changed) {
        Ok(repair) => Ok(Some(repair.into_edits())),
        Err(Stop::Odd(_) | Stop::Limit(_)) => Ok(None),
        Err(Stop::Io(error)) => Err(error),
    }
}
