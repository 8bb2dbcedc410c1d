//! One record for each state, for programs, and the bad states as folders.

use std::io::{self, Write};

use scathe_engine::report::export::{Export, Exported, Request, Which};
use scathe_engine::report::{ReportError, escape, unwritten};
use scathe_evidence::durability::input;
use scathe_evidence::{Folder, Result, Text};
use serde_json::{Value, json};

use super::calls::moment;
use super::remedy::Blame;
use super::{Durability, StateRow};
use crate::frozen::Frozen;

const COLUMNS: [&str; 10] =
    ["id", "fault", "model", "at", "exited", "when", "outcome", "found", "remedy", "state"];

impl Durability<'_> {
    fn record_of(&self, row: &StateRow, blame: &Blame) -> Value {
        let StateRow { case, seen } = row;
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

    fn cells(&self, row: &StateRow, blame: &Blame) -> [String; 10] {
        let record = self.record_of(row, blame);
        COLUMNS.map(|column| match &record[column] {
            Value::Null => String::new(),
            Value::String(text) => escape::cell(&escape::line(text)).into_owned(),
            other => other.to_string(),
        })
    }
}

/// Writes one JSON object a line for each state, in plan order.
pub fn jsonl(folder: &Folder, out: &mut dyn Write) -> std::result::Result<(), ReportError> {
    let run = Durability::open(folder)?;
    let blame = Blame::of(&run)?;
    for row in run.rows()? {
        serde_json::to_writer(&mut *out, &run.record_of(&row?, &blame)).map_err(io::Error::from)?;
        writeln!(out)?;
    }
    Ok(())
}

/// Writes a header and one CSV row for each state, in plan order.
pub fn csv(folder: &Folder, out: &mut dyn Write) -> std::result::Result<(), ReportError> {
    let run = Durability::open(folder)?;
    let blame = Blame::of(&run)?;
    let mut table = csv::Writer::from_writer(out);
    table.write_record(COLUMNS).map_err(unwritten)?;
    for row in run.rows()? {
        table.write_record(run.cells(&row?, &blame)).map_err(unwritten)?;
    }
    Ok(table.flush()?)
}

/// Writes `original/NAME`, `cases/ID/NAME` for each finding, a page for each cause, and the table.
/// What a failing call left is in no record, so such a finding is only listed.
pub fn export(folder: &Folder, request: Request) -> scathe_engine::Result<Exported> {
    let frozen = Frozen::open(folder)?;
    let run = Durability::open(folder)?;
    let blame = Blame::of(&run)?;
    let mut rows = match request.which {
        Which::All => run.rows()?.collect::<Result<Vec<_>>>()?,
        Which::OneEach => run.causes()?.into_iter().map(|cause| cause.shown).collect(),
    };
    rows.retain(|row| run.is_finding(row));
    let inputs =
        [input::TARGET, input::WRITTEN].into_iter().filter_map(|name| folder.plan().inputs.get(name));
    let bytes = inputs.map(|input| input.bytes).sum::<u64>().saturating_mul(rows.len() as u64 + 1);
    let mut export = Export::create(folder, request, bytes, ["file"].into_iter().chain(COLUMNS))?;
    let name = &run.spec.target;
    frozen.save(&frozen.start.state, frozen.store(), &export.place(&[&Text::from("original"), name])?)?;
    for row in &rows {
        let mut file = String::new();
        if row.case.failing.is_none() {
            let parts = [&Text::from("cases"), &Text::from(&row.case.id), name];
            frozen.save(&frozen.state(&row.case), frozen.store(), &export.place(&parts)?)?;
            file = Export::cell(&parts);
        }
        export.list([file].into_iter().chain(run.cells(row, &blame)))?;
    }
    let versions = run.versions();
    let mut pages = 0;
    for cause in run.causes()?.iter().filter(|cause| run.is_finding(&cause.shown)) {
        pages += 1;
        export.page(pages, &run.issue(cause, &versions, request.destination))?;
    }
    export.finish()?;
    Ok(Exported { findings: rows.len() as u64, pages, ..Exported::default() })
}
