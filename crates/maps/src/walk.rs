//! A cursor that names the bytes it passes.

use std::collections::HashMap;
use std::io;
use std::mem::take;
use std::ops::Range;

use scathe_damage::Source;

use super::blame::{Cause, Check, CheckKind, EncodedPage, Guard, Guards};
use super::cursor::{CUT_SHORT, Cursor, Step, Stop, require};
use super::{Map, Region, Role};

/// How many regions, and how many units, are kept in full. That many take 20 MB and 8 MB.
pub const DETAIL_LIMIT: usize = 500_000;
/// Past the limit each name may still appear this often, so that an index or a footer keeps its place.
const ALLOWANCE: usize = 1_000;
/// How deeply boxes, chunks or structures may be nested.
pub const NESTING_LIMIT: u32 = 32;
/// The most bytes that the `head` or the `tail` of an unknown file takes.
const EDGE: u64 = 64;

const UNKNOWN: &str = "unknown";
/// The name of a region that stands for many, once a limit is reached.
pub const MERGED: &str = "merged";

/// Whether the map holds the full structure of `range`, and of the unit around it.
pub fn is_detailed(map: &Map, range: &Range<u64>) -> bool {
    let is_vague = |region: &Region| matches!(region.name, "head" | "body" | "tail" | MERGED);
    map.regions.get(DETAIL_LIMIT).is_none_or(|first_coarse| range.end <= first_coarse.start)
        && !map.overlapping(range).iter().any(is_vague)
}

/// All that a walk found.
pub struct Walked {
    pub map: Map,
    pub guards: Guards,
    pub ending: Ending,
    /// How many frames or members hold payload, counted up to two.
    pub parts_with_data: usize,
}

/// How a walk ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Whole,
    /// The format's data ends at this offset, before the file does.
    Early(u64),
    /// The file breaks the format's rules in this way.
    Broken(&'static str),
    /// The file is more than we follow.
    GaveUp,
}

/// A map in the making. A mapper names the file's bytes from front to back, and says how they are guarded.
pub struct Walk<'a> {
    pub file: Cursor<'a>,
    at: u64,
    format: &'static str,
    regions: Vec<Region>,
    units: Vec<Range<u64>>,
    /// The blocks within frames. They replace the units of a file that has only one frame.
    blocks: Vec<Range<u64>>,
    guards: Guards,
    notes: Vec<String>,
    /// How often each name has appeared after `DETAIL_LIMIT` regions.
    past_limit: HashMap<&'static str, usize>,
}

impl<'a> Walk<'a> {
    pub fn new(source: &'a dyn Source) -> Self {
        Self {
            file: Cursor::new(source),
            at: 0,
            format: UNKNOWN,
            regions: Vec::new(),
            units: Vec::new(),
            blocks: Vec::new(),
            guards: Guards::default(),
            notes: Vec::new(),
            past_limit: HashMap::new(),
        }
    }

    /// Says what the file is. This comes before the first region; a later claim refines it.
    pub fn claim(&mut self, format: &'static str) {
        self.format = format;
    }

    pub fn is_claimed(&self) -> bool {
        self.format != UNKNOWN
    }

    /// The first byte that has no name yet.
    pub fn at(&self) -> u64 {
        self.at
    }

    /// The number of bytes that have no name yet.
    pub fn left(&self) -> u64 {
        self.file.len - self.at
    }

    /// Whether these bytes come next.
    pub fn sees(&mut self, expected: &[u8]) -> Step<bool> {
        self.file.has(self.at, expected)
    }

    /// Names the bytes from here to `end`, if there are any.
    pub fn until(&mut self, end: u64, name: &'static str, role: Role) -> Step {
        if end > self.file.len {
            return Err(CUT_SHORT);
        }
        require(end >= self.at, "two parts overlap")?;
        self.push(end, name, role);
        Ok(())
    }

    /// Like `until`, but joins the bytes to the last region if that has the same name.
    pub fn extend(&mut self, end: u64, name: &'static str, role: Role) -> Step {
        match self.regions.last_mut() {
            Some(last) if last.name == name && (self.at..=self.file.len).contains(&end) => {
                last.end = end;
                self.at = end;
                Ok(())
            }
            _ => self.until(end, name, role),
        }
    }

    /// Names the next `count` bytes.
    pub fn take(&mut self, count: u64, name: &'static str, role: Role) -> Step {
        self.until(self.at.saturating_add(count), name, role)
    }

    /// Names a run of fields, each given as its width, name and role.
    pub fn fields(&mut self, fields: &[(u64, &'static str, Role)]) -> Step {
        for &(width, name, role) in fields {
            self.take(width, name, role)?;
        }
        Ok(())
    }

    /// Names and returns a little-endian number.
    pub fn le(&mut self, width: u64, name: &'static str, role: Role) -> Step<u64> {
        let value = self.file.le(self.at, width)?;
        self.take(width, name, role)?;
        Ok(value)
    }

    /// Names and returns a big-endian number.
    pub fn be(&mut self, width: u64, name: &'static str, role: Role) -> Step<u64> {
        let value = self.file.be(self.at, width)?;
        self.take(width, name, role)?;
        Ok(value)
    }

    /// Names the bytes from here on for as long as they are `wanted`.
    pub fn run(&mut self, wanted: impl Fn(u8) -> bool, name: &'static str, role: Role) -> Step {
        let end = self.file.seek(self.at..self.file.len, |byte| !wanted(byte))?;
        self.until(end, name, role)
    }

    /// Records the bytes from `start` to here as one unit.
    pub fn unit_from(&mut self, start: u64) {
        record(&mut self.units, start..self.at);
    }

    /// Records a unit that lies after all earlier ones.
    pub fn unit(&mut self, range: Range<u64>) {
        record(&mut self.units, range);
    }

    /// Records the bytes from `start` to here as a block. A file of one frame has its blocks as its units.
    pub fn block_from(&mut self, start: u64) {
        record(&mut self.blocks, start..self.at);
    }

    /// Gives the bytes in `range` a guard.
    pub fn guard(&mut self, guard: Guard, range: Range<u64>) {
        self.guards.add(guard, range);
    }

    /// Notes a check that the bytes in `range` must pass.
    pub fn check(&mut self, bytes: Range<u64>, kind: CheckKind) {
        self.guards.add_check(Check { bytes, kind });
    }

    /// Notes a check of the bytes from `start` to here.
    pub fn check_from(&mut self, start: u64, kind: CheckKind) {
        self.check(start..self.at, kind);
    }

    /// Names the little-endian CRC-32 of the bytes from `start` to here.
    pub fn crc32_of(&mut self, start: u64, name: &'static str) -> Step {
        let covered = start..self.at;
        let stored = self.le(4, name, Role::Checksum)?;
        self.check(covered, CheckKind::Crc32(stored as u32));
        self.guard_from(Guard::Checked, start);
        Ok(())
    }

    /// Notes a flaw unless the rule holds. The walk goes on, since real files break such rules too.
    pub fn expect_that(&mut self, rule: bool, otherwise: Cause) {
        if !rule && !self.guards.flaws.contains(&otherwise) {
            self.guards.flaws.push(otherwise);
        }
    }

    /// Remembers how to decode a Parquet page, so that a damaged copy of it can be checked later.
    pub fn keep_page(&mut self, page: EncodedPage) {
        self.guards.add_page(page);
    }

    /// Gives the bytes from `start` to here a guard.
    pub fn guard_from(&mut self, guard: Guard, start: u64) {
        self.guard(guard, start..self.at);
    }

    /// Gives the whole file a guard.
    pub fn guard_all(&mut self, guard: Guard) {
        self.guard(guard, 0..self.file.len);
    }

    /// Records that a part that stands alone starts or ends here.
    pub fn seam(&mut self) {
        self.guard(Guard::Seam, self.at..self.at + 1);
    }

    /// Records that a file cut here would still be valid.
    pub fn valid_end(&mut self) {
        self.guard(Guard::ValidEnd, self.at..self.at + 1);
    }

    /// Records that a file cut here might be valid: the syntax allows it, but an earlier part may promise more.
    pub fn uncertain_end(&mut self) {
        self.guard(Guard::UncertainEnd, self.at..self.at + 1);
    }

    /// Withholds blame for any damage from `offset` on.
    pub fn no_blame_from(&mut self, offset: u64) {
        self.guards.forget_from(offset);
    }

    /// Adds a note on where the map is less exact. Duplicates are dropped.
    pub fn note(&mut self, note: &str) {
        if !self.notes.iter().any(|told| told == note) {
            self.notes.push(note.to_owned());
        }
    }

    /// Names whatever is left, after a mapper has come to this result.
    pub fn finish(mut self, walked: Step) -> io::Result<Walked> {
        let (ending, odd) = match walked {
            Err(Stop::Io(error)) => return Err(error),
            Err(Stop::Odd(why)) => (Ending::Broken(why), Some(why)),
            Err(Stop::Limit(why)) => (Ending::GaveUp, Some(why)),
            Ok(()) if self.left() > 0 => (Ending::Early(self.at), None),
            Ok(()) => (Ending::Whole, None),
        };
        let at = self.at;
        let len = self.file.len;
        let format = self.format;
        if len == 0 {
            self.note("the file is empty");
        } else if !self.is_claimed() {
            self.note("the format is not one that scathe maps, so the regions come from the bytes alone");
        } else if let Some(why) = odd {
            self.note(&format!("the file is mapped as {format} only up to byte {at}, because {why}"));
            // The original breaks the rules already, so they say nothing about a damaged copy.
            self.no_blame_from(0);
            self.fall_back();
        } else if at < len {
            self.note(&format!("the {format} data ends at byte {at}, before the file does"));
            self.push(len, "trailing-data", Role::Padding);
        }

        if self.past_limit.values().any(|&count| count > ALLOWANCE) {
            self.note(&format!(
                "after the first {DETAIL_LIMIT} regions, those of the common kinds are joined as `{MERGED}`"
            ));
        }
        let parts_with_data = self.units.iter().filter(|unit| self.has_payload(unit)).take(2).count();
        let is_one_frame = self.units.len() < 2 && self.blocks.len() >= 2;
        let units = if is_one_frame { take(&mut self.blocks) } else { take(&mut self.units) };
        if units.len() == DETAIL_LIMIT {
            self.note(&format!("only the first {DETAIL_LIMIT} units are listed"));
        }
        let note = if self.notes.is_empty() { None } else { Some(self.notes.join("; ")) };
        Ok(Walked {
            map: Map { format, regions: self.regions, units, note, ..Map::default() },
            guards: self.guards,
            ending,
            parts_with_data,
        })
    }

    fn has_payload(&self, range: &Range<u64>) -> bool {
        let first = self.regions.partition_point(|region| region.end <= range.start);
        let mut within = self.regions[first..].iter().take_while(|region| region.start < range.end);
        within.any(|region| region.role == Role::Payload)
    }

    /// The size of the `head` and of the `tail` of bytes that are not understood.
    pub fn edge(&self) -> u64 {
        EDGE.min(self.left().div_ceil(4))
    }

    /// Names the rest of a file whose mapper gave up.
    fn fall_back(&mut self) {
        let len = self.file.len;
        let edge = self.edge();
        if self.at == 0 {
            self.push(edge, "head", Role::Header);
        }
        self.push(len - edge, "body", Role::Payload);
        self.push(len, "tail", Role::Trailer);
    }

    fn push(&mut self, end: u64, name: &'static str, role: Role) {
        if end <= self.at {
            return;
        }
        let mut region = Region { start: self.at, end, name, role };
        self.at = end;
        if self.regions.len() >= DETAIL_LIMIT {
            self.no_blame_from(region.start);
            let count = self.past_limit.entry(name).or_default();
            *count += 1;
            if *count > ALLOWANCE {
                // Merged regions that touch become one.
                let start = self.regions.pop_if(|last| last.name == MERGED).unwrap_or(region).start;
                region = Region { start, end, name: MERGED, role: Role::Payload };
            }
        }
        self.regions.push(region);
    }
}

fn record(list: &mut Vec<Range<u64>>, range: Range<u64>) {
    if !range.is_empty() && list.len() < DETAIL_LIMIT {
        list.push(range);
    }
}
