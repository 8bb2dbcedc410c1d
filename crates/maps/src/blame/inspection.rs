//! Makes a format's checks on one damaged file.

use std::ops::Range;

use scathe_damage::{Edit, Source};

use super::change::{self, Change};
use super::check::{Check, CheckKind, Checked};
use super::rules::{self, Rules};
use super::{Blame, Cause, Codec, Guard, Survey};
use crate::cursor::{Cursor, ENDS_EARLY, Step, Stop};
use crate::repair::overlap;
use crate::walk::{Ending, Walk};
use crate::{Mapper, Role, inflate};

/// A damaged file, beside its original.
pub struct Inspection<'a> {
    survey: &'a Survey,
    mapper: &'static Mapper,
    rules: &'static Rules,
    original: Cursor<'a>,
    damaged: Cursor<'a>,
    damaged_source: &'a dyn Source,
    change: Change,
    /// Whether the length changed, so that all bytes after the damage have moved.
    has_shifted: bool,
    /// The bytes of the damaged file that are new, in order. After a shift: those, and one to each side.
    changed: Vec<Range<u64>>,
}

/// What some checks come to together.
enum Checks {
    Hold,
    Fail(Cause),
    Unknown,
}

impl<'a> Inspection<'a> {
    pub fn new(
        survey: &'a Survey,
        mapper: &'static Mapper,
        original: &'a dyn Source,
        damaged_source: &'a dyn Source,
        edits: &[Edit],
        change: Change,
    ) -> Step<Self> {
        let mut original = Cursor::new(original);
        let mut damaged = Cursor::new(damaged_source);
        let has_shifted = damaged.len != original.len;
        let changed = if has_shifted {
            let reach = change::reach(edits);
            let end = (reach.end + damaged.len).saturating_sub(original.len);
            Vec::from_iter(Some(reach.start.saturating_sub(1)..end + 1))
        } else {
            change::differences(&survey.map, edits, &mut original, &mut damaged)?
        };
        let rules = mapper.rules;
        Ok(Self { survey, mapper, rules, original, damaged, damaged_source, change, has_shifted, changed })
    }

    pub fn cause(mut self) -> Step<Option<Cause>> {
        if self.changed.is_empty() {
            return Ok(None);
        }
        // Then the parts lie where they did, and only the checks over those bytes need to be made.
        if self.changes_only_content() {
            let survey = self.survey;
            return match self.make_checks(survey)? {
                Checks::Hold => self.cause_if_all_hold(survey),
                Checks::Fail(cause) => Ok(Some(cause)),
                Checks::Unknown => Ok(None),
            };
        }

        let again = self.walk_again()?;
        if let Some(cause) = self.broken_structure(&again) {
            return Ok(Some(cause));
        }
        let is_whole = again.ending == Ending::Whole
            || matches!((again.ending, self.survey.ending), (Ending::Early(1..), Ending::Early(_)));
        match self.make_checks(&again)? {
            Checks::Fail(cause) => Ok(Some(cause)),
            _ if !is_whole => Ok(self.stray_bytes(&again)),
            Checks::Hold if again.guards.knows(self.damaged.len) => self.cause_if_all_hold(&again),
            Checks::Hold | Checks::Unknown => Ok(None),
        }
    }

    fn changes_only_content(&self) -> bool {
        let Survey { map, guards, .. } = self.survey;
        !self.has_shifted
            && self.changed.iter().all(|range| {
                guards.covers(Guard::Free, range)
                    || map.overlapping(range).iter().all(|region| region.role == Role::Payload)
            })
    }

    /// Walks the damaged file as one of the original's format, whatever it looks like now.
    fn walk_again(&self) -> Step<Survey> {
        let mut walk = Walk::new(self.damaged_source);
        walk.claim(self.survey.map.format);
        let walked = (self.mapper.walk)(&mut walk);
        Ok(Survey::new(walk.finish(walked).map_err(Stop::Io)?))
    }

    /// The cause, if the walk of the damaged file met a rule that is broken there and not in the original.
    fn broken_structure(&self, again: &Survey) -> Option<Cause> {
        let known = &self.survey.guards.flaws;
        if let Some(&flaw) = again.guards.flaws.iter().find(|flaw| !known.contains(flaw)) {
            return Some(flaw);
        }
        match again.ending {
            Ending::Broken(_) if self.changed_marks().next().is_some() => Some(rules::BROKEN_MAGIC),
            Ending::Broken(why) if self.rules.walk_is_strict => Some(match why {
                _ if matches!(self.change, Change::Append) => rules::APPENDED,
                _ if self.has_shifted => rules::SHIFTED,
                ENDS_EARLY => rules::PAST_THE_END,
                inflate::BROKEN => rules::UNDECODABLE,
                _ => Cause::reader(why, "the format does not allow that, so refuse such a file"),
            }),
            Ending::Early(0) if self.has_shifted && self.survey.guards.has(Guard::Fixed, 0) => {
                self.rules.walk_is_strict.then_some(rules::BROKEN_MAGIC)
            }
            // The walk stopped because it did not find the mark that comes next.
            Ending::Early(at) if self.changed_marks().any(|mark| at == 0 || mark.contains(&at)) => {
                Some(rules::BROKEN_MAGIC)
            }
            _ => None,
        }
    }

    /// The cause, if the format's data now ends before the file does, and may not.
    fn stray_bytes(&self, again: &Survey) -> Option<Cause> {
        if !self.rules.fills_the_file || !matches!(again.ending, Ending::Early(_)) {
            return None;
        }
        Some(match self.change {
            Change::Append => rules::APPENDED,
            _ if self.has_shifted => rules::SHIFTED,
            _ => rules::LEFT_OVER,
        })
    }

    /// The regions of the original that have one valid value, and no longer hold it.
    fn changed_marks(&self) -> impl Iterator<Item = Range<u64>> {
        let in_place = if self.has_shifted { &[] } else { &self.changed[..] };
        let fixed = in_place.iter().filter(|range| self.survey.guards.has(Guard::Fixed, range.start));
        fixed.filter_map(|range| self.survey.region(range.start)).map(|region| region.start..region.end)
    }

    /// Makes those of a walk's checks that the damage could have changed, the cheap ones first.
    fn make_checks(&mut self, walked: &Survey) -> Step<Checks> {
        let mut checks = self.affected(walked);
        checks.sort_by_key(|check| check.kind.is_costly());
        let mut all = Checks::Hold;
        for check in checks {
            let cause = match check.make(&mut self.damaged).map_err(Stop::Io)? {
                Checked::Holds => continue,
                // With no checksum at the end, one release of the format's own library takes what the next refuses.
                Checked::Undecodable
                    if matches!(check.kind, CheckKind::Decodes(Codec::Zstd | Codec::Lz4, _))
                        && !walked.guards.has(Guard::Checked, check.bytes.end.saturating_sub(1)) =>
                {
                    all = Checks::Unknown;
                    continue;
                }
                Checked::Unknown => {
                    all = Checks::Unknown;
                    continue;
                }
                Checked::WrongSum => self.rules.checksum_ignored(),
                Checked::WrongSize => rules::WRONG_SIZE,
                Checked::Undecodable => rules::UNDECODABLE,
            };
            let is_sound = self.survey.is_sound(&mut self.original).map_err(Stop::Io)?;
            return Ok(if is_sound { Checks::Fail(cause) } else { Checks::Unknown });
        }
        Ok(all)
    }

    /// The checks that read changed or moved bytes, or that the original does not have in that form.
    fn affected<'s>(&self, walked: &'s Survey) -> Vec<&'s Check> {
        let reads_changes = |bytes: &Range<u64>| {
            let next = self.changed.partition_point(|changed| changed.end <= bytes.start);
            self.changed.get(next).is_some_and(|changed| overlap(changed, bytes))
                || (self.has_shifted && next > 0)
        };
        let checks = walked.guards.checks.iter().enumerate();
        let before = &self.survey.guards.checks;
        checks
            .filter(|&(index, check)| reads_changes(&check.bytes) || before.get(index) != Some(check))
            .map(|(_, check)| check)
            .collect()
    }

    /// The cause for a file in which nothing that we can compute is wrong.
    fn cause_if_all_hold(&mut self, walked: &Survey) -> Step<Option<Cause>> {
        let unprotected = self.rules.unprotected;
        if let Some(name) = self.of_whole_parts() {
            return Ok(Some(Cause::format(name, self.rules.part.unlisted)));
        } else if self.lies_in(&[Guard::Free]) {
            return Ok(Some(unprotected));
        } else if self.lies_in(&[Guard::Free, Guard::Encoded]) {
            let blame = if self.pages_stay_valid()? { Blame::Format } else { Blame::FormatIfDecodable };
            return Ok(Some(Cause { blame, ..unprotected }));
        }

        let is_verified = walked.ending == Ending::Whole
            && walked.guards.flaws.is_empty()
            && self.changed.iter().all(|range| walked.guards.first(Guard::Unverified, range).is_none());
        if self.rules.checks_everything {
            return Ok(is_verified.then_some(rules::STILL_VALID));
        }
        // The walkers pass over some marks and counts without reading them.
        let is_in_place = |mark: Range<u64>| walked.region(mark.start) == self.survey.region(mark.start);
        Ok(if self.changed_marks().any(is_in_place) {
            Some(rules::BROKEN_MAGIC)
        } else if self.changed.len() == 1 && self.lies_in(&[Guard::Stated]) {
            Some(rules::CONTRADICTION)
        } else {
            None
        })
    }

    /// Whether each change in place lies in bytes that have one of these guards.
    fn lies_in(&self, guards: &[Guard]) -> bool {
        !self.has_shifted
            && self
                .changed
                .iter()
                .all(|range| guards.iter().any(|&guard| self.survey.guards.covers(guard, range)))
    }

    /// The name of a change that loses, repeats or moves only parts that stand alone.
    fn of_whole_parts(&self) -> Option<&'static str> {
        let guards = &self.survey.guards;
        let stands_alone =
            |range: &Range<u64>| guards.has(Guard::Seam, range.start) && guards.has(Guard::Seam, range.end);
        let words = &self.rules.part;
        match &self.change {
            Change::Drop(range) if stands_alone(range) => Some(words.dropped),
            Change::Repeat(range) if stands_alone(range) => Some(words.repeated),
            Change::Swap(one, other) if stands_alone(one) && stands_alone(other) => Some(words.swapped),
            _ => None,
        }
    }

    /// Whether all changes lie in Parquet pages that we can decode, and that are still valid.
    fn pages_stay_valid(&mut self) -> Step<bool> {
        for range in &self.changed {
            let Some(page) = self.survey.guards.page_around(range) else { return Ok(false) };
            if !page.is_still_valid(&mut self.original, &mut self.damaged)? {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
