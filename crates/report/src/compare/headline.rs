//! A comparison's headline: which runs fail, and which is safest.

use scathe_evidence::Verdict;

use super::{Comparison, Run};
use crate::headline::{Headline, Tone};
use crate::words::{counted, listed, share};

const MOST_NAMED: usize = 5;

/// What a run with each of a headline's words did, the gravest first.
const DEEDS: [(&str, &str); 7] = [
    ("FAIL", "returned wrong data and reported success"),
    ("CRASHES", "crashed"),
    ("HANGS", "hung"),
    ("PANICS", "panicked"),
    ("FINDINGS", "had other findings"),
    ("UNKNOWN", "could not be judged"),
    ("PASS", "passed"),
];

impl Comparison<'_> {
    /// The gravest of the runs' verdicts, with who earned which.
    pub fn headline(&self) -> Headline {
        let is_of_genomes =
            !self.runs.is_empty() && self.runs.iter().all(|run| run.audit.spec.genome.is_some());
        let (job, noun) = if is_of_genomes { ("genome", "format") } else { ("compare", "run") };
        let all = counted(self.runs.len() as u64, noun);
        let mut headline =
            Headline::new(job, format!("{all} compared"), Verdict::Unknown, "Nothing was measured.".into());
        let mut sentences = Vec::new();
        for (verdict, deed) in DEEDS {
            let runs: Vec<_> = self.runs.iter().filter(|run| run.headline.verdict == verdict).collect();
            if runs.is_empty() {
                continue;
            } else if sentences.is_empty() {
                headline.verdict = verdict;
                sentences.push(format!("{} of {all} {deed}: {}.", runs.len(), names(&runs)));
            } else {
                sentences.push(format!("{} {deed}: {}.", runs.len(), names(&runs)));
            }
        }
        if let Some(gravest) = self.runs.iter().map(|run| run.headline.tone).min() {
            headline.tone = if self.unmeasured.is_empty() { gravest } else { gravest.min(Tone::Unsure) };
            headline.sentence = sentences.join(" ");
        }
        headline.cause = self.extremes();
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

fn names(runs: &[&Run]) -> String {
    let others = runs.len().saturating_sub(MOST_NAMED) as u64;
    let others = (others > 0).then(|| counted(others, "other"));
    listed(runs.iter().take(MOST_NAMED).map(|run| run.name.clone()).chain(others))
}
