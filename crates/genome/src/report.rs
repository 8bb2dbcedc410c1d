//! The result of `scathe genome`: a comparison of archive formats, and the formats that were not measured.

use std::io::Write;

use scathe_audit::compare::Comparison;
use scathe_audit::report;
use scathe_engine::report::layout::{PLAIN, paragraph, table};
use scathe_engine::report::{Evidence, ReportError, escape};
use scathe_evidence::audit::input;
use scathe_evidence::{Folder, Text};
use serde_json::{Map, Value, json};

/// Returns the result as JSON. The formats that were measured are under `readers`.
pub fn json(evidence: &Evidence) -> Result<Value, ReportError> {
    let mut readers = Vec::new();
    for (name, folder) in evidence.parts() {
        let mut reader = Map::from_iter([
            ("reader".into(), json!(name)),
            ("evidence".into(), json!(folder.path().to_string_lossy())),
            ("archive_bytes".into(), json!(input_bytes(folder, input::TARGET))),
            ("bases".into(), json!(input_bytes(folder, input::TRUTH))),
        ]);
        reader.extend(report::summary(folder)?);
        readers.push(reader);
    }
    let unmeasured: Vec<_> =
        evidence.unmeasured().map(|(name, why)| json!({"reader": name, "reason": why})).collect();
    Ok(
        json!({"verdict": Comparison::of([evidence])?.verdict(), "readers": readers, "not_measured": unmeasured}),
    )
}

/// Writes the verdict, the tables, and each plan's hash.
pub fn text(evidence: &Evidence, out: &mut dyn Write) -> Result<(), ReportError> {
    Comparison::of([evidence])?.text(out)?;
    let plans: Vec<_> = evidence
        .parts()
        .map(|(name, folder)| vec![(PLAIN, name.into()), (PLAIN, folder.plan_sha256().to_string())])
        .collect();
    if !plans.is_empty() {
        let folder = Text::from(evidence.path()).quoted();
        writeln!(out)?;
        let verified = format!(
            "The evidence in {folder} verified. To check it again, keep these hashes and run \
             `scathe verify {folder}/FORMAT --plan-sha256 HASH`:"
        );
        paragraph(out, PLAIN, "", &escape::line(verified))?;
        table(out, &plans)?;
    }
    Ok(())
}

fn input_bytes(folder: &Folder, name: &str) -> u64 {
    folder.plan().inputs.get(name).map_or(0, |input| input.bytes)
}
