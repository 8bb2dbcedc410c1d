//! A mutation audit's summary for a terminal.

use std::collections::BTreeSet;
use std::io::{self, Write};

use scathe_engine::report::escape::{line, short};
use scathe_engine::report::layout::{BAD, COMMAND, STRONG, UNSURE, field, paint};
use scathe_engine::report::results::Results;
use scathe_engine::report::summary::{Block, Length, Summary};
use scathe_engine::report::words::{counted, number};
use scathe_engine::report::{ReportError, commands};
use scathe_evidence::Folder;
use scathe_evidence::mutate::{Lane, Lanes, Outcome};

use super::MutateReport;
use super::digest::{Digest, FailedBaseline, Group, SECTIONS, Table};
use super::rates::{baselines, score, spelt_out};

/// The most groups in a brief report. More would not fit on a screen.
const MOST_BLOCKS: usize = 8;

/// Writes the report of a finished folder. It holds ANSI styles, for the caller to strip where they are unwanted.
pub fn text(folder: &Folder, length: Length, out: &mut dyn Write) -> Result<(), ReportError> {
    let mutation = MutateReport::open(folder)?;
    let digest = Digest::read(folder)?;
    let mut summary = Summary {
        folder,
        headline: mutation.headline_of(&digest),
        tried: Vec::new(),
        blocks: Vec::new(),
        listed: 0,
        tables: Vec::new(),
    };
    let cases = counted(digest.summary.cases, "case");
    writeln!(
        summary.tried,
        "{cases} of {}, judged by {}",
        mutation.subject(),
        paint(STRONG, mutation.judge())
    )?;
    lanes(&digest, &mut summary.tried)?;
    match length {
        Length::Brief => add_blocks(&mutation, &digest, &mut summary)?,
        Length::Full => everything(folder, &digest, &mut summary.tables)?,
    }
    Ok(summary.write(length, out)?)
}

/// What went wrong, and then the responses that gave no cases. An accepted challenge is not wrong by default.
fn add_blocks(mutation: &MutateReport, digest: &Digest, summary: &mut Summary) -> io::Result<()> {
    let is_listed =
        |group: &&Group| group.outcome != Outcome::Accepted || mutation.spec.fail_on.contains(&group.outcome);
    let groups = Vec::from_iter(digest.survivors.iter().filter(is_listed));
    for group in varied(&groups).into_iter().take(MOST_BLOCKS) {
        summary.blocks.push(Block::of(group.count, |_, out| {
            let is_finding = mutation.spec.fail_on.contains(&group.outcome);
            let count = format!("{} {}", number(group.count), group.outcome.name());
            let count = paint(if is_finding { BAD } else { UNSURE }.bold(), count);
            writeln!(out, "{count}: {} at {}", line(&group.operator), line(&group.path))?;
            example(group, out)?;
            field(out, "replay", &paint(COMMAND, line(commands::replay(mutation.folder, &group.example))))
        })?);
    }
    for FailedBaseline { id, status, reason } in digest.failed_baselines.iter().take(MOST_BLOCKS) {
        summary.blocks.push(Block::of(1, |_, out| {
            writeln!(
                out,
                "{} {}  {status}  {}",
                paint(UNSURE.bold(), "baseline"),
                line(id),
                short(reason, 400)
            )
        })?);
    }
    summary.listed =
        groups.iter().map(|group| group.count).sum::<u64>() + digest.failed_baselines.len() as u64;
    Ok(())
}

/// Orders groups for variety: the first of each outcome, then one of each operator before a second of any.
fn varied<'a>(groups: &[&'a Group]) -> Vec<&'a Group> {
    let mut varied = Vec::new();
    for section in groups.chunk_by(|one, other| one.outcome == other.outcome) {
        let same_operator = section.chunk_by(|one, other| one.operator == other.operator);
        let turns = same_operator.flat_map(|run| 0..run.len());
        for (index, (turn, &group)) in turns.zip(section).enumerate() {
            varied.push(((index > 0, turn), group));
        }
    }
    varied.sort_by_key(|&(rank, _)| rank);
    varied.into_iter().map(|(_, group)| group).collect()
}

fn everything(folder: &Folder, digest: &Digest, out: &mut dyn Write) -> io::Result<()> {
    survivors(folder, digest, out)?;
    let failed =
        digest.failed_baselines.iter().map(|one| format!("{}  {}  {}", one.id, one.status, one.reason));
    let defaults = digest.defaults.iter().map(|(path, default)| format!("{path}  {default}"));
    list("Defaults that filled a missing value", defaults, out)?;
    list("Baselines that failed, and so are in no denominator", failed, out)?;
    list(
        "Missing attempts: in the manifest, but not in the captures",
        digest.missing_attempts.iter().cloned(),
        out,
    )?;
    if digest.summary.baselines.accepted == 0 {
        return Ok(());
    }
    list("Constraints that no case tested", digest.untested_constraints.iter().cloned(), out)?;
    let tables = [("model", &digest.by_model), ("family", &digest.by_family), ("group", &digest.by_group)];
    tables.into_iter().try_for_each(|(title, scores)| table(title, scores, out))
}

/// Rows with their cells aligned.
pub(super) fn columns(rows: &[Vec<String>], out: &mut dyn Write) -> io::Result<()> {
    let mut widths = vec![0; rows.iter().map(Vec::len).max().unwrap_or(0)];
    for (index, cell) in rows.iter().flat_map(|row| row.iter().enumerate()) {
        // A format width above u16::MAX panics, and a long name should not push every row aside.
        widths[index] = line(cell).chars().count().clamp(widths[index], 60);
    }
    for row in rows {
        let cells = row.iter().zip(&widths).map(|(cell, &width)| format!("  {:width$}", line(cell)));
        writeln!(out, "{}", cells.collect::<String>().trim_end())?;
    }
    Ok(())
}

fn heading(heading: &str, count: u64, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "\n{} ({})", paint(STRONG, heading), number(count))
}

fn survivors(folder: &Folder, digest: &Digest, out: &mut dyn Write) -> io::Result<()> {
    for (outcome, title) in SECTIONS {
        let groups: Vec<_> = digest.survivors.iter().filter(|group| group.outcome == outcome).collect();
        let Some(first) = groups.first() else { continue };
        heading(title, groups.iter().map(|group| group.count).sum(), out)?;
        for group in &groups {
            let cases =
                if group.count == 1 { "1 case:".into() } else { format!("{} cases, such as", group.count) };
            writeln!(
                out,
                "  {} at {}, {cases} {}",
                line(&group.operator),
                line(&group.path),
                line(&group.example)
            )?;
            example(group, out)?;
        }
        if outcome != Outcome::Accepted {
            writeln!(
                out,
                "  Run one again: {}",
                paint(COMMAND, line(commands::replay(folder, &first.example)))
            )?;
        }
    }
    Ok(())
}

/// The change of a group's first case, and what is odd about the answer.
fn example(group: &Group, out: &mut dyn Write) -> io::Result<()> {
    group.diff.write(out)?;
    if group.outcome == Outcome::UnattributedRejection
        && let Some(expected) = &group.expected
    {
        writeln!(out, "    expected {}", line(expected))?;
    }
    match group.outcome {
        Outcome::Survived if let Some(values) = &group.values => {
            write_values(&values.before, &values.after, out)
        }
        Outcome::Survived | Outcome::Accepted => Ok(()),
        _ => writeln!(out, "    got {}", line(&group.answer)),
    }
}

/// What came out for a variant, and for its untouched response.
pub(super) fn write_values(right: &str, own: &str, out: &mut dyn Write) -> io::Result<()> {
    field(out, "came out", &line(own))?;
    field(out, "and not", &line(right))
}

fn list(
    title: &str,
    mut entries: impl ExactSizeIterator<Item = String>,
    out: &mut dyn Write,
) -> io::Result<()> {
    if entries.len() > 0 {
        heading(title, entries.len() as u64, out)?;
    }
    entries.try_for_each(|entry| writeln!(out, "  {}", line(entry)))
}

fn table(title: &str, table: &Table, out: &mut dyn Write) -> io::Result<()> {
    if table.rows().len() == 0 {
        return Ok(());
    }
    let used: BTreeSet<Lane> = table.rows().flat_map(|(_, lanes)| lanes.into_keys()).collect();
    let header = [title].into_iter().chain(used.iter().map(|lane| lane.name())).map(String::from).collect();
    let row = |(name, lanes): (&str, Lanes)| {
        let cells = used.iter().map(|lane| lanes.get(lane).map_or(String::new(), score));
        [name.to_owned()].into_iter().chain(cells).collect()
    };
    writeln!(out, "\n{}", paint(STRONG, format_args!("By {title}")))?;
    columns(&[header].into_iter().chain(table.rows().map(row)).collect::<Vec<_>>(), out)
}

/// A row for each lane. A profile that extends another has a column for each.
fn lanes(digest: &Digest, out: &mut dyn Write) -> io::Result<()> {
    let summary = &digest.summary;
    let spelt_out = |counts| spelt_out(counts, digest.has_other_reasons);
    let parent = summary.parent.iter().map(|parent| (&parent.profile, &parent.lanes, parent.baselines));
    let sides: Vec<_> = parent.chain([(&summary.profile, &summary.lanes, summary.baselines)]).collect();
    let row = |name: &str, cells: Vec<String>| [vec![name.to_owned()], cells].concat();
    let mut rows = Vec::new();
    if sides.len() > 1 {
        writeln!(out, "By lane, old and new on the same cases")?;
        rows.push(row("", sides.iter().map(|side| side.0.clone()).collect()));
    }
    rows.push(row("baselines", sides.iter().map(|side| baselines(side.2)).collect()));
    for lane in summary.lanes.keys() {
        let cells = sides.iter().map(|side| side.1.get(lane).map_or(String::new(), spelt_out));
        rows.push(row(lane.name(), cells.collect()));
    }
    columns(&rows, out)
}
