//! JPEG.

use std::io::{self, Write};

use jpeg_encoder::{Encoder, ImageBuffer, JpegColorType, rgb_to_ycbcr};

use super::canvas::{HEIGHT, QUALITY, WIDTH};
use super::codec::{Codec, LANDSCAPES, Padded};
use super::picture::Picture;
use super::placeholder::{BACKGROUND, CONTENT, FOREGROUND, GUIDES, TEXT};
use super::probes::{ALSO_ZIP, Carrier, DECLARED_SIDE};
use crate::formats::format::LARGEST;
use crate::formats::{Error, Format, Request, filler};

pub(crate) static JPG: Format = Format {
    name: "jpg",
    aliases: &["jpeg"],
    extension: "jpg",
    mime: "image/jpeg",
    description: "a baseline JPEG picture",
    padding: "comment segments before the scan",
    version: 2,
    settings: &[
        WIDTH,
        HEIGHT,
        QUALITY.or(85),
        CONTENT,
        TEXT,
        BACKGROUND,
        FOREGROUND,
        GUIDES,
        ALSO_ZIP,
        DECLARED_SIDE,
    ],
    is_archive: false,
    largest: LARGEST,
    smallest: |request| Ok(CODEC.smallest(request)? + CARRIER.extra(request)?),
    plan: |request| CARRIER.plan(request, |request| CODEC.plan(request)),
};

static CODEC: Codec = Codec {
    format: &JPG,
    canvases: LANDSCAPES,
    grain: Some(50),
    encode,
    min_padding: EMPTY_COMMENT,
    write,
    content: |padded| padded.after(segment(&padded.file, START_OF_SCAN)),
};
static CARRIER: Carrier =
    Carrier { format: &JPG, trailer: b"\xff\xd9", wrap: comment, before_zip: EMPTY_COMMENT, after_zip: 0 };

/// A segment's marker and length.
const EMPTY_COMMENT: u64 = 4;
/// A segment's length has 16 bits. This is the largest prime that fits, for the reason given at `filler::PERIOD`.
const LONGEST_COMMENT: u64 = 65_521;
const COMMENT: u8 = 0xfe;
const START_OF_FRAME: u8 = 0xc0;
const START_OF_SCAN: u8 = 0xda;

fn encode(picture: &Picture, request: &Request) -> Result<Vec<u8>, Error> {
    let mut file = Vec::new();
    let mut encoder = Encoder::new(&mut file, request.settings.number(&QUALITY) as u8);
    // The standard tables take 400 bytes, which matters to a tiny file. Tuned ones need the whole
    // image in memory.
    encoder.set_optimized_huffman_tables(picture.width * picture.height <= 4096);
    encoder.encode_image(picture).map_err(|error| JPG.encoder_failed(error))?;
    if let Some(side) = request.settings.given(&DECLARED_SIDE) {
        // After the marker, the length and the precision.
        let sides = segment(&file, START_OF_FRAME) + 5;
        file[sides..sides + 4].copy_from_slice(&(side as u16).to_be_bytes().repeat(2));
    }
    Ok(file)
}

/// Where the first segment with this marker begins.
fn segment(file: &[u8], wanted: u8) -> usize {
    // The file starts with a bare marker, and a segment's length leaves out its marker.
    let mut start = 2;
    while let [_, marker, high, low, ..] = file[start..]
        && marker != wanted
    {
        start += 2 + usize::from(u16::from_be_bytes([high, low]));
    }
    start
}

fn comment(text: &[u8]) -> Vec<u8> {
    [&[0xff, COMMENT], &(text.len() as u16 + 2).to_be_bytes(), text].concat()
}

fn write(padded: &Padded, out: &mut dyn Write) -> io::Result<()> {
    let (tables, scan) = padded.file.split_at(segment(&padded.file, START_OF_SCAN));
    out.write_all(tables)?;
    let padding = |length| comment(&filler::letters(padded.seed, length - EMPTY_COMMENT as usize));
    filler::write_segments(padded.padding, EMPTY_COMMENT, LONGEST_COMMENT, padding, out)?;
    out.write_all(scan)
}

impl ImageBuffer for &Picture {
    fn get_jpeg_color_type(&self) -> JpegColorType {
        JpegColorType::Ycbcr
    }

    fn width(&self) -> u16 {
        self.width as u16
    }

    fn height(&self) -> u16 {
        self.height as u16
    }

    fn fill_buffers(&self, y: u16, buffers: &mut [Vec<u8>; 4]) {
        let palette: Vec<[u8; 3]> =
            self.palette().iter().map(|&[r, g, b]| rgb_to_ycbcr(r, g, b).into()).collect();
        let row = self.indices(y.into());
        for (component, buffer) in buffers[..3].iter_mut().enumerate() {
            buffer.extend(row.iter().map(|index| palette[usize::from(*index)][component]));
        }
    }
}
