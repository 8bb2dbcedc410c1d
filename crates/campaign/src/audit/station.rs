//! One program, its scratch folder, and the files that are staged in it.

use std::ffi::OsStr;
use std::fs::File;
use std::io;

use scathe_evidence::audit::Run;
use scathe_evidence::{Captured, Extent, Limits};
use scathe_judge::{Answer, Bounds, Content, Judge, JudgeError, ProcessJudge, Program};

use super::frozen::Audit;
use super::stage::{Staged, Version};
use crate::error::Result;

pub struct Station<'a> {
    audit: &'a Audit<'a>,
    pub judge: ProcessJudge,
    target: Staged,
    sidecars: Vec<Staged>,
}

/// A run: the facts as they will be stored, and the streams behind them.
pub struct Seen {
    pub run: Run,
    /// Its output has had the noise removed.
    pub answer: Answer,
}

impl<'a> Station<'a> {
    pub fn start(audit: &'a Audit, program: &Program, limits: Limits) -> Result<Self> {
        let judge = ProcessJudge::start(
            program,
            Bounds { limits, confine: audit.spec.tuning.confine },
            audit.stop.clone(),
        )?;
        let sidecars = audit.sidecars.iter().map(|_| Staged::default()).collect();
        Ok(Self { audit, judge, target: Staged::default(), sidecars })
    }

    /// Leaves in the folder only `version` of the target and the sidecars, and lets `inspect` read the target.
    pub fn stage<T>(&mut self, version: &Version, inspect: impl FnOnce(&File) -> io::Result<T>) -> Result<T> {
        let (spec, scratch) = (&self.audit.spec, self.judge.scratch());
        let names: Vec<&OsStr> =
            spec.sidecars.iter().map(|sidecar| &*sidecar.name.0).chain([&*spec.target.0]).collect();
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
        let mut answer = self.judge.run(&self.audit.spec.opens.0, Content::Placed)?;
        if self.audit.patterns.ignores_any() {
            let filter = || {
                let mut filtered = tempfile::tempfile_in(self.judge.scratch().root())?;
                self.audit.patterns.copy_without_noise(&answer.output, &mut filtered)?;
                Extent::of(filtered)
            };
            answer.output = self.in_scratch(filter())?;
        }
        let length = |stream: &Extent| Captured { bytes: stream.len, ..Captured::default() };
        let run = Run {
            ending: answer.ending,
            refused_on: None,
            output: length(&answer.output),
            stderr: length(&answer.stderr),
        };
        Ok(Seen { run, answer })
    }

    /// Like [`Self::run`], and reads the answer as the user said that the reader's should be read.
    pub fn run_reader(&mut self) -> Result<Seen> {
        let mut seen = self.run()?;
        if super::outcome::succeeded(&seen.run, &self.audit.spec.reading.ok_exits) {
            seen.run.refused_on = self.in_scratch(self.audit.patterns.refusal(&seen.answer))?;
        }
        Ok(seen)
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
