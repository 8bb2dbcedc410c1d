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
const PIXELS_PER_BYTE: u64 = 4;
const ALWAYS_TRIED: u64 = 160 * 120;

/// The bounds on a picture that is to fill its file. Fewer pixels show nothing under the grain, and more take too long to
/// encode.
pub(super) const MIN_FILLING: u64 = 2400;
const MAX_GRAINY: u64 = 1280 * 960;
const GRAINY_TRIES: usize = 3;

/// How one image format is encoded and padded.
pub(super) struct Codec {
    pub(super) format: &'static Format,
    pub(super) canvases: &'static [Canvas],
    /// The bytes that a hundred grainy pixels take, as a first guess. `None` if the format gets no grain.
    pub(super) grain: Option<u64>,
    /// Encodes a whole file, with no padding.
    pub(super) encode: fn(&Picture, &Request) -> Result<Vec<u8>, Error>,
    /// The fewest bytes that `write` can add. It can add any number above that.
    pub(super) min_padding: u64,
    /// Writes the file with its padding.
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
    /// Where the bytes from `offset` on end up, if the padding goes in at `offset`.
    pub(super) fn after(&self, offset: usize) -> Range<u64> {
        offset as u64 + self.padding..self.file.len() as u64 + self.padding
    }
}

impl Codec {
    pub(super) fn smallest(&self, request: &Request) -> Result<u64, Error> {
        let blank = Picture::plainest(Canvas::smallest(self.format, request)?, request);
        Ok((self.encode)(&blank, request)?.len() as u64 + self.min_padding)
    }

    pub(super) fn plan(&self, request: &Request) -> Result<Option<Plan>, Error> {
        let smallest = Canvas::smallest(self.format, request)?;
        if let Some((canvas, file)) = self.grainy(request)? {
            return Ok(self.padded(canvas, file, request));
        }

        // Try ever smaller canvases, and last the smallest with no scene.
        let most_pixels = ALWAYS_TRIED.max(request.size * PIXELS_PER_BYTE);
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

    /// Encodes a picture with grain, which compresses badly, and so fills most of the size with pixels.
    fn grainy(&self, request: &Request) -> Result<Option<(Canvas, Vec<u8>)>, Error> {
        // A picture of a given size stays clean, since grain could not make it fill the file anyway.
        let is_free = [WIDTH, HEIGHT].iter().all(|side| request.settings.given(side).is_none());
        let rate = match self.grain {
            Some(rate) if is_free => rate,
            _ => return Ok(None),
        };

        // Each try aims at about nine tenths of the room, going by the bytes that a pixel took in the last one.
        let room = request.size.saturating_sub(self.min_padding);
        let mut canvas = grainy_canvas(room * 90 / rate);
        let mut best = None;
        for _ in 0..GRAINY_TRIES {
            if canvas.pixels() < MIN_FILLING {
                break;
            }
            let picture = Picture::new(canvas, request).and_then(|picture| picture.with_grain(request.seed));
            let Some(picture) = picture else { break };
            let file = (self.encode)(&picture, request)?;
            let len = file.len() as u64;
            let next = grainy_canvas(canvas.pixels().saturating_mul(room) / len * 93 / 100);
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
            request.size.checked_sub(file.len() as u64).filter(|padding| *padding >= self.min_padding)?;
        let padded = Padded { file, padding, canvas, seed: request.seed };
        let content = (self.content)(&padded);
        let write = self.write;
        Some(canvas.record_in(Plan::new(request, move |out| write(&padded, out))).with_content(content))
    }
}

fn grainy_canvas(pixels: u64) -> Canvas {
    Canvas::of_about(pixels.min(MAX_GRAINY))
}
