//! A flat colour with words in the middle, for laying out a page.

use super::canvas::{Canvas, Colour};
use crate::formats::{Request, Setting, syntax};

pub(super) const CONTENT: Setting = Setting::choice(
    "content",
    &["test", "placeholder"],
    "a landscape, or a flat colour with words; the next four settings imply the latter",
)
.optional();
pub(super) const TEXT: Setting = Setting::text(
    "text",
    "the words, with {width}, {height}, {index} or {index:04}; the two sides if left out",
);
pub(super) const BACKGROUND: Setting = Setting::text("background", "the colour; cccccc if left out");
pub(super) const FOREGROUND: Setting = Setting::text("foreground", "of words and guides; 555555 if left out");
pub(super) const GUIDES: Setting = Setting::switch("guides", "draw a frame, both diagonals and a circle");

#[derive(Debug, Clone)]
pub(super) struct Placeholder {
    /// The background, then the foreground.
    pub(super) palette: [Colour; 2],
    pub(super) text: String,
    pub(super) guides: bool,
}

impl Placeholder {
    /// `None` if the request is for the landscape.
    pub(super) fn of(canvas: Canvas, request: &Request) -> Option<Self> {
        let settings = &request.settings;
        let guides = settings.flag(&GUIDES);
        let is_implied =
            guides || [TEXT, BACKGROUND, FOREGROUND].iter().any(|key| settings.text(key).is_some());
        if settings.word(&CONTENT) != "placeholder" && !is_implied {
            return None;
        }
        let colour = |key, grey| settings.text(key).and_then(syntax::colour).unwrap_or([grey; 3]);
        let text = settings.text(&TEXT).unwrap_or("{width} \u{d7} {height}");
        let text = text
            .replace("{width}", &canvas.width.to_string())
            .replace("{height}", &canvas.height.to_string());
        Some(Self { palette: [colour(&BACKGROUND, 0xcc), colour(&FOREGROUND, 0x55)], text, guides })
    }
}

/// Draws the part of the guides that lies in row `y`.
pub(super) fn draw_guides(y: usize, height: usize, row: &mut [u8], ink: u8) {
    let width = row.len();
    if y == 0 || y + 1 == height {
        return row.fill(ink);
    }

    // The frame, the diagonals and the circle. Each runs from its place in this row to its place in the next.
    draw_mirrored(row, 0, 0, ink);
    let diagonal = y * width / height;
    let next_diagonal = (y + 1) * width / height;
    draw_mirrored(row, diagonal, next_diagonal.saturating_sub(1).max(diagonal), ink);

    let radius = width.min(height) / 2;
    let reach = |y: usize| radius.pow(2).checked_sub(y.abs_diff(height / 2).pow(2)).map(usize::isqrt);
    if let Some(here) = reach(y) {
        draw_mirrored(row, width / 2 - here, width / 2 - reach(y + 1).unwrap_or(0), ink);
    }
}

/// Inks the pixels between two columns, and their mirror image.
fn draw_mirrored(row: &mut [u8], from: usize, to: usize, ink: u8) {
    let last = row.len() - 1;
    for x in from.min(to)..=from.max(to).min(last) {
        row[x] = ink;
        row[last - x] = ink;
    }
}
