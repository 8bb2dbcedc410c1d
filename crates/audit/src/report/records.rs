//! One record for each observation, for programs. Nothing in them varies between runs of a plan.

use std::io::{self, Write};

use scathe_engine::report::{ReportError, escape, unwritten};
use scathe_evidence::audit::{Blame, Edit, Guard, Lane, Outcome};
use scathe_evidence::{Folder, Sha256, Text};
use serde::Serialize;

use super::rows::{CaseRow, StoredAudit, spec_of};
use crate::verdict;

/// What follows [`COLUMNS`] in a table, after the columns that only an export has.
pub const LATER_COLUMNS: [&str; 4] = ["file", "blame", "cause", "fired"];

pub const COLUMNS: [&str; 12] = [
    "id", "damage", "spec", "lane", "offset", "region", "guard", "outcome", "exit", "signal", "notes",
    "sha256",
];

#[derive(Serialize)]
pub struct Record<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    reader: Option<&'a str>,
    id: &'a str,
    damage: String,
    spec: String,
    lane: Lane,
    file: Option<&'a Text>,
    offset: Option<u64>,
    edits: Vec<&'a Edit>,
    region: Option<&'a str>,
    guard: Guard,
    outcome: Outcome,
    blame: Option<Blame>,
    cause: Option<&'a str>,
    remedy: Option<&'a str>,
    fired: Option<bool>,
    exit: Option<i32>,
    signal: Option<i32>,
    notes: Vec<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    sha256: Option<Sha256>,
}

impl<'a> Record<'a> {
    pub fn of(audit: &'a StoredAudit, row: &'a CaseRow) -> Self {
        let CaseRow { case, seen, .. } = row;
        // How a reader ends once the watchdog has expired is a race.
        let ending = seen.reader.as_ref().map(|run| run.ending).filter(|ending| !ending.timed_out);
        Self {
            reader: None,
            id: &case.id,
            damage: case.damage(),
            spec: spec_of(case),
            lane: seen.lane,
            file: case.file.as_ref(),
            offset: seen.offset,
            edits: case.edits().collect(),
            region: audit.region(row),
            guard: seen.guard,
            outcome: seen.outcome,
            blame: seen.blame(),
            cause: seen.cause.as_ref().map(|cause| cause.name.as_str()),
            remedy: seen.cause.as_ref().map(|cause| cause.remedy.as_str()),
            fired: seen.fired,
            exit: ending.and_then(|ending| ending.exit),
            signal: ending.and_then(|ending| ending.signal),
            notes: seen.note_names(),
            sha256: seen.sha256,
        }
    }

    /// The values of [`LATER_COLUMNS`].
    pub fn later_cells(&self) -> [String; 4] {
        let text = |text: &[u8]| escape::cell(&escape::line(text)).into_owned();
        [
            text(self.file.map_or(b"", Text::as_bytes)),
            self.blame.map_or("", Blame::name).into(),
            text(self.cause.unwrap_or_default().as_bytes()),
            self.fired.map(|fired| fired.to_string()).unwrap_or_default(),
        ]
    }

    /// The values of [`COLUMNS`].
    pub fn cells(&self) -> [String; 12] {
        let text = |text: &str| escape::cell(&escape::line(text)).into_owned();
        let optional = |number: Option<i32>| number.map(|number| number.to_string()).unwrap_or_default();
        let lane = match self.lane {
            Lane::Aimed => "aimed",
            Lane::Uniform => "uniform",
            Lane::Resealed => "resealed",
        };
        [
            text(self.id),
            text(&self.damage),
            text(&self.spec),
            lane.into(),
            self.offset.map(|offset| offset.to_string()).unwrap_or_default(),
            text(self.region.unwrap_or_default()),
            self.guard.name().into(),
            self.outcome.name().into(),
            optional(self.exit),
            optional(self.signal),
            self.notes.join(" "),
            self.sha256.map(String::from).unwrap_or_default(),
        ]
    }
}

/// Writes one JSON object a line for each observation, in plan order. `reader` names the folder in
/// a comparison of readers.
pub fn jsonl(reader: Option<&str>, folder: &Folder, out: &mut dyn Write) -> Result<(), ReportError> {
    let audit = StoredAudit::open(folder)?;
    let mut line = Vec::new();
    for row in audit.rows()? {
        line.clear();
        serde_json::to_writer(&mut line, &Record { reader, ..Record::of(&audit, &row?) })
            .map_err(io::Error::from)?;
        line.push(b'\n');
        out.write_all(&line)?;
    }
    Ok(())
}

/// Writes a header and one CSV row for each observation, in plan order. The folders have names in
/// a comparison of readers.
pub fn csv(folders: &[(Option<&str>, &Folder)], out: &mut dyn Write) -> Result<(), ReportError> {
    let mut table = csv::Writer::from_writer(out);
    let named = folders.iter().find_map(|(reader, _)| reader.and(Some("reader")));
    table.write_record(named.into_iter().chain(COLUMNS).chain(LATER_COLUMNS)).map_err(unwritten)?;
    for (reader, folder) in folders {
        let audit = StoredAudit::open(folder)?;
        let reader = reader.map(|name| escape::cell(name).into_owned());
        for row in audit.rows()? {
            let row = row?;
            let record = Record::of(&audit, &row);
            table
                .write_record(reader.iter().chain(&record.cells()).chain(&record.later_cells()))
                .map_err(unwritten)?;
        }
    }
    Ok(table.flush()?)
}

/// Writes the summary.
pub fn json(folder: &Folder, out: &mut dyn Write) -> std::result::Result<(), ReportError> {
    serde_json::to_writer_pretty(&mut *out, &summary(folder)?).map_err(std::io::Error::from)?;
    Ok(writeln!(out)?)
}

/// The stored summary as JSON, with the verdict that versions 1 and 2 did not store.
pub fn summary(folder: &Folder) -> scathe_evidence::Result<serde_json::Map<String, serde_json::Value>> {
    let mut fields: serde_json::Map<_, _> = folder.summary()?;
    fields.insert("verdict".into(), verdict::verdict(&folder.summary()?).name().into());
    Ok(fields)
}
