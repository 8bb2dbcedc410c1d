//! TIFF and BigTIFF, in both byte orders.

use std::collections::HashSet;

use super::Role::{self, Header, Index, Length, Magic, Padding};
use super::blame::{Cause, Guard, Rules, part};
use super::cursor::{Step, require};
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
    ..Rules::DEFAULT
};

const COMPRESSION: u64 = 259;
const OFFSETS: [u64; 3] = [273, 324, 513];
const SIZES: [u64; 3] = [279, 325, 514];
/// Further images, Exif, GPS and interoperability.
const DIRECTORIES: [u64; 4] = [330, 34665, 34853, 40965];
/// Strips of one image, and directories.
const LIST_LIMIT: u64 = 1_000_000;

struct Tiff<'w, 'a> {
    walk: &'w mut Walk<'a>,
    layout: Layout,
    is_big_endian: bool,
    /// The width of an offset.
    word: u64,
}

/// Where an entry's values are.
#[derive(Clone, Copy, Default)]
struct Values {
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
    let mut seen = HashSet::from([0]);
    while let Some(at) = waiting.pop() {
        if seen.insert(at) {
            require(seen.len() + waiting.len() < LIST_LIMIT as usize, "it has too many directories")?;
            tiff.directory(at, &mut waiting)?;
        }
    }
    let layout = tiff.layout;
    layout.finish(walk, 0, ("padding", Padding))?;
    // ImageJ stores all but the first image of a large stack without a directory.
    let is_image = walk.left() > walk.at() / 2 && walk.left() > 4096;
    let (name, role) = if is_image { ("image-data", Role::Payload) } else { ("padding", Padding) };
    if is_image {
        walk.guard(Guard::Open, walk.at()..walk.file.len);
    }
    walk.until(walk.file.len, name, role)
}

impl Tiff<'_, '_> {
    fn number(&mut self, at: u64, width: u64) -> Step<u64> {
        if self.is_big_endian { self.walk.file.be(at, width) } else { self.walk.file.le(at, width) }
    }

    fn numbers(&mut self, values: Values) -> Step<Vec<u64>> {
        require(values.count <= LIST_LIMIT, "an image has more than a million strips")?;
        (0..values.count).map(|index| self.number(values.at + index * values.width, values.width)).collect()
    }

    /// Maps one directory and its image, and adds those that it points to.
    fn directory(&mut self, start: u64, waiting: &mut Vec<u64>) -> Step {
        let entry_size = 4 + 2 * self.word;
        let count_width = if self.word == 4 { 2 } else { 8 };
        let mut at = self.layout.add(start, count_width, "entry-count", Length)?.end;
        let mut compression = 1;
        let mut offsets = Values::default();
        let mut sizes = Values::default();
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
            let guard = match compression {
                1 => Guard::Free,
                // Deflate, in a zlib stream.
                8 | 32946 => Guard::Checked,
                // LZMA and zstd.
                34925 | 50000 => codec::guard(&mut self.walk.file, offset)?,
                _ => Guard::Encoded,
            };
            self.layout.add_data(self.walk, span(offset, size), "image-data", Some(guard))?;
        }
        Ok(())
    }

    /// Returns the entry's tag and its values.
    fn entry(&mut self, at: u64) -> Step<(u64, Values)> {
        let word = self.word;
        self.layout.add(at, 4 + word, "entry", Header)?;
        let tag = self.number(at, 2)?;
        let width = match self.number(at + 2, 2)? {
            3 | 8 => 2,
            4 | 9 | 11 | 13 => 4,
            5 | 10 | 12 | 16..=18 => 8,
            _ => 1,
        };
        let count = self.number(at + 4, word)?;
        let (name, role) = match tag {
            256 | 257 | 278 | 322 | 323 => ("image-size", Header),
            258 | 259 | 262 | 266 | 274 | 277 | 284 | 317 | 338 | 339 => ("pixel-format", Header),
            320 => ("palette", Header),
            347 => ("jpeg-tables", Header),
            _ if OFFSETS.contains(&tag) => ("data-offsets", Index),
            _ if SIZES.contains(&tag) => ("data-sizes", Length),
            _ => ("metadata", Header),
        };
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
        Ok((tag, Values { at: place, count, width }))
    }
}
