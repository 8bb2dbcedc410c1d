//! A mutation audit as part of a page.

use std::collections::{BTreeMap, BTreeSet};

use maud::{Markup, html};
use scathe_engine::report::commands;
use scathe_engine::report::escape::{line, short};
use scathe_engine::report::html::parts::{self, Fill, Share};
use scathe_engine::report::html::replay;
use scathe_engine::report::results::Results;
use scathe_engine::report::words::{counted, number};
use scathe_evidence::Result;
use scathe_evidence::mutate::{Lane, Outcome, Summary};

use super::MutateReport;
use super::digest::{Digest, Group, Table};
use super::rates::{baselines, score, spelt_out};

const MOST_ROWS: usize = 100;

pub fn section(mutation: &MutateReport) -> Result<Markup> {
    let digest = Digest::read(mutation.folder)?;
    let summary = &digest.summary;
    let is_finding = |group: &&Group| mutation.spec.fail_on.contains(&group.outcome);
    let (findings, others): (Vec<_>, Vec<_>) = digest.survivors.iter().partition(is_finding);
    let draw = |title, groups: Vec<&Group>| {
        parts::groups(title, groups.into_iter().map(|group| (group.count, || Ok(finding(mutation, group)))))
    };
    let failed =
        digest.failed_baselines.iter().map(|one| format!("{} ({}): {}", one.id, one.status, one.reason));
    Ok(html! {
        h1 { "Faults planted in model outputs" }
        (parts::verdict(&mutation.headline_of(&digest)))
        p.aside {
            (counted(summary.cases, "case")) " of " (mutation.subject()) ", judged by "
            @if mutation.spec.reader.is_some() { code { (mutation.judge()) } } @else { (mutation.judge()) }
            ". Untouched responses: " (baselines(summary.baselines)) "."
        }
        (draw("Findings", findings)?)
        @if !others.is_empty() { (draw("Worth a look", others)?) }
        @for &lane in summary.lanes.keys() { (by_operator(lane, &digest.by_family)) }
        (beside_parent(&digest))
        (scores("model", &digest.by_model, summary))
        (scores("group", &digest.by_group, summary))
        (list("Defaults that filled a missing value", digest.defaults.iter().map(|(path, default)| format!("{path}: {default}"))))
        (list("Baselines that failed", failed))
        (list("Constraints that no case tested", digest.untested_constraints.iter().cloned()))
        (list("Missing attempts", digest.missing_attempts.iter().cloned()))
        (parts::provenance(mutation.folder))
    })
}

fn share(outcome: Outcome, count: u64) -> Share {
    let fill = match outcome {
        Outcome::Survived => Fill::Wrong,
        Outcome::Regressed => Fill::Overzealous,
        Outcome::Crash | Outcome::Error => Fill::Crash,
        Outcome::Undetermined | Outcome::Accepted => Fill::Unsure,
        Outcome::Detected | Outcome::Preserved => Fill::Caught,
        Outcome::UnattributedRejection | Outcome::Rejected | Outcome::Repaired => Fill::Guarded,
        Outcome::Excluded | Outcome::BaselineFailed => Fill::Quiet,
    };
    Share { outcome: outcome.name(), fill, count }
}

fn finding(mutation: &MutateReport, group: &Group) -> Markup {
    let fields = html! {
        dt { "First case" } dd { code { (short(&group.example, 200)) } " in the " (group.lane.name()) " lane" }
        dt { "Change" } dd { (parts::contrast(["baseline", "variant"], "", [&line(&group.diff.before), &line(&group.diff.after)])) }
        @if let Some(values) = &group.values {
            dt { "Came out" } dd { (parts::contrast(["baseline", "variant"], "", [&line(&values.before), &line(&values.after)])) }
        }
        @if let Some(expected) = &group.expected { dt { "Expected" } dd { (short(expected, 400)) } }
        @if !group.answer.is_empty() { dt { "Got" } dd { (short(&group.answer, 400)) } }
        dt { "Replay" } dd { (replay(mutation.folder, &group.example, &commands::replay(mutation.folder, &group.example))) }
    };
    let words = format!("{} at {}", short(&group.operator, 80), short(&group.path, 120));
    parts::finding(share(group.outcome, group.count), &words, fields)
}

/// Each lane has its own denominator, and so its own table.
fn by_operator(lane: Lane, operators: &Table) -> Markup {
    let rows = operators.rows().filter_map(|(name, mut lanes)| Some((name, lanes.remove(&lane)?)));
    let rows: Vec<(_, BTreeMap<_, _>)> = rows.collect();
    let unscored = [Outcome::Excluded, Outcome::BaselineFailed];
    let columns: BTreeSet<_> = rows
        .iter()
        .flat_map(|(_, counts)| counts.keys())
        .filter(|outcome| !unscored.contains(outcome))
        .collect();
    let shown = rows.iter().take(MOST_ROWS).map(|(name, counts)| {
        let count = |outcome: &Outcome| counts.get(outcome).copied().unwrap_or(0);
        let shares = columns.iter().map(|&outcome| share(*outcome, count(outcome))).collect();
        (short(name, 60), vec![unscored.iter().map(count).sum()], shares)
    });
    let meaning = match lane {
        Lane::Exact => "Faults that the state proves.",
        Lane::Heuristic => "Faults of wording.",
        Lane::Schema => "Faults of structure.",
        Lane::Control => "Changes that keep the meaning, and must be accepted.",
        Lane::Challenge => "Changes outside what the validator is known to promise.",
    };
    html! {
        h2 { "The " (lane.name()) " lane" }
        p.aside { (meaning) }
        (parts::outcome_table(&["operator", "not scored"], &shown.collect::<Vec<_>>()))
        (left_out(rows.len()))
    }
}

fn beside_parent(digest: &Digest) -> Markup {
    let summary = &digest.summary;
    let spelt_out = |counts| spelt_out(counts, digest.has_other_reasons);
    let Some(parent) = &summary.parent else { return html! {} };
    let untouched = vec!["baselines".into(), baselines(parent.baselines), baselines(summary.baselines)];
    let lanes = summary.lanes.iter().map(|(lane, counts)| {
        vec![lane.name().into(), parent.lanes.get(lane).map(spelt_out).unwrap_or_default(), spelt_out(counts)]
    });
    html! {
        h2 { "Old and new on the same cases" }
        (parts::table(&["lane", &short(&parent.profile, 60), &short(&summary.profile, 60)], [untouched].into_iter().chain(lanes)))
    }
}

fn scores(title: &str, table: &Table, summary: &Summary) -> Markup {
    let headings: Vec<_> = [title].into_iter().chain(summary.lanes.keys().map(|lane| lane.name())).collect();
    let rows = table.rows().take(MOST_ROWS).map(|(name, lanes)| {
        let cells = summary.lanes.keys().map(|lane| lanes.get(lane).map(score).unwrap_or_default());
        [short(name, 60)].into_iter().chain(cells).collect()
    });
    html! { @if table.rows().len() > 0 { h2 { "By " (title) } (parts::table(&headings, rows)) (left_out(table.rows().len())) } }
}

fn list(title: &str, items: impl ExactSizeIterator<Item = String>) -> Markup {
    let total = items.len();
    html! { @if total > 0 { h2 { (title) } ul.notes { @for item in items.take(MOST_ROWS) { li { (short(&item, 400)) } } } (left_out(total)) } }
}

fn left_out(total: usize) -> Markup {
    html! { @if total > MOST_ROWS { p.aside { (number((total - MOST_ROWS) as u64)) " more are in " code { "scathe report --format json" } "." } } }
}
