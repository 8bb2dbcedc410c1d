//! JPEG, baseline and progressive.

use super::Mapper;
use super::Role::{Header, Length, Magic, Padding, Payload, Trailer};
use super::blame::{Cause, Guard, Rules, part};
use super::cursor::{Step, require};
use super::walk::Walk;

pub const MAPPER: Mapper = Mapper { formats: &["jpeg"], walk, reseal: None, rules: &RULES };

const RULES: Rules = Rules {
    guards: &[
        (Guard::Fixed, &["magic", "restart-marker", "end-marker"]),
        (Guard::Encoded, &["scan-data", "quantization-tables", "huffman-tables"]),
    ],
    part: part!("segment"),
    cut: Some(Cause::reader(
        "cut short",
        "a JPEG file closes with an end marker, so refuse one that lacks it",
    )),
    unprotected: Cause::format(
        "unprotected image data",
        "JPEG has no checksum, so keep a hash of the file, or store the image as PNG",
    ),
    ..Rules::DEFAULT
};

const MAGIC: &[u8] = b"\xff\xd8\xff";
const END_OF_IMAGE: u64 = 0xd9;
const START_OF_SCAN: u64 = 0xda;

fn walk(walk: &mut Walk) -> Step {
    // Cameras append further pictures: previews, depth maps and gain maps.
    while walk.sees(MAGIC)? {
        walk.claim("jpeg");
        walk.take(2, "magic", Magic)?;
        while segment(walk)? != END_OF_IMAGE {}
        walk.might_end();
    }
    Ok(())
}

/// Returns the segment's marker.
fn segment(walk: &mut Walk) -> Step<u64> {
    require(walk.file.be(walk.at(), 1)? == 0xff, "a segment does not start with a marker")?;
    let marker_at = walk.file.seek(walk.at()..u64::MAX, |byte| byte != 0xff)?;
    let marker = walk.file.be(marker_at, 1)?;
    let start = marker_at - 1;
    walk.until(start, "fill", Padding)?;
    if marker == END_OF_IMAGE {
        return walk.take(2, "end-marker", Trailer).map(|()| marker);
    }
    walk.take(2, "marker", Magic)?;
    if matches!(marker, 0x01 | 0xd0..=0xd8) {
        return Ok(marker);
    }
    let end = start + 2 + walk.be(2, "segment-length", Length)?;
    let name = match marker {
        0xc4 => "huffman-tables",
        0xcc => "arithmetic-tables",
        0xc0..=0xcf => {
            walk.fields(&[(1, "precision", Header), (4, "dimensions", Header)])?;
            "components"
        }
        START_OF_SCAN => "scan-header",
        0xdb => "quantization-tables",
        0xdd => "restart-interval",
        0xe0 => "jfif",
        0xe1 if walk.sees(b"Exif\0")? => "exif",
        0xe2 if walk.sees(b"ICC_PROFILE\0")? => "color-profile",
        0xfe => "comment",
        _ => "metadata",
    };
    walk.until(end, name, Header)?;
    if marker == START_OF_SCAN {
        scan(walk)?;
    }
    walk.unit_from(start);
    Ok(marker)
}

/// Coded data states no length. It runs to the next marker that is not a restart.
fn scan(walk: &mut Walk) -> Step {
    let mut at = walk.at();
    loop {
        let first = walk.file.seek(at..u64::MAX, |byte| byte == 0xff)?;
        at = walk.file.seek(first..u64::MAX, |byte| byte != 0xff)? + 1;
        match walk.file.be(at - 1, 1)? {
            0 => {}
            0xd0..=0xd7 => {
                walk.until(first, "scan-data", Payload)?;
                walk.until(at, "restart-marker", Magic)?;
            }
            _ => return walk.until(first, "scan-data", Payload),
        }
    }
}
