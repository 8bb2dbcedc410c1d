//! Fits an encoded image into a size: the largest picture that leaves room, then padding.

use std::io::{self, Write};

use super::canvas::Canvas;
use super::picture::Picture;
use crate::write::{Error, Format, Plan, Request};

/// The canvases to try, largest first.
pub(super) const LANDSCAPES: &[Canvas] = &[
    Canvas::new(1280, 960),
    Canvas::new(640, 480),
    Canvas::new(320, 240),
    Canvas::new(160, 120),
    Canvas::new(128, 32),
    Canvas::new(16, 12),
];

/// A file's size bounds the pixels picked for it, so that small files are quick to make. Up to
/// `ALWAYS_TRIED` pixels it does not, so that they still show their label.
const PIXELS_A_BYTE: u64 = 4;
const ALWAYS_TRIED: u64 = 160 * 120;

pub(super) struct Codec {
    pub(super) format: &'static Format,
    pub(super) canvases: &'static [Canvas],
    /// A whole file, unpadded.
    pub(super) encode: fn(&Picture, &Request) -> Result<Vec<u8>, Error>,
    /// `write` can add this many bytes, or any number more.
    pub(super) least_padding: u64,
    pub(super) write: fn(&Padded, &mut dyn Write) -> io::Result<()>,
}

/// A file, and how much longer it has to be.
pub(super) struct Padded {
    pub(super) file: Vec<u8>,
    pub(super) padding: u64,
    pub(super) canvas: Canvas,
    pub(super) seed: u64,
}

impl Codec {
    pub(super) fn smallest(&self, request: &Request) -> Result<u64, Error> {
        let blank = Picture::blank(Canvas::smallest(self.format, request)?);
        Ok((self.encode)(&blank, request)?.len() as u64 + self.least_padding)
    }

    pub(super) fn plan(&self, request: &Request) -> Result<Option<Plan>, Error> {
        let smallest = Canvas::smallest(self.format, request)?;
        let most_pixels = ALWAYS_TRIED.max(request.size * PIXELS_A_BYTE);
        let affordable = self.canvases.iter().filter(|canvas| canvas.pixels() <= most_pixels);
        let mut canvases: Vec<_> =
            affordable.map(|canvas| canvas.constrained(request)).chain([smallest]).collect();
        canvases.dedup();
        let scenes = canvases.into_iter().filter_map(|canvas| Some((canvas, Picture::new(canvas, request)?)));
        let bare = Picture::new(smallest, request).map(|picture| (smallest, picture.without_scene()));
        for (canvas, picture) in scenes.chain(bare) {
            let file = (self.encode)(&picture, request)?;
            let padding = request.size.checked_sub(file.len() as u64);
            if let Some(padding) = padding.filter(|padding| *padding >= self.least_padding) {
                let padded = Padded { file, padding, canvas, seed: request.seed };
                let write = self.write;
                return Ok(Some(canvas.record_in(Plan::new(request, move |out| write(&padded, out)))));
            }
        }
        Ok(None)
    }
}
