//! An audit as part of a page.

mod finding;
mod map;

pub(super) use self::finding::edits;

use std::cmp::Reverse;

use maud::{Markup, html};
use scathe_engine::report::escape;
use scathe_engine::report::html::parts::{self, Fill, Share};
use scathe_engine::report::results::Results;
use scathe_engine::report::words::{counted, number};
use scathe_evidence::Result;
use scathe_evidence::audit::{Counts, Outcome};

use super::analysis::{Analysis, RegionCounts};
use super::rows::StoredAudit;
use super::tally::{GRAVEST_FIRST, Tally};

const MOST_REGIONS: usize = 80;

/// Everything about one audit.
pub fn section(audit: &StoredAudit) -> Result<Markup> {
    let layout = map::Layout::of(&audit.regions);
    let analysis = Analysis::of(audit, &layout.maps())?;
    let quotable = finding::Quotable::of(audit)?;
    let groups =
        analysis.causes.iter().map(|cause| (cause.count, || finding::finding(&analysis, cause, &quotable)));
    // Many faults of calls and transfers have no place in the file, so a map of the others would hide findings.
    let placed = if audit.spec.traced || audit.spec.http { None } else { analysis.main() };
    Ok(html! {
        h1 { (audit.subject()) }
        (parts::verdict(&analysis.headline()))
        p.aside {
            (analysis.target_facts()) ", read by " code { (escape::line(audit.spec.reader.command_line())) }
            @if let Some(decoder) = &audit.spec.decoder { " and decoded by " code { (escape::line(decoder.command_line())) } }
        }
        (parts::groups("Findings", groups)?)
        @if let (Some((_, tally)), Some(_)) = (analysis.main(), audit.regions.tree()) {
            h2 { "By file" }
            p.aside { "Files of one kind share a row. Those with silent errors are unprotected." }
            (by_file(&analysis, tally))
        } @else if let Some((part, tally)) = placed {
            h2 { "Map of the file" (caption(analysis.caption(part))) }
            p.aside {
                "Each column shows what became of the damage that starts there. "
                @if let Some(note) = &audit.spec.map_note { "Note: " (escape::short(note, 300)) }
            }
            (layout.draw(&analysis, tally))
        }
        @for (&part, tally) in &analysis.tallies {
            h2 { "By damage" (caption(analysis.caption(part))) }
            (by_damage(tally))
        }
        @if let Some((part, tally)) = placed {
            @let (places, left_out) = telling_places(&analysis, tally);
            h2 { "By region" (caption(analysis.caption(part))) }
            p.aside {
                "A case counts in the region where its first edit starts. "
                @if left_out > 0 { (counted(left_out, "region")) " with fewer findings are left out." }
            }
            (by_region(&places, tally))
            h2 { "By region and damage" (caption(analysis.caption(part))) }
            p.aside { "Findings out of cases." }
            (matrix(&analysis, &places, tally))
        }
        h2 { "Method" }
        ul.notes { @for sentence in [analysis.tried().into()].into_iter().chain(analysis.method()) { li { (parts::message(&sentence)) } } }
        (parts::provenance(audit.folder))
    })
}

fn fill(outcome: Outcome) -> Fill {
    match outcome {
        Outcome::SilentError => Fill::Wrong,
        Outcome::Crash => Fill::Crash,
        Outcome::Hang => Fill::Hang,
        Outcome::Accepted | Outcome::NoAnswer => Fill::Unsure,
        Outcome::Refusal => Fill::Caught,
        Outcome::Detected => Fill::Guarded,
        Outcome::Harmless => Fill::Quiet,
        Outcome::NotFired => Fill::Unmet,
    }
}

fn share(outcome: Outcome, count: u64) -> Share {
    Share { outcome: outcome.name(), fill: fill(outcome), count }
}

pub fn shares(counts: &Counts, columns: &[Outcome]) -> Vec<Share> {
    columns.iter().map(|&outcome| share(outcome, counts.get(outcome))).collect()
}

fn caption(words: Option<String>) -> String {
    words.map(|words| format!(" ({words})")).unwrap_or_default()
}

fn label(name: &str) -> String {
    escape::short(name, 40)
}

fn by_damage(tally: &Tally) -> Markup {
    let all = (tally.by_damage.len() > 1).then_some(("all", &tally.all));
    let rows = tally.by_damage.iter().map(|(name, counts)| (name.as_str(), counts)).chain(all);
    let rows = rows.map(|(name, counts)| (label(name), vec![], shares(counts, &tally.columns())));
    parts::outcome_table(&["damage"], &rows.collect::<Vec<_>>())
}

fn by_file(analysis: &Analysis, tally: &Tally) -> Markup {
    let kinds = analysis.files.ranked().into_iter().take(MOST_REGIONS);
    let rows = kinds.map(|kind| {
        (label(kind.pattern), vec![kind.files, kind.bytes], shares(&kind.counts, &tally.columns()))
    });
    parts::outcome_table(&["file", "files", "bytes"], &rows.collect::<Vec<_>>())
}

/// The regions with the most findings, and how many others there are.
fn telling_places<'a>(analysis: &Analysis<'a>, tally: &Tally) -> (Vec<RegionCounts<'a>>, u64) {
    let mut places = analysis.places(tally);
    places.sort_by_key(|place| Reverse(analysis.findings_in(&place.counts)));
    let left_out = places.len().saturating_sub(MOST_REGIONS);
    places.truncate(MOST_REGIONS);
    (places, left_out as u64)
}

fn by_region(places: &[RegionCounts], tally: &Tally) -> Markup {
    let rows = places
        .iter()
        .map(|place| (label(place.name), vec![place.bytes], shares(&place.counts, &tally.columns())));
    parts::outcome_table(&["region", "bytes"], &rows.collect::<Vec<_>>())
}

fn matrix(analysis: &Analysis, places: &[RegionCounts], tally: &Tally) -> Markup {
    let rows = places.iter().filter_map(|place| Some((place.name, tally.by_region.get(place.name)?)));
    html! {
        div.scroll tabindex="0" { table.matrix {
            thead { tr { th scope="col" { "region" } @for (name, _) in &tally.by_damage { th scope="col" { (label(name)) } } } }
            tbody { @for (name, cells) in rows { tr {
                th scope="row" { (label(name)) }
                @for index in 0..tally.by_damage.len() {
                    @if let Some(counts) = cells.get(index).filter(|counts| counts.total() > 0) {
                        td {
                            @match analysis.findings_in(counts) { 0 => "0", findings => b { (number(findings)) } }
                            "/" (number(counts.total())) (parts::bar(&shares(counts, &GRAVEST_FIRST)))
                        }
                    } @else { td {} }
                }
            } } }
        } }
    }
}
