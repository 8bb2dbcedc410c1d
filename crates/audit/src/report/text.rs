//! An audit's summary for a terminal.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::io::{self, Write};

use anstyle::Style;
use scathe_engine::report::layout::{
    BAD, COMMAND, FAINT, PLAIN, STRONG, UNSURE, field, paint, paragraph, table, wrapped_field,
};
use scathe_engine::report::summary::{Block, Length, Summary};
use scathe_engine::report::words::{number, percent};
use scathe_engine::report::{ReportError, escape};
use scathe_evidence::Folder;
use scathe_evidence::audit::{Blame, Counts, Outcome};

use super::analysis::{Analysis, Part};
use super::cause::{Findings, group_words};
use super::map::OutcomeMap;
use super::rows::{StoredAudit, spec_of};
use super::tally::{GRAVEST_FIRST, Tally, sum};

const MAP_CELLS: u64 = 64;
const MOST_REGIONS: usize = 8;
/// More are shown only if each is the first of its sort.
const MOST_CAUSES: usize = 3;
const FULL_BLOCKS: usize = 2;

/// Writes the summary for people. It holds ANSI styles, for the caller to strip where they are unwanted.
pub fn text(folder: &Folder, length: Length, out: &mut dyn Write) -> Result<(), ReportError> {
    Ok(text_summary(folder)?.write(length, out)?)
}

/// Gathers the parts of the summary for people.
pub fn text_summary(folder: &Folder) -> Result<Summary<'_>, ReportError> {
    let audit = StoredAudit::open(folder)?;
    let analysis =
        Analysis::of(&audit, &[OutcomeMap::even(std::iter::once(0..audit.regions.bytes()), MAP_CELLS)])?;
    let shown =
        analysis.causes.iter().enumerate().filter(|(index, cause)| *index < MOST_CAUSES || cause.leads);
    let mut blocks = Vec::new();
    let mut outcomes = HashSet::new();
    for (index, cause) in shown {
        let is_new_outcome =
            outcomes.insert((cause.group.outcome, cause.smallest.seen.blame() == Some(Blame::Format)));
        // On a full screen the later groups get a line each, which leaves room for every sort of fault.
        let is_minor = index >= FULL_BLOCKS && !is_new_outcome;
        blocks.push(Block::of(cause.count, |length, out| {
            heading(cause, out)?;
            if is_minor && length == Length::Brief { Ok(()) } else { finding(&analysis, cause, length, out) }
        })?);
    }
    Ok(Summary {
        folder,
        headline: analysis.headline(),
        tried: tried(&analysis)?,
        blocks,
        listed: analysis.summary.findings,
        tables: tables(&analysis)?,
    })
}

fn tried(analysis: &Analysis) -> io::Result<Vec<u8>> {
    let spec = &analysis.audit.spec;
    let mut out = Vec::new();
    let target = paint(STRONG, escape::line(spec.target.as_bytes()));
    let reader = paint(STRONG, escape::line(spec.reader.command_line()));
    writeln!(out, "{target} ({}), read by {reader}", analysis.target_facts())?;
    if let Some(decoder) = &spec.decoder {
        writeln!(out, "and decoded by {}", escape::line(decoder.command_line()))?;
    }
    paragraph(&mut out, PLAIN, "", &analysis.tried())?;
    Ok(out)
}

fn tables(analysis: &Analysis) -> io::Result<Vec<u8>> {
    let audit = analysis.audit;
    let mut out = Vec::new();
    for (&part, tally) in &analysis.tallies {
        by_damage(analysis, part, tally, &mut out)?;
    }
    if let Some((part, tally)) = analysis.main().filter(|(_, tally)| tally.all.total() > 1) {
        if audit.regions.tree().is_some() {
            by_file(analysis, part, tally, &mut out)?;
        } else if !audit.spec.traced && !audit.spec.http {
            by_region(analysis, part, tally, &mut out)?;
            map(analysis, tally, &mut out)?;
        }
    }
    writeln!(out)?;
    analysis
        .method()
        .iter()
        .try_for_each(|sentence| paragraph(&mut out, PLAIN, "", &sentence.for_report().to_string()))?;
    Ok(out)
}

pub fn style(outcome: Outcome) -> Style {
    match outcome {
        Outcome::SilentError | Outcome::Crash | Outcome::Hang => BAD,
        Outcome::Accepted | Outcome::NoAnswer => UNSURE,
        Outcome::Refusal | Outcome::Detected | Outcome::Harmless => PLAIN,
        Outcome::NotFired => FAINT,
    }
}

type Cells = Vec<(Style, String)>;

fn header(analysis: &Analysis, part: Part, first: &str, others: &[&str], columns: &[Outcome]) -> Cells {
    let first = analysis.caption(part).map_or(first.into(), |caption| format!("{first} ({caption})"));
    let others = others.iter().copied().chain(columns.iter().map(|outcome| outcome.name()));
    [first].into_iter().chain(others.map(String::from)).map(|name| (FAINT, name)).collect()
}

fn cells(mut row: Cells, counts: &Counts, columns: &[Outcome], show: impl Fn(u64) -> String) -> Cells {
    row.push((PLAIN, number(counts.total())));
    row.extend(columns.iter().map(|&outcome| match counts.get(outcome) {
        0 => (FAINT, "-".into()),
        count => (style(outcome), show(count)),
    }));
    row
}

fn label(name: &str) -> (Style, String) {
    (PLAIN, escape::short(name, 32))
}

fn by_damage(analysis: &Analysis, part: Part, tally: &Tally, out: &mut dyn Write) -> io::Result<()> {
    let columns = tally.columns();
    let mut rows = vec![header(analysis, part, "damage", &["cases"], &columns)];
    rows.extend(
        tally.by_damage.iter().map(|(name, counts)| cells(vec![label(name)], counts, &columns, number)),
    );
    if tally.by_damage.len() > 1 {
        let total = cells(vec![label("all")], &tally.all, &columns, number);
        rows.push(total.into_iter().map(|(style, text)| (style.bold(), text)).collect());
    }
    writeln!(out)?;
    table(out, &rows)
}

fn by_region(analysis: &Analysis, part: Part, tally: &Tally, out: &mut dyn Write) -> io::Result<()> {
    let columns = tally.columns();
    let mut places = analysis.places(tally);
    places.retain(|place| place.counts.total() > 0);
    places.sort_by_key(|place| {
        Reverse((analysis.findings_in(&place.counts), place.counts.accepted, place.bytes))
    });
    let rest = places.split_off(if places.len() > MOST_REGIONS { MOST_REGIONS - 1 } else { places.len() });
    let row = |name: &str, bytes, counts: &Counts| {
        cells(vec![label(name), (PLAIN, number(bytes))], counts, &columns, |count| {
            percent(count, counts.total())
        })
    };
    let mut rows = vec![header(analysis, part, "region", &["bytes", "cases"], &columns)];
    rows.extend(places.iter().map(|place| row(place.name, place.bytes, &place.counts)));
    if !rest.is_empty() {
        let bytes = rest.iter().map(|place| place.bytes).sum();
        let counts = sum(rest.iter().map(|place| &place.counts));
        rows.push(row(&format!("({} others)", rest.len()), bytes, &counts));
    }
    writeln!(out)?;
    table(out, &rows)
}

fn by_file(analysis: &Analysis, part: Part, tally: &Tally, out: &mut dyn Write) -> io::Result<()> {
    let columns = tally.columns();
    let kinds = analysis.files.ranked();
    let mut rows = vec![header(analysis, part, "file", &["files", "bytes", "cases"], &columns)];
    for kind in kinds.iter().take(MOST_REGIONS) {
        let facts = vec![label(kind.pattern), (PLAIN, number(kind.files)), (PLAIN, number(kind.bytes))];
        rows.push(cells(facts, &kind.counts, &columns, number));
    }
    if let more @ 1.. = kinds.len().saturating_sub(MOST_REGIONS) {
        rows.push(vec![(FAINT, format!("({more} others)"))]);
    }
    writeln!(out)?;
    table(out, &rows)
}

/// A cell shows the gravest outcome in it.
fn symbol(cell: &Counts) -> (char, &'static str, Style) {
    let Some(outcome) = GRAVEST_FIRST.into_iter().find(|&outcome| cell.get(outcome) > 0) else {
        return (' ', "not tried", PLAIN);
    };
    let (symbol, meaning) = match outcome {
        Outcome::SilentError if cell.silent_error * 2 > cell.total() => ('X', "mostly silent_error"),
        Outcome::SilentError => ('x', "some silent_error"),
        Outcome::Crash => ('C', outcome.name()),
        Outcome::Hang => ('H', outcome.name()),
        Outcome::NoAnswer => ('!', outcome.name()),
        Outcome::Accepted => ('?', outcome.name()),
        Outcome::Refusal => ('=', outcome.name()),
        Outcome::Detected => ('#', outcome.name()),
        Outcome::Harmless => ('.', outcome.name()),
        Outcome::NotFired => (' ', "not tried"),
    };
    (symbol, meaning, style(outcome))
}

fn map(analysis: &Analysis, tally: &Tally, out: &mut dyn Write) -> io::Result<()> {
    let mut symbols: Vec<_> = tally.maps[0].cells.iter().map(|cell| symbol(&cell.counts)).collect();
    let runs = symbols.chunk_by(|one, other| one == other);
    let line: String = runs.map(|run| paint(run[0].2, run[0].0.to_string().repeat(run.len()))).collect();
    writeln!(out, "\n{} 0 [{line}] {}", paint(FAINT, "map"), number(analysis.audit.regions.bytes()))?;
    symbols.sort_by_key(|(symbol, ..)| "XxCH!?=#. ".find(*symbol));
    symbols.dedup();
    let key = symbols.iter().map(|&(symbol, meaning, style)| match symbol {
        ' ' => paint(FAINT, format_args!("blank: {meaning}")),
        _ => format!("{} {}", paint(style, symbol), paint(FAINT, meaning)),
    });
    writeln!(out, "       {}", key.collect::<Vec<_>>().join("   "))?;
    match &analysis.audit.spec.map_note {
        Some(note) => paragraph(out, PLAIN, "       ", &escape::short(note, 300)),
        None => Ok(()),
    }
}

fn heading(cause: &Findings, out: &mut dyn Write) -> io::Result<()> {
    let outcome = cause.group.outcome;
    let count = paint(style(outcome).bold(), format_args!("{} {}", number(cause.count), outcome.name()));
    writeln!(out, "{count} {}", group_words(&cause.group))
}

fn finding(
    analysis: &Analysis,
    cause: &Findings,
    length: Length,
    out: &mut dyn Write,
) -> Result<(), ReportError> {
    let audit = analysis.audit;
    let row = &cause.smallest;
    if let Some(remedy) = cause.remedy() {
        wrapped_field(out, "remedy", &remedy)?;
    }
    if length == Length::Full {
        analysis.make_up(cause, 4).iter().try_for_each(|(label, values)| field(out, label, values))?;
        field(out, if cause.count > 1 { "smallest" } else { "damage" }, &escape::line(spec_of(&row.case)))?;
        if let Some(contrast) = audit.contrast(row)? {
            contrast.write(out)?;
        }
        if let Some(line) = audit.complaint(row, 80)? {
            field(out, "stderr", &line)?;
        }
        audit.server_log(row).iter().try_for_each(|line| field(out, "log", line))?;
    }
    Ok(field(out, "replay", &paint(COMMAND, audit.replay_command(row)))?)
}
