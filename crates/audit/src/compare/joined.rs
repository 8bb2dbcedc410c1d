//! Joins runs of the same cases, to show where their readers disagree.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use scathe_engine::report::escape;
use scathe_engine::report::results::identity;
use scathe_evidence::audit::{Guard, Outcome, Selection, input};
use scathe_evidence::{Result, Sha256};

use super::ComparedRun;
use crate::report::spec_of;

/// Readers that answer at random could disagree in a new way on every case.
const MOST_WAYS: usize = 1000;

/// Some runs of the same cases.
pub struct Joined {
    /// Their indices in the comparison.
    pub runs: Vec<usize>,
    pub cases: u64,
    pub disagreeing: u64,
    /// The ways in which they disagree: those with wrong data first, and then the commonest.
    pub ways: Vec<Disagreement>,
}

/// The cases that share one combination of outcomes.
pub struct Disagreement {
    /// One for each run.
    pub outcomes: Vec<Outcome>,
    pub cases: u64,
    /// The first case's id and damage, as escaped text.
    pub id: String,
    pub damage: String,
}

impl Joined {
    pub fn all(runs: &[ComparedRun]) -> Result<Vec<Self>> {
        let mut alike = BTreeMap::<_, Vec<_>>::new();
        for (index, run) in
            runs.iter().enumerate().filter(|(_, run)| run.audit.spec.guards.contains(&Guard::Off))
        {
            alike.entry(cases_of(run)).or_default().push(index);
        }
        let mut alike: Vec<_> = alike.into_values().filter(|indices| indices.len() > 1).collect();
        alike.sort();
        alike.into_iter().map(|indices| Self::of(runs, indices)).collect()
    }

    fn of(runs: &[ComparedRun], indices: Vec<usize>) -> Result<Self> {
        let mut streams = Vec::new();
        for &index in &indices {
            let rows = runs[index].audit.rows()?;
            streams.push(rows.filter(|row| row.as_ref().map_or(true, |row| row.seen.guard == Guard::Off)));
        }
        let mut joined = Self { runs: indices, cases: 0, disagreeing: 0, ways: Vec::new() };
        let mut ways = BTreeMap::new();
        while let Some(rows) =
            streams.iter_mut().map(Iterator::next).collect::<Option<Result<Vec<_>>>>().transpose()?
        {
            // The last cases of a drawn plan follow what its own reader was seen to do.
            if rows
                .iter()
                .any(|row| row.case.file != rows[0].case.file || spec_of(&row.case) != spec_of(&rows[0].case))
            {
                continue;
            }
            let outcomes: Vec<_> = rows.iter().map(|row| row.seen.outcome).collect();
            joined.cases += 1;
            if outcomes.iter().all(|&outcome| outcome == outcomes[0]) {
                continue;
            }
            joined.disagreeing += 1;
            if ways.len() < MOST_WAYS || ways.contains_key(&outcomes) {
                let case = &rows[0].case;
                let first = |outcomes: &Vec<_>| Disagreement {
                    outcomes: outcomes.clone(),
                    cases: 0,
                    id: escape::line(&case.id),
                    damage: escape::line(spec_of(case)),
                };
                ways.entry(outcomes).or_insert_with_key(first).cases += 1;
            }
        }
        joined.ways = ways.into_values().collect();
        joined.ways.sort_by_key(|way| Reverse((way.outcomes.contains(&Outcome::SilentError), way.cases)));
        Ok(joined)
    }
}

/// Equal for two runs only if their cases were chosen in the same way, from the same files.
fn cases_of(run: &ComparedRun) -> Sha256 {
    let plan = run.audit.folder.plan();
    let spec = &run.audit.spec;
    let inputs = [input::TARGET, input::DONOR, input::FILES].map(|name| plan.inputs.get(name));
    let is_listed = !matches!(spec.selection, Selection::Drawn { .. } | Selection::Every(_));
    let list = if is_listed { plan.inputs.get(input::CASES) } else { None };
    identity(&(inputs, list, &spec.selection, &spec.regions, &spec.files, &spec.matched, plan.cases))
}
