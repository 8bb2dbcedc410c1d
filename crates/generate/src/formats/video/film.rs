//! What both kinds of film share: their settings, and how they are fitted to a size.

use crate::formats::image::canvas::{self, Canvas};
use crate::formats::{Error, Format, Request, Setting, Value, syntax};

pub(super) const WIDTH: Setting = canvas::width_up_to(16_383);
pub(super) const HEIGHT: Setting = canvas::height_up_to(16_383);
pub(super) const DURATION: Setting =
    Setting::text("duration", "such as 5s or 10m; left out, 10s, or less where the size is small");
pub(super) const FRAME_RATE: Setting = Setting {
    default: Some(Value::Word("30")),
    ..Setting::choice(
        "frame_rate",
        &["1", "5", "10", "12", "15", "24", "25", "30", "48", "50", "60"],
        "frames a second",
    )
};
pub(super) const CHANGE_INTERVAL: Setting =
    Setting::text("change_interval", "how often the picture changes; 1s if left out");
pub(super) const KEYFRAME_INTERVAL: Setting =
    Setting::text("keyframe_interval", "the most time between frames that a player can start from");

/// An MP4's table of frames is held in memory.
const MAX_FRAMES: u64 = 1_000_000;
/// One block of either codec.
const SMALLEST: Canvas = Canvas::new(16, 16);
const CANVASES: [Canvas; 4] =
    [Canvas::new(640, 480), Canvas::new(320, 240), Canvas::new(160, 120), Canvas::new(96, 64)];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Film {
    pub(super) canvas: Canvas,
    pub(super) rate: u64,
    pub(super) frames: u64,
    pub(super) frames_per_change: u64,
    pub(super) frames_per_keyframe: Option<u64>,
}

impl Film {
    /// The smallest and shortest film that the request allows.
    pub(super) fn smallest(format: &Format, request: &Request) -> Result<Self, Error> {
        let settings = &request.settings;
        Canvas::smallest(format, request)?;
        let rate = settings.word(&FRAME_RATE).parse().unwrap_or(1);
        let frames_in = |setting| Some((syntax::milliseconds(settings.text(setting)?)? * rate / 1000).max(1));
        let duration = settings.text(&DURATION).and_then(syntax::milliseconds).unwrap_or(0);
        let frames = frames_in(&DURATION).unwrap_or(1);
        if !(duration * rate).is_multiple_of(1000) {
            return Err(
                format.impossible(format!("{duration} ms is no whole number of frames at {rate} a second"))
            );
        }
        if frames > MAX_FRAMES {
            return Err(
                format.impossible("a film has at most a million frames; lower duration or frame_rate")
            );
        }
        Ok(Self {
            canvas: SMALLEST.constrained(request),
            rate,
            frames,
            frames_per_change: frames_in(&CHANGE_INTERVAL).unwrap_or(rate),
            frames_per_keyframe: frames_in(&KEYFRAME_INTERVAL),
        })
    }

    /// The films to try, the longest and largest first.
    pub(super) fn candidates(format: &Format, request: &Request) -> Result<Vec<Self>, Error> {
        let least = Self::smallest(format, request)?;
        let is_timed = request.settings.text(&DURATION).is_some();
        let lengths = if is_timed { vec![least.frames] } else { vec![10 * least.rate, least.rate, 1] };
        let canvases = CANVASES.map(|canvas| canvas.constrained(request));
        let films =
            lengths.into_iter().flat_map(|frames| canvases.map(|canvas| Self { canvas, frames, ..least }));
        let mut films: Vec<_> = films.chain([least]).collect();
        films.dedup();
        Ok(films)
    }

    /// The number of macroblocks, of 16 x 16 pixels, in one frame.
    pub(super) fn blocks(self) -> u64 {
        self.canvas.width.div_ceil(16) * self.canvas.height.div_ceil(16)
    }
}
