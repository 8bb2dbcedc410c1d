//! One record for each state, for programs.

use std::io::{self, Write};

use scathe_engine::report::{ReportError, escape, unwritten};
use scathe_evidence::Folder;
use serde_json::{Value, json};

use super::calls::moment;
use super::remedy::Blame;
use super::{Durability, StateRow};

pub const COLUMNS: [&str; 10] =
    ["id", "fault", "model", "at", "exited", "when", "outcome", "found", "remedy", "state"];

impl Durability<'_> {
    fn record_of(&self, row: &StateRow, blame: &Blame) -> Value {
        let StateRow { case, seen, .. } = row;
        json!({
            "id": case.id,
            "fault": case.fault,
            "model": case.model,
            "at": case.at,
            "exited": case.exited,
            "when": moment(&self.record, row),
            "dropped": case.dropped,
            "torn": case.torn,
            "failing": case.failing,
            "after": self.record.recovery_of(case).map(|recovery| &recovery.first.id),
            "fired": seen.writer.as_ref().map(|writer| writer.fired),
            "outcome": seen.outcome,
            "found": self.holding(row),
            "file": seen.file,
            "item": seen.item,
            "server_log": (!seen.server_log.is_empty()).then_some(&seen.server_log),
            "remedy": blame.of_bad(row).and_then(|diagnosis| diagnosis.remedy),
            "state": seen.state,
        })
    }

    pub(super) fn cells(&self, row: &StateRow, blame: &Blame) -> [String; 10] {
        let record = self.record_of(row, blame);
        COLUMNS.map(|column| match &record[column] {
            Value::Null => String::new(),
            Value::String(text) => escape::cell(&escape::line(text)).into_owned(),
            other => other.to_string(),
        })
    }
}

/// Writes one JSON object a line for each state, in plan order.
pub fn jsonl(folder: &Folder, out: &mut dyn Write) -> Result<(), ReportError> {
    let run = Durability::open(folder)?;
    let blame = Blame::of(&run)?;
    for row in run.rows()? {
        serde_json::to_writer(&mut *out, &run.record_of(&row?, &blame)).map_err(io::Error::from)?;
        writeln!(out)?;
    }
    Ok(())
}

/// Writes a header and one CSV row for each state, in plan order.
pub fn csv(folder: &Folder, out: &mut dyn Write) -> Result<(), ReportError> {
    let run = Durability::open(folder)?;
    let blame = Blame::of(&run)?;
    let mut table = csv::Writer::from_writer(out);
    table.write_record(COLUMNS).map_err(unwritten)?;
    for row in run.rows()? {
        table.write_record(run.cells(&row?, &blame)).map_err(unwritten)?;
    }
    Ok(table.flush()?)
}
