//! One case's fresh run, for a person.

use std::io::Write;

use scathe_engine::report::layout::{STRONG, UNSURE, field, paint};
use scathe_engine::report::stderr::message_lines;
use scathe_engine::report::words::counted;
use scathe_engine::report::{ReportError, escape};
use scathe_evidence::Extent;
use scathe_evidence::audit::{Case, Lane, Observation, Run, Stream};

use super::cause::row_words;
use super::contrast::{Baseline, Contrast, holds_foreign_bytes};
use super::rows::spec_of;
use super::text::style;

const MOST_LINES: usize = 20;

/// Shows what a case did just now, beside what the evidence recorded. Like [`text`](super::text()), it holds
/// ANSI styles.
pub fn replay_text(
    case: &Case,
    fresh: &Observation,
    recorded: Option<&Observation>,
    baseline: &Extent,
    stderr: &[u8],
    out: &mut dyn Write,
) -> Result<(), ReportError> {
    let outcome = paint(style(fresh.outcome).bold(), fresh.outcome.name());
    let symptom = row_words(fresh, baseline.len);
    writeln!(out, "{}  {outcome}: {symptom}", paint(STRONG, escape::line(&case.id)))?;
    let resealed = if case.lane == Lane::Resealed { ", then checksums repaired" } else { "" };
    field(out, "damage", &format!("{}{resealed}", escape::line(spec_of(case))))?;
    for (label, run) in [("reader", &fresh.reader), ("decoder", &fresh.decoder)] {
        if let Some(run) = run {
            field(out, label, &ended(run))?;
        }
    }
    if let Some(contrast) = Contrast::of(case, fresh, &Baseline::new(baseline.clone()))? {
        contrast.write(out)?;
    }
    let mut lines = message_lines(if holds_foreign_bytes(case) { &[] } else { stderr }, 200);
    for (index, line) in lines.by_ref().take(MOST_LINES).enumerate() {
        field(out, if index == 0 { "stderr" } else { "" }, &line)?;
    }
    if let more @ 1.. = lines.count() {
        field(out, "", &format!("({})", counted(more as u64, "more line")))?;
    }
    if let Some(cause) = &fresh.cause {
        let whose =
            cause.blame.map(|blame| format!(", which is the {}'s fault", blame.name())).unwrap_or_default();
        field(out, "cause", &format!("{}{whose}", escape::line(&cause.name)))?;
        field(out, "remedy", &escape::line(&cause.remedy))?;
    }
    if fresh.unseen {
        field(out, "data", "the damaged bytes never reach the output")?;
    }
    if let notes @ [_, ..] = &fresh.note_names()[..] {
        field(out, "notes", &notes.join(", "))?;
    }
    let comparison = match recorded {
        None => "nothing: this case has not been evaluated".into(),
        Some(recorded) if recorded.outcome != fresh.outcome => {
            paint(UNSURE, format_args!("{}, which differs from this run", recorded.outcome.name()))
        }
        Some(recorded) if recorded.difference != fresh.difference => {
            "the same outcome, with other output".into()
        }
        Some(_) => "the same outcome".into(),
    };
    Ok(field(out, "recorded", &comparison)?)
}

fn ended(run: &Run) -> String {
    let matched = match run.refused_on {
        Some(Stream::Stdout) => ", which matches --refuse-if-stdout",
        Some(Stream::Stderr) => "; stderr matches --refuse-if-stderr",
        None if run.returned_none => "; it returned None",
        None => "",
    };
    format!("{}, {} of output{matched}", run.ending, counted(run.output.bytes, "byte"))
}
