//! `--budget`: freezes a small trial plan, times its programs, and chooses the number of cases for the real one.

use std::path::Path;
use std::time::{Duration, Instant};

use scathe_engine::Evaluation;
use scathe_engine::budget::{LEAST_CASES, Pace};
use scathe_evidence::{At, Folder, private_folder};
use scathe_process::scratch_parent;
use scathe_text::{Flag, message};

use crate::failure::Failure;
use crate::options::RunOptions;
use crate::terminal;

/// The share of the budget that goes to timing.
const TIMING_DIVISOR: u32 = 30;
const LONGEST_TIMING: Duration = Duration::from_secs(3);

/// Returns how many cases fit into `milliseconds`, up to `most`. `freeze` makes a plan of some cases in a folder.
pub fn cases(
    milliseconds: u64,
    most: u64,
    run: &RunOptions,
    freeze: impl FnOnce(u64, &Path, &Evaluation) -> Result<Folder, Failure>,
    pace: impl FnOnce(&Folder, Duration, &Evaluation) -> scathe_engine::Result<Pace>,
) -> Result<u64, Failure> {
    let budget = Duration::from_millis(milliseconds);
    let started = Instant::now();
    let parent = scratch_parent().map_err(scathe_engine::JobError::from)?;
    let scratch = private_folder("scathe-", &parent).at(&parent)?;
    let (freezing, pace) = run.evaluate(0..0, |evaluation| {
        // The real run says all of it again.
        let quiet = Evaluation { tell: &|_| (), stop: evaluation.stop.clone(), ..*evaluation };
        let trial = freeze(LEAST_CASES, &scratch.path().join("trial"), &quiet)?;
        Ok((started.elapsed(), pace(&trial, (budget / TIMING_DIVISOR).min(LONGEST_TIMING), &quiet)?))
    })?;

    // The real plan is still to be frozen, and verifying reads its inputs once more.
    let fitting = pace.cases_within(budget.saturating_sub(started.elapsed() + 2 * freezing));
    let cases = fitting.max(LEAST_CASES).min(most);
    let each = format!("{:.1?}", pace.case);
    terminal::say(if fitting < cases {
        message! { "note: a case takes about {each}, so even the least plan, of {cases} cases, may overrun " (Flag::Budget) }
    } else {
        message! { "A case takes about {each}, so " (Flag::Budget) " allows up to {cases} cases." }
    });
    Ok(cases)
}
