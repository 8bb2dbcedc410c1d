//! Builds one state, or has the writer leave it, and looks at what it holds.

use std::io;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use scathe_damage::Source;
use scathe_engine::limits::first_limits;
use scathe_engine::patterns::Patterns;
use scathe_engine::{Evaluation, Locate, Result};
use scathe_evidence::audit::Run;
use scathe_evidence::durability::{Case, Excerpt, Found, Observation, Outcome, Rerun, input};
use scathe_evidence::{At, Captured, Doubt, Ending, Extent, Hex, Limits, Note, Reading, Text};
use scathe_process::{
    Answer, Bounds, Conditions, Execution, Executor, ProcessExecutor, Program, Subject, scratch_parent,
};

use crate::content::Readable;
use crate::control::Calibration;
use crate::frozen::Frozen;
use crate::outcome::{Oracle, found};
use crate::state::{Hasher, State};
use crate::writer::{Writer, require_confinement, require_path};

const EXCERPT_BYTES: u64 = 64;
const MESSAGE_BYTES: u64 = 400;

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
    /// Also tells what is about to run, since the plan may be a stranger's.
    pub fn open(frozen: &'a Frozen, locate: Locate, evaluation: &Evaluation) -> Result<Self> {
        let Frozen { folder, spec, .. } = frozen;
        let origin = folder.origin()?;
        let writer = locate(&spec.writer, &origin, folder.path())?;
        let reader = spec.read.as_ref().map(|read| locate(read, &origin, folder.path())).transpose()?;
        reader.iter().try_for_each(require_path)?;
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
        reader.iter().for_each(|reader| evaluation.announce("reader", reader));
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
        let captured = |stream: &Extent| {
            let hash = stream.fingerprint().at(&scratch)?.sha256;
            Result::Ok(Captured { bytes: stream.len, sha256: Some(hash), blob: None })
        };
        let run = Run {
            ending: answer.ending,
            output: captured(&answer.output)?,
            stderr: captured(&answer.stderr)?,
            ..Run::default()
        };
        Ok(Some((run, execution)))
    }

    /// Runs the writer, with a case's call failing if there is a case.
    pub fn write(&mut self, case: Option<&Case>) -> Result<(Execution, State)> {
        let Session { frozen, writer: program, stop, .. } = self.session;
        let writer = match &mut self.writer {
            Some(writer) => writer,
            none => none.insert(Writer::start(
                program,
                self.limits,
                frozen.spec.tuning.confine,
                stop.clone(),
                false,
            )?),
        };
        writer.run(frozen.starting_folder(), case.and_then(|case| case.failing))
    }

    /// The state is valid until the next case.
    pub fn observe(&mut self, calibration: &Calibration, case: &Case) -> Result<(Observation, State)> {
        let frozen = self.session.frozen;
        let path = frozen.folder.path();
        let (state, writer) = match case.failing {
            None => (frozen.state(case), None),
            Some(_) => {
                let (execution, left) = self.write(Some(case))?;
                let recorded = Extent::of(frozen.folder.input(input::PRINTED)?).at(path)?;
                let lines = shared_lines(&execution.answer.stdout, &recorded).at(path)?;
                let doubt = execution.doubt(&calibration.writer_obstacles);
                (
                    left,
                    Some(Rerun {
                        fired: execution.trace.fired,
                        ending: execution.answer.ending,
                        lines,
                        crashed: has_crashed(&execution.answer),
                        doubt,
                    }),
                )
            }
        };
        let mut row = Observation {
            id: case.id.clone(),
            state: self.session.hasher.state(&state).at(path)?,
            writer,
            reader: None,
            found: Found::Nothing,
            file: None,
            excerpt: None,
            message: String::new(),
            reader_crashed: false,
            outcome: Outcome::NoAnswer,
        };
        self.look(calibration, &state, &mut row)?;
        // A writer that leaves other content each time has no one new state to compare with.
        if let Some(writer) =
            row.writer.as_mut().filter(|_| !calibration.control.writer_repeats && row.found == Found::Other)
        {
            writer.doubt.get_or_insert(Doubt::Unsteady);
        }
        let oracle = Oracle { commits: &frozen.spec.commits, acceptable: &calibration.acceptable };
        row.outcome = oracle.classify(case, &row);
        Ok((row, state))
    }

    /// Fills in what a state holds.
    fn look(&mut self, calibration: &Calibration, state: &State, row: &mut Observation) -> Result<()> {
        let Session { frozen, hasher, .. } = self.session;
        let path = frozen.folder.path();
        if let Some(versions) = &calibration.versions {
            let (found, file) = versions.find(state, hasher).at(path)?;
            row.found = found;
            row.file = file.map(Text::from);
            let contents = file.and_then(|file| calibration.new.file(file).zip(state.file(file)));
            if let (Found::Other, Some((new, now))) = (found, contents) {
                row.excerpt =
                    Some(excerpt(&Readable(new, frozen.store()), &Readable(now, frozen.store())).at(path)?);
            }
        }
        let Some((mut run, execution)) = self.read(state)? else { return Ok(()) };
        run.doubt = execution.doubt(&calibration.reader_obstacles);
        row.found = found(&run, &calibration.control.commits, &calibration.acceptable);
        if let (Found::Other, Some(new)) = (row.found, &calibration.new_output) {
            row.excerpt = Some(excerpt(&Output(new), &Output(&execution.answer.output)).at(path)?);
        }
        if run.ending != Ending::exited(0) {
            row.message = message(&execution.answer.stderr).at(path)?;
        }
        row.reader_crashed = run.ending == Ending::exited(0)
            && run.doubt.is_none()
            && execution.answer.notes.iter().any(|note| note.is_death());
        row.reader = Some(run);
        Ok(())
    }
}

/// Databases abort or panic on purpose when a sync fails, so only a fault counts as a writer's crash.
fn has_crashed(answer: &Answer) -> bool {
    const FAULTS: [i32; 4] = [libc::SIGILL, libc::SIGBUS, libc::SIGFPE, libc::SIGSEGV];
    let Ending { exit, signal, .. } = answer.ending;
    if signal.is_some_and(|signal| FAULTS.contains(&signal)) || answer.notes.contains(&Note::Sanitizer) {
        return true;
    } else if !answer.notes.contains(&Note::SignalThroughShell) {
        return false;
    }
    let stderr = answer.stderr_excerpt();
    let tells_of_abort = ["Aborted", "SIGABRT", "signal 6"].iter().any(|words| stderr.contains(words));
    !tells_of_abort && exit != Some(128 + libc::SIGABRT) && exit != Some(256 - libc::SIGABRT)
}

/// The start and the end of a reader's stderr. Most programs give their reason first, and Python gives it last.
fn message(stderr: &Extent) -> io::Result<String> {
    if stderr.len <= 2 * MESSAGE_BYTES {
        return Ok(String::from_utf8_lossy(&stderr.read(0, stderr.len)?).into());
    }
    let start = stderr.read(0, MESSAGE_BYTES)?;
    let end = stderr.read(stderr.len - MESSAGE_BYTES, MESSAGE_BYTES)?;
    Ok(format!("{} … {}", String::from_utf8_lossy(&start), String::from_utf8_lossy(&end)))
}

/// How many whole lines two outputs begin with alike.
fn shared_lines(one: &Extent, other: &Extent) -> io::Result<u64> {
    let shared = Extent { len: one.first_difference(other)?.unwrap_or(one.len), ..one.clone() };
    let mut lines = 0;
    for offset in (0..shared.len).step_by(1 << 16) {
        lines += memchr::memchr_iter(b'\n', &shared.read(offset, 1 << 16)?).count() as u64;
    }
    Ok(lines)
}

struct Output<'a>(&'a Extent);

impl Source for Output<'_> {
    fn len(&self) -> u64 {
        self.0.len
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        std::os::unix::fs::FileExt::read_exact_at(&*self.0.file, buffer, offset)
    }
}

fn excerpt(expected: &dyn Source, got: &dyn Source) -> io::Result<Excerpt> {
    const CHUNK: u64 = 64 << 10;
    let read = |source: &dyn Source, offset: u64, most: u64| {
        let mut bytes = vec![0; (source.len() - offset).min(most) as usize];
        source.read_at(offset, &mut bytes).map(|()| bytes)
    };
    let mut at = 0;
    loop {
        let theirs = read(expected, at, CHUNK)?;
        let equal =
            read(got, at, CHUNK)?.iter().zip(&theirs).take_while(|(one, other)| one == other).count() as u64;
        at += equal;
        if equal < CHUNK {
            let [was, now] = [read(expected, at, EXCERPT_BYTES)?, read(got, at, EXCERPT_BYTES)?].map(Hex);
            return Ok(Excerpt { at, bytes: [expected.len(), got.len()], expected: was, got: now });
        }
    }
}
