//! A page for each cause, to send to those who maintain the writer.

use scathe_engine::report::markdown::{Page, code};
use scathe_engine::report::words::{counted, sentence};
use scathe_engine::report::{commands, escape, versions};
use scathe_evidence::durability::{Fault, Outcome};

use super::Durability;
use super::calls::{all_exposures, moment};
use super::cause::Cause;
use super::script::Reproduction;

impl Durability<'_> {
    /// The lines on the programs, which all pages share.
    pub(super) fn versions(&self) -> Vec<String> {
        let mut programs = vec![("writer", &self.spec.writer)];
        programs.extend(self.spec.read.iter().map(|read| ("reader", read)));
        programs.extend(self.spec.server.iter().map(|server| ("server", &server.serve)));
        versions::lines(self.folder, &programs, &self.folder.plan().platform)
    }

    pub(super) fn issue(&self, cause: &Cause, versions: &[String], script: Option<&Reproduction>) -> Page {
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
        if let Some(script) = script {
            let state = if script.reads_stored_state {
                " It reads the folder that this fault left in this version, which is under `cases`."
            } else {
                ""
            };
            page.paragraph(&format!(
                "Run this in the folder that holds `original`.{state} It exits 1 if it meets the fault."
            ));
            page.block("bash", &script.lines);
        } else {
            page.paragraph(
                "No short script can bring this about. With the evidence, this command runs it again:",
            );
            page.block("console", &[escape::line(commands::replay(self.folder, &row.case.id))]);
        }
        page
    }
}
