//! Reports of a mutation audit.

mod digest;
mod excerpt;
mod export;
mod headline;
mod html;
mod rates;
mod replayed;
mod results;
mod rows;
mod text;

use std::io::Write;

use scathe_engine::report::ReportError;
use scathe_evidence::mutate::{self, Observation, Record, Spec};
use scathe_evidence::{EvidenceError, Folder, Text};

use self::digest::Digest;

pub(crate) use self::excerpt::Excerpt;
pub use self::export::export;
pub use self::replayed::replay_text;
pub use self::rows::{csv, jsonl};
pub use self::text::text;

/// The evidence of a mutation audit, opened for a report.
pub struct MutateReport<'a> {
    folder: &'a Folder,
    spec: Spec,
}

impl<'a> MutateReport<'a> {
    pub fn open(folder: &'a Folder) -> Result<Self, EvidenceError> {
        Ok(Self { folder, spec: folder.spec()? })
    }
}

/// The summary with its tables, its survivors and every record that gave no cases.
pub fn json(folder: &Folder, out: &mut dyn Write) -> Result<(), ReportError> {
    serde_json::to_writer_pretty(&mut *out, &Digest::read(folder)?).map_err(std::io::Error::from)?;
    Ok(writeln!(out)?)
}

/// Visits each record with its rows, as a report may show them.
fn for_each_record<E: From<EvidenceError>>(
    folder: &Folder,
    mut visit: impl FnMut(&Record, &[Observation]) -> Result<(), E>,
) -> Result<(), E> {
    let exposed = folder.exposed_secrets();
    if exposed.is_empty() {
        return mutate::for_each_record(folder, visit);
    }
    mutate::for_each_record(folder, |record, rows| {
        visit(record, &rows.iter().map(|row| masked(row.clone(), &exposed)).collect::<Vec<_>>())
    })
}

/// Returns the row without the secrets that an old plan holds.
fn masked(mut row: Observation, exposed: &[Text]) -> Observation {
    for answer in row.judged.answer.iter_mut().chain([&mut row.judged.baseline]) {
        scathe_engine::report::stderr::mask(&mut answer.message, exposed);
    }
    row
}
