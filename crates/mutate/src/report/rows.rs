//! One row a case, as JSON Lines or CSV.

use std::io::{self, Write};

use scathe_engine::report::{ReportError, escape, unwritten};
use scathe_evidence::mutate::{Case, Judgement, Lane, Observation, Outcome, Record, Status, Summary};
use scathe_evidence::{Doubt, Folder, Sha256};
use serde::Serialize;

use super::digest::reasons;

#[derive(Serialize)]
struct FlatCase<'a> {
    id: &'a str,
    lane: Lane,
    outcome: Outcome,
    violations: &'a [String],
    model: Option<&'a str>,
    family: &'a str,
    group: Option<&'a str>,
    path: &'a str,
    target: Option<String>,
    status: Option<Status>,
    notes: Vec<&'static str>,
    reason: String,
    sha256: Option<Sha256>,
    #[serde(skip_serializing_if = "Option::is_none")]
    parent_outcome: Option<Outcome>,
    #[serde(skip_serializing_if = "Option::is_none")]
    values: Option<&'a [String; 2]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    default: Option<&'a str>,
}

impl<'a> FlatCase<'a> {
    fn new(record: &'a Record, case: &'a Case, row: &'a Observation) -> Self {
        let Judgement { baseline, answer, outcome, values, default, .. } = &row.judged;
        let notes: Vec<_> =
            answer.iter().flat_map(|answer| &answer.notes).chain(&row.notes).copied().collect();
        Self {
            id: &row.id,
            lane: row.lane(case),
            outcome: *outcome,
            violations: answer.as_ref().map_or(&[], |answer| &answer.violations),
            model: record.model.as_deref(),
            family: &case.operator,
            group: record.group.as_deref(),
            path: &case.path,
            target: row.target(case).map(ToString::to_string),
            status: answer.as_ref().map(|answer| answer.status),
            notes: Doubt::among_notes(answer.as_ref().unwrap_or(baseline).doubt, &notes),
            reason: match (answer, outcome) {
                (Some(answer), _) => answer.message.clone(),
                (None, Outcome::BaselineFailed) => reasons(baseline),
                (None, _) => case.excluded.clone().unwrap_or_default(),
            },
            sha256: row.sha256,
            values: values.as_ref(),
            default: default.as_deref(),
            parent_outcome: row.parent.as_ref().map(|parent| parent.outcome),
        }
    }
}

fn each_row(folder: &Folder, mut write: impl FnMut(FlatCase) -> io::Result<()>) -> Result<(), ReportError> {
    folder.summary::<Summary>()?;
    super::for_each_record(folder, |record, rows| {
        Ok(record
            .cases
            .iter()
            .zip(rows)
            .try_for_each(|(case, row)| write(FlatCase::new(record, case, row)))?)
    })
}

/// One JSON object a case, in plan order.
pub fn jsonl(folder: &Folder, out: &mut dyn Write) -> Result<(), ReportError> {
    each_row(folder, |row| {
        serde_json::to_writer(&mut *out, &row)?;
        writeln!(out)
    })
}

const COLUMNS: &str =
    "id,lane,outcome,violations,model,family,group,path,target,status,notes,reason,parent_outcome";

/// The same rows for a spreadsheet.
pub fn csv(folder: &Folder, out: &mut dyn Write) -> Result<(), ReportError> {
    folder.summary::<Summary>()?;
    let mut writer = csv::Writer::from_writer(out);
    writer.write_record(COLUMNS.split(',')).map_err(unwritten)?;
    each_row(folder, |row| {
        let cells = [
            row.id,
            row.lane.name(),
            row.outcome.name(),
            &row.violations.join(" "),
            row.model.unwrap_or_default(),
            row.family,
            row.group.unwrap_or_default(),
            row.path,
            row.target.as_deref().unwrap_or_default(),
            row.status.map_or("", Status::name),
            &row.notes.join(" "),
            &row.reason,
            row.parent_outcome.map_or("", Outcome::name),
        ];
        writer
            .write_record(cells.map(|cell| escape::cell(&escape::line(cell)).into_owned()))
            .map_err(unwritten)
    })?;
    Ok(writer.flush()?)
}
