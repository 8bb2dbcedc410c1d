//! The sentence that a check's verdict rests on, and what the reader should know beside it.

use std::collections::{BTreeMap, BTreeSet};

use scathe_engine::report::words::{commonest, counted, listed, number, sentence};
use scathe_engine::report::{doubt, escape};
use scathe_evidence::check::{Control, Expected, Outcome, Reply, Sign, Spec, Summary, Validator};
use scathe_evidence::{Folder, Note, Result, Verdict};
use scathe_text::{Flag, Message, ask, message};

use super::records::{FileRow, rows};
use crate::{plainly_bad, verdict};

/// Stands for the rule of a file whose manifest names none.
const UNNAMED: &str = "no named rule";

pub fn verdict(summary: &Summary) -> Message {
    // `N` stands for the number of files.
    let clauses = |outcomes: &[(Outcome, &str)]| {
        let present = outcomes.iter().filter(|(outcome, _)| summary.count(*outcome) > 0);
        listed(present.map(|(outcome, words)| words.replace('N', &counted(summary.count(*outcome), "file"))))
    };
    let doubts = clauses(&[
        (Outcome::NoAnswer, "gave no answer about N"),
        (Outcome::Unproven, "refused N without accepting a whole one of the same kind"),
    ]);
    let clause = match summary.verdict {
        Verdict::Fail => {
            let faults = clauses(&[
                (Outcome::WronglyAccepted, "accepted N that it should refuse"),
                (Outcome::WronglyRefused, "refused N that it should accept"),
                (Outcome::WronglyStored, "stored N uncleaned, changed or under a garbled name"),
                (Outcome::Crash, "crashed on N"),
                (Outcome::Hang, "hung on N"),
            ]);
            let unsettled = if doubts.is_empty() { doubts } else { format!(". It also {doubts}") };
            format!("the validator {faults}{unsettled}")
        }
        Verdict::Pass => {
            let matched = counted(summary.count(Outcome::Match), "file");
            let others =
                clauses(&[(Outcome::Unjudged, "N could go either way"), (Outcome::Skipped, "N did not run")]);
            let others = if others.is_empty() { others } else { format!(". Beside those, {others}") };
            format!("every answer that the manifest expects was given: {matched}{others}")
        }
        Verdict::Unknown if !doubts.is_empty() => format!("the validator {doubts}"),
        Verdict::Unknown if summary.unseen > 0 => {
            format!(
                "the validator accepted {} that only a look at what it stored can judge",
                counted(summary.unseen, "file")
            )
        }
        Verdict::Unknown if !summary.worked_to_the_end => {
            "the validator had stopped accepting whole files by the end, so its refusals prove nothing".into()
        }
        Verdict::Unknown if summary.refused_nothing && summary.count(Outcome::Match) > 0 => {
            "the validator refused nothing, not even a plainly bad file, so its acceptances prove nothing"
                .into()
        }
        Verdict::Unknown => {
            return message! {
                "No answer could be held against an expectation; make the files with "
                (Flag::Expected.of("generate")) "."
            };
        }
    };
    sentence(&clause).into()
}

/// Which rules the validator misses, or else what the first finding is.
pub fn cause(folder: &Folder) -> Result<Option<String>> {
    let mut first = None;
    let mut missed = BTreeMap::<_, u64>::new();
    for row in rows(folder)? {
        let row = row?;
        if row.outcome == Outcome::WronglyAccepted {
            let rule = if matches!(row.reason.as_str(), "" | "none") { UNNAMED } else { &row.reason };
            *missed.entry(escape::short(rule, 40).replace('_', " ")).or_default() += 1;
        }
        if first.is_none() && verdict::is_finding(row.outcome) {
            first = Some(row);
        }
    }
    if missed.keys().all(|rule| rule == UNNAMED) {
        return Ok(first.as_ref().map(example));
    }
    Ok(Some(format!("What it missed: {}.", commonest(missed))))
}

fn example(row: &FileRow) -> String {
    let name = escape::short(&row.name, 60);
    match (row.stored_words(), &row.ending) {
        (Some(stored), _) => format!("The first is {name}, which was stored {}.", escape::short(stored, 200)),
        (None, Some(ending)) => format!("The first is {name}: {ending}."),
        (None, None) => format!("The first is {name}."),
    }
}

/// What limits the verdict, or would explain it. Each is escaped text.
pub fn notes(folder: &Folder, spec: &Spec, summary: &Summary) -> Result<Vec<Message>> {
    let tests = counted_notes();
    let mut counts = vec![0; tests.len()];
    let mut doubts = BTreeMap::new();
    for row in rows(folder)? {
        let row = row?;
        if let Some(doubt) = row.doubt {
            *doubts.entry(doubt).or_default() += 1;
        }
        for ((test, ..), count) in tests.iter().zip(&mut counts) {
            *count += u64::from(test(&row));
        }
    }

    let mut notes = Vec::from_iter(plainly_bad_note(folder, spec, summary)?);
    notes.extend(control_notes(folder, spec, summary)?);
    for ((_, before, after), count) in tests.into_iter().zip(counts) {
        if count > 0 {
            notes.push(message! { "{before} " (counted(count, "file")) (after) });
        }
    }
    for (doubt, count) in doubts {
        notes.push(message! { "With " (counted(count, "file")) " " (doubt::explain(doubt, "validator")) });
    }
    if !spec.complete {
        notes.push(message! {
            "The manifest is from a run that ended early, after " (number(summary.cases)) " of its files."
        });
    }
    Ok(notes)
}

/// Says so if the plainly bad file got the status of a good one, and what to do about it.
fn plainly_bad_note(folder: &Folder, spec: &Spec, summary: &Summary) -> Result<Option<Message>> {
    let controls: Vec<Control> = folder.controls()?.collect::<Result<_>>()?;
    let Some(bad) = controls.iter().find(|control| control.plainly_bad) else { return Ok(None) };
    let facts = bad.answer.facts;
    let flags = plainly_bad::flags(spec);
    if bad.answer.sign == Some(Sign::Unclear) {
        let good = controls.iter().find(|control| control.control == bad.control && !control.plainly_bad);
        let [good, bad] = [good.unwrap_or(bad), bad].map(|control| {
            escape::short(control.answer.message.split_whitespace().collect::<Vec<_>>().join(" "), 120)
        });
        let replies = if good.is_empty() && bad.is_empty() {
            message! { "The run printed both replies, which " (Flag::Keep.value("all")) " stores." }
        } else {
            message! { "The good one got \"{good}\", and the bad one \"{bad}\"." }
        };
        return Ok(Some(message! {
            "A good file and a plainly bad one both got {facts}, and the reply may be a refusal. " (replies)
            " Say how a refusal reads with " (flags) "."
        }));
    }
    if bad.answer.reply != Reply::Accepted || !summary.refused_nothing {
        return Ok(None);
    }
    let look = match spec.validator {
        Validator::Endpoint(_) => {
            message! { " The " ["fetch"] " of a " (Flag::Flow) " shows what was stored." }
        }
        Validator::Program { .. } => "".into(),
    };
    Ok(Some(message! {
        "Even a plainly bad file got {facts}. If that can be a refusal, say how one reads with " (flags) "." (look)
    }))
}

/// Returns a sentence for each control that was not accepted.
fn control_notes(folder: &Folder, spec: &Spec, summary: &Summary) -> Result<Vec<Message>> {
    let mut notes = BTreeSet::new();
    for control in folder.controls::<Control>()? {
        let Control { control, closing, plainly_bad, answer } = control?;
        if plainly_bad || answer.reply == Reply::Accepted {
            continue;
        }
        let Some(sample) = spec.controls.get(control) else { continue };
        let name = escape::short(&sample.file.name, 60);
        let facts = answer.facts;
        if !closing {
            notes.insert(format!(
                "The whole file {name} was not accepted ({facts}), so refusals of its kind prove nothing."
            ));
        } else if !summary.worked_to_the_end {
            notes.insert(format!(
                "{name} was accepted before the cases and not after them ({facts}). Look for a quota, or for \
                 the file that stopped the validator."
            ));
        }
    }
    Ok(notes.into_iter().map(Message::from).collect())
}

/// A test of a row, and the words before and after the number of files that pass it.
type CountedNote = (fn(&FileRow) -> bool, &'static str, Message);

fn counted_notes() -> Vec<CountedNote> {
    let notes: [CountedNote; _] = [
        (
            |row| matches!(row.status, Some(401 | 407)),
            "The server asked for a login for",
            message! { ". " (ask("Pass", Flag::Header)) "." },
        ),
        (
            |row| row.status == Some(429) || row.sign == Some(Sign::Throttled),
            "The server's rate limit stopped",
            ". Raise it for this test.".into(),
        ),
        (
            |row| row.sign == Some(Sign::Unclear),
            "The reply may be a refusal for",
            message! {
                ". Match a server's refusals with " (Flag::RefuseIfBody) ", and a program's with " (Flag::RefuseIfStdout) "."
            },
        ),
        (
            |row| row.sign == Some(Sign::LoginPage),
            "The server sent",
            message! {
                " to its login page. Pass a cookie with " (Flag::Header) ", or log in with " (Flag::Flow) "."
            },
        ),
        (
            |row| row.outcome == Outcome::NoAnswer && row.status == Some(409),
            "The server answered 409 for",
            ", even under a fresh name. That says nothing about content.".into(),
        ),
        (
            |row| row.sent_as.is_some(),
            "The server had the names of",
            " already, so fresh ones were used.".into(),
        ),
        (
            |row| row.status == Some(202) && row.reply == Some(Reply::Accepted),
            "The server answered 202 for",
            message! { ", and may decide later. " (Flag::Flow) " can poll for that." },
        ),
        (
            |row| row.stored.as_ref().is_some_and(|stored| stored.failure.is_some()),
            "After the server had accepted",
            ", the fetch failed.".into(),
        ),
        (
            |row| {
                row.outcome == Outcome::NoAnswer
                    && matches!(row.status, Some(300..400))
                    && !matches!(row.sign, Some(Sign::LoginPage | Sign::Unclear))
            },
            "The server redirected",
            message! {
                ", and no redirect is followed. Say what the place means with " (Flag::AcceptLocation) " or "
                (Flag::RefuseIfLocation) "."
            },
        ),
        (
            |row| row.outcome == Outcome::Skipped,
            "Not run:",
            message! { " with a name that no disk can store. " (Flag::Url) " sends such names." },
        ),
        (
            |row| {
                row.expected == Expected::Sanitize
                    && row.reply == Some(Reply::Accepted)
                    && row.outcome == Outcome::Unjudged
            },
            "The validator took",
            message! {
                " that must be sanitized. An answer cannot show that, so look at what it stored: the "
                ["fetch"] " of a " (Flag::Flow) " does."
            },
        ),
        (
            |row| row.outcome == Outcome::WronglyAccepted && row.confidence == "unwitnessed",
            "No independent reader is known to refuse",
            message! { " of those wrongly accepted. " ["scathe witness"] " measures that." },
        ),
        (
            |row| {
                row.outcome == Outcome::Unjudged
                    && row.reason == "filename_traversal"
                    && row.expected == Expected::Unspecified
                    && row.reply == Some(Reply::Accepted)
                    && row.stored.is_none()
            },
            "The validator took",
            message! {
                " with a name that points out of its folder, and may have cleaned it. The " ["stored_name"] " of a "
                (Flag::Flow) " shows that."
            },
        ),
        (
            |row| {
                row.outcome == Outcome::Unjudged
                    && row.expected == Expected::Reject
                    && row.reply == Some(Reply::Accepted)
            },
            "The validator accepted",
            " with damage that no independent reader is known to refuse. That is no failure.".into(),
        ),
        (
            |row| row.reply != Some(Reply::NoAnswer) && row.notes.iter().any(|note| note.is_death()),
            "With",
            " the validator ended in a panic, a sanitizer's report, or a signal behind a shell.".into(),
        ),
        (
            |row| row.notes.contains(&Note::DependsOnState),
            "With",
            " the validator showed that it keeps state between files, so every file ran in a fresh worker."
                .into(),
        ),
    ];
    notes.into()
}
