//! Windows icons.

use std::io::{self, Write};

use super::canvas::{self, Canvas};
use super::codec::{Codec, Padded};
use super::picture::Picture;
use super::{bmp, png};
use crate::write::filler::Filler;
use crate::write::format::LARGEST_32;
use crate::write::{Error, Format, Request, Setting};

const WIDTH: Setting = Setting { help: "pixels across", ..canvas::width_up_to(256) };
const EMBED: Setting = Setting::choice("embed", &["bmp", "png"], "how the icon's image is stored");

pub(crate) static ICO: Format = Format {
    name: "ico",
    aliases: &["icon"],
    extension: "ico",
    mime: "image/vnd.microsoft.icon",
    description: "an icon of one image",
    padding: "spare room in the image's resource, or chunks in an embedded PNG",
    version: 2,
    settings: &[WIDTH, canvas::height_up_to(256), EMBED],
    is_archive: false,
    largest: LARGEST_32,
    smallest: |request| codec(request).smallest(request),
    plan: |request| codec(request).plan(request),
};

static BITMAP: Codec = Codec {
    format: &ICO,
    canvases: SQUARES,
    grain: None,
    encode: encode_bitmap,
    least_padding: 0,
    write: write_bitmap,
    content: |padded| 0..padded.file.len() as u64,
};
static PNG: Codec = Codec {
    format: &ICO,
    canvases: SQUARES,
    grain: None,
    encode: encode_png,
    least_padding: png::EMPTY_CHUNK,
    write: write_png,
    content: |padded| padded.after(DIRECTORY + png::END_OF_HEADER),
};

const SQUARES: &[Canvas] =
    &[square(256), square(128), square(72), square(64), square(48), square(32), square(16)];

/// The header and the one entry.
const DIRECTORY: usize = 22;
const LARGEST_MASK: usize = 256 * 256 / 8;

const fn square(side: u64) -> Canvas {
    Canvas::new(side, side)
}

fn codec(request: &Request) -> &'static Codec {
    if request.settings.word(&EMBED) == "png" { &PNG } else { &BITMAP }
}

/// The image follows at once: file type detectors know an icon by that offset.
fn directory(canvas: Canvas, image_bytes: u64) -> Vec<u8> {
    // A side of 256 is stored as 0, which is what the cast gives.
    let entry = [0, 0, 1, 0, 1, 0, canvas.width as u8, canvas.height as u8, 0, 0, 1, 0, 24, 0];
    [&entry[..], &(image_bytes as u32).to_le_bytes(), &(DIRECTORY as u32).to_le_bytes()].concat()
}

fn with_directory(picture: &Picture, image: &[u8]) -> Vec<u8> {
    let canvas = Canvas::new(picture.width as u64, picture.height as u64);
    [&directory(canvas, image.len() as u64), image].concat()
}

/// Writes the directory of the padded file, and gives the image that is to follow.
fn write_directory<'a>(padded: &'a Padded, out: &mut dyn Write) -> io::Result<&'a [u8]> {
    let image = &padded.file[DIRECTORY..];
    out.write_all(&directory(padded.canvas, image.len() as u64 + padded.padding))?;
    Ok(image)
}

fn encode_png(picture: &Picture, request: &Request) -> Result<Vec<u8>, Error> {
    Ok(with_directory(picture, &png::encode(picture, request)?))
}

fn write_png(padded: &Padded, out: &mut dyn Write) -> io::Result<()> {
    png::write_padded(write_directory(padded, out)?, padded.padding, padded.seed, out)
}

fn encode_bitmap(picture: &Picture, _: &Request) -> Result<Vec<u8>, Error> {
    let mut pixels = Vec::new();
    bmp::write_rows(picture, &mut pixels).map_err(|error| ICO.encoder_failed(error))?;
    // An icon's bitmap is twice as high: a mask of one bit a pixel follows, here all opaque.
    pixels.resize(pixels.len() + picture.width.div_ceil(32) * 4 * picture.height, 0);
    let header = bmp::info_header(picture.width, 2 * picture.height, pixels.len() as u64);
    Ok(with_directory(picture, &[header, pixels].concat()))
}

fn write_bitmap(padded: &Padded, out: &mut dyn Write) -> io::Result<()> {
    let image = write_directory(padded, out)?;
    out.write_all(image)?;
    // Pillow takes the mask from the end of the resource, so that must be opaque too.
    let zeros = padded.padding.min(LARGEST_MASK as u64);
    Filler::noise(padded.seed, padded.padding - zeros).write_to(out)?;
    out.write_all(&vec![0; zeros as usize])
}
