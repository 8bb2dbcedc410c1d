//! Whose fault it is when a reader accepts a damaged file and gives wrong output.
//!
//! The reader is blamed only for a check that fails on the damaged bytes and holds on the original. The format is
//! blamed only if no check fails, and we know all that there are for the bytes that changed.

mod change;
mod check;
mod decode;
mod guard;
mod inspection;
pub(crate) mod parquet_page;
mod rules;
pub(crate) mod sums;

use std::io;
use std::sync::OnceLock;

use scathe_damage::{Edit, Source};

use super::cursor::{Cursor, Stop};
use super::walk::{Ending, Walked};
use super::{Map, Mapper, Region, Role};
use change::Change;
use check::Checked;
pub(super) use check::{Check, CheckKind};
pub(super) use decode::{Codec, Content};
pub(super) use guard::{Guard, Guards};
use inspection::Inspection;
pub(super) use parquet_page::EncodedPage;
pub(super) use rules::{NO_END_MARK, PartWords, Rules, part};

/// Who could have prevented a silent error.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Blame {
    /// A check fails on the damaged file, and the reader went on.
    Reader,
    /// Every check holds, so nothing in the file could have shown the damage.
    Format,
    /// The change lies in encoded data with no checksum. It is the format's fault if a strict decoder accepts it.
    FormatIfDecodable,
    /// The damage shows, but the format tells a reader to do what it did.
    Neither,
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
pub struct Survey {
    /// The same map that [`map`](super::map) gives.
    pub map: Map,
    guards: Guards,
    ending: Ending,
    mapper: Option<&'static Mapper>,
    /// Whether none of the file's checks fails, once that has been asked.
    is_sound: OnceLock<bool>,
}

impl std::fmt::Debug for Survey {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.debug_struct("Survey").field("map", &self.map).finish_non_exhaustive()
    }
}

impl Survey {
    pub(super) fn new(Walked { mut map, mut guards, ending, parts_with_data }: Walked) -> Self {
        let mapper = map.mapper();
        for &(guard, names) in mapper.iter().flat_map(|mapper| mapper.rules.guards) {
            for region in map.regions.iter().filter(|region| names.contains(&region.name)) {
                guards.add(guard, region.start..region.end);
            }
        }
        guards.sort();
        map.checked = guards.ranges(Guard::Checked).to_vec();
        if parts_with_data == 1
            && let Some(mapper) = mapper
            && mapper.rules.splits_data
        {
            map.lone_part = Some(mapper.rules.part.word);
        }
        Self { map, guards, ending, mapper, is_sound: OnceLock::new() }
    }

    /// Why a reader that accepted the `damaged` file gave wrong output, if that is known.
    ///
    /// `original` is the file that was surveyed, and `edits` are the one step that damaged it.
    pub fn cause(
        &self,
        original: &dyn Source,
        damaged: &dyn Source,
        edits: &[Edit],
    ) -> io::Result<Option<Cause>> {
        let Some(mapper) = self.mapper else { return Ok(None) };
        let reach = change::reach(edits);
        if edits.is_empty() || reach.end > original.len() {
            return Ok(None);
        }
        let change = Change::of(edits, original.len());
        if let Change::Cut(keep) = change {
            return Ok(self.cut(mapper.rules, keep));
        } else if !self.guards.knows(reach.end) {
            return Ok(None);
        } else if let Some(cause) = mapper.rules.changed {
            return Ok(Some(cause));
        }

        let inspection = Inspection::new(self, mapper, original, damaged, edits, change);
        match inspection.and_then(Inspection::cause) {
            Ok(cause) => Ok(cause),
            Err(Stop::Io(error)) => Err(error),
            Err(Stop::Odd(_) | Stop::Limit(_)) => Ok(None),
        }
    }

    /// The cause for a file that was cut down to `keep` bytes. What is left is unchanged, so the walk of the original
    /// has shown already whether a file may end there.
    fn cut(&self, rules: &Rules, keep: u64) -> Option<Cause> {
        if !self.guards.knows(keep) {
            return None;
        }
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
        let is_between_parts = self.guards.has(Guard::Seam, keep)
            || (last_kept.role == Role::Trailer && self.guards.has(Guard::Seam, last_kept.start));
        if is_between_parts { Some(NO_END_MARK) } else { rules.cut }
    }

    /// A check that fails on a damaged file says nothing if the original fails its checks too.
    fn is_sound(&self, original: &mut Cursor) -> io::Result<bool> {
        if let Some(&known) = self.is_sound.get() {
            return Ok(known);
        }
        let mut is_sound = true;
        for check in &self.guards.checks {
            is_sound = is_sound && matches!(check.make(original)?, Checked::Holds | Checked::Unknown);
        }
        Ok(*self.is_sound.get_or_init(|| is_sound))
    }

    fn region(&self, offset: u64) -> Option<&Region> {
        self.map.overlapping(&(offset..offset.saturating_add(1))).first()
    }
}
