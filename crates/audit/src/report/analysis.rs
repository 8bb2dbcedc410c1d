//! One pass over an audit's rows, in memory that does not grow with their number.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use scathe_engine::report::escape;
use scathe_engine::report::words::{counted, number};
use scathe_evidence::audit::{Control, Counts, Every, Guard, Lane, Selection, Summary, Uniform};
use scathe_evidence::{At, Note, Result};
use scathe_text::Message;

use super::cause::{Findings, FindingsByCause};
use super::coverage::Touched;
use super::files::Files;
use super::hints::Hints;
use super::map::OutcomeMap;
use super::rows::{PAST_THE_END, StoredAudit, THE_OUTPUT, THE_WHOLE_FILE};
use super::tally::Tally;
use super::unseen::Unseen;
use crate::group::Place;

/// Everything that a summary for people is made from.
pub struct Analysis<'a> {
    pub audit: &'a StoredAudit<'a>,
    pub summary: Summary,
    pub tallies: BTreeMap<Part, Tally<'a>>,
    pub causes: Vec<Findings<'a>>,
    pub hints: Vec<Message>,
    pub unseen: Unseen<'a>,
    pub touched: Touched<'a>,
    pub files: Files<'a>,
    pub rolled_back: u64,
    /// Whether the reader is wrong only in some runs. A row that repeated by chance does not tell that.
    pub is_intermittent: bool,
    /// The first control, which tells what was compared.
    pub control: Option<Control>,
    pub confined: bool,
    /// The shortest time that any case was given.
    pub timeout_ms: u64,
}

/// Rows that are counted together.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Part {
    pub resealed: bool,
    pub guard: Guard,
}

/// All the regions of one name.
pub struct RegionCounts<'a> {
    pub name: &'a str,
    pub bytes: u64,
    pub counts: Counts,
}

impl<'a> Analysis<'a> {
    /// `maps` are empty, and each tally fills a copy of them.
    pub fn of(audit: &'a StoredAudit, maps: &[OutcomeMap]) -> Result<Self> {
        let folder = audit.folder;
        let summary = folder.summary()?;
        let mut tallies = BTreeMap::new();
        let mut causes = FindingsByCause::default();
        let control = folder.controls::<Control>()?.next().transpose()?;
        let mut notes = Hints::new(audit, control.as_ref()).at(folder.path())?;
        let mut unseen = Unseen::new(&audit.regions);
        let mut touched = Touched::new(&audit.regions, &audit.spec.files);
        let mut files = Files::new(audit.regions.tree());
        let mut rolled_back = 0;
        let mut is_intermittent = false;
        for row in audit.rows()? {
            let row = row?;
            let region = audit.place(&row);
            let part = Part { resealed: row.seen.lane == Lane::Resealed, guard: row.seen.guard };
            let damage = tallies.entry(part).or_insert_with(|| Tally::new(maps)).add(&row, region);
            notes.add(audit, &row)?;
            touched.add(&row);
            match audit.entry(&row) {
                Some(file) => files.add(file, &row),
                None => unseen.add(&row),
            }
            rolled_back += u64::from(row.seen.rolled_back);
            is_intermittent |= row.seen.notes.contains(&Note::Intermittent);
            if audit.is_finding(&row) {
                causes.add(audit.group(&row), damage, region, row);
            }
        }
        let mut confined = true;
        let mut timeout_ms = u64::MAX;
        for control in folder.controls::<Control>()? {
            let control = control?;
            confined &= control.confined;
            notes.add_control(&control);
            timeout_ms = timeout_ms.min(control.limits.timeout_ms);
        }
        let causes = causes.ranked();
        let hints = notes.hints(audit)?;
        Ok(Self {
            audit,
            summary,
            tallies,
            causes,
            hints,
            unseen,
            touched,
            files,
            rolled_back,
            is_intermittent,
            control,
            confined,
            timeout_ms,
        })
    }

    /// The rows that say most about the reader: without the guard and unrepaired, if there are such.
    pub fn main(&self) -> Option<(Part, &Tally<'a>)> {
        let parts = self.tallies.iter().map(|(part, tally)| (*part, tally));
        parts.min_by_key(|(part, _)| (part.resealed, Reverse(part.guard)))
    }

    /// What became of the uniformly random flips, if the plan has such.
    pub fn uniform(&self) -> Option<Uniform> {
        let tally = self.tallies.get(&Part { resealed: false, guard: Guard::Off })?;
        match self.audit.spec.selection {
            Selection::Every(Every::Bit) => crate::rate::uniform(&tally.all, true),
            // The protocol draws the position of each flip uniformly.
            Selection::Protocol { .. } => {
                crate::rate::uniform(&tally.by_damage.iter().find(|(name, _)| name == "bit")?.1, false)
            }
            _ => crate::rate::uniform(&tally.uniform, false),
        }
    }

    /// Each name of a region in the order of the file, and then the other places that were tried.
    pub fn places(&self, tally: &Tally) -> Vec<RegionCounts<'a>> {
        let mut places = Vec::new();
        let mut known = HashMap::new();
        let past = [PAST_THE_END, THE_WHOLE_FILE, THE_OUTPUT].into_iter();
        let past = past.filter(|name| tally.by_region.contains_key(name)).map(|name| (0..0, name, ""));
        for (range, name, _) in self.audit.regions.iter().chain(past) {
            let index = *known.entry(name).or_insert_with(|| {
                places.push(RegionCounts { name, bytes: 0, counts: tally.in_region(name) });
                places.len() - 1
            });
            places[index].bytes += range.end - range.start;
        }
        places
    }

    pub fn findings_in(&self, counts: &Counts) -> u64 {
        self.audit.spec.fail_on.iter().map(|&outcome| counts.get(outcome)).sum()
    }

    /// Which rows a table counts, where the audit has more than one sort.
    pub fn caption(&self, part: Part) -> Option<String> {
        let guard = (self.audit.spec.guards != [Guard::Off]).then(|| format!("guard {}", part.guard.name()));
        let words: Vec<_> = guard.into_iter().chain(part.resealed.then(|| "resealed".into())).collect();
        (!words.is_empty()).then(|| words.join(", "))
    }

    /// Such as `gzip, 1,024 bytes`.
    pub fn target_facts(&self) -> String {
        let bytes = counted(self.audit.regions.bytes(), "byte");
        if let Some(tree) = self.audit.regions.tree() {
            return format!("a folder of {}, {bytes}", counted(tree.files().count() as u64, "file"));
        }
        match self.audit.spec.format.as_str() {
            "unknown" => bytes,
            format => format!("{}, {bytes}", escape::short(format, 40)),
        }
    }

    /// What varies within a group, as a label and the `most` commonest values: its damages, and its regions unless they name it.
    pub fn make_up(&self, cause: &Findings, most: usize) -> Vec<(&'static str, String)> {
        let tally = &self.tallies[&Part { resealed: cause.group.resealed, guard: cause.group.guard }];
        let commonest = |mut counts: Vec<(&str, u64)>| {
            counts.sort_by_key(|&(_, count)| Reverse(count));
            let shown = counts
                .iter()
                .take(most)
                .map(|&(name, count)| format!("{} {}", escape::short(name, 40), number(count)));
            shown.chain((counts.len() > most).then(|| "…".into())).collect::<Vec<_>>().join(", ")
        };
        let damages = cause.damages.iter().map(|(&index, &count)| (tally.by_damage[index].0.as_str(), count));
        let damages = (damages.len() > 1).then(|| ("from", commonest(damages.collect())));
        let regions =
            matches!(cause.group.place, Place::Cause(_) | Place::Cut) && cause.smallest.case.fault.is_edits();
        let regions = regions.then(|| ("in", commonest(cause.regions.clone().into_iter().collect())));
        damages.into_iter().chain(regions).collect()
    }
}
