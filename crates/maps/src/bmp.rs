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

const WRONG_SIZE: Cause =
    Cause::contradiction("the header states another size than the file has, so compare them");

const FILE_HEADER_SIZE: u64 = 14;
/// The size of the oldest header, whose dimensions have 16 bits and which has no compression.
const CORE_HEADER_SIZE: u64 = 12;
const V5_HEADER_SIZE: u64 = 124;
/// The size of the header is all that tells its version.
const HEADER_SIZES: [u64; 7] = [CORE_HEADER_SIZE, 40, 52, 56, 64, 108, V5_HEADER_SIZE];

/// The offsets of `bfSize` and `bV5CSType`.
const FILE_SIZE_AT: u64 = 2;
const COLOR_SPACE_TYPE_AT: u64 = FILE_HEADER_SIZE + 56;
/// The color space `MBED`, as a little-endian number.
const PROFILE_EMBEDDED: &[u8] = b"DEBM";

// The values of `biCompression` under which pixels are stored as they are.
const BI_RGB: u64 = 0;
const BI_BITFIELDS: u64 = 3;
const BI_ALPHABITFIELDS: u64 = 6;

fn walk(walk: &mut Walk) -> Step {
    if !walk.sees(b"BM")? || !HEADER_SIZES.contains(&walk.file.le(FILE_HEADER_SIZE, 4)?) {
        return Ok(());
    }
    walk.claim("bmp");
    walk.fields(&[(2, "magic", Magic), (4, "file-size", Length), (4, "reserved", Padding)])?;
    let stated_size = walk.file.le(FILE_SIZE_AT, 4)?;
    walk.expect_that(stated_size == walk.file.len, WRONG_SIZE);
    let pixels_at = walk.le(4, "pixel-offset", Index)?;

    let header = walk.le(4, "header-size", Length)?;
    let (width, height) = if header == CORE_HEADER_SIZE {
        let both = walk.le(4, "dimensions", Header)?;
        (both & 0xffff, both >> 16)
    } else {
        // A negative height means that the top row comes first.
        let both = walk.le(8, "dimensions", Header)?;
        (both & 0xffff_ffff, u64::from(((both >> 32) as i32).unsigned_abs()))
    };
    walk.take(2, "planes", Header)?;
    let depth = walk.le(2, "bits-per-pixel", Header)?;
    let mut compression = BI_RGB;
    let mut compressed_size = 0;
    let mut colors = 0;
    if header != CORE_HEADER_SIZE {
        compression = walk.le(4, "compression", Header)?;
        compressed_size = walk.le(4, "image-size", Length)?;
        // `biClrUsed` follows the resolution.
        colors = walk.file.le(walk.at() + 8, 4)?;
        walk.fields(&[(8, "resolution", Header), (8, "color-counts", Length)])?;
        walk.until(FILE_HEADER_SIZE + header, "color-space", Header)?;
    }
    walk.until(pixels_at, if depth <= 8 { "palette" } else { "color-masks" }, Header)?;

    let row = (width * depth).div_ceil(8);
    if matches!(compression, BI_RGB | BI_BITFIELDS | BI_ALPHABITFIELDS) && row > 0 {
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

    if header == V5_HEADER_SIZE && walk.file.has(COLOR_SPACE_TYPE_AT, PROFILE_EMBEDDED)? {
        walk.until(walk.file.len, "color-profile", Header)?;
    }
    Ok(())
}
