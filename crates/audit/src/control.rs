//! The control: the reader on the undamaged file. Without it no case means anything.

use std::time::{Duration, Instant, SystemTime};

use scathe_engine::clock::next_second;
use scathe_engine::limits::first_limits;
use scathe_engine::rules::Rules;
use scathe_engine::{Evaluation, JobError, Result};
use scathe_evidence::audit::{Control, OtherRun, Probe, Run, input};
use scathe_evidence::{At, Ending, Extent, Hex, Limits, Shard, Text};
use scathe_process::{ProcessError, Refresh};

use crate::blind::CleanOutput;
use crate::calibration::Calibration;
use crate::complaints::Remarks;
use crate::damaged::Damaged;
use crate::first_control::FirstControl;
use crate::frozen::Audit;
use crate::http::SecondRun;
use crate::lineup::{Lineup, Runs, Settings};
use crate::outcome::{accepts_noise, compared_succeeded};
use crate::probe::run_probe;
use crate::reference::Reference;
use crate::runner::Ran;

/// How much of a reader's usual words is recorded.
const PRINTED_BYTES: u64 = 1024;

/// A reader may accept one sample of noise by chance, as gpg does one that starts like a packet which it skips.
const NOISE_SAMPLES: u64 = 5;

/// Runs the controls of one shard.
pub struct Controls<'a> {
    lineup: Lineup<'a>,
    shard: Shard,
    limits: Limits,
    /// What the first control left beside its input.
    left_files: Vec<Text>,
    /// A clock in the output shows only once the second has changed.
    next_second: SystemTime,
    /// How long the latest control took, with the start of its process.
    took: Duration,
    /// The controls that passed, and are not yet in the journal.
    pub passed: Vec<Control>,
    /// Whether a warm worker's answer already proved to depend on the file before.
    pub saw_state: bool,
}

impl<'a> Controls<'a> {
    /// Runs the undamaged file twice, in two folders, and then random bytes. The first run sets the limits.
    pub fn open(audit: &'a Audit, shard: Shard) -> Result<(Self, Calibration)> {
        let Audit { spec, folder, method, .. } = audit;
        let mut truth = None;
        if folder.plan().inputs.contains_key(input::TRUTH) {
            truth = Some(Extent::of(folder.input(input::TRUTH)?).at(folder.path())?);
        }
        let generous = match method.fixed_limits {
            Some(limits) => limits(truth.as_ref().map(|truth| truth.len)),
            None => first_limits(&spec.tuning, audit.input_bytes()),
        };
        let first = FirstControl::run(audit, generous, truth.as_ref())?;
        let next_second = if method.may_print_time { next_second() } else { SystemTime::UNIX_EPOCH };

        // The output stays readable after its scratch folder is gone.
        let baseline = truth.unwrap_or_else(|| first.runs.compared().answer.output.clone());
        let limits = match method.fixed_limits {
            Some(limits) => limits(Some(baseline.len)),
            None if spec.http => {
                crate::http::with_time_to_retry(first.needs.limits(&spec.tuning), &spec.tuning)
            }
            None => first.needs.limits(&spec.tuning),
        };
        let remarks = Remarks::read(&first.runs.reader.answer.stderr).at(folder.path())?;
        let settings = first.settings(limits);
        log::debug!("the control passed with {} bytes of output; each case gets {limits:?}", baseline.len);

        let mut controls = Self {
            lineup: Lineup::start(audit, &settings)?,
            left_files: first.left_files,
            shard,
            limits,
            next_second,
            took: Duration::ZERO,
            passed: Vec::new(),
            saw_state: false,
        };
        let said = first.runs.reader.answer.stderr.read(0, PRINTED_BYTES).at(folder.path())?;
        let said = (method.rules == Rules::Current && !said.is_empty()).then_some(Hex(said));
        let control = controls.record(Probe::Undamaged, first.runs)?;
        controls.passed.push(Control { said, ..control.clone() });
        controls.repeat(&baseline)?;

        let baseline = Reference::measure(baseline).at(folder.path())?;
        let mut calibration = Calibration { settings, baseline, blind: false, remarks, control, older: None };
        if method.runs_noise {
            controls.try_other_inputs(&mut calibration, first.others)?;
        }
        Ok((controls, calibration))
    }

    /// Finds out whether the output follows the data, and what it is for the older subject. All of that is stored
    /// in the control on random bytes, as are the clean runs of the `others`.
    fn try_other_inputs(&mut self, calibration: &mut Calibration, others: Vec<Ran>) -> Result<()> {
        let audit = self.lineup.audit;
        let Audit { spec, folder, .. } = audit;
        let baseline = &calibration.baseline;
        let clean = CleanOutput {
            folder,
            spec,
            data: audit.data(),
            content: &baseline.content,
            measured: baseline.measured,
        };

        let mut noise = self.probe_noise(&baseline.content, 0)?;
        for seed in 1..NOISE_SAMPLES {
            if audit.method.rules != Rules::Current || !accepts_noise(&noise, spec) {
                break;
            }
            noise.more_noise.push(self.probe_noise(&baseline.content, seed)?.reader);
        }
        if audit.method.rules == Rules::Current && clean.needs_probes()? {
            for change in clean.data.spread_probes().at(folder.path())? {
                noise.probes.push(run_probe(&mut self.lineup, baseline, change)?);
            }
        }
        for ran in others {
            let stop = baseline.first_difference(&ran.answer.output).at(folder.path())?;
            let extends_baseline = stop == Some(baseline.content.len);
            noise.against.push(OtherRun { run: Run { doubt: None, ..ran.run }, extends_baseline });
        }
        if spec.has_older {
            let older = run_older(audit, &calibration.settings)?;
            if compared_succeeded(&older, spec) {
                calibration.older = older.output.sha256;
            }
            noise.older = Some(older);
        }

        if spec.http {
            let rerun = self.lineup.reader.fetch_twice(&audit.undamaged())?;
            let second_run = if !compared_succeeded(&rerun, spec) {
                SecondRun::Fails
            } else if rerun.output.sha256 == Some(baseline.measured.sha256) {
                SecondRun::Repeats
            } else {
                SecondRun::Differs
            };
            calibration.settings.reader.rerun = second_run;
            self.lineup.reader.set_rerun(second_run);
            noise.rerun = Some(rerun);
        }

        let blind = clean.is_blind(Some(&noise))?;
        log::debug!(
            "on random bytes: {}; {} probes; blind: {blind}",
            noise.reader.ending,
            noise.probes.len()
        );
        calibration.blind = blind;
        self.passed.push(noise);
        Ok(())
    }

    /// Gives up the lineup, to a caller that has one case to run.
    pub fn into_lineup(self) -> Lineup<'a> {
        self.lineup
    }

    pub fn is_confined(&self) -> bool {
        self.lineup.reader.executor.is_confined()
    }

    /// Runs the undamaged file again, in a fresh worker where the reader is a warm one.
    pub fn repeat(&mut self, baseline: &Extent) -> Result<()> {
        self.lineup.reader.executor.refresh(Refresh::Next);
        let started = Instant::now();
        let runs = self.lineup.control(Some(baseline))?;
        self.took = started.elapsed();
        self.passed.push(self.record(Probe::Undamaged, runs)?);
        Ok(())
    }

    /// The last control, which must see another second than the first did.
    pub fn close(&mut self, baseline: &Extent, evaluation: &Evaluation) -> Result<()> {
        // A traced run is slower, so near the next second it is no gain.
        if self.until_next_second() > self.took * 3 && self.passes_at_another_time(baseline)? {
            return Ok(());
        }
        while !self.until_next_second().is_zero() {
            evaluation.go_on()?;
            std::thread::sleep(self.until_next_second().min(Duration::from_millis(50)));
        }
        self.repeat(baseline)
    }

    /// Runs a control with the clock set back. Its failure may be the tracer's doing, and so proves nothing.
    fn passes_at_another_time(&mut self, baseline: &Extent) -> Result<bool> {
        let within = self.until_next_second();
        let undamaged = self.lineup.audit.undamaged();
        self.lineup.executors().for_each(|executor| executor.shift_clock(Some(within)));
        let runs = self.lineup.run(&undamaged);
        // A decoder that was never reached must not be shifted in the next control.
        self.lineup.executors().for_each(|executor| executor.shift_clock(None));
        let mut runs = match runs {
            Err(JobError::Process(ProcessError::Start(_))) => return Ok(false),
            runs => runs?,
        };
        let has_passed = runs.iter_mut().all(|ran| ran.trace.saw_other_time)
            && self.lineup.require_clean(&runs, Some(baseline)).is_ok();
        if has_passed {
            log::debug!("the control passed with the clock set back");
            self.passed.push(self.record(Probe::Undamaged, runs)?);
        }
        Ok(has_passed)
    }

    /// How long until a clock would show a later second than it did in the first control.
    pub fn until_next_second(&self) -> Duration {
        self.next_second.duration_since(SystemTime::now()).unwrap_or_default().min(Duration::from_secs(2))
    }

    fn probe_noise(&mut self, baseline: &Extent, seed: u64) -> Result<Control> {
        let audit = self.lineup.audit;
        let is_clean = |runs: &Runs| {
            let difference = runs.reader.answer.output.first_difference(baseline).at(audit.folder.path())?;
            Result::Ok(runs.reader.run.ending == Ending::exited(0) && difference.is_none())
        };
        let mut runs = self.lineup.run_on_noise(seed)?;
        // A warm worker has just read the undamaged file, and may be repeating a cached answer.
        if audit.reader.capabilities().keeps_state && is_clean(&runs)? {
            self.lineup.reader.executor.refresh(Refresh::Next);
            runs = self.lineup.run_on_noise(seed)?;
            self.saw_state |= !is_clean(&runs)?;
            if self.saw_state {
                self.lineup.reader.executor.refresh(Refresh::Always);
            }
        }
        self.record(Probe::Noise, runs)
    }

    fn record(&self, probe: Probe, mut runs: Runs) -> Result<Control> {
        self.lineup.reader.in_scratch(runs.iter_mut().try_for_each(Ran::hash))?;
        let system = rustix::system::uname();
        // What stood in the way of a control that passed is what the program usually meets.
        if probe == Probe::Undamaged {
            runs.iter_mut().for_each(|ran| ran.run.doubt = None);
        }
        let has_decoder = runs.decoder.is_some() && self.lineup.audit.method.rules == Rules::Current;
        let printed = has_decoder.then(|| runs.reader.answer.output.read(0, PRINTED_BYTES).map(Hex));
        Ok(Control {
            printed: self.lineup.reader.in_scratch(printed.transpose())?,
            said: None,
            left_files: self.left_files.clone(),
            compares_files: !runs.compared().habits.output_files.is_empty(),
            probes: Vec::new(),
            older: None,
            more_noise: Vec::new(),
            rerun: None,
            against: Vec::new(),
            shard: self.shard,
            probe,
            after_cases: 0,
            reader: runs.reader.run,
            decoder: runs.decoder.map(|ran| ran.run),
            limits: self.limits,
            confined: self.is_confined(),
            platform: [system.sysname(), system.release(), system.machine()]
                .map(|part| part.to_string_lossy())
                .join(" "),
        })
    }
}

/// Runs the compared program on the older subject, in a lineup that is used for nothing else.
fn run_older(audit: &Audit, settings: &Settings) -> Result<Run> {
    let mut lineup = Lineup::start(audit, settings)?;
    let older = Damaged::older(audit.folder)?;
    let mut ran = lineup.compared().run(&audit.subject(older.undamaged(&audit.spec.target.0)))?;
    lineup.reader.in_scratch(ran.hash())?;
    Ok(ran.run)
}
