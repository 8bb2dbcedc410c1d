//! One case, run again.

use std::io::{self, Write};

use scathe_engine::report::escape::line;
use scathe_evidence::mutate::{Case, Judgement, Observation, Record};

use super::Excerpt;
use super::digest::reasons;
use super::text::{columns, write_values};

/// One case, as it was recorded and as it ran just now.
pub fn replay_text(
    record: &Record,
    case: &Case,
    recorded: Option<&Judgement>,
    row: &Observation,
    out: &mut dyn Write,
) -> io::Result<()> {
    let now = &row.judged;
    writeln!(
        out,
        "{} ({} lane, at {})",
        line(record.case_id(case)),
        row.lane(case).name(),
        line(&case.path)
    )?;
    match record.variant(case) {
        Some(variant) => Excerpt::of(&record.text, &variant).write(out)?,
        None => writeln!(out, "    no variant: {}", line(case.excluded.as_deref().unwrap_or_default()))?,
    }
    if let Some([right, own]) = &now.values {
        write_values(right, own, out)?;
    }
    let answers = [("baseline", Some(&now.baseline)), ("variant", now.answer.as_ref())];
    let mut rows: Vec<_> =
        row.target(case).iter().map(|target| vec!["expected".into(), target.to_string()]).collect();
    for (name, answer) in answers {
        if let Some(answer) = answer {
            rows.push(vec![name.into(), format!("{}  {}", answer.status.name(), reasons(answer))]);
        }
    }
    rows.push(vec!["outcome".into(), now.outcome.name().into()]);
    rows.extend(recorded.map(|recorded| vec!["recorded".into(), recorded.outcome.name().into()]));
    columns(&rows, out)
}
