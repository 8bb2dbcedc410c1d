//! A run, for the reports that cover every job.

use std::collections::BTreeMap;
use std::ops::Range;

use maud::Markup;
use scathe_engine::report::results::{Entries, Entry, Fields, Results, Setting, Severity, identity};
use scathe_engine::report::words::counted;
use scathe_engine::report::{Headline, commands, escape};
use scathe_evidence::durability::{Found, Outcome, Summary, input};
use scathe_evidence::{Result, Sha256, Verdict};
use serde_json::{Value, json};

use super::calls::{call_words, moment};
use super::remedy::{Blame, Diagnosis};
use super::text::last_of_log;
use super::{Durability, StateRow};

impl Results for Durability<'_> {
    fn subject(&self) -> String {
        escape::line(self.spec.target.as_bytes())
    }

    fn setting(&self) -> Setting {
        let start = self
            .folder
            .plan()
            .inputs
            .get(input::TARGET)
            .map(|input| ("the starting folder".into(), input.sha256));
        Setting::of(BTreeMap::from_iter(start), &self.spec.writer)
    }

    /// Each run has a record of its own, with other temporary names and perhaps other writes. So a bad state is
    /// known by the step that it lacks and by its files, and any other by its place.
    fn entries(&self) -> Result<Entries<'_>> {
        let blame = Blame::of(self)?;
        Ok(Box::new(self.rows()?.map(move |row| {
            let row = row?;
            let StateRow { case, seen, .. } = &row;
            let diagnosis = blame.of_bad(&row);
            Ok(Entry {
                identity: match &diagnosis {
                    Some(diagnosis) => identity_of_bad(&row, diagnosis, &blame),
                    None => identity(&case),
                },
                id: escape::line(&case.id),
                what: moment(&self.record, &row),
                class: case.fault.name().into(),
                outcome: seen.outcome.name(),
                severity: match seen.outcome {
                    _ if self.is_finding(&row) => Severity::Finding,
                    Outcome::NoAnswer => Severity::Unjudged,
                    _ => Severity::Fine,
                },
                explain: Box::new(move || {
                    let mut fields = vec![("found", self.holding(&row))];
                    fields.extend(
                        diagnosis.iter().filter_map(|diagnosis| Some(("remedy", diagnosis.remedy.clone()?))),
                    );
                    fields.extend(self.details(&row));
                    fields.push(("replay", escape::line(commands::replay(self.folder, &row.case.id))));
                    Ok(fields)
                }),
            })
        })))
    }

    fn is_inconclusive(&self) -> Result<bool> {
        Ok(self.folder.summary::<Summary>()?.verdict == Verdict::Unknown)
    }

    fn rules_out_other_findings(&self) -> Result<bool> {
        let Summary { verdict, sampled, .. } = self.summary()?;
        Ok(verdict == Verdict::Pass || (verdict == Verdict::Fail && !sampled))
    }

    fn headline(&self) -> Result<Headline> {
        self.headline_of(&self.summary()?, &self.causes()?)
    }

    fn recount(&self) -> Result<Value> {
        let stored = self.summary()?;
        Ok(json!(crate::verdict::summarize(self.folder, stored.blind, &stored.untried)?))
    }

    fn html(&self) -> Result<Markup> {
        self.section()
    }
}

impl Durability<'_> {
    /// What happened in one case.
    pub(super) fn details(&self, row: &StateRow) -> Fields {
        let StateRow { case, seen, .. } = row;
        let calls = self.record.calls_of(case);
        let mut fields = vec![("fault", moment(&self.record, row))];
        let lost: usize = case.dropped.iter().map(|range| range.len()).sum();
        if let Some(first) = case.dropped.first().and_then(|range| call_words(calls, range.start)) {
            fields.push(("lost", format!("{}, the first being: {first}", counted(lost as u64, "call"))));
        }
        if let Some(torn) = case.torn.as_ref().filter(|torn| torn.kept.end == 0 && !torn.grew) {
            fields.push(("torn", format!("only the new name of call {} arrived", u64::from(torn.call) + 1)));
        } else if let Some(torn) = &case.torn {
            fields.push((
                "torn",
                format!(
                    "only {} of call {} arrived",
                    counted(len(&torn.kept).saturating_sub(torn.gap.as_ref().map_or(0, len)), "byte"),
                    u64::from(torn.call) + 1
                ),
            ));
        }
        fields.extend(seen.writer.as_ref().map(|writer| ("writer", writer.ending.to_string())));
        // Without --read the excerpt is of a file's own bytes, which no reader has opened.
        if self.spec.read.is_some()
            && let Some(excerpt) = &seen.excerpt
        {
            fields.push(("expected", escape::short(&excerpt.expected.0, 70)));
            fields.push(("got", escape::short(&excerpt.got.0, 70)));
        }
        fields.extend(last_of_log(&seen.server_log).into_iter().map(|line| ("log", line)));
        fields
    }
}

fn identity_of_bad(StateRow { case, seen, .. }: &StateRow, diagnosis: &Diagnosis, blame: &Blame) -> Sha256 {
    let files = diagnosis.files.iter().chain(blame.last_changed_file(case));
    // Of many numbered files, each run samples others.
    let files: Vec<_> = files.map(|file| file.replace(|letter: char| letter.is_ascii_digit(), "")).collect();
    let is_whole = matches!(seen.found, Found::Commit(_));
    identity(&(case.fault, seen.outcome, is_whole, &diagnosis.sort, files))
}

fn len(range: &Range<u64>) -> u64 {
    range.end.saturating_sub(range.start)
}
