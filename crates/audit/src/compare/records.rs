//! A comparison for programs.

use std::io::{self, Write};

use scathe_engine::report::{ReportError, escape, unwritten};
use serde_json::{Value, json};

use super::joined::Joined;
use super::{ComparedRun, Comparison};

/// Each column, and where its value is in a run's JSON.
const COLUMNS: [(&str, &str); 21] = [
    ("evidence", "/evidence"),
    ("name", "/name"),
    ("file", "/file"),
    ("format", "/format"),
    ("reader", "/reader"),
    ("bytes", "/bytes"),
    ("verdict", "/verdict"),
    ("flips", "/uniform/flips"),
    ("unnoticed", "/uniform/unnoticed"),
    ("rate", "/uniform/rate"),
    ("low", "/uniform/interval/0"),
    ("high", "/uniform/interval/1"),
    ("cuts", "/cuts/tried"),
    ("cuts_missed", "/cuts/missed"),
    ("crashes", "/counts/crash"),
    ("hangs", "/counts/hang"),
    ("panics", "/panics"),
    ("silent_errors", "/counts/silent_error"),
    ("blame_reader", "/blame/reader"),
    ("blame_format", "/blame/format"),
    ("blame_unknown", "/blame/unknown"),
];

impl Comparison<'_> {
    /// Writes one object, with the runs in their order.
    pub fn json(&self, out: &mut dyn Write) -> Result<(), ReportError> {
        let unmeasured = self.unmeasured.iter().map(|(name, why)| json!({"name": name, "reason": why}));
        let document = json!({
            "verdict": self.verdict(),
            "runs": self.runs.iter().map(ComparedRun::json).collect::<Vec<_>>(),
            "joined": self.joined.iter().map(|joined| self.joined_json(joined)).collect::<Vec<_>>(),
            "not_measured": unmeasured.collect::<Vec<_>>(),
        });
        serde_json::to_writer_pretty(&mut *out, &document).map_err(io::Error::from)?;
        Ok(writeln!(out)?)
    }

    /// Writes a header, and a row for each run.
    pub fn csv(&self, out: &mut dyn Write) -> Result<(), ReportError> {
        let mut table = csv::Writer::from_writer(out);
        table.write_record(COLUMNS.map(|(name, _)| name)).map_err(unwritten)?;
        for run in self.runs.iter().map(ComparedRun::json) {
            let cell = |(_, place): (_, &str)| match run.pointer(place) {
                None => String::new(),
                Some(Value::String(text)) => escape::cell(&escape::line(text)).into_owned(),
                Some(number) => number.to_string(),
            };
            table.write_record(COLUMNS.map(cell)).map_err(unwritten)?;
        }
        Ok(table.flush()?)
    }

    fn joined_json(&self, joined: &Joined) -> Value {
        let ways = joined.ways.iter().map(|way| {
            json!({"outcomes": way.outcomes, "cases": way.cases, "first": way.id, "damage": way.damage})
        });
        json!({
            "evidence": joined.runs.iter().map(|&index| self.runs[index].evidence()).collect::<Vec<_>>(),
            "cases": joined.cases,
            "disagreeing": joined.disagreeing,
            "disagreements": ways.collect::<Vec<_>>(),
        })
    }
}

impl ComparedRun<'_> {
    fn evidence(&self) -> String {
        self.audit.folder.path().to_string_lossy().into_owned()
    }

    fn json(&self) -> Value {
        let spec = &self.audit.spec;
        json!({
            "evidence": self.evidence(),
            "name": self.name,
            "file": spec.target.to_string(),
            "format": spec.format,
            "reader": spec.reader.command_line(),
            "bytes": self.bytes(),
            "verdict": self.verdict(),
            "uniform": self.uniform,
            "cuts": {"tried": self.cuts.total(), "missed": self.missed_cuts()},
            "counts": self.counts,
            "panics": self.panics,
            "blame": self.blamed,
            "plan_sha256": self.summary.plan_sha256,
        })
    }
}
