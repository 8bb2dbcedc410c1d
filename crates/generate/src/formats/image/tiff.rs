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

const SHORT: u16 = 3;
const LONG: u16 = 4;
const RATIONAL: u16 = 5;
const FIELDS: usize = 12;
/// Where the directory ends, and the values that are too long for it begin.
const VALUES: usize = 8 + 2 + 12 * FIELDS + 4;

fn unpadded(canvas: Canvas) -> u64 {
    directory(canvas, 0).len() as u64 + 3 * canvas.pixels()
}

fn plan(request: &Request) -> Result<Option<Plan>, Error> {
    let Some(canvas) = Canvas::largest(&TIFF, request, unpadded)? else { return Ok(None) };
    let Some(picture) = Picture::new(canvas, request) else { return Ok(None) };
    let gap = request.size - unpadded(canvas);
    let seed = request.seed;
    let first_strip = request.size - 3 * canvas.pixels();
    Ok(Some(
        canvas
            .record_in(Plan::new(request, move |out| {
                out.write_all(&directory(canvas, first_strip))?;
                Filler::noise(seed, gap).write_to(out)?;
                (0..picture.height).try_for_each(|y| out.write_all(&picture.row(y)))
            }))
            .with_content(first_strip..request.size),
    ))
}

/// The header, the directory and its long values.
fn directory(Canvas { width, height }: Canvas, first_strip: u64) -> Vec<u8> {
    let rows_a_strip = ((64 << 10) / (3 * width)).clamp(1, height);
    let tops = (0..height).step_by(rows_a_strip as usize);
    let fields: [(u16, u16, Vec<u64>); FIELDS] = [
        (256, LONG, vec![width]),
        (257, LONG, vec![height]),
        (258, SHORT, vec![8; 3]), // bits per sample
        (259, SHORT, vec![1]),    // no compression
        (262, SHORT, vec![2]),    // RGB
        (273, LONG, tops.clone().map(|top| first_strip + 3 * width * top).collect()),
        (277, SHORT, vec![3]), // samples per pixel
        (278, LONG, vec![rows_a_strip]),
        (279, LONG, tops.map(|top| 3 * width * rows_a_strip.min(height - top)).collect()),
        (282, RATIONAL, vec![72 | 1 << 32]), // 72/1 pixels across...
        (283, RATIONAL, vec![72 | 1 << 32]), // ...and down...
        (296, SHORT, vec![2]),               // ...to the inch
    ];
    let mut directory = [&b"II*\0\x08\0\0\0"[..], &(FIELDS as u16).to_le_bytes()].concat();
    let mut long_values = Vec::new();
    for (tag, kind, values) in fields {
        let value_bytes = 2 << (kind - SHORT);
        let mut bytes: Vec<u8> =
            values.iter().flat_map(|value| value.to_le_bytes().into_iter().take(value_bytes)).collect();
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
