//! A check as part of a page.

use std::collections::BTreeMap;

use maud::{Markup, html};
use scathe_engine::report::escape::{line, short};
use scathe_engine::report::html::parts::{self, Fill, Share};
use scathe_engine::report::html::replay;
use scathe_engine::report::results::Results;
use scathe_engine::report::words::counted;
use scathe_evidence::Result;
use scathe_evidence::check::{Outcome, Summary};

use super::CheckReport;
use super::groups::{FileGroup, FileGroups};
use super::records::{FileRow, rows};
use crate::verdict;

/// A manifest may have any number of targets. Later ones share a row.
const MOST_ROWS: usize = 100;

/// Counts of outcomes, by the name of a table's row.
#[derive(Default)]
struct Tally(BTreeMap<String, BTreeMap<Outcome, u64>>);

pub fn section(check: &CheckReport) -> Result<Markup> {
    let summary: Summary = check.folder.summary()?;
    let mut by_expectation = Tally::default();
    let mut by_target = Tally::default();
    let mut groups = FileGroups::default();
    for row in rows(check.folder)? {
        let row = row?;
        by_expectation.add(row.expectation(), &row);
        by_target.add(short(&row.target, 60), &row);
        groups.add(row);
    }

    let groups = groups.in_order();
    let (findings, doubts): (Vec<_>, Vec<_>) =
        groups.iter().partition(|group| verdict::is_finding(group.first.outcome));
    let draw = |title, groups: Vec<&FileGroup>| {
        parts::groups(title, groups.into_iter().map(|group| (group.count, || Ok(finding(check, group)))))
    };
    Ok(html! {
        h1 { (check.subject()) }
        (parts::verdict(&check.headline()?))
        p.aside { (counted(summary.cases, "file")) ", checked by " code { (check.setting().program) } }
        (draw("Findings", findings)?)
        @if !doubts.is_empty() { (draw("Worth a look", doubts)?) }
        h2 { "By expectation" } (by_expectation.table("expected", &summary))
        h2 { "By target" } (by_target.table("target", &summary))
        (parts::provenance(check.folder))
    })
}

impl Tally {
    fn add(&mut self, name: String, row: &FileRow) {
        let name =
            if self.0.len() < MOST_ROWS || self.0.contains_key(&name) { name } else { "(others)".into() };
        *self.0.entry(name).or_default().entry(row.outcome).or_default() += 1;
    }

    fn table(&self, heading: &str, summary: &Summary) -> Markup {
        let mut columns: Vec<_> =
            Outcome::ALL.into_iter().filter(|&outcome| summary.count(outcome) > 0).collect();
        columns.sort_by_key(|outcome| !verdict::is_finding(*outcome));
        let rows = self.0.iter().map(|(name, counts)| {
            let shares =
                columns.iter().map(|outcome| share(*outcome, counts.get(outcome).copied().unwrap_or(0)));
            (name.clone(), vec![], shares.collect())
        });
        parts::outcome_table(&[heading], &rows.collect::<Vec<_>>())
    }
}

fn share(outcome: Outcome, count: u64) -> Share {
    let fill = match outcome {
        Outcome::WronglyAccepted | Outcome::WronglyStored => Fill::Wrong,
        Outcome::WronglyRefused => Fill::Overzealous,
        Outcome::Crash => Fill::Crash,
        Outcome::Hang => Fill::Hang,
        Outcome::NoAnswer | Outcome::Unproven => Fill::Unsure,
        Outcome::Match => Fill::Caught,
        Outcome::Unjudged => Fill::Quiet,
        Outcome::Skipped => Fill::Unmet,
    };
    Share { outcome: outcome.name(), fill, count }
}

fn finding(check: &CheckReport, group: &FileGroup) -> Markup {
    let FileGroup { count, first, others, .. } = group;
    let names: Vec<_> =
        others.iter().map(|file| format!("{} ({})", short(&file.name, 120), short(&file.id, 40))).collect();
    let fields = html! {
        dt { "First case" } dd { code { (short(&first.id, 120)) } }
        @for (label, text) in first.fields(check.folder) {
            dt { (label) }
            dd { @if label == "replay" { (replay(check.folder, &first.id, &text)) } @else { (text) } }
        }
        @if *count > 1 {
            dt { "Other cases" }
            dd { (names.join(", ")) @if *count - 1 > names.len() as u64 { ", and more" } }
            dt { "Every file" }
            dd { (parts::command(&line(format!("scathe report {} --format csv", check.folder.quoted())))) }
        }
    };
    parts::finding(share(first.outcome, *count), &in_common(group), fields)
}

/// What a group's files have in common, or what its only file is.
fn in_common(FileGroup { count, first, expectations, .. }: &FileGroup) -> String {
    if *count == 1 && !first.detail.is_empty() {
        format!("{}: {}", short(&first.name, 60), short(&first.detail, 200))
    } else if first.outcome == Outcome::NoAnswer {
        short(first.ending.as_deref().unwrap_or_default(), 200)
    } else {
        format!("expected {}", Vec::from_iter(expectations.iter().map(String::as_str)).join(" or "))
    }
}
