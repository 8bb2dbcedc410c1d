//! The script that reproduces a finding without scathe. It reads the `old` state, the `new` one and a `bad` one.

use std::path::Path;

use scathe_engine::report::export::Export;
use scathe_engine::report::script::{DIED, Script, calls, without_noise};
use scathe_evidence::durability::{FailingStep, Fault, Found, Op, Outcome, StepKind};
use scathe_evidence::{EntryKind, Text};
use scathe_process::file_argument;

use super::remedy::hid_a_failure;
use super::{Durability, StateRow};
use crate::outcome::reported;

/// The script strikes this many calls more than the case counts, since strace counts those outside the folder too.
const OTHER_CALLS: u32 = 200;
const OTHER_OPENS: u32 = 1000;

const IS_NOT_NEW: &str = "! cmp -s bad.out new.out";
const IS_NEITHER: &str = "! cmp -s bad.out new.out && ! cmp -s bad.out old.out";
const REPRODUCED: &str = r#"then diff new.out bad.out | head; echo "Reproduced."; exit 1; fi"#;

/// Reads the trace of a writer that is stopped after each call, and kills all of it at stop `$n`. strace itself would
/// count the calls of each process apart, and kill only that one.
const KILLER: &str = r#"killer='while read -r pid call; do case $call in
  "--- SIGSTOP"*) [ $((n -= changes)) = 0 ] && kill -9 0; kill -CONT $pid;;
  *O_RDONLY*) changes=0;;
  [a-z]*) changes=1;;
esac; done'"#;
/// Calls that copy are left out, since a signal would make them start again for ever.
const CHANGING_CALLS: &str = "'/^(open|openat|creat|p?write.*|f?truncate|fallocate|(re|un|sym)?(name|link)(at2?)?|(mk|rm)dir(at)?|f?chmod(at)?)$'";

/// Whether the close that strace failed was that of a file which had been opened for writing.
const CLOSED_WRITTEN_FILE: &str =
    r"grep -oP 'O_(WRONLY|RDWR).* = \d+\K<.*/bad/.*>' trace | grep -qFf - <(grep INJECTED trace)";

impl Durability<'_> {
    /// Returns the script's lines, unless the finding needs what only scathe provides, such as a second fault.
    pub(super) fn script(&self, row: &StateRow, export: &Path) -> Option<Vec<String>> {
        if row.killed_after().is_some()
            || row.seen.writer.as_ref().is_some_and(|writer| writer.unsynced.is_some())
        {
            return None;
        }
        let mut script = Script::new(self.folder, export);
        self.define_steps(&mut script, row)?;
        let original = self.exported(&["original"]);
        script.line(format!("copy old {original}; show old"));
        script.line(format!("copy new {original}; write new || exit 2; show new"));

        if let Some(failing) = row.case.failing {
            self.fail_calls(&mut script, row, failing)?;
        } else if self.reads_stored_state(row) {
            script.line(format!("copy bad {}; show bad", self.exported(&["cases", &row.case.id])));
            script.line(format!("if {}; {REPRODUCED}", self.is_bad_state(row)));
        } else {
            self.kill(&mut script, row);
        }
        script.line(r#"echo "Not reproduced.""#);
        Some(script.finish())
    }

    /// Whether the script cannot bring a state about, and so reads the exported one. It cannot cut the power, stop at
    /// a store to a map, or hold a server back for its client.
    pub(super) fn reads_stored_state(&self, StateRow { case, .. }: &StateRow) -> bool {
        let is_mapped =
            self.record.calls.iter().any(|call| matches!(call.op, Op::Write { mapped: true, .. }));
        let can_kill = case.recovery.is_none() && self.spec.server.is_none() && !is_mapped;
        case.failing.is_none() && !(case.fault == Fault::Kill && can_kill)
    }

    /// Kills the writer after each call in turn.
    fn kill(&self, script: &mut Script, row: &StateRow) {
        let is_bad = if let Some(item) = self.lost_item(row) {
            format!("grep -qwF -e {item} bad.printed && ! grep -qwF -e {item} bad.out")
        } else if let Some(acks) = self.acks_in("bad") {
            // Many states are good ones here, so the one that was found is looked for.
            script.line(format!("copy again {}; write again; show again", self.exported(&["original"])));
            script.line(r#"cmp -s new.out again.out || { echo "Its results cannot be compared."; exit 2; }"#);
            script.line(format!("copy found {}; show found", self.exported(&["cases", &row.case.id])));
            let due =
                if row.seen.outcome == Outcome::Lost { reported(&self.spec.commits, &row.case) } else { 0 };
            format!("cmp -s bad.out found.out && (( {acks} >= {} ))", due.min(self.spec.commits.len() - 2))
        } else {
            IS_NEITHER.into()
        };
        script.require_strace();
        script.line(KILLER);
        script.line(format!("calls={CHANGING_CALLS}"));
        script.line(format!("for n in $(seq {}); do", row.case.at.saturating_add(OTHER_CALLS)));
        script.line(format!("  copy bad {}", self.exported(&["original"])));
        script.line(r#"  write bad setsid -w strace -f -o "|n=$n; $killer" -e trace="$calls" -e inject="$calls":signal=STOP 2> /dev/null; status=$?"#);
        script.line(format!("  show bad; if {is_bad}; {REPRODUCED}"));
        script.line("  (( status )) || break");
        script.line("done");
    }

    /// The quoted name of the acknowledged item that a state lacks.
    fn lost_item(&self, StateRow { seen, .. }: &StateRow) -> Option<String> {
        let item = seen.item.as_ref()?;
        let is_acknowledged = self.spec.commits.iter().any(|commit| commit.item.as_ref() == Some(item));
        (seen.outcome == Outcome::Lost && is_acknowledged).then(|| item.quoted())
    }

    /// The words that count the acknowledgements of the run that left a state.
    fn acks_in(&self, state: &str) -> Option<String> {
        let pattern = Text::from(self.spec.ack.as_ref()?).quoted();
        Some(format!("$(grep -acP -e {pattern} {state}.printed)"))
    }

    /// The quoted path of the writer's folder, below some folders of the export.
    fn exported(&self, folders: &[&str]) -> String {
        let folders: Vec<_> = folders.iter().map(Text::from).collect();
        let parts: Vec<_> = folders.iter().chain([&self.spec.target]).collect();
        Text::from(&Export::cell(&parts)).quoted()
    }

    /// Defines `copy STATE FROM`, `write STATE [TRACER]` and `show STATE`.
    fn define_steps(&self, script: &mut Script, row: &StateRow) -> Option<()> {
        let spec = &self.spec;
        let folder = Text(file_argument(&spec.target.0));
        // The calls that fail are the server's, if there is one.
        let mut call = |program, tracer| match &spec.server {
            Some(server) => script.call_served((server, tracer), (program, ""), &folder),
            None => script.call(program, &folder, tracer),
        };
        let writer = call(&spec.writer, r#""${@:2}" "#)?;
        let reader = spec.read.as_ref().and_then(|read| call(read, ""));
        let name = spec.target.quoted();
        let in_order = if spec.has_items() { " | sort" } else { "" };
        let (before, reading) = match (reader, &row.seen.file) {
            (Some(reader), _) if reader.out.is_some() => return None,
            (Some(reader), _) => (reader.before, reader.command + &without_noise(&spec.ignore) + in_order),
            (None, Some(file)) => (
                Vec::new(),
                format!(
                    "path=./{name}/{}; {{ [[ -d $path ]] || cat \"$path\"; }} && stat -c %a \"$path\"",
                    file.quoted()
                ),
            ),
            (None, None) => (Vec::new(), format!("find ./{name} -type f -exec sha256sum {{}} + | sort")),
        };
        let within = |before: &[String]| before.iter().map(|line| format!("{line}; ")).collect::<String>();

        script.line("set -o pipefail");
        script.line(format!(
            r#"copy() {{ remove "$1"; mkdir "$1"; cp -a "$here/$2" "$1"/{name} || exit 2; }}"#
        ));
        script.line(format!(
            r#"write() ( cd "$1" || exit 2; {}{} ) > "$1".printed"#,
            within(&writer.before),
            writer.command
        ));
        script.line(format!(
            r#"show() ( cd "$1" || exit 2; {}{reading}; echo "exit $?" ) > "$1".out"#,
            within(&before)
        ));
        Some(())
    }

    /// The condition under which the stored state shows its finding.
    fn is_bad_state(&self, row: &StateRow) -> String {
        // A server that acknowledges from memory loses the item in the new state too.
        if let Some(item) = self.lost_item(row) {
            return format!("{IS_NOT_NEW} || ! grep -qwF -e {item} bad.out");
        }
        match (row.seen.outcome, row.seen.found, &row.seen.item) {
            (Outcome::Lost, ..) => IS_NOT_NEW.into(),
            // A writer may remove old data in the new state too.
            (_, Found::Gone, Some(old)) => format!("{IS_NEITHER} || ! grep -qwF -e {} bad.out", old.quoted()),
            _ => IS_NEITHER.into(),
        }
    }

    /// The condition under which a run with a failing call shows its finding.
    fn is_bad_run(&self, row: &StateRow, kind: StepKind) -> Option<String> {
        let spec = &self.spec;
        // A writer that gives up on an item owes less.
        let claims_all = match (self.acks_in("bad"), self.acks_in("new")) {
            (Some(bad), Some(new)) if spec.has_items() => format!("[[ $status = 0 && {bad} = {new} ]]"),
            _ => "[[ $status = 0 ]]".into(),
        };
        match kind {
            _ if row.seen.outcome == Outcome::Crash => Some(DIED.into()),
            // These lose data only where the kernel does, and strace leaves it in the file.
            StepKind::Sync | StepKind::Close if !hid_a_failure(row) => None,
            StepKind::Sync => Some(claims_all),
            StepKind::Close => Some(format!("{claims_all} && {CLOSED_WRITTEN_FILE}")),
            _ if hid_a_failure(row) => Some(format!("{claims_all} && {IS_NOT_NEW}")),
            // With more commits, each acknowledged state is a good one too.
            _ => (spec.commits.len() == 2).then(|| IS_NEITHER.into()),
        }
    }

    /// The path of the failing call, if that is sure to be the same in each run. A temporary file's may not be.
    fn lasting_path(&self, row: &StateRow) -> Option<&Text> {
        let path = &self.record.calls.get(row.case.at as usize)?.path;
        let is_lasting =
            self.record.tree.find(path.as_path()).is_some() || row.seen.file.as_ref() == Some(path);
        (is_lasting && row.other_file().is_none()).then_some(path)
    }

    /// Fails each call of the case's sort in turn.
    fn fail_calls(&self, script: &mut Script, row: &StateRow, failing: FailingStep) -> Option<()> {
        let is_bad = self.is_bad_run(row, failing.kind)?;
        let original = self.exported(&["original"]);
        let op = self.record.calls.get(row.case.at as usize).map(|call| &call.op);
        // strace cannot cut a write short, and a limit on the size of files can.
        if let Some(&Op::Write { offset, len, .. }) = op
            && let kib = (offset + len / 2).div_ceil(1024)
            && kib * 1024 < offset + len
        {
            script.line(format!("copy bad {original}"));
            script.line(format!(
                r#"write bad bash -c 'trap "" XFSZ; ulimit -f {kib}; exec "$@"' -; status=$?"#
            ));
            script.line(format!("show bad; if {is_bad}; {REPRODUCED}"));
        }

        let names = match (failing.kind, op) {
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
        };
        let is_flush = matches!(failing.kind, StepKind::Sync | StepKind::Close);
        let error = if is_flush { "EIO" } else { "ENOSPC" };
        let opens =
            if failing.kind == StepKind::Close { format!(",{}", calls::CREATE) } else { String::new() };
        // A program opens many files before it creates one, and may need each of those after it.
        let is_open = matches!(failing.kind, StepKind::Create | StepKind::Resize | StepKind::Close);
        let tries = failing.after.saturating_add(if is_open { OTHER_OPENS } else { OTHER_CALLS });
        // A lasting failure strikes other files too, which may stop the writer. So each call also fails alone.
        let lasting = if failing.lasting { "{,+}" } else { "" };
        let mut strace = script.strace().to_owned();
        if failing.kind == StepKind::Write
            && let Some(path) = self.lasting_path(row)
        {
            strace += &format!(r#" -P "$(pwd -P)"/bad/{}/{}"#, self.spec.target.quoted(), path.quoted());
        }
        script.line(format!("for n in {{1..{tries}}}{lasting}; do"));
        script.line(format!("  copy bad {original}"));
        script.line(format!(
            "  write bad {strace} -e trace={names}{opens} -e inject={names}:error={error}:when=$n; status=$?"
        ));
        script.line("  grep INJECTED trace > failed || break");
        if is_flush && row.seen.outcome != Outcome::Crash {
            script.line(format!(
                r#"  if {is_bad}; then cat failed; echo "Reproduced: success, though the data may not be on the disk."; exit 1; fi"#
            ));
        } else {
            script.line(format!("  show bad; if {is_bad}; {REPRODUCED}"));
        }
        script.line("done");
        Some(())
    }
}
