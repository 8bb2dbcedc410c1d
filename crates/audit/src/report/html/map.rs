//! The file drawn twice: to scale, and as labelled tiles in which the smallest field has room.

use std::cmp::Reverse;
use std::ops::Range;

use maud::{Markup, html};
use scathe_engine::report::html::parts;
use scathe_engine::report::words::{counted, number, percent};
use scathe_evidence::audit::{Counts, Outcome, Regions};

use super::{fill, label, shares};
use crate::report::analysis::Analysis;
use crate::report::map::{Cell, OutcomeMap};
use crate::report::tally::{GRAVEST_FIRST, Tally, sum};

const CELLS_TO_SCALE: u64 = 256;
const CELLS_A_TILE: u64 = 32;
/// The most cells that are drawn as one. There is a limit so that what was never aimed at stays empty.
const JOINED_TO_SCALE: usize = 4;
const JOINED_IN_A_TILE: usize = 16;
/// In a file with more regions, those of one name share a tile.
const MOST_TILES: usize = 24;
/// With more names than this, those with the fewest bytes share a tile.
const MOST_NAMES: usize = 15;

/// Where the tiles are.
pub struct Layout {
    bytes: u64,
    /// One for each region, or none if there are too many.
    tiles: Vec<(Range<u64>, String)>,
}

impl Layout {
    pub fn of(regions: &Regions) -> Self {
        let tiles = regions.iter().take(MOST_TILES + 1).map(|(range, name, _)| (range, label(name)));
        let tiles = Some(Vec::from_iter(tiles)).filter(|tiles| tiles.len() <= MOST_TILES);
        Self { bytes: regions.bytes(), tiles: tiles.unwrap_or_default() }
    }

    /// The empty maps that [`Self::draw`] needs filled.
    pub fn maps(&self) -> Vec<OutcomeMap> {
        let tiles = self.tiles.iter().map(|(range, _)| range.clone());
        [
            OutcomeMap::even(std::iter::once(0..self.bytes), CELLS_TO_SCALE),
            OutcomeMap::even(tiles, CELLS_A_TILE),
        ]
        .into_iter()
        .flat_map(OutcomeMap::with_cuts_apart)
        .collect()
    }

    pub fn draw(&self, analysis: &Analysis, tally: &Tally) -> Markup {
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
                @let damaged = if only_cuts { "Cut short" } else { "Damaged" };
                @if self.tiles.is_empty() {
                    h3 { (damaged) " here, by kind of region, the largest first" }
                    div.tiles { (self.tiles_by_name(analysis, tally, only_cuts)) }
                } @else {
                    h3 { (damaged) " here, region by region, with the small ones enlarged" }
                    div.tiles { @for (range, name) in &self.tiles { (region_tile(range, name, tiles.within(range))) } }
                }
            }
        }
    }

    fn tiles_by_name(&self, analysis: &Analysis, tally: &Tally, only_cuts: bool) -> Markup {
        let mut places = analysis.places(tally);
        places.retain(|place| place.bytes > 0);
        places.sort_by_key(|place| Reverse(place.bytes));
        if !only_cuts {
            for place in &mut places {
                place.counts = tally.uncut.get(place.name).copied().unwrap_or_default();
            }
        }
        let rest = places.split_off(if places.len() > MOST_NAMES + 1 { MOST_NAMES } else { places.len() });
        html! {
            @for place in &places { (self.name_tile(&label(place.name), place.bytes, &place.counts)) }
            @if !rest.is_empty() {
                @let bytes = rest.iter().map(|place| place.bytes).sum();
                @let counts = sum(rest.iter().map(|place| &place.counts));
                (self.name_tile(&counted(rest.len() as u64, "smaller kind"), bytes, &counts))
            }
        }
    }

    fn name_tile(&self, name: &str, bytes: u64, counts: &Counts) -> Markup {
        let shares = shares(counts, &GRAVEST_FIRST);
        let width = 100.0 * bytes as f64 / self.bytes as f64;
        html! {
            div.tile style=(format!("flex:1 1 {width:.1}%;min-width:160px")) {
                div.strip { span style="flex:1" title=(parts::in_words(&shares)) { (parts::pieces(&shares)) } }
                b { (name) }
                small { (percent(bytes, self.bytes)) " of the file" (gravest_rate(counts)) }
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
        Outcome::NotFired => "the fault was never met",
    };
    html! { b { (outcome.name()) } " " (words) }
}

fn region_tile(range: &Range<u64>, name: &str, cells: &[Cell]) -> Markup {
    let len = range.end - range.start;
    let counts = sum(cells.iter().map(|cell| &cell.counts));
    // Width follows the logarithm of the length, so that one byte and one gigabyte fit in a row.
    let weight = len.ilog2() + 1;
    html! {
        div.tile style={ "flex:" (weight) " 1 auto;min-width:" ((40 + weight * weight).min(260)) "px" } {
            (strip(cells, JOINED_IN_A_TILE))
            b { (name) }
            small { (number(len)) " B" (gravest_rate(&counts)) }
        }
    }
}

/// Such as `85% silent`, after a space. Nothing for a place without findings.
fn gravest_rate(counts: &Counts) -> Markup {
    let grave = [(Outcome::SilentError, "silent"), (Outcome::Crash, "crash"), (Outcome::Hang, "hang")];
    let gravest = grave.into_iter().find(|&(outcome, _)| counts.get(outcome) > 0);
    html! { @if let Some((outcome, word)) = gravest { " " em { (percent(counts.get(outcome), counts.total())) " " (word) } } }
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
