//! Fits an encoded image into a size: the largest picture that leaves room, then padding.

use std::io::{self, Write};
use std::ops::Range;

use super::canvas::{Canvas, HEIGHT, WIDTH};
use super::picture::Picture;
use crate::formats::{Error, Format, Plan, Request};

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

/// Fewer pixels show no picture under the grain, and more take too long to encode.
pub(super) const FEWEST_FILLING: u64 = 2400;
const MOST_GRAINY: u64 = 1280 * 960;
const GRAINY_TRIES: usize = 3;

pub(super) struct Codec {
    pub(super) format: &'static Format,
    pub(super) canvases: &'static [Canvas],
    /// The bytes that a hundred grainy pixels take, as a first guess. `None` if the format gets no grain.
    pub(super) grain: Option<u64>,
    /// A whole file, unpadded.
    pub(super) encode: fn(&Picture, &Request) -> Result<Vec<u8>, Error>,
    /// `write` can add this many bytes, or any number more.
    pub(super) least_padding: u64,
    pub(super) write: fn(&Padded, &mut dyn Write) -> io::Result<()>,
    /// Where `write` puts the pixels.
    pub(super) content: fn(&Padded) -> Range<u64>,
}

/// A file, and how much longer it has to be.
pub(super) struct Padded {
    pub(super) file: Vec<u8>,
    pub(super) padding: u64,
    pub(super) canvas: Canvas,
    pub(super) seed: u64,
}

impl Padded {
    /// The rest of the file, if the padding goes in at `offset`.
    pub(super) fn after(&self, offset: usize) -> Range<u64> {
        offset as u64 + self.padding..self.file.len() as u64 + self.padding
    }
}

impl Codec {
    pub(super) fn smallest(&self, request: &Request) -> Result<u64, Error> {
        let blank = Picture::plainest(Canvas::smallest(self.format, request)?, request);
        Ok((self.encode)(&blank, request)?.len() as u64 + self.least_padding)
    }

    pub(super) fn plan(&self, request: &Request) -> Result<Option<Plan>, Error> {
        let smallest = Canvas::smallest(self.format, request)?;
        if let Some((canvas, file)) = self.grainy(request)? {
            return Ok(self.padded(canvas, file, request));
        }
        let most_pixels = ALWAYS_TRIED.max(request.size * PIXELS_A_BYTE);
        let affordable = self.canvases.iter().filter(|canvas| canvas.pixels() <= most_pixels);
        let mut canvases: Vec<_> =
            affordable.map(|canvas| canvas.constrained(request)).chain([smallest]).collect();
        canvases.dedup();
        let scenes = canvases.into_iter().filter_map(|canvas| Some((canvas, Picture::new(canvas, request)?)));
        let bare = Picture::new(smallest, request).map(|picture| (smallest, picture.without_scene()));
        for (canvas, picture) in scenes.chain(bare) {
            if let Some(plan) = self.padded(canvas, (self.encode)(&picture, request)?, request) {
                return Ok(Some(plan));
            }
        }
        Ok(None)
    }

    /// A grainy picture that fills most of the size, or as much of it as it may.
    fn grainy(&self, request: &Request) -> Result<Option<(Canvas, Vec<u8>)>, Error> {
        // A picture of a given size stays clean, since grain could not make it fill the file anyway.
        let is_free = [WIDTH, HEIGHT].iter().all(|side| request.settings.given(side).is_none());
        let Some(rate) = self.grain.filter(|_| is_free) else { return Ok(None) };
        let room = request.size.saturating_sub(self.least_padding);
        let fitting = |pixels: u64| Canvas::of_about(pixels.min(MOST_GRAINY));
        let mut canvas = fitting(room * 90 / rate);
        let mut best = None;
        for _ in 0..GRAINY_TRIES {
            let may_fit = canvas.pixels() >= FEWEST_FILLING;
            let picture = Picture::new(canvas, request).and_then(|picture| picture.with_grain(request.seed));
            let Some(picture) = picture.filter(|_| may_fit) else { break };
            let file = (self.encode)(&picture, request)?;
            let len = file.len() as u64;
            let next = fitting(canvas.pixels().saturating_mul(room) / len * 93 / 100);
            if len <= room {
                best = Some((canvas, file));
            }
            if next == canvas || (room * 8 / 10..=room).contains(&len) {
                break;
            }
            canvas = next;
        }
        Ok(best)
    }

    fn padded(&self, canvas: Canvas, file: Vec<u8>, request: &Request) -> Option<Plan> {
        let padding =
            request.size.checked_sub(file.len() as u64).filter(|padding| *padding >= self.least_padding)?;
        let padded = Padded { file, padding, canvas, seed: request.seed };
        let content = (self.content)(&padded);
        let write = self.write;
        Some(canvas.record_in(Plan::new(request, move |out| write(&padded, out))).with_content(content))
    }
}
