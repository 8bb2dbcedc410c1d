//! PNG.

use std::io::{self, Write};

use super::canvas::{Canvas, HEIGHT, WIDTH};
use super::codec::{Codec, LANDSCAPES, MIN_FILLING, Padded};
use super::picture::Picture;
use super::placeholder::{BACKGROUND, CONTENT, FOREGROUND, GUIDES, Placeholder, TEXT};
use super::probes::{ALSO_ZIP, Carrier, DECLARED_SIDE};
use crate::formats::format::LARGEST;
use crate::formats::{Error, Format, Plan, Request, filler};

pub(crate) static PNG: Format = Format {
    name: "png",
    aliases: &[],
    extension: "png",
    mime: "image/png",
    description: "a picture in 24-bit colour, uncompressed where the size allows",
    padding: "private ancillary chunks before the pixels",
    version: 2,
    settings: &[WIDTH, HEIGHT, CONTENT, TEXT, BACKGROUND, FOREGROUND, GUIDES, ALSO_ZIP, DECLARED_SIDE],
    is_archive: false,
    largest: LARGEST,
    smallest: |request| Ok(smallest(request)? + CARRIER.extra(request)?),
    plan: |request| CARRIER.plan(request, plan),
};

static CODEC: Codec = Codec {
    format: &PNG,
    canvases: LANDSCAPES,
    grain: None,
    encode,
    min_padding: EMPTY_CHUNK,
    write,
    content: |padded| padded.after(END_OF_HEADER),
};
static CARRIER: Carrier =
    Carrier { format: &PNG, trailer: END, wrap: |zip| chunk(b"ziPd", zip), before_zip: 8, after_zip: 4 };

const SIGNATURE: &[u8] = b"\x89PNG\r\n\x1a\n";
/// A chunk's length, type and CRC.
pub(super) const EMPTY_CHUNK: u64 = 12;
const END: &[u8] = b"\0\0\0\0IEND\xae\x42\x60\x82";
/// The most pixels in an uncompressed picture: as many as a phone's camera takes, so that
/// a file at a size limit meets no limit on pixels.
const MAX_STORED: u64 = 12_000_000;
/// The size of the signature and the IHDR chunk.
pub(super) const END_OF_HEADER: usize = 33;
/// Deflate with a window of 32 KiB, at the lowest level.
const ZLIB_HEADER: [u8; 2] = [0x78, 0x01];
const ADLER_SIZE: u64 = 4;
/// The most bytes in a stored deflate block, and the size of its header.
const STORED_BLOCK: u64 = 0xffff;
const STORED_HEADER: u64 = 5;
const NO_FILTER: u8 = 0;
/// The size of the smallest file, which [`dot`] writes.
const SMALLEST_DOT: u64 = 70;
const DOT: Canvas = Canvas::new(1, 1);

fn smallest(request: &Request) -> Result<u64, Error> {
    if may_be_dot(request)? { Ok(SMALLEST_DOT) } else { CODEC.smallest(request) }
}

fn may_be_dot(request: &Request) -> Result<bool, Error> {
    let is_plain =
        request.settings.given(&DECLARED_SIDE).is_none() && Placeholder::of(DOT, request).is_none();
    Ok(is_plain && Canvas::smallest(&PNG, request)? == DOT)
}

fn plan(request: &Request) -> Result<Option<Plan>, Error> {
    let plan = match plan_stored(request)? {
        None => CODEC.plan(request)?,
        stored => stored,
    };
    let plan = plan.map(|plan| plan.with_header(END_OF_HEADER as u64));
    if plan.is_some() || request.label.is_some() || !may_be_dot(request)? {
        return Ok(plan);
    }
    let file = request.size.checked_sub(SMALLEST_DOT).map(|extra| dot(extra as usize));
    Ok(file.map(|file| DOT.record_in(Plan::new(request, move |out| out.write_all(&file)))))
}

/// Uncompressed pixels fill a size without being tried first, and they stream.
fn plan_stored(request: &Request) -> Result<Option<Plan>, Error> {
    let Some(canvas) = Canvas::largest(&PNG, request, room_needed)? else { return Ok(None) };
    if request.settings.given(&DECLARED_SIDE).is_some() || canvas.pixels() < MIN_FILLING {
        return Ok(None);
    }
    let Some(picture) = Picture::new(canvas, request) else { return Ok(None) };
    let padding = request.size - stored_size(canvas);
    let seed = request.seed;
    let plan = Plan::new(request, move |out| {
        write_padded(&header(canvas), padding, seed, out)?;
        write_stored(&picture, out)?;
        out.write_all(END)
    });
    Ok(Some(canvas.record_in(plan).with_content(END_OF_HEADER as u64 + padding..request.size)))
}

/// The smallest file that holds this canvas uncompressed, with a chunk for padding.
fn room_needed(canvas: Canvas) -> u64 {
    if canvas.pixels() > MAX_STORED { u64::MAX } else { stored_size(canvas) + EMPTY_CHUNK }
}

/// Each chunk holds one stored block of whole rows. A row begins with its filter's number.
fn rows_per_chunk(width: u64) -> u64 {
    STORED_BLOCK / (1 + 3 * width)
}

fn stored_size(Canvas { width, height }: Canvas) -> u64 {
    let chunks = height.div_ceil(rows_per_chunk(width)) * (EMPTY_CHUNK + STORED_HEADER);
    (END_OF_HEADER + END.len() + ZLIB_HEADER.len()) as u64 + ADLER_SIZE + chunks + height * (1 + 3 * width)
}

fn write_stored(picture: &Picture, out: &mut dyn Write) -> io::Result<()> {
    let step = rows_per_chunk(picture.width as u64) as usize;
    let mut adler = adler2::Adler32::new();
    let mut data = ZLIB_HEADER.to_vec();
    for top in (0..picture.height).step_by(step) {
        let rows = top..picture.height.min(top + step);
        let is_last = rows.end == picture.height;
        let [low, high] = ((rows.len() * (1 + 3 * picture.width)) as u16).to_le_bytes();
        // A stored block's header is BFINAL, the length, and the length's complement.
        data.extend([u8::from(is_last), low, high, !low, !high]);
        let start = data.len();
        for y in rows {
            data.push(NO_FILTER);
            data.extend_from_slice(&picture.row(y));
        }
        adler.write_slice(&data[start..]);
        if is_last {
            data.extend(adler.checksum().to_be_bytes());
        }
        out.write_all(&chunk(b"IDAT", &data))?;
        data.clear();
    }
    Ok(())
}

/// The signature, and the header for 8 bits each of red, green and blue.
fn header(Canvas { width, height }: Canvas) -> Vec<u8> {
    let sides = [width, height].map(|side| (side as u32).to_be_bytes());
    [SIGNATURE, &chunk(b"IHDR", &[sides.as_flattened(), &[8, 2, 0, 0, 0]].concat())].concat()
}

pub(super) fn encode(picture: &Picture, request: &Request) -> Result<Vec<u8>, Error> {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, picture.width as u32, picture.height as u32);
    encoder.set_color(png::ColorType::Rgb);
    encoder.set_deflate_compression(png::DeflateCompression::Level(4));
    encoder.set_filter(png::Filter::Up);
    let encoded = encoder.write_header().and_then(|mut writer| {
        let mut rows = writer.stream_writer_with_size(64 << 10)?;
        for y in 0..picture.height {
            rows.write_all(&picture.row(y))?;
        }
        rows.finish()?;
        writer.finish()
    });
    encoded.map_err(|error| PNG.encoder_failed(error))?;
    if let Some(side) = request.settings.given(&DECLARED_SIDE) {
        file[..END_OF_HEADER].copy_from_slice(&header(Canvas::new(side, side)));
    }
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
    for block in 0..empty_blocks {
        set(10 * block + 1);
    }
    set(10 * empty_blocks);

    // The one row is a filter byte and a pixel, all zeros.
    let zeros = 2 + deep as u8;
    let stored = [&[zeros, 0, !zeros, 0xff][..], &vec![0; zeros.into()]].concat();
    let adler32 = [0, zeros, 0, 1];
    let header = [0, 0, 0, 1, 0, 0, 0, 1, 8 << deep, 0, 0, 0, 0];
    let pixels = [&ZLIB_HEADER, &block_headers[..], &stored, &adler32].concat();
    [SIGNATURE, &chunk(b"IHDR", &header), &chunk(b"IDAT", &pixels), END].concat()
}
