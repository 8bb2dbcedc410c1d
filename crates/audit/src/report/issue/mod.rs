//! A page for each cause, to send to those who maintain the reader.

mod damage;
mod failing;
mod script;
mod server;

use std::path::Path;

use scathe_engine::Result;
use scathe_engine::report::export::Export;
use scathe_engine::report::markdown::{Page, code};
use scathe_engine::report::stderr::message_lines;
use scathe_engine::report::words::{number, sentence};
use scathe_engine::report::{escape, versions};
use scathe_evidence::Text;
use scathe_evidence::audit::{Blame, Fault, Outcome};

use super::analysis::Analysis;
use super::cause::{Findings, group_words, row_words};
use super::html::edits;
use super::rows::{CaseRow, StoredAudit, spec_of};
use crate::damaged::Damaged;
use crate::group::Place;

const MOST_STDERR_LINES: usize = 8;

/// What all pages of one export share.
pub struct Issues<'a> {
    analysis: &'a Analysis<'a>,
    files: &'a Damaged,
    export: &'a Path,
    versions: Vec<String>,
}

impl<'a> Issues<'a> {
    pub fn new(analysis: &'a Analysis<'a>, files: &'a Damaged, export: &'a Path) -> Self {
        let StoredAudit { folder, spec, .. } = analysis.audit;
        let mut programs = vec![("reader", &spec.reader)];
        programs.extend(spec.decoder.iter().map(|decoder| ("decoder", decoder)));
        programs.extend(spec.server.iter().map(|server| ("server", &server.serve)));
        let platform = analysis.control.as_ref().map_or(&folder.plan().platform, |control| &control.platform);
        Self { analysis, files, export, versions: versions::lines(folder, &programs, platform) }
    }

    pub fn page(&self, cause: &Findings) -> Result<Page> {
        let audit = self.analysis.audit;
        let row = &cause.smallest;
        let mut page = Page::new(&title(audit, cause));
        let not_fired = self.analysis.main().map_or(0, |(_, tally)| tally.all.not_fired);
        page.paragraph(&format!(
            "This happened for {} of {}, each a {} {}. The smallest of them follows.",
            number(cause.count),
            self.analysis.cases(self.analysis.summary.cases - not_fired),
            code(cause.group.outcome.name()),
            group_words(&cause.group)
        ));
        page.heading("Versions");
        page.list(&self.versions);
        page.heading("What was damaged");
        page.list(&self.damage(row));
        page.heading("What came back");
        self.answer(row, &mut page)?;
        page.heading("Why the file shows it");
        page.paragraph(&why(row));
        if let Some(remedy) = cause.remedy() {
            page.paragraph(&sentence(&remedy));
        }

        page.heading("To reproduce it");
        if let Some(script) = script::write(self, row)? {
            page.paragraph(
                "Run this in the folder that holds `original`. It exits 1 while the fault is there.",
            );
            page.block("bash", &script);
        } else {
            page.paragraph(
                "No short script can bring this about. With the evidence, this command runs it again:",
            );
            page.block("console", &[audit.replay_command(row)]);
        }
        Ok(page)
    }

    fn damage(&self, row: &CaseRow) -> Vec<String> {
        let audit = self.analysis.audit;
        let name = &audit.spec.target;
        let original = Export::cell(&[&Text::from("original"), name]);
        let mut lines =
            vec![format!("The undamaged input is {} ({}).", code(original), self.analysis.target_facts())];
        lines.push(format!("The fault is {}.", code(spec_of(&row.case))));
        if let Fault::Edits(steps) = &row.case.fault {
            let region = audit.region(row).map(|region| format!(" That is in its {}.", code(region)));
            lines.push(sentence(&edits(steps)) + &region.unwrap_or_default());
        }
        if row.case.leaves_files_whole() {
            lines.push("The input itself stays whole.".into());
        } else {
            let damaged = Export::cell(&[&Text::from("cases"), &Text::from(&row.case.id), name]);
            lines.push(format!("The result is {}.", code(damaged)));
        }
        lines
    }

    fn answer(&self, row: &CaseRow, page: &mut Page) -> Result<()> {
        let audit = self.analysis.audit;
        let mut facts = Vec::new();
        for (role, run) in [("reader", &row.seen.reader), ("decoder", &row.seen.decoder)] {
            if let Some(run) = run {
                facts.push(format!("The {role} ended with {}.", run.ending));
            }
        }
        facts.push(format!("The result: {}.", row_words(&row.seen, audit.baseline.content.len)));
        if self.analysis.is_intermittent {
            facts.push("That happens only in some runs.".into());
        }
        page.paragraph(&facts.join(" "));

        let mut shown = Vec::new();
        if let Some(contrast) = audit.contrast(row)? {
            shown.push(format!("output    {}", contrast.words));
            shown.push(format!("expected  {}{}", contrast.before, contrast.expected));
            shown.push(format!("got       {}{}", contrast.before, contrast.got));
        }
        let stderr = audit.stderr(row)?;
        shown.extend(
            message_lines(&stderr, 200).take(MOST_STDERR_LINES).map(|line| format!("stderr    {line}")),
        );
        if !shown.is_empty() {
            page.block("text", &shown);
        }
        Ok(())
    }
}

fn title(audit: &StoredAudit, cause: &Findings) -> String {
    let what = match cause.group.outcome {
        Outcome::SilentError => "Success with wrong data",
        Outcome::Crash => "A crash",
        Outcome::Hang => "A hang",
        _ if cause.smallest.seen.has_died() => "A panic or a crash",
        _ => "An unwanted answer",
    };
    let detail = match &cause.group.place {
        Place::Cause(cause) => escape::short(&cause.name, 80),
        _ => format!("after {}", code(cause.smallest.case.damage())),
    };
    format!("{what}: {detail}, in {}", code(audit.spec.target.as_bytes()))
}

/// Says how a reader could have known, and claims no more than the row does.
fn why(row: &CaseRow) -> String {
    let seen = &row.seen;
    let cause = seen.cause.as_ref().map(|cause| escape::short(&cause.name, 200)).unwrap_or_default();
    match (seen.outcome, seen.blame()) {
        (Outcome::SilentError, Some(Blame::Reader)) if row.case.leaves_files_whole() => {
            format!("The input is whole, and the reader was in a position to see the fault: {cause}.")
        }
        (Outcome::SilentError, Some(Blame::Reader)) => {
            format!("The damage can be seen without the original, so the reader could have refused it: {cause}.")
        }
        (Outcome::SilentError, Some(Blame::Format)) => {
            format!("It does not, so no reader could have noticed. This is a limit of the format: {cause}.")
        }
        (Outcome::SilentError, None) => {
            "That is not known: no check that fails on this file was found, and it may be a valid one. Before you send \
             this, see whether another reader refuses it, as `scathe audit --against` does."
                .into()
        }
(outcome, _) if matches!(outcome, Outcome::Crash | Outcome::Hang) || seen.has_died() => "It need not. Whatever the input, the reader should end with its data or with an error.".into(),
        _ => "This outcome is a finding only because `--fail-on` names it.".into(),
    }
}
