//! Regions from the bytes alone, for a file of no known format.
//!
//! A plan gives each name its share of the cases. Setting zeros, text and short structures apart from the bulk
//! keeps a few live bytes in a large file from being missed.

use std::ops::Range;

use super::Role::{self, Header, Padding, Payload};
use super::cursor::{Cursor, Step};
use super::walk::Walk;

/// The bytes are judged in cells of at least this size, and there are at most `CELL_LIMIT` of them.
const LEAST_CELL: u64 = 32;
const CELL_LIMIT: u64 = 8192;
/// How much of a cell is read, which makes 16 MiB in all.
const SAMPLE: u64 = 2048;
/// How far an edge reaches into a run. A run too short to have a middle is all edge.
const EDGE: u64 = 32;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Zeros,
    Text,
    Dense,
    Edge,
}

struct Run {
    kind: Kind,
    range: Range<u64>,
}

/// Names the bytes from here to `end`. The kind of content that there is most of is the `body`.
pub fn name(walk: &mut Walk, end: u64) -> Step {
    let range = walk.at()..end;
    let runs = with_edges(&runs(&mut walk.file, range)?);
    let size = |kind: &Kind| -> u64 {
        runs.iter().filter(|run| run.kind == *kind).map(|run| run.range.end - run.range.start).sum()
    };
    let body =
        [Kind::Edge, Kind::Text, Kind::Dense].into_iter().max_by_key(size).filter(|kind| size(kind) > 0);
    for Run { kind, range } in &runs {
        let (name, role): (_, Role) = match kind {
            _ if body.is_none_or(|body| body == *kind) => ("body", Payload),
            Kind::Zeros => ("zeros", Padding),
            Kind::Text => ("text", Payload),
            Kind::Dense => ("dense", Payload),
            Kind::Edge => ("edge", Header),
        };
        walk.extend(range.end, name, role)?;
    }
    Ok(())
}

fn runs(file: &mut Cursor, range: Range<u64>) -> Step<Vec<Run>> {
    let cell = (range.end - range.start).div_ceil(CELL_LIMIT).next_power_of_two().max(LEAST_CELL);
    let mut runs: Vec<Run> = Vec::new();
    let mut add = |kind, range: Range<u64>| match runs.last_mut() {
        Some(last) if last.kind == kind => last.range.end = range.end,
        _ => runs.push(Run { kind, range }),
    };
    let mut at = range.start;
    while at < range.end {
        // Cells lie at multiples of their size, as pages do. A short last one joins the one before.
        let mut end = (at + LEAST_CELL).next_multiple_of(cell);
        if end + LEAST_CELL > range.end {
            end = range.end;
        }
        let bytes = file.bytes(at, (end - at).min(SAMPLE))?;
        let is_zero = |byte: &&u8| **byte == 0;
        let zeros =
            [bytes.iter().take_while(is_zero).count(), bytes.iter().rev().take_while(is_zero).count()];
        let [before, after] = zeros.map(|count| if count as u64 >= LEAST_CELL { count } else { 0 });
        if zeros[0] == bytes.len() {
            add(Kind::Zeros, at..end);
        } else {
            // What follows a sample is unknown, so it is not called zeros.
            let after = if bytes.len() as u64 == end - at { after } else { 0 };
            let content = at + before as u64..end - after as u64;
            let kind = if is_text(&bytes[before..bytes.len() - after]) { Kind::Text } else { Kind::Dense };
            let pieces =
                [(Kind::Zeros, at..content.start), (kind, content.clone()), (Kind::Zeros, content.end..end)];
            pieces
                .into_iter()
                .filter(|(_, range)| !range.is_empty())
                .for_each(|(kind, range)| add(kind, range));
        }
        at = end;
    }
    Ok(runs)
}

/// Sets apart the bytes of text and dense runs that border on another run, where headers and checksums tend to be.
fn with_edges(runs: &[Run]) -> Vec<Run> {
    let mut pieces = Vec::new();
    for (index, Run { kind, range }) in runs.iter().enumerate() {
        let reach = |has_neighbour: bool| if has_neighbour && *kind != Kind::Zeros { EDGE } else { 0 };
        let start = range.end.min(range.start + reach(index > 0));
        let end = start.max(range.end.saturating_sub(reach(index + 1 < runs.len())));
        let parts = [(Kind::Edge, range.start..start), (*kind, start..end), (Kind::Edge, end..range.end)];
        pieces.extend(
            parts.into_iter().filter(|(_, range)| !range.is_empty()).map(|(kind, range)| Run { kind, range }),
        );
    }
    pieces
}

/// Whether all but one in eight of the bytes are UTF-8 that can be printed. A cell may start or end within a character.
fn is_text(bytes: &[u8]) -> bool {
    let is_control = |byte: &&u8| byte.is_ascii_control() && !byte.is_ascii_whitespace();
    let mut odd = bytes.iter().filter(is_control).count();
    // Most cells of dense data are settled by their first few bytes.
    bytes.utf8_chunks().all(|chunk| {
        odd += chunk.invalid().len();
        8 * odd <= bytes.len()
    })
}
