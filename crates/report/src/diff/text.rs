//! A comparison for a terminal. Like a summary, it holds ANSI styles.

use std::collections::BTreeMap;
use std::io::{self, Write};

use scathe_evidence::Text;

use super::{Change, Totals, compare, prefixed};
use crate::layout::{BAD, COMMAND, GOOD, STRONG, UNSURE, paint, paragraph};
use crate::words::{counted, listed, number};
use crate::{Evidence, ReportError};

/// New findings sort first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Transition {
    benign: bool,
    part: String,
    old: Option<&'static str>,
    new: &'static str,
}

#[derive(Default)]
struct Group {
    count: u64,
    /// The ids and descriptions of the first cases.
    first: Vec<(String, String)>,
    replay: Option<String>,
}

/// Lists the cases whose outcome changed, new findings first.
pub fn text(old: &Evidence, new: &Evidence, out: &mut dyn Write) -> Result<Totals, ReportError> {
    let (groups, totals) = grouped(old, new, 20)?;
    for (transition, group) in &groups {
        list(transition, group, out)?;
    }
    notes(&totals, out)?;
    let facts =
        format!("{} of {} changed", number(totals.changed), counted(totals.matched, "matched outcome"));
    writeln!(out, "{} {facts}.", headline(&totals))?;
    Ok(totals)
}

/// Says, after a run's summary, which of its findings a baseline does not know.
pub fn known(baseline: &Evidence, new: &Evidence, out: &mut dyn Write) -> Result<Totals, ReportError> {
    let (groups, totals) = grouped(baseline, new, 5)?;
    writeln!(out, "\nAgainst the baseline {}:\n", Text::from(baseline.path()).quoted())?;
    for (transition, group) in groups.iter().filter(|(transition, _)| !transition.benign) {
        list(transition, group, out)?;
    }
    notes(&totals, out)?;
    writeln!(out, "{}", headline(&totals))?;
    Ok(totals)
}

fn grouped(
    old: &Evidence,
    new: &Evidence,
    most: usize,
) -> Result<(BTreeMap<Transition, Group>, Totals), ReportError> {
    let mut groups = BTreeMap::<_, Group>::new();
    let totals = compare(old, new, |Change { part, entry, before, new_finding }| {
        let old = before.map(|before| before.outcome);
        let group = groups
            .entry(Transition { benign: !new_finding, part: part.into(), old, new: entry.outcome })
            .or_default();
        if group.count == 0 && new_finding {
            group.replay = (entry.explain)()?
                .into_iter()
                .find(|(label, _)| *label == "replay")
                .map(|(_, command)| command);
        }
        group.count += 1;
        if group.first.len() < most {
            group.first.push((entry.id, entry.what));
        }
        Ok(())
    })?;
    Ok((groups, totals))
}

fn list(transition: &Transition, group: &Group, out: &mut dyn Write) -> io::Result<()> {
    let Transition { benign, part, old, new } = transition;
    let old = match old {
        Some(old) if old == new => format!("{old}, which was not counted as a finding"),
        _ => old.unwrap_or("not in the older run").into(),
    };
    let count = match benign {
        true => paint(STRONG, counted(group.count, "change")),
        false => paint(BAD.bold(), counted(group.count, "new finding")),
    };
    writeln!(out, "{}", prefixed(part, &format!("{count}: {old} -> {new}")))?;
    let width = group.first.iter().map(|(id, _)| id.chars().count()).max().unwrap_or(0);
    for (id, what) in &group.first {
        writeln!(out, "    {id:width$}  {what}")?;
    }
    if let more @ 1.. = group.count - group.first.len() as u64 {
        writeln!(out, "    and {} more, which `scathe diff --json` lists", number(more))?;
    }
    if let Some(command) = &group.replay {
        writeln!(out, "    {}", paint(COMMAND, command))?;
    }
    writeln!(out)
}

fn notes(totals: &Totals, out: &mut dyn Write) -> io::Result<()> {
    let sides = [(totals.only_old, "older"), (totals.only_new, "newer")];
    let sides = sides.iter().filter(|(count, _)| *count > 0);
    let sides = listed(sides.map(|(count, run)| format!("{} of the {run} run", counted(*count, "case"))));
    let rule = if totals.only_new > 0 { " A finding without a match counts as new." } else { "" };
    let unmatched =
        (!sides.is_empty()).then(|| format!("The plans differ: {sides} could not be matched.{rule}"));
    let unjudged = (totals.newly_unjudged > 0).then(|| {
        format!(
            "{} changed to an outcome that shows nothing either way.",
            counted(totals.newly_unjudged, "case")
        )
    });
    totals
        .notes
        .iter()
        .chain(&unmatched)
        .chain(&unjudged)
        .try_for_each(|note| paragraph(out, UNSURE, "note: ", note))
}

fn headline(totals: &Totals) -> String {
    let new = match totals.new_findings {
        0 => paint(GOOD.bold(), "No new findings"),
        count => paint(BAD.bold(), counted(count, "new finding")),
    };
    format!("{new}, {} known, {} fixed.", number(totals.known_findings), number(totals.fixed))
}
