//! Shares a folder's cases among its kinds of file.

use std::collections::BTreeMap;

use scathe_damage::{Rng, Source};
use scathe_engine::Result;
use scathe_evidence::Entry;

use super::drawn::{self, Drawing, LEAST_FOR_UNIFORM, Planner};
use super::input::{FileRef, PlanInput};
use super::offsets;

/// The files of a kind whose whole structure is walked. Its other files get cases at random.
const WALKED_FILES: usize = 2;
/// What a kind that holds data weighs, beside the bookkeeping.
const DATA_WEIGHT: u64 = 4;

/// Each kind's files, the most telling first: the smallest, the largest, the first, the last, and then any.
pub fn kinds_of_file<'a>(input: &PlanInput<'a>, rng: &mut Rng) -> Vec<Vec<FileRef<'a>>> {
    let mut kinds = BTreeMap::<_, Vec<_>>::new();
    for file in input.files() {
        kinds.entry(file.map(|entry| (is_bookkeeping(file), &entry.group))).or_default().push(file);
    }
    let mut kinds: Vec<_> = kinds.into_values().collect();
    for files in &mut kinds {
        let by_size = |index: &usize| input.content(files[*index]).len();
        let indices = || 0..files.len();
        let telling =
            [indices().min_by_key(by_size), indices().max_by_key(by_size), Some(0), indices().last()];
        let mut ranks: Vec<_> = indices().map(|_| 4 + rng.below(u32::MAX.into())).collect();
        for (rank, index) in (0..).zip(telling.into_iter().flatten()) {
            ranks[index] = ranks[index].min(rank);
        }
        let mut ranked: Vec<_> = ranks.into_iter().zip(files.iter().copied()).collect();
        ranked.sort_by_key(|&(rank, _)| rank);
        *files = ranked.into_iter().map(|(_, file)| file).collect();
    }
    kinds
}

/// One file of each kind, then another of each, and so on.
pub fn in_turns<'a>(kinds: &[Vec<FileRef<'a>>]) -> Vec<FileRef<'a>> {
    let mut turns: Vec<_> = kinds.iter().flat_map(|files| files.iter().copied().enumerate()).collect();
    turns.sort_by_key(|&(turn, _)| turn);
    turns.into_iter().map(|(_, file)| file).collect()
}

pub fn is_bookkeeping(file: FileRef) -> bool {
    file.is_some_and(|entry| entry.format == Entry::BOOKKEEPING)
}

/// Adds up to `cases` that damage bytes.
pub fn draw<'a>(input: &'a PlanInput<'a>, cases: u64, drawing: &mut Drawing) -> Result<()> {
    let goal = drawing.list.len + cases;
    // The cases that whole files took count too, so that a folder has a rate wherever a file has one.
    if goal >= LEAST_FOR_UNIFORM && input.wanted.is_empty() {
        add_uniform(input, cases / 5, drawing)?;
    }
    let mut kinds = kinds_of_file(input, &mut drawing.rng);
    for files in &mut kinds {
        retain_damageable(input, files)?;
    }
    kinds.retain(|files| !files.is_empty());
    // An index is small and often counts as bookkeeping, so its own share would seldom reach its offsets.
    offsets::draw(input, &in_turns(&kinds), cases / 20, drawing)?;
    // What a small kind cannot use goes to the larger ones after it.
    kinds.sort_by_cached_key(|files| files.iter().map(|&file| input.content(file).len()).sum::<u64>());
    let weight = |files: &Vec<FileRef>| if is_bookkeeping(files[0]) { 1 } else { DATA_WEIGHT };
    let mut weight_left: u64 = kinds.iter().map(weight).sum();
    for files in &kinds {
        let share = ((goal - drawing.list.len) * weight(files)).div_ceil(weight_left);
        weight_left -= weight(files);
        draw_kind(input, files, share, drawing)?;
    }
    Ok(())
}

fn retain_damageable<'a>(input: &'a PlanInput<'a>, files: &mut Vec<FileRef<'a>>) -> Result<()> {
    for file in std::mem::take(files) {
        let is_wanted = input.wanted.is_empty() || input.open(file)?.wanted_regions().next().is_some();
        if is_wanted && !input.content(file).is_empty() {
            files.push(file);
        }
    }
    Ok(())
}

fn draw_kind<'a>(
    input: &'a PlanInput<'a>,
    files: &[FileRef<'a>],
    share: u64,
    drawing: &mut Drawing,
) -> Result<()> {
    let goal = drawing.list.len + share;
    let (walked, others) = files.split_at(files.len().min(WALKED_FILES));
    let walked_goal = if others.is_empty() { goal } else { goal - share / 2 };
    for (left, &file) in (1..=walked.len() as u64).rev().zip(walked) {
        let cases = (walked_goal - drawing.list.len).div_ceil(left);
        drawn::draw(&input.open(file)?, cases, drawing)?;
    }
    let others = &others[..others.len().min((goal - drawing.list.len) as usize)];
    for (left, &file) in (1..=others.len() as u64).rev().zip(others) {
        let cases = (goal - drawing.list.len).div_ceil(left);
        Planner::new(&input.open(file)?, drawing).add_any(cases)?;
    }
    Ok(())
}

/// Flips at positions that are uniform over all of the files' bytes.
fn add_uniform<'a>(input: &'a PlanInput<'a>, cases: u64, drawing: &mut Drawing) -> Result<()> {
    let files = input.files();
    let mut bytes = 0;
    let mut ends = Vec::new();
    for &file in &files {
        bytes += input.content(file).len();
        ends.push(bytes);
    }
    if bytes == 0 {
        return Ok(());
    }

    let mut counts = BTreeMap::<_, u64>::new();
    for _ in 0..cases {
        let position = drawing.rng.below(bytes);
        *counts.entry(ends.partition_point(|&end| end <= position)).or_default() += 1;
    }
    counts
        .into_iter()
        .try_for_each(|(index, count)| Planner::new(&input.open(files[index])?, drawing).add_uniform(count))
}
