//! Runs one shard of an audit: control, cases, and the control again.

use std::cmp::Ordering;
use std::time::Duration;

use scathe_evidence::audit::{Case, Cases, Keep, Observation, Outcome, Regions, baseline_name};
use scathe_evidence::{At, EvidenceError, Extent, Folder, Journal, Note};
use scathe_judge::Program;

use super::control::{Calibration, Controls, Stations};
use super::diagnosis::require_same;
use super::frozen::Audit;
use super::observe::{Observed, Row};
use crate::error::{CampaignError, Result};
use crate::evaluate::Evaluation;
use crate::pool::{self, Work};
use crate::warm::{Sampler, run_vouched};

/// A warm worker reads the undamaged file again after this many cases, to show that it still can.
const CASES_BETWEEN_CANARIES: u64 = 64;

/// Runs the cases of a shard that are not yet in its journal, and finishes it.
pub fn evaluate(folder: &Folder, journal: Journal, evaluation: &Evaluation) -> Result<()> {
    let audit = Audit::open(folder, Program::frozen, evaluation.stop.clone())?;
    audit.announce(evaluation.tell);
    let regions = Regions::read(folder)?;
    check_scratch_room(&audit, 1, 0)?;

    run_vouched(journal, evaluation, |journal, unrepeatable| {
        let (mut controls, calibration) = Controls::open(&audit, journal.shard())?;
        if controls.saw_state && unrepeatable.is_none() {
            return Err(CampaignError::Unrepeatable(journal.remaining().start));
        }
        if audit.spec.tuning.confine && !controls.is_confined() {
            (evaluation.tell)(
                "note: this kernel has no Landlock, so the reader can write outside its scratch folder",
            );
        }
        check_room(&audit, &calibration, journal, evaluation.jobs)?;
        publish_baseline(&audit, &calibration)?;
        record(&mut controls, journal)?;

        let work =
            ShardWork { audit: &audit, calibration: &calibration, sampler: Sampler::default(), unrepeatable };
        let mut repeated = false;
        // A clock in the output should stop a long run after a second, not at its end.
        pool::run(&work, Cases::read(folder, &audit.spec, &regions)?, journal, evaluation, || {
            if !repeated && controls.until_next_second().is_zero() {
                repeated = true;
                controls.repeat(&calibration.baseline.content)?;
            }
            Ok(())
        })?;
        while !controls.until_next_second().is_zero() {
            evaluation.go_on()?;
            std::thread::sleep(controls.until_next_second().min(Duration::from_millis(50)));
        }
        controls.repeat(&calibration.baseline.content)?;
        record(&mut controls, journal)
    })
}

fn record(controls: &mut Controls, journal: &mut Journal) -> Result<()> {
    let after_cases = journal.recorded();
    for mut control in controls.passed.drain(..) {
        control.after_cases = after_cases;
        journal.append_control(&control)?;
    }
    Ok(())
}

/// Every run and every shard must have seen the same clean output.
fn publish_baseline(audit: &Audit, calibration: &Calibration) -> Result<()> {
    let (name, baseline) = (baseline_name(audit.folder), &calibration.baseline.content);
    audit.folder.write_once(name, |file| baseline.copy_range(0..baseline.len, file))?;
    require_same(audit, &Extent::of(audit.folder.file(name)?).at(audit.folder.path())?, baseline)
}

fn check_room(audit: &Audit, calibration: &Calibration, journal: &Journal, jobs: usize) -> Result<()> {
    let (cases, output) =
        (journal.remaining().end - journal.remaining().start, calibration.baseline.content.len);
    let (each, remedy) = match audit.spec.keep {
        Keep::All => {
            (audit.input_bytes() + output + (16 << 10), "leave out --keep all, or put --out on another disk")
        }
        Keep::Findings => (50, "put --out on another disk"),
    };
    let baseline = if audit.folder.has(baseline_name(audit.folder)) { 0 } else { output };
    EvidenceError::need_room(
        audit.folder.path(),
        cases.saturating_mul(each).saturating_add(baseline),
        remedy,
    )?;
    check_scratch_room(audit, cases.min(jobs as u64), output)
}

fn check_scratch_room(audit: &Audit, jobs: u64, output: u64) -> Result<()> {
    let folders = jobs * if audit.decoder.is_some() { 2 } else { 1 };
    let needed = folders * (audit.input_bytes() + output);
    Ok(EvidenceError::need_room(
        &std::env::temp_dir(),
        needed,
        "lower --jobs, or set TMPDIR to another disk",
    )?)
}

struct ShardWork<'a> {
    audit: &'a Audit<'a>,
    calibration: &'a Calibration,
    /// Like answers have the same outcome and signal, and an output that is shorter, as long or longer.
    sampler: Sampler<(Outcome, Option<i32>, Option<Ordering>)>,
    /// The case that showed a warm worker to have state. Every case then gets a fresh one.
    unrepeatable: Option<u64>,
}

struct Runner<'a> {
    stations: Stations<'a>,
    /// The cases since a warm worker last read the undamaged file, and the index of the latest.
    unvouched: (u64, u64),
}

impl ShardWork<'_> {
    fn is_warm(&self) -> bool {
        self.audit.reader.is_warm() && self.unrepeatable.is_none()
    }

    fn needs_confirming(&self, row: &Observation) -> bool {
        let Some(reader) = row.reader.as_ref().filter(|_| self.is_warm()) else { return false };
        let length =
            row.difference.as_ref().map(|_| reader.output.bytes.cmp(&self.calibration.baseline.content.len));
        let (spec, group) = (&self.audit.spec, (row.outcome, reader.ending.signal, length));
        self.sampler.picks(group, spec.fail_on.contains(&row.outcome), spec.tuning.confirm)
    }

    fn canary(&self, runner: &mut Runner) -> Result<()> {
        let (1.., latest) = std::mem::take(&mut runner.unvouched) else { return Ok(()) };
        match runner.stations.control(Some(&self.calibration.baseline.content)) {
            Err(CampaignError::Control(_)) => Err(CampaignError::Unrepeatable(latest)),
            other => other.map(drop),
        }
    }
}

impl<'a> Work for ShardWork<'a> {
    type Case = Case;
    type Runner = Runner<'a>;
    type Done = Vec<Row>;

    fn start(&self) -> Result<Runner<'a>> {
        Ok(Runner { stations: Stations::start(self.audit, self.calibration.limits)?, unvouched: (0, 0) })
    }

    fn run(&self, runner: &mut Runner, index: u64, case: Case) -> Result<Vec<Row>> {
        let mut rows = Vec::new();
        for &guard in &self.audit.spec.guards {
            if self.unrepeatable.is_some() {
                runner.stations.reader.judge.refresh();
            }
            let mut observed = runner.stations.observe(self.calibration, &case, guard)?;
            if self.needs_confirming(&observed.row) {
                // The old worker's last chance to show that it went bad on the way here.
                self.canary(runner)?;
                runner.stations.reader.judge.refresh();
                let Observed { row: warm, .. } = observed;
                observed = runner.stations.observe(self.calibration, &case, guard)?;
                if (warm.outcome, &warm.difference) != (observed.row.outcome, &observed.row.difference) {
                    return Err(CampaignError::Unrepeatable(index));
                }
            }
            if self.unrepeatable == Some(index) && observed.reader.is_some() {
                observed.row.notes.push(Note::DependsOnState);
            }
            rows.push(runner.stations.keep(self.calibration, &case, observed, rows.first())?);
        }
        if self.is_warm() {
            runner.unvouched = (runner.unvouched.0 + 1, index);
            if runner.unvouched.0 == CASES_BETWEEN_CANARIES {
                self.canary(runner)?;
            }
        }
        Ok(rows)
    }

    fn finish(&self, mut runner: Runner) -> Result<()> {
        self.canary(&mut runner)
    }

    fn weight(rows: &Vec<Row>) -> usize {
        rows.iter().map(Row::weight).sum()
    }

    fn record(&self, journal: &mut Journal, rows: Vec<Row>) -> Result<()> {
        let rows = rows.into_iter().map(|row| row.store(journal)).collect::<Result<Vec<_>>>()?;
        Ok(journal.append_case(rows)?)
    }
}
