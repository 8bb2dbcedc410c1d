//! PNG.

use std::io::{self, Write};

use super::canvas::{Canvas, HEIGHT, WIDTH};
use super::codec::{Codec, LANDSCAPES, Padded};
use super::picture::Picture;
use crate::write::format::LARGEST;
use crate::write::{Error, Format, Plan, Request, filler};

pub(crate) static PNG: Format = Format {
    name: "png",
    aliases: &[],
    extension: "png",
    mime: "image/png",
    description: "a picture in 24-bit colour",
    padding: "private ancillary chunks before the pixels",
    version: 1,
    settings: &[WIDTH, HEIGHT],
    is_archive: false,
    largest: LARGEST,
    smallest,
    plan,
};

static CODEC: Codec = Codec { format: &PNG, canvases: LANDSCAPES, encode, least_padding: EMPTY_CHUNK, write };

const SIGNATURE: &[u8] = b"\x89PNG\r\n\x1a\n";
pub(super) const EMPTY_CHUNK: u64 = 12;
const END_OF_HEADER: usize = 33;
const SMALLEST_DOT: u64 = 70;
const DOT: Canvas = Canvas::new(1, 1);

fn smallest(request: &Request) -> Result<u64, Error> {
    if Canvas::smallest(&PNG, request)? == DOT { Ok(SMALLEST_DOT) } else { CODEC.smallest(request) }
}

fn plan(request: &Request) -> Result<Option<Plan>, Error> {
    let plan = CODEC.plan(request)?;
    if plan.is_some() || request.label.is_some() || Canvas::smallest(&PNG, request)? != DOT {
        return Ok(plan);
    }
    let file = request.size.checked_sub(SMALLEST_DOT).map(|extra| dot(extra as usize));
    Ok(file.map(|file| DOT.record_in(Plan::new(request, move |out| out.write_all(&file)))))
}

pub(super) fn encode(picture: &Picture, _: &Request) -> Result<Vec<u8>, Error> {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, picture.width as u32, picture.height as u32);
    encoder.set_color(png::ColorType::Rgb);
    encoder.set_deflate_compression(png::DeflateCompression::Level(4));
    encoder.set_filter(png::Filter::Up);
    let encoded = encoder.write_header().and_then(|mut writer| {
        let mut rows = writer.stream_writer_with_size(64 << 10)?;
        (0..picture.height).try_for_each(|y| rows.write_all(&picture.row(y)))?;
        rows.finish()?;
        writer.finish()
    });
    encoded.map_err(|error| PNG.encoder_failed(error))?;
    Ok(file)
}

fn write(padded: &Padded, out: &mut dyn Write) -> io::Result<()> {
    write_padded(&padded.file, padded.padding, padded.seed, out)
}

pub(super) fn write_padded(file: &[u8], padding: u64, seed: u64, out: &mut dyn Write) -> io::Result<()> {
    let (header, pixels) = file.split_at(END_OF_HEADER);
    out.write_all(header)?;
    // The case of each letter is a flag: ancillary, private, safe to copy.
    let private = |length| chunk(b"paDd", &filler::noise(seed, length - EMPTY_CHUNK as usize));
    filler::write_segments(padding, EMPTY_CHUNK, filler::PERIOD, private, out)?;
    out.write_all(pixels)
}

fn chunk(name: &[u8; 4], data: &[u8]) -> Vec<u8> {
    let mut chunk = [&(data.len() as u32).to_be_bytes(), name, data].concat();
    chunk.extend(crc32fast::hash(&chunk[4..]).to_be_bytes());
    chunk
}

/// One black pixel in `SMALLEST_DOT + extra` bytes, for sizes with no room for a padding chunk.
///
/// Empty deflate blocks of ten bits each make up the size. They skip every fifth number of
/// bytes, which a grey of 16 bits in place of 8 reaches.
fn dot(extra: usize) -> Vec<u8> {
    let deep = usize::from(extra % 5 == 3);
    let mut block_headers = vec![0u8; 1 + extra - deep];
    let empty_blocks = (block_headers.len() * 8 - 3) / 10;
    let mut set = |bit: usize| block_headers[bit / 8] |= 1 << (bit % 8);
    // In each empty block only "fixed codes" is set, and in the stored one after them only "final".
    (0..empty_blocks).for_each(|block| set(10 * block + 1));
    set(10 * empty_blocks);
    let zeros = 2 + deep as u8;
    let stored = [&[zeros, 0, !zeros, 0xff][..], &vec![0; zeros.into()]].concat();
    let adler32 = [0, zeros, 0, 1];
    let header = [0, 0, 0, 1, 0, 0, 0, 1, 8 << deep, 0, 0, 0, 0];
    let pixels = [&[0x78, 0x01], &block_headers[..], &stored, &adler32].concat();
    [SIGNATURE, &chunk(b"IHDR", &header), &chunk(b"IDAT", &pixels), &chunk(b"IEND", &[])].concat()
}
