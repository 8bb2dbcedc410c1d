//! The control: the reader on the undamaged file. Without it no case means anything.

use std::time::{Duration, Instant, SystemTime};

use scathe_damage::Noise;
use scathe_engine::limits::{Needs, first_limits};
use scathe_engine::rules::Rules;
use scathe_engine::{Evaluation, JobError, Result};
use scathe_evidence::audit::{Control, OtherRun, Probe, Run, input};
use scathe_evidence::{At, Ending, Extent, Hex, Limits, Sha256, Shard, Text, Tree};
use scathe_process::{ProcessError, Refresh, SubjectFile, SubjectFolder};

use crate::blind::CleanOutput;
use crate::damaged::Placed;
use crate::frozen::Audit;
use crate::outcome::succeeded;
use crate::reference::Reference;
use crate::runner::{Habits, Ran};
use crate::runners::{Probed, Runners, Settings};

/// How much of what a reader prints beside a decoder is recorded.
const PRINTED_BYTES: u64 = 1024;

/// What the control established.
pub struct Calibration {
    pub settings: Settings,
    pub baseline: Reference,
    pub blind: bool,
    pub stderr_lines: usize,
    /// A control on the undamaged file, in fresh processes.
    pub control: Control,
    /// The hash of the output for the older subject, if there is one and the reader accepts it.
    pub older: Option<Sha256>,
}

/// Runs the controls of one shard.
pub struct Controls<'a> {
    runners: Runners<'a>,
    shard: Shard,
    limits: Limits,
    /// What the first control left beside its input.
    left_files: Vec<Text>,
    /// A clock in the output shows only once the second has changed.
    next_second: SystemTime,
    /// How long the latest control took, with the start of its process.
    took: Duration,
    /// Those that passed, and are not yet in the journal.
    pub passed: Vec<Control>,
    /// Whether a warm worker's answer already proved to depend on the file before.
    pub saw_state: bool,
}

impl<'a> Controls<'a> {
    /// Runs the undamaged file twice, in two folders, and then random bytes. The first run sets the limits.
    pub fn open(audit: &'a Audit, shard: Shard) -> Result<(Self, Calibration)> {
        let Audit { spec, folder, method, .. } = audit;
        let truth = folder
            .plan()
            .inputs
            .contains_key(input::TRUTH)
            .then(|| Extent::of(folder.input(input::TRUTH)?).at(folder.path()));
        let truth = truth.transpose()?;
        let generous = match method.fixed_limits {
            Some(limits) => limits(truth.as_ref().map(|truth| truth.len)),
            None => first_limits(&spec.tuning, audit.input_bytes()),
        };
        let mut settings = Settings {
            limits: generous,
            snapshots: false,
            reader: Habits::default(),
            decoder: Habits::default(),
            against: vec![Habits::default(); audit.against.len()],
        };
        let (mut runners, first, left_files) = Runners::begin(audit, &mut settings, truth.as_ref())?;
        let others = runners.control_others()?;
        settings.against = others.iter().map(|ran| ran.habits.clone()).collect();
        settings.reader = first.reader.habits.clone();
        settings.decoder = first.compared().habits.clone();
        let next_second = if method.may_print_time { next_second() } else { SystemTime::UNIX_EPOCH };
        let mut needs = Needs::default();
        for (runner, seen) in runners
            .decoder
            .iter()
            .zip(&first.decoder)
            .chain([(&runners.reader, &first.reader)])
            .chain(runners.against.iter().zip(&others))
        {
            needs.note(&seen.answer, runner.executor.largest_file());
        }
        drop(runners);

        // The file stays readable after its folder is gone.
        let baseline = truth.unwrap_or_else(|| first.compared().answer.output.clone());
        let limits = match method.fixed_limits {
            Some(limits) => limits(Some(baseline.len)),
            None => needs.limits(&spec.tuning),
        };
        let stderr_lines = first.reader.stderr_lines().at(folder.path())?;
        settings.limits = limits;
        let mut controls = Self {
            runners: Runners::start(audit, &settings)?,
            left_files,
            shard,
            limits,
            next_second,
            took: Duration::ZERO,
            passed: Vec::new(),
            saw_state: false,
        };
        log::debug!("the control passed with {} bytes of output; each case gets {limits:?}", baseline.len);
        let control = controls.record(Probe::Undamaged, first)?;
        controls.passed.push(control.clone());
        controls.repeat(&baseline)?;

        let baseline = Reference::measure(baseline).at(folder.path())?;
        let clean = CleanOutput {
            folder,
            spec,
            data: audit.data(),
            content: &baseline.content,
            measured: baseline.measured,
        };
        let mut blind = false;
        let mut older = None;
        if method.runs_noise {
            let mut noise = controls.probe_noise(&baseline.content)?;
            if audit.method.rules == Rules::Current && clean.needs_probes()? {
                for change in clean.data.spread_probes().at(folder.path())? {
                    noise.probes.push(controls.runners.probe_data(&baseline, change)?);
                }
            }
            for ran in others {
                let stop = baseline.first_difference(&ran.answer.output).at(folder.path())?;
                let extends_baseline = stop == Some(baseline.content.len);
                noise.against.push(OtherRun { run: Run { doubt: None, ..ran.run }, extends_baseline });
            }
            noise.older =
                spec.has_older.then(|| Runners::start(audit, &settings)?.probe_older()).transpose()?;
            let ok_exits = if spec.decoder.is_some() { &[][..] } else { &spec.reading.ok_exits };
            older =
                noise.older.as_ref().filter(|run| succeeded(run, ok_exits)).and_then(|run| run.output.sha256);
            blind = clean.is_blind(Some(&noise))?;
            log::debug!(
                "on random bytes: {}; {} probes; blind: {blind}",
                noise.reader.ending,
                noise.probes.len()
            );
            controls.passed.push(noise);
        }
        Ok((controls, Calibration { settings, baseline, blind, stderr_lines, control, older }))
    }

    /// The runners, for a caller that has one case to run.
    pub fn into_runners(self) -> Runners<'a> {
        self.runners
    }

    pub fn is_confined(&self) -> bool {
        self.runners.reader.executor.is_confined()
    }

    /// Runs the undamaged file again, in a fresh worker where the reader is a warm one.
    pub fn repeat(&mut self, baseline: &Extent) -> Result<()> {
        self.runners.reader.executor.refresh(Refresh::Next);
        let started = Instant::now();
        let probed = self.runners.control(Some(baseline))?;
        self.took = started.elapsed();
        self.passed.push(self.record(Probe::Undamaged, probed)?);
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
        let undamaged = self.runners.audit.undamaged();
        self.runners.executors().for_each(|executor| executor.shift_clock(Some(within)));
        let probed = self.runners.probe(&undamaged);
        // A decoder that was never reached must not be shifted in the next control.
        self.runners.executors().for_each(|executor| executor.shift_clock(None));
        let mut probed = match probed {
            Err(JobError::Process(ProcessError::Start(_))) => return Ok(false),
            probed => probed?,
        };
        let has_passed = probed.runs().all(|ran| ran.trace.saw_other_time)
            && self.runners.require_clean(&probed, Some(baseline)).is_ok();
        if has_passed {
            log::debug!("the control passed with the clock set back");
            self.passed.push(self.record(Probe::Undamaged, probed)?);
        }
        Ok(has_passed)
    }

    /// How long until a clock would show a later second than it did in the first control.
    pub fn until_next_second(&self) -> Duration {
        self.next_second.duration_since(SystemTime::now()).unwrap_or_default().min(Duration::from_secs(2))
    }

    fn probe_noise(&mut self, baseline: &Extent) -> Result<Control> {
        let audit = self.runners.audit;
        // Of another length, so that an output that depends on the length alone still counts as depending.
        let noise = |len: u64, most| Noise { seed: 0, len: len.min(most) + 37 };
        let alone = noise(audit.files.target.len(), 1 << 20);
        let files = audit.regions.tree().into_iter().flat_map(Tree::files);
        let files: Vec<_> = files.map(|file| (&file.path.0, noise(file.bytes(), 256))).collect();
        let noise = audit.subject(match audit.files.undamaged(&audit.spec.target.0) {
            Placed::File(file) => Placed::File(SubjectFile::unrelated(file.path, &alone)),
            Placed::Folder(folder) => {
                let changes = files
                    .iter()
                    .map(|(path, noise)| scathe_process::Change::File(SubjectFile::unrelated(path, noise)));
                Placed::Folder(SubjectFolder { changes: changes.collect(), ..folder })
            }
        });
        let is_clean = |probed: &Probed| {
            let difference =
                probed.reader.answer.output.first_difference(baseline).at(audit.folder.path())?;
            Result::Ok(probed.reader.run.ending == Ending::exited(0) && difference.is_none())
        };
        let mut probed = self.runners.probe(&noise)?;
        // A warm worker has just read the undamaged file, and may be repeating a cached answer.
        if audit.reader.capabilities().keeps_state && is_clean(&probed)? {
            self.runners.reader.executor.refresh(Refresh::Next);
            probed = self.runners.probe(&noise)?;
            self.saw_state = !is_clean(&probed)?;
            if self.saw_state {
                self.runners.reader.executor.refresh(Refresh::Always);
            }
        }
        self.record(Probe::Noise, probed)
    }

    fn record(&self, probe: Probe, mut probed: Probed) -> Result<Control> {
        self.runners.reader.in_scratch(probed.runs().try_for_each(Ran::hash))?;
        let system = rustix::system::uname();
        // What stood in the way of a control that passed is what the program usually meets.
        for seen in probed.runs().filter(|_| probe == Probe::Undamaged) {
            seen.run.doubt = None;
        }
        let has_decoder = probed.decoder.is_some() && self.runners.audit.method.rules == Rules::Current;
        let printed = has_decoder.then(|| probed.reader.answer.output.read(0, PRINTED_BYTES).map(Hex));
        Ok(Control {
            printed: self.runners.reader.in_scratch(printed.transpose())?,
            left_files: self.left_files.clone(),
            compares_files: !probed.compared().habits.output_files.is_empty(),
            probes: Vec::new(),
            older: None,
            against: Vec::new(),
            shard: self.shard,
            probe,
            after_cases: 0,
            reader: probed.reader.run,
            decoder: probed.decoder.map(|seen| seen.run),
            limits: self.limits,
            confined: self.is_confined(),
            platform: [system.sysname(), system.release(), system.machine()]
                .map(|part| part.to_string_lossy())
                .join(" "),
        })
    }
}

fn next_second() -> SystemTime {
    let seconds = SystemTime::now().duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_secs();
    // `time(2)` reads a coarse clock, which lags by a few milliseconds.
    SystemTime::UNIX_EPOCH + Duration::from_secs(seconds + 1) + Duration::from_millis(15)
}
