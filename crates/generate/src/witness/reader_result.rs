//! Shows one reader the whole file, and then the damaged one.

use std::ffi::OsStr;
use std::fs::File;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use scathe_damage::FileSource;
use scathe_evidence::{Limits, Memory, Note, Origin, ReaderKind, Text};
use scathe_process::Executor;
use scathe_process::ProcessExecutor;
use scathe_process::{Answer, Bounds, Conditions, ProcessError, Program, Subject};
use serde::Serialize;

use super::judges::{Judge, NOT_INSTALLED};
use super::twins::Twins;

/// What one judge made of a pair of files.
#[derive(Clone, Debug, Serialize)]
pub struct ReaderResult {
    /// The reader.
    pub judge: &'static str,
    /// What it did.
    pub outcome: Outcome,
    /// What it said on refusing, or the package to install.
    pub detail: Option<String>,
}

/// What a judge did.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    /// It accepted the whole file and refused the damaged one.
    Witness,
    /// It accepted both.
    Accepted,
    /// It did not accept the whole file, so its refusal would prove nothing.
    ControlFailed,
    /// It crashed, hung or hit a limit on the damaged file, which is no refusal.
    NoAnswer,
    /// It is not installed.
    Unmeasured,
}

pub(super) fn ask(
    reader: &Judge,
    twins: &Twins,
    stop: &Arc<AtomicBool>,
) -> Result<ReaderResult, ProcessError> {
    let result = |outcome, detail| Ok(ReaderResult { judge: reader.name, outcome, detail });
    let unmeasured = || result(Outcome::Unmeasured, Some(format!("install {}", reader.package)));
    let program = match locate(reader) {
        Err(ProcessError::Start(_)) => return unmeasured(),
        found => found?,
    };
    let mut executor =
        ProcessExecutor::start(&program, bounds(twins.bytes), Conditions::CURRENT, stop.clone())?;
    let mut show = |path: &Path| {
        let content = File::open(path).and_then(FileSource::new).map_err(ProcessError::in_scratch(path))?;
        executor.execute(&Subject::single(OsStr::new(&twins.name), &content))
    };

    let control = match show(twins.whole.path()) {
        Err(ProcessError::Start(why)) => return result(Outcome::Unmeasured, Some(why)),
        execution => execution?,
    };
    let usual = control.obstacles;
    let control = control.answer;
    match exit_status(&control) {
        Some(0) => {}
        Some(NOT_INSTALLED) => return unmeasured(),
        _ => return result(Outcome::ControlFailed, Some(complaint(&control))),
    }
    let execution = show(twins.damaged.path())?;
    let doubt = execution.doubt(&usual);
    let answer = execution.answer;
    match exit_status(&answer) {
        Some(0) => result(Outcome::Accepted, None),
        Some(_) if doubt.is_some() => result(Outcome::NoAnswer, Some(complaint(&answer))),
        Some(_) => result(Outcome::Witness, Some(complaint(&answer))),
        None => result(Outcome::NoAnswer, Some(answer.ending.to_string())),
    }
}

fn locate(reader: &Judge) -> Result<Program, ProcessError> {
    let arguments: Vec<Text> = reader.arguments().iter().map(Text::from).collect();
    let mut origin = Origin::default();
    let described = scathe_process::describe(ReaderKind::Command, &arguments, &mut origin, &[])?;
    Program::locate(&described, &origin, Path::new("."))
}

/// Returns limits that are generous, since they only have to stop a runaway: a minute and a second a megabyte, and room to
/// decode the largest picture or hold the file many times over.
fn bounds(bytes: u64) -> Bounds {
    let room = (2 << 30) + 16 * bytes;
    let limits =
        Limits { timeout_ms: 60_000 + bytes / 1000, memory: Memory::Resident(room), file_bytes: room };
    Bounds { limits, confine: true }
}

/// The status that the reader itself chose, if it got to choose one.
fn exit_status(answer: &Answer) -> Option<i32> {
    let stopped =
        |note: &Note| matches!(note, Note::MemoryLimit | Note::OutputLimit | Note::SignalThroughShell);
    if answer.ending.timed_out || answer.notes.iter().any(stopped) { None } else { answer.ending.exit }
}

/// The reader's own words: the end of a traceback, and otherwise the first line that it printed.
fn complaint(answer: &Answer) -> String {
    const READ: u64 = 8 << 10;
    const SHOWN: usize = 160;
    let stream = if answer.stderr.len > 0 { &answer.stderr } else { &answer.stdout };
    let is_traceback = answer.notes.contains(&Note::Traceback);
    let start = if is_traceback { stream.len.saturating_sub(READ) } else { 0 };
    let bytes = stream.read(start, READ).unwrap_or_default();
    let text = String::from_utf8_lossy(&bytes);
    // A line of one word only repeats the file's name.
    let mut lines = text.lines().map(str::trim).filter(|line| line.contains(' '));
    let line = if is_traceback { lines.next_back() } else { lines.next() };
    let words: String = line.unwrap_or_default().chars().filter(|c| !c.is_control()).take(SHOWN).collect();
    if words.is_empty() { answer.ending.to_string() } else { format!("{}: {words}", answer.ending) }
}
