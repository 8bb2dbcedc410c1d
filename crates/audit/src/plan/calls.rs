//! Draws the calls that fail: first at the ends of the input and of the output, and then anywhere.

use std::collections::HashMap;

use scathe_damage::{Damage, Effect, Rng, Source, Spec};
use scathe_engine::Result;
use scathe_evidence::{EntryKind, OutputCall};

use super::chosen::special_case;
use super::drawn::{Drawing, PATIENCE};
use super::input::{FileInput, FileRef, Layout, PlanInput};
use super::shares::{in_turns, is_bookkeeping, kinds_of_file};

/// Reads that start within one sector fail alike.
const SECTOR: u64 = 512;
/// The files of a folder whose reads fail.
const MOST_FILES: usize = 64;
/// The folders that have all of their landmarks.
const MOST_FOLDERS: usize = 5;
/// How many passes over a file have a read fail.
const MOST_PASSES: u64 = 4;
/// How many calls of one kind may be chosen.
const MOST_CALLS: u64 = 100_000;
/// The ways of a fault: it strikes from then on, or once.
const ALWAYS: u64 = 0;
const ONCE: u64 = 1;

/// Adds up to `cases` distinct cases.
pub fn draw<'a>(input: &'a PlanInput<'a>, cases: u64, drawing: &mut Drawing) -> Result<()> {
    let mut files = in_turns(&kinds_of_file(input, &mut drawing.rng));
    files.retain(|&file| !is_bookkeeping(file) && !input.content(file).is_empty());
    files.truncate(MOST_FILES);
    let folders = folders_around(input, &files);
    let mut opened = Vec::new();
    for file in files {
        let places = Places::of(&input.open(file)?);
        if !places.0.is_empty() {
            opened.push((file, places));
        }
    }
    let mut adder = Adder { input, goal: drawing.list.len + cases, drawing };
    adder.landmarks(&opened, &folders, cases)?;
    adder.later_calls(&opened)?;

    let mut useless = 0;
    while adder.drawing.list.len < adder.goal && useless < PATIENCE {
        let Drawing { kinds, rng, .. } = adder.drawing;
        let Some(&fault) = rng.pick(kinds) else { break };
        let is_new = match (fault.effect, rng.pick(&opened)) {
            (Effect::WriteError, _) => {
                let percent = rng.within(1..=99);
                adder.add_variant(fault, None, &[("percent", percent)])?
            }
            (Effect::ReadError | Effect::OpenError | Effect::StatError, _)
                if !folders.is_empty() && rng.below(4) == 0 =>
            {
                let folder = folders[rng.below(folders.len() as u64) as usize];
                adder.add_variant(fault, folder, &[])?
            }
            (Effect::ReadError | Effect::ShortRead, Some((file, places))) => {
                let at = places.any(rng);
                adder.add_variant(fault, *file, &[("at", at)])?
            }
            (Effect::OpenError | Effect::StatError, Some((file, _))) => {
                adder.add_variant(fault, *file, &[])?
            }
            _ => false,
        };
        useless = if is_new { 0 } else { useless + 1 };
    }
    Ok(())
}

/// Returns the folders that may fail: the top, those on the way to each of `files` in turn, and then the others.
fn folders_around<'a>(input: &PlanInput<'a>, files: &[FileRef<'a>]) -> Vec<FileRef<'a>> {
    let Layout::Folder(tree, chosen) = &input.layout else { return Vec::new() };
    let mut ranks = HashMap::new();
    for (rank, file) in files.iter().flatten().enumerate() {
        for folder in file.path.as_path().ancestors() {
            ranks.entry(folder).or_insert(rank);
        }
    }
    let mut inner: Vec<_> = chosen.iter().copied().filter(|entry| entry.kind == EntryKind::Folder).collect();
    inner.sort_by_cached_key(|folder| ranks.get(folder.path.as_path()).unwrap_or(&usize::MAX));

    let top = (chosen.len() == tree.entries().len()).then_some(None);
    top.into_iter().chain(inner.into_iter().map(Some)).collect()
}

/// Returns the damage that fails a call, with the value that chooses it.
fn damage_of(call: OutputCall) -> (Effect, Option<(&'static str, u64)>) {
    match call {
        OutputCall::Create => (Effect::OpenError, Some(("of", 1))),
        OutputCall::Rename => (Effect::RenameError, None),
        OutputCall::Length => (Effect::ChangeError, Some(("of", 0))),
        OutputCall::Folder => (Effect::ChangeError, Some(("of", 1))),
        OutputCall::Symlink => (Effect::ChangeError, Some(("of", 2))),
        OutputCall::Reread => (Effect::RereadError, None),
        OutputCall::Close => (Effect::CloseError, None),
        OutputCall::Sync => (Effect::SyncError, None),
    }
}

/// The stretches of a file at which reads may fail.
struct Places(Vec<std::ops::Range<u64>>);

impl Places {
    fn of(file: &FileInput) -> Self {
        Self(file.wanted_ranges().collect())
    }

    fn ends(&self) -> [u64; 3] {
        let first = self.0.first().map_or(0, |range| range.start);
        let last = self.0.last().map_or(0, |range| range.end - 1);
        let middle = self.0.iter().find(|range| range.end > first.midpoint(last));
        [first, last, middle.map_or(first, |range| range.start.max(first.midpoint(last)))]
    }

    /// Draws an offset. Half of the time each stretch is as likely, and otherwise each byte.
    fn any(&self, rng: &mut Rng) -> u64 {
        let [first, last, _] = self.ends();
        let byte = rng.within(first..=last);
        let index = match rng.below(2) {
            0 => rng.below(self.0.len() as u64) as usize,
            _ => self.0.partition_point(|range| range.end <= byte),
        };
        let range = &self.0[index];
        (rng.within(range.start..=range.end - 1) / SECTOR * SECTOR).max(range.start)
    }
}

struct Adder<'a, 'drawing, 'kinds, 'list> {
    input: &'a PlanInput<'a>,
    drawing: &'drawing mut Drawing<'kinds, 'list>,
    goal: u64,
}

impl<'a> Adder<'a, '_, '_, '_> {
    fn landmarks(
        &mut self,
        files: &[(FileRef<'a>, Places)],
        folders: &[FileRef<'a>],
        cases: u64,
    ) -> Result<()> {
        self.add_both(Effect::WriteError, None, &[("at", 0)])?;
        self.add_both(Effect::WriteError, None, &[("missing", 1)])?;
        // A reader may refuse an empty folder, and still take a part of a listing for the whole.
        for &folder in folders.iter().take(cases.div_ceil(12) as usize) {
            let has_several = self.input.names_in(folder) > Some(1);
            self.add_both(Effect::ReadError, folder, &[("at", has_several.into())])?;
        }
        // Each kind has its turn early, so that a small plan leaves none out.
        if let Some((file, places)) = files.first() {
            let [at, ..] = places.ends();
            self.add_both(Effect::ReadError, *file, &[("at", at)])?;
            self.add_both(Effect::ShortRead, *file, &[("at", at)])?;
            self.add_both(Effect::OpenError, *file, &[])?;
            self.add_both(Effect::StatError, *file, &[])?;
        }
        self.add_both(Effect::CloseError, None, &[])?;
        self.add_both(Effect::SyncError, None, &[])?;
        self.add_both(Effect::RenameError, None, &[])?;
        for call in [OutputCall::Length, OutputCall::Folder, OutputCall::Symlink, OutputCall::Reread] {
            // Few programs make these calls, and a small plan has no room to spare.
            let is_made = self.input.trial.is_none_or(|trial| trial.calls.contains_key(&call));
            if is_made || self.drawing.kinds.len() == 1 {
                let (effect, of) = damage_of(call);
                self.add_both(effect, None, of.as_slice())?;
            }
        }
        // So has each file, since the first may be one that holds nothing of the output.
        if let Some(read_error) = self.fault(Effect::ReadError) {
            for (file, places) in files.iter().take(cases as usize / 4).skip(1) {
                let [_, _, middle] = places.ends();
                self.add(read_error, *file, &[("at", middle)], ALWAYS)?;
            }
        }
        // Each file has 16 landmarks, and together they may take half of the plan.
        let files = &files[..files.len().min((cases as usize / 32).max(1))];
        for (file, places) in files {
            for at in places.ends() {
                self.add_both(Effect::ReadError, *file, &[("at", at)])?;
                self.add_both(Effect::ShortRead, *file, &[("at", at)])?;
            }
            self.add_both(Effect::OpenError, *file, &[])?;
        }
        self.add_both(Effect::OpenError, None, &[("of", 1)])?;
        for (file, _) in files {
            self.add_both(Effect::StatError, *file, &[])?;
        }
        // A walk through a folder often passes over one that it cannot list.
        for &folder in folders.iter().take(MOST_FOLDERS) {
            self.add_both(Effect::OpenError, folder, &[])?;
            self.add_both(Effect::ReadError, folder, &[("at", 0)])?;
            self.add_both(Effect::StatError, folder, &[])?;
        }
        // Where the usual buffers end.
        for at in [1, 4096, 8192, 65536] {
            self.add_both(Effect::WriteError, None, &[("at", at)])?;
        }
        Ok(())
    }

    /// A program may check one call and not the next like it. These take at most half of the room that is left.
    fn later_calls(&mut self, files: &[(FileRef<'a>, Places)]) -> Result<()> {
        let Some(trial) = self.input.trial else { return Ok(()) };
        let mut kinds: Vec<Vec<_>> = Vec::new();
        for (call, &count) in &trial.calls {
            let (effect, of) = damage_of(*call);
            let values = |after| Vec::from_iter(of.into_iter().chain([("after", after)]));
            kinds.push((1..count.min(MOST_CALLS)).map(|after| (effect, None, values(after))).collect());
        }
        kinds.push(
            trial
                .file_starts
                .iter()
                .skip(1)
                .map(|&at| (Effect::WriteError, None, vec![("at", at)]))
                .collect(),
        );
        let mut reads = Vec::new();
        for (file, at) in files.iter().flat_map(|(file, places)| places.ends().map(|at| (*file, at))) {
            let passes = trial.times_read(file.map(|entry| &entry.path), at).min(MOST_PASSES);
            reads.extend(
                (1..passes).map(|after| (Effect::ReadError, file, vec![("at", at), ("after", after)])),
            );
        }
        kinds.push(reads);

        // The kinds take turns. Each begins with its last call, which often writes an index.
        let goal = self.drawing.list.len.midpoint(self.goal + 1);
        let mut is_first = true;
        while self.drawing.list.len < goal && kinds.iter().any(|calls| !calls.is_empty()) {
            for calls in kinds.iter_mut().filter(|calls| !calls.is_empty()) {
                let len = calls.len() as u64;
                let index = if is_first { len - 1 } else { self.drawing.rng.below(len) };
                let (effect, file, values) = calls.swap_remove(index as usize);
                if let Some(fault) = self.fault(effect) {
                    self.add(fault, file, &values, ONCE)?;
                }
            }
            is_first = false;
        }
        Ok(())
    }

    fn fault(&self, effect: Effect) -> Option<&'static Damage> {
        self.drawing.kinds.iter().copied().find(|fault| fault.effect == effect)
    }

    /// Adds a fault in each of its ways, such as once and always.
    fn add_both(&mut self, effect: Effect, file: FileRef<'a>, values: &[(&str, u64)]) -> Result<()> {
        let Some(fault) = self.fault(effect) else { return Ok(()) };
        (0..2).try_for_each(|way| self.add(fault, file, values, way).map(drop))
    }

    fn add_variant(
        &mut self,
        fault: &'static Damage,
        file: FileRef<'a>,
        values: &[(&str, u64)],
    ) -> Result<bool> {
        let way = self.drawing.rng.below(2);
        self.add(fault, file, values, way)
    }

    /// A fault's last parameter chooses its way, unless that counts calls.
    fn add(
        &mut self,
        fault: &'static Damage,
        file: FileRef<'a>,
        values: &[(&str, u64)],
        way: u64,
    ) -> Result<bool> {
        let way = fault
            .parameters
            .last()
            .map(|parameter| (parameter.name, way))
            .filter(|(name, _)| *name != "after");
        let spec = Spec::with(fault, values.iter().copied().chain(way))?;
        let case = special_case(self.input, &spec, file, None, &mut self.drawing.rng)?;
        let is_wanted =
            self.drawing.list.len < self.goal && self.drawing.seen.insert(&String::from_iter(case.specs()));
        if is_wanted {
            self.drawing.list.add(case)?;
        }
        Ok(is_wanted)
    }
}
