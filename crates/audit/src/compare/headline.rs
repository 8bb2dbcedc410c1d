//! A comparison's headline: which runs fail, and which is safest.

use std::collections::BTreeMap;

use scathe_engine::report::words::{counted, listed, share};
use scathe_engine::report::{Headline, Tone};
use scathe_evidence::Verdict;
use scathe_text::Message;

use super::{ComparedRun, Comparison};

const MOST_NAMED: usize = 5;

/// What the runs of a comparison are grouped by, the gravest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Deed {
    WrongData,
    OtherFindings,
    Unjudged,
    NotMeasured,
    Passed,
}

impl Deed {
    fn of(run: &ComparedRun) -> Self {
        match run.verdict() {
            Verdict::Fail if run.counts.silent_error > 0 => Self::WrongData,
            Verdict::Fail => Self::OtherFindings,
            Verdict::Unknown => Self::Unjudged,
            Verdict::Pass => Self::Passed,
        }
    }

    fn words(self) -> &'static str {
        match self {
            Self::WrongData => "returned wrong data and reported success",
            Self::OtherFindings => "crashed, hung, panicked or had other findings",
            Self::Unjudged => "could not be judged",
            Self::NotMeasured => "could not be measured",
            Self::Passed => "passed",
        }
    }
}

impl Comparison<'_> {
    /// The gravest of the runs' verdicts. A run that was not measured counts as UNKNOWN.
    pub fn verdict(&self) -> Verdict {
        let unmeasured = self.unmeasured.iter().map(|_| Verdict::Unknown);
        Verdict::gravest(self.runs.iter().map(ComparedRun::verdict).chain(unmeasured))
    }

    /// The verdict, with who earned which.
    pub fn headline(&self) -> Headline {
        let is_of_genomes =
            !self.runs.is_empty() && self.runs.iter().all(|run| run.audit.spec.genome.is_some());
        let (job, noun) = if is_of_genomes { ("genome", "format") } else { ("compare", "run") };
        let mut groups = BTreeMap::<Deed, Vec<&str>>::new();
        for run in &self.runs {
            groups.entry(Deed::of(run)).or_default().push(&run.name);
        }
        for (name, _) in &self.unmeasured {
            groups.entry(Deed::NotMeasured).or_default().push(name);
        }
        let all = counted((self.runs.len() + self.unmeasured.len()) as u64, noun);
        let mut sentences = Vec::new();
        for (deed, members) in groups {
            let of_all = if sentences.is_empty() { format!(" of {all}") } else { String::new() };
            sentences.push(format!("{}{of_all} {}: {}.", members.len(), deed.words(), names(&members)));
        }
        let subject = match self.unmeasured[..] {
            [] => format!("{all} compared"),
            _ => format!("{} of {all} compared", self.runs.len()),
        };
        let mut headline = Headline::new(job, subject, self.verdict(), sentences.join(" ").into());
        if let Some(gravest) = self.runs.iter().map(|run| run.headline.tone).min() {
            headline.tone = if self.unmeasured.is_empty() { gravest } else { gravest.min(Tone::Unsure) };
        }
        headline.cause = self.extremes().map(Message::from);
        headline.advise(self.caveats());
        headline
    }

    /// The first and the last of the ranking, if random flips tell them apart.
    fn extremes(&self) -> Option<String> {
        let mut ranked = self.runs.iter().filter_map(|run| Some((&run.name, run.uniform?.rate)));
        let (safest, least) = ranked.next()?;
        let (worst, most) = ranked.next_back().filter(|(_, most)| *most > least)?;
        Some(format!(
            "The share of random bit flips that go unnoticed runs from {} for {safest} to {} for {worst}.",
            share(least.into()),
            share(most.into())
        ))
    }
}

fn names(runs: &[&str]) -> String {
    let others = runs.len().saturating_sub(MOST_NAMED) as u64;
    let others = (others > 0).then(|| counted(others, "other"));
    listed(runs.iter().take(MOST_NAMED).map(|name| name.to_string()).chain(others))
}
