//! JPEG.

use std::io::{self, Write};

use jpeg_encoder::{Encoder, ImageBuffer, JpegColorType, rgb_to_ycbcr};

use super::canvas::{HEIGHT, QUALITY, WIDTH};
use super::codec::{Codec, LANDSCAPES, Padded};
use super::picture::Picture;
use crate::write::format::LARGEST;
use crate::write::{Error, Format, Request, filler};

pub(crate) static JPG: Format = Format {
    name: "jpg",
    aliases: &["jpeg"],
    extension: "jpg",
    mime: "image/jpeg",
    description: "a baseline JPEG picture",
    padding: "comment segments before the scan",
    version: 1,
    settings: &[WIDTH, HEIGHT, QUALITY.or(85)],
    is_archive: false,
    largest: LARGEST,
    smallest: |request| CODEC.smallest(request),
    plan: |request| CODEC.plan(request),
};

static CODEC: Codec =
    Codec { format: &JPG, canvases: LANDSCAPES, encode, least_padding: EMPTY_COMMENT, write };

const EMPTY_COMMENT: u64 = 4;
const START_OF_SCAN: u8 = 0xda;

fn encode(picture: &Picture, request: &Request) -> Result<Vec<u8>, Error> {
    let mut file = Vec::new();
    let mut encoder = Encoder::new(&mut file, request.settings.number(&QUALITY) as u8);
    // The standard tables take 400 bytes, which matters to a tiny file. Tuned ones need the whole
    // image in memory.
    encoder.set_optimized_huffman_tables(picture.width * picture.height <= 4096);
    encoder.encode_image(picture).map_err(|error| JPG.encoder_failed(error))?;
    Ok(file)
}

fn write(padded: &Padded, out: &mut dyn Write) -> io::Result<()> {
    let mut scan = 2;
    while let [_, marker, high, low, ..] = padded.file[scan..]
        && marker != START_OF_SCAN
    {
        scan += 2 + usize::from(u16::from_be_bytes([high, low]));
    }
    out.write_all(&padded.file[..scan])?;
    let comment = |length: usize| {
        let text = filler::letters(padded.seed, length - EMPTY_COMMENT as usize);
        [&[0xff, 0xfe], &((length - 2) as u16).to_be_bytes(), &text[..]].concat()
    };
    filler::write_segments(padded.padding, EMPTY_COMMENT, 65_521, comment, out)?;
    out.write_all(&padded.file[scan..])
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
