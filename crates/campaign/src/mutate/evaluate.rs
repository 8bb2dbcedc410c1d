//! Runs one shard. Each thread judges an untouched response before any of its variants.

use std::sync::Arc;

use scathe_evidence::audit::Confirm;
use scathe_evidence::mutate::{self, Observation, Outcome, Record};
use scathe_evidence::{EvidenceError, Folder, Journal};
use scathe_judge::Program;

use super::panel::{Panel, Trial, Worker};
use crate::error::{CampaignError, Result};
use crate::evaluate::Evaluation;
use crate::pool::{self, Work};
use crate::warm::{Sampler, run_vouched};

/// A row's hash does not compress. The rest nearly does.
const BYTES_A_ROW: u64 = 64;

/// Runs the cases of a shard that are not yet in its journal, and finishes it.
pub fn evaluate(folder: &Folder, journal: Journal, evaluation: &Evaluation) -> Result<()> {
    let panel = Panel::open(folder, Program::frozen, evaluation)?;
    let needed = (journal.remaining().end - journal.remaining().start).saturating_mul(BYTES_A_ROW);
    EvidenceError::need_room(folder.path(), needed, "put --out on another disk")?;
    run_vouched(journal, |journal, unrepeatable| {
        let worker = if unrepeatable.is_some() { Worker::Fresh } else { Worker::Warm };
        if worker == Worker::Fresh {
            (evaluation.tell)(
                "note: the validator's answers depend on what it saw before, so every case runs again in a fresh worker",
            );
        }
        let work = ShardWork { panel: &panel, evaluation, worker, sampler: Sampler::default() };
        pool::run(&work, cases(folder)?, journal, evaluation, || Ok(()))
    })
}

/// A record, and the index of one of its cases.
type Case = (Arc<Record>, usize);

pub(super) fn cases(folder: &Folder) -> Result<impl Iterator<Item = scathe_evidence::Result<Case>> + Send> {
    Ok(mutate::records(folder)?.flat_map(|record| match record.map(Arc::new) {
        Ok(record) => (0..record.cases.len()).map(|index| Ok((record.clone(), index))).collect(),
        Err(error) => vec![Err(error)],
    }))
}

struct ShardWork<'a> {
    panel: &'a Panel,
    evaluation: &'a Evaluation<'a>,
    worker: Worker,
    sampler: Sampler<Outcome>,
}

impl<'a> Work for ShardWork<'a> {
    type Case = Case;
    type Runner = Trial<'a>;
    type Done = Observation;

    fn start(&self) -> Result<Trial<'a>> {
        self.panel.start(self.evaluation)
    }

    fn run(&self, trial: &mut Trial, index: u64, (record, case): Case) -> Result<Observation> {
        let case = &record.cases[case];
        let row = trial.observe(&record, case, self.worker)?;
        // A validator that refuses what it has seen before would otherwise seem to catch everything.
        let outcome = row.judged.outcome;
        let confirm = self.panel.warm().filter(|_| self.worker == Worker::Warm).is_some_and(|spec| {
            self.sampler.picks(outcome)
                || (spec.tuning.confirm == Confirm::All && spec.fail_on.contains(&outcome))
        });
        if confirm && trial.observe(&record, case, Worker::Fresh)?.judged.outcome != outcome {
            return Err(CampaignError::Unrepeatable(index));
        }
        Ok(row)
    }

    fn weight(_: &Observation) -> usize {
        0
    }

    fn record(&self, journal: &mut Journal, row: Observation) -> Result<()> {
        Ok(journal.append_case([row])?)
    }
}
