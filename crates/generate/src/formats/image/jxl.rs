//! JPEG XL.

use std::io::{self, Write};

use zune_core::bit_depth::BitDepth;
use zune_core::colorspace::ColorSpace;
use zune_core::options::EncoderOptions;
use zune_jpegxl::JxlSimpleEncoder;

use super::canvas::{Canvas, HEIGHT, ROUNDING, WIDTH};
use super::codec::{Codec, LANDSCAPES, Padded};
use super::picture::Picture;
use crate::formats::boxes::{BOX_HEADER, box_header, write_free_box};
use crate::formats::format::LARGEST_32;
use crate::formats::{Error, Format, Request};

pub(crate) static JXL: Format = Format {
    name: "jxl",
    aliases: &["jpegxl", "jpeg-xl"],
    extension: "jxl",
    mime: "image/jxl",
    description: "a JPEG XL picture in its container",
    padding: "a `free` box before the codestream",
    version: 2,
    settings: &[WIDTH, HEIGHT, ROUNDING],
    is_archive: false,
    largest: LARGEST_32,
    smallest: |request| CODEC.smallest(request),
    plan: |request| CODEC.plan(request),
};

static CODEC: Codec = Codec {
    format: &JXL,
    canvases: LANDSCAPES,
    grain: Some(300),
    encode,
    min_padding: BOX_HEADER,
    write,
    content: |padded| padded.after(PREAMBLE.len()),
};

/// The signature box and the file type box.
const PREAMBLE: &[u8] = b"\0\0\0\x0cJXL \r\n\x87\n\0\0\0\x14ftypjxl \0\0\0\0jxl ";

fn encode(picture: &Picture, request: &Request) -> Result<Vec<u8>, Error> {
    let codestream = if picture.width == 1 || picture.height == 1 {
        black_line(picture.width, picture.height)?
    } else {
        // The encoder is lossless, so a lower quality is applied to the pixels first.
        compress(picture, &picture.rounded_palette(request.settings.number(&ROUNDING)))?
    };
    Ok([PREAMBLE, &box_header(b"jxlc", codestream.len() as u64), &codestream].concat())
}

fn compress(picture: &Picture, palette: &[[u8; 3]]) -> Result<Vec<u8>, Error> {
    let options = EncoderOptions::new(picture.width, picture.height, ColorSpace::RGB, BitDepth::Eight)
        .set_num_threads(0);
    let mut codestream = Vec::new();
    JxlSimpleEncoder::new(&picture.whole_in(palette), options)
        .encode(&mut codestream)
        .map_err(|error| JXL.encoder_failed(format!("{error:?}")))?;
    Ok(codestream)
}

/// The encoder refuses a side of one pixel. A black image is one run of zeros whatever its sides,
/// so this encodes two pixels and lowers the number in the header.
fn black_line(width: usize, height: usize) -> Result<Vec<u8>, Error> {
    let blank = Picture::blank(Canvas::new(width.max(2) as u64, height.max(2) as u64));
    let mut codestream = compress(&blank, blank.palette())?;
    // After the signature and a flag come the height, a ratio of three bits, and the width. Each
    // side is two bits that choose its length, then its value less one.
    let height_bit = 16 + 1 + 2;
    let height_length = [9, 13, 18][usize::from(codestream[2] >> 1 & 3).min(2)];
    let width_bit = height_bit + height_length + 3 + 2;
    for (side, bit) in [(height, height_bit), (width, width_bit)] {
        if side == 1 {
            codestream[bit / 8] &= !(1 << (bit % 8));
        }
    }
    Ok(codestream)
}

fn write(padded: &Padded, out: &mut dyn Write) -> io::Result<()> {
    out.write_all(PREAMBLE)?;
    write_free_box(padded.padding, padded.seed, out)?;
    out.write_all(&padded.file[PREAMBLE.len()..])
}
