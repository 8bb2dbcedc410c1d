//! BMP. It is written here, a row at a time, because no encoder streams it.

use std::io::{self, Write};

use super::canvas::{Canvas, HEIGHT, WIDTH};
use super::picture::Picture;
use crate::formats::filler::Filler;
use crate::formats::format::LARGEST_32;
use crate::formats::{Error, Format, Plan, Request};

pub(crate) static BMP: Format = Format {
    name: "bmp",
    aliases: &[],
    extension: "bmp",
    mime: "image/bmp",
    description: "an uncompressed picture, as large as the size allows",
    padding: "the gap that the header's offset leaves before the pixels",
    version: 2,
    settings: &[WIDTH, HEIGHT],
    is_archive: false,
    largest: LARGEST_32,
    smallest: |request| Canvas::smallest(&BMP, request).map(unpadded),
    plan,
};

const FILE_HEADER: u64 = 14;
pub(super) const INFO_HEADER: u64 = 40;
const HEADERS: u64 = FILE_HEADER + INFO_HEADER;

fn unpadded(canvas: Canvas) -> u64 {
    HEADERS + (3 * canvas.width).next_multiple_of(4) * canvas.height
}

fn plan(request: &Request) -> Result<Option<Plan>, Error> {
    let Some(canvas) = Canvas::largest(&BMP, request, unpadded)? else { return Ok(None) };
    let Some(picture) = Picture::new(canvas, request) else { return Ok(None) };
    let size = request.size;
    let seed = request.seed;
    let gap = size - unpadded(canvas);
    let plan = Plan::new(request, move |out| {
        // The file's size, reserved bytes, and the offset of the pixels.
        out.write_all(b"BM")?;
        out.write_all([size, 0, HEADERS + gap].map(|field| (field as u32).to_le_bytes()).as_flattened())?;
        out.write_all(&info_header(picture.width, picture.height, unpadded(canvas) - HEADERS))?;
        Filler::noise(seed, gap).write_to(out)?;
        write_rows(&picture, out)
    });
    Ok(Some(canvas.record_in(plan).with_content(HEADERS + gap..size)))
}

/// A BITMAPINFOHEADER for 24 bits a pixel.
pub(super) fn info_header(width: usize, height: usize, pixel_bytes: u64) -> Vec<u8> {
    const ONE_PLANE_OF_24_BITS: u32 = 1 | 24 << 16;
    const PIXELS_PER_METRE: u32 = 2835;
    let fields = [
        INFO_HEADER as u32,
        width as u32,
        height as u32,
        ONE_PLANE_OF_24_BITS,
        0, // biCompression
        pixel_bytes as u32,
        PIXELS_PER_METRE,
        PIXELS_PER_METRE,
        0, // biClrUsed
        0, // biClrImportant
    ];
    fields.map(u32::to_le_bytes).concat()
}

/// Rows run from the bottom up, blue first, and each fills whole words.
pub(super) fn write_rows(picture: &Picture, out: &mut dyn Write) -> io::Result<()> {
    let palette: Vec<_> = picture.palette().iter().map(|&[r, g, b]| [b, g, r]).collect();
    for y in (0..picture.height).rev() {
        let mut row = picture.row_in(y, &palette);
        row.resize(row.len().next_multiple_of(4), 0);
        out.write_all(&row)?;
    }
    Ok(())
}
