//! Reports on several readers' audits at once.

use std::io::{self, Write};

use scathe_engine::report::summary::Length;
use scathe_engine::report::{Evidence, Headline, ReportError};
use serde_json::{Map, Value, json};

use crate::compare::Comparison;
use crate::report;

/// The one verdict to show first: that of a folder, of any job, or else that of a set of audits.
pub fn headline(evidence: &Evidence) -> Result<Headline, ReportError> {
    match evidence.alone() {
        Some(folder) => Ok(evidence.results(folder)?.headline()?),
        None => Ok(Comparison::of([evidence])?.headline()),
    }
}

/// Writes the comparison, and then each reader's summary. It holds ANSI styles.
pub fn text(evidence: &Evidence, out: &mut dyn Write) -> Result<(), ReportError> {
    Comparison::of([evidence])?.text(out)?;
    for (name, folder) in evidence.parts() {
        writeln!(out, "\n{:-<40}\n", format!("--- {name} "))?;
        report::text(folder, Length::Full, out)?;
    }
    Ok(())
}

/// Writes each reader's name, folder and stored summary.
pub fn json(evidence: &Evidence, out: &mut dyn Write) -> Result<(), ReportError> {
    let mut readers = Vec::new();
    for (name, folder) in evidence.parts() {
        let mut reader = Map::from_iter([
            ("reader".into(), Value::from(name)),
            ("evidence".into(), folder.path().to_string_lossy().into()),
        ]);
        reader.extend(report::summary(folder)?);
        readers.push(reader);
    }
    let unmeasured: Vec<_> =
        evidence.unmeasured().map(|(name, why)| json!({"reader": name, "reason": why})).collect();
    let verdict = Comparison::of([evidence])?.verdict();
    let document = json!({"verdict": verdict, "readers": readers, "not_measured": unmeasured});
    serde_json::to_writer_pretty(&mut *out, &document).map_err(io::Error::from)?;
    Ok(writeln!(out)?)
}

/// Writes each reader's rows in turn, with a `reader` field.
pub fn jsonl(evidence: &Evidence, out: &mut dyn Write) -> Result<(), ReportError> {
    evidence.parts().try_for_each(|(name, folder)| report::jsonl(Some(name), folder, out))
}

/// Writes each reader's rows in turn, with a `reader` column.
pub fn csv(evidence: &Evidence, out: &mut dyn Write) -> Result<(), ReportError> {
    report::csv(&evidence.parts().map(|(name, folder)| (Some(name), folder)).collect::<Vec<_>>(), out)
}
