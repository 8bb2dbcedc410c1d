//! The sentence that a check's verdict rests on, and what the reader should know beside it.

use std::collections::{BTreeMap, BTreeSet};

use scathe_evidence::v2::check::{Control, Expected, Outcome, Reply, Spec, Summary};
use scathe_evidence::{Folder, Note, Result, Verdict};

use super::records::{Row, rows};
use crate::words::{counted, listed, number, sentence};
use crate::{doubt, escape};

pub fn verdict(summary: &Summary) -> String {
    let clauses = |outcomes: &[(Outcome, &str)]| {
        let present = outcomes.iter().filter(|(outcome, _)| summary.count(*outcome) > 0);
        listed(present.map(|(outcome, words)| words.replace('N', &counted(summary.count(*outcome), "file"))))
    };
    let doubts = clauses(&[
        (Outcome::NoAnswer, "gave no answer about N"),
        (Outcome::Unproven, "refused N without accepting a whole one of the same kind"),
    ]);
    sentence(&match summary.verdict {
        Verdict::Fail => {
            let faults = clauses(&[
                (Outcome::WronglyAccepted, "accepted N that it should refuse"),
                (Outcome::WronglyRefused, "refused N that it should accept"),
                (Outcome::Crash, "crashed on N"),
                (Outcome::Hang, "hung on N"),
            ]);
            format!("the validator {faults}")
        }
        Verdict::Pass => {
            format!(
                "every answer that the manifest expects was given: {}",
                counted(summary.count(Outcome::Match), "file")
            )
        }
        Verdict::Unknown if !doubts.is_empty() => format!("the validator {doubts}"),
        Verdict::Unknown if !summary.worked_to_the_end => {
            "the validator had stopped accepting whole files by the end, so its refusals prove nothing".into()
        }
        Verdict::Unknown => {
            "no file that ran is expected to be accepted or rejected; generate with `--expected`".into()
        }
    })
}

/// What limits the verdict, or would explain it. Each is escaped text.
pub fn notes(folder: &Folder, spec: &Spec, summary: &Summary) -> Result<Vec<String>> {
    let mut notes = BTreeSet::new();
    for control in folder.controls::<Control>()? {
        let Control { control, closing, answer } = control?;
        let Some(sample) = spec.controls.get(control).filter(|_| answer.reply != Reply::Accepted) else {
            continue;
        };
        let name = escape::short(&sample.file.name, 60);
        let facts = answer.facts;
        if !closing {
            notes.insert(format!(
                "The whole file {name} was not accepted ({facts}), so refusals of its kind prove nothing."
            ));
        } else if !summary.worked_to_the_end {
            notes.insert(format!("{name} was accepted before the cases and not after them ({facts}). Look for a quota, or for the file that stopped the validator."));
        }
    }
    let mut notes = Vec::from_iter(notes);

    type Test = fn(&Row) -> bool;
    let tests: [(Test, &str); 8] = [
        (|row| matches!(row.status, Some(401 | 407)), "The server asked for a login for N. Pass `--header`."),
        (|row| row.status == Some(429), "The server's rate limit stopped N. Raise it for this test."),
        (
            |row| row.outcome == Outcome::NoAnswer && matches!(row.status, Some(300..400)),
            "The server redirected N, and no redirect is followed. If that means success, add it to `--accept-status`.",
        ),
        (
            |row| row.outcome == Outcome::Skipped,
            "Not run: N with a name that no disk can store. `--url` sends such names.",
        ),
        (
            |row| row.expected == Expected::Sanitize && row.reply == Some(Reply::Accepted),
            "The validator took N that must be sanitized. An answer cannot show that, so look at what it stored.",
        ),
        (
            |row| row.outcome == Outcome::WronglyAccepted && row.confidence == "unwitnessed",
            "No independent reader is known to refuse N of those wrongly accepted. `scathe witness` measures that.",
        ),
        (
            |row| {
                let grave = [Note::Panic, Note::Sanitizer, Note::SignalThroughShell];
                row.reply == Some(Reply::Refused) && row.notes.iter().any(|note| grave.contains(note))
            },
            "For N the refusal looks like a crash: a panic, a sanitizer's report, or a signal behind a shell.",
        ),
        (
            |row| row.notes.contains(&Note::DependsOnState),
            "With N the validator showed that it keeps state between files, so every file ran in a fresh worker.",
        ),
    ];
    let mut counts = [0; 8];
    let mut rejects = 0;
    let mut doubts = BTreeMap::new();
    for row in rows(folder)? {
        let row = row?;
        if let Some(doubt) = row.doubt {
            *doubts.entry(doubt).or_default() += 1;
        }
        tests.iter().zip(&mut counts).for_each(|((test, _), count)| *count += u64::from(test(&row)));
        rejects += u64::from(row.expected == Expected::Reject && row.outcome != Outcome::Skipped);
    }
    let found = tests.iter().zip(counts).filter(|(_, count)| *count > 0);
    notes.extend(
        found.map(|((_, words), count)| words.replacen(" N", &format!(" {}", counted(count, "file")), 1)),
    );
    for (doubt, count) in doubts {
        notes.push(format!("With {} {}", counted(count, "file"), doubt::explain(doubt, "validator")));
    }
    if summary.verdict == Verdict::Pass && rejects == 0 {
        notes.push(
            "No file that ran had to be refused, so a validator that takes anything would pass too.".into(),
        );
    }
    if !spec.complete {
        notes.push(format!(
            "The manifest is from a run that ended early, after {} of its files.",
            number(summary.cases)
        ));
    }
    Ok(notes)
}
