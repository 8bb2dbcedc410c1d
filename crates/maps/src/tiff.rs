//! TIFF and BigTIFF, in both byte orders.

use std::collections::HashSet;

use super::Role::{self, Header, Index, Length, Magic, Padding, Payload};
use super::blame::{Cause, CheckKind, Codec, Guard, Rules, part};
use super::cursor::{Step, within_limit};
use super::layout::{Layout, span};
use super::walk::Walk;
use super::{Mapper, codec};

pub const MAPPER: Mapper = Mapper { formats: &["tiff"], walk, reseal: None, rules: &RULES };

const RULES: Rules = Rules {
    guards: &[(Guard::Fixed, &["magic"])],
    part: part!("strip"),
    checksum: "this file's compressed strips have checksums, and the reader did not check them or hid the error",
    cut: Some(Cause::reader(
        "cut short",
        "the file points to directories or data past its end, so refuse it instead of reading what is left",
    )),
    unprotected: Cause::format(
        "unprotected image data",
        "write it with Deflate compression, which has a checksum, or keep a hash of the file",
    ),
    walk_is_strict: false,
    ..Rules::DEFAULT
};

const COMPRESSION: u64 = 259;
/// The tags `StripOffsets`, `TileOffsets` and `JPEGInterchangeFormat`.
const OFFSETS: [u64; 3] = [273, 324, 513];
/// `StripByteCounts`, `TileByteCounts` and `JPEGInterchangeFormatLength`.
const SIZES: [u64; 3] = [279, 325, 514];
/// The tags that point to more directories: `SubIFDs`, and those of Exif, GPS and interoperability.
const DIRECTORIES: [u64; 4] = [330, 34665, 34853, 40965];

// EntryValues of `Compression`.
const UNCOMPRESSED: u64 = 1;
const DEFLATE: u64 = 8;
const OLD_DEFLATE: u64 = 32946;
const LZMA: u64 = 34925;
const ZSTD: u64 = 50000;

/// The most strips in one image, and the most directories.
const LIST_LIMIT: u64 = 1_000_000;
/// Up to this many bytes after the last known part are taken for padding.
const MAX_PADDING: u64 = 4096;

struct Tiff<'w, 'a> {
    walk: &'w mut Walk<'a>,
    layout: Layout,
    is_big_endian: bool,
    /// The width of an offset: 4 bytes, or 8 in BigTIFF.
    word: u64,
}

/// Where an entry's values are.
#[derive(Clone, Copy, Default)]
struct EntryValues {
    at: u64,
    count: u64,
    width: u64,
}

fn walk(walk: &mut Walk) -> Step {
    let (is_big_endian, word) = match walk.file.up_to(0, 4)? {
        b"II*\0" => (false, 4),
        b"MM\0*" => (true, 4),
        b"II+\0" => (false, 8),
        b"MM\0+" => (true, 8),
        _ => return Ok(()),
    };
    walk.claim("tiff");
    walk.fields(&[(word, "magic", Magic), (word, "directory-offset", Index)])?;
    let mut tiff = Tiff { layout: Layout::new(walk), walk, is_big_endian, word };

    let mut waiting = vec![tiff.number(word, word)?];
    // An offset of 0 ends the chain.
    let mut seen = HashSet::from([0]);
    while let Some(at) = waiting.pop() {
        if seen.insert(at) {
            within_limit(seen.len() + waiting.len() < LIST_LIMIT as usize, "it has too many directories")?;
            tiff.directory(at, &mut waiting)?;
        }
    }
    let layout = tiff.layout;
    layout.finish(walk, 0, ("padding", Padding))?;

    // ImageJ stores all but the first image of a large stack without a directory.
    if walk.left() > walk.at() / 2 && walk.left() > MAX_PADDING {
        walk.guard(Guard::UncertainEnd, walk.at()..walk.file.len);
        return walk.until(walk.file.len, "image-data", Payload);
    }
    walk.until(walk.file.len, "padding", Padding)
}

impl Tiff<'_, '_> {
    fn number(&mut self, at: u64, width: u64) -> Step<u64> {
        if self.is_big_endian { self.walk.file.be(at, width) } else { self.walk.file.le(at, width) }
    }

    fn numbers(&mut self, values: EntryValues) -> Step<Vec<u64>> {
        within_limit(values.count <= LIST_LIMIT, "an image has more than a million strips")?;
        (0..values.count).map(|index| self.number(values.at + index * values.width, values.width)).collect()
    }

    /// Maps one directory and its image, and adds those that it points to.
    fn directory(&mut self, start: u64, waiting: &mut Vec<u64>) -> Step {
        // An entry is a tag and a type, of two bytes each, and then a count and a value, of one word each.
        let entry_size = 4 + 2 * self.word;
        let count_width = if self.word == 4 { 2 } else { 8 };
        let mut at = self.layout.add(start, count_width, "entry-count", Length)?.end;
        let mut compression = UNCOMPRESSED;
        let mut offsets = EntryValues::default();
        let mut sizes = EntryValues::default();
        for _ in 0..self.number(start, count_width)? {
            let (tag, values) = self.entry(at)?;
            match tag {
                COMPRESSION => compression = self.number(values.at, values.width)?,
                _ if OFFSETS.contains(&tag) => offsets = values,
                _ if SIZES.contains(&tag) => sizes = values,
                _ if DIRECTORIES.contains(&tag) => waiting.extend(self.numbers(values)?),
                _ => {}
            }
            at += entry_size;
        }
        self.layout.add(at, self.word, "directory-offset", Index)?;
        waiting.push(self.number(at, self.word)?);

        for (offset, size) in self.numbers(offsets)?.into_iter().zip(self.numbers(sizes)?) {
            let data = span(offset, size);
            self.layout.add_data(self.walk, data.clone(), "image-data", None)?;
            match compression {
                UNCOMPRESSED => self.walk.guard(Guard::Free, data),
                // A zlib stream ends with an Adler-32.
                DEFLATE | OLD_DEFLATE => {
                    self.walk.guard(Guard::Checked, data.clone());
                    self.walk.check(data, CheckKind::decodes(Codec::Zlib));
                }
                LZMA | ZSTD => codec::guard(self.walk, data)?,
                _ => self.walk.guard(Guard::Encoded, data),
            }
        }
        Ok(())
    }

    /// Names an entry and its values, and returns its tag and where the values are.
    fn entry(&mut self, at: u64) -> Step<(u64, EntryValues)> {
        let word = self.word;
        self.layout.add(at, 4 + word, "entry", Header)?;
        let tag = self.number(at, 2)?;
        let width = type_width(self.number(at + 2, 2)?);
        let count = self.number(at + 4, word)?;
        let (name, role) = describe(tag);

        // EntryValues that fit one word are stored in the entry itself.
        let size = count.saturating_mul(width);
        let mut place = at + 4 + word;
        if size > word {
            self.layout.add(place, word, "value-offset", Index)?;
            place = self.number(place, word)?;
        } else {
            self.layout.add(place + size, word - size, "padding", Padding)?;
        }
        // Pages often share a value, such as a palette, so only lists that are followed count as structure.
        if matches!(role, Index | Length) || DIRECTORIES.contains(&tag) {
            self.layout.add(place, size, name, role)?;
        } else {
            self.layout.add_unread(place, size, name, role)?;
        }
        Ok((tag, EntryValues { at: place, count, width }))
    }
}

/// The width of one value of a field type.
fn type_width(field_type: u64) -> u64 {
    match field_type {
        3 | 8 => 2,                 // SHORT, SSHORT
        4 | 9 | 11 | 13 => 4,       // LONG, SLONG, FLOAT, IFD
        5 | 10 | 12 | 16..=18 => 8, // RATIONAL, SRATIONAL, DOUBLE, LONG8, SLONG8, IFD8
        _ => 1,
    }
}

/// The name and role of a tag's values.
fn describe(tag: u64) -> (&'static str, Role) {
    match tag {
        // ImageWidth, ImageLength, RowsPerStrip, TileWidth and TileLength.
        256 | 257 | 278 | 322 | 323 => ("image-size", Header),
        // BitsPerSample, Compression, PhotometricInterpretation, FillOrder, Orientation, SamplesPerPixel,
        // PlanarConfiguration, Predictor, ExtraSamples and SampleFormat.
        258 | 259 | 262 | 266 | 274 | 277 | 284 | 317 | 338 | 339 => ("pixel-format", Header),
        320 => ("palette", Header),     // ColorMap
        347 => ("jpeg-tables", Header), // JPEGTables
        _ if OFFSETS.contains(&tag) => ("data-offsets", Index),
        _ if SIZES.contains(&tag) => ("data-sizes", Length),
        _ => ("metadata", Header),
    }
}
