//! Judges one case again, with the validator as it is today. The evidence is only read.

use std::io::Write;
use std::path::Path;

use scathe_damage::Edited;
use scathe_engine::replay::{find_case, recorded_row};
use scathe_engine::report::ReportError;
use scathe_engine::save::save;
use scathe_engine::{Evaluation, JobError, Replayed, Result};
use scathe_evidence::Folder;
use scathe_evidence::mutate::{Case, Observation, Record};
use scathe_process::Program;
use scathe_text::{Escaped, Flag, message};

use crate::asking::Worker;
use crate::validator::Validator;
use crate::{plan, report};

/// Judges the untouched response and then the variant. A validator that has changed is named and still run.
pub fn replay(
    folder: &Folder,
    case_id: &str,
    save_to: Option<&Path>,
    evaluation: &Evaluation,
    shown: &mut dyn Write,
) -> Result<Replayed> {
    let (record, index) = find_case(folder, plan::cases(folder)?, case_id, |(record, index)| {
        vec![record.case_id(&record.cases[*index])]
    })?;
    let case = &record.cases[index];
    if let Some(path) = save_to {
        save_variant(folder, &record, case, path)?;
        evaluation.tell(format!("Wrote {}", path.escaped()));
    }

    let validator = Validator::open(folder, Program::locate, evaluation)?;
    let fresh = validator.start(evaluation)?.observe(&record, case, Worker::Fresh)?;

    let id = record.case_id(case);
    let recorded = recorded_row(folder, |row: &Observation| row.id == id)?.map(|row| row.judged);
    report::replay_text(&record, case, recorded.as_ref(), &fresh, shown).map_err(ReportError::from)?;
    Ok(Replayed { now: Some(fresh.judged.outcome.name()), recorded: recorded.map(|row| row.outcome.name()) })
}

fn save_variant(folder: &Folder, record: &Record, case: &Case, out: &Path) -> Result<()> {
    let Some(variant) = record.variant(case) else {
        let why = case.excluded.as_deref().unwrap_or("its edits do not fit");
        return Err(JobError::Usage(message! {
            "this case has no variant to save ({why}); leave out " (Flag::Out)
        }));
    };
    save(&Edited::new(&variant.into_bytes(), None), &folder.sources(), out).map(drop)
}
