//! One program, its scratch folder, and the files that are staged in it.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io;

use scathe_evidence::v2::audit::Run;
use scathe_evidence::{Captured, Extent, Limits};
use scathe_judge::{Answer, Bounds, Content, JudgeError, Obstacle, ProcessJudge, Program};

use super::frozen::Audit;
use super::outcome::succeeded;
use super::stage::{Staged, Version};
use crate::error::{CampaignError, Result};
use crate::rules::{self, Rules};

pub struct Station<'a> {
    audit: &'a Audit<'a>,
    pub judge: ProcessJudge,
    /// Whether it runs the reader, whose answers are read as the user said, and not the decoder.
    is_reader: bool,
    habits: Habits,
    target: Staged,
    sidecars: Vec<Staged>,
}

/// What a program does with the undamaged file.
#[derive(Clone, Default)]
pub struct Habits {
    /// The obstacles that it gets past.
    pub obstacles: Vec<Obstacle>,
    /// Whether it is a function that returns a value, so that `None` is its refusal.
    pub returns_value: bool,
    /// The files beside its input that are its output. None if that is stdout or `{out}`.
    pub output_files: Vec<OsString>,
}

/// A run: the facts as they will be stored, and the streams behind them.
pub struct Seen {
    pub run: Run,
    /// Its output has had the noise removed.
    pub answer: Answer,
    /// What the run would show of the program's habits, if it were a control.
    pub habits: Habits,
    /// Which write confinement stopped, in words.
    pub blocked_write: Option<String>,
}

impl<'a> Station<'a> {
    pub fn start(
        audit: &'a Audit,
        program: &Program,
        is_reader: bool,
        limits: Limits,
        habits: &Habits,
    ) -> Result<Self> {
        let bounds = Bounds { limits, confine: audit.spec.tuning.confine };
        let mut judge =
            ProcessJudge::start_under(audit.rules.conditions(), program, bounds, audit.stop.clone())?;
        judge.read_output_from(habits.output_files.clone());
        let sidecars = audit.sidecars.iter().map(|_| Staged::default()).collect();
        Ok(Self { audit, judge, is_reader, habits: habits.clone(), target: Staged::default(), sidecars })
    }

    /// Takes these files for the output from now on.
    pub fn read_output_from(&mut self, names: Vec<OsString>) {
        self.habits.output_files.clone_from(&names);
        self.judge.read_output_from(names);
    }

    /// What the last run left beside its input.
    pub fn left_files(&self) -> Result<Vec<OsString>> {
        self.in_scratch(self.judge.scratch().left_files(&self.input_names()))
    }

    /// The sidecars, and last the target.
    fn input_names(&self) -> Vec<&'a OsStr> {
        let spec = &self.audit.spec;
        spec.sidecars.iter().map(|sidecar| &*sidecar.name.0).chain([&*spec.target.0]).collect()
    }

    /// Leaves in the folder only `version` of the target and the sidecars, and lets `inspect` read the target.
    pub fn stage<T>(&mut self, version: &Version, inspect: impl FnOnce(&File) -> io::Result<T>) -> Result<T> {
        let spec = &self.audit.spec;
        let scratch = self.judge.scratch();
        let names = self.input_names();
        let stage = || {
            scratch.sweep(&names)?;
            for ((staged, name), content) in self.sidecars.iter_mut().zip(&names).zip(&self.audit.sidecars) {
                staged.show(scratch, name, &Version::original(&**content))?;
            }
            inspect(self.target.show(scratch, &spec.target.0, version)?)
        };
        Ok(stage().map_err(JudgeError::in_scratch(scratch.root()))?)
    }

    /// Runs the program on what is staged.
    pub fn run(&mut self) -> Result<Seen> {
        let audit = self.audit;
        let execution = self.judge.execute(&audit.spec.opens.0, Content::Placed)?;
        if let Some(why) = execution.unreadable {
            return Err(CampaignError::Usage(why));
        }
        let doubt = audit.rules.doubt(&execution, &self.habits.obstacles);
        let blocked_write = rules::blocked_write(&execution, &self.habits.obstacles);
        let mut answer = execution.answer;
        if self.audit.patterns.ignores_any() {
            let filter = || {
                let mut filtered = tempfile::tempfile_in(self.judge.scratch().root())?;
                self.audit.patterns.copy_without_noise(&answer.output, &mut filtered)?;
                Extent::of(filtered)
            };
            answer.output = self.in_scratch(filter())?;
        }
        let length = |stream: &Extent| Captured { bytes: stream.len, ..Captured::default() };
        let mut run = Run {
            ending: answer.ending,
            refused_on: None,
            returned_none: execution.returned_none && self.habits.returns_value,
            doubt,
            output: length(&answer.output),
            stderr: length(&answer.stderr),
        };
        if self.is_reader && succeeded(&run, &audit.spec.reading.ok_exits) {
            run.refused_on = self.in_scratch(audit.patterns.refusal(&answer))?;
        }
        let habits = Habits {
            obstacles: execution.obstacles,
            returns_value: !execution.returned_none && audit.rules == Rules::Current,
            output_files: self.habits.output_files.clone(),
        };
        Ok(Seen { run, answer, habits, blocked_write })
    }

    /// Copies a run's streams, which the next run would overwrite.
    pub fn preserve(&self, seen: &mut Seen) -> Result<()> {
        for stream in [&mut seen.answer.output, &mut seen.answer.stderr] {
            let copy = || {
                let mut file = tempfile::tempfile_in(self.judge.scratch().root())?;
                stream.copy_range(0..stream.len, &mut file)?;
                Extent::of(file)
            };
            *stream = self.in_scratch(copy())?;
        }
        Ok(())
    }

    pub fn in_scratch<T>(&self, result: io::Result<T>) -> Result<T> {
        Ok(result.map_err(JudgeError::in_scratch(self.judge.scratch().root()))?)
    }
}

impl Seen {
    /// Adds the hashes that are still missing.
    pub fn hash(&mut self) -> io::Result<()> {
        for (captured, stream) in
            [(&mut self.run.output, &self.answer.output), (&mut self.run.stderr, &self.answer.stderr)]
        {
            if captured.sha256.is_none() {
                captured.sha256 = Some(stream.fingerprint()?.sha256);
            }
        }
        Ok(())
    }

    /// Timings and counters on stderr change from run to run, but the number of its lines does not.
    pub fn stderr_lines(&self) -> io::Result<usize> {
        Ok(self.answer.stderr.read(0, 64 << 10)?.split_inclusive(|&byte| byte == b'\n').count())
    }
}
