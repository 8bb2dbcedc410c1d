//! The summary for a terminal. The verdict comes last, where the eye lands.

use std::collections::BTreeMap;
use std::io::{self, Write};

use scathe_evidence::v2::check::{Case, Observation, Outcome, Reply, Spec, Summary};
use scathe_evidence::{Folder, Verdict};

use super::records::{Row, rows};
use super::verdict::{notes, verdict};
use crate::layout::{BAD, COMMAND, FAINT, GOOD, PLAIN, STRONG, UNSURE, paint, paragraph, table};
use crate::words::{counted, number};
use crate::{ReportError, commands, escape};

const MOST_SHOWN: usize = 12;

/// The columns of the table: what the validator did.
const REPLIES: [Option<Reply>; 6] = [
    Some(Reply::Accepted),
    Some(Reply::Refused),
    Some(Reply::Crash),
    Some(Reply::Hang),
    Some(Reply::NoAnswer),
    None,
];

/// By expectation and reason, how many files got each reply, and the gravest outcome among them.
type Tally = BTreeMap<(&'static str, String), [(u64, Option<Outcome>); REPLIES.len()]>;

/// Writes the summary for people. It holds ANSI styles.
pub fn text(folder: &Folder, out: &mut dyn Write) -> Result<(), ReportError> {
    let (spec, summary): (Spec, Summary) = (folder.spec()?, folder.summary()?);
    let mut tally = Tally::new();
    let mut findings = Vec::new();
    let mut doubts = Vec::new();
    for row in rows(folder)? {
        let row = row?;
        let cells = tally.entry((row.expected.name(), escape::short(&row.reason, 24))).or_default();
        for (cell, _) in cells.iter_mut().zip(REPLIES).filter(|(_, reply)| *reply == row.reply) {
            *cell = (cell.0 + 1, cell.1.max(Some(row.outcome)));
        }
        let list = match row.outcome {
            _ if row.is_doubt() => &mut doubts,
            outcome if outcome.is_finding() => &mut findings,
            _ => continue,
        };
        list.extend((list.len() < MOST_SHOWN).then_some(row));
    }

    let [manifest, validator] =
        [&spec.manifest, &spec.validator.command_line()].map(|text| paint(STRONG, escape::line(text)));
    writeln!(out, "{manifest} ({}), checked by {validator}\n", counted(summary.cases, "file"))?;
    by_expectation(&tally, out)?;
    let shown: Vec<_> = findings.iter().chain(&doubts).take(MOST_SHOWN).collect();
    shown.iter().try_for_each(|row| writeln!(out).and_then(|()| case(row, out)))?;
    let listed = summary.findings
        + summary.unseen
        + summary.count(Outcome::NoAnswer)
        + summary.count(Outcome::Unproven);
    if let more @ 1.. = listed.saturating_sub(shown.len() as u64) {
        writeln!(
            out,
            "\nand {} more; this lists every file: scathe report {} --format csv",
            number(more),
            folder.quoted()
        )?;
    }
    if let Some(first) = shown.first() {
        writeln!(
            out,
            "\nrun one again: {}",
            paint(COMMAND, escape::line(commands::replay(folder, &first.id)))
        )?;
    }

    writeln!(out)?;
    notes(folder, &spec, &summary)?.iter().try_for_each(|note| paragraph(out, FAINT, "note: ", note))?;
    let style = match summary.verdict {
        Verdict::Pass => GOOD,
        Verdict::Fail => BAD,
        Verdict::Unknown => UNSURE,
    };
    Ok(paragraph(out, style.bold(), &format!("{}  ", summary.verdict.name()), &verdict(&summary))?)
}

fn style(outcome: Outcome) -> anstyle::Style {
    match outcome {
        Outcome::Match => GOOD,
        Outcome::NoAnswer | Outcome::Unproven => UNSURE,
        Outcome::Unjudged | Outcome::Skipped => PLAIN,
        _ => BAD,
    }
}

fn by_expectation(tally: &Tally, out: &mut dyn Write) -> io::Result<()> {
    let columns =
        (0..REPLIES.len()).filter(|&column| column < 2 || tally.values().any(|cells| cells[column].0 > 0));
    let columns: Vec<_> = columns.collect();
    let names = columns.iter().map(|&column| REPLIES[column].map_or("skipped", Reply::name));
    let mut lines =
        vec![["expected"].into_iter().chain(names).map(|name| (FAINT, name.to_owned())).collect()];
    for ((expected, reason), cells) in tally {
        let label = if matches!(reason.as_str(), "" | "none") {
            (*expected).to_owned()
        } else {
            format!("{expected} ({reason})")
        };
        let cells = columns.iter().map(|&column| match cells[column] {
            (count, Some(outcome)) => (style(outcome), number(count)),
            (_, None) => (FAINT, "-".to_owned()),
        });
        lines.push([(PLAIN, label)].into_iter().chain(cells).collect());
    }
    table(out, &lines)
}

/// What a file is, and what the validator said about it.
fn case(row: &Row, out: &mut dyn Write) -> io::Result<()> {
    let outcome = paint(style(row.outcome), row.outcome.name());
    writeln!(out, "{outcome}  {}  {}", escape::line(&row.id), paint(STRONG, escape::short(&row.name, 70)))?;
    let facts = [row.format.clone(), counted(row.content.bytes, "byte")]
        .into_iter()
        .chain(
            row.content_type
                .iter()
                .filter(|_| matches!(&*row.reason, "mime_mismatch" | "extension_rule"))
                .map(|mime| format!("declared as {mime}")),
        )
        .chain(row.sent_as.iter().map(|name| format!("sent as {name}")))
        .chain(row.damage_words());
    let what = format!("{}. {}", facts.collect::<Vec<_>>().join(", "), row.detail);
    paragraph(out, FAINT, "  file    ", escape::short(what.trim_end(), 300).as_str())?;
    paragraph(out, FAINT, "  answer  ", &answer(row))?;
    row.stored_words().map_or(Ok(()), |words| paragraph(out, FAINT, "  stored  ", &escape::short(words, 300)))
}

fn answer(row: &Row) -> String {
    let Some(ending) = &row.ending else { return "none: a program cannot be given this name".into() };
    let names = row.sign.iter().map(|sign| sign.name()).chain(row.notes.iter().map(|note| note.name()));
    let notes: String = names.map(|name| format!(", {name}")).collect();
    match row.message.split_whitespace().collect::<Vec<_>>().join(" ") {
        message if message.is_empty() => format!("{ending}{notes}"),
        message => format!("{ending}{notes}: {}", escape::short(message, 170)),
    }
}

/// One case as it ran just now, and as it was recorded.
pub fn replay_text(
    folder: &Folder,
    plan: &Case,
    now: &Observation,
    recorded: Option<&Observation>,
    out: &mut dyn Write,
) -> Result<(), ReportError> {
    case(&Row::new(folder, plan.clone(), now.clone())?, out)?;
    if let Some(recorded) = recorded {
        let row = Row::new(folder, plan.clone(), recorded.clone())?;
        paragraph(out, FAINT, "  before  ", &format!("{}, {}", row.outcome.name(), answer(&row)))?;
    }
    Ok(())
}
