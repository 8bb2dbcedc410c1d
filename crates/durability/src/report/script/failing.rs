//! The part of a script that fails each call of one sort in turn.

use scathe_engine::report::script::{DIED, calls, on_a_full_disk};
use scathe_evidence::durability::{Call, FailingStep, Op, Outcome, StepKind};
use scathe_evidence::{EntryKind, Text};

use super::{Draft, OTHER_CALLS, REPRODUCED};
use crate::report::StateRow;

/// A program closes many files before it has written one.
const OTHER_CLOSES: u32 = 1000;

/// Whether the data that was written last before the failed sync is never written again.
const NOT_WRITTEN_AGAIN: &str = r#"awk -F'"' '/INJECTED/ { failed = 1 } /write.*\/bad\// { if (!failed) last = $2; else if ($2 == last) exit 1 }' trace"#;
/// Whether the writer printed a line after the failed call.
const PRINTS_LATER: &str =
    r"awk '/INJECTED/ { failed = 1 } failed && /\/bad.printed>/ { prints = 1 } END { exit !prints }' trace";

/// Whether the close that strace failed was that of a file which had been opened for writing.
const CLOSED_WRITTEN_FILE: &str =
    r"grep -oP 'O_(WRONLY|RDWR).* = \d+\K<.*/bad/.*>' trace | grep -qFf - <(grep INJECTED trace)";

const NOT_ON_DISK: &str = r#"then cat failed; echo "Reproduced: the data may not be on the disk, and nothing says so."; exit 1; fi"#;

/// Whether a finding is only in what the kernel drops after a failed sync or close. strace leaves that in the file.
pub fn is_lost_in_kernel(row: &StateRow) -> bool {
    row.case.failing.is_some_and(|failing| is_flush(failing.kind))
        && !row.claims_all
        && row.seen.outcome != Outcome::Crash
        && row.killed_after().is_none()
        && row.unsynced().is_none()
}

fn is_flush(kind: StepKind) -> bool {
    matches!(kind, StepKind::Sync | StepKind::Close)
}

/// The names by which strace knows the calls of a step, which does `op` in the record.
fn names_of(kind: StepKind, op: Option<&Op>) -> &'static str {
    match (kind, op) {
        (StepKind::Create, Some(Op::Make { kind: EntryKind::Folder, .. })) => calls::MKDIR,
        (StepKind::Create, Some(Op::Make { kind: EntryKind::Link(_), .. })) => calls::SYMLINK,
        (StepKind::Create, _) => calls::CREATE,
        (StepKind::Write, _) => calls::WRITE,
        (StepKind::Link, _) => calls::LINK,
        (StepKind::Remove, _) => calls::REMOVE,
        (StepKind::Resize, _) => calls::RESIZE,
        (StepKind::SetMode, _) => calls::CHMOD,
        (StepKind::Sync, _) => calls::SYNC,
        (StepKind::Close, _) => calls::CLOSE,
        _ => calls::RENAME,
    }
}

impl Draft<'_> {
    pub(super) fn fail_calls(&mut self, failing: FailingStep) {
        let (row, kind) = (self.row, failing.kind);
        let call = self.job.record.calls.get(row.case.at as usize);
        let names = names_of(kind, call.map(|call| &call.op));
        // strace fails a call in each process at once. A child's copy must not stop the writer before its own write.
        let failed = if kind == StepKind::Write { "$call" } else { names };
        let failure = format!("{failed}:error={}:when=$n", if is_flush(kind) { "EIO" } else { "ENOSPC" });
        let turns = self.turns(failing, names);
        let mut loops = vec![format!("for n in {turns}; do")];
        if kind == StepKind::Write {
            loops.insert(0, format!("for call in {}; do", names.replace(',', " ")));
        }
        let (start, end) = (loops.join(" "), vec!["done"; loops.len()].join("; "));
        if let Some(call) = row.killed_after() {
            self.fail_and_kill((names, &failure), &start, call);
            return self.line(end);
        }

        let mut strace = self.script.strace().to_owned();
        let mut traced = vec![names];
        let judgement = if let Some(path) = row.unsynced() {
            traced.extend([
                calls::WRITE,
                calls::CREATE,
                calls::RENAME,
                calls::LINK,
                calls::REMOVE,
                calls::MKDIR,
            ]);
            traced.extend([calls::SYNC, "sync"]);
            let claims = if row.claims_all { self.claims_all(PRINTS_LATER) + " && " } else { String::new() };
            format!("if {claims}{}; {NOT_ON_DISK}", self.is_left_unsynced(path))
        } else if row.seen.outcome == Outcome::Crash {
            format!("show bad; if {DIED}; {REPRODUCED}")
        } else if kind == StepKind::Sync {
            traced.push(calls::WRITE);
            strace += " -s 200";
            format!("if {} && {NOT_WRITTEN_AGAIN}; {NOT_ON_DISK}", self.claims_all(PRINTS_LATER))
        } else if kind == StepKind::Close {
            traced.push(calls::CREATE);
            format!("if {} && {CLOSED_WRITTEN_FILE}; {NOT_ON_DISK}", self.claims_all("false"))
        } else if row.claims_all {
            format!("show bad; if {} && ! cmp -s bad.out new.out; {REPRODUCED}", self.claims_all("true"))
        } else {
            format!("show bad; if {}; {REPRODUCED}", self.is_broken())
        };
        // Each pass has further options for strace, and its judgement.
        let mut passes = vec![(String::new(), judgement.clone())];
        match call {
            Some(Call { op: Op::Write { offset, len, .. }, path, .. }) if row.unsynced().is_none() => {
                self.cut_write(*offset, *len, &judgement);
                // Otherwise a lasting failure strikes a server's replies too.
                passes.insert(0, (self.only_calls_on(path), judgement));
                passes.truncate(if self.is_lasting(path) { 1 } else { 2 });
            }
            Some(Call { path, .. }) if kind == StepKind::Sync => {
                passes.push(self.sync_alone(path, judgement))
            }
            _ => {}
        }

        let failing = format!("-e trace={} -e inject={failure}", traced.join(","));
        for (only, judgement) in passes {
            self.line(&start);
            self.line(format!("  copy bad {}", self.original()));
            self.line(format!("  write bad {strace}{only} {failing}; status=$?"));
            self.line("  grep INJECTED trace > failed || break");
            self.line(format!("  {judgement}"));
            self.line(&end);
        }
    }

    /// Returns the options that have strace fail only the syncs of the finding's file, and the judgement of such a run.
    /// It counts the calls of each process apart, so a script's second `sync` never fails without its first.
    fn sync_alone(&self, path: &Text, judgement: String) -> (String, String) {
        let only = format!(r#"{} -P "$(pwd -P)"/bad.printed"#, self.only_calls_on(path));
        if self.row.unsynced().is_none() {
            return (only, judgement);
        }
        let is_last = r"grep -P '^\d+ +\w*sync' trace | tail -1 | grep -q INJECTED";
        (only, format!("if {} && {is_last}; {NOT_ON_DISK}", self.claims_all(PRINTS_LATER)))
    }

    fn only_calls_on(&self, path: &Text) -> String {
        format!(r#" -P "$(realpath -m bad/{}/{})""#, self.spec.target.quoted(), path.quoted())
    }

    /// Fills the disk in the middle of a write, at the edge of a block.
    fn cut_write(&mut self, offset: u64, len: u64, judgement: &str) {
        let room = (offset + len / 2).next_multiple_of(1024);
        if room < offset + len {
            self.line(format!("copy bad {}", self.original()));
            self.line(format!("write bad {}; status=$?", on_a_full_disk(&room.to_string())));
            self.line(judgement);
        }
    }

    /// Returns the words that count off the calls to fail: each in turn, or else those that create or resize a file.
    fn turns(&mut self, FailingStep { kind, after, lasting, .. }: FailingStep, names: &str) -> String {
        if names == calls::CREATE || names == calls::RESIZE {
            let strace = self.script.strace();
            self.line(format!("copy bad {}; write bad {strace} -e trace={names}", self.original()));
            let also = if lasting { "; print n \"+\"" } else { "" };
            return format!(
                r#"$(awk -F'(' '{{ n = ++made[$1] }} /O_CREAT|O_TRUNC|creat\(|truncate\(|fallocate\(/ && !had[n]++ {{ print n{also} }}' trace)"#
            );
        }
        let tries = after.saturating_add(if kind == StepKind::Close { OTHER_CLOSES } else { OTHER_CALLS });
        // A server may write again before a script can kill it, unless the failure lasts.
        let lasting = lasting || (kind == StepKind::Write && self.spec.server.is_some());
        // A lasting failure strikes other files too, which may stop the writer. So each call also fails alone.
        format!("{{1..{tries}}}{}", if lasting { "{,+}" } else { "" })
    }

    /// The condition under which a run has reported success. One that gives up on an item has not. One that
    /// acknowledges all has, whatever its exit code, if that was `too_much`.
    fn claims_all(&self, too_much: &str) -> String {
        match (self.acks_of("bad"), self.acks_of("new")) {
            (Some(bad), Some(new)) if self.spec.has_items() => {
                format!(
                    "(( $({bad} | wc -l) == $({new} | wc -l) )) && {{ (( status == 0 )) || {too_much}; }}"
                )
            }
            _ => "(( status == 0 ))".into(),
        }
    }

    /// The command that prints the trace's last change to a file or a folder, unless a sync follows that.
    fn is_left_unsynced(&self, path: &Text) -> String {
        let record = &self.job.record;
        let own_calls = || record.calls.iter().filter(|call| call.path == *path);
        let old = record.tree.find(path.as_path());
        let is_top = matches!(path.as_bytes(), b"" | b".");
        let is_folder = is_top
            || old.is_some_and(|entry| entry.kind == EntryKind::Folder)
            || own_calls().any(|call| matches!(call.op, Op::Make { kind: EntryKind::Folder, .. }));
        // strace spells other bytes its own way, and a temporary file has another name in each run.
        let is_plain =
            path.as_bytes().iter().all(|byte| byte.is_ascii_alphanumeric() || b"/.-_ ".contains(byte));
        let below = match old.is_some() || own_calls().next().is_some() {
            _ if is_top => String::new(),
            true if is_plain => format!(r"/\Q{path}\E"),
            _ => "/[^>]+".into(),
        };
        let place = format!(r"\(.*/bad/[^/>]+{below}>");
        let change = if is_folder {
            "rename|(un|sym)?link|mkdir|open.*O_CREAT".into()
        } else {
            format!(r"(p?write|copy_file|sendfile|splice)\w*{place}")
        };
        format!(
            r"grep -v ' = -1 ' trace | grep -P '^\d+ +({change}|f\w*sync{place}|sync)' | tail -1 | grep -vP '^\d+ +\w*sync'"
        )
    }

    /// Whether the path of the failing call is sure to be the same in each run. A temporary file's may not be.
    fn is_lasting(&self, path: &Text) -> bool {
        let is_known =
            self.job.record.tree.find(path.as_path()).is_some() || self.row.seen.file.as_ref() == Some(path);
        is_known && self.row.other_file().is_none()
    }
}
