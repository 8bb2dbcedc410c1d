//! Draws the faults of whole files, and the stale blocks.

use std::collections::HashSet;

use scathe_damage::{Damage, DamageError, Effect, Source, Spec};
use scathe_engine::{JobError, Result};

use super::chosen::{differ, special_case};
use super::drawn::Drawing;
use super::input::{FileRef, PlanInput};
use super::shares::{in_turns, is_bookkeeping, kinds_of_file};

/// The bookkeeping of a store can be most of its files.
const MOST_BOOKKEEPING: usize = 8;

/// Adds up to `cases`, shared evenly among the kinds of fault.
pub fn draw<'a>(input: &'a PlanInput<'a>, cases: u64, drawing: &mut Drawing) -> Result<()> {
    let goal = drawing.list.len + cases;
    let mut kinds = kinds_of_file(input, &mut drawing.rng);
    for files in kinds.iter_mut().filter(|files| is_bookkeeping(files[0])) {
        files.truncate(MOST_BOOKKEEPING);
    }
    let faults = drawing.kinds;
    for (left, &fault) in (1..=faults.len() as u64).rev().zip(faults) {
        let share = (goal - drawing.list.len).div_ceil(left);
        let mut adder = Adder { input, goal: drawing.list.len + share, drawing };
        match fault.effect {
            Effect::SwapFiles => adder.swaps(fault, &kinds)?,
            Effect::StaleBytes => adder.stale_blocks(fault, &in_turns(&kinds))?,
            _ => {
                in_turns(&kinds).into_iter().try_for_each(|file| adder.add(&Spec::new(fault), file, None))?
            }
        }
    }
    Ok(())
}

struct Adder<'a, 'drawing, 'kinds, 'list> {
    input: &'a PlanInput<'a>,
    drawing: &'drawing mut Drawing<'kinds, 'list>,
    goal: u64,
}

impl<'a> Adder<'a, '_, '_, '_> {
    fn room(&self) -> usize {
        (self.goal - self.drawing.list.len) as usize
    }

    /// A fault that changes nothing in this file is passed over.
    fn add(&mut self, spec: &Spec, file: FileRef<'a>, other: FileRef<'a>) -> Result<()> {
        if self.room() == 0 {
            return Ok(());
        }
        match special_case(self.input, spec, file, other, &mut self.drawing.rng) {
            Ok(case) => self.drawing.list.add(case),
            Err(JobError::Damage(DamageError::Idle(_) | DamageError::Unfit { .. })) => Ok(()),
            Err(error) => Err(error),
        }
    }

    /// A file is swapped with one of its own kind, which a reader is least able to tell from it.
    fn swaps(&mut self, fault: &'static Damage, kinds: &[Vec<FileRef<'a>>]) -> Result<()> {
        let kinds: Vec<_> = kinds.iter().filter(|files| !is_bookkeeping(files[0])).collect();
        let mut pairs = Vec::new();
        for (index, files) in kinds.iter().enumerate() {
            let stranger = kinds[(index + 1) % kinds.len()][0];
            let others =
                files.iter().skip(1).copied().chain([if files.len() > 1 { files[0] } else { stranger }]);
            pairs.extend(files.iter().copied().zip(others).enumerate());
        }
        pairs.sort_by_key(|&(turn, _)| turn);
        let mut tried = HashSet::new();
        for (_, (file, other)) in pairs {
            let [one, two] = [file, other].map(|file| file.map(|entry| entry.path.as_path()));
            if tried.insert((one.min(two), one.max(two))) {
                self.add(&Spec::new(fault), file, other)?;
            }
        }
        Ok(())
    }

    /// Only the blocks that changed can be stale.
    fn stale_blocks(&mut self, fault: &'static Damage, files: &[FileRef<'a>]) -> Result<()> {
        let size = Spec::new(fault).value_or_default("bytes").unwrap_or(1);
        let mut turns = Vec::new();
        for &file in files {
            let Some(older) = self.input.older_content(file) else { continue };
            let now = self.input.content(file);
            let shared = now.len().min(older.len());
            let mut changed = Vec::new();
            for start in (0..shared).step_by(size as usize) {
                if differ(&now, &older, start..shared.min(start + size))? {
                    changed.push(start);
                }
            }
            let spread = changed.iter().step_by(changed.len().div_ceil(self.room().max(1)).max(1));
            turns.extend(spread.map(|&at| (file, at)).enumerate());
        }
        turns.sort_by_key(|&(turn, _)| turn);
        turns
            .into_iter()
            .try_for_each(|(_, (file, at))| self.add(&Spec::with(fault, [("at", at)])?, file, None))
    }
}
