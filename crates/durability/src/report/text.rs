//! A run's summary for a terminal. It holds ANSI styles.

use std::io::{self, Write};

use scathe_engine::report::layout::{
    BAD, COMMAND, FAINT, PLAIN, STRONG, UNSURE, field, paint, table, wrapped_field,
};
use scathe_engine::report::results::Results;
use scathe_engine::report::summary::{self, Block, Length};
use scathe_engine::report::words::{commonest, counted, listed, number};
use scathe_engine::report::{ReportError, commands, escape};
use scathe_evidence::Folder;
use scathe_evidence::durability::{Case, Observation, Outcome, Summary};

use super::Durability;
use super::calls::all_exposures;
use super::calls::moment;
use super::cause::Cause;

const MOST_CAUSES: usize = 3;
const LOG_LINES: usize = 5;

/// Writes the summary for people. It holds ANSI styles, for the caller to strip where they are unwanted.
pub fn text(folder: &Folder, length: Length, out: &mut dyn Write) -> Result<(), ReportError> {
    let run = Durability::open(folder)?;
    let counts = run.summary()?;
    let causes = run.causes()?;
    let (writer, reader) = run.programs();
    let calls = counted(run.record.calls.len() as u64, "call");
    let mut tried = Vec::new();
    let mut tables = Vec::new();
    writeln!(tried, "{}, written by {} in {calls}", paint(STRONG, run.subject()), paint(STRONG, writer))?;
    if let Some(server) = run.server() {
        writeln!(tried, "through {server}")?;
    }
    if let Some(reader) = reader {
        writeln!(tried, "and read by {reader}")?;
    }
    if counts.cases > 0 {
        let faults = counts.faults.iter().map(|(fault, counts)| (fault.name().into(), counts.total()));
        writeln!(tried, "Tried {}: {}.", counted(counts.counts.total(), "state"), commonest(faults))?;
        let mut second_crashes = 0;
        for row in run.rows()? {
            second_crashes += u64::from(row?.case.recovery.is_some());
        }
        if second_crashes > 0 {
            writeln!(tried, "In {} of them the recovery was crashed too.", number(second_crashes))?;
        }
        by_fault(&counts, &mut tables)?;
    }
    let block = |cause: &Cause| Block::of(cause.count(), |length, out| run.write_cause(cause, length, out));
    let summary = summary::Summary {
        folder,
        headline: run.headline_of(&counts, &causes)?,
        tried,
        blocks: causes.iter().take(MOST_CAUSES).map(block).collect::<io::Result<_>>()?,
        listed: causes.iter().map(Cause::count).sum(),
        tables,
    };
    Ok(summary.write(length, out)?)
}

/// Returns the last lines of a server's log, as escaped text.
pub(super) fn last_of_log(log: &str) -> Vec<String> {
    scathe_engine::server::last_lines(log, LOG_LINES)
}

/// The outcomes worth a column.
pub(super) fn columns(summary: &Summary) -> Vec<Outcome> {
    let rare = [Outcome::Crash, Outcome::NoAnswer, Outcome::NotFired];
    Outcome::ALL
        .into_iter()
        .filter(|outcome| !rare.contains(outcome) || summary.counts.get(*outcome) > 0)
        .collect()
}

fn style(outcome: Outcome) -> anstyle::Style {
    match outcome {
        Outcome::Wrong | Outcome::Unreadable | Outcome::Crash | Outcome::Lost => BAD,
        Outcome::NoAnswer => UNSURE,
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

impl Durability<'_> {
    fn write_cause(&self, cause: &Cause, length: Length, out: &mut dyn Write) -> io::Result<()> {
        let counts =
            cause.outcomes.iter().map(|(outcome, count)| format!("{} {}", number(*count), outcome.name()));
        let counts = paint(style(cause.gravest()).bold(), listed(counts));
        writeln!(out, "{counts} from {}", all_exposures(&cause.exposures))?;
        if let Some(remedy) = &cause.remedy {
            wrapped_field(out, "remedy", remedy)?;
        }
        if let Some(files) = cause.other_files() {
            wrapped_field(out, "also for", &files)?;
        }
        if length == Length::Full || cause.remedy.is_none() {
            wrapped_field(out, "when", &moment(&self.record, &cause.shown))?;
        }
        if length == Length::Full {
            self.write_story(cause, out)?;
            wrapped_field(out, "then", &self.holding(&cause.shown))?;
            for line in last_of_log(&cause.shown.seen.server_log) {
                field(out, "log", &line)?;
            }
        }
        let replay = format!("{} --out state", commands::replay(self.folder, &cause.shown.case.id));
        field(out, "replay", &paint(COMMAND, escape::line(replay)))
    }

    fn write_story(&self, cause: &Cause, out: &mut dyn Write) -> io::Result<()> {
        let story = self.story(cause);
        let width = story.iter().map(|(_, step)| step.words.chars().count()).max().unwrap_or(0).min(60);
        for (fate, step) in story {
            let is_trouble = fate.contains(char::is_uppercase);
            let fate = paint(if is_trouble { BAD } else { FAINT }, fate);
            writeln!(out, "{:14}{:>4}  {:width$}  {fate}", "", step.calls.start + 1, step.words)?;
        }
        Ok(())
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
    let row = run.row(case.clone(), fresh.clone());
    writeln!(out, "{}  {outcome}: {}", paint(STRONG, escape::line(&case.id)), run.holding(&row))?;
    for (label, text) in run.details(&row) {
        wrapped_field(out, label, &text)?;
    }
    let comparison = match recorded {
        None => "nothing: this case has not been evaluated".into(),
        Some(recorded) if recorded.outcome == fresh.outcome => "the same outcome".into(),
        Some(recorded) => format!("{}, which differs from this run", recorded.outcome.name()),
    };
    Ok(field(out, "recorded", &comparison)?)
}
