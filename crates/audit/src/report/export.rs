//! An audit's findings as damaged files.

use scathe_engine::report::export::{Export, Exported, Request, Which};
use scathe_evidence::audit::{self, Blame, input};
use scathe_evidence::{At, Folder, Result, Text};
use scathe_maps::SPECIFIED_STOPS;
use scathe_text::secrets::MASK;

use super::analysis::Analysis;
use super::cause::row_words;
use super::issue::Issues;
use super::records::{COLUMNS, LATER_COLUMNS, Record};
use super::rows::{CaseRow, StoredAudit};
use crate::damaged::Damaged;
use crate::keep::hash_edits;

/// How much of the right output is searched for a mask.
const SEARCHED_BYTES: u64 = 64 << 20;

/// Writes `original/NAME`, `expected-output`, `cases/ID/NAME` for each finding, a page for each cause, and the table.
/// Sidecars lie beside each file.
pub fn export(folder: &Folder, request: Request) -> scathe_engine::Result<Exported> {
    let damaged = Damaged::open(folder)?;
    let audit = StoredAudit::open(folder)?;
    let analysis = Analysis::of(&audit, &[])?;
    let chosen = || chosen(&analysis, request);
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
        let mut is_as_recorded = row.seen.sha256.replace(sha256).is_none_or(|recorded| recorded == sha256);
        if let Some(recorded) = row.seen.edits_sha256 {
            let base = damaged.base(&row.case)?;
            is_as_recorded &=
                recorded == hash_edits(&row.case, &damaged.view(&row.case, &base)?).at(folder.path())?;
        }
        if !is_as_recorded {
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
    let issues = Issues::new(&analysis, &damaged, request.destination);
    let mut exported = Exported { findings: count, ..Exported::default() };
    if audit.spec.reader.has_home || !audit.spec.reader.withheld.is_empty() {
        let expected = audit.baseline.content.read(0, SEARCHED_BYTES).at(folder.path())?;
        exported.is_masked = memchr::memmem::find(&expected, MASK.as_bytes()).is_some();
    }
    for cause in &analysis.causes {
        if is_wanted(&cause.smallest, request) {
            exported.pages += 1;
            export.page(exported.pages, &issues.page(cause)?)?;
        } else {
            exported.left_out += cause.count;
        }
    }
    export.finish()?;
    Ok(exported)
}

/// A test on what is the format's fault, or what the format demands, could never pass.
fn is_wanted(row: &CaseRow, request: Request) -> bool {
    let is_specified =
        row.seen.cause.as_ref().is_some_and(|cause| SPECIFIED_STOPS.contains(&cause.name.as_str()));
    request.with_format_limits || !(is_specified || row.seen.blame() == Some(Blame::Format))
}

fn chosen<'a>(
    analysis: &'a Analysis,
    request: Request<'a>,
) -> Result<Box<dyn Iterator<Item = Result<CaseRow>> + 'a>> {
    let audit = analysis.audit;
    let is_chosen = move |row: &CaseRow| audit.is_finding(row) && is_wanted(row, request);
    Ok(match request.which {
        Which::All => Box::new(audit.rows()?.filter(move |row| row.as_ref().map_or(true, is_chosen))),
        Which::OneEach => {
            let mut rows: Vec<_> =
                analysis.causes.iter().map(|cause| cause.smallest.clone()).filter(is_chosen).collect();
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
