//! A comparison for a terminal. It holds ANSI styles.

use std::io::Write;

use anstyle::Style;
use scathe_engine::report::ReportError;
use scathe_engine::report::layout::{BAD, FAINT, PLAIN, STRONG, UNSURE, paint, paragraph, table};
use scathe_engine::report::summary::lead;
use scathe_engine::report::words::{counted, listed, number};
use scathe_evidence::audit::{Guard, Outcome};

use super::joined::Joined;
use super::{APART, ComparedRun, Comparison, HEADINGS, RANKING};

const MOST_WAYS: usize = 6;

/// The outcomes that the protocol has.
const OUTCOMES: [Outcome; 6] = [
    Outcome::Detected,
    Outcome::Hang,
    Outcome::Crash,
    Outcome::Refusal,
    Outcome::SilentError,
    Outcome::Harmless,
];

type Line = Vec<(Style, String)>;

impl Comparison<'_> {
    /// Writes the verdict, the ranking, and where readers of the same cases disagree.
    pub fn text(&self, out: &mut dyn Write) -> Result<(), ReportError> {
        lead(&self.headline(), out)?;
        if self.runs.is_empty() {
            return Ok(());
        }
        writeln!(out)?;
        let (ranked, apart) = self.ranked_and_apart();
        if !ranked.is_empty() {
            table(out, &ranking(ranked))?;
            writeln!(out, "{}\n", paint(FAINT, RANKING))?;
        }
        if !apart.is_empty() {
            paragraph(out, PLAIN, "", APART)?;
            table(out, &ranking(apart))?;
            writeln!(out)?;
        }
        if self.runs.iter().any(|run| run.summary.counts.contains_key(&Guard::On)) {
            let mut lines = vec![titles(
                ["run", "bytes", "guard"].into_iter().chain(OUTCOMES.map(Outcome::name)).chain(["verdict"]),
            )];
            lines.extend(self.runs.iter().flat_map(by_guard));
            table(out, &lines)?;
        } else {
            let width = self.runs.iter().map(|run| run.name.chars().count()).max().unwrap_or(0);
            for run in &self.runs {
                writeln!(out, "{:width$}  {}", run.name, paint(FAINT, &run.headline.subject))?;
            }
        }
        Ok(self.joined.iter().try_for_each(|joined| self.disagreements(joined, out))?)
    }

    fn disagreements(&self, joined: &Joined, out: &mut dyn Write) -> std::io::Result<()> {
        let names = || joined.runs.iter().map(|&index| self.runs[index].name.as_str());
        let all = counted(joined.cases, "case");
        writeln!(out)?;
        if joined.disagreeing == 0 {
            return paragraph(out, PLAIN, "", &format!("{} agree on all {all}.", listed(names())));
        }
        paragraph(
            out,
            PLAIN,
            "",
            &format!("{} disagree on {} of {all}:", listed(names()), number(joined.disagreeing)),
        )?;
        let mut lines = vec![titles(["first case", "cases"].into_iter().chain(names()))];
        for way in joined.ways.iter().take(MOST_WAYS) {
            let style = |outcome| if outcome == Outcome::SilentError { BAD } else { PLAIN };
            let outcomes = way.outcomes.iter().map(|&outcome| (style(outcome), outcome.name().into()));
            lines.push(
                [(PLAIN, way.id.clone()), (PLAIN, number(way.cases))].into_iter().chain(outcomes).collect(),
            );
        }
        table(out, &lines)
    }
}

fn ranking(runs: &[ComparedRun]) -> Vec<Line> {
    let mut lines = vec![titles(HEADINGS)];
    for run in runs {
        let figures = run.figures().map(|figure| (PLAIN, figure));
        let verdict = (run.headline.tone.style(), run.headline.verdict.into());
        lines.push([&[(PLAIN, run.name.clone())], &figures[..], &[verdict]].concat());
    }
    lines
}

fn titles<'a>(titles: impl IntoIterator<Item = &'a str>) -> Line {
    titles.into_iter().map(|title| (STRONG, title.to_owned())).collect()
}

/// A line for each guard that ran. Only the first names the run.
fn by_guard(run: &ComparedRun) -> Vec<Line> {
    let mut start = [run.name.clone(), number(run.bytes())];
    let mut lines = Vec::new();
    for ((guard, counts), &ending) in run.summary.counts.iter().zip(run.summary.integrity.values()) {
        let count = |outcome| match (outcome, counts.get(outcome)) {
            (_, 0) => (FAINT, "0".into()),
            (Outcome::SilentError, count) => (BAD, number(count)),
            (Outcome::Hang | Outcome::Crash, count) => (UNSURE, number(count)),
            (_, count) => (PLAIN, number(count)),
        };
        let words =
            std::mem::take(&mut start).into_iter().chain([guard.name().into()]).map(|word| (PLAIN, word));
        let tone = if *guard == Guard::Off { run.headline.tone } else { ending.into() };
        lines.push(words.chain(OUTCOMES.map(count)).chain([(tone.style(), ending.name().into())]).collect());
    }
    lines
}
