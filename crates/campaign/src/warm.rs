//! Keeps a warm worker honest. Its answers may depend on the cases that it saw before, so some are asked
//! again of a fresh one. If any does not repeat, no warm answer is trusted.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Mutex, PoisonError};

use scathe_evidence::Journal;
use scathe_evidence::audit::Confirm;

use crate::error::{CampaignError, Result};
use crate::evaluate::Evaluation;

/// A fresh worker costs about a hundred warm answers, so the sample thins out quickly.
const THINNING: u64 = 32;

/// Picks the 1st, 32nd, 1,024th and so on of each group of like answers.
#[derive(Debug)]
pub struct Sampler<Group>(Mutex<HashMap<Group, u64>>);

impl<Group> Default for Sampler<Group> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<Group: Eq + Hash> Sampler<Group> {
    /// Counts an answer, and says whether to confirm it. Answers that are no findings are sampled too, since
    /// state can hide a finding as well as make one.
    pub fn picks(&self, group: Group, is_finding: bool, confirm: Confirm) -> bool {
        let mut groups = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let seen = groups.entry(group).or_default();
        *seen += 1;
        THINNING.pow(seen.ilog(THINNING)) == *seen || (is_finding && confirm == Confirm::All)
    }
}

/// Runs a shard's remaining cases and finishes it.
///
/// If a control fails, the cases that it should vouch for are forgotten. If `run` finds an answer
/// [`CampaignError::Unrepeatable`], they are forgotten too, and it is called again with that case's index: it
/// must then give every case a fresh worker.
pub fn run_vouched(
    mut journal: Journal,
    evaluation: &Evaluation,
    mut run: impl FnMut(&mut Journal, Option<u64>) -> Result<()>,
) -> Result<()> {
    let (start, mut unrepeatable) = (journal.flush()?, None);
    loop {
        match run(&mut journal, unrepeatable) {
            Ok(()) => return Ok(journal.finish()?),
            Err(CampaignError::Unrepeatable(index)) if unrepeatable.is_none() => {
                (evaluation.tell)(
                    "note: the worker's answers depend on state left by earlier cases, so every case runs again in a fresh worker",
                );
                unrepeatable = Some(index);
                journal = journal.roll_back(start)?;
            }
            Err(error @ CampaignError::Control(_)) => {
                return journal.roll_back(start).map_err(Into::into).and(Err(error));
            }
            Err(error) => return Err(error),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_group_is_sampled_from_its_first_member() {
        let sampler = Sampler::default();
        let picked: Vec<_> = (1..=2000).filter(|_| sampler.picks("common", true, Confirm::Sample)).collect();
        assert_eq!(picked, [1, 32, 1024]);
        assert!(sampler.picks("rare", false, Confirm::Sample));
        assert!(sampler.picks("rare", true, Confirm::All));
        assert!(!sampler.picks("rare", false, Confirm::All));
    }
}
