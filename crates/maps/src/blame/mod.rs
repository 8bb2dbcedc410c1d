//! Whose fault it is when a reader accepts a damaged file and gives wrong output.
//!
//! Each walker says which bytes are guarded and how. This module sets a damage against those guards. Where
//! the answer would depend on the bytes themselves, there is none.

mod change;
mod guard;
mod rules;

use std::io;
use std::ops::Range;

use scathe_damage::{Edit, Insert, Source};

use super::cursor::{Cursor, Stop};
use super::{Map, Region, Role};
use change::{Change, copied, removed};
pub(super) use guard::{Guard, Guards};
pub(super) use rules::{Part, Rules, part};

/// An overwrite of this many guarded bytes is taken to have changed one of them.
const SURELY_CHANGED: u64 = 4;

/// Who could have prevented a silent error.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Blame {
    /// The file showed the damage, and the reader went on.
    Reader,
    /// Nothing in the file could have shown the damage.
    Format,
}

/// Why a damage went unnoticed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Cause {
    /// Whose fault it is.
    pub blame: Blame,
    /// A short phrase, such as `checksum ignored`. Errors of one blame and name belong in one group.
    pub name: &'static str,
    /// One sentence on what to do about it, without a capital or a full stop.
    pub remedy: &'static str,
}

/// A file's map, with what the file checks and states about itself.
#[derive(Clone)]
pub struct Survey {
    /// The same map that [`map`](super::map) gives.
    pub map: Map,
    guards: Guards,
    rules: Option<&'static Rules>,
}

impl std::fmt::Debug for Survey {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.debug_struct("Survey").field("map", &self.map).finish_non_exhaustive()
    }
}

impl Survey {
    pub(super) fn new(map: Map, mut guards: Guards, rules: Option<&'static Rules>) -> Self {
        for &(guard, names) in rules.map_or(&[][..], |rules| rules.guards) {
            for region in map.regions.iter().filter(|region| names.contains(&region.name)) {
                guards.add(guard, region.start..region.end);
            }
        }
        guards.sort();
        Self { map, guards, rules }
    }

    /// Why a reader that accepted the file after these edits gave wrong output, if that is known.
    ///
    /// The edits are those of one step on the original. No file is read.
    pub fn cause(&self, edits: &[Edit]) -> Option<Cause> {
        let rules = self.rules?;
        match self.change(edits)? {
            Change::Cut(keep) => self.cut(rules, keep),
            Change::Append => rules.cut.map(|_| rules::APPENDED),
            Change::Drop(range) => self.resize(rules, &range, range.start, |part| part.dropped),
            Change::Repeat(range) => self.resize(rules, &range, range.end, |part| part.repeated),
            Change::Swap(one, other) => self.swap(rules, edits, &one, &other),
            Change::Insert(at) | Change::LineEnds(at) => self.shift(rules, at),
            Change::Overwrite(edits) => self.overwrite(rules, edits),
        }
    }

    /// The cause of a change that lies in compressed or encoded data with no checksum.
    ///
    /// [`cause`](Self::cause) has no answer there, since a strict decoder refuses some such changes and not
    /// others. This cause's name and remedy always hold. Its blame, the format's, holds only if a strict
    /// decoder accepts the damaged file.
    pub fn cause_if_decodable(&self, edits: &[Edit]) -> Option<Cause> {
        self.change(edits)?;
        let is_encoded = |edit: &Edit| {
            [Guard::Encoded, Guard::Free].iter().any(|&guard| self.guards.covers(guard, &removed(edit)))
        };
        let applies = edits.iter().all(|edit| change::keeps_length(edit) && is_encoded(edit));
        self.rules.filter(|_| applies).map(|rules| rules.unprotected)
    }

    /// Whether such a change leaves data that is still valid, as far as scathe can decode it: in Parquet's pages.
    ///
    /// It reads the pages that the edits touch, and no more.
    pub fn stays_valid(
        &self,
        original: &dyn Source,
        damaged: &dyn Source,
        edits: &[Edit],
    ) -> io::Result<bool> {
        for edit in edits {
            let Some(page) = self.guards.page_around(&removed(edit)) else { return Ok(false) };
            match page.is_still_valid(&mut Cursor::new(original), &mut Cursor::new(damaged)) {
                Ok(true) => {}
                Ok(false) | Err(Stop::Odd(_)) => return Ok(false),
                Err(Stop::Io(error)) => return Err(error),
            }
        }
        Ok(true)
    }

    fn change<'a>(&self, edits: &'a [Edit]) -> Option<Change<'a>> {
        let change = Change::of(edits, self.map.regions.last()?.end)?;
        let last = match &change {
            Change::Cut(at) | Change::LineEnds(at) => *at,
            Change::Repeat(range) => range.end,
            _ => edits.iter().map(|edit| removed(edit).end).max()?,
        };
        self.guards.knows(last).then_some(change)
    }

    fn cut(&self, rules: &Rules, keep: u64) -> Option<Cause> {
        if self.guards.has(Guard::End, keep) {
            return Some(Cause::format(rules.part.cut_between, rules.part.unlisted));
        }
        if self.guards.has(Guard::Open, keep) {
            return None;
        }
        let Some(last_kept) = keep.checked_sub(1).and_then(|last| self.region(last)) else {
            return Some(rules::EMPTY);
        };
        let in_final_padding = self
            .region(keep)
            .is_some_and(|lost| lost.role == Role::Padding && Some(lost) == self.map.regions.last());
        if in_final_padding || last_kept.role == Role::Padding && self.guards.has(Guard::End, last_kept.start)
        {
            return None;
        }
        if self.guards.has(Guard::Seam, keep) { Some(rules::NO_END_MARK) } else { rules.cut }
    }

    /// The loss or the repetition of `range`, which leaves the bytes before `at` as they were.
    fn resize(
        &self,
        rules: &Rules,
        range: &Range<u64>,
        at: u64,
        name: fn(&Part) -> &'static str,
    ) -> Option<Cause> {
        if self.stands_alone(range) {
            return Some(Cause::format(name(&rules.part), rules.part.unlisted));
        }
        let is_counted = self.guards.covers(Guard::Counted, range);
        if self.is_whole_units(range) {
            return is_counted.then_some(Cause::reader(name(rules.unit()), rules.unit().listed));
        }
        let may_fit = self.are_in_step(range.start, range.end)
            || rules.block.is_some_and(|block| (range.end - range.start).is_multiple_of(block));
        if may_fit && !is_counted { None } else { self.shift(rules, at) }
    }

    /// Everything from `at` on has moved.
    fn shift(&self, rules: &Rules, at: u64) -> Option<Cause> {
        if self.guards.has(Guard::Checked, at) && at > 0 && self.guards.has(Guard::Checked, at - 1) {
            return Some(checksum_ignored(rules));
        }
        (self.guards.has(Guard::Framed, at) || self.guards.has(Guard::Counted, at)).then_some(rules::SHIFTED)
    }

    fn swap(&self, rules: &Rules, edits: &[Edit], one: &Range<u64>, other: &Range<u64>) -> Option<Cause> {
        let part = &rules.part;
        if self.stands_alone(one) && self.stands_alone(other) {
            return Some(Cause::format(part.swapped, part.unlisted));
        }
        let are_units = self.is_whole_units(one) && self.is_whole_units(other);
        if are_units && [one, other].iter().all(|range| self.guards.covers(Guard::Ordered, range)) {
            return Some(Cause::reader(rules.unit().swapped, rules.unit().listed));
        }
        let cause = edits.iter().all(change::keeps_length).then(|| self.overwrite(rules, edits))?;
        // A whole unit takes its own checksum along.
        cause.filter(|cause| !are_units || cause.blame == Blame::Format)
    }

    fn overwrite(&self, rules: &Rules, edits: &[Edit]) -> Option<Cause> {
        if edits.iter().all(|edit| self.guards.covers(Guard::Free, &removed(edit))) {
            return Some(rules.unprotected);
        }
        // One edit may repair the checksum over another, as `reseal` does.
        let may_be_resealed = edits.len() > 1 && edits.iter().any(|edit| copied(edit).is_none());
        edits.iter().find_map(|edit| self.shown(rules, edit)).filter(|_| !may_be_resealed)
    }

    /// How an overwrite shows, going by the first guard that a reader meets.
    fn shown(&self, rules: &Rules, edit: &Edit) -> Option<Cause> {
        let whole = removed(edit);
        let regions = self.map.overlapping(&whole);
        let range = match edit.insert {
            Insert::Xor(_) | Insert::Noise { .. } => whole.clone(),
            // These may bring a valid structure along with its checksum.
            Insert::Copy { from, .. } if regions.len() > 1 && self.are_in_step(from, edit.offset) => {
                return None;
            }
            Insert::Donor { .. } | Insert::Bytes(_) if regions.len() > 1 => return None,
            _ if regions.len() == 1 => whole.clone(),
            // Padding is mostly zeros, which an overwrite may leave as they are.
            _ => {
                let is_content = |region: &&Region| region.role != Role::Padding;
                let start = regions.iter().find(is_content)?.start.max(whole.start);
                start..regions.iter().rfind(is_content)?.end.min(whole.end)
            }
        };
        let is_sure = |part: &Range<u64>| {
            matches!(edit.insert, Insert::Xor(_)) || *part == whole || part.end - part.start >= SURELY_CHANGED
        };
        let causes = [
            (Guard::Fixed, rules::BROKEN_MAGIC),
            (Guard::Checked, checksum_ignored(rules)),
            (Guard::Summed, checksum_ignored(rules)),
            (Guard::Stated, rules::CONTRADICTION),
        ];
        let met = causes.into_iter().filter_map(|(guard, cause)| {
            if guard == Guard::Summed && matches!(edit.insert, Insert::Fill { .. }) {
                return None;
            }
            self.guards.first(guard, &range).filter(is_sure).map(|part| (part.start, cause))
        });
        met.min_by_key(|&(start, _)| start).map(|(_, cause)| cause)
    }

    fn stands_alone(&self, range: &Range<u64>) -> bool {
        self.guards.has(Guard::Seam, range.start) && self.guards.has(Guard::Seam, range.end)
    }

    fn is_whole_units(&self, range: &Range<u64>) -> bool {
        let units = &self.map.units;
        units.binary_search_by_key(&range.start, |unit| unit.start).is_ok()
            && units.binary_search_by_key(&range.end, |unit| unit.end).is_ok()
    }

    /// Whether two offsets lie equally deep in two regions of one kind, so that what lies between is like whole parts.
    fn are_in_step(&self, one: u64, other: u64) -> bool {
        let place = |at| self.region(at).map(|region| (region.name, at - region.start));
        place(one) == place(other)
    }

    fn region(&self, offset: u64) -> Option<&Region> {
        self.map.overlapping(&(offset..offset.saturating_add(1))).first()
    }
}

fn checksum_ignored(rules: &Rules) -> Cause {
    Cause::reader("checksum ignored", rules.checksum)
}
