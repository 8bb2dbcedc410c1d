//! Windows bitmaps. The rows of an uncompressed one are its units.

use super::Mapper;
use super::Role::{Header, Index, Length, Magic, Padding, Payload};
use super::blame::{Cause, Guard, Rules, part};
use super::cursor::Step;
use super::walk::Walk;

pub const MAPPER: Mapper = Mapper { formats: &["bmp"], walk, reseal: None, rules: &RULES };

const RULES: Rules = Rules {
    guards: &[
        (Guard::Fixed, &["magic", "planes"]),
        (Guard::Free, &["row-padding"]),
        (Guard::Encoded, &["compressed-pixels", "palette"]),
    ],
    part: part!("row"),
    unprotected: Cause::format(
        "unprotected image data",
        "BMP has no checksum, so keep a hash of the file, or store the image as PNG",
    ),
    ..Rules::DEFAULT
};

const FILE_HEADER: u64 = 14;
/// The size of the oldest header, whose dimensions have 16 bits and which has no compression.
const CORE_HEADER: u64 = 12;
const V5_HEADER: u64 = 124;

fn walk(walk: &mut Walk) -> Step {
    if !walk.sees(b"BM")? || !matches!(walk.file.le(FILE_HEADER, 4)?, 12 | 40 | 52 | 56 | 64 | 108 | 124) {
        return Ok(());
    }
    walk.claim("bmp");
    walk.fields(&[(2, "magic", Magic), (4, "file-size", Length), (4, "reserved", Padding)])?;
    let pixels_at = walk.le(4, "pixel-offset", Index)?;
    let header = walk.le(4, "header-size", Length)?;
    let (width, height) = if header == CORE_HEADER {
        let both = walk.le(4, "dimensions", Header)?;
        (both & 0xffff, both >> 16)
    } else {
        // A negative height means that the top row comes first.
        let both = walk.le(8, "dimensions", Header)?;
        (both & 0xffff_ffff, u64::from(((both >> 32) as i32).unsigned_abs()))
    };
    walk.take(2, "planes", Header)?;
    let depth = walk.le(2, "bits-per-pixel", Header)?;
    let mut compression = 0;
    let mut compressed_size = 0;
    let mut colors = 0;
    if header != CORE_HEADER {
        compression = walk.le(4, "compression", Header)?;
        compressed_size = walk.le(4, "image-size", Length)?;
        colors = walk.file.le(walk.at() + 8, 4)?;
        walk.fields(&[(8, "resolution", Header), (8, "color-counts", Length)])?;
        walk.until(FILE_HEADER + header, "color-space", Header)?;
    }
    walk.until(pixels_at, if depth <= 8 { "palette" } else { "color-masks" }, Header)?;

    let row = (width * depth).div_ceil(8);
    if matches!(compression, 0 | 3 | 6) && row > 0 {
        // With a short palette, some values of a pixel name no color.
        let is_free = depth > 8 || colors == 0 || colors == 1 << depth;
        for _ in 0..height {
            let start = walk.at();
            walk.extend(start + row, "pixels", Payload)?;
            walk.guard_from(if is_free { Guard::Free } else { Guard::Encoded }, start);
            walk.until(start + row.next_multiple_of(4), "row-padding", Padding)?;
            walk.unit_from(start);
        }
    } else {
        walk.take(compressed_size, "compressed-pixels", Payload)?;
    }
    if walk.file.le(2, 4)? == walk.file.len {
        walk.guard_all(Guard::Counted);
    }
    if header == V5_HEADER && walk.file.has(FILE_HEADER + 56, b"DEBM")? {
        walk.until(walk.file.len, "color-profile", Header)?;
    }
    Ok(())
}
