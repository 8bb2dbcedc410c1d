//! Turns the user's choice into the plan's cases.

use scathe_damage::{Damage, Rng};
use scathe_evidence::v2::audit::{Every, Lane, Selection, input};
use scathe_evidence::{At, Draft};
use scathe_formats::map;

use super::axis5;
use super::drawn::draw;
use super::list::{CaseList, Terrain};
use super::resealed::{every_resealed, reseal};
use crate::audit::edits::store_step;
use crate::error::{CampaignError, Result};

const MOST_CASES: u64 = 1_000_000_000;

/// How to choose the cases.
#[derive(Clone, Debug)]
#[expect(missing_docs, reason = "see `scathe_evidence::v2::audit::Selection`")]
pub enum Choice {
    Drawn { seed: u64, cases: u64, kinds: Vec<&'static Damage> },
    Chosen { seed: u64, chain: Vec<scathe_damage::Spec> },
    Every(Every),
    Protocol,
}

pub fn check_count(cases: u64) -> Result<()> {
    if cases > MOST_CASES {
        return Err(CampaignError::Usage(format!(
            "that is {cases} cases, over the limit of a billion; use a smaller file, or narrow the plan with --regions"
        )));
    }
    Ok(())
}

/// Adds the list of cases to the inputs, unless a rule gives them, and returns their number.
pub fn choose(
    choice: &Choice,
    resealing: bool,
    terrain: &Terrain,
    draft: &mut Draft,
) -> Result<(Selection, u64)> {
    terrain.check_wanted()?;
    if resealing && !map::can_reseal(terrain.map) {
        let format = terrain.map.format;
        return Err(CampaignError::Impossible(format!(
            "scathe cannot repair checksums in this file, whose format is {format}; leave out --reseal"
        )));
    }
    if let Choice::Every(every) = *choice {
        let cases =
            terrain.wanted_ranges().map(|range| range.end - range.start).sum::<u64>() * every.cases_a_byte();
        check_count(cases)?;
        if !resealing {
            return Ok((Selection::Every(every), cases));
        }
    }
    if matches!(choice, Choice::Protocol) {
        draft.add_input(input::PROTOCOL, |out, path| out.write_all(axis5::STATEMENT.as_bytes()).at(path))?;
    }
    draft.add_input(input::CASES, |out, path| {
        let mut list = CaseList::new(out, path)?;
        let selection = fill(choice, resealing, terrain, &mut list)?;
        match list.finish()? {
            0 => Err(CampaignError::Usage(
                "no case of that kind changes this file; widen --kinds or --regions, or use another file"
                    .into(),
            )),
            cases => Ok((selection, cases)),
        }
    })
}

fn fill(choice: &Choice, resealing: bool, terrain: &Terrain, list: &mut CaseList) -> Result<Selection> {
    Ok(match *choice {
        Choice::Drawn { seed, cases, ref kinds } => {
            draw(terrain, kinds, seed, cases, resealing, list)?;
            Selection::Drawn {
                seed,
                asked: cases,
                kinds: kinds.iter().map(|damage| damage.name.into()).collect(),
            }
        }
        Choice::Chosen { seed, ref chain } => {
            let mut damaged = terrain.undamaged();
            let mut steps: Vec<_> =
                damaged.damage(chain, &mut Rng::new(seed))?.iter().map(store_step).collect();
            let mut lane = Lane::Aimed;
            if resealing {
                let why = "no repair makes the file valid after that damage; damage content and keep the length, or leave out --reseal";
                let repair = reseal(terrain.map, &mut damaged)?
                    .ok_or_else(|| CampaignError::Impossible(why.into()))?;
                if !repair.edits.is_empty() {
                    lane = Lane::Resealed;
                    steps.push(repair);
                }
            }
            list.add(lane, steps)?;
            Selection::Chosen { seed }
        }
        Choice::Every(every) => {
            every_resealed(terrain, every, list)?;
            Selection::EveryResealed(every)
        }
        Choice::Protocol => {
            let cases = axis5::cases(terrain.target, terrain.donor.unwrap_or(&Vec::new()))?;
            cases.iter().try_for_each(|case| list.push(case))?;
            Selection::Protocol { seed: axis5::SEED }
        }
    })
}
