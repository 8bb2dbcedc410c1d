//! The report for a terminal. It leads with what got through.

use std::collections::BTreeSet;
use std::io::{self, Write};

use scathe_evidence::v2::mutate::{Lane, Lanes, Outcome, Spec};
use scathe_evidence::{Folder, Importer, Reader, ReaderKind, Verdict};

use super::digest::{DUPLICATE_KEY, Digest, Group, SECTIONS, Table};
use super::rates::{baselines, score, spelt_out};
use super::verdict::{KEEPS_STATE, envelope, gap, reason, total};
use crate::ReportError;
use crate::escape::line;
use crate::layout::{BAD, FAINT, GOOD, STRONG, UNSURE, paint, paragraph};
use crate::words::{counted, number, sentence};

/// How much of each list a report shows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Length {
    /// The first few entries: the summary after a run.
    Brief,
    /// Everything.
    Full,
}

const BRIEF: usize = 12;

/// Writes the report of a finished folder. It holds ANSI styles, for the caller to strip where they are unwanted.
pub fn text(folder: &Folder, length: Length, out: &mut dyn Write) -> Result<(), ReportError> {
    let digest = Digest::read(folder)?;
    let spec = folder.spec::<Spec>()?;
    let most = if length == Length::Brief { BRIEF } else { usize::MAX };
    let mut page = Page { out, folder, most };
    page.survivors(&digest)?;
    page.records(&digest)?;
    let tables = [("model", &digest.by_model), ("family", &digest.by_family), ("group", &digest.by_group)];
    if digest.summary.baselines.accepted > 0 {
        tables.into_iter().try_for_each(|(title, table)| page.table(title, table))?;
    }
    page.lanes(&digest)?;
    page.verdict(&digest, &spec)?;
    Ok(())
}

/// Rows with their cells aligned, and an empty line after.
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
    writeln!(out)
}

struct Page<'a> {
    out: &'a mut dyn Write,
    folder: &'a Folder,
    most: usize,
}

impl Page<'_> {
    fn heading(&mut self, heading: &str, count: u64) -> io::Result<()> {
        writeln!(self.out, "{} ({})", paint(STRONG, heading), number(count))
    }

    fn more(&mut self, total: usize) -> io::Result<()> {
        match total.saturating_sub(self.most) {
            0 => Ok(()),
            hidden => {
                writeln!(self.out, "  … and {hidden} more: scathe report {}", line(self.folder.quoted()))
            }
        }
    }

    fn survivors(&mut self, digest: &Digest) -> io::Result<()> {
        for (outcome, heading) in SECTIONS {
            let groups: Vec<_> = digest.survivors.iter().filter(|group| group.outcome == outcome).collect();
            if groups.is_empty() {
                continue;
            }
            self.heading(heading, groups.iter().map(|group| group.count).sum())?;
            for group in varied(&groups, self.most) {
                let Group { operator, path, count, example, answer, .. } = group;
                let cases = if *count == 1 { "1 case:".into() } else { format!("{count} cases, such as") };
                writeln!(self.out, "  {} at {}, {cases} {}", line(operator), line(path), line(example))?;
                group.diff.write(self.out)?;
                if let Some(expected) =
                    group.expected.as_ref().filter(|_| outcome == Outcome::UnattributedRejection)
                {
                    writeln!(self.out, "    expected {}", line(expected))?;
                }
                if outcome == Outcome::Survived && operator == DUPLICATE_KEY {
                    writeln!(
                        self.out,
                        "    Nearly every parser lets this through. --without switches it off."
                    )?;
                }
                if !matches!(outcome, Outcome::Survived | Outcome::Accepted) {
                    writeln!(self.out, "    got {}", line(answer))?;
                }
            }
            self.more(groups.len())?;
            writeln!(self.out)?;
        }
        Ok(())
    }

    fn records(&mut self, digest: &Digest) -> io::Result<()> {
        let failed =
            digest.failed_baselines.iter().map(|one| format!("{}  {}  {}", one.id, one.status, one.reason));
        self.list("Baselines that failed, and so are in no denominator", failed)?;
        if digest.summary.baselines.accepted > 0 {
            self.list("Constraints that no case tested", digest.untested_constraints.iter().cloned())?;
        }
        self.list(
            "Missing attempts: in the manifest, but not in the captures",
            digest.missing_attempts.iter().cloned(),
        )
    }

    fn list(&mut self, heading: &str, entries: impl ExactSizeIterator<Item = String>) -> io::Result<()> {
        let total = entries.len();
        if total == 0 {
            return Ok(());
        }
        self.heading(heading, total as u64)?;
        entries.take(self.most).try_for_each(|entry| writeln!(self.out, "  {}", line(entry)))?;
        self.more(total)?;
        writeln!(self.out)
    }

    fn table(&mut self, title: &str, table: &Table) -> io::Result<()> {
        if table.rows().len() == 0 {
            return Ok(());
        } else if table.rows().len() > self.most.saturating_mul(2) {
            let folder = line(self.folder.quoted());
            return writeln!(self.out, "By {title}: {} rows in scathe report {folder}\n", table.rows().len());
        }
        let used: BTreeSet<Lane> = table.rows().flat_map(|(_, lanes)| lanes.into_keys()).collect();
        let header =
            [title].into_iter().chain(used.iter().map(|lane| lane.name())).map(String::from).collect();
        let row = |(name, lanes): (&str, Lanes)| {
            let cells = used.iter().map(|lane| lanes.get(lane).map_or(String::new(), score));
            [name.to_owned()].into_iter().chain(cells).collect()
        };
        writeln!(self.out, "{}", paint(STRONG, format_args!("By {title}")))?;
        columns(&[header].into_iter().chain(table.rows().map(row)).collect::<Vec<_>>(), self.out)
    }

    fn lanes(&mut self, digest: &Digest) -> io::Result<()> {
        let summary = &digest.summary;
        let spelt_out = |counts| spelt_out(counts, digest.has_other_reasons);
        let parent = summary.parent.iter().map(|parent| (&parent.profile, &parent.lanes, parent.baselines));
        let sides: Vec<_> = parent.chain([(&summary.profile, &summary.lanes, summary.baselines)]).collect();
        let row = |name: &str, cells: Vec<String>| [vec![name.to_owned()], cells].concat();
        let mut rows = Vec::new();
        if sides.len() > 1 {
            rows.push(row("", sides.iter().map(|side| side.0.clone()).collect()));
        }
        rows.push(row("baselines", sides.iter().map(|side| baselines(side.2)).collect()));
        for lane in summary.lanes.keys() {
            rows.push(row(
                lane.name(),
                sides.iter().map(|side| side.1.get(lane).map_or(String::new(), spelt_out)).collect(),
            ));
        }
        let title = if sides.len() > 1 { "By lane, old and new on the same cases" } else { "By lane" };
        writeln!(self.out, "{}", paint(STRONG, title))?;
        columns(&rows, self.out)
    }

    fn verdict(&mut self, digest: &Digest, spec: &Spec) -> io::Result<()> {
        let summary = &digest.summary;
        let failed = match spec.reader.as_ref().filter(|_| summary.baselines.accepted == 0).map(|it| it.kind)
        {
            Some(_) if !digest.was_asked => "could not be used, so the validator was never asked.",
            Some(_) if digest.has_wrapped_json => {
                "failed. Some have their JSON in a fence or among prose, and the validator is given the whole text: \
                 test it together with the code that takes the JSON out."
            }
            Some(_) if digest.envelope.is_some() => "failed.",
            Some(_) if spec.reader.as_ref().and_then(Reader::importer) == Some(Importer::Pydantic) => {
                "failed."
            }
            Some(ReaderKind::Command) => {
                "failed. Check that the command takes the response's file at `{}`, or without `{}` on stdin."
            }
            Some(_) => "failed. Check that the validator reads the file: it is given a path, not the text.",
            None => "failed. The verdict covers only the others.",
        };
        let notes = [
            (digest.failed_baselines.len() as u64, "baseline", failed),
            (
                summary.unexplained,
                "rejection",
                "came by exit code alone: unattributed. A validator is credited with a \
              detection when it prints `{\"rule\": ..., \"code\": ..., \"scope\": ...}`.",
            ),
            (
                summary.tracebacks,
                "run",
                "ended in a traceback. Where one is meant as a rejection, catch the exception.",
            ),
            (digest.depends_on_state, "case", KEEPS_STATE),
            (digest.fields_left_out, "field", "got no faults, being past the limit for one response."),
            (
                total(summary, Outcome::Accepted),
                "challenge",
                "got through. Challenges are outside the verdict until a schema, a state \
              or a rule says that they are wrong.",
            ),
        ];
        for (count, noun, note) in notes.into_iter().filter(|(count, ..)| *count > 0) {
            paragraph(self.out, FAINT, "Note: ", &format!("{} {note}", counted(count, noun)))?;
        }
        digest.doubts().try_for_each(|note| paragraph(self.out, FAINT, "Note: ", &note))?;
        digest.envelope.iter().try_for_each(|path| paragraph(self.out, FAINT, "Note: ", &envelope(path)))?;
        // Mending the survivors would only lead to these.
        for found in digest.gaps.iter().filter(|_| summary.verdict == Verdict::Fail) {
            paragraph(self.out, FAINT, "Note: ", &sentence(&gap(found)))?;
        }
        let judge = match &spec.reader {
            Some(validator) => validator.command_line(),
            None => "the profile's rules".into(),
        };
        let style = match summary.verdict {
            Verdict::Pass => GOOD,
            Verdict::Fail => BAD,
            Verdict::Unknown => UNSURE,
        };
        writeln!(
            self.out,
            "{}: {}.",
            paint(style.bold(), summary.verdict.name()),
            reason(summary, &digest.gaps)
        )?;
        writeln!(
            self.out,
            "{} of profile {}, judged by {}",
            counted(summary.cases, "case"),
            line(&summary.profile),
            line(judge)
        )?;
        writeln!(self.out, "Evidence: {}\nPlan SHA-256: {}", line(self.folder.quoted()), summary.plan_sha256)
    }
}

/// Up to `most` groups in their order, taking one of each operator before a second of any.
fn varied<'a>(groups: &[&'a Group], most: usize) -> Vec<&'a Group> {
    let same_operator = groups.chunk_by(|one, other| one.operator == other.operator);
    let mut ranked: Vec<_> = same_operator.flat_map(|run| 0..run.len()).zip(0..).collect();
    ranked.sort_unstable();
    let shown: BTreeSet<usize> = ranked.into_iter().take(most).map(|(_, index)| index).collect();
    shown.into_iter().map(|index| groups[index]).collect()
}
