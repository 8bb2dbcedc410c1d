//! Finished audits side by side: which format or reader lets the fewest random flips through.

mod headline;
mod html;
mod joined;
pub mod readers;
mod records;
mod text;

use std::collections::BTreeMap;

use scathe_engine::report::results::Results;
use scathe_engine::report::words::{listed, number, share};
use scathe_engine::report::{Evidence, Headline, ReportError, escape};
use scathe_evidence::audit::{
    self, Blamed, Counts, Every, Guard, Lane, Outcome, Selection, Summary, Uniform, input,
};
use scathe_evidence::{Folder, Verdict};
use scathe_text::{Flag, Message, message};

use self::joined::Joined;
use crate::report::StoredAudit;
use crate::verdict;

/// Some audits, the safest first.
pub struct Comparison<'a> {
    runs: Vec<ComparedRun<'a>>,
    joined: Vec<Joined>,
    /// The name of each audit that gave no result, and why.
    unmeasured: Vec<(&'a str, &'a str)>,
}

/// One audit, without the guard and outside the resealed lane.
struct ComparedRun<'a> {
    /// Escaped text.
    name: String,
    audit: StoredAudit<'a>,
    summary: Summary,
    headline: Headline,
    counts: Counts,
    uniform: Option<Uniform>,
    cuts: Counts,
    blamed: Blamed,
    panics: u64,
}

impl<'a> Comparison<'a> {
    /// Ranks the audits of some folders, each of which holds one or a set.
    pub fn of(all: impl IntoIterator<Item = &'a Evidence>) -> Result<Self, ReportError> {
        let mut runs = Vec::new();
        let mut unmeasured = Vec::new();
        for evidence in all {
            for (name, folder) in evidence.named_parts() {
                runs.push(ComparedRun::read(name, folder)?);
            }
            unmeasured.extend(evidence.unmeasured());
        }
        runs.sort_by_key(ComparedRun::risk);
        Ok(Self { joined: Joined::all(&runs)?, runs, unmeasured })
    }

    /// The runs that have a rate, and then those that have none.
    fn ranked_and_apart(&self) -> (&[ComparedRun<'a>], &[ComparedRun<'a>]) {
        self.runs.split_at(self.runs.partition_point(|run| run.uniform.is_some()))
    }

    /// What keeps some runs from being compared like the others.
    fn caveats(&self) -> Vec<Message> {
        let (ranked, apart) = self.ranked_and_apart();
        let mut notes = Vec::new();
        for (name, why) in &self.unmeasured {
            notes.push(format!("{name} is not measured: {}", escape::line(why)).into());
        }
        notes.extend(self.unequal_genomes().map(Message::from));
        for run in ranked.iter().filter(|run| run.is_narrowed()) {
            notes
                .push(format!("{} is narrowed, so its share is not that of all its bytes.", run.name).into());
        }
        for run in apart {
            notes.push(message! { (run.name.as_str()) " has no rate: " (run.why_no_rate()) "." });
        }
        notes
    }

    /// Says how many bases each archive holds, if they differ. Without that, their sizes would mislead.
    fn unequal_genomes(&self) -> Option<String> {
        let mut by_bases = BTreeMap::<u64, Vec<&str>>::new();
        for run in self.runs.iter().filter(|run| run.audit.spec.genome.is_some()) {
            let truth = run.audit.folder.plan().inputs.get(input::TRUTH)?;
            by_bases.entry(truth.bytes).or_default().push(&run.name);
        }
        if by_bases.len() < 2 {
            return None;
        }
        let mut holdings = Vec::new();
        for (bases, names) in by_bases.into_iter().rev() {
            let verb = if names.len() == 1 { "holds" } else { "hold" };
            holdings.push(format!("{} {verb} {} bases", listed(names), number(bases)));
        }
        Some(format!("The sizes cannot be compared as they are: {}.", holdings.join("; ")))
    }
}

/// How to read the table.
pub const RANKING: &str =
    "The safest is first, by flips unnoticed. Where two intervals overlap, the order may be chance.";

/// What stands above the runs that have no rate.
pub const APART: &str =
    "These have no rate, so they are not ranked, and may be safer or worse than any that is.";

const HEADINGS: [&str; 10] = [
    "run",
    "bytes",
    "flips unnoticed",
    "95% interval",
    "cuts missed",
    "crashes",
    "reader's fault",
    "format's",
    "unknown",
    "verdict",
];

impl<'a> ComparedRun<'a> {
    fn read(name: String, folder: &'a Folder) -> Result<Self, ReportError> {
        if folder.plan().job != audit::JOB {
            let old = folder.plan().job.clone();
            return Err(ReportError::OtherJob { path: folder.path().into(), old, new: audit::JOB.into() });
        }
        let audit = StoredAudit::open(folder)?;
        let summary: Summary = folder.summary()?;
        let selection = &audit.spec.selection;
        let is_every_flip = *selection == Selection::Every(Every::Bit);
        let mut flips = Counts::default();
        let mut cuts = Counts::default();
        let mut blamed = Blamed::default();
        let mut panics = 0;
        for row in audit.rows()? {
            let row = row?;
            if row.seen.guard == Guard::On || row.seen.lane == Lane::Resealed {
                continue;
            }
            // The protocol draws the position of each flip uniformly.
            let is_of_protocol =
                matches!(selection, Selection::Protocol { .. }) && row.case.damage() == "bit";
            if is_every_flip || is_of_protocol || row.seen.lane == Lane::Uniform {
                flips.add(row.seen.outcome);
            }
            if row.cut {
                cuts.add(row.seen.outcome);
            }
            if row.seen.outcome == Outcome::SilentError {
                blamed.add(row.seen.blame());
            }
            panics += u64::from(row.seen.has_panicked());
        }
        let counts = summary.counts.get(&Guard::Off).copied().unwrap_or_default();
        Ok(Self {
            name,
            headline: audit.headline()?,
            audit,
            summary,
            counts,
            uniform: crate::rate::uniform(&flips, is_every_flip),
            cuts,
            blamed,
            panics,
        })
    }

    /// Runs that no flip tells apart are ranked by all their other cases.
    fn risk(&self) -> impl Ord + use<> {
        let per_million = |count: u64| count * 1_000_000 / self.counts.total().max(1);
        let unjudged = self.counts.get(Outcome::Accepted) + self.counts.no_answer;
        (
            self.uniform.is_none(),
            self.uniform.map(|uniform| uniform.rate),
            per_million(self.counts.silent_error + unjudged),
            per_million(self.counts.crash + self.counts.hang),
        )
    }

    fn why_no_rate(&self) -> Message {
        let spec = &self.audit.spec;
        match &spec.selection {
            _ if !spec.guards.contains(&Guard::Off) => "it ran only behind the guard".into(),
            Selection::Drawn { kinds, .. } if !kinds.iter().any(|kind| kind == "bit") => {
                "bit flips are not among its faults".into()
            }
            Selection::Drawn { .. } if !spec.regions.is_empty() => {
                message! { "under " (Flag::Regions.of("audit")) " no flips are drawn at random" }
            }
            Selection::Drawn { asked, .. } => {
                message! { "{asked} cases leave no room for a sample of flips; raise " (Flag::Cases.of("audit")) }
            }
            _ => {
                message! { "it draws no flips at random; use the default plan, or " (Flag::Every.value("bit")) }
            }
        }
    }

    fn is_narrowed(&self) -> bool {
        !self.audit.spec.regions.is_empty() || !self.audit.spec.files.is_empty()
    }

    fn verdict(&self) -> Verdict {
        verdict::verdict(&self.summary)
    }

    fn missed_cuts(&self) -> u64 {
        self.cuts.silent_error + self.cuts.get(Outcome::Accepted)
    }

    fn bytes(&self) -> u64 {
        self.audit.regions.bytes()
    }

    /// Its cells under [`HEADINGS`], between its name and its verdict.
    fn figures(&self) -> [String; 8] {
        let interval = |uniform: Uniform| match uniform.interval {
            [low, high] if low == high => "exact".into(),
            [low, high] => format!("{} to {}", share(low.into()), share(high.into())),
        };
        [
            number(self.bytes()),
            self.uniform.map_or("-".into(), |uniform| share(uniform.rate.into())),
            self.uniform.map_or("-".into(), interval),
            match self.cuts.total() {
                0 => "-".into(),
                all => format!("{} of {}", number(self.missed_cuts()), number(all)),
            },
            number(self.counts.crash),
            number(self.blamed.reader),
            number(self.blamed.format),
            number(self.blamed.unknown),
        ]
    }
}
