//! A page for each cause, to send to those who maintain the writer.

use std::path::Path;

use scathe_engine::report::export::Export;
use scathe_engine::report::markdown::{Page, code};
use scathe_engine::report::script::{DIED, Script, calls, without_noise};
use scathe_engine::report::words::{counted, sentence};
use scathe_engine::report::{commands, escape, versions};
use scathe_evidence::durability::{Fault, Op, Outcome, StepKind};
use scathe_evidence::{EntryKind, Text};
use scathe_process::file_argument;

use super::calls::all_exposures;
use super::calls::moment;
use super::cause::Cause;
use super::remedy::hid_a_failure;
use super::{Durability, StateRow};

/// The script fails this many calls more than the case counts, since strace counts those outside the folder too.
const OTHER_CALLS: u32 = 200;
const OTHER_OPENS: u32 = 1000;

impl Durability<'_> {
    /// The lines on the programs, which all pages share.
    pub(super) fn versions(&self) -> Vec<String> {
        let mut programs = vec![("writer", &self.spec.writer)];
        programs.extend(self.spec.read.iter().map(|read| ("reader", read)));
        programs.extend(self.spec.server.iter().map(|server| ("server", &server.serve)));
        versions::lines(self.folder, &programs, &self.folder.plan().platform)
    }

    pub(super) fn issue(&self, cause: &Cause, versions: &[String], export: &Path) -> Page {
        let row = &cause.shown;
        let fault = match row.case.fault {
            Fault::Kill => "a kill",
            Fault::Io => "a failing call",
            Fault::Power => "a power cut",
        };
        let what = match row.seen.outcome {
            Outcome::Lost => "Acknowledged data is lost",
            Outcome::Unreadable => "The data is unreadable",
            Outcome::Crash => "A crash",
            _ => "The data is neither old nor new",
        };
        let mut page = Page::new(&format!("{what} after {fault}, in {}", code(self.spec.target.as_bytes())));
        let exposures = all_exposures(&cause.exposures);
        page.paragraph(&format!(
            "This cause left {}, from {exposures}. The simplest follows.",
            counted(cause.count(), "bad state")
        ));
        page.heading("Versions");
        page.list(versions);

        page.heading("The calls");
        page.paragraph(&sentence(&moment(&self.record, row)));
        let story = self.story(cause);
        let width = story.iter().map(|(_, step)| step.words.chars().count()).max().unwrap_or(0);
        let mut lines = Vec::new();
        for (fate, step) in story {
            lines.push(
                format!("{:>4}  {:width$}  {fate}", step.calls.start + 1, step.words).trim_end().into(),
            );
        }
        page.block("text", &lines);

        page.heading("What came back");
        let mut found = vec![format!("{:10}{}", "found", self.holding(row))];
        found.extend(self.details(row).into_iter().skip(1).map(|(label, text)| format!("{label:10}{text}")));
        page.block("text", &found);

        page.heading("The missing step");
        page.paragraph(&match &cause.remedy {
            Some(remedy) => sentence(remedy),
            None => "The record shows no one step that is sure to help.".into(),
        });

        page.heading("To reproduce it");
        if let Some(script) = self.script(row, export) {
            let state = if row.case.failing.is_none() {
                " It reads the folder that this fault leaves, which is under `cases`."
            } else {
                ""
            };
            page.paragraph(&format!(
                "Run this in the folder that holds `original`.{state} It exits 1 if the data is bad."
            ));
            page.block("bash", &script);
        } else {
            page.paragraph(
                "No short script can bring this about. With the evidence, this command runs it again:",
            );
            page.block("console", &[escape::line(commands::replay(self.folder, &row.case.id))]);
        }
        page
    }

    /// Returns a script that reads the old state, the new one and the bad one.
    fn script(&self, row: &StateRow, export: &Path) -> Option<Vec<String>> {
        let spec = &self.spec;
        let mut script = Script::new(self.folder, export);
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
        let exported = |parts: &[&Text]| Text::from(&Export::cell(parts)).quoted();
        let original = exported(&[&Text::from("original"), &spec.target]);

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
        script.line(format!("copy old {original}; show old"));
        script.line(format!("copy new {original}; write new || exit 2; show new"));
        let is_not_new = "! cmp -s bad.out new.out";
        let is_neither = format!("{is_not_new} && ! cmp -s bad.out old.out");
        let then = r#"then diff new.out bad.out | head; echo "Reproduced."; exit 1; fi"#;

        match row.case.failing {
            _ if row.killed_after().is_some() => return None,
            _ if row.seen.writer.as_ref().is_some_and(|writer| writer.unsynced.is_some()) => return None,
            None => {
                let state = exported(&[&Text::from("cases"), &Text::from(&row.case.id), &spec.target]);
                script.line(format!("copy bad {state}; show bad"));
                let is_acknowledged =
                    |item: &&Text| spec.commits.iter().any(|commit| commit.item.as_ref() == Some(item));
                let is_bad = match (row.seen.outcome, row.seen.item.as_ref().filter(is_acknowledged)) {
                    // A server that acknowledges from memory loses the item in the new state too.
                    (Outcome::Lost, Some(item)) => {
                        format!("{is_not_new} || ! grep -qwF -e {} bad.out", item.quoted())
                    }
                    (Outcome::Lost, None) => is_not_new.into(),
                    _ => is_neither,
                };
                script.line(format!("if {is_bad}; {then}"));
            }
            // strace leaves the data of a failed sync or close in the file, where the kernel may not.
            Some(failing) if matches!(failing.kind, StepKind::Sync | StepKind::Close) => return None,
            Some(failing) => {
                let is_bad = if row.seen.outcome == Outcome::Crash {
                    DIED.into()
                } else if hid_a_failure(row) {
                    // A writer that gives up on an item owes less.
                    let acks = spec.ack.as_ref().filter(|_| spec.has_items()).map(|ack| {
                        let count = format!("grep -acP -e {}", Text::from(ack).quoted());
                        format!(" && $({count} bad.printed) = $({count} new.printed)")
                    });
                    format!("[[ $status = 0{} ]] && {is_not_new}", acks.unwrap_or_default())
                } else if spec.commits.len() == 2 {
                    is_neither
                } else {
                    // Each acknowledged state is a good one too.
                    return None;
                };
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
                    script.line(format!("show bad; if {is_bad}; {then}"));
                }
                let made = match op {
                    Some(Op::Make { kind, .. }) => Some(kind),
                    _ => None,
                };
                let names = match failing.kind {
                    StepKind::Create if made == Some(&EntryKind::Folder) => calls::MKDIR,
                    StepKind::Create if matches!(made, Some(EntryKind::Link(_))) => calls::SYMLINK,
                    StepKind::Write => calls::WRITE,
                    StepKind::Link => calls::LINK,
                    StepKind::Create => calls::CREATE,
                    StepKind::Remove => calls::REMOVE,
                    StepKind::Resize => calls::RESIZE,
                    StepKind::SetMode => calls::CHMOD,
                    _ => calls::RENAME,
                };
                // A program opens many files before it creates one, and may need each of those after it.
                let is_open = matches!(failing.kind, StepKind::Create | StepKind::Resize);
                let tries = failing.after.saturating_add(if is_open { OTHER_OPENS } else { OTHER_CALLS });
                let lasting = if failing.lasting { "+" } else { "" };
                script.line(format!("for n in $(seq {}); do", tries));
                script.line(format!("  copy bad {original}"));
                script.line(format!("  write bad strace -f -o ../trace -e trace={names} -e inject={names}:error=ENOSPC:when=$n{lasting}; status=$?"));
                script.line("  grep -q INJECTED trace || break");
                script.line(format!("  show bad; if {is_bad}; {then}"));
                script.line("done");
            }
        }
        script.line(r#"echo "Not reproduced.""#);
        Some(script.finish())
    }
}
