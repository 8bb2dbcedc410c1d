//! Compares two runs case by case.

mod groups;
mod html;
mod matching;
mod text;

use std::collections::HashSet;
use std::io::{self, Write};

use scathe_evidence::Folder;
use serde::Serialize;

use crate::report::results::{Entry, Results, Severity};
use crate::report::words::{counted, listed};
use crate::report::{Evidence, ReportError};

pub(crate) use html::section;
pub(crate) use matching::{Before, Matcher};
pub use text::{known, text};

/// How a newer run stands to an older one. All counts are of observations.
#[derive(Debug, Default, Serialize)]
pub struct Totals {
    /// Findings that the older run does not have, for the same case and with the same outcome.
    pub new_findings: u64,
    known_findings: u64,
    /// Findings of the older run whose case is now judged, and fine.
    pub fixed: u64,
    /// Cases whose outcome changed to one that shows nothing either way.
    pub newly_unjudged: u64,
    changed: u64,
    matched: u64,
    only_old: u64,
    only_new: u64,
    /// Whether the output for the same undamaged input changed. That is no less than a new finding.
    clean_output_changed: bool,
    /// How the runs differ in what was run.
    notes: Vec<String>,
}

/// A case whose outcome changed, or that is a new finding.
struct Change<'a> {
    /// The reader's name in a comparison of readers.
    part: &'a str,
    entry: Entry<'a>,
    before: Option<Before>,
    new_finding: bool,
}

/// Refuses older evidence that a run of `job` cannot be compared with.
pub fn check_job(old: &Evidence, job: &str) -> Result<(), ReportError> {
    if old.command() == job {
        return Ok(());
    }
    Err(ReportError::OtherJob { path: old.path().into(), old: old.command().into(), new: job.into() })
}

/// Writes every change, and then the totals, as one JSON object.
pub fn json(old: &Evidence, new: &Evidence, out: &mut dyn Write) -> Result<Totals, ReportError> {
    check_job(old, new.command())?;
    write!(out, "{{\"changes\":[")?;
    let mut separator = "";
    let totals = compare(old, new, |Change { part, entry, before, new_finding }| {
        let mut change = serde_json::json!({
            "id": entry.id,
            "case": entry.what,
            "old": before.map(|before| before.outcome),
            "new": entry.outcome,
            "new_finding": new_finding,
        });
        if !part.is_empty() {
            change["reader"] = part.into();
        }
        Ok(write!(out, "{}\n{change}", std::mem::replace(&mut separator, ","))?)
    })?;
    // The totals join the object that is already open, so their own brace is dropped.
    let fields = serde_json::to_string(&totals).map_err(io::Error::from)?;
    writeln!(out, "\n],{}", &fields[1..])?;
    Ok(totals)
}

/// The older run's folder for one of the newer run's.
pub(crate) fn counterpart<'a>(old: &'a Evidence, part: &str) -> Option<&'a Folder> {
    old.parts().find(|&(name, _)| name == part).map(|(_, folder)| folder)
}

/// Matches the cases of two runs, and calls `changed` for each that is worth listing.
fn compare(
    old: &Evidence,
    new: &Evidence,
    mut changed: impl FnMut(Change) -> Result<(), ReportError>,
) -> Result<Totals, ReportError> {
    check_job(old, new.command())?;
    let mut totals = Totals::default();
    for (part, folder) in new.parts() {
        let newer = new.results(folder)?;
        let older = counterpart(old, part).map(|folder| old.results(folder)).transpose()?;
        let mut matcher = older.as_deref().map(Matcher::new).transpose()?;
        for entry in newer.entries()? {
            let entry = entry?;
            let before = matcher.as_mut().map(|matcher| matcher.find(&entry)).transpose()?.flatten();
            let new_finding = entry.severity == Severity::Finding && !Before::knows(before, &entry);
            if totals.count(&entry, before, new_finding) {
                changed(Change { part, entry, before, new_finding })?;
            }
        }
        if let Some(matcher) = matcher {
            totals.only_old += matcher.unmatched()?;
        }

        let Some(older) = &older else {
            totals.notes.push(prefixed(part, "The older run does not have this reader."));
            continue;
        };
        if newer.rules_out_other_findings()? {
            let gone = findings_gone(&**older, &*newer)?;
            totals.fixed += gone;
            totals.only_old = totals.only_old.saturating_sub(gone);
        }
        let mut notes = differences(&**older, &*newer);
        if let Some(changed) = changed_output(&**older, &*newer)? {
            totals.clean_output_changed |= changed.fails;
            notes.push(changed.words);
        }
        totals.notes.extend(notes.into_iter().map(|note| prefixed(part, &note)));
    }

    for (part, folder) in old.parts().filter(|(part, _)| counterpart(new, part).is_none()) {
        totals.only_old +=
            old.results(folder)?.entries()?.try_fold(0, |count, entry| entry.map(|_| count + 1))?;
        totals.notes.push(prefixed(part, "The newer run does not have this reader."));
    }
    Ok(totals)
}

/// Counts the older run's findings that the newer lacks, though it has cases of their class.
fn findings_gone(older: &dyn Results, newer: &dyn Results) -> scathe_evidence::Result<u64> {
    let entries = newer.entries()?.map(|entry| entry.map(|entry| (entry.identity, entry.class)));
    let (identities, classes): (HashSet<_>, HashSet<_>) = entries.collect::<scathe_evidence::Result<_>>()?;
    older.entries()?.try_fold(0, |count, entry| {
        let Entry { identity, class, severity, .. } = entry?;
        let is_gone =
            severity == Severity::Finding && classes.contains(&class) && !identities.contains(&identity);
        Ok(count + u64::from(is_gone))
    })
}

impl Totals {
    /// Whether the newer run is worse than the older one.
    pub fn is_regression(&self) -> bool {
        self.new_findings > 0 || self.clean_output_changed
    }

    /// Counts an entry, and returns whether it is worth listing.
    fn count(&mut self, entry: &Entry, before: Option<Before>, new_finding: bool) -> bool {
        let changed = before.is_some_and(|before| before.outcome != entry.outcome);
        let was_finding = before.is_some_and(|before| before.finding);
        self.new_findings += u64::from(new_finding);
        self.known_findings += u64::from(entry.severity == Severity::Finding && !new_finding);
        self.fixed += u64::from(changed && was_finding && entry.severity == Severity::Fine);
        self.newly_unjudged += u64::from(changed && entry.severity == Severity::Unjudged);
        self.changed += u64::from(changed);
        self.matched += u64::from(before.is_some());
        self.only_new += u64::from(before.is_none());
        changed || new_finding
    }
}

/// A change in the output for the same undamaged input.
pub(crate) struct ChangedOutput {
    pub words: String,
    /// False if the change may be scathe's own.
    pub fails: bool,
}

pub(crate) fn changed_output(
    old: &dyn Results,
    new: &dyn Results,
) -> scathe_evidence::Result<Option<ChangedOutput>> {
    let (Some(was), Some(now)) = (old.clean_output()?, new.clean_output()?) else { return Ok(None) };
    if was.of != now.of || was.content == now.content {
        return Ok(None);
    }
    let is_rewritten = was.rendered_as.zip(now.rendered_as).is_some_and(|(was, now)| was != now);
    let fails = !is_rewritten || old.setting().build != new.setting().build;
    let meaning = if fails {
        "Every case is compared with that output, so the reader may now be wrong on every file."
    } else {
        "An earlier scathe wrote out the function's result in another way, so this may be no change in the reader."
    };
    let [was, now] = [was, now]
        .map(|output| format!("{} ({:.12})", counted(output.content.bytes, "byte"), output.content.sha256));
    Ok(Some(ChangedOutput {
        words: format!("The output for the undamaged file changed, from {was} to {now}. {meaning}"),
        fails,
    }))
}

fn prefixed(part: &str, text: &str) -> String {
    if part.is_empty() { text.into() } else { format!("{part}: {text}") }
}

fn differences(old: &dyn Results, new: &dyn Results) -> Vec<String> {
    let old = old.setting();
    let new = new.setting();
    let mut notes = Vec::new();
    let names = old.inputs.keys().chain(new.inputs.keys().filter(|name| !old.inputs.contains_key(*name)));
    let inputs = listed(names.filter(|name| old.inputs.get(*name) != new.inputs.get(*name)));
    if !inputs.is_empty() {
        notes.push(format!(
            "The runs differ in {inputs}, so the cases that depend on what changed cannot be matched."
        ));
    }
    if old.program != new.program {
        notes.push(format!("The judged program was {} and is now {}.", old.program, new.program));
    } else if old.build != new.build {
        notes.push("The judged program's executable, libraries or scripts changed.".into());
    }
    notes
}
