//! Judges one case again, with the validator as it is today. The evidence is only read.

use std::path::Path;
use std::sync::Arc;

use scathe_damage::Edited;
use scathe_engine::save::save;
use scathe_engine::{Evaluation, Job, JobError, Result};
use scathe_evidence::Folder;
use scathe_evidence::mutate::{Case, Judgement, Observation, Record};
use scathe_process::Program;

use crate::run;
use crate::validator::{Validator, Worker};

/// One case's new run.
pub struct Replay {
    /// What the validator says now.
    pub fresh: Judgement,
    /// What the evidence holds, if the folder is sealed.
    pub recorded: Option<Judgement>,
}

struct MutateJob;

impl Job for MutateJob {
    type Case = (Arc<Record>, Case);
    type Row = Observation;

    fn cases(folder: &Folder) -> Result<impl Iterator<Item = scathe_evidence::Result<Self::Case>>> {
        let with_case = |(record, index): run::Case| (record.clone(), record.cases[index].clone());
        Ok(run::cases(folder)?.map(move |found| found.map(with_case)))
    }

    fn names((record, case): &Self::Case) -> impl Iterator<Item = impl AsRef<str>> {
        std::iter::once(record.case_id(case))
    }

    fn is_row_of(row: &Observation, (record, case): &Self::Case) -> bool {
        row.id == record.case_id(case)
    }
}

/// The case with an id, and its record.
pub fn find_case(folder: &Folder, id: &str) -> Result<(Arc<Record>, Case)> {
    MutateJob::find_case(folder, id)
}

/// Writes a case's text to a new file.
pub fn save_variant(folder: &Folder, record: &Record, case: &Case, out: &Path) -> Result<()> {
    let excluded = || {
        let why = case.excluded.as_deref().unwrap_or("its edits do not fit");
        JobError::Usage(format!("this case has no variant to save ({why}); leave out --out"))
    };
    let variant = record.variant(case).ok_or_else(excluded)?.into_bytes();
    save(&Edited::new(&variant, None), &folder.sources(), out).map(drop)
}

/// Judges the untouched response and then the variant. A validator that has changed is named and still run.
pub fn replay_case(
    folder: &Folder,
    record: &Arc<Record>,
    case: &Case,
    evaluation: &Evaluation,
) -> Result<Replay> {
    let validator = Validator::open(folder, Program::locate, evaluation)?;
    let fresh = validator.start(evaluation)?.observe(record, case, Worker::Fresh)?;
    let recorded = MutateJob::recorded_row(folder, &(record.clone(), case.clone()))?;
    Ok(Replay { fresh: fresh.judged, recorded: recorded.map(|row| row.judged) })
}
