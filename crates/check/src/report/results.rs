//! A check, for the reports that cover every job.

use std::collections::BTreeMap;

use maud::Markup;
use scathe_engine::report::Headline;
use scathe_engine::report::escape::{line, short};
use scathe_engine::report::results::{Entries, Entry, Results, Setting, Severity, identity};
use scathe_evidence::check::{JOB, Outcome, Summary, Validator};
use scathe_evidence::{Result, Verdict};
use scathe_text::Message;
use serde_json::{Value, json};

use super::CheckReport;
use super::headline::{cause, notes, verdict};
use super::records::rows;
use crate::verdict;

impl Results for CheckReport<'_> {
    fn subject(&self) -> String {
        line(&self.spec.manifest)
    }

    fn setting(&self) -> Setting {
        // The list of cases names each file's content only by its place in `inputs/`.
        let inputs = BTreeMap::from([("the manifest's files".into(), identity(&self.folder.plan().inputs))]);
        match &self.spec.validator {
            Validator::Program { reader, .. } => Setting::of(inputs, reader),
            Validator::Endpoint(_) => {
                Setting { inputs, program: line(self.spec.validator.command_line()), build: None }
            }
        }
    }

    fn entries(&self) -> Result<Entries<'_>> {
        Ok(Box::new(rows(self.folder)?.map(move |row| {
            let row = row?;
            Ok(Entry {
                identity: match row.delivery {
                    None => identity(&(&row.name, row.content, row.expected)),
                    Some(delivery) => identity(&(&row.name, row.content, row.expected, delivery)),
                },
                id: line(&row.id),
                what: short(&row.name, 120),
                class: short(&row.target, 60),
                outcome: row.outcome.name(),
                severity: match row.outcome {
                    Outcome::Match => Severity::Fine,
                    outcome if verdict::is_finding(outcome) => Severity::Finding,
                    _ => Severity::Unjudged,
                },
                explain: Box::new(move || Ok(row.fields(self.folder))),
            })
        })))
    }

    fn is_inconclusive(&self) -> Result<bool> {
        Ok(self.folder.summary::<Summary>()?.verdict == Verdict::Unknown)
    }

    fn headline(&self) -> Result<Headline> {
        let summary: Summary = self.folder.summary()?;
        let subject = format!("{}, checked by {}", self.subject(), self.setting().program);
        let mut headline = Headline::new(JOB, subject, summary.verdict, verdict(&summary));
        headline.cause = cause(self.folder)?.map(Message::from);
        headline.advise(notes(self.folder, &self.spec, &summary)?);
        Ok(headline)
    }

    fn recount(&self) -> Result<Value> {
        Ok(json!(verdict::summarize(self.folder)?))
    }

    fn html(&self) -> Result<Markup> {
        super::html::section(self)
    }
}
