//! Reports on the `durability` job.

mod calls;
mod cause;
mod export;
mod headline;
mod html;
mod issue;
mod records;
mod remedy;
mod results;
mod script;
mod text;
mod unknown;

use scathe_evidence::durability::{Call, Case, Control, Observation, Record, Spec, Summary};
use scathe_evidence::{Folder, Result, Text};

use crate::outcome::is_alike;

pub use export::export;
pub use records::{csv, jsonl};
pub use text::{replay_text, text};

/// A run's folder, with the parts of its plan that every report needs.
pub(crate) struct Durability<'a> {
    folder: &'a Folder,
    spec: Spec,
    record: Record,
}

/// A case with its observation.
#[derive(Clone)]
struct StateRow {
    case: Case,
    seen: Observation,
    /// After a failing call: whether the writer exited 0, and had acknowledged every item.
    claims_all: bool,
}

impl StateRow {
    /// The file whose call failed, if that is not the one which the case names.
    fn other_file(&self) -> Option<&Text> {
        self.seen.writer.as_ref()?.other_file.as_ref()
    }

    /// The call after which the writer was killed, on its way around the failed one.
    fn killed_after(&self) -> Option<&Call> {
        if self.is_killed_at_a_line() { None } else { self.seen.writer.as_ref()?.killed_after.as_ref() }
    }

    /// Whether it was killed at its first acknowledgement after the failed call.
    fn is_killed_at_a_line(&self) -> bool {
        self.seen.writer.as_ref().is_some_and(|writer| writer.is_killed_at_a_line())
    }

    /// What the writer left unsynced on that way, and a power cut then took.
    fn unsynced(&self) -> Option<&Text> {
        self.seen.writer.as_ref()?.unsynced.as_ref()
    }
}

impl<'a> Durability<'a> {
    pub fn open(folder: &'a Folder) -> Result<Self> {
        Ok(Self { folder, spec: folder.spec()?, record: Record::read(folder)? })
    }

    fn summary(&self) -> Result<Summary> {
        self.folder.summary()
    }

    fn first_control(&self) -> Result<Option<Control>> {
        let Some(&shard) = self.folder.shards()?.first() else { return Ok(None) };
        self.folder.shard_controls(shard)?.next().transpose()
    }

    /// Whether the first item is acknowledged before any of it is written, even when nothing fails.
    fn saves_late(&self) -> Result<bool> {
        let runs = self.first_control()?.map(|control| control.commits).unwrap_or_default();
        Ok(self.spec.has_items() && matches!(&runs[..], [old, first, ..] if is_alike(old, first)))
    }

    /// The rows in plan order.
    fn rows(&self) -> Result<impl Iterator<Item = Result<StateRow>>> {
        let mut observations = self.folder.observations::<Observation>()?;
        let exposed = self.folder.exposed_secrets();
        Ok(Spec::cases(self.folder)?.map(move |case| match (case?, observations.next().transpose()?) {
            (case, Some((_, mut seen)))
                if seen.id == case.id && case.at as usize <= self.record.calls_of(&case).len() =>
            {
                scathe_engine::report::stderr::mask(&mut seen.message, &exposed);
                Ok(self.row(case, seen))
            }
            _ => Err(scathe_engine::report::foreign_rows(self.folder)),
        }))
    }

    fn row(&self, case: Case, seen: Observation) -> StateRow {
        let claims_all = seen.writer.as_ref().is_some_and(|writer| writer.claims_all(&self.spec.commits));
        StateRow { case, seen, claims_all }
    }

    fn is_finding(&self, row: &StateRow) -> bool {
        self.spec.fail_on.contains(&row.seen.outcome)
    }
}
