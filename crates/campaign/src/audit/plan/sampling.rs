//! Turns the user's choice into the plan's cases.

use scathe_damage::{Damage, Rng, Spec};
use scathe_evidence::Draft;
use scathe_evidence::v2::audit::{Every, Lane, Selection};
use scathe_formats::map;

use super::drawn::draw;
use super::list::{CaseList, PlanInput, write_cases};
use super::resealed::{every_resealed, reseal};
use super::{Sizes, Strategy};
use crate::audit::edits::store_step;
use crate::error::{CampaignError, Result};

const MOST_CASES: u64 = 1_000_000_000;
const MOST_DRAWN_CASES: u64 = 10_000_000;
const MOST_STEPS: usize = 64;

/// How to choose the cases.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[expect(missing_docs, reason = "see `scathe_evidence::v2::audit::Selection`")]
pub enum Sampling {
    Drawn { seed: u64, cases: u64, kinds: Vec<&'static Damage> },
    Chosen { seed: u64, chain: Vec<Spec> },
    Every(Every),
}

impl Strategy for Sampling {
    fn check(&self, sizes: &Sizes) -> Result<()> {
        let usage = |text: &str| Err(CampaignError::Usage(text.into()));
        match self {
            Self::Drawn { cases, .. } if !(1..=MOST_DRAWN_CASES).contains(cases) => {
                usage("--cases must be 1 to 10,000,000; for more, use --every")
            }
            Self::Chosen { chain, .. } if chain.len() > MOST_STEPS => {
                usage("a chain has at most 64 damages; use fewer")
            }
            Self::Every(every) if !sizes.is_narrowed => check_count(sizes.target * every.cases_a_byte()),
            _ => Ok(()),
        }
    }

    fn choose(&self, input: &PlanInput, draft: &mut Draft) -> Result<(Selection, u64)> {
        if input.resealing && !map::can_reseal(input.map) {
            let format = input.map.format;
            return Err(CampaignError::Impossible(format!(
                "scathe cannot repair checksums in this file, whose format is {format}; leave out --reseal"
            )));
        }
        if let Self::Every(every) = *self {
            let bytes: u64 = input.wanted_ranges().map(|range| range.end - range.start).sum();
            let cases = bytes * every.cases_a_byte();
            check_count(cases)?;
            if !input.resealing {
                return Ok((Selection::Every(every), cases));
            }
        }
        write_cases(draft, |list| self.fill(input, list))
    }
}

impl Sampling {
    fn fill(&self, input: &PlanInput, list: &mut CaseList) -> Result<Selection> {
        match *self {
            Self::Drawn { seed, cases, ref kinds } => {
                draw(input, kinds, seed, cases, list)?;
                let kinds = kinds.iter().map(|damage| damage.name.into()).collect();
                Ok(Selection::Drawn { seed, asked: cases, kinds })
            }
            Self::Chosen { seed, ref chain } => {
                add_chain(input, chain, seed, list)?;
                Ok(Selection::Chosen { seed })
            }
            Self::Every(every) => {
                every_resealed(input, every, list)?;
                Ok(Selection::EveryResealed(every))
            }
        }
    }
}

fn check_count(cases: u64) -> Result<()> {
    if cases > MOST_CASES {
        return Err(CampaignError::Usage(format!(
            "that is {cases} cases, over the limit of a billion; use a smaller file, or narrow the plan with --regions"
        )));
    }
    Ok(())
}

fn add_chain(input: &PlanInput, chain: &[Spec], seed: u64, list: &mut CaseList) -> Result<()> {
    let mut damaged = input.undamaged();
    let mut steps: Vec<_> = damaged.damage(chain, &mut Rng::new(seed))?.iter().map(store_step).collect();
    let mut lane = Lane::Aimed;
    if input.resealing {
        let why = "no repair makes the file valid after that damage; damage content and keep the length, or leave out --reseal";
        let repair = reseal(input.map, &mut damaged)?.ok_or_else(|| CampaignError::Impossible(why.into()))?;
        if !repair.edits.is_empty() {
            lane = Lane::Resealed;
            steps.push(repair);
        }
    }
    list.add(lane, steps)
}
