//! Asks for answers again, to tell those that repeat from those that do not.
//!
//! A warm worker's answer may depend on the cases that it saw before, so a sample is asked again of a fresh one.
//! If state shows, no warm answer is trusted. An answer that changes for no such reason is unsteady.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Mutex, PoisonError};

use scathe_evidence::{Confirm, Journal};

use crate::error::{JobError, Result};
use crate::job::Evaluation;

/// A fresh worker costs about a hundred warm answers, so the sample thins out quickly.
const THINNING: u64 = 32;

/// A program that can be asked about a case more than once.
pub trait Askable {
    /// A case of the plan.
    type Case: Clone;
    /// What the program did with a case.
    type Answer;
    /// What like answers have in common.
    type Group: Eq + Hash;

    /// Runs the program on a case.
    fn ask(&mut self, case: &Self::Case) -> Result<Self::Answer>;

    /// Replaces the worker, so that the next answer comes from a fresh one.
    fn refresh(&mut self);

    /// Whether two answers about one case say the same.
    fn agree(one: &Self::Answer, other: &Self::Answer) -> bool;

    /// Whether the program was killed for the memory that it used.
    fn hit_memory_limit(answer: &Self::Answer) -> bool;

    /// Whether the answer is a finding.
    fn is_finding(&self, answer: &Self::Answer) -> bool;

    /// Returns the group that an answer is sampled in, or `None` if no worker gave it.
    fn group(&self, answer: &Self::Answer) -> Option<Self::Group>;

    /// How often to run a case again, whether or not the program is a warm worker.
    fn repeats(&self, _index: u64, _case: &Self::Case, _answer: &Self::Answer) -> u32 {
        0
    }

    /// Checks the old worker before it is replaced: its earlier answers count only if it still works.
    fn check_worker(&mut self) -> Result<()> {
        Ok(())
    }
}

/// The latest answer about a case, and what asking again showed.
pub struct Checked<Answer> {
    /// The answer to record.
    pub answer: Answer,
    /// Whether the answer changed from run to run, for no known reason.
    pub is_unsteady: bool,
    /// Whether this is the case that showed the worker to keep state.
    pub showed_state: bool,
}

/// How one pass over a shard asks again.
pub struct Recheck<Group> {
    /// None unless warm workers answer.
    confirm: Option<Confirm>,
    /// The case that showed a warm worker to keep state, in an earlier pass.
    showed_state: Option<u64>,
    sample: Sample<Group>,
}

/// Picks the answers to ask for again.
pub struct Sample<Group> {
    group_sizes: Mutex<HashMap<Group, u64>>,
}

impl<Group> Default for Sample<Group> {
    fn default() -> Self {
        Self { group_sizes: Mutex::default() }
    }
}

impl<Group: Eq + Hash> Sample<Group> {
    /// Counts an answer, and picks the 1st, 32nd, 1,024th and so on of its group.
    pub fn picks(&self, group: Group) -> bool {
        let mut sizes = self.group_sizes.lock().unwrap_or_else(PoisonError::into_inner);
        let size = sizes.entry(group).or_default();
        *size += 1;
        THINNING.pow(size.ilog(THINNING)) == *size
    }
}

impl<Group: Eq + Hash> Recheck<Group> {
    /// `confirm` is None unless the program is a warm worker. `showed_state` is what [`run_with_recheck`] gave.
    pub fn new(confirm: Option<Confirm>, showed_state: Option<u64>) -> Self {
        let confirm = if showed_state.is_some() { None } else { confirm };
        Self { confirm, showed_state, sample: Sample::default() }
    }

    /// Whether one worker answers many cases in this pass.
    pub fn reuses_workers(&self) -> bool {
        self.confirm.is_some()
    }

    /// Whether every run must get a new worker.
    pub fn needs_fresh_workers(&self) -> bool {
        self.showed_state.is_some()
    }

    /// Runs a case. `previous` is the one that `program` was asked about last.
    pub fn run<A: Askable<Group = Group>>(
        &self,
        program: &mut A,
        index: u64,
        case: &A::Case,
        previous: Option<&A::Case>,
    ) -> Result<Checked<A::Answer>> {
        let answer = program.ask(case)?;
        self.check(program, index, case, previous, answer)
    }

    /// Like [`Self::run`], with the first answer at hand.
    pub fn check<A: Askable<Group = Group>>(
        &self,
        program: &mut A,
        index: u64,
        case: &A::Case,
        previous: Option<&A::Case>,
        mut answer: A::Answer,
    ) -> Result<Checked<A::Answer>> {
        let showed_state = self.showed_state == Some(index);
        // Earlier cases may have filled the worker's memory. It was killed, so this asks a new one.
        if self.reuses_workers() && A::hit_memory_limit(&answer) {
            answer = program.ask(case)?;
        }

        let is_sampled = self.samples(program, &answer);
        // A sampled case goes to the warm worker again, which tells lasting state from a stray answer. The last
        // round then asks a fresh worker.
        let repeats = program.repeats(index, case, &answer).max(is_sampled.into());
        for round in 0..repeats + u32::from(is_sampled) {
            if round == repeats {
                program.check_worker()?;
                program.refresh();
            }
            let again = program.ask(case)?;
            if !agree::<A>(&answer, &again) {
                let lasting = (round > 0).then_some(&answer);
                log::debug!("case {index} was answered differently when asked again");
                if self.reuses_workers() && depends_on_state(program, case, previous, lasting)? {
                    return Err(JobError::Unrepeatable(index));
                }
                return Ok(Checked { answer: program.ask(case)?, is_unsteady: true, showed_state });
            }
            answer = again;
        }
        Ok(Checked { answer, is_unsteady: false, showed_state })
    }

    /// Answers that are no findings are sampled too, since state can hide a finding as well as make one.
    fn samples<A: Askable<Group = Group>>(&self, program: &A, answer: &A::Answer) -> bool {
        let Some(confirm) = self.confirm else { return false };
        let Some(group) = program.group(answer) else { return false };
        self.sample.picks(group) || (confirm == Confirm::All && program.is_finding(answer))
    }
}

/// Whether two answers say the same, or one hit the memory limit.
///
/// Memory is sampled, so a case near the limit is killed in one run and not in the next.
pub fn agree<A: Askable>(one: &A::Answer, other: &A::Answer) -> bool {
    A::agree(one, other) || A::hit_memory_limit(one) || A::hit_memory_limit(other)
}

/// Whether a worker's history explains why its answers differed. `lasting` is an answer that it gave twice.
fn depends_on_state<A: Askable>(
    program: &mut A,
    case: &A::Case,
    previous: Option<&A::Case>,
    lasting: Option<&A::Answer>,
) -> Result<bool> {
    program.refresh();
    let fresh = program.ask(case)?;
    if lasting.is_some_and(|lasting| !agree::<A>(lasting, &fresh)) {
        return Ok(true);
    }

    // Replay the shortest history: the previous case, and then this one twice.
    program.refresh();
    if let Some(previous) = previous {
        program.ask(previous)?;
    }
    Ok(!agree::<A>(&program.ask(case)?, &fresh) || !agree::<A>(&program.ask(case)?, &fresh))
}

/// Runs a shard's remaining cases and finishes it.
///
/// If a control fails, the cases that it should vouch for are forgotten. If `run` finds an answer
/// [`JobError::Unrepeatable`], they are forgotten too, and it is called again with that case's index: it
/// must then give every case a fresh worker.
pub fn run_with_recheck(
    journal: Journal,
    evaluation: &Evaluation,
    run: impl FnMut(&mut Journal, Option<u64>) -> Result<()>,
) -> Result<()> {
    run_or_start_again(journal, || tell_of_state(evaluation), run)
}

/// Tells the user why the cases run again.
pub fn tell_of_state(evaluation: &Evaluation) {
    evaluation.tell(
        "note: the worker's answers depend on state left by earlier cases, so every case runs again in a fresh worker",
    );
}

/// Like [`run_with_recheck`], with `explain` to say why the cases run again.
pub fn run_or_start_again(
    mut journal: Journal,
    explain: impl Fn(),
    mut run: impl FnMut(&mut Journal, Option<u64>) -> Result<()>,
) -> Result<()> {
    let start = journal.flush()?;
    let mut showed_state = None;
    loop {
        match run(&mut journal, showed_state) {
            Ok(()) => return Ok(journal.finish()?),
            Err(JobError::Unrepeatable(index)) if showed_state.is_none() => {
                explain();
                showed_state = Some(index);
                journal = journal.roll_back(start)?;
            }
            Err(error @ JobError::Control(_)) => {
                journal.roll_back(start)?;
                return Err(error);
            }
            Err(error) => return Err(error),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const OUT_OF_MEMORY: u32 = 99;

    /// Answers by what it was asked since it was new, and by the number of answers so far.
    struct Scripted {
        answer: fn(&[u32], u32) -> u32,
        history: Vec<u32>,
        asked: u32,
    }

    impl Askable for Scripted {
        type Case = u32;
        type Answer = u32;
        type Group = u32;

        fn ask(&mut self, case: &u32) -> Result<u32> {
            self.history.push(*case);
            self.asked += 1;
            Ok((self.answer)(&self.history, self.asked))
        }

        fn refresh(&mut self) {
            self.history.clear();
        }

        fn agree(one: &u32, other: &u32) -> bool {
            one == other
        }

        fn hit_memory_limit(answer: &u32) -> bool {
            *answer == OUT_OF_MEMORY
        }

        fn is_finding(&self, _: &u32) -> bool {
            false
        }

        fn group(&self, answer: &u32) -> Option<u32> {
            Some(*answer)
        }
    }

    #[test]
    fn state_is_told_from_a_stray_answer_and_from_the_memory_limit() {
        let judge = |answer: fn(&[u32], u32) -> u32| {
            let mut worker = Scripted { answer, history: vec![5, 6], asked: 0 };
            match Recheck::new(Some(Confirm::Sample), None).run(&mut worker, 0, &7, Some(&6)) {
                Ok(checked) if checked.is_unsteady => "unsteady",
                Ok(_) => "steady",
                Err(_) => "state",
            }
        };
        assert_eq!(judge(|_, _| 0), "steady");
        assert_eq!(judge(|history, _| history.contains(&5).into()), "state");
        assert_eq!(judge(|history, _| history.ends_with(&[6, 7]).into()), "state");
        assert_eq!(judge(|history, _| history.ends_with(&[7, 7]).into()), "state");
        assert_eq!(judge(|_, asked| (asked == 1).into()), "unsteady");
        assert_eq!(judge(|_, asked| (asked == 3).into()), "unsteady");
        assert_eq!(judge(|_, asked| if asked == 1 { OUT_OF_MEMORY } else { 0 }), "steady");
        assert_eq!(judge(|_, asked| if asked == 3 { OUT_OF_MEMORY } else { 0 }), "steady");
    }

    #[test]
    fn every_group_is_sampled_from_its_first_member() {
        let sample = Sample::default();
        let picked: Vec<_> = (1..=2000).filter(|_| sample.picks("common")).collect();
        assert_eq!(picked, [1, 32, 1024]);
        assert!(sample.picks("rare"));
        assert!(!sample.picks("rare"));
    }
}
