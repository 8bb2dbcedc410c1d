//! Draws the transfers that fail: first the landmarks of each kind in turn, and then any.

mod fault;
mod landmarks;
mod places;

use std::path::Path;

use scathe_damage::{Damage, Effect, Source, Spec};
use scathe_engine::{JobError, Result};
use scathe_evidence::audit::{Case, Lane};
use scathe_evidence::{EntryKind, Text};

pub use self::fault::chosen_transfer;
use self::fault::{needs_end_mark, no_end_mark, transfer};
use self::landmarks::landmarks;
use self::places::Places;
use super::drawn::{Drawing, PATIENCE};
use super::input::{FileRef, Layout, PlanInput};
use super::shares::{in_turns, is_bookkeeping, kinds_of_file};

/// About how many landmarks a file has. Further cases only move the same faults to other bytes.
const CASES_A_FILE: u64 = 80;
const CASES_A_FOLDER: u64 = 300;
const MOST_FILES: usize = 256;

/// The size of the default plan. It is small, since many clients wait a second or so before they try again.
pub fn usual_transfer_cases(target: &Path) -> u64 {
    if target.is_dir() { CASES_A_FOLDER } else { CASES_A_FILE }
}

/// Adds up to `cases` distinct cases.
pub fn draw<'a>(input: &'a PlanInput<'a>, cases: u64, drawing: &mut Drawing) -> Result<()> {
    let mut files = in_turns(&kinds_of_file(input, &mut drawing.rng));
    files.retain(|&file| !is_bookkeeping(file) && !input.content(file).is_empty());
    let fetched = |file: FileRef| {
        input.trial.map(|trial| trial.reads_of(file.map(|entry| &entry.path))).unwrap_or_default()
    };
    // A fault on a file that the client leaves alone cannot fire.
    if files.iter().any(|&file| !fetched(file).is_empty()) {
        files.retain(|&file| !fetched(file).is_empty());
    }
    let mut places = Vec::new();
    for file in files {
        places.extend(Places::of(&input.open(file)?)?.into_iter().flat_map(|all| all.within(&fetched(file))));
        if places.len() >= MOST_FILES {
            break;
        }
    }
    for file in &mut places {
        file.fetches = input.trial.map_or(1, |trial| trial.times_read(file.path.as_ref(), file.ends()[1]));
    }
    if places.iter().all(|file| file.stream.is_none())
        && drawing.kinds.iter().all(|kind| needs_end_mark(kind))
    {
        return Err(JobError::Usage(no_end_mark(drawing.kinds[0])));
    }

    // A few files get every landmark. A quarter of the plan is kept to give the others the first ones.
    let goal = drawing.list.len + cases;
    add_listings(input, drawing.list.len + cases / 4, drawing)?;
    let (walked, others) = places.split_at(places.len().min((cases / CASES_A_FILE).max(1) as usize));
    add_landmarks(walked, if others.is_empty() { goal } else { goal - cases / 4 }, drawing)?;
    add_landmarks(others, goal, drawing)?;

    let mut useless = 0;
    while drawing.list.len < goal && useless < PATIENCE {
        let Drawing { kinds, rng, .. } = drawing;
        let (Some(&kind), Some(file)) = (rng.pick(kinds), rng.pick(&places)) else { break };
        let is_new = match any(kind, file, drawing)? {
            Some(spec) => add(&spec, file.path.as_ref(), drawing)?,
            None => false,
        };
        useless = if is_new { 0 } else { useless + 1 };
    }
    Ok(())
}

/// Fails the pages that list the first and the last folder which the client asked for. They are in no file, so their
/// faults have no offset.
fn add_listings(input: &PlanInput, goal: u64, drawing: &mut Drawing) -> Result<()> {
    let (Layout::Folder(tree, matched), Some(trial)) = (&input.layout, input.trial) else { return Ok(()) };
    if matched.len() < tree.files().count() {
        return Ok(());
    }
    let below =
        tree.entries().iter().filter(|entry| entry.kind == EntryKind::Folder).map(|entry| Some(&entry.path));
    let listed: Vec<_> =
        [None].into_iter().chain(below).filter(|path| !trial.reads_of(*path).is_empty()).collect();
    for fault in ["error-status:status=503", "cut-body", "error-status:status=404"] {
        let spec = Spec::parse_any(fault)?;
        for path in listed.last().into_iter().chain(listed.first()) {
            if drawing.list.len < goal && drawing.kinds.iter().any(|kind| kind.name == spec.damage().name) {
                add(&spec, *path, drawing)?;
            }
        }
    }
    Ok(())
}

/// Takes the kinds and the files in turn, so that even a small plan has every kind.
fn add_landmarks(files: &[Places], goal: u64, drawing: &mut Drawing) -> Result<()> {
    let mut specs = Vec::new();
    for &kind in drawing.kinds {
        for file in files {
            specs.extend(
                landmarks(kind, file)?.into_iter().enumerate().map(|(turn, spec)| (turn, spec, file)),
            );
        }
    }
    specs.sort_by_key(|&(turn, ..)| turn);
    for (_, spec, file) in specs {
        if drawing.list.len < goal {
            add(&spec, file.path.as_ref(), drawing)?;
        }
    }
    Ok(())
}

/// Draws a fault that fires once, anywhere and in any of its ways.
fn any(kind: &'static Damage, file: &Places, drawing: &mut Drawing) -> Result<Option<Spec>> {
    let rng = &mut drawing.rng;
    let at = match &file.stream {
        Some(stream) if needs_end_mark(kind) => rng.pick(&stream.early_ends).copied(),
        None if needs_end_mark(kind) => None,
        _ => Some(file.any(rng)),
    };
    let Some(at) = at else { return Ok(None) };
    if at == 0 && kind.effect == Effect::BadResume {
        return Ok(None);
    }
    let mut spec = Spec::with(kind, [("at", at)])?;
    for parameter in kind.parameters.iter().filter(|key| {
        !["at", "times", "bytes", "method", "after", "cut", "cuts", "event", "first"].contains(&key.name)
    }) {
        spec.set(parameter.name, rng.within(0..=parameter.bounds().1))?;
    }
    if kind.effect != Effect::SplitBody
        && file.fetches > 1
        && let after @ 1.. = rng.within(0..=file.fetches.min(1000) - 1)
    {
        spec.set("after", after)?;
    }
    Ok(Some(spec))
}

/// Adds a case, unless the plan has it already.
fn add(spec: &Spec, file: Option<&Text>, drawing: &mut Drawing) -> Result<bool> {
    let case = Case { id: String::new(), lane: Lane::Aimed, file: file.cloned(), fault: transfer(spec)? };
    let is_new = drawing.seen.insert(&String::from_iter(case.specs()));
    if is_new {
        drawing.list.add(case)?;
    }
    Ok(is_new)
}
