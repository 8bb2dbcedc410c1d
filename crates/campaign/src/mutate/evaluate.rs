//! Runs one shard. Each thread judges an untouched response before any of its variants.

use std::sync::Arc;

use scathe_evidence::mutate::{self, Observation, Outcome, Record, Spec};
use scathe_evidence::{EvidenceError, Folder, Journal, Note};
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
    run_vouched(journal, evaluation, |journal, unrepeatable| {
        let work = ShardWork { panel: &panel, evaluation, sampler: Sampler::default(), unrepeatable };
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
    sampler: Sampler<Outcome>,
    /// The case that showed a warm worker to have state. Every case then gets a fresh one.
    unrepeatable: Option<u64>,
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
        if let Some(unrepeatable) = self.unrepeatable {
            let notes = Vec::from_iter((unrepeatable == index).then_some(Note::DependsOnState));
            return Ok(Observation { notes, ..trial.observe(&record, case, Worker::Fresh)? });
        }
        let row = trial.observe(&record, case, Worker::Warm)?;
        // A validator that refuses what it has seen before would otherwise seem to catch everything.
        let outcome = row.judged.outcome;
        let picked =
            |spec: &Spec| self.sampler.picks(outcome, spec.fail_on.contains(&outcome), spec.tuning.confirm);
        let confirm = self.panel.warm().is_some_and(picked);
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
