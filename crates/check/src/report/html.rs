//! A check as part of a page.

use std::cmp::Reverse;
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
use super::records::{FileRow, rows};
use crate::verdict;

/// A manifest may have any number of targets. Later ones share a row.
const MOST_ROWS: usize = 100;

/// Counts of outcomes, by the name of a table's row.
#[derive(Default)]
struct Tally(BTreeMap<String, BTreeMap<Outcome, u64>>);

/// Files with one outcome, target and expectation.
struct Group {
    count: u64,
    first: FileRow,
    /// The names of the first files, as many as a page can show.
    names: Vec<String>,
}

pub fn section(check: &CheckReport) -> Result<Markup> {
    let summary: Summary = check.folder.summary()?;
    let mut by_expectation = Tally::default();
    let mut by_target = Tally::default();
    let mut groups = BTreeMap::new();
    for row in rows(check.folder)? {
        let row = row?;
        let expected = by_expectation.add(row.expectation(), &row);
        let target = by_target.add(short(&row.target, 60), &row);
        if verdict::is_finding(row.outcome) || row.is_doubt() {
            let words = format!("in {target}: expected {expected}");
            let name = format!("{} ({})", short(&row.name, 120), short(&row.id, 40));
            let group = groups.entry((row.outcome, words)).or_insert(Group {
                count: 0,
                first: row,
                names: Vec::new(),
            });
            group.count += 1;
            if group.names.len() < MOST_ROWS {
                group.names.push(name);
            }
        }
    }

    let mut groups: Vec<_> = groups.iter().map(|((_, words), group)| (words, group)).collect();
    groups.sort_by_key(|(_, group)| Reverse(group.count));
    let (findings, doubts): (Vec<_>, Vec<_>) =
        groups.into_iter().partition(|(_, group)| verdict::is_finding(group.first.outcome));
    let draw = |title, groups: Vec<(&String, &Group)>| {
        let groups = groups.into_iter();
        parts::groups(
            title,
            groups.map(|(words, group)| (group.count, move || Ok(finding(check, words, group)))),
        )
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
    /// Counts a row, and returns the name that it was counted under.
    fn add(&mut self, name: String, row: &FileRow) -> String {
        let name =
            if self.0.len() < MOST_ROWS || self.0.contains_key(&name) { name } else { "(others)".into() };
        *self.0.entry(name.clone()).or_default().entry(row.outcome).or_default() += 1;
        name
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
        Outcome::Unjudged | Outcome::Skipped => Fill::Quiet,
    };
    Share { outcome: outcome.name(), fill, count }
}

fn finding(check: &CheckReport, words: &str, Group { count, first, names }: &Group) -> Markup {
    let fields = html! {
        dt { "First case" } dd { code { (short(&first.id, 120)) } }
        @for (label, text) in first.fields(check.folder) {
            dt { (label) }
            dd { @if label == "replay" { (replay(check.folder, &first.id, &text)) } @else { (text) } }
        }
        @if *count > 1 {
            dt { "Other cases" }
            dd { (names[1..].join(", ")) @if *count > names.len() as u64 { ", and more" } }
            dt { "Every file" }
            dd { (parts::command(&line(format!("scathe report {} --format csv", check.folder.quoted())))) }
        }
    };
    let alone = (*count == 1 && !first.detail.is_empty())
        .then(|| format!("{}: {}", short(&first.name, 60), short(&first.detail, 200)));
    parts::finding(share(first.outcome, *count), alone.as_deref().unwrap_or(words), fields)
}
