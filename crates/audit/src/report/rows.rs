//! An audit's observations, each beside its case, one in memory at a time.

use std::rc::Rc;

use scathe_engine::report::stderr::{mask, masked, telling_line, without_usual};
use scathe_evidence::audit::{self, Case, Control, Observation, Regions, Spec};
use scathe_evidence::{At, Entry, Extent, Folder, Pack, Result, Shard, Text};

use super::contrast::{Baseline, Contrast, holds_foreign_bytes};
use crate::group::{Group, is_cut};
use crate::verdict;

/// What a row is called in place of a region when its edit starts after the file's last byte.
pub const PAST_THE_END: &str = "(past the end)";
/// And when its fault has no place among the file's bytes.
pub const THE_WHOLE_FILE: &str = "(the whole file)";
pub const THE_OUTPUT: &str = "(the output)";

/// A checker's complaints are short.
const MOST_UNPACKED: u64 = 64 << 10;

/// An audit's folder, with the parts of its plan that every report needs.
pub struct StoredAudit<'a> {
    pub folder: &'a Folder,
    pub spec: Spec,
    pub regions: Regions,
    pub baseline: Baseline,
    /// The secrets in an old plan.
    exposed: Vec<Text>,
}

/// One case under one guard.
#[derive(Clone)]
pub struct CaseRow {
    pub case: Rc<Case>,
    pub seen: Observation,
    pub shard: Shard,
    /// Whether the damage cuts the file short, which says nothing about the byte at which it starts.
    pub cut: bool,
}

impl<'a> StoredAudit<'a> {
    pub fn open(folder: &'a Folder) -> Result<Self> {
        let spec = folder.spec()?;
        let regions = Regions::read(folder)?;
        let name = audit::baseline_name(folder);
        let baseline = Baseline::new(Extent::of(folder.file(name)?).at(folder.path().join(name))?);
        Ok(Self { folder, spec, regions, baseline, exposed: folder.exposed_secrets() })
    }

    /// Such as `rows.gz, read by gzip -dc {}`.
    pub fn title(&self) -> String {
        let target = scathe_engine::report::escape::line(self.spec.target.as_bytes());
        format!("{target}, read by {}", scathe_engine::report::escape::line(self.spec.reader.command_line()))
    }

    /// The rows in plan order. A row that is missing, extra or out of place is an error.
    pub fn rows(&self) -> Result<impl Iterator<Item = Result<CaseRow>>> {
        let mut cases = self.spec.cases(self.folder, &self.regions)?;
        let mut observations = self.folder.observations::<Observation>()?;
        let mut case = None;
        let mut guards = [].iter();
        let mut next = move || {
            if guards.len() == 0 {
                case = cases.next().transpose()?.map(Rc::new);
                guards = self.spec.guards.iter();
            }
            match (&case, observations.next().transpose()?) {
                (None, None) => Ok(None),
                (Some(case), Some((shard, mut seen)))
                    if seen.id == case.id && guards.next() == Some(&seen.guard) =>
                {
                    // It may name one of the other readers.
                    if let Some(cause) = &mut seen.cause {
                        mask(&mut cause.name, &self.exposed);
                        mask(&mut cause.remedy, &self.exposed);
                    }
                    Ok(Some(CaseRow { case: case.clone(), seen, shard, cut: is_cut(case, &self.regions) }))
                }
                _ => Err(scathe_engine::report::foreign_rows(self.folder)),
            }
        };
        Ok(std::iter::from_fn(move || next().transpose()))
    }

    /// The name of the region in which a row's first edit starts.
    pub fn region(&self, row: &CaseRow) -> Option<&str> {
        self.regions.name_in(row.case.file.as_ref(), row.seen.offset?)
    }

    /// Like [`Self::region`], with a name for a fault that lies in none.
    pub fn place(&self, row: &CaseRow) -> &str {
        match (row.case.call(), row.seen.offset) {
            (Some(call), _) if call.is_of_output() => THE_OUTPUT,
            (_, None) => THE_WHOLE_FILE,
            _ => self.region(row).unwrap_or(PAST_THE_END),
        }
    }

    /// In a folder: the file that a row is about.
    pub fn entry(&self, row: &CaseRow) -> Option<&Entry> {
        self.regions.tree()?.find(row.case.file.as_ref()?.as_path())
    }

    pub fn is_finding(&self, row: &CaseRow) -> bool {
        verdict::is_finding(&self.spec, &row.seen)
    }

    /// What a row has in common with the findings that probably share its cause.
    pub fn group(&self, row: &CaseRow) -> Group<'_> {
        Group::of(&row.case, &row.seen, &self.regions)
    }

    /// How a row's output differs from the right one, if it does.
    pub fn contrast(&self, row: &CaseRow) -> Result<Option<Contrast>> {
        Contrast::of(&row.case, &row.seen, &self.baseline).at(self.folder.path())
    }

    /// The start of what a row's last program wrote to stderr, if that was kept and may be quoted.
    pub fn stderr(&self, row: &CaseRow) -> Result<Vec<u8>> {
        if holds_foreign_bytes(&row.case) {
            return Ok(Vec::new());
        }
        Ok(masked(self.stored_stderr(row)?, &self.exposed))
    }

    /// The line of that which says most, and which the undamaged file does not give.
    pub fn complaint(&self, row: &CaseRow, width: usize) -> Result<Option<String>> {
        let usual = self.folder.controls::<Control>()?.next().transpose()?.and_then(|control| control.said);
        Ok(telling_line(
            &without_usual(&self.stderr(row)?, &usual.map(|said| said.0).unwrap_or_default()),
            width,
        ))
    }

    /// The last lines of the server's log, as escaped text.
    pub fn server_log(&self, row: &CaseRow) -> Vec<String> {
        if holds_foreign_bytes(&row.case) {
            Vec::new()
        } else {
            scathe_engine::server::last_lines(&row.seen.server_log, 3)
        }
    }

    fn stored_stderr(&self, row: &CaseRow) -> Result<Vec<u8>> {
        let kept = if row.seen.decoder.is_some() { "decoder-stderr" } else { "stderr" };
        let kept = audit::kept_name(&row.case.id, kept);
        match row.seen.compared().and_then(|run| run.stderr.blob) {
            Some(offset) => Pack::open(self.folder, row.shard)?.read(offset),
            None if row.seen.reader.is_some() && self.folder.has(&kept) => {
                Extent::of(self.folder.file(&kept)?).and_then(|file| file.read(0, 64 << 10)).at(kept)
            }
            None => Ok(Vec::new()),
        }
    }

    /// The start of what a row's reader printed, if that was kept and is short.
    pub fn printed(&self, row: &CaseRow, most: u64) -> Result<Vec<u8>> {
        let mut printed = Vec::new();
        let Some(run) = row.seen.reader.as_ref().filter(|run| run.output.bytes <= MOST_UNPACKED) else {
            return Ok(printed);
        };
        let kept = audit::kept_name(&row.case.id, "output");
        if let Some(offset) = run.output.blob {
            Pack::open(self.folder, row.shard)?.copy_to(
                offset,
                Some(&self.baseline.content),
                &mut printed,
            )?;
        } else if self.spec.keep == audit::Keep::All {
            printed = Extent::of(self.folder.file(&kept)?).and_then(|file| file.read(0, most)).at(kept)?;
        }
        printed.truncate(most as usize);
        Ok(printed)
    }

    /// The command that runs a row's case again.
    pub fn replay_command(&self, row: &CaseRow) -> String {
        let command = scathe_engine::report::commands::replay(self.folder, &row.case.id);
        // The command cannot start a function of another program, but it can save the file for one.
        let save = if self.spec.in_process { " --out damaged" } else { "" };
        scathe_engine::report::escape::line(command + save)
    }
}

/// A case's damages, as `--damage` takes them, with a space between those of a chain.
pub fn spec_of(case: &Case) -> String {
    case.specs().collect::<Vec<_>>().join(" ")
}
