//! The bytes of a file at which a transfer is worth failing.

use std::ops::Range;

use scathe_damage::{DamageError, Rng, Source};
use scathe_engine::Result;
use scathe_evidence::Text;
use scathe_maps::{ANSWER, END_MARK, Provider};

use crate::plan::input::FileInput;

/// How much is searched for places to split, at the start, in the middle and at the end.
const SEARCHED: u64 = 256 << 10;
/// The most stretches and events that are remembered of one file.
const MOST_REMEMBERED: usize = 4096;

pub struct Places {
    pub path: Option<Text>,
    /// The stretches that may have a fault. There is at least one.
    wanted: Vec<Range<u64>>,
    /// Where a client that takes each piece for a whole goes wrong, the most telling first.
    pub splits: Vec<u64>,
    pub stream: Option<Stream>,
    /// Whether these are the bytes of one request for a range.
    pub is_range: bool,
    /// How many requests of a clean run ask for their middle.
    pub fetches: u64,
}

/// A stream with an end mark.
pub struct Stream {
    /// Where the event with the mark begins.
    pub mark: u64,
    /// The starts of the events at which an end loses some of the answer.
    pub early_ends: Vec<u64>,
    /// Those of them that follow a part of the answer and one more event, which may look like the end.
    pub seeming_ends: Vec<u64>,
    pub has_failure_event: bool,
}

/// What a split can fall inside of.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Inside {
    /// With the number of the character's bytes that come before the split.
    Character(usize),
    /// Between CR and LF.
    LineEnd,
    /// Between the two line ends that close an event.
    EventEnd,
    /// After a line's first two bytes, as in the word `data`.
    LineStart,
    /// Between a line and its end.
    Line,
}

impl Places {
    /// Returns `None` if none of the file may have a fault.
    pub fn of(file: &FileInput) -> Result<Option<Self>> {
        let mut wanted: Vec<Range<u64>> = Vec::new();
        for range in file.wanted_ranges() {
            match wanted.last_mut() {
                Some(last) if last.end == range.start => last.end = range.end,
                _ => wanted.push(range),
            }
        }
        if wanted.is_empty() {
            return Ok(None);
        }
        Ok(Some(Self {
            path: file.path.clone(),
            wanted: thinned(wanted),
            splits: splits(file)?,
            stream: Stream::of(file),
            is_range: false,
            fetches: 1,
        }))
    }

    /// Narrows them to what a client `fetched`, unless that is all. The longest range comes first, and then those at
    /// the two ends, since other code often reads a header or a footer.
    pub fn within(self, fetched: &[Range<u64>]) -> Vec<Self> {
        let [first, _, last] = self.ends();
        let unbroken =
            fetched.iter().fold(first, |end, next| if next.start <= end { end.max(next.end) } else { end });
        let longest = fetched.iter().max_by_key(|range| range.end - range.start);
        let mut ranges: Vec<_> = longest.into_iter().collect();
        for range in fetched.first().into_iter().chain(fetched.last()) {
            if !ranges.contains(&range) {
                ranges.push(range);
            }
        }
        let parts: Vec<_> = ranges.into_iter().filter_map(|range| self.part(range)).collect();
        if unbroken > last || parts.is_empty() { vec![self] } else { parts }
    }

    fn part(&self, range: &Range<u64>) -> Option<Self> {
        let inside =
            self.wanted.iter().map(|wanted| wanted.start.max(range.start)..wanted.end.min(range.end));
        let wanted: Vec<_> = inside.filter(|wanted| !wanted.is_empty()).collect();
        let splits = self.splits.iter().copied().filter(|at| range.contains(at)).collect();
        (!wanted.is_empty()).then(|| Self {
            path: self.path.clone(),
            wanted,
            splits,
            stream: None,
            is_range: true,
            fetches: 1,
        })
    }

    /// The first byte, one in the middle, and the last.
    pub fn ends(&self) -> [u64; 3] {
        let first = self.wanted.first().map_or(0, |range| range.start);
        let last = self.wanted.last().map_or(0, |range| range.end - 1);
        let mut middle = (first + last).div_ceil(2);
        // Half of a stream can hold all of its answer, and then a cut there loses nothing.
        if let Some(stream) = &self.stream
            && let Some(&event) = stream.early_ends.get(stream.early_ends.len() / 2)
        {
            middle = event;
        }
        let around = self.wanted.iter().find(|range| range.end > middle);
        [first, around.map_or(first, |range| range.start.max(middle)), last]
    }

    pub fn any(&self, rng: &mut Rng) -> u64 {
        let range = rng.pick(&self.wanted).cloned().unwrap_or(0..1);
        rng.within(range.start..=range.end - 1)
    }
}

impl Stream {
    pub fn of(file: &FileInput) -> Option<Self> {
        let provider = Provider::of_format(file.map.format)?;
        let regions = &file.map.regions;
        let mark = regions.iter().find(|region| region.name == END_MARK)?.start;
        let last = regions
            .iter()
            .rfind(|region| region.name == ANSWER)
            .map_or(mark, |region| region.start.min(mark));
        let starts = file.map.units.iter().map(|unit| unit.start).take_while(|&start| start <= last);
        let starts: Vec<_> = starts.collect();
        let answers: Vec<_> =
            regions.iter().filter(|region| region.name == ANSWER).map(|region| region.start).collect();
        let has_answer = |start: u64, end: u64| {
            answers.get(answers.partition_point(|&at| at < start)).is_some_and(|&at| at < end)
        };
        let seeming_ends =
            starts.windows(3).filter(|at| has_answer(at[0], at[1]) && !has_answer(at[1], at[2]));
        let is_wanted = |start: &u64| file.wants(&(*start..start + 1));
        Some(Self {
            mark,
            seeming_ends: seeming_ends.map(|at| at[2]).filter(is_wanted).take(3).collect(),
            early_ends: thinned(starts.into_iter().filter(is_wanted).collect()),
            has_failure_event: provider.failure_event().is_some(),
        })
    }
}

fn thinned<T>(all: Vec<T>) -> Vec<T> {
    let step = all.len().div_ceil(MOST_REMEMBERED).max(1);
    all.into_iter().step_by(step).collect()
}

/// Finds the first and the last split of each sort. In a model's reply, those in the answer's events come first.
fn splits(file: &FileInput) -> Result<Vec<u64>> {
    let len = file.content.len();
    let answers = || file.map.regions.iter().filter(|region| region.name == ANSWER);
    let from = answers().next().map_or(0, |region| region.start);
    let to = answers().next_back().map_or(len, |region| region.end);
    let mut found: Vec<(Inside, [u64; 2])> = Vec::new();
    let mut searched_to = from;
    for start in [from, from.midpoint(to), to.saturating_sub(SEARCHED)] {
        let start = start.max(searched_to);
        searched_to = to.min(start + SEARCHED).max(start);
        let mut bytes = vec![0; (searched_to - start) as usize];
        file.content.read_at(start, &mut bytes).map_err(DamageError::Io)?;
        for at in 1..bytes.len() {
            let Some(inside) = inside(&bytes, at) else { continue };
            let at = start + at as u64;
            match found.iter_mut().find(|(known, _)| *known == inside) {
                _ if !file.plan.wanted.is_empty() && !file.wants(&(at..at + 1)) => {}
                Some((_, [_, last])) => *last = at,
                None => found.push((inside, [at, at])),
            }
        }
    }
    found.sort_unstable();
    let mut splits: Vec<_> = found.iter().map(|(_, [first, _])| *first).collect();
    let inside_answer = answers().map(|region| region.start.midpoint(region.end));
    splits.extend(inside_answer.filter(|&at| file.wants(&(at..at + 1))).take(1));
    splits.extend(found.iter().map(|(_, [_, last])| *last));
    Ok(splits)
}

/// What a split before the byte `at` falls inside of.
fn inside(bytes: &[u8], at: usize) -> Option<Inside> {
    match (&bytes[..at], bytes[at]) {
        (before, 0x80..=0xBF) => {
            let begun = before.iter().rev().take(3).position(|&byte| byte >= 0xC0)? + 1;
            let character =
                bytes[at - begun..bytes.len().min(at + 3)].utf8_chunks().next()?.valid().chars().next()?;
            (character.len_utf8() > begun).then_some(Inside::Character(begun))
        }
        ([.., b'\r'], b'\n') => Some(Inside::LineEnd),
        ([.., b'\n'], b'\r' | b'\n') => Some(Inside::EventEnd),
        (_, b'\r' | b'\n') => Some(Inside::Line),
        ([.., b'\n', first, _], _) if !b"\r\n".contains(first) => Some(Inside::LineStart),
        _ => None,
    }
}
