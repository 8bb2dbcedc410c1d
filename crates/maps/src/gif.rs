//! GIF, still and animated.

use super::Mapper;
use super::Role::{self, Header, Length, Magic, Payload, Trailer};
use super::blame::{Cause, Guard, Rules, part};
use super::cursor::{Step, Stop};
use super::walk::Walk;

pub const MAPPER: Mapper = Mapper { formats: &["gif"], walk, reseal: None, rules: &RULES };

const RULES: Rules = Rules {
    guards: &[
        (Guard::Fixed, &["end-marker"]),
        (Guard::Free, &["palette"]),
        (Guard::Encoded, &["image-data"]),
    ],
    part: part!("frame"),
    cut: Some(Cause::reader(
        "cut short",
        "a GIF file closes with an end marker, so refuse one that lacks it",
    )),
    unprotected: Cause::format(
        "unprotected image data",
        "GIF has no checksum, so keep a hash of the file, or store the image as PNG",
    ),
    ..Rules::DEFAULT
};

// The byte that each kind of block starts with.
const TRAILER: u8 = b';';
const IMAGE_SEPARATOR: u8 = b',';
const EXTENSION_INTRODUCER: u8 = b'!';

const GRAPHIC_CONTROL_LABEL: u64 = 0xf9;
const HAS_COLOR_TABLE: u64 = 0x80;
const COLOR_TABLE_SIZE: u64 = 0x07;

fn walk(walk: &mut Walk) -> Step {
    if !walk.sees(b"GIF87a")? && !walk.sees(b"GIF89a")? {
        return Ok(());
    }
    walk.claim("gif");
    walk.fields(&[(6, "magic", Magic), (4, "dimensions", Header)])?;
    let flags = walk.le(1, "screen-flags", Header)?;
    walk.fields(&[
        (1, "background", Header),
        (1, "aspect-ratio", Header),
        (palette_size(flags), "palette", Payload),
    ])?;
    // Only `GIF8` is fixed, since there are two versions.
    walk.guard(Guard::Fixed, 0..4);

    let mut start = walk.at();
    walk.seam();
    loop {
        match walk.file.be(walk.at(), 1)? as u8 {
            TRAILER => return walk.take(1, "end-marker", Trailer),
            IMAGE_SEPARATOR => image(walk)?,
            EXTENSION_INTRODUCER => {
                if walk.be(2, "block-type", Magic)? & 0xff == GRAPHIC_CONTROL_LABEL {
                    // It belongs to the image that follows.
                    sub_blocks(walk, "frame-control", Header)?;
                    continue;
                }
                sub_blocks(walk, "metadata", Header)?;
            }
            _ => return Err(Stop::Odd("a block is of no known type")),
        }
        walk.unit_from(start);
        walk.seam();
        start = walk.at();
    }
}

fn image(walk: &mut Walk) -> Step {
    walk.fields(&[(1, "block-type", Magic), (4, "frame-position", Header), (4, "dimensions", Header)])?;
    let flags = walk.le(1, "frame-flags", Header)?;
    walk.fields(&[(palette_size(flags), "palette", Payload), (1, "code-size", Header)])?;
    sub_blocks(walk, "image-data", Payload)
}

/// The bytes in the color table that these flags announce: three for each of 2^(size + 1) colors.
fn palette_size(flags: u64) -> u64 {
    if flags & HAS_COLOR_TABLE != 0 { 6 << (flags & COLOR_TABLE_SIZE) } else { 0 }
}

fn sub_blocks(walk: &mut Walk, name: &'static str, role: Role) -> Step {
    while !walk.sees(&[0])? {
        let size = walk.le(1, "sub-block-size", Length)?;
        walk.take(size, name, role)?;
    }
    walk.take(1, "block-end", Trailer)
}
