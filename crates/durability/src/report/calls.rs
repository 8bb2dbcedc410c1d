//! A writer's calls, and what became of them, in words. All of it is escaped text.

use std::collections::BTreeSet;
use std::ops::Range;

use scathe_engine::report::escape;
use scathe_engine::report::words::{counted, number};
use scathe_evidence::durability::{
    Call, Case, FailingStep, Fault, Flush, Model, Op, Record, Recovery, StepKind,
};
use scathe_evidence::{EntryKind, Text};

use super::StateRow;
use crate::model::changes_disk;

/// A path between backticks.
pub fn name(path: &Text) -> String {
    format!("`{}`", escape::short(path.as_bytes(), 80).replace('`', "'"))
}

/// What became of a call in one case.
#[derive(Clone, Copy, PartialEq)]
pub enum Fate {
    OnDisk,
    Lost,
    Torn,
    Failed,
    NeverMade,
}

impl Fate {
    pub fn of(case: &Case, call: u32) -> Self {
        match case.fault {
            Fault::Io if call == case.at => Self::Failed,
            _ if call >= case.at => Self::NeverMade,
            _ if case.torn.as_ref().is_some_and(|torn| torn.call == call) => Self::Torn,
            _ if case.drops(call) => Self::Lost,
            _ => Self::OnDisk,
        }
    }

    pub fn words(self, op: &Op) -> &'static str {
        match self {
            Self::OnDisk if changes_disk(op) => "on the disk",
            Self::OnDisk => "",
            Self::Lost => "NOT on the disk",
            Self::Torn => "on the disk IN PART",
            Self::Failed => "FAILS",
            Self::NeverMade => "never made",
        }
    }
}

/// Calls in a row that are told as one, such as the writes to one file.
pub struct Step {
    pub calls: Range<u32>,
    pub words: String,
}

/// The steps of some calls. `alike` says whether two calls may share one.
pub fn steps(
    calls: &[Call],
    indices: impl Iterator<Item = u32>,
    alike: impl Fn(u32, u32) -> bool,
) -> Vec<Step> {
    let indices: Vec<_> = indices.filter(|&index| (index as usize) < calls.len()).collect();
    let runs = indices.chunk_by(|&one, &next| match (&calls[one as usize].op, &calls[next as usize].op) {
        (Op::Write { node, .. }, Op::Write { node: other, .. }) => node == other && alike(one, next),
        _ => false,
    });
    runs.map(|run| step_of(calls, run)).collect()
}

/// Tells one call, or a run of writes to one file, as one step.
fn step_of(calls: &[Call], run: &[u32]) -> Step {
    let mut written = 0;
    for &index in run {
        if let Op::Write { len, .. } = calls[index as usize].op {
            written += len;
        }
    }
    let mut words = describe(&calls[run[0] as usize], written);
    if run.len() > 1 {
        words += &format!(" in {} calls", number(run.len() as u64));
    }
    Step { calls: run[0]..run[run.len() - 1] + 1, words }
}

/// Such as `write f.gz, 200 bytes`.
fn describe(call: &Call, written: u64) -> String {
    let path = escape::short(call.path.as_bytes(), 70);
    match &call.op {
        Op::Make { kind: EntryKind::Folder, .. } => format!("mkdir {path}"),
        Op::Make { kind: EntryKind::Link(_), .. } => format!("symlink {path}"),
        Op::Make { at: None, .. } => format!("create {path}, with no name"),
        Op::Make { .. } => format!("create {path}"),
        Op::Link { .. } => format!("link {path}"),
        Op::Remove { .. } => format!("unlink {path}"),
        Op::Rename { path: to, .. } => format!("rename {path} to {}", escape::short(to.as_bytes(), 70)),
        Op::Write { mapped: true, .. } => format!("store to the map of {path}, {}", counted(written, "byte")),
        Op::Write { flush: Some(_), .. } => {
            format!("write {path} and sync that, {}", counted(written, "byte"))
        }
        Op::Write { .. } => format!("write {path}, {}", counted(written, "byte")),
        Op::Zero { len, .. } => format!("zero {} of {path}", counted(*len, "byte")),
        Op::SetMode { mode, .. } => format!("chmod {mode:o} {path}"),
        Op::SetTime { .. } => format!("set the time of {path}"),
        Op::Sync { range: Some(_), .. } => format!("sync the map of {path}"),
        Op::Sync { flush: Flush::Data, .. } => format!("sync {path}, data only"),
        Op::Exit => "exit".into(),
        Op::Truncate { len, .. } => format!("truncate {path} to {}", counted(*len, "byte")),
        Op::Sync { .. } => format!("sync {path}"),
        Op::SyncAll => "sync the disk".into(),
        Op::Close { .. } => format!("close {path}"),
        Op::Print { lines, .. } => format!("print line {}", number(*lines)),
    }
}

/// One call in words.
pub fn call_words(calls: &[Call], index: u32) -> Option<String> {
    steps(calls, std::iter::once(index), |_, _| false).pop().map(|step| step.words)
}

/// When and how a case's fault strikes, such as `the power is cut after the exit`.
pub(super) fn moment(record: &Record, row: &StateRow) -> String {
    let moment = planned_moment(record, row);
    match row.killed_after().and_then(|call| call_words(std::slice::from_ref(call), 0)) {
        Some(call) => format!("{moment}, and the writer is killed after a call that it then makes ({call})"),
        None if row.is_killed_at_a_line() => {
            format!("{moment}, and the writer is killed after its next acknowledgement")
        }
        None => moment,
    }
}

fn planned_moment(record: &Record, row: &StateRow) -> String {
    let case = &row.case;
    if let (Some(failing), Some(path)) = (case.failing, row.other_file()) {
        return format!("{} {}", failed_step(failing.kind, path), how_often(failing));
    }
    let first = record.first_crash(case);
    let is_clean_end = first.fault == Fault::Kill && first.exited && first.at as usize == record.calls.len();
    let first = moment_in(&record.calls, first, "the writer");
    match record.recovery_of(case) {
        Some(Recovery { first, saw_dropped: true, .. }) => {
            let kill = Case::after(Fault::Kill, first.at);
            format!(
                "{}, and the power is cut after the recovery",
                moment_in(&record.calls, &kill, "the writer")
            )
        }
        Some(recovery) if is_clean_end => {
            format!(
                "the writer has finished, and during the recovery {}",
                moment_in(&recovery.calls, case, "the reader")
            )
        }
        Some(recovery) => {
            format!("{first}, and during the recovery {}", moment_in(&recovery.calls, case, "the reader"))
        }
        None => first,
    }
}

fn moment_in(calls: &[Call], case: &Case, program: &str) -> String {
    let is_at_end = case.exited && case.at as usize == calls.len();
    let when = match case.at.checked_sub(1).and_then(|last| call_words(calls, last)) {
        _ if is_at_end => "after the exit".into(),
        Some(last) => format!("after call {} ({last})", number(case.at.into())),
        None => "before the first call".into(),
    };
    match (case.fault, case.failing) {
        (Fault::Kill, _) if is_at_end => "nothing goes wrong".into(),
        (Fault::Kill, _) => format!("{program} is killed {when}"),
        (_, Some(failing)) => {
            let times = how_often(failing);
            format!(
                "call {} ({}) {times}",
                number(u64::from(case.at) + 1),
                call_words(calls, case.at).unwrap_or_default()
            )
        }
        _ => format!("the power is cut {when}"),
    }
}

fn how_often(failing: FailingStep) -> &'static str {
    if failing.lasting { "and all later ones of its sort fail" } else { "fails once" }
}

/// Such as ``the rename of `f` ``.
pub fn failed_step(kind: StepKind, path: &Text) -> String {
    let step = match kind {
        StepKind::Write => "write",
        StepKind::Sync => "sync",
        StepKind::Close => "close",
        StepKind::Rename => "rename",
        StepKind::Link => "link",
        StepKind::Create => "creation",
        StepKind::Remove => "removal",
        StepKind::Resize => "resizing",
        StepKind::SetMode => "chmod",
    };
    format!("the {step} of {}", name(path))
}

/// Whether a case needs a power cut that ext4 is not known to allow.
pub fn is_only_posix(record: &Record, case: &Case) -> bool {
    [case, record.first_crash(case)].iter().any(|case| case.model == Some(Model::Posix))
}

/// The fault that brings a case about.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Exposure {
    fault: Fault,
    is_in_recovery: bool,
    is_only_posix: bool,
}

impl Exposure {
    pub fn of(record: &Record, case: &Case) -> Self {
        let is_in_recovery = case.recovery.is_some();
        Self { fault: case.fault, is_in_recovery, is_only_posix: is_only_posix(record, case) }
    }

    fn words(self) -> String {
        let fault = match self.fault {
            Fault::Kill => "a kill",
            Fault::Io => "a failing call",
            Fault::Power => "a power cut",
        };
        let second = if self.is_in_recovery { " during recovery" } else { "" };
        let models = if self.is_only_posix {
            ", under posix and not ext4"
        } else if self.fault == Fault::Power {
            ", under ext4 and posix"
        } else {
            ""
        };
        format!("{fault}{second}{models}")
    }
}

/// Lists a cause's exposures. Where ext4 shows a fault, it is no news that posix shows more of it.
pub fn all_exposures(exposures: &BTreeSet<Exposure>) -> String {
    let is_news = |one: &&Exposure| {
        !one.is_only_posix || !exposures.contains(&Exposure { is_only_posix: false, ..**one })
    };
    let mut words: Vec<_> = exposures.iter().filter(is_news).map(|one| one.words()).collect();
    words.sort();
    words.join("; ")
}
