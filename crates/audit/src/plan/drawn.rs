//! The default plan.
//!
//! Uniformly random positions miss what breaks readers most: an empty file, a cut exactly between two blocks,
//! the few header bytes of a large file. So the plan takes the landmarks of the file's structure first, then looks for
//! small holes, and draws the rest as often from each kind of region as from the file at large. A fifth of it is kept
//! uniform, to estimate what a random flip does.

use std::ops::Range;

use scathe_damage::{Damage, DamageError, Fallback, Rng, Role, Source, Spec};
use scathe_engine::{JobError, Result};
use scathe_evidence::Text;
use scathe_evidence::audit::{Case, Edit, Lane};
use scathe_maps::Region;

use super::aim::{self, Aimed};
use super::input::FileInput;
use super::list::CaseList;
use super::resealed::reseal;
use super::seen::Seen;
use crate::edits::store_step;

/// After this many useless draws in a row, the file has no more distinct cases to give.
pub const PATIENCE: u32 = 3000;

/// A smaller plan has no room for a sample that could estimate anything.
pub const LEAST_FOR_UNIFORM: u64 = 100;

/// The state of a drawing, which is carried from one file to the next.
pub struct Drawing<'a, 'list> {
    pub kinds: &'a [&'static Damage],
    pub rng: Rng,
    pub seen: Seen,
    pub list: &'a mut CaseList<'list>,
}

/// Adds up to `cases` distinct cases. Where checksums are repaired, half of them are in that lane.
pub fn draw(input: &FileInput, cases: u64, drawing: &mut Drawing) -> Result<()> {
    let start = drawing.list.len;
    let plain = if input.plan.resealing { cases.div_ceil(2) } else { cases };
    let mut planner = Planner::new(input, drawing);
    // First, so that no aimed case takes a position away from the sample.
    if plain >= LEAST_FOR_UNIFORM && input.plan.wanted.is_empty() && input.path.is_none() {
        planner.add_uniform(plain / 5)?;
    }
    planner.goal = start + plain;
    planner.landmarks()?;
    planner.look_for_holes(start + plain)?;
    if input.plan.resealing {
        planner.fill_to(start + cases, Lane::Resealed, Planner::any)?;
    }
    Ok(())
}

/// Draws cases for one file.
pub struct Planner<'a, 'list> {
    pub input: &'a FileInput<'a>,
    kinds: &'a [&'static Damage],
    /// Each allowed damage, as often as its weight.
    weighted: Vec<&'static Damage>,
    /// The wanted regions, by name.
    groups: Vec<Vec<Region>>,
    rng: &'a mut Rng,
    seen: &'a mut Seen,
    list: &'a mut CaseList<'list>,
    goal: u64,
}

impl<'a, 'list> Planner<'a, 'list> {
    pub fn new(input: &'a FileInput<'a>, drawing: &'a mut Drawing<'_, 'list>) -> Self {
        let mut groups: Vec<Vec<Region>> = Vec::new();
        for region in input.wanted_regions() {
            match groups.iter_mut().find(|group| group[0].name == region.name) {
                Some(group) => group.push(region),
                None => groups.push(vec![region]),
            }
        }
        let Drawing { kinds, rng, seen, list } = drawing;
        let weighted =
            kinds.iter().flat_map(|&damage| std::iter::repeat_n(damage, damage.planning.weight)).collect();
        Self { input, kinds, weighted, groups, rng, seen, list, goal: 0 }
    }

    /// Adds flips at uniformly random positions, if those are allowed.
    pub fn add_uniform(&mut self, cases: u64) -> Result<()> {
        let Some(damage) = aim::in_role(Role::Sample).find(|damage| self.allows(damage)) else {
            return Ok(());
        };
        self.fill_to(self.list.len + cases, Lane::Uniform, |_| Ok(Spec::new(damage)))
    }

    /// Adds cases of any allowed damage, with no landmarks.
    pub fn add_any(&mut self, cases: u64) -> Result<()> {
        self.fill_to(self.list.len + cases, Lane::Aimed, Self::any)
    }

    /// Shares out most of what the landmarks left of a plan that ends at `goal`.
    fn look_for_holes(&mut self, goal: u64) -> Result<()> {
        let left = goal - self.list.len;
        let fields = self.add_guessed_seams(left / 8)?;
        self.add_word_swaps(left / 10)?;
        self.add_any(left / 8)?;
        self.add_unchecked_flips(fields, left * 4 / 9)?;

        // What depends on the reader comes last, and draws from a generator of its own. So the audits of several
        // readers share all the cases before it, and those of the next file.
        let learned = (goal - self.list.len).min(left / 4);
        self.fill_to(goal - learned, Lane::Aimed, Self::any)?;
        let own = Rng::new(self.rng.next_u64());
        let shared = std::mem::replace(self.rng, own);
        if let Some(trial) = self.input.plan.trial {
            self.add_learned(trial, learned)?;
        }
        self.fill_to(goal, Lane::Aimed, Self::any)?;
        *self.rng = shared;
        Ok(())
    }

    /// The number of cases in the plan so far.
    pub fn len(&self) -> u64 {
        self.list.len
    }

    pub fn rng(&mut self) -> &mut Rng {
        self.rng
    }

    /// Lets this many more cases be added.
    pub fn allow(&mut self, cases: u64) {
        self.goal = self.list.len + cases;
    }

    /// Adds what `draw` gives, until it has no more, none that is new, or no more are allowed.
    pub fn add_until_full(&mut self, mut draw: impl FnMut(&mut Self) -> Option<Aimed>) -> Result<()> {
        self.add_in_lane(Lane::Aimed, &mut draw)
    }

    /// Drops, repeats and swaps a few units, and cuts before them.
    pub fn add_on_units(&mut self, units: &[Range<u64>]) -> Result<()> {
        for index in [0, 1, units.len() / 2, units.len().saturating_sub(1)] {
            let Some(unit) = units.get(index) else { continue };
            self.add_all(aim::all_on_unit(unit, &units[(index + 1) % units.len()]))?;
            self.add_all(aim::cuts_around(unit.start))?;
        }
        Ok(())
    }

    /// Adds the cases at the ends and boundaries, the most telling first, since a small plan ends early.
    fn landmarks(&mut self) -> Result<()> {
        let kinds = self.kinds;
        let len = self.input.content.len();
        let map = &self.input.map;
        let positioned = kinds.iter().find(|damage| damage.planning.position.is_some());
        let Some(&probe) = positioned.or(kinds.first()) else { return Ok(()) };

        self.aim(probe, 0..1)?;
        self.aim(probe, len - 1..len)?;
        self.add_all(aim::cuts_at(0))?;
        // A plan too small for every kind of region must not miss the ones that hold most of the file.
        if self.goal < self.list.len + self.groups.len() as u64 {
            let bytes =
                |group: &Vec<Region>| group.iter().map(|region| region.end - region.start).sum::<u64>();
            self.groups.sort_by_key(|group| std::cmp::Reverse(bytes(group)));
        }
        let ends: Vec<_> =
            self.groups.iter().map(|group| [&group[0], &group[group.len() - 1]].map(span)).collect();
        ends.iter().try_for_each(|[first, _]| self.aim(probe, first.clone()))?;
        for &damage in kinds {
            self.add(Lane::Aimed, Spec::new(damage))?;
        }
        self.add_all(aim::cuts_at(len - 1))?;

        self.add_on_units(self.input.units())?;
        for [first, last] in ends {
            self.aim(probe, last)?;
            self.add_all(aim::extremes(&first).into_iter().chain(aim::cuts_around(first.start)))?;
        }
        // Every boundary, or an even spread of them where that would take over an eighth of what is left.
        let room = ((self.goal - self.list.len) / 24).max(1) as usize;
        let regions = map.regions.iter().step_by(map.regions.len().div_ceil(room));
        self.add_all(regions.flat_map(|region| aim::cuts_around(region.start)))
    }

    fn any(&mut self) -> Aimed {
        let len = self.input.content.len();
        let units = self.input.units();
        let damage = self.weighted[self.rng.below(self.weighted.len() as u64) as usize];
        let pair = self.rng.pick(units).zip(self.rng.pick(units));
        if self.rng.below(2) == 0
            && let Some(whole) = pair.and_then(|(unit, other)| aim::on_unit(damage, unit, other))
        {
            return whole;
        }
        let anywhere = self.input.plan.wanted.is_empty() && self.rng.below(2) == 0;
        // It is drawn even where it is not used, since the plan of a seed depends on every draw.
        let region = self.rng.pick(&self.groups).and_then(|group| self.rng.pick(group));
        let range = if !anywhere && let Some(region) = region { span(region) } else { 0..len };
        aim::within(damage, range, len, self.rng)
    }

    fn fill_to(&mut self, goal: u64, lane: Lane, draw: impl Fn(&mut Self) -> Aimed) -> Result<()> {
        self.goal = goal;
        self.add_in_lane(lane, &mut |planner| Some(draw(planner)))
    }

    fn add_in_lane(&mut self, lane: Lane, draw: &mut dyn FnMut(&mut Self) -> Option<Aimed>) -> Result<()> {
        let mut useless = 0;
        while self.list.len < self.goal && useless < PATIENCE {
            let Some(spec) = draw(self).transpose()? else { break };
            useless = if self.add(lane, spec)? { 0 } else { useless + 1 };
        }
        Ok(())
    }

    fn aim(&mut self, damage: &'static Damage, range: Range<u64>) -> Result<()> {
        for _ in 0..20 {
            let spec = aim::within(damage, range.clone(), self.input.content.len(), self.rng)?;
            if self.add(Lane::Aimed, spec)? {
                break;
            }
        }
        Ok(())
    }

    pub fn add_all(&mut self, specs: impl IntoIterator<Item = Aimed>) -> Result<()> {
        specs.into_iter().try_for_each(|spec| self.add(Lane::Aimed, spec?).map(drop))
    }

    fn allows(&self, damage: &Damage) -> bool {
        self.weighted.iter().any(|&allowed| std::ptr::eq(allowed, damage))
    }

    /// Adds the case, unless it is unwanted, does not fit, changes nothing or is in the plan already.
    fn add(&mut self, lane: Lane, spec: Spec) -> Result<bool> {
        if self.list.len >= self.goal || !self.allows(spec.damage()) {
            return Ok(false);
        }
        let resealing = lane == Lane::Resealed;
        let file = self.input.path.as_ref().map(Text::quoted).unwrap_or_default();
        // Some damages read the whole file, which is not worth doing twice for the same result.
        let is_open = |key: &scathe_damage::Parameter| {
            matches!(key.fallback, Fallback::Drawn) && spec.value(key.name).is_none()
        };
        if !spec.damage().parameters.iter().any(is_open)
            && !self.seen.insert(&format!("tried {resealing} {spec}{file}"))
        {
            return Ok(false);
        }
        let mut damaged = self.input.undamaged();
        let mut steps: Vec<_> = match damaged.damage(std::slice::from_ref(&spec), self.rng) {
            Ok(steps) => steps.iter().map(store_step).collect(),
            Err(error @ DamageError::Io(_)) => return Err(JobError::Damage(error)),
            Err(_) => return Ok(false),
        };
        let is_cut = spec.damage().planning.role == Some(Role::Cut);
        let on_wanted_ground = |edit: &Edit| {
            self.input.wants(&(edit.offset..edit.offset + if is_cut { 1 } else { edit.remove.max(1) }))
        };
        if !(self.input.plan.wanted.is_empty() || steps[0].edits.iter().all(on_wanted_ground))
            || !self.seen.insert(&format!("{resealing} {}{file}", steps[0].damage))
        {
            return Ok(false);
        }
        if resealing {
            match reseal(&self.input.map, &mut damaged)? {
                Some(repair) if !repair.edits.is_empty() => steps.push(repair),
                _ => return Ok(false),
            }
        }
        let case = Case { file: self.input.path.clone(), ..Case::of_steps(String::new(), lane, steps) };
        self.list.add(case).map(|()| true)
    }
}

fn span(region: &Region) -> Range<u64> {
    region.start..region.end
}
