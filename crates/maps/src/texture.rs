//! Regions from the bytes alone, for a file of no known format.
//!
//! A plan gives each name its share of the cases. Setting zeros, text and short structures apart from the bulk
//! keeps a few live bytes in a large file from being missed.

use std::ops::Range;

use super::Role::{Header, Padding, Payload, Trailer};
use super::cursor::{Cursor, Step};
use super::walk::Walk;

/// The bytes are judged in cells of at least this size, and there are at most `CELL_LIMIT` of them.
const MIN_CELL: u64 = 32;
const CELL_LIMIT: u64 = 8192;
/// How much of a cell is read, which makes 16 MiB in all.
const SAMPLE: u64 = 2048;
/// How far an edge reaches into a run. A run too short to have a middle is all edge.
const EDGE: u64 = 32;

#[derive(Clone, Copy, PartialEq)]
enum Texture {
    Zeros,
    Text,
    /// Neither zeros nor text.
    Dense,
    /// The first or last bytes of a run of text or dense bytes.
    Edge,
}

struct TextureRun {
    kind: Texture,
    range: Range<u64>,
}

impl TextureRun {
    fn len(&self) -> u64 {
        self.range.end - self.range.start
    }
}

/// Names all of a file that no mapper claimed.
pub fn walk(walk: &mut Walk) -> Step {
    let edge = walk.edge();
    walk.until(edge, "head", Header)?;

    let middle = edge..(walk.file.len - edge).max(edge);
    let runs = with_edges(&runs(&mut walk.file, middle)?);
    let body = body_texture(&runs);
    for TextureRun { kind, range } in &runs {
        let (name, role) = match kind {
            _ if body.is_none_or(|body| body == *kind) => ("body", Payload),
            Texture::Zeros => ("zeros", Padding),
            Texture::Text => ("text", Payload),
            Texture::Dense => ("dense", Payload),
            Texture::Edge => ("edge", Header),
        };
        walk.extend(range.end, name, role)?;
    }
    walk.until(walk.file.len, "tail", Trailer)
}

/// The kind of content that there is most of, which is called the `body`. `None` if there are only zeros.
fn body_texture(runs: &[TextureRun]) -> Option<Texture> {
    let totals = [Texture::Edge, Texture::Text, Texture::Dense]
        .map(|kind| (kind, runs.iter().filter(|run| run.kind == kind).map(TextureRun::len).sum::<u64>()));
    let (kind, bytes) = totals.into_iter().max_by_key(|&(_, bytes)| bytes)?;
    (bytes > 0).then_some(kind)
}

/// Divides `range` into runs of zeros, text and dense bytes.
fn runs(file: &mut Cursor, range: Range<u64>) -> Step<Vec<TextureRun>> {
    let cell = (range.end - range.start).div_ceil(CELL_LIMIT).next_power_of_two().max(MIN_CELL);
    let mut runs = Vec::new();
    let mut at = range.start;
    while at < range.end {
        // Cells lie at multiples of their size, as pages do. A short last one joins the one before.
        let mut end = (at + MIN_CELL).next_multiple_of(cell);
        if end + MIN_CELL > range.end {
            end = range.end;
        }
        let sample = file.bytes(at, (end - at).min(SAMPLE))?;
        add_cell(&mut runs, at..end, sample);
        at = end;
    }
    Ok(runs)
}

/// Judges a cell by a sample of its first bytes. Long stretches of zeros at either end are set apart.
fn add_cell(runs: &mut Vec<TextureRun>, cell: Range<u64>, sample: &[u8]) {
    let leading = sample.iter().take_while(|&&byte| byte == 0).count();
    if leading == sample.len() {
        return add_run(runs, Texture::Zeros, cell);
    }
    let trailing = sample.iter().rev().take_while(|&&byte| byte == 0).count();
    // What follows a partial sample is unknown, so it is not called zeros.
    let is_whole_cell = sample.len() as u64 == cell.end - cell.start;
    let before = if leading as u64 >= MIN_CELL { leading } else { 0 };
    let after = if is_whole_cell && trailing as u64 >= MIN_CELL { trailing } else { 0 };

    let kind = if is_text(&sample[before..sample.len() - after]) { Texture::Text } else { Texture::Dense };
    let content = cell.start + before as u64..cell.end - after as u64;
    add_run(runs, Texture::Zeros, cell.start..content.start);
    add_run(runs, kind, content.clone());
    add_run(runs, Texture::Zeros, content.end..cell.end);
}

/// Appends a run, and joins it to the last one if that is of the same kind.
fn add_run(runs: &mut Vec<TextureRun>, kind: Texture, range: Range<u64>) {
    if range.is_empty() {
        return;
    }
    match runs.last_mut() {
        Some(last) if last.kind == kind => last.range.end = range.end,
        _ => runs.push(TextureRun { kind, range }),
    }
}

/// Sets apart the bytes of text and dense runs that border on another run, where headers and checksums tend to be.
fn with_edges(runs: &[TextureRun]) -> Vec<TextureRun> {
    let mut pieces = Vec::new();
    for (index, TextureRun { kind, range }) in runs.iter().enumerate() {
        let reach = if *kind == Texture::Zeros { 0 } else { EDGE };
        let start = if index > 0 { range.end.min(range.start + reach) } else { range.start };
        let end = if index + 1 < runs.len() { start.max(range.end.saturating_sub(reach)) } else { range.end };
        let parts =
            [(Texture::Edge, range.start..start), (*kind, start..end), (Texture::Edge, end..range.end)];
        pieces.extend(
            parts
                .into_iter()
                .filter(|(_, range)| !range.is_empty())
                .map(|(kind, range)| TextureRun { kind, range }),
        );
    }
    pieces
}

/// Whether all but one in eight of the bytes are UTF-8 that can be printed. A cell may start or end within a character.
fn is_text(bytes: &[u8]) -> bool {
    let mut odd = bytes.iter().filter(|byte| byte.is_ascii_control() && !byte.is_ascii_whitespace()).count();
    // Most cells of dense data are settled by their first few bytes.
    bytes.utf8_chunks().all(|chunk| {
        odd += chunk.invalid().len();
        8 * odd <= bytes.len()
    })
}
