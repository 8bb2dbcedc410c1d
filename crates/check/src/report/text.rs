//! A check's summary for a terminal.

use std::collections::BTreeMap;
use std::io::{self, Write};

use scathe_engine::report::layout::{
    BAD, COMMAND, FAINT, GOOD, PLAIN, STRONG, UNSURE, field, paint, table, wrapped_field,
};
use scathe_engine::report::results::Results;
use scathe_engine::report::summary::{Block, Length, Summary};
use scathe_engine::report::words::{counted, number};
use scathe_engine::report::{ReportError, commands, escape};
use scathe_evidence::Folder;
use scathe_evidence::check::{self, Case, Expected, Observation, Outcome, Reply};

use super::CheckReport;
use super::groups::{FileGroup, FileGroups};
use super::records::{FileRow, rows};

/// How many files of one group are named.
const MOST_NAMED: usize = 12;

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

/// Writes the summary for people. It holds ANSI styles, for the caller to strip where they are unwanted.
pub fn text(folder: &Folder, length: Length, out: &mut dyn Write) -> Result<(), ReportError> {
    let check = CheckReport::open(folder)?;
    let mut tally = Tally::new();
    let mut groups = FileGroups::default();
    for row in rows(folder)? {
        let row = row?;
        let reason = escape::short(&row.reason, 24);
        // A file that need not be refused after all is not counted among those that must be.
        let is_optional = row.expected == Expected::Reject && row.outcome == Outcome::Unjudged;
        let expected = if is_optional { "not judged" } else { row.expected.name() };
        let cells = tally.entry((expected, reason)).or_default();
        for (cell, _) in cells.iter_mut().zip(REPLIES).filter(|(_, reply)| *reply == row.reply) {
            *cell = (cell.0 + 1, cell.1.max(Some(row.outcome)));
        }
        groups.add(row);
    }
    let groups = groups.in_order();
    let block = |group: &FileGroup| Block::of(group.count, |_, out| write_group(group, folder, out));

    let files = counted(folder.summary::<check::Summary>()?.cases, "file");
    let [manifest, validator] = [check.subject(), check.setting().program].map(|text| paint(STRONG, text));
    let mut tables = b"\n".to_vec();
    by_expectation(&tally, &mut tables)?;
    let summary = Summary {
        folder,
        headline: check.headline()?,
        tried: format!("{manifest} ({files}), checked by {validator}\n").into(),
        blocks: groups.iter().map(block).collect::<io::Result<_>>()?,
        listed: groups.iter().map(|group| group.count).sum(),
        tables,
    };
    Ok(summary.write(length, out)?)
}

fn write_group(group: &FileGroup, folder: &Folder, out: &mut dyn Write) -> io::Result<()> {
    case(&group.first, out)?;
    if group.count > 1 {
        let others = group.others.iter().take(MOST_NAMED);
        let names: Vec<_> = others
            .map(|file| escape::short(if file.is_resent { &file.id } else { &file.name }, 40))
            .collect();
        let unnamed = group.count - 1 - names.len() as u64;
        let more = if unnamed > 0 { format!(" and {} more", number(unnamed)) } else { String::new() };
        wrapped_field(out, "likewise", &format!("{}{more}", names.join(", ")))?;
    }
    field(out, "replay", &paint(COMMAND, escape::line(commands::replay(folder, &group.first.id))))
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
    // The columns for accepted and refused are always shown.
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
fn case(row: &FileRow, out: &mut dyn Write) -> io::Result<()> {
    let outcome = paint(style(row.outcome), row.outcome.name());
    writeln!(out, "{outcome}  {}  {}", escape::line(&row.id), paint(STRONG, escape::short(&row.name, 70)))?;

    let mut facts = vec![row.format.clone(), counted(row.content.bytes, "byte")];
    if matches!(&*row.reason, "mime_mismatch" | "extension_rule")
        && let Some(mime) = &row.content_type
    {
        facts.push(format!("declared as {mime}"));
    }
    facts.extend(row.sent_as.iter().map(|name| format!("sent as {name}")));
    facts.extend(row.damage_words());
    let what = format!("{}. {}", facts.join(", "), row.detail);
    wrapped_field(out, "file", escape::short(what.trim_end(), 300).as_str())?;
    wrapped_field(out, "answer", &answer(row))?;
    if let Some(words) = row.stored_words() {
        wrapped_field(out, "stored", &escape::short(words, 300))?;
    }
    Ok(())
}

fn answer(row: &FileRow) -> String {
    let Some(ending) = row.ending_words().map(escape::line) else {
        return "none: a program cannot be given this name".into();
    };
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
    case(&FileRow::new(folder, plan.clone(), now.clone())?, out)?;
    if let Some(recorded) = recorded {
        let row = FileRow::new(folder, plan.clone(), recorded.clone())?;
        wrapped_field(out, "before", &format!("{}, {}", row.outcome.name(), answer(&row)))?;
    }
    Ok(())
}
