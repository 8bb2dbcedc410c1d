//! The programs of an audit, run together on one subject.

use scathe_engine::rules::Rules;
use scathe_engine::{JobError, Result};
use scathe_evidence::audit::Run;
use scathe_evidence::{Extent, Limits, Note, Text};
use scathe_process::{LocalExecutor, Subject};

use crate::blind::is_blank;
use crate::damaged::Damaged;
use crate::data::Change;
use crate::diagnosis::{require_same, require_success};
use crate::frozen::Audit;
use crate::outcome::succeeded;
use crate::probe::Sight;
use crate::reference::Reference;
use crate::runner::{Habits, Ran, Runner};

const MOST_LEFT_FILES: usize = 64;

/// The reader and, if there is one, the decoder, each in a folder of its own.
pub struct Runners<'a> {
    pub audit: &'a Audit<'a>,
    pub reader: Runner<'a>,
    pub decoder: Option<Runner<'a>>,
    /// The other readers.
    pub against: Vec<Runner<'a>>,
    /// The latest probes, and what they showed.
    pub last_sight: Option<(Vec<Change>, Sight)>,
}

/// What runners are started with.
#[derive(Clone)]
pub struct Settings {
    pub limits: Limits,
    /// Whether the reader and the decoder may run in forks of a snapshot.
    pub snapshots: bool,
    pub reader: Habits,
    pub decoder: Habits,
    pub against: Vec<Habits>,
}

/// What both did with one file.
pub struct Probed {
    pub reader: Ran,
    pub decoder: Option<Ran>,
}

/// What a warm worker does with the undamaged file, after some cases.
#[derive(PartialEq)]
pub enum Health {
    Sound,
    OutOfMemory,
    Failed,
    WrongOutput,
}

impl<'a> Runners<'a> {
    pub fn start(audit: &'a Audit, settings: &Settings) -> Result<Self> {
        let start = |program, is_reader, habits| {
            Runner::start(audit, program, is_reader, settings.limits, habits, settings.snapshots)
        };
        // These run on findings alone, which are few.
        let start_other =
            |program, habits| Runner::start(audit, program, false, settings.limits, habits, false);
        let decoder =
            audit.decoder.as_deref().map(|decoder| start(decoder, false, &settings.decoder)).transpose()?;
        let against =
            audit.against.iter().zip(&settings.against).map(|(other, habits)| start_other(&**other, habits));
        let against = against.collect::<Result<_>>()?;
        Ok(Self {
            audit,
            reader: start(&*audit.reader, true, &settings.reader)?,
            decoder,
            against,
            last_sight: None,
        })
    }

    /// Starts them and runs the first control. A traced reader gets io_uring only if it fails without.
    pub fn begin(
        audit: &'a Audit,
        settings: &mut Settings,
        truth: Option<&Extent>,
    ) -> Result<(Self, Probed, Vec<Text>)> {
        let mut runners = Self::start(audit, settings)?;
        match runners.first_control(truth) {
            Ok((first, left_files)) => Ok((runners, first, left_files)),
            Err(JobError::Control(_)) if audit.spec.traced && !settings.reader.needs_io_uring => {
                settings.reader.needs_io_uring = true;
                Self::begin(audit, settings, truth)
            }
            Err(error) => Err(error),
        }
    }

    /// Fails unless each other reader accepts the undamaged subject.
    pub fn control_others(&mut self) -> Result<Vec<Ran>> {
        let audit = self.audit;
        let mut runs = Vec::new();
        for (runner, other) in self.against.iter_mut().zip(&audit.spec.against) {
            let mut ran = runner.run(&audit.undamaged())?;
            require_success(audit, &format!("other reader, `{}`,", other.command_line()), &ran, &[])?;
            runner.in_scratch(ran.hash())?;
            runs.push(ran);
        }
        Ok(runs)
    }

    /// Runs the compared program on the older subject. The runners are of no use after that.
    pub fn probe_older(mut self) -> Result<Run> {
        let audit = self.audit;
        let older = Damaged::older(audit.folder)?;
        let mut ran = self.compared().run(&audit.subject(older.undamaged(&audit.spec.target.0)))?;
        self.reader.in_scratch(ran.hash())?;
        Ok(ran.run)
    }

    /// The one whose output is compared with the baseline.
    fn compared(&mut self) -> &mut Runner<'a> {
        self.decoder.as_mut().unwrap_or(&mut self.reader)
    }

    /// The reader's and the decoder's.
    pub fn executors(&mut self) -> impl Iterator<Item = &mut (dyn LocalExecutor + 'a)> {
        self.decoder.iter_mut().chain([&mut self.reader]).map(|runner| &mut *runner.executor)
    }

    pub fn probe(&mut self, subject: &Subject) -> Result<Probed> {
        let reader = self.reader.run(subject)?;
        let decoder = self.decoder.as_mut().map(|decoder| decoder.run(subject)).transpose()?;
        Ok(Probed { reader, decoder })
    }

    /// Runs the first control. A program that prints nothing may have written its output beside its input.
    fn first_control(&mut self, truth: Option<&Extent>) -> Result<(Probed, Vec<Text>)> {
        let audit = self.audit;
        let chosen = audit.spec.judging.output_files.iter().map(|name| name.0.clone());
        self.compared().read_output_from(chosen.collect());
        let mut first = self.control(truth.filter(|_| audit.method.rules != Rules::Current))?;
        if audit.method.rules != Rules::Current {
            return Ok((first, Vec::new()));
        }
        let mut left = self.compared().executor.left_files()?;
        let is_settled = !audit.spec.judging.output_files.is_empty()
            || audit.decoder.as_ref().unwrap_or(&audit.reader).capabilities().names_output;
        let is_silent = self.reader.in_scratch(is_blank(&first.compared().answer.output))?;
        if !is_settled && is_silent && (1..=MOST_LEFT_FILES).contains(&left.len()) {
            self.compared().read_output_from(left.clone());
            let once = self.control(None)?.compared().answer.output.fingerprint();
            first = self.control(None)?;
            // Files that differ from run to run, such as logs, are no output.
            if once.ok() != Some(self.reader.in_scratch(first.compared().answer.output.fingerprint())?) {
                self.compared().read_output_from(Vec::new());
                first = self.control(None)?;
            }
        }
        truth.map_or(Ok(()), |truth| require_same(audit, truth, &first.compared().answer.output))?;
        left.truncate(MOST_LEFT_FILES);
        Ok((first, left.into_iter().map(Text).collect()))
    }

    /// Gives a warm worker the undamaged file again.
    pub fn health(&mut self, baseline: &Reference) -> Result<Health> {
        let audit = self.audit;
        let probed = self.probe(&audit.undamaged())?;
        let difference =
            self.reader.in_scratch(baseline.first_difference(&probed.compared().answer.output))?;
        let reader = &probed.reader;
        Ok(if reader.run.ending.signal.is_some() && reader.answer.notes.contains(&Note::MemoryLimit) {
            Health::OutOfMemory
        } else if !succeeded(&reader.run, &audit.spec.reading.ok_exits) {
            Health::Failed
        } else if difference.is_some() {
            Health::WrongOutput
        } else {
            Health::Sound
        })
    }

    /// Fails unless both succeed on the undamaged file, and the output is `expected` where that is known.
    pub fn control(&mut self, expected: Option<&Extent>) -> Result<Probed> {
        let probed = self.probe(&self.audit.undamaged())?;
        self.require_clean(&probed, expected).map(|()| probed)
    }

    pub fn require_clean(&self, probed: &Probed, expected: Option<&Extent>) -> Result<()> {
        let audit = self.audit;
        if expected.is_none() {
            (audit.method.check_output)(probed.reader.run.output.bytes)?;
        }
        require_success(audit, "reader", &probed.reader, &audit.spec.reading.ok_exits)?;
        probed.decoder.iter().try_for_each(|decoder| require_success(audit, "decoder", decoder, &[]))?;
        expected.map_or(Ok(()), |expected| require_same(audit, expected, &probed.compared().answer.output))
    }
}

impl Probed {
    pub fn runs(&mut self) -> impl Iterator<Item = &mut Ran> {
        self.decoder.iter_mut().chain([&mut self.reader])
    }

    pub fn compared(&self) -> &Ran {
        self.decoder.as_ref().unwrap_or(&self.reader)
    }
}
