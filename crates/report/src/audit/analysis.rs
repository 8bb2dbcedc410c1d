//! One pass over an audit's rows, in memory that does not grow with their number.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use scathe_evidence::v2::audit::{Control, Counts, Guard, Summary};
use scathe_evidence::{At, Result};

use super::cause::{Cause, Causes};
use super::hints::Notes;
use super::map::Map;
use super::rows::Audit;
use super::tally::{PAST_THE_END, Tally};
use super::unseen::Unseen;
use crate::escape;
use crate::words::{counted, number};

/// Everything that a summary for people is made from.
pub struct Analysis<'a> {
    pub audit: &'a Audit<'a>,
    pub summary: Summary,
    pub tallies: BTreeMap<Part, Tally<'a>>,
    pub causes: Vec<Cause<'a>>,
    pub hints: Vec<String>,
    pub unseen: Unseen<'a>,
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
pub struct Place<'a> {
    pub name: &'a str,
    pub bytes: u64,
    pub counts: Counts,
}

impl<'a> Analysis<'a> {
    /// `maps` are empty, and each tally fills a copy of them.
    pub fn of(audit: &'a Audit, maps: &[Map]) -> Result<Self> {
        let folder = audit.folder;
        let summary = folder.summary()?;
        let mut tallies = BTreeMap::new();
        let mut causes = Causes::default();
        let control = folder.controls::<Control>()?.next().transpose()?;
        let mut notes = Notes::new(audit, control.as_ref()).at(folder.path())?;
        let mut unseen = Unseen::new(&audit.regions);
        for row in audit.rows()? {
            let row = row?;
            let kind = audit.kind(&row);
            let region = audit.place(&row);
            let part = Part { resealed: kind.resealed, guard: kind.guard };
            let damage = tallies.entry(part).or_insert_with(|| Tally::new(maps)).add(&row, region);
            notes.add(audit, &row)?;
            unseen.add(&row);
            if audit.is_finding(&row) {
                causes.add(kind, damage, region, row);
            }
        }
        let mut confined = true;
        let mut timeout_ms = u64::MAX;
        for control in folder.controls::<Control>()? {
            let control = control?;
            confined &= control.confined;
            timeout_ms = timeout_ms.min(control.limits.timeout_ms);
        }
        let causes = causes.ranked();
        let hints = notes.hints(audit)?;
        Ok(Self { audit, summary, tallies, causes, hints, unseen, control, confined, timeout_ms })
    }

    /// The rows that say most about the reader: without the guard and unrepaired, if there are such.
    pub fn main(&self) -> Option<(Part, &Tally<'a>)> {
        let parts = self.tallies.iter().map(|(part, tally)| (*part, tally));
        parts.min_by_key(|(part, _)| (part.resealed, Reverse(part.guard)))
    }

    /// Each name of a region in the order of the file, and then the place past its end if that was tried.
    pub fn places(&self, tally: &Tally) -> Vec<Place<'a>> {
        let mut places = Vec::new();
        let mut known = HashMap::new();
        let past = tally.by_region.contains_key(PAST_THE_END).then_some((0..0, PAST_THE_END, ""));
        for (range, name, _) in self.audit.regions.iter().chain(past) {
            let index = *known.entry(name).or_insert_with(|| {
                places.push(Place { name, bytes: 0, counts: tally.in_region(name) });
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
        match self.audit.spec.format.as_str() {
            "unknown" => bytes,
            format => format!("{}, {bytes}", escape::short(format, 40)),
        }
    }

    /// What varies within a group, as a label and the `most` commonest values: its damages, and for cuts its regions.
    pub fn make_up(&self, cause: &Cause, most: usize) -> Vec<(&'static str, String)> {
        let tally = &self.tallies[&Part { resealed: cause.kind.resealed, guard: cause.kind.guard }];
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
        let regions = cause
            .kind
            .region
            .is_none()
            .then(|| ("in", commonest(cause.regions.clone().into_iter().collect())));
        damages.into_iter().chain(regions).collect()
    }
}
