//! The file drawn twice: to scale, and as labelled tiles in which the smallest field has room.

use std::ops::Range;

use maud::{Markup, html};
use scathe_evidence::v2::audit::{Counts, Outcome, Regions};

use super::{fill, label, shares};
use crate::audit::map::{Cell, Map};
use crate::audit::tally::{GRAVEST_FIRST, Tally, sum};
use crate::html::parts;
use crate::words::{counted, number, percent};

const CELLS_TO_SCALE: u64 = 256;
const CELLS_A_TILE: u64 = 32;
/// The most cells that are drawn as one. There is a limit so that what was never aimed at stays empty.
const JOINED_TO_SCALE: usize = 4;
const JOINED_IN_A_TILE: usize = 16;
/// Formats keep their structure at the ends. The regions between these share one tile.
const FIRST_TILES: usize = 26;
const LAST_TILES: usize = 14;

/// Where the tiles are.
pub struct Layout {
    bytes: u64,
    tiles: Vec<(Range<u64>, String)>,
}

impl Layout {
    pub fn of(regions: &Regions) -> Self {
        let count = regions.iter().count();
        let between =
            if count > FIRST_TILES + LAST_TILES + 4 { FIRST_TILES..count - LAST_TILES } else { 0..0 };
        let mut tiles: Vec<(Range<u64>, String)> = Vec::new();
        for (index, (range, name, _)) in regions.iter().enumerate() {
            match tiles.last_mut() {
                Some((shared, _)) if between.contains(&index) && index > between.start => {
                    shared.end = range.end
                }
                _ if between.contains(&index) => {
                    tiles.push((range, format!("… {} …", counted(between.len() as u64, "more region"))))
                }
                _ => tiles.push((range, label(name))),
            }
        }
        Self { bytes: regions.bytes(), tiles }
    }

    /// The empty maps that [`Self::draw`] needs filled.
    pub fn maps(&self) -> Vec<Map> {
        let tiles = self.tiles.iter().map(|(range, _)| range.clone());
        [Map::even(std::iter::once(0..self.bytes), CELLS_TO_SCALE), Map::even(tiles, CELLS_A_TILE)]
            .into_iter()
            .flat_map(Map::with_cuts_apart)
            .collect()
    }

    pub fn draw(&self, tally: &Tally) -> Markup {
        let [to_scale, cuts, tiles, cut_tiles] = &tally.maps[..] else { return html! {} };
        let only_cuts = to_scale.is_blank() && !cuts.is_blank();
        let tiles = if only_cuts { cut_tiles } else { tiles };
        html! {
            figure.map {
                figcaption.key {
                    @for outcome in GRAVEST_FIRST.into_iter().filter(|&outcome| tally.all.get(outcome) > 0) {
                        span { (parts::swatch(fill(outcome))) (meaning(outcome)) }
                    }
                    span { i.swatch.untried {} "not tried" }
                }
                @if !only_cuts { h3 { "Damaged here, to scale" } (strip(&to_scale.cells, JOINED_TO_SCALE)) }
                @if !cuts.is_blank() { div.cuts { h3 { "Cut short here" } (strip(&cuts.cells, 2 * JOINED_TO_SCALE)) } }
                div.ruler { span { "0" } span { (number(self.bytes / 2)) } span { (counted(self.bytes, "byte")) } }
                h3 { @if only_cuts { "Cut short" } @else { "Damaged" } " here, region by region, with the small ones enlarged" }
                div.tiles { @for (range, name) in &self.tiles { (tile(range, name, tiles.within(range))) } }
            }
        }
    }
}

fn meaning(outcome: Outcome) -> Markup {
    let words = match outcome {
        Outcome::SilentError => "wrong data, no error",
        Outcome::Crash => "killed by a signal",
        Outcome::Hang => "timed out",
        Outcome::Accepted => "cannot be judged",
        Outcome::NoAnswer => "no answer of its own",
        Outcome::Refusal => "noticed",
        Outcome::Detected => "stopped by the guard",
        Outcome::Harmless => "same output",
        Outcome::NotFired => "the call was never made",
    };
    html! { b { (outcome.name()) } " " (words) }
}

fn tile(range: &Range<u64>, name: &str, cells: &[Cell]) -> Markup {
    let len = range.end - range.start;
    let counts = sum(cells.iter().map(|cell| &cell.counts));
    // Width follows the logarithm of the length, so that one byte and one gigabyte fit in a row.
    let weight = len.ilog2() + 1;
    let grave = [(Outcome::SilentError, "silent"), (Outcome::Crash, "crash"), (Outcome::Hang, "hang")];
    let gravest = grave.into_iter().find(|&(outcome, _)| counts.get(outcome) > 0);
    html! {
        div.tile style={ "flex:" (weight) " 1 auto;min-width:" ((40 + weight * weight).min(260)) "px" } {
            (strip(cells, JOINED_IN_A_TILE))
            b { (name) }
            small {
                (number(len)) " B"
                @if let Some((outcome, word)) = gravest { " " em { (percent(counts.get(outcome), counts.total())) " " (word) } }
            }
        }
    }
}

fn strip(cells: &[Cell], most_joined: usize) -> Markup {
    html! {
        div.strip {
            @for Cell { bytes, counts } in legible(cells, most_joined) {
                @let shares = shares(&counts, &GRAVEST_FIRST);
                span style={ "flex:" (bytes.end - bytes.start) } title=(tooltip(&bytes, &counts, &parts::in_words(&shares))) {
                    (parts::pieces(&shares))
                }
            }
        }
    }
}

fn tooltip(bytes: &Range<u64>, counts: &Counts, outcomes: &str) -> String {
    let outcomes = if counts.total() == 0 { "not tried" } else { outcomes };
    match bytes.end - bytes.start {
        1 => format!("byte {}: {outcomes}", number(bytes.start)),
        _ => format!("bytes {} to {}: {outcomes}", number(bytes.start), number(bytes.end - 1)),
    }
}

/// Joins neighbours while a sample leaves gaps among them.
fn legible(cells: &[Cell], most_joined: usize) -> Vec<Cell> {
    let joined = |run: usize| -> Vec<_> {
        let join = |run: &[Cell]| Cell {
            bytes: run[0].bytes.start..run[run.len() - 1].bytes.end,
            counts: sum(run.iter().map(|cell| &cell.counts)),
        };
        cells.chunks(run).map(join).collect()
    };
    let dense =
        |cells: &Vec<Cell>| cells.iter().filter(|cell| cell.counts.total() == 0).count() * 25 <= cells.len();
    (0..most_joined.ilog2())
        .map(|power| joined(1 << power))
        .find(dense)
        .unwrap_or_else(|| joined(most_joined))
}
