//! The bytes of one file: generator, then damage chain, at exactly the size asked for.

mod members;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use scathe_damage::{DamageError, Edited, Rng, Source, Spec, Step};

use crate::aim::{self, Cut};
use crate::blueprint::Blueprint;
use crate::formats::{self, Plan, Request};
use crate::spool::Scratch;
use crate::{Error, lengths, seed};

/// How often a file may be generated in search of the size, where that depends on its content.
const MOST_TRIES: u64 = 2000;
/// The same limit in bytes generated.
const MOST_TRIED_BYTES: u64 = 4 << 30;
/// How many tries a file gets, however large it is.
const FEWEST_TRIES: u64 = 12;
/// How often another size is tried, to bring a cut inside the content.
const MOST_MOVES: usize = 6;

/// How large a file must be.
#[derive(Clone, Copy, Debug)]
pub(crate) enum SizeGoal {
    Exactly(u64),
    /// A drawn size. If the format has a gap there, the nearest size within the range will do.
    Near {
        size: u64,
        low: u64,
        high: u64,
    },
    /// The size that follows from an archive's members.
    Natural,
}

/// One file to make.
#[derive(Clone, Copy)]
pub(crate) struct FileSpec<'a> {
    pub blueprint: &'a Blueprint,
    pub name: &'a str,
    pub seed: u64,
    /// Its number in its target or archive, from 1.
    pub index: u64,
    pub scratch: &'a Scratch,
}

/// A file that is ready to stream.
pub(crate) struct Content {
    pub size: u64,
    pub plan: Plan,
    /// The whole file, and the steps that damage it.
    damaged: Option<(Box<dyn Source>, Vec<Step>)>,
    member_damage: MemberDamage,
}

/// Damage by member number. Members are made one at a time as the archive streams, and report here.
type MemberDamage = Arc<Mutex<BTreeMap<u64, Vec<Applied>>>>;

/// A step with all its values settled.
#[derive(Clone, Debug)]
pub(crate) struct Applied {
    /// The member's number, after those of the archives around it. Empty for the file itself.
    pub member: Vec<u64>,
    /// The format of what the step was applied to.
    pub format: &'static formats::Format,
    pub spec: Spec,
    /// Whether it is known to have changed nothing but padding.
    pub is_in_padding: bool,
}

impl Content {
    pub fn write_to(&self, out: &mut dyn Write) -> io::Result<()> {
        let Some((whole, steps)) = &self.damaged else { return self.plan.write_to(out) };
        let mut edited = Edited::new(&**whole, None);
        steps.iter().try_for_each(|step| edited.push(&step.edits))?;
        edited.write_to(out)
    }

    /// The damage in the order it was done. That of members is known once the file is written.
    pub fn damage(&self, format: &'static formats::Format) -> Vec<Applied> {
        let members = self.member_damage.lock().unwrap_or_else(PoisonError::into_inner);
        let own = self.damaged.iter().flat_map(|(_, steps)| steps);
        let own = own.enumerate().map(|(index, step)| Applied {
            member: Vec::new(),
            format,
            spec: step.spec.clone(),
            // A later step's offsets are no longer those of the plan.
            is_in_padding: index == 0 && aim::is_in_padding(step, &self.plan),
        });
        members.values().flatten().cloned().chain(own).collect()
    }
}

impl FileSpec<'_> {
    /// Lays the file out. A damaged one is generated here, since its damage depends on its bytes.
    pub fn prepare(self, size_goal: SizeGoal) -> Result<Content, Error> {
        let size = self.settle(size_goal)?;
        let chain = &self.blueprint.chain;
        let (mut plan, mut member_damage) = match size_goal {
            SizeGoal::Natural => self.plan(size, size, self.seed)?,
            _ => self.plan_whole(size)?,
        };
        if chain.is_empty() {
            return Ok(Content { size, plan, damaged: None, member_damage });
        }

        let mut cut = None;
        if let Some((moved, other_plan, other_damage)) = self.plan_around_cut(&plan, size)? {
            cut = Some(moved);
            plan = other_plan;
            member_damage = other_damage;
        }

        let mut seed = self.seed;
        let mut tried = Vec::new();
        for attempt in 0..(MOST_TRIED_BYTES / size.max(1)).clamp(FEWEST_TRIES, MOST_TRIES) {
            let whole = self.scratch.spool(&plan)?;
            let mut rng = Rng::new(seed::derive(seed, "damage", 0));
            let damaged = aim::damage(&*whole, chain, plan.content(), cut, &mut rng);
            let (steps, len) = damaged.map_err(|error| self.damage_error(error))?;
            if len == size || matches!(size_goal, SizeGoal::Natural) {
                return Ok(Content { size: len, plan, damaged: Some((whole, steps)), member_damage });
            }
            // How much `line-ends` adds depends on the bytes. Adjust the size by the difference. If
            // that leads to a size already tried, start again with another seed.
            tried.push(plan.size());
            let miss = (size as f64 - len as f64) * plan.size() as f64 / len.max(1) as f64;
            let next = plan.size().saturating_add_signed(miss.round() as i64);
            if tried.contains(&next) {
                seed = seed::derive(self.seed, "again", attempt);
                tried.clear();
            }
            (plan, member_damage) = self.plan_near(next, size, seed)?;
        }
        Err(self.impossible(format!(
            "no file was found that this damage leaves at {size} bytes; try another size"
        )))
    }

    /// Refuses what can be refused without generating, and gives the size to aim at.
    pub fn check(self, size_goal: SizeGoal) -> Result<u64, Error> {
        let size = self.settle(size_goal)?;
        match size_goal {
            SizeGoal::Natural => Ok(lengths::after(&self.blueprint.chain, size).unwrap_or(size)),
            _ => self.plan_whole(size).map(|_| size),
        }
    }

    fn settle(self, size_goal: SizeGoal) -> Result<u64, Error> {
        match size_goal {
            SizeGoal::Exactly(size) => Ok(size),
            SizeGoal::Natural if let Some(source) = &self.blueprint.source => Ok(source.bytes),
            SizeGoal::Natural => {
                let request =
                    Request { members: self.members(0, &Arc::default())?, ..self.request(0, 0, self.seed) };
                Ok(*self.blueprint.format.sizes(&request).map_err(|error| self.impossible(error))?.start())
            }
            SizeGoal::Near { size, low, high } => {
                let around =
                    (0..=lengths::WIDEST_GAP).flat_map(|step| [size + step, size.saturating_sub(step)]);
                let mut within = around.filter(|size| (low..=high).contains(size));
                Ok(within.find(|&size| self.plan_whole(size).is_ok()).unwrap_or(size))
            }
        }
    }

    /// Plans the undamaged file that has `size` bytes after the damage chain.
    fn plan_whole(self, size: u64) -> Result<(Plan, MemberDamage), Error> {
        let chain = &self.blueprint.chain;
        let mut nearest = size;
        for whole in lengths::before(chain, size).map_err(|why| self.impossible(why))? {
            match self.try_plan(whole, size, self.seed)? {
                Ok(_) if lengths::after(chain, whole).is_some_and(|len| len != size) => nearest = whole,
                Ok(planned) => return Ok(planned),
                Err(formats::Error::Unreachable { nearest: whole, .. }) if !chain.is_empty() => {
                    nearest = whole
                }
                Err(error) => return Err(self.impossible(error)),
            }
        }
        let format = self.blueprint.format.name;
        let nearest = lengths::after(chain, nearest).unwrap_or(nearest);
        Err(self.impossible(format!(
            "{format} cannot be {size} bytes with these settings and this damage; the nearest size it can be is {nearest} bytes"
        )))
    }

    /// If the chain would cut this file in its padding, looks for another layout in which the cut hits content.
    fn plan_around_cut(self, plan: &Plan, shown: u64) -> Result<Option<(Cut, Plan, MemberDamage)>, Error> {
        let cut = Cut::of(&self.blueprint.chain, plan.size()).filter(|cut| !cut.is_inside(plan));
        let Some(cut) = cut else { return Ok(None) };
        let mut planned = self.resize_around(cut, cut.better_size(plan), shown)?;
        if planned.is_none()
            && let Some(blueprint) = &self.blueprint.with_padding_first()
        {
            planned = FileSpec { blueprint, ..self }.resize_around(cut, plan.size(), shown)?;
        }
        Ok(planned.map(|(plan, member_damage)| (cut, plan, member_damage)))
    }

    /// Tries sizes from `size` on, until the cut falls inside the content.
    fn resize_around(
        self,
        cut: Cut,
        mut size: u64,
        shown: u64,
    ) -> Result<Option<(Plan, MemberDamage)>, Error> {
        for _ in 0..MOST_MOVES {
            // An odd size gives some formats another layout.
            let Ok(planned) = self.try_plan(size.next_multiple_of(2), shown, self.seed)? else { break };
            if cut.is_inside(&planned.0) {
                return Ok(Some(planned));
            }
            size = cut.better_size(&planned.0);
        }
        Ok(None)
    }

    /// Plans a file of `whole` bytes, or of the nearest size that the format can reach.
    fn plan_near(self, whole: u64, shown: u64, seed: u64) -> Result<(Plan, MemberDamage), Error> {
        match self.try_plan(whole, shown, seed)? {
            Err(formats::Error::Unreachable { nearest, .. }) => self.plan(nearest, shown, seed),
            planned => planned.map_err(|error| self.impossible(error)),
        }
    }

    fn plan(self, whole: u64, shown: u64, seed: u64) -> Result<(Plan, MemberDamage), Error> {
        self.try_plan(whole, shown, seed)?.map_err(|error| self.impossible(error))
    }

    /// Plans a file of `whole` bytes. The inner error is the format's refusal, after which another size may work.
    fn try_plan(
        self,
        whole: u64,
        shown: u64,
        seed: u64,
    ) -> Result<Result<(Plan, MemberDamage), formats::Error>, Error> {
        let damage = MemberDamage::default();
        if let Some(source) = &self.blueprint.source {
            return Ok(Ok((source.plan(), damage)));
        }
        let request = Request { members: self.members(whole, &damage)?, ..self.request(whole, shown, seed) };
        Ok(self.blueprint.format.plan(&request).map(|plan| (plan, damage)))
    }

    /// Returns the request for the format's writer. `shown` is the size on the label: that of the file on disk.
    fn request(self, size: u64, shown: u64, seed: u64) -> Request {
        let label = self.blueprint.label.then(|| format!("{} {shown} B", self.name));
        let mut settings = self.blueprint.settings.clone();
        if let Some((key, text)) = self.blueprint.settings.texts().find(|(key, _)| *key == "text") {
            let index = self.index;
            let text =
                text.replace("{index}", &index.to_string()).replace("{index:04}", &format!("{index:04}"));
            // This cannot fail, since the text was checked with the placeholders in it.
            let _ = self.blueprint.format.set(&mut settings, key, &text);
        }
        Request { size, seed, label, settings, members: Vec::new() }
    }

    fn damage_error(self, error: DamageError) -> Error {
        match error {
            DamageError::Io(error) => Error::reading(Path::new(self.name))(error),
            refusal => self.impossible(refusal),
        }
    }

    fn impossible(self, why: impl ToString) -> Error {
        Error::Impossible { name: self.name.to_owned(), why: why.to_string() }
    }
}
