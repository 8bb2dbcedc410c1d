//! A mutation audit's findings as files.

use std::collections::HashSet;

use scathe_engine::report::escape;
use scathe_engine::report::export::{Export, Request, Which};
use scathe_evidence::{Folder, Result, Text};

use super::MutateReport;
use super::results::JudgedCase;

const COLUMNS: [&str; 7] = ["file", "id", "lane", "operator", "path", "outcome", "target"];

/// Writes `cases/N/variant.json` for each finding, with `baseline.json` and any `state.json` beside it, and
/// the table. Returns the number of findings.
pub fn export(folder: &Folder, request: Request) -> Result<u64> {
    let which = request.which;
    let mutation = MutateReport::open(folder)?;
    // A variant is about as long as its baseline.
    let bytes = chosen(&mutation, which)?
        .try_fold(0, |sum, row| row.map(|row| sum + 2 * row.record.text.len() as u64))?;
    let mut export = Export::create(folder, request, bytes, COLUMNS)?;
    let mut count = 0;
    for row in chosen(&mutation, which)? {
        let row = row?;
        let record = &row.record;
        let case = row.case();
        count += 1;
        let state = (!record.state.is_null()).then(|| record.state.to_string());
        let files = [
            ("variant.json", record.variant(case)),
            ("baseline.json", Some(record.text.clone())),
            ("state.json", state),
        ];
        for (name, text) in files {
            let Some(text) = text else { continue };
            let [cases, number, name] = ["cases", &count.to_string(), name].map(Text::from);
            export.copy(&[&cases, &number, &name], text.as_bytes())?;
        }
        let file = format!("cases/{count}/variant.json");
        let target = row.seen.target(case).map(ToString::to_string).unwrap_or_default();
        let cells = [
            &file,
            &row.seen.id,
            row.seen.lane(case).name(),
            &case.operator,
            &case.path,
            row.seen.judged.outcome.name(),
            &target,
        ];
        export.list(cells.map(|cell| escape::cell(&escape::line(cell)).into_owned()))?;
    }
    export.finish()?;
    Ok(count)
}

fn chosen(mutation: &MutateReport, which: Which) -> Result<impl Iterator<Item = Result<JudgedCase>>> {
    let mut groups = HashSet::new();
    let mut wanted = move |row: &JudgedCase| {
        let group = || (row.seen.judged.outcome, row.case().operator.clone(), row.case().path.clone());
        mutation.is_finding(row) && (which == Which::All || groups.insert(group()))
    };
    Ok(mutation.rows()?.filter(move |row| row.as_ref().map_or(true, &mut wanted)))
}
