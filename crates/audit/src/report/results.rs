//! An audit, for the reports that cover every job.

use std::collections::BTreeMap;

use maud::Markup;
use scathe_engine::report::results::{
    CleanOutput, Entries, Entry, Fields, Results, Setting, Severity, identity,
};
use scathe_engine::report::stderr::message_lines;
use scathe_engine::report::{Headline, escape};
use scathe_evidence::audit::{Guard, Insert, Lane, Outcome, Summary, baseline_name, input};
use scathe_evidence::{Result, Sha256, Verdict};
use serde_json::{Value, json};

use super::analysis::Analysis;
use super::cause::group_words;
use super::rows::{CaseRow, StoredAudit, spec_of};
use crate::verdict;

/// The format version in which the way to write out a function's result last changed.
const LATEST_RENDERING: u32 = 2;

impl Results for StoredAudit<'_> {
    fn subject(&self) -> String {
        escape::line(self.spec.target.as_bytes())
    }

    fn setting(&self) -> Setting {
        let mut inputs = self.given_to_every_case();
        inputs.extend(self.hash_of(input::DONOR).map(|hash| ("the donor".into(), hash)));
        Setting::of(inputs, &self.spec.reader)
    }

    fn clean_output(&self) -> Result<Option<CleanOutput>> {
        let is_rendered = self.spec.decoder.is_none() && self.spec.reader.importer().is_some();
        Ok(Some(CleanOutput {
            of: identity(&self.given_to_every_case()),
            content: self.folder.fingerprint(baseline_name(self.folder))?,
            rendered_as: is_rendered.then_some(self.folder.plan().version.min(LATEST_RENDERING)),
        }))
    }

    fn entries(&self) -> Result<Entries<'_>> {
        let shared = identity(&(self.given_to_every_case(), self.spec.opens == self.spec.target));
        let donor = self.hash_of(input::DONOR);
        Ok(Box::new(self.rows()?.map(move |row| {
            let row = row?;
            let seen = &row.seen;
            let case = &row.case;
            let takes_from_donor = case.edits().any(|edit| matches!(edit.insert, Some(Insert::Donor { .. })));
            let guard = if seen.guard == Guard::On { ", guard on" } else { "" };
            let resealed = if seen.lane == Lane::Resealed { ", resealed" } else { "" };
            Ok(Entry {
                identity: identity(&(
                    shared,
                    if takes_from_donor { donor } else { None },
                    seen.guard,
                    case.fault.stored_steps(),
                    &case.file,
                )),
                id: escape::line(&case.id),
                what: format!("{}{resealed}{guard}", escape::line(spec_of(case))),
                class: format!("{}{resealed}{guard}", escape::line(self.place(&row))),
                outcome: seen.outcome.name(),
                severity: match seen.outcome {
                    _ if verdict::is_allowed(&self.spec, seen) => Severity::Allowed,
                    _ if self.is_finding(&row) => Severity::Finding,
                    Outcome::Accepted | Outcome::NoAnswer => Severity::Unjudged,
                    _ => Severity::Fine,
                },
                explain: Box::new(move || self.explain(&row)),
            })
        })))
    }

    fn is_inconclusive(&self) -> Result<bool> {
        Ok(self.folder.summary::<Summary>()?.integrity.values().any(|&verdict| verdict == Verdict::Unknown))
    }

    fn headline(&self) -> Result<Headline> {
        Ok(Analysis::of(self, &[])?.headline())
    }

    fn recount(&self) -> Result<Value> {
        let stored: Summary = self.folder.summary()?;
        Ok(json!(verdict::summarize(self.folder, stored.blind, stored.accepts_noise)?))
    }

    fn html(&self) -> Result<Markup> {
        super::html::section(self)
    }
}

impl StoredAudit<'_> {
    fn hash_of(&self, input: &str) -> Option<Sha256> {
        self.folder.plan().inputs.get(input).map(|file| file.sha256)
    }

    fn given_to_every_case(&self) -> BTreeMap<String, Sha256> {
        let sidecars = self.spec.sidecars.iter().filter_map(|sidecar| {
            Some((
                format!("the sidecar {}", escape::line(sidecar.name.as_bytes())),
                self.hash_of(&sidecar.input)?,
            ))
        });
        sidecars.chain(self.hash_of(input::TARGET).map(|hash| ("the audited file".into(), hash))).collect()
    }

    fn explain(&self, row: &CaseRow) -> Result<Fields> {
        let mut fields = vec![("found", group_words(&self.group(row)))];
        fields.extend(row.seen.cause.iter().map(|cause| ("remedy", escape::line(&cause.remedy))));
        if let Some(contrast) = self.contrast(row)? {
            fields.push(("output", contrast.words));
            fields.push(("expected", format!("{}{}", contrast.before, contrast.expected)));
            fields.push(("got", format!("{}{}", contrast.before, contrast.got)));
        }
        fields.extend(message_lines(&self.stderr(row)?, 200).take(3).map(|line| ("stderr", line)));
        fields.extend(self.server_log(row).into_iter().map(|line| ("log", line)));
        fields.push(("replay", self.replay_command(row)));
        Ok(fields)
    }
}
