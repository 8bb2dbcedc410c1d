//! A mutation audit, for the reports that cover every job.

use std::collections::BTreeMap;
use std::sync::Arc;

use maud::Markup;
use scathe_engine::report::escape::line;
use scathe_engine::report::results::{Entries, Entry, Fields, Results, Setting, Severity, identity};
use scathe_engine::report::words::clipped;
use scathe_engine::report::{Headline, commands};
use scathe_evidence::mutate::{Case, Observation, Outcome, Record, Summary, input};
use scathe_evidence::{Result, Verdict};
use serde_json::{Value, json};

use super::digest::{Digest, is_plain_catch, reasons};
use super::{Excerpt, MutateReport};

/// One case, with its record and what was seen.
pub struct JudgedCase {
    pub record: Arc<Record>,
    index: usize,
    pub seen: Observation,
}

impl JudgedCase {
    pub fn case(&self) -> &Case {
        &self.record.cases[self.index]
    }
}

impl MutateReport<'_> {
    /// The rows in plan order, as an iterator so that two runs can be read side by side.
    pub fn rows(&self) -> Result<impl Iterator<Item = Result<JudgedCase>>> {
        let mut cases = crate::plan::cases(self.folder)?;
        let mut observations = self.folder.observations::<Observation>()?;
        let exposed = self.folder.exposed_secrets();
        let mut next = move || match (cases.next().transpose()?, observations.next().transpose()?) {
            (None, None) => Ok(None),
            (Some((record, index)), Some((_, seen))) if seen.id == record.case_id(&record.cases[index]) => {
                Ok(Some(JudgedCase { record, index, seen: super::masked(seen, &exposed) }))
            }
            _ => Err(scathe_engine::report::foreign_rows(self.folder)),
        };
        Ok(std::iter::from_fn(move || next().transpose()))
    }

    pub fn is_finding(&self, row: &JudgedCase) -> bool {
        self.spec.fail_on.contains(&row.seen.judged.outcome)
    }

    fn explain(&self, row: &JudgedCase) -> Fields {
        let variant = row.record.variant(row.case()).unwrap_or_default();
        let Excerpt { before, after } = Excerpt::of(&row.record.text, &variant);
        let mut fields = vec![("baseline", line(before)), ("variant", line(after))];
        fields.extend(row.seen.target(row.case()).map(|target| ("expected", line(target.to_string()))));
        if let Some(answer) = &row.seen.judged.answer {
            let words = format!("{} {}", answer.status.name(), reasons(answer));
            fields.push(("got", clipped(&line(words.trim_end()), 400)));
        }
        if let Some([right, own]) = &row.seen.judged.values {
            fields.extend([("came out", line(own)), ("and not", line(right))]);
        }
        fields.push(("replay", line(commands::replay(self.folder, &row.seen.id))));
        fields
    }
}

impl Results for MutateReport<'_> {
    fn subject(&self) -> String {
        format!("profile {}", line(&self.spec.profile))
    }

    fn setting(&self) -> Setting {
        let hash = |name: &str| self.folder.plan().inputs.get(name).map(|file| file.sha256);
        let inputs = BTreeMap::from_iter(
            hash(input::CORPUS).map(|hash| ("the responses or their faults".into(), hash)),
        );
        match &self.spec.reader {
            Some(reader) => Setting::of(inputs, reader),
            None => Setting { inputs, program: self.subject(), build: hash(input::PROFILE) },
        }
    }

    fn entries(&self) -> Result<Entries<'_>> {
        Ok(Box::new(self.rows()?.map(move |row| {
            let row = row?;
            let case = row.case();
            let outcome = row.seen.judged.outcome;
            // A record's id may be its line number, which moves when another record is added.
            let given = (&row.record.text, &row.record.state, &case.operator, &case.pointer, &case.edits);
            Ok(Entry {
                identity: identity(&(given, case.lane)),
                id: line(&row.seen.id),
                what: line(format!("{} at {}", case.operator, case.path)),
                class: line(format!("{}.{}", row.seen.lane(case).name(), case.operator)),
                outcome: outcome.name(),
                severity: match outcome {
                    _ if self.is_finding(&row) => Severity::Finding,
                    Outcome::Detected | Outcome::Preserved | Outcome::Rejected | Outcome::Repaired => {
                        Severity::Fine
                    }
                    // An exit code is all that some validators can give.
                    _ if row.seen.judged.answer.as_ref().is_some_and(is_plain_catch) => Severity::Fine,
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
        Ok(self.headline_of(&Digest::read(self.folder)?))
    }

    fn recount(&self) -> Result<Value> {
        Ok(json!(crate::verdict::summarize(self.folder)?))
    }

    fn html(&self) -> Result<Markup> {
        super::html::section(self)
    }
}
