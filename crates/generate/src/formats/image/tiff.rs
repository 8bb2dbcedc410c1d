//! Baseline TIFF. It is written here because encoders seek back to the directory, and a stream cannot.

use super::canvas::{Canvas, HEIGHT, WIDTH};
use super::picture::Picture;
use crate::formats::filler::Filler;
use crate::formats::format::LARGEST_32;
use crate::formats::{Error, Format, Plan, Request};

pub(crate) static TIFF: Format = Format {
    name: "tiff",
    aliases: &["tif"],
    extension: "tiff",
    mime: "image/tiff",
    description: "an uncompressed picture, as large as the size allows",
    padding: "the gap that the directory's offsets leave before the strips",
    version: 2,
    settings: &[WIDTH, HEIGHT],
    is_archive: false,
    largest: LARGEST_32,
    smallest: |request| Canvas::smallest(&TIFF, request).map(unpadded),
    plan,
};

// Field types. Each is twice as wide as the one before.
const SHORT: u16 = 3;
const LONG: u16 = 4;
const RATIONAL: u16 = 5;

/// Little-endian, with the directory at offset 8.
const HEADER: &[u8] = b"II*\0\x08\0\0\0";
const FIELDS: usize = 12;
const FIELD_SIZE: usize = 12;
const STRIP_SIZE: u64 = 64 << 10;
/// Where the directory ends, and the values that are too long for it begin.
const VALUES: usize = HEADER.len() + 2 + FIELD_SIZE * FIELDS + 4;

fn unpadded(canvas: Canvas) -> u64 {
    directory(canvas, 0).len() as u64 + 3 * canvas.pixels()
}

fn plan(request: &Request) -> Result<Option<Plan>, Error> {
    let Some(canvas) = Canvas::largest(&TIFF, request, unpadded)? else { return Ok(None) };
    let Some(picture) = Picture::new(canvas, request) else { return Ok(None) };
    let gap = request.size - unpadded(canvas);
    let seed = request.seed;
    let first_strip = request.size - 3 * canvas.pixels();
    let plan = Plan::new(request, move |out| {
        out.write_all(&directory(canvas, first_strip))?;
        Filler::noise(seed, gap).write_to(out)?;
        (0..picture.height).try_for_each(|y| out.write_all(&picture.row(y)))
    });
    Ok(Some(canvas.record_in(plan).with_content(first_strip..request.size)))
}

/// The header, the directory and its long values.
fn directory(Canvas { width, height }: Canvas, first_strip: u64) -> Vec<u8> {
    let rows_per_strip = (STRIP_SIZE / (3 * width)).clamp(1, height);
    let tops = (0..height).step_by(rows_per_strip as usize);
    let strip_offsets = tops.clone().map(|top| first_strip + 3 * width * top).collect();
    let strip_sizes = tops.map(|top| 3 * width * rows_per_strip.min(height - top)).collect();
    let fields: [(u16, u16, Vec<u64>); FIELDS] = [
        (256, LONG, vec![width]),            // ImageWidth
        (257, LONG, vec![height]),           // ImageLength
        (258, SHORT, vec![8; 3]),            // BitsPerSample
        (259, SHORT, vec![1]),               // Compression: none
        (262, SHORT, vec![2]),               // PhotometricInterpretation: RGB
        (273, LONG, strip_offsets),          // StripOffsets
        (277, SHORT, vec![3]),               // SamplesPerPixel
        (278, LONG, vec![rows_per_strip]),   // RowsPerStrip
        (279, LONG, strip_sizes),            // StripByteCounts
        (282, RATIONAL, vec![72 | 1 << 32]), // XResolution: 72/1
        (283, RATIONAL, vec![72 | 1 << 32]), // YResolution
        (296, SHORT, vec![2]),               // ResolutionUnit: inch
    ];

    let mut directory = [HEADER, &(FIELDS as u16).to_le_bytes()].concat();
    let mut long_values = Vec::new();
    for (tag, kind, values) in fields {
        let value_bytes = 2 << (kind - SHORT);
        let mut bytes: Vec<u8> =
            values.iter().flat_map(|value| value.to_le_bytes().into_iter().take(value_bytes)).collect();
        // A field holds four bytes: its values if they fit, and otherwise their offset.
        if bytes.len() > 4 {
            let offset = (VALUES + long_values.len()) as u32;
            long_values.append(&mut bytes);
            bytes.extend(offset.to_le_bytes());
        }
        bytes.resize(4, 0);
        directory.extend(
            [&tag.to_le_bytes()[..], &kind.to_le_bytes(), &(values.len() as u32).to_le_bytes(), &bytes]
                .concat(),
        );
    }
    let no_next_directory = vec![0; 4];
    [directory, no_next_directory, long_values].concat()
}
