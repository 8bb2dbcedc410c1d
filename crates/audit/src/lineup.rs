//! The programs of an audit, each with its own runner: the reader, the decoder, and the other readers.

use scathe_damage::Noise;
use scathe_engine::Result;
use scathe_evidence::{Extent, Limits, Note, Tree};
use scathe_process::{Executor, Subject, SubjectFile, SubjectFolder};

use crate::damaged::Placed;
use crate::diagnosis::{require_same, require_success};
use crate::frozen::Audit;
use crate::outcome::succeeded;
use crate::reference::Reference;
use crate::runner::{Habits, Ran, Runner};

/// One thread's runners, each with a scratch folder of its own.
pub struct Lineup<'a> {
    pub audit: &'a Audit<'a>,
    pub reader: Runner<'a>,
    pub decoder: Option<Runner<'a>>,
    /// The other readers.
    pub against: Vec<Runner<'a>>,
}

/// What a lineup is started with.
#[derive(Clone)]
pub struct Settings {
    pub limits: Limits,
    /// Whether the reader and the decoder may run in forks of a snapshot.
    pub snapshots: bool,
    pub reader: Habits,
    pub decoder: Habits,
    pub against: Vec<Habits>,
}

/// What the reader and the decoder did with one subject.
pub struct Runs {
    pub reader: Ran,
    pub decoder: Option<Ran>,
}

/// What a warm worker does with the undamaged file, after some cases.
#[derive(PartialEq)]
pub enum Health {
    Sound,
    OutOfMemory,
    Failed,
    WrongOutput,
}

impl<'a> Lineup<'a> {
    pub fn start(audit: &'a Audit, settings: &Settings) -> Result<Self> {
        let start = |program, is_reader, habits| {
            Runner::start(audit, program, is_reader, settings.limits, habits, settings.snapshots)
        };
        // These run on findings alone, which are few.
        let start_other =
            |program, habits| Runner::start(audit, program, false, settings.limits, habits, false);
        let decoder =
            audit.decoder.as_ref().map(|decoder| start(decoder, false, &settings.decoder)).transpose()?;
        let against =
            audit.against.iter().zip(&settings.against).map(|(other, habits)| start_other(other, habits));
        let against = against.collect::<Result<_>>()?;
        Ok(Self { audit, reader: start(&audit.reader, true, &settings.reader)?, decoder, against })
    }

    /// Returns the runner whose output is compared with the baseline.
    pub fn compared(&mut self) -> &mut Runner<'a> {
        self.decoder.as_mut().unwrap_or(&mut self.reader)
    }

    /// Returns the executors of the decoder and the reader.
    pub fn executors(&mut self) -> impl Iterator<Item = &mut (dyn Executor + 'a)> {
        self.decoder.iter_mut().chain([&mut self.reader]).map(|runner| &mut *runner.executor)
    }

    /// Runs the reader, and then the decoder whatever the reader said.
    pub fn run(&mut self, subject: &Subject) -> Result<Runs> {
        let reader = self.reader.run(subject)?;
        let decoder = self.decoder.as_mut().map(|decoder| decoder.run(subject)).transpose()?;
        Ok(Runs { reader, decoder })
    }

    /// Runs them with random bytes in place of each file.
    pub fn run_on_noise(&mut self, seed: u64) -> Result<Runs> {
        let audit = self.audit;
        // Of another length, so that an output that depends on the length alone still counts as depending.
        let noise = |len: u64, most| Noise { seed, len: len.min(most) + 37 };
        let alone = noise(audit.files.target.len(), 1 << 20);
        let files = audit.regions.tree().into_iter().flat_map(Tree::files);
        let files: Vec<_> = files.map(|file| (&file.path.0, noise(file.bytes(), 256))).collect();
        let noise = audit.subject(match audit.files.undamaged(&audit.spec.target.0) {
            Placed::File(file) => Placed::File(SubjectFile::unrelated(file.path, &alone)),
            Placed::Folder(folder) => {
                let changes = files
                    .iter()
                    .map(|(path, noise)| scathe_process::Change::File(SubjectFile::unrelated(path, noise)));
                Placed::Folder(SubjectFolder { changes: changes.collect(), ..folder })
            }
        });
        self.run(&noise)
    }

    /// Gives a warm worker the undamaged file again.
    pub fn health(&mut self, baseline: &Reference) -> Result<Health> {
        let audit = self.audit;
        let runs = self.run(&audit.undamaged())?;
        let difference = self.reader.in_scratch(baseline.first_difference(&runs.compared().answer.output))?;
        let reader = &runs.reader;
        Ok(if reader.run.ending.signal.is_some() && reader.answer.notes.contains(&Note::MemoryLimit) {
            Health::OutOfMemory
        } else if !succeeded(&reader.run, &audit.spec.reading.ok_exits) {
            Health::Failed
        } else if difference.is_some() {
            Health::WrongOutput
        } else {
            Health::Sound
        })
    }

    /// Fails unless both succeed on the undamaged file, and the output is `expected` where that is known.
    pub fn control(&mut self, expected: Option<&Extent>) -> Result<Runs> {
        let runs = self.run(&self.audit.undamaged())?;
        self.require_clean(&runs, expected)?;
        Ok(runs)
    }

    pub fn require_clean(&self, runs: &Runs, expected: Option<&Extent>) -> Result<()> {
        let audit = self.audit;
        if expected.is_none() {
            (audit.method.check_output)(runs.reader.run.output.bytes)?;
        }
        require_success(audit, "reader", &runs.reader, &audit.spec.reading.ok_exits)?;
        if let Some(decoder) = &runs.decoder {
            require_success(audit, "decoder", decoder, &[])?;
        }
        if let Some(expected) = expected {
            require_same(audit, expected, &runs.compared().answer.output)?;
        }
        Ok(())
    }
}

impl Runs {
    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut Ran> {
        self.decoder.iter_mut().chain([&mut self.reader])
    }

    pub fn compared(&self) -> &Ran {
        self.decoder.as_ref().unwrap_or(&self.reader)
    }
}
