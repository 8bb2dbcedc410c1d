//! Windows icons.

use std::io::{self, Write};
use std::ops::Range;

use super::canvas::{self, Canvas};
use super::codec::{Codec, Padded};
use super::picture::Picture;
use super::{bmp, png};
use crate::formats::filler::{Filler, PADDING_FIRST};
use crate::formats::format::LARGEST_32;
use crate::formats::{Error, Format, Request, Setting};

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
    settings: &[WIDTH, canvas::height_up_to(256), EMBED, PADDING_FIRST],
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
    min_padding: 0,
    write: |padded, out| write_bitmap(padded, 0, out),
    content: |padded| pixels(padded, 0),
};
static BITMAP_LAST: Codec = Codec {
    write: |padded, out| write_bitmap(padded, gap(padded), out),
    content: |padded| pixels(padded, gap(padded)),
    ..BITMAP
};
static PNG: Codec = Codec {
    format: &ICO,
    canvases: SQUARES,
    grain: None,
    encode: encode_png,
    min_padding: png::EMPTY_CHUNK,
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
    match request.settings.word(&EMBED) {
        "png" => &PNG,
        _ if request.settings.flag(&PADDING_FIRST) => &BITMAP_LAST,
        _ => &BITMAP,
    }
}

/// The header and the one entry. File type detectors know an icon by the image's offset, so `gap` is 0 unless
/// `padding_first` is set.
fn directory(canvas: Canvas, gap: u64, image_bytes: u64) -> Vec<u8> {
    // Reserved bytes, the type "icon", and one image.
    let header = [0, 0, 1, 0, 1, 0];
    // The sides, no palette, a reserved byte, one plane and 24 bits. A side of 256 is stored as 0, as the cast gives.
    let entry = [canvas.width as u8, canvas.height as u8, 0, 0, 1, 0, 24, 0];
    [&header[..], &entry, &(image_bytes as u32).to_le_bytes(), &(DIRECTORY as u32 + gap as u32).to_le_bytes()]
        .concat()
}

fn with_directory(picture: &Picture, image: &[u8]) -> Vec<u8> {
    let canvas = Canvas::new(picture.width as u64, picture.height as u64);
    [&directory(canvas, 0, image.len() as u64), image].concat()
}

/// Writes the directory of the padded file and the gap after it, and gives the image that is to follow.
fn write_directory<'a>(padded: &'a Padded, gap: u64, out: &mut dyn Write) -> io::Result<&'a [u8]> {
    let image = &padded.file[DIRECTORY..];
    out.write_all(&directory(padded.canvas, gap, image.len() as u64 + padded.padding - gap))?;
    Filler::noise(padded.seed, gap).write_to(out)?;
    Ok(image)
}

fn encode_png(picture: &Picture, request: &Request) -> Result<Vec<u8>, Error> {
    Ok(with_directory(picture, &png::encode(picture, request)?))
}

fn write_png(padded: &Padded, out: &mut dyn Write) -> io::Result<()> {
    png::write_padded(write_directory(padded, 0, out)?, padded.padding, padded.seed, out)
}

fn encode_bitmap(picture: &Picture, _: &Request) -> Result<Vec<u8>, Error> {
    let mut pixels = Vec::new();
    bmp::write_rows(picture, &mut pixels).map_err(|error| ICO.encoder_failed(error))?;
    // An icon's bitmap is twice as high: a mask of one bit a pixel follows, here all opaque.
    pixels.resize(pixels.len() + mask_bytes(picture.width as u64, picture.height as u64) as usize, 0);
    let header = bmp::info_header(picture.width, 2 * picture.height, pixels.len() as u64);
    Ok(with_directory(picture, &[header, pixels].concat()))
}

fn mask_bytes(width: u64, height: u64) -> u64 {
    width.div_ceil(32) * 4 * height
}

/// libmagic goes by the low three bits of the image's offset, so the gap leaves them as they are.
fn gap(padded: &Padded) -> u64 {
    padded.padding / 8 * 8
}

fn pixels(padded: &Padded, gap: u64) -> Range<u64> {
    let mask = mask_bytes(padded.canvas.width, padded.canvas.height);
    DIRECTORY as u64 + gap + bmp::INFO_HEADER..gap + padded.file.len() as u64 - mask
}

fn write_bitmap(padded: &Padded, gap: u64, out: &mut dyn Write) -> io::Result<()> {
    let image = write_directory(padded, gap, out)?;
    out.write_all(image)?;
    // Pillow takes the mask from the end of the resource, so that must be opaque too.
    let spare = padded.padding - gap;
    let zeros = spare.min(LARGEST_MASK as u64);
    Filler::noise(padded.seed, spare - zeros).write_to(out)?;
    out.write_all(&vec![0; zeros as usize])
}
