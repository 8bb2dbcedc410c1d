//! The file that cases are chosen for, and the list that they stream into.

use std::collections::HashMap;
use std::io::Write;
use std::ops::Range;
use std::path::Path;

use scathe_damage::{Edited, Source};
use scathe_evidence::v2::audit::{Case, Lane, Step, input};
use scathe_evidence::{At, Draft, LinesWriter};
use scathe_formats::map::{Map, Region};

use crate::error::{CampaignError, Result};

/// The target with its map, and the part of it that the plan may damage.
pub struct PlanInput<'a> {
    pub target: &'a dyn Source,
    pub donor: Option<&'a dyn Source>,
    pub donor_equals_target: bool,
    pub map: &'a Map,
    /// Names or roles; empty for the whole file.
    pub wanted: &'a [String],
    /// Whether checksums are to be repaired.
    pub resealing: bool,
}

impl<'a> PlanInput<'a> {
    pub fn undamaged(&self) -> Edited<'a> {
        Edited::new(self.target, self.donor)
    }

    /// The frames or members to drop, repeat and swap. A file that is one frame has none: written twice, it is two
    /// whole files, which is no damage to either.
    pub fn units(&self) -> &'a [Range<u64>] {
        if self.map.units.len() > 1 { &self.map.units } else { &[] }
    }

    pub fn wants(&self, region: &Region) -> bool {
        self.wanted.is_empty()
            || self.wanted.iter().any(|word| word == region.name || word == region.role.name())
    }

    pub fn wanted_ranges(&self) -> impl Iterator<Item = Range<u64>> {
        self.map.regions.iter().filter(|region| self.wants(region)).map(|region| region.start..region.end)
    }

    /// Refuses a word that is neither the name nor the role of any region.
    pub fn check_wanted(&self) -> Result<()> {
        let totals = self.map.totals();
        let known =
            |word: &&String| totals.iter().any(|total| total.name == *word || total.role.name() == *word);
        let Some(unknown) = self.wanted.iter().find(|word| !known(word)) else { return Ok(()) };
        let names: Vec<_> = totals.iter().map(|total| total.name).collect();
        Err(CampaignError::Usage(format!(
            "this file has no region `{unknown}`; choose from {}, or a role that `scathe regions` shows",
            names.join(", ")
        )))
    }
}

/// Adds the cases that `fill` lists to the inputs, and returns their number beside what it gave.
pub fn write_cases<T>(draft: &mut Draft, fill: impl FnOnce(&mut CaseList) -> Result<T>) -> Result<(T, u64)> {
    draft.add_input(input::CASES, |out, path| {
        let mut list = CaseList::new(out, path)?;
        let filled = fill(&mut list)?;
        match list.finish()? {
            0 => Err(CampaignError::Usage(
                "no case of that kind changes this file; widen --kinds or --regions, or use another file"
                    .into(),
            )),
            cases => Ok((filled, cases)),
        }
    })
}

/// Writes cases as they are chosen, so that a plan of millions takes no memory.
pub struct CaseList<'a> {
    writer: LinesWriter<&'a mut dyn Write>,
    path: &'a Path,
    numbers: HashMap<String, u64>,
    pub len: u64,
}

impl<'a> CaseList<'a> {
    fn new(out: &'a mut dyn Write, path: &'a Path) -> Result<Self> {
        Ok(Self { writer: LinesWriter::new(out, "cases").at(path)?, path, numbers: HashMap::new(), len: 0 })
    }

    /// Adds a case, numbered among those of its damage.
    pub fn add(&mut self, lane: Lane, steps: Vec<Step>) -> Result<()> {
        let mut case = Case { id: String::new(), lane, steps };
        let name = if case.specs().count() == 1 { case.damage() } else { "chain".into() };
        let number = self.numbers.entry(name.clone()).or_default();
        case.id = format!("{name}-{number:02}");
        *number += 1;
        self.push(&case)
    }

    pub fn push(&mut self, case: &Case) -> Result<()> {
        self.len += 1;
        Ok(self.writer.push(case).at(self.path)?)
    }

    fn finish(self) -> Result<u64> {
        self.writer.finish().at(self.path)?;
        Ok(self.len)
    }
}
