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

// The second byte of each marker, by its name in ITU-T T.81.
const TEM: u64 = 0x01; // Temporary use
const SOF0: u64 = 0xc0; // Start of frame, for each coding process
const SOF15: u64 = 0xcf;
const DHT: u64 = 0xc4; // Define Huffman tables
const DAC: u64 = 0xcc; // Define arithmetic coding
const RST0: u64 = 0xd0; // Restart, counted modulo 8
const RST7: u64 = 0xd7;
const SOI: u64 = 0xd8; // Start of image
const EOI: u64 = 0xd9; // End of image
const SOS: u64 = 0xda; // Start of scan
const DQT: u64 = 0xdb; // Define quantization tables
const DRI: u64 = 0xdd; // Define restart interval
const APP0: u64 = 0xe0; // Application data
const APP1: u64 = 0xe1;
const APP2: u64 = 0xe2;
const COM: u64 = 0xfe; // Comment

fn walk(walk: &mut Walk) -> Step {
    // Cameras append further pictures: previews, depth maps and gain maps.
    while walk.sees(MAGIC)? {
        walk.claim("jpeg");
        walk.take(2, "magic", Magic)?;
        while segment(walk)? != EOI {}
        walk.uncertain_end();
    }
    Ok(())
}

/// Names the next segment, and returns its marker.
fn segment(walk: &mut Walk) -> Step<u64> {
    require(walk.file.be(walk.at(), 1)? == 0xff, "a segment does not start with a marker")?;
    // Any number of 0xff bytes may come before a marker, as fill.
    let marker_at = walk.file.seek(walk.at()..u64::MAX, |byte| byte != 0xff)?;
    let marker = walk.file.be(marker_at, 1)?;
    let start = marker_at - 1;
    walk.until(start, "fill", Padding)?;
    if marker == EOI {
        walk.take(2, "end-marker", Trailer)?;
        return Ok(marker);
    }
    walk.take(2, "marker", Magic)?;
    // These markers have no length and no content.
    if matches!(marker, TEM | RST0..=RST7 | SOI) {
        return Ok(marker);
    }

    let end = start + 2 + walk.be(2, "segment-length", Length)?;
    let name = match marker {
        DHT => "huffman-tables",
        DAC => "arithmetic-tables",
        SOF0..=SOF15 => {
            walk.fields(&[(1, "precision", Header), (4, "dimensions", Header)])?;
            "components"
        }
        SOS => "scan-header",
        DQT => "quantization-tables",
        DRI => "restart-interval",
        APP0 => "jfif",
        APP1 if walk.sees(b"Exif\0")? => "exif",
        APP2 if walk.sees(b"ICC_PROFILE\0")? => "color-profile",
        COM => "comment",
        _ => "metadata",
    };
    walk.until(end, name, Header)?;
    if marker == SOS {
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
            // A stuffed zero says that the 0xff was data.
            0 => {}
            RST0..=RST7 => {
                walk.until(first, "scan-data", Payload)?;
                walk.until(at, "restart-marker", Magic)?;
            }
            _ => return walk.until(first, "scan-data", Payload),
        }
    }
}
