//! The summary for a terminal. It holds ANSI styles.

use std::io::{self, Write};

use scathe_evidence::v2::durability::{Case, Observation, Outcome, Summary};
use scathe_evidence::{Folder, Verdict};

use super::calls::moment;
use super::cause::Cause;
use super::{Durability, Row};
use crate::job::Job;
use crate::layout::{BAD, COMMAND, FAINT, GOOD, PLAIN, STRONG, UNSURE, paint, paragraph, table};
use crate::words::{counted, listed, number};
use crate::{ReportError, commands, escape};

const MOST_CAUSES: usize = 3;

/// Writes the summary for people.
pub fn text(folder: &Folder, out: &mut dyn Write) -> Result<(), ReportError> {
    let run = Durability::open(folder)?;
    let summary = run.summary()?;
    let (writer, reader) = run.programs();
    let calls = counted(run.record.calls.len() as u64, "call");
    writeln!(out, "{}, written by {} in {calls}", paint(STRONG, run.subject()), paint(STRONG, writer))?;
    reader.iter().try_for_each(|reader| writeln!(out, "and read by {reader}"))?;
    if summary.cases > 0 {
        by_fault(&summary, out)?;
    }
    let causes = run.causes()?;
    causes.iter().take(MOST_CAUSES).try_for_each(|cause| run.write_cause(cause, out))?;
    if let more @ 1.. = causes.len().saturating_sub(MOST_CAUSES) {
        let command = format!("scathe report {} --out report.html", folder.quoted());
        writeln!(out, "\n{}: {}", counted(more as u64, "more group"), paint(COMMAND, command))?;
    }
    let style = match summary.verdict {
        Verdict::Pass => GOOD,
        Verdict::Fail => BAD,
        Verdict::Unknown => UNSURE,
    };
    let label = format!("{}  ", summary.verdict.name());
    writeln!(out)?;
    paragraph(out, style.bold(), &label, &run.what_happened(&summary))?;
    for sentence in run.scope(&summary)? {
        paragraph(out, FAINT, &format!("{:>1$}", "- ", label.len()), &sentence)?;
    }
    let verify = paint(COMMAND, commands::verify(folder));
    Ok(writeln!(out, "\nThe evidence is in {}. Anyone can check it:\n{verify}", folder.quoted())?)
}

/// The outcomes worth a column.
pub(super) fn columns(summary: &Summary) -> Vec<Outcome> {
    let is_rare = |outcome: &Outcome| matches!(outcome, Outcome::NoAnswer | Outcome::NotFired);
    Outcome::ALL.into_iter().filter(|outcome| !is_rare(outcome) || summary.counts.get(*outcome) > 0).collect()
}

fn style(outcome: Outcome) -> anstyle::Style {
    match outcome {
        Outcome::Wrong | Outcome::Unreadable => BAD,
        Outcome::Lost | Outcome::NoAnswer => UNSURE,
        Outcome::Old | Outcome::New | Outcome::NotFired => PLAIN,
    }
}

fn by_fault(summary: &Summary, out: &mut dyn Write) -> io::Result<()> {
    let columns = columns(summary);
    let headings = ["fault", "states"].into_iter().chain(columns.iter().map(|outcome| outcome.name()));
    let mut rows = vec![headings.map(|heading| (FAINT, heading.into())).collect()];
    for (fault, counts) in &summary.faults {
        let cells = columns.iter().map(|&outcome| match counts.get(outcome) {
            0 => (FAINT, "-".into()),
            count => (style(outcome), number(count)),
        });
        rows.push(
            [(PLAIN, fault.name().into()), (PLAIN, number(counts.total()))]
                .into_iter()
                .chain(cells)
                .collect(),
        );
    }
    writeln!(out)?;
    table(out, &rows)
}

fn field(out: &mut dyn Write, label: &str, text: &str) -> io::Result<()> {
    paragraph(out, FAINT, &format!("    {label:8}  "), text)
}

impl Durability<'_> {
    fn write_cause(&self, cause: &Cause, out: &mut dyn Write) -> io::Result<()> {
        let counts = listed(
            cause.outcomes.iter().map(|(outcome, count)| format!("{} {}", number(*count), outcome.name())),
        );
        writeln!(out, "\n{}: {}", paint(style(cause.gravest()).bold(), counts), cause.remedy)?;
        field(out, "from", &Vec::from_iter(cause.exposures.iter().copied()).join("; "))?;
        field(out, "when", &moment(&self.record.calls, &cause.shown.case))?;
        let story = self.story(cause);
        let width = story.iter().map(|(_, step)| step.words.chars().count()).max().unwrap_or(0).min(60);
        for (fate, step) in story {
            let is_trouble = fate.contains(char::is_uppercase);
            let fate = paint(if is_trouble { BAD } else { FAINT }, fate);
            writeln!(out, "{:14}{:>4}  {:width$}  {fate}", "", step.calls.start + 1, step.words)?;
        }
        field(out, "then", &self.holding(&cause.shown))?;
        let replay = format!("{} --out state", commands::replay(self.folder, &cause.shown.case.id));
        writeln!(out, "    {}  {}", paint(FAINT, "replay  "), paint(COMMAND, escape::line(replay)))
    }
}

/// Shows what a case gave just now, beside what the evidence recorded.
pub fn replay_text(
    folder: &Folder,
    case: &Case,
    fresh: &Observation,
    recorded: Option<&Observation>,
    out: &mut dyn Write,
) -> Result<(), ReportError> {
    let run = Durability::open(folder)?;
    let outcome = paint(style(fresh.outcome).bold(), fresh.outcome.name());
    let row = Row { case: case.clone(), seen: fresh.clone() };
    writeln!(out, "{}  {outcome}: {}", paint(STRONG, escape::line(&case.id)), run.holding(&row))?;
    run.details(&row).iter().try_for_each(|(label, text)| field(out, label, text))?;
    let comparison = match recorded {
        None => "nothing: this case has not been evaluated".into(),
        Some(recorded) if recorded.outcome == fresh.outcome => "the same outcome".into(),
        Some(recorded) => format!("{}, which differs from this run", recorded.outcome.name()),
    };
    Ok(field(out, "recorded", &comparison)?)
}
