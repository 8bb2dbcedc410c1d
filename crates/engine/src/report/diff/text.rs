//! A comparison for a terminal. Like a summary, it holds ANSI styles.

use std::io::{self, Write};

use scathe_evidence::Text;

use super::groups::{self, Group, Transition, grouped};
use super::{Totals, prefixed};
use crate::report::layout::{BAD, COMMAND, GOOD, STRONG, UNSURE, paint, paragraph};
use crate::report::words::{counted, number};
use crate::report::{Evidence, ReportError};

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

fn list(transition: &Transition, group: &Group, out: &mut dyn Write) -> io::Result<()> {
    let Transition { benign, part, .. } = transition;
    let (style, noun) = if *benign { (STRONG, "change") } else { (BAD.bold(), "new finding") };
    let count = paint(style, counted(group.count, noun));
    writeln!(out, "{}", prefixed(part, &format!("{count}: {}", transition.words())))?;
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
    groups::notes(totals).iter().try_for_each(|note| paragraph(out, UNSURE, "note: ", note))
}

fn headline(totals: &Totals) -> String {
    let new = match totals.new_findings {
        0 if totals.clean_output_changed => {
            paint(BAD.bold(), "The clean output changed. No other new findings")
        }
        0 => paint(GOOD.bold(), "No new findings"),
        count => paint(BAD.bold(), counted(count, "new finding")),
    };
    format!("{new}, {} known, {} fixed.", number(totals.known_findings), number(totals.fixed))
}
