//! An image's width and height: given, or picked to suit the file's size.

use crate::formats::{Error, Format, Plan, Request, Setting};

/// Red, green and blue.
pub(crate) type Colour = [u8; 3];

const LONGEST_SIDE: u64 = 20_000;
const MAX_PIXELS: u64 = 40_000_000;

pub(crate) const WIDTH: Setting = width_up_to(LONGEST_SIDE);
pub(crate) const HEIGHT: Setting = height_up_to(LONGEST_SIDE);
pub(crate) const QUALITY: Setting = Setting::number("quality", 1, 100, "higher keeps more detail");
pub(crate) const ROUNDING: Setting =
    Setting { help: "below 100, colours are rounded more and more coarsely", ..QUALITY.or(100) };

pub(crate) const fn width_up_to(most: u64) -> Setting {
    Setting::number("width", 1, most, "pixels across; at most 40 megapixels in all")
}

pub(crate) const fn height_up_to(most: u64) -> Setting {
    Setting::number("height", 1, most, "pixels down")
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Canvas {
    pub(crate) width: u64,
    pub(crate) height: u64,
}

impl Canvas {
    pub(crate) const fn new(width: u64, height: u64) -> Self {
        Self { width, height }
    }

    /// The smallest canvas that the request allows: one pixel for each side that it leaves open.
    pub(crate) fn smallest(format: &Format, request: &Request) -> Result<Self, Error> {
        let canvas = Self::new(1, 1).constrained(request);
        if canvas.pixels() > MAX_PIXELS {
            let Self { width, height } = canvas;
            return Err(
                format.impossible(format!("{width} x {height} is over 40 megapixels; lower width or height"))
            );
        }
        Ok(canvas)
    }

    /// The largest canvas of about 4:3 whose file, of `bytes(canvas)` bytes, fits the request's size.
    pub(crate) fn largest(
        format: &Format,
        request: &Request,
        bytes: fn(Self) -> u64,
    ) -> Result<Option<Self>, Error> {
        Self::smallest(format, request)?;
        let mut fitting = None;
        let mut widths = 1..LONGEST_SIDE + 1;
        while !widths.is_empty() {
            let width = widths.start.midpoint(widths.end);
            let canvas = Self::new(width, (width * 3 / 4).max(1)).constrained(request);
            if canvas.pixels() <= MAX_PIXELS && bytes(canvas) <= request.size {
                fitting = Some(canvas);
                widths.start = width + 1;
            } else {
                widths.end = width;
            }
        }
        Ok(fitting)
    }

    /// A canvas of 4:3 with at most this many pixels.
    pub(crate) fn of_about(pixels: u64) -> Self {
        let width = (pixels * 4 / 3).isqrt().max(2);
        Self::new(width, width * 3 / 4)
    }

    /// This canvas, but with the sides that the request gives.
    pub(crate) fn constrained(self, request: &Request) -> Self {
        Self {
            width: request.settings.given(&WIDTH).unwrap_or(self.width),
            height: request.settings.given(&HEIGHT).unwrap_or(self.height),
        }
    }

    pub(crate) fn pixels(self) -> u64 {
        self.width * self.height
    }

    /// Records the sides among the plan's settings.
    pub(crate) fn record_in(self, plan: Plan) -> Plan {
        plan.picked(&WIDTH, self.width).picked(&HEIGHT, self.height)
    }
}
