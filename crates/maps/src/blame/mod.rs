//! Whose fault it is when a reader accepts a damaged file and gives wrong output.
//!
//! Each walker says which bytes are guarded and how. This module compares a damage with those guards. Where
//! the answer would depend on the values of the bytes, it gives none.

mod change;
mod guard;
pub(crate) mod parquet_page;
mod rules;

use std::io;
use std::ops::Range;

use scathe_damage::{Edit, Insert, Source};

use super::cursor::{Cursor, Stop};
use super::{Map, Region, Role};
use change::{Change, copied, removed};
pub(super) use guard::{Guard, Guards};
pub(super) use parquet_page::EncodedPage;
pub(super) use rules::{PartWords, Rules, part};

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
        if let Some(rules) = rules {
            for &(guard, names) in rules.guards {
                for region in map.regions.iter().filter(|region| names.contains(&region.name)) {
                    guards.add(guard, region.start..region.end);
                }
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
            // Only a file that states its end can show that more follows.
            Change::Append if rules.cut.is_some() => Some(rules::APPENDED),
            Change::Append => None,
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
        for edit in edits {
            let range = removed(edit);
            let is_unchecked =
                self.guards.covers(Guard::Encoded, &range) || self.guards.covers(Guard::Free, &range);
            if !change::keeps_length(edit) || !is_unchecked {
                return None;
            }
        }
        Some(self.rules?.unprotected)
    }

    /// Whether a change to encoded data leaves it valid. Only Parquet's pages are decoded; all else gives `false`.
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

    /// Classifies the edits, unless they reach bytes whose guards are unknown.
    fn change<'a>(&self, edits: &'a [Edit]) -> Option<Change<'a>> {
        let change = Change::of(edits, self.map.regions.last()?.end)?;
        let last = match &change {
            Change::Cut(at) | Change::LineEnds(at) => *at,
            Change::Repeat(range) => range.end,
            _ => edits.iter().map(|edit| removed(edit).end).max()?,
        };
        self.guards.knows(last).then_some(change)
    }

    /// The cause for a file that was cut down to `keep` bytes.
    fn cut(&self, rules: &Rules, keep: u64) -> Option<Cause> {
        if self.guards.has(Guard::ValidEnd, keep) {
            return Some(Cause::format(rules.part.cut_between, rules.part.unlisted));
        }
        if self.guards.has(Guard::UncertainEnd, keep) {
            return None;
        }
        let Some(last_kept) = keep.checked_sub(1).and_then(|last| self.region(last)) else {
            return Some(rules::EMPTY);
        };

        // Whether a reader should miss padding at the end of the file is a matter of taste.
        let loses_only_padding = self
            .region(keep)
            .is_some_and(|lost| lost.role == Role::Padding && Some(lost) == self.map.regions.last());
        let ends_in_padding =
            last_kept.role == Role::Padding && self.guards.has(Guard::ValidEnd, last_kept.start);
        if loses_only_padding || ends_in_padding {
            return None;
        }
        if self.guards.has(Guard::Seam, keep) { Some(rules::NO_END_MARK) } else { rules.cut }
    }

    /// The cause for the loss or the repetition of `range`, which leaves the bytes before `at` as they were.
    fn resize(
        &self,
        rules: &Rules,
        range: &Range<u64>,
        at: u64,
        name: fn(&PartWords) -> &'static str,
    ) -> Option<Cause> {
        if self.stands_alone(range) {
            return Some(Cause::format(name(&rules.part), rules.part.unlisted));
        }
        let is_counted = self.guards.covers(Guard::Counted, range);
        if self.is_whole_units(range) {
            return is_counted.then_some(Cause::reader(name(rules.unit()), rules.unit().listed));
        }
        // The chain of lengths may survive if the bytes that follow happen to line up.
        let may_fit = self.are_in_step(range.start, range.end)
            || rules.block.is_some_and(|block| (range.end - range.start).is_multiple_of(block));
        if may_fit && !is_counted { None } else { self.shift(rules, at) }
    }

    /// The cause for a change that moves every byte from `at` on.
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
        if !edits.iter().all(change::keeps_length) {
            return None;
        }
        let cause = self.overwrite(rules, edits)?;
        // A whole unit takes its own checksum along, so a reader finds nothing wrong in it.
        if are_units && cause.blame == Blame::Reader { None } else { Some(cause) }
    }

    fn overwrite(&self, rules: &Rules, edits: &[Edit]) -> Option<Cause> {
        if edits.iter().all(|edit| self.guards.covers(Guard::Free, &removed(edit))) {
            return Some(rules.unprotected);
        }
        // One edit may repair the checksum over another, as `reseal` does.
        let may_be_resealed = edits.len() > 1 && edits.iter().any(|edit| copied(edit).is_none());
        if may_be_resealed {
            return None;
        }
        edits.iter().find_map(|edit| self.first_broken_guard(rules, edit))
    }

    /// The cause for the first guard, in file order, that an overwrite has surely broken.
    fn first_broken_guard(&self, rules: &Rules, edit: &Edit) -> Option<Cause> {
        let range = self.overwritten_content(edit)?;
        let causes = [
            (Guard::Fixed, rules::BROKEN_MAGIC),
            (Guard::Checked, checksum_ignored(rules)),
            (Guard::Summed, checksum_ignored(rules)),
            (Guard::Stated, rules::CONTRADICTION),
        ];
        let broken = causes.into_iter().filter_map(|(guard, cause)| {
            // A Fletcher sum cannot tell a fill of zeros from one of ones.
            if guard == Guard::Summed && matches!(edit.insert, Insert::Fill { .. }) {
                return None;
            }
            let guarded = self.guards.first(guard, &range)?;
            surely_changes(edit, &guarded).then_some((guarded.start, cause))
        });
        broken.min_by_key(|&(start, _)| start).map(|(_, cause)| cause)
    }

    /// The bytes of an overwrite that can be expected to differ. `None` if it may have written a valid structure.
    fn overwritten_content(&self, edit: &Edit) -> Option<Range<u64>> {
        let whole = removed(edit);
        let regions = self.map.overlapping(&whole);
        match edit.insert {
            Insert::Xor(_) | Insert::Noise { .. } => Some(whole),
            // These may bring a valid structure along with its checksum.
            Insert::Copy { from, .. } if regions.len() > 1 && self.are_in_step(from, edit.offset) => None,
            Insert::Donor { .. } | Insert::Bytes(_) if regions.len() > 1 => None,
            _ if regions.len() == 1 => Some(whole),
            // Padding is mostly zeros, which an overwrite may leave as they are.
            _ => {
                let first = regions.iter().find(|region| region.role != Role::Padding)?;
                let last = regions.iter().rfind(|region| region.role != Role::Padding)?;
                Some(first.start.max(whole.start)..last.end.min(whole.end))
            }
        }
    }

    fn stands_alone(&self, range: &Range<u64>) -> bool {
        self.guards.has(Guard::Seam, range.start) && self.guards.has(Guard::Seam, range.end)
    }

    fn is_whole_units(&self, range: &Range<u64>) -> bool {
        let units = &self.map.units;
        units.binary_search_by_key(&range.start, |unit| unit.start).is_ok()
            && units.binary_search_by_key(&range.end, |unit| unit.end).is_ok()
    }

    /// Whether two offsets lie equally far into regions of the same name. If so, the bytes between them are as good as
    /// whole parts.
    fn are_in_step(&self, one: u64, other: u64) -> bool {
        let place = |at| self.region(at).map(|region| (region.name, at - region.start));
        place(one) == place(other)
    }

    fn region(&self, offset: u64) -> Option<&Region> {
        self.map.overlapping(&(offset..offset.saturating_add(1))).first()
    }
}

/// Whether an overwrite changes a byte in this part of its range. As a whole, an edit always changes one.
fn surely_changes(edit: &Edit, part: &Range<u64>) -> bool {
    matches!(edit.insert, Insert::Xor(_)) || *part == removed(edit) || part.end - part.start >= SURELY_CHANGED
}

fn checksum_ignored(rules: &Rules) -> Cause {
    Cause::reader("checksum ignored", rules.checksum)
}
