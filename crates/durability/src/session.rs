//! A plan's writer and reader, found on this machine and ready to run.

use crate::digest::Hasher;
use crate::frozen::Frozen;
use crate::state::State;
use crate::writer::{Writer, require_confinement, require_path};
use scathe_engine::limits::first_limits;
use scathe_engine::patterns::Patterns;
use scathe_engine::{Evaluation, Locate, Result};
use scathe_evidence::audit::Run;
use scathe_evidence::durability::FailingStep;
use scathe_evidence::{At, Captured, Extent, Limits, Reading};
use scathe_process::{
    Bounds, Conditions, Execution, Executor, ProcessExecutor, Program, Subject, scratch_parent,
};
use std::io;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

/// A plan with its programs.
pub struct Session<'a> {
    pub frozen: &'a Frozen<'a>,
    pub hasher: Hasher<'a>,
    writer: Program,
    pub reader: Option<Program>,
    patterns: Patterns,
    stop: Arc<AtomicBool>,
}

/// One thread's executors, each started when it is first needed.
pub struct Runner<'a> {
    pub session: &'a Session<'a>,
    limits: Limits,
    pub reader: Option<ProcessExecutor>,
    writer: Option<Writer>,
}

impl<'a> Session<'a> {
    /// Finds the programs. It also tells what is about to run, since the plan may be a stranger's.
    pub fn open(frozen: &'a Frozen, locate: Locate, evaluation: &Evaluation) -> Result<Self> {
        let Frozen { folder, spec, .. } = frozen;
        let origin = folder.origin()?;
        let writer = locate(&spec.writer, &origin, folder.path())?;
        let reader = spec.read.as_ref().map(|read| locate(read, &origin, folder.path())).transpose()?;
        if let Some(reader) = &reader {
            require_path(reader)?;
        }

        // Refuses a machine that cannot confine them, before either has run.
        if spec.tuning.confine {
            let bounds = Bounds { limits: first_limits(&spec.tuning, 0), confine: true };
            require_confinement(&ProcessExecutor::start(
                &writer,
                bounds,
                Conditions::CURRENT,
                evaluation.stop.clone(),
            )?)?;
        }

        evaluation.announce("writer", &writer);
        if let Some(reader) = &reader {
            evaluation.announce("reader", reader);
        }
        let patterns = Patterns::compile(&Reading { ignore: spec.ignore.clone(), ..Reading::default() })?;
        Ok(Self { frozen, hasher: frozen.hasher(), writer, reader, patterns, stop: evaluation.stop.clone() })
    }

    pub fn runner(&'a self, limits: Limits) -> Runner<'a> {
        Runner { session: self, limits, reader: None, writer: None }
    }
}

impl Runner<'_> {
    /// Runs the reader on a state, if the plan has one. Its output has the noise removed.
    pub fn read(&mut self, state: &State) -> Result<Option<(Run, Execution)>> {
        let Session { frozen, reader: Some(program), patterns, stop, .. } = self.session else {
            return Ok(None);
        };
        let bounds = Bounds { limits: self.limits, confine: frozen.spec.tuning.confine };
        let executor = match &mut self.reader {
            Some(executor) => executor,
            none => none.insert(ProcessExecutor::start(program, bounds, Conditions::CURRENT, stop.clone())?),
        };
        let mut execution =
            frozen.with_folder(state, |folder| executor.execute(&Subject::of_folder(folder)))?;
        let scratch = scratch_parent()?;
        let answer = &mut execution.answer;
        if patterns.ignores_any() {
            let mut filtered = tempfile::tempfile_in(&scratch).at(&scratch)?;
            patterns.copy_without_noise(&answer.output, &mut filtered).at(&scratch)?;
            answer.output = Extent::of(filtered).at(&scratch)?;
        }
        let run = Run {
            ending: answer.ending,
            output: captured(&answer.output).at(&scratch)?,
            stderr: captured(&answer.stderr).at(&scratch)?,
            ..Run::default()
        };
        Ok(Some((run, execution)))
    }

    /// Runs the writer on the starting folder. The state that it leaves is valid until its next run.
    pub fn write(&mut self, failing: Option<FailingStep>) -> Result<(Execution, State)> {
        let Session { frozen, writer: program, stop, .. } = self.session;
        let bounds = Bounds { limits: self.limits, confine: frozen.spec.tuning.confine };
        let writer = match &mut self.writer {
            Some(writer) => writer,
            none => none.insert(Writer::start(program, bounds, Conditions::TRACED, stop.clone())?),
        };
        writer.run(frozen.starting_folder(), failing)
    }
}

fn captured(stream: &Extent) -> io::Result<Captured> {
    Ok(Captured { bytes: stream.len, sha256: Some(stream.fingerprint()?.sha256), blob: None })
}
