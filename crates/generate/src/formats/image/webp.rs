//! Lossless WebP.

use std::io::{self, Write};
use std::ops::Range;

use image_webp::{ColorType, WebPEncoder};

use super::canvas::{self, Canvas};
use super::codec::{Codec, LANDSCAPES, Padded};
use super::picture::Picture;
use crate::formats::filler::Filler;
use crate::formats::wav::{CHUNK_HEADER, chunk_header};
use crate::formats::{Error, Format, Request};

const LONGEST_SIDE: u64 = 16_383;

pub(crate) static WEBP: Format = Format {
    name: "webp",
    aliases: &[],
    extension: "webp",
    mime: "image/webp",
    description: "a lossless picture",
    padding: "a private chunk before the pixels, or after them at an odd size",
    version: 2,
    settings: &[canvas::width_up_to(LONGEST_SIDE), canvas::height_up_to(LONGEST_SIDE)],
    is_archive: false,
    largest: (1 << 32) - 2,
    smallest: |request| CODEC.smallest(request),
    plan: |request| CODEC.plan(request),
};

static CODEC: Codec = Codec {
    format: &WEBP,
    canvases: LANDSCAPES,
    grain: Some(150),
    encode,
    min_padding: EXTENDED_HEADER + CHUNK_HEADER,
    write,
    content,
};

const RIFF_HEADER: usize = 12;
/// The size of the VP8X chunk. Only a file that has one may hold other chunks before its image.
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

fn content(padded: &Padded) -> Range<u64> {
    if padded.padding.is_multiple_of(2) { padded.after(RIFF_HEADER) } else { 0..padded.file.len() as u64 }
}

fn write(padded: &Padded, out: &mut dyn Write) -> io::Result<()> {
    out.write_all(&chunk_header(b"RIFF", padded.file.len() as u64 + padded.padding - CHUNK_HEADER))?;
    out.write_all(b"WEBP")?;
    let image = &padded.file[RIFF_HEADER..];
    if padded.padding.is_multiple_of(2) {
        let side = |pixels: u64| (pixels - 1).to_le_bytes()[..3].to_vec();
        let Canvas { width, height } = padded.canvas;
        let no_features = vec![0; 4];
        out.write_all(
            &[chunk_header(b"VP8X", EXTENDED_HEADER - CHUNK_HEADER), no_features, side(width), side(height)]
                .concat(),
        )?;
        write_junk(padded.padding - EXTENDED_HEADER, padded.seed, out)?;
        return out.write_all(image);
    }
    // RIFF has no odd sizes, yet a limit and its neighbours cannot all be even. So the last
    // chunk goes without its alignment byte. libwebp takes that only in the simple layout, where
    // it looks no further than one chunk past the image.
    out.write_all(image)?;
    write_junk(CHUNK_HEADER, padded.seed, out)?;
    write_junk(padded.padding - CHUNK_HEADER, padded.seed, out)
}

/// Writes a chunk of `length` bytes in all, which readers skip.
fn write_junk(length: u64, seed: u64, out: &mut dyn Write) -> io::Result<()> {
    out.write_all(&chunk_header(b"JUNK", length - CHUNK_HEADER))?;
    Filler::noise(seed, length - CHUNK_HEADER).write_to(out)
}
