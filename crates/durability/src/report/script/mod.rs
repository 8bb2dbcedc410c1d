//! The script that reproduces a finding without scathe. It reads a `bad` state, and good ones to compare that with.

mod failing;
mod kill;

use std::collections::BTreeSet;
use std::path::Path;

use scathe_engine::report::export::{COMMITS, Export};
use scathe_engine::report::script::{Script, without_noise};
use scathe_evidence::Text;
use scathe_evidence::durability::{Fault, Found, Layout, Op, Outcome, Spec};
use scathe_process::file_argument;

use super::{Durability, StateRow};
use crate::outcome::reported;

/// A script strikes this many calls more than the case counts, since strace counts those outside the folder too.
const OTHER_CALLS: u32 = 200;

const REPRODUCED: &str = r#"then diff new.out bad.out | head; echo "Reproduced."; exit 1; fi"#;

/// A finished script.
pub struct Reproduction {
    pub lines: Vec<String>,
    /// Whether it reads the exported state, since it cannot bring that about.
    pub reads_stored_state: bool,
    /// The commits whose states it needs in the export.
    pub commits: BTreeSet<usize>,
}

/// A script under way.
struct Draft<'a> {
    job: &'a Durability<'a>,
    spec: &'a Spec,
    row: &'a StateRow,
    script: Script,
    commits: BTreeSet<usize>,
}

impl Durability<'_> {
    /// Returns the script of a finding, if there can be one. `is_stored` says whether the export has its state.
    pub(super) fn script(&self, row: &StateRow, is_stored: bool, export: &Path) -> Option<Reproduction> {
        let script = Script::new(self.folder, export).with_absolute_paths();
        let mut draft = Draft { job: self, spec: &self.spec, row, script, commits: BTreeSet::new() };
        let reads_stored_state = self.needs_stored_state(row);
        if (reads_stored_state && !is_stored) || row.is_killed_at_a_line() {
            return None;
        }
        draft.define_reading()?;
        if reads_stored_state {
            draft.read_stored_state();
        } else {
            draft.define_writing()?;
            match row.case.failing {
                Some(failing) => draft.fail_calls(failing),
                None => draft.kill(),
            }
        }
        draft.script.line(r#"echo "Not reproduced.""#);
        Some(Reproduction { lines: draft.script.finish(), reads_stored_state, commits: draft.commits })
    }

    /// No script can cut the power, stop at a store to a map, or have the kernel drop what it could not sync.
    pub(super) fn needs_stored_state(&self, row: &StateRow) -> bool {
        let is_mapped =
            self.record.calls.iter().any(|call| matches!(call.op, Op::Write { mapped: true, .. }));
        match row.case.fault {
            Fault::Io => failing::is_lost_in_kernel(row),
            Fault::Kill => row.case.recovery.is_some() || is_mapped,
            Fault::Power => true,
        }
    }
}

impl Draft<'_> {
    fn line(&mut self, line: impl Into<String>) {
        self.script.line(line);
    }

    /// The quoted path of the writer's folder, below some folders of the export.
    fn exported(&self, folders: &[&str]) -> String {
        let folders: Vec<_> = folders.iter().map(Text::from).collect();
        let parts: Vec<_> = folders.iter().chain([&self.spec.target]).collect();
        Text::from(&Export::cell(&parts)).quoted()
    }

    fn original(&self) -> String {
        self.exported(&["original"])
    }

    /// Returns the commands that run a program, with the server if there is one. The tracer is then the server's.
    fn commands(
        &mut self,
        program: &scathe_evidence::Reader,
        timeout: &str,
        tracer: &str,
    ) -> Option<(String, bool)> {
        let folder = Text(file_argument(&self.spec.target.0));
        let call = match &self.spec.server {
            Some(server) => self.script.call_served((server, tracer), (program, timeout), &folder),
            None => self.script.call(program, &folder, &format!("{timeout}{tracer}")),
        }?;
        let before: String = call.before.iter().map(|line| format!("{line}; ")).collect();
        Some((before + &call.command, call.out.is_some()))
    }

    /// Defines `copy STATE FROM` and `show STATE`.
    fn define_reading(&mut self) -> Option<()> {
        let spec = self.spec;
        let name = spec.target.quoted();
        let in_order = match spec.layout {
            Layout::Lines if spec.has_items() => " | sort",
            Layout::Pairs => " | paste - - | sort",
            _ => "",
        };
        let reading = match (&spec.read, &self.row.seen.file) {
            (Some(read), _) => {
                let limits = self.job.first_control().ok()??.limits;
                let timeout = format!("timeout {} ", limits.timeout_ms.div_ceil(1000));
                let (reader, _) =
                    self.commands(read, &timeout, "").filter(|(_, writes_a_file)| !writes_a_file)?;
                reader + &without_noise(&spec.ignore) + in_order
            }
            (None, Some(file)) => format!(
                r#"path=./{name}/{}; {{ [[ -d $path ]] || cat "$path"; }} && stat -c %a "$path""#,
                file.quoted()
            ),
            (None, None) => format!("find ./{name} -type f -exec sha256sum {{}} + | sort"),
        };
        self.line("set -o pipefail");
        self.line(format!(
            r#"copy() {{ remove "$1"; mkdir "$1"; cp -a "$here/$2" "$1"/{name} || exit 2; }}"#
        ));
        self.line(format!(r#"show() ( enter "$1"; {reading}; echo "exit $?" ) > "$1".out"#));
        Some(())
    }

    /// Defines `write STATE [TRACER]`, and reads the states before and after a run in which nothing fails.
    fn define_writing(&mut self) -> Option<()> {
        let (writer, _) = self.commands(&self.spec.writer, "", r#""${@:2}" "#)?;
        self.line(format!(r#"write() ( enter "$1"; {writer} ) > "$1".printed"#));
        self.show_commit("old", 0);
        self.line(format!("copy new {}; write new || exit 2; show new", self.original()));
        Some(())
    }

    /// Reads the exported state of a commit, or of the last one if there are fewer.
    fn show_commit(&mut self, state: &str, commit: usize) {
        let commit = commit.min(self.spec.commits.len() - 1);
        let from = if commit == 0 {
            self.original()
        } else {
            self.commits.insert(commit);
            self.exported(&[COMMITS, &commit.to_string()])
        };
        self.line(format!("copy {state} {from}; show {state}"));
    }

    /// The last commit that the writer had acknowledged when the fault struck.
    fn acknowledged(&self) -> usize {
        let commits = &self.spec.commits;
        match &self.row.seen.writer {
            Some(writer) => commits[..commits.len() - 1]
                .iter()
                .rposition(|commit| commit.lines <= writer.lines)
                .unwrap_or(0),
            None => reported(commits, self.job.record.first_crash(&self.row.case)),
        }
    }

    fn read_stored_state(&mut self) {
        let acknowledged = self.acknowledged();
        self.show_commit("old", acknowledged);
        self.show_commit("new", acknowledged + 1);
        self.line(r#"grep -q 'exit 0$' old.out new.out || { echo "The reader fails on the good states."; exit 2; }"#);
        self.line(format!("copy bad {}; show bad", self.exported(&["cases", &self.row.case.id])));
        let mut is_bad = is_neither("old", "new");
        if let Some(lacking) = self.lost_item().or_else(|| self.removed_data()) {
            is_bad += &format!(" || ! grep -qwF -e {lacking} bad.out");
        } else if self.may_be_in_memory() && acknowledged > 0 {
            self.show_commit("first", 0);
            is_bad += " || cmp -s bad.out first.out";
        }
        self.line(format!("if {is_bad}; {REPRODUCED}"));
    }

    /// Whether what was lost may be in no state at all, not even in that of its acknowledgement.
    fn may_be_in_memory(&self) -> bool {
        self.row.seen.outcome == Outcome::Lost && (self.spec.server.is_some() || self.spec.has_items())
    }

    /// The quoted name of the acknowledged item that the state lacks.
    fn lost_item(&self) -> Option<String> {
        let item = self.row.seen.item.as_ref()?;
        let is_acknowledged = self.spec.commits.iter().any(|commit| commit.item.as_ref() == Some(item));
        (self.row.seen.found == Found::Lacking && self.row.seen.outcome == Outcome::Lost && is_acknowledged)
            .then(|| item.quoted())
    }

    /// The quoted line of old data that the state lacks, if the writer removes that when nothing fails too.
    fn removed_data(&self) -> Option<String> {
        let removed = self.job.first_control().ok()??.removed_line?;
        let seen = &self.row.seen;
        (seen.found == Found::Gone && seen.item.as_ref() == Some(&removed)).then(|| removed.quoted())
    }

    /// The command that lists the acknowledgements of the run that left a state.
    fn acks_of(&self, state: &str) -> Option<String> {
        Some(format!("grep -aoP -e {} {state}.printed", Text::from(self.spec.ack.as_ref()?).quoted()))
    }

    /// Returns the condition under which a run that was cut short has left a bad state. Adds the lines that this needs.
    fn is_broken(&mut self) -> String {
        if let Some(item) = self.lost_item() {
            return format!("grep -qwF -e {item} bad.printed && ! grep -qwF -e {item} bad.out");
        } else if let Some(line) = self.removed_data() {
            return format!("! grep -qwF -e {line} bad.out");
        }
        let (Some(acks), Some(all_acks)) = (self.acks_of("bad"), self.acks_of("new")) else {
            // A server may have lost it in the new state too.
            let is_undone = " || { (( status == 0 )) && cmp -s bad.out old.out; }";
            return is_neither("old", "new") + if self.may_be_in_memory() { is_undone } else { "" };
        };
        let items = self.spec.commits.iter().flat_map(|commit| &commit.item);
        let writer = self.row.seen.writer.as_ref();
        if writer.is_some_and(|writer| items.zip(&writer.items).any(|(due, acked)| due != acked)) {
            // No commit has this choice of items. So the state has a line too many, or lacks one that never changes.
            return "grep -qvxFf <(cat old.out new.out) bad.out || grep -xFf old.out new.out | grep -vxFf bad.out".into();
        }

        // Each acknowledged state is a good one, so only runs that end where the finding did are judged.
        let (last, acknowledged) = (self.spec.commits.len() - 1, self.acknowledged());
        self.show_commit("last", last);
        self.line(r#"cmp -s new.out last.out || { echo "Its results cannot be compared."; exit 2; }"#);
        let count = acknowledged.min(last - 1);
        let mut ends_there = format!("(( $({acks} | wc -l) == {count} ))");
        if acknowledged == last {
            ends_there += " && (( status == 0 ))";
        } else if writer.is_some() && self.spec.has_items() {
            ends_there = format!("cmp -s <({acks}) <({all_acks} | head -n {count})");
        }
        if self.may_be_in_memory() && writer.is_none() {
            self.line(format!("copy found {}; show found", self.exported(&["cases", &self.row.case.id])));
            return format!("{ends_there} && cmp -s bad.out found.out");
        }
        self.show_commit("before", acknowledged);
        self.show_commit("after", acknowledged + 1);
        format!("{ends_there} && {}", is_neither("before", "after"))
    }
}

fn is_neither(one: &str, other: &str) -> String {
    format!("! cmp -s bad.out {one}.out && ! cmp -s bad.out {other}.out")
}
