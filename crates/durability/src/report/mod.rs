//! Reports on the `durability` job.

mod calls;
mod cause;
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

pub use records::{csv, export, jsonl};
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
}

impl StateRow {
    /// The file whose call failed, if that is not the one which the case names.
    fn other_file(&self) -> Option<&Text> {
        self.seen.writer.as_ref()?.other_file.as_ref()
    }

    /// The call after which the writer was killed, on its way around the failed one.
    fn killed_after(&self) -> Option<&Call> {
        self.seen.writer.as_ref()?.killed_after.as_ref()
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

    /// The rows in plan order.
    fn rows(&self) -> Result<impl Iterator<Item = Result<StateRow>>> {
        let mut observations = self.folder.observations::<Observation>()?;
        let exposed = self.folder.exposed_secrets();
        Ok(Spec::cases(self.folder)?.map(move |case| match (case?, observations.next().transpose()?) {
            (case, Some((_, mut seen)))
                if seen.id == case.id && case.at as usize <= self.record.calls_of(&case).len() =>
            {
                scathe_engine::report::stderr::mask(&mut seen.message, &exposed);
                Ok(StateRow { case, seen })
            }
            _ => Err(scathe_engine::report::foreign_rows(self.folder)),
        }))
    }

    fn is_finding(&self, row: &StateRow) -> bool {
        self.spec.fail_on.contains(&row.seen.outcome)
    }
}
