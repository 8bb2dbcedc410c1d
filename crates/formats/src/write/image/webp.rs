//! Lossless WebP.

use std::io::{self, Write};

use image_webp::{ColorType, WebPEncoder};

use super::canvas;
use super::codec::{Codec, LANDSCAPES, Padded};
use super::picture::Picture;
use crate::write::filler::Filler;
use crate::write::wav::chunk_header;
use crate::write::{Error, Format, Request};

const LONGEST_SIDE: u64 = 16_383;

pub(crate) static WEBP: Format = Format {
    name: "webp",
    aliases: &[],
    extension: "webp",
    mime: "image/webp",
    description: "a lossless picture",
    padding: "a private chunk after the pixels",
    version: 1,
    settings: &[canvas::width_up_to(LONGEST_SIDE), canvas::height_up_to(LONGEST_SIDE)],
    is_archive: false,
    largest: (1 << 32) - 2,
    smallest: |request| CODEC.smallest(request),
    plan: |request| CODEC.plan(request),
};

static CODEC: Codec =
    Codec { format: &WEBP, canvases: LANDSCAPES, encode, least_padding: EXTENDED_HEADER + 8, write };

const RIFF_HEADER: usize = 12;
const EXTENDED_HEADER: u64 = 18;

fn encode(picture: &Picture, _: &Request) -> Result<Vec<u8>, Error> {
    let mut file = Vec::new();
    WebPEncoder::new(&mut file)
        .encode(
            &picture.whole_in(picture.palette()),
            picture.width as u32,
            picture.height as u32,
            ColorType::Rgb8,
        )
        .map_err(|error| WEBP.encoder_failed(error))?;
    Ok(file)
}

fn write(padded: &Padded, out: &mut dyn Write) -> io::Result<()> {
    out.write_all(&chunk_header(b"RIFF", padded.file.len() as u64 + padded.padding - 8))?;
    out.write_all(b"WEBP")?;
    let image = &padded.file[RIFF_HEADER..];
    let around_image = if padded.padding.is_multiple_of(2) {
        let side = |pixels: u64| (pixels - 1).to_le_bytes()[..3].to_vec();
        [
            chunk_header(b"VP8X", 10),
            vec![0; 4],
            side(padded.canvas.width),
            side(padded.canvas.height),
            image.into(),
        ]
        .concat()
    } else {
        // RIFF has no odd sizes, yet a limit and its neighbours cannot all be even. So the last
        // chunk goes without its alignment byte. libwebp takes that only in the simple layout, where
        // it looks no further than one chunk past the image.
        [image, &chunk_header(b"JUNK", 0)].concat()
    };
    out.write_all(&around_image)?;
    let junk = padded.padding - (around_image.len() - image.len()) as u64 - 8;
    out.write_all(&chunk_header(b"JUNK", junk))?;
    Filler::noise(padded.seed, junk).write_to(out)
}
