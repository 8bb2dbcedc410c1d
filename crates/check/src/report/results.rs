//! A check, for the reports that cover every job.

use std::collections::BTreeMap;

use maud::Markup;
use scathe_engine::report::escape::{line, short};
use scathe_engine::report::results::{Entries, Entry, Fields, Results, Setting, Severity, identity};
use scathe_engine::report::words::counted;
use scathe_engine::report::{Headline, commands};
use scathe_evidence::check::{JOB, Outcome, Spec, Summary, Validator};
use scathe_evidence::{Folder, Result, Verdict};
use scathe_text::Message;
use serde_json::{Value, json};

use super::headline::{cause, notes, verdict};
use super::records::{Row, rows};
use crate::verdict;

pub struct Check<'a> {
    pub folder: &'a Folder,
    pub spec: Spec,
}

impl<'a> Check<'a> {
    pub fn open(folder: &'a Folder) -> Result<Self> {
        Ok(Self { folder, spec: folder.spec()? })
    }

    pub fn explain(&self, row: &Row) -> Fields {
        let file = [short(&row.name, 120), short(&row.format, 40), counted(row.content.bytes, "byte")];
        let ending = row.ending_words().unwrap_or_default();
        let answer = [&ending, row.message.trim()];
        let answer: Vec<_> = answer.into_iter().filter(|part| !part.is_empty()).collect();
        let fields = [
            ("file", file.join(", ")),
            ("sent as", short(row.sent_as.as_deref().unwrap_or_default(), 120)),
            ("declared", short(row.content_type.as_deref().unwrap_or_default(), 120)),
            ("damage", short(row.damage_words().join(" "), 400)),
            ("expected", expectation(row)),
            ("because", short(&row.detail, 400)),
            ("answer", short(answer.join(": "), 400)),
            ("stored", short(row.stored_words().unwrap_or_default(), 400)),
            ("replay", line(commands::replay(self.folder, &row.id))),
        ];
        fields.into_iter().filter(|(_, text)| !text.is_empty()).collect()
    }
}

/// Such as `reject (size_limit)`.
pub fn expectation(row: &Row) -> String {
    match row.reason.as_str() {
        "" | "none" => row.expected.name().into(),
        reason => format!("{} ({})", row.expected.name(), short(reason, 40)),
    }
}

impl Results for Check<'_> {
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
                identity: identity(&(&row.name, row.content, row.expected)),
                id: line(&row.id),
                what: short(&row.name, 120),
                class: short(&row.target, 60),
                outcome: row.outcome.name(),
                severity: match row.outcome {
                    Outcome::Match => Severity::Fine,
                    outcome if verdict::is_finding(outcome) => Severity::Finding,
                    _ => Severity::Unjudged,
                },
                explain: Box::new(move || Ok(self.explain(&row))),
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
