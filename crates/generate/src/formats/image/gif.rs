//! GIF. The blocks are written here, since an encoder's optional ones would exceed the smallest size.

use std::io::{self, Write};

use weezl::BitOrder;
use weezl::encode::Encoder;

use super::canvas::{HEIGHT, WIDTH};
use super::codec::{Codec, LANDSCAPES, Padded};
use super::picture::{INK, PLATE, Picture};
use crate::formats::format::LARGEST;
use crate::formats::{Error, Format, Request, Setting, filler};

const FRAMES: Setting =
    Setting::number("frames", 1, 1000, "with more than one, a bar moves along the top").or(1);

pub(crate) static GIF: Format = Format {
    name: "gif",
    aliases: &[],
    extension: "gif",
    mime: "image/gif",
    description: "a picture in 16 colours, still or animated",
    padding: "a comment or application extensions before the first frame",
    version: 2,
    settings: &[WIDTH, HEIGHT, FRAMES],
    is_archive: false,
    largest: LARGEST,
    smallest: |request| CODEC.smallest(request),
    plan: |request| CODEC.plan(request),
};

static CODEC: Codec = Codec {
    format: &GIF,
    canvases: LANDSCAPES,
    grain: Some(40),
    encode,
    min_padding: SHORTEST_COMMENT,
    write,
    content: |padded| padded.after(first_frame(&padded.file)),
};

/// The signature and the logical screen descriptor, and the offset of the flags in them.
const HEADER: usize = 13;
const FLAGS_AT: usize = 10;
/// The flags for a global colour table, with eight bits to each primary colour. The table's size is added to them.
const HAS_PALETTE: u8 = 0xf0;
const IMAGE_SEPARATOR: u8 = 0x2c;
const TRAILER: u8 = 0x3b;
/// The most data in one sub-block, which follows a byte with its length.
const SUB_BLOCK: usize = 255;

const COMMENT: &[u8] = b"\x21\xfe";
const APPLICATION_DATA: &[u8] = b"\x21\xff\x0bPADDING 1.0";
const SHORTEST_COMMENT: u64 = 5;
const LOOP_FOR_EVER: &[u8] = b"\x21\xff\x0bNETSCAPE2.0\x03\x01\0\0\0";
/// Show the next frame for a tenth of a second, and leave it in place.
const FRAME_CONTROL: &[u8] = b"\x21\xf9\x04\x04\x0a\0\0\0";

fn encode(picture: &Picture, request: &Request) -> Result<Vec<u8>, Error> {
    let frames = request.settings.number(&FRAMES) as usize;
    let width = picture.width;
    let depth = picture.palette().len().ilog2() as u8;
    let mut file =
        [&b"GIF89a"[..], &sides(width, picture.height), &[HAS_PALETTE | (depth - 1), 0, 0]].concat();
    file.extend(picture.palette().as_flattened());
    if frames > 1 {
        file.extend([LOOP_FOR_EVER, FRAME_CONTROL].concat());
    }
    push_frame(&mut file, width, picture.height, depth, |y| picture.indices(y))?;
    for frame in 1..frames {
        let mut bar = vec![PLATE; width];
        bar[..width * frame / (frames - 1)].fill(INK);
        file.extend(FRAME_CONTROL);
        push_frame(&mut file, width, picture.height.div_ceil(40).min(8), depth, |_| bar.clone())?;
    }
    file.push(TRAILER);
    Ok(file)
}

fn sides(width: usize, height: usize) -> Vec<u8> {
    [(width as u16).to_le_bytes(), (height as u16).to_le_bytes()].concat()
}

fn push_frame(
    file: &mut Vec<u8>,
    width: usize,
    height: usize,
    depth: u8,
    row: impl Fn(usize) -> Vec<u8>,
) -> Result<(), Error> {
    // GIF allows no smaller code size than 2.
    let code_size = depth.max(2);
    let mut codes = Vec::new();
    let mut encoder = Encoder::new(BitOrder::Lsb, code_size);
    for y in 0..height {
        compress(&mut encoder, &row(y), &mut codes)?;
    }
    encoder.finish();
    compress(&mut encoder, &[], &mut codes)?;

    // The frame lies at the top left, and has no palette of its own.
    file.extend([&[IMAGE_SEPARATOR, 0, 0, 0, 0], &sides(width, height)[..], &[0, code_size]].concat());
    for block in codes.chunks(SUB_BLOCK) {
        file.push(block.len() as u8);
        file.extend(block);
    }
    file.push(0);
    Ok(())
}

/// Compresses one row. The encoder's own helpers do not return until they have had all input.
fn compress(encoder: &mut Encoder, mut indices: &[u8], codes: &mut Vec<u8>) -> Result<(), Error> {
    let mut buffer = [0; 1024];
    loop {
        let step = encoder.encode_bytes(indices, &mut buffer);
        step.status.map_err(|error| GIF.encoder_failed(error))?;
        codes.extend(&buffer[..step.consumed_out]);
        indices = &indices[step.consumed_in..];
        if step.consumed_in + step.consumed_out == 0 {
            return Ok(());
        }
    }
}

fn first_frame(file: &[u8]) -> usize {
    let after_palette = HEADER + 3 * (2 << (file[FLAGS_AT] & 7));
    after_palette + if file[after_palette..].starts_with(LOOP_FOR_EVER) { LOOP_FOR_EVER.len() } else { 0 }
}

fn write(padded: &Padded, out: &mut dyn Write) -> io::Result<()> {
    let start = first_frame(&padded.file);
    out.write_all(&padded.file[..start])?;
    let padding = |length| extension(padded.seed, length);
    filler::write_segments(padded.padding, SHORTEST_COMMENT, filler::PERIOD, padding, out)?;
    out.write_all(&padded.file[start..])
}

/// Readers keep comments, some in quadratic time, so all but the shortest padding is an application's data.
fn extension(seed: u64, length: usize) -> Vec<u8> {
    let mut bytes = if length < 32 { COMMENT.to_vec() } else { APPLICATION_DATA.to_vec() };
    let mut block = bytes.len();
    bytes.extend(filler::letters(seed, length - block));
    while block < length - 1 {
        // A block takes at least two bytes, so never leave just one.
        let left = length - 1 - block;
        let taken = if left == SUB_BLOCK + 2 { SUB_BLOCK } else { left.min(SUB_BLOCK + 1) };
        bytes[block] = (taken - 1) as u8;
        block += taken;
    }
    bytes[block] = 0;
    bytes
}
