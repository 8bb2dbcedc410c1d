//! An audit's findings as damaged files.

use scathe_engine::report::export::{Export, Request, Which};
use scathe_evidence::audit::{self, input};
use scathe_evidence::{Folder, Result, Text};

use super::analysis::Analysis;
use super::cause::row_words;
use super::records::{COLUMNS, LATER_COLUMNS, Record};
use super::rows::{CaseRow, StoredAudit};
use crate::damaged::Damaged;

/// Writes `original/NAME`, `expected-output`, `cases/ID/NAME` for each finding, and the table. Sidecars lie
/// beside each file.
///
/// Returns the number of findings in the table.
pub fn export(folder: &Folder, request: Request) -> scathe_engine::Result<u64> {
    let damaged = Damaged::open(folder)?;
    let audit = StoredAudit::open(folder)?;
    let chosen = || chosen(&audit, request.which);
    let length = |name: &str| folder.plan().inputs.get(name).map_or(0, |file| file.bytes);
    let beside: u64 = audit.spec.sidecars.iter().map(|sidecar| length(&sidecar.input)).sum();
    let fixed = length(input::TARGET) + beside + audit.baseline.content.len;
    let rest_of_folder = if audit.regions.tree().is_some() { length(input::TARGET) } else { 0 };
    let bytes = chosen()?.try_fold(fixed, |sum, row| {
        row.map(|row| sum.saturating_add(row.seen.bytes).saturating_add(beside + rest_of_folder))
    })?;

    // The first column has had the name `file` for longer.
    let later = LATER_COLUMNS.map(|name| if name == "file" { "damaged_file" } else { name });
    let columns = ["file"].into_iter().chain(COLUMNS).chain(["symptom"]).chain(later);
    let mut export = Export::create(folder, request, bytes, columns)?;
    let name = &audit.spec.target;
    let original = Text::from("original");
    let cases = Text::from("cases");
    damaged.save_undamaged(&export.place(&[&original, name])?)?;
    export.copy(&[&Text::from("expected-output")], folder.file(audit::baseline_name(folder))?)?;
    copy_sidecars(&audit, &export, &[&original])?;

    let mut count = 0;
    let mut last = None;
    for row in chosen()? {
        let mut row = row?;
        let id = Text::from(&row.case.id);
        // A case that is a finding under both guards has one file.
        let sha256 = match &last {
            Some((last, sha256)) if *last == id => *sha256,
            _ => {
                copy_sidecars(&audit, &export, &[&cases, &id])?;
                damaged.save_case(&row.case, &export.place(&[&cases, &id, name])?)?.sha256
            }
        };
        if row.seen.sha256.replace(sha256).is_some_and(|recorded| recorded != sha256) {
            let why = format!("records another hash for {id} than its edits give; run `scathe verify`");
            return Err(folder.invalid("shards", why).into());
        }
        let file = Export::cell(&[&cases, &id, name]);
        let symptom = row_words(&row.seen, audit.baseline.content.len);
        let record = Record::of(&audit, &row);
        let mut later = record.later_cells();
        if let Some(inner) = &row.case.file {
            later[0] = export.cell_within(&[&cases, &id, name], inner)?;
        }
        export.list([file].into_iter().chain(record.cells()).chain([symptom]).chain(later))?;
        (count, last) = (count + 1, Some((id, sha256)));
    }
    export.finish()?;
    Ok(count)
}

fn chosen<'a>(
    audit: &'a StoredAudit,
    which: Which,
) -> Result<Box<dyn Iterator<Item = Result<CaseRow>> + 'a>> {
    Ok(match which {
        Which::All => {
            Box::new(audit.rows()?.filter(|row| row.as_ref().map_or(true, |row| audit.is_finding(row))))
        }
        Which::OneEach => {
            let mut rows: Vec<_> =
                Analysis::of(audit, &[])?.causes.into_iter().map(|cause| cause.smallest).collect();
            rows.sort_by(|one, other| one.case.id.cmp(&other.case.id));
            Box::new(rows.into_iter().map(Ok))
        }
    })
}

fn copy_sidecars(audit: &StoredAudit, export: &Export, within: &[&Text]) -> Result<()> {
    audit.spec.sidecars.iter().try_for_each(|sidecar| {
        export.copy(&[within, &[&sidecar.name]].concat(), audit.folder.input(&sidecar.input)?)
    })
}
