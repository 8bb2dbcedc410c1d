//! AVIF.

use std::io::{self, Write};
use std::ops::Range;

use ravif::{AlphaColorMode, BitDepth, Encoder, Img, RGBA8};

use super::canvas::{Canvas, HEIGHT, QUALITY, WIDTH};
use super::codec::{Codec, Padded};
use super::picture::Picture;
use crate::formats::boxes::{BOX_HEADER, write_free_box};
use crate::formats::format::LARGEST_32;
use crate::formats::{Error, Format, Request};

pub(crate) static AVIF: Format = Format {
    name: "avif",
    aliases: &[],
    extension: "avif",
    mime: "image/avif",
    description: "an AV1 still picture",
    padding: "a `free` box before the pixels",
    version: 2,
    settings: &[WIDTH, HEIGHT, QUALITY.or(70)],
    is_archive: false,
    largest: LARGEST_32,
    smallest: |request| CODEC.smallest(request),
    plan: |request| CODEC.plan(request),
};

/// AV1 is slow to encode, so the picture stays small unless a larger one is asked for.
const CANVASES: &[Canvas] = &[Canvas::new(160, 120), Canvas::new(128, 32)];

static CODEC: Codec =
    Codec { format: &AVIF, canvases: CANVASES, grain: None, encode, min_padding: BOX_HEADER, write, content };

/// From the name of the `iloc` box to the file offset of its one item's one extent.
const NAME_TO_OFFSET: usize = 18;

fn encode(picture: &Picture, request: &Request) -> Result<Vec<u8>, Error> {
    let colours = (0..picture.height)
        .flat_map(|y| picture.indices(y))
        .map(|index| picture.palette()[usize::from(index)]);
    let pixels: Vec<_> = colours.map(|[red, green, blue]| RGBA8::new(red, green, blue, u8::MAX)).collect();
    let encoded = Encoder::new()
        .with_quality(request.settings.number(&QUALITY) as f32)
        .with_bit_depth(BitDepth::Eight)
        .with_speed(10)
        // The number of threads decides the tiling, and so the bytes.
        .with_num_threads(Some(1))
        .with_alpha_color_mode(AlphaColorMode::UnassociatedDirty)
        // `encode_rgb` gives the same bytes, but is inlined, which would compile the encoder a second time here.
        .encode_rgba(Img::new(&pixels[..], picture.width, picture.height));
    encoded.map(|image| image.avif_file).map_err(|error| AVIF.encoder_failed(error))
}

fn content(padded: &Padded) -> Range<u64> {
    padded.after(padded.file.windows(4).position(|name| name == b"mdat").unwrap_or(0))
}

fn write(padded: &Padded, out: &mut dyn Write) -> io::Result<()> {
    // The padding goes before the `mdat` box, so the offset that points into that has to move.
    let mut file = padded.file.clone();
    let field = file
        .windows(4)
        .position(|name| name == b"iloc")
        .and_then(|at| file[at + NAME_TO_OFFSET..].first_chunk_mut());
    let field = field.ok_or_else(|| io::Error::other("the AVIF encoder wrote no iloc box"))?;
    let pixels = u32::from_be_bytes(*field);
    *field = (pixels + padded.padding as u32).to_be_bytes();
    let (metadata, media) = file.split_at(pixels as usize - BOX_HEADER as usize);
    out.write_all(metadata)?;
    write_free_box(padded.padding, padded.seed, out)?;
    out.write_all(media)
}
