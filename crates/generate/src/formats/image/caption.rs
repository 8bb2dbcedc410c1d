//! The label, set in an 8 x 8 bitmap font.

use std::ops::Range;

use font8x8::legacy::{BASIC_LEGACY, LATIN_LEGACY};

use crate::formats::prose;

const GLYPH: usize = 8;
/// A line's height, and the plate's margin, in dots of the font.
const LINE: usize = 10;
const MARGIN: usize = 2;

#[derive(Debug, Clone)]
pub(super) struct Caption {
    lines: Vec<Vec<[u8; GLYPH]>>,
    /// How many pixels wide and high one dot of the font is.
    scale: usize,
    columns: Range<usize>,
    rows: Range<usize>,
}

impl Caption {
    /// Lays out the label at the largest scale that leaves the picture visible; `None` if it does not fit at all.
    pub(super) fn fit(label: &str, width: usize, height: usize) -> Option<Self> {
        // The scale leaves room for the longest word, and for eight lines.
        let longest_word = label.split(' ').map(|word| word.chars().count()).max()?.clamp(18, 40);
        let scale = (width / (longest_word * GLYPH + 2 * MARGIN)).min(height / (8 * LINE)).max(1);
        let columns = (width / scale).checked_sub(2 * MARGIN).map(|dots| dots / GLYPH).filter(|n| *n > 0)?;
        let lines: Vec<Vec<_>> =
            prose::wrap(label, columns).iter().map(|line| line.chars().map(glyph).collect()).collect();
        let plate_width = (lines.iter().map(Vec::len).max()? * GLYPH + 2 * MARGIN) * scale;
        let plate_height = (lines.len() * LINE + MARGIN) * scale;
        let left = (width - plate_width) / 2;
        let top = height.checked_sub(plate_height)? * 9 / 10;
        Some(Self { lines, scale, columns: left..left + plate_width, rows: top..top + plate_height })
    }

    pub(super) fn centred_in(self, height: usize) -> Self {
        let top = (height - self.rows.len()) / 2;
        Self { rows: top..top + self.rows.len(), ..self }
    }

    /// Draws the part that lies in row `y`.
    pub(super) fn draw(&self, y: usize, row: &mut [u8], plate: u8, ink: u8) {
        if !self.rows.contains(&y) {
            return;
        }
        let row = &mut row[self.columns.clone()];
        row.fill(plate);
        let Some(down) = ((y - self.rows.start) / self.scale).checked_sub(MARGIN) else { return };
        let Some(line) = self.lines.get(down / LINE) else { return };
        let is_between_lines = down % LINE >= GLYPH;
        if is_between_lines {
            return;
        }

        let left = (row.len() - line.len() * GLYPH * self.scale) / 2;
        let dots = line.iter().flat_map(|glyph| (0..GLYPH).map(|bit| glyph[down % LINE] >> bit & 1 == 1));
        for (pixels, _) in row[left..].chunks_mut(self.scale).zip(dots).filter(|(_, inked)| *inked) {
            pixels.fill(ink);
        }
    }
}

fn glyph(c: char) -> [u8; GLYPH] {
    match c as usize {
        code @ ..0x80 => BASIC_LEGACY[code],
        code @ 0xa0..0x100 => LATIN_LEGACY[code - 0xa0],
        _ => BASIC_LEGACY[usize::from(b'?')],
    }
}
