//! An audit as part of a page.

mod finding;
mod map;

use std::cmp::Reverse;

use maud::{Markup, html};
use scathe_evidence::Result;
use scathe_evidence::v2::audit::{Counts, Guard, Outcome, Summary};

use super::analysis::{Analysis, Place};
use super::rows::Audit;
use super::tally::{GRAVEST_FIRST, Tally, columns};
use crate::html::parts::{self, Fill, Share};
use crate::job::Job;
use crate::words::{counted, number};
use crate::{Evidence, escape};

const MOST_REGIONS: usize = 80;

/// Everything about one audit.
pub fn section(audit: &Audit) -> Result<Markup> {
    let layout = map::Layout::of(&audit.regions);
    let analysis = Analysis::of(audit, &layout.maps())?;
    let groups = analysis.causes.iter().map(|cause| (cause.count, || finding::finding(&analysis, cause)));
    Ok(html! {
        h1 { (audit.subject()) }
        p.aside {
            (analysis.target_facts()) ", read by " code { (escape::line(audit.spec.reader.command_line())) }
            @if let Some(decoder) = &audit.spec.decoder { " and decoded by " code { (escape::line(decoder.command_line())) } }
        }
        (parts::verdict(&analysis.verdicts(), &analysis.scope()))
        @if let Some((part, tally)) = analysis.main() {
            h2 { "Map of the file" (caption(analysis.caption(part))) }
            p.aside {
                "Each column shows what became of the damage that starts there. "
                @if let Some(note) = &audit.spec.map_note { "Note: " (escape::short(note, 300)) }
            }
            (layout.draw(tally))
        }
        (parts::groups("Findings", groups)?)
        (parts::notes(&analysis.hints))
        @for (&part, tally) in &analysis.tallies {
            h2 { "By damage" (caption(analysis.caption(part))) }
            (by_damage(tally))
        }
        @if let Some((part, tally)) = analysis.main() {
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
        (parts::provenance(audit.folder))
    })
}

/// Several readers' audits, side by side and then one by one.
pub fn comparison(evidence: &Evidence) -> Result<Markup> {
    let summaries = evidence.parts().map(|(name, folder)| Ok((name, folder.summary::<Summary>()?)));
    let summaries = summaries.collect::<Result<Vec<_>>>()?;
    let unguarded = |summary: &Summary| summary.counts.get(&Guard::Off).copied().unwrap_or_default();
    let columns = columns(|outcome| summaries.iter().any(|(_, summary)| unguarded(summary).get(outcome) > 0));
    let rows = summaries
        .iter()
        .map(|(name, summary)| (name.to_string(), vec![], shares(&unguarded(summary), &columns)));
    Ok(html! {
        h1 { (counted(summaries.len() as u64, "reader")) " compared" }
        p.aside { "A reader fails if it ever reported success with wrong data. Each verdict's limits are stated below." }
        div.scroll tabindex="0" { table {
            thead { tr { @for heading in ["reader", "on its own", "behind the SHA-256 guard"] { th scope="col" { (heading) } } } }
            tbody { @for (index, (name, summary)) in summaries.iter().enumerate() { tr {
                th scope="row" { a href={ "#reader-" (index) } { (name) } }
                @for guard in [Guard::Off, Guard::On] {
                    td { @if let Some(&verdict) = summary.integrity.get(&guard) { (parts::badge(verdict)) } @else { "not run" } }
                }
            } } }
        } }
        h2 { "Outcomes without the guard" }
        (parts::outcome_table(&["reader"], &rows.collect::<Vec<_>>()))
        @for (index, (name, folder)) in evidence.parts().enumerate() {
            article id={ "reader-" (index) } { p.brand { b { (name) } } (section(&Audit::open(folder)?)?) }
        }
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
    }
}

fn share(outcome: Outcome, count: u64) -> Share {
    Share { outcome: outcome.name(), fill: fill(outcome), count }
}

fn shares(counts: &Counts, columns: &[Outcome]) -> Vec<Share> {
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

/// The regions with the most findings, and how many others there are.
fn telling_places<'a>(analysis: &Analysis<'a>, tally: &Tally) -> (Vec<Place<'a>>, u64) {
    let mut places = analysis.places(tally);
    places.sort_by_key(|place| Reverse(analysis.findings_in(&place.counts)));
    let left_out = places.len().saturating_sub(MOST_REGIONS);
    places.truncate(MOST_REGIONS);
    (places, left_out as u64)
}

fn by_region(places: &[Place], tally: &Tally) -> Markup {
    let rows = places
        .iter()
        .map(|place| (label(place.name), vec![place.bytes], shares(&place.counts, &tally.columns())));
    parts::outcome_table(&["region", "bytes"], &rows.collect::<Vec<_>>())
}

fn matrix(analysis: &Analysis, places: &[Place], tally: &Tally) -> Markup {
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
