//! A frozen audit, opened: its damaged files, and the programs that will read them.

use std::io;
use std::path::Path;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, OnceLock};

use scathe_damage::{Edited, FileSource, Source};
use scathe_evidence::v2::audit::{Case, Fault, Regions, Spec, input};
use scathe_evidence::{At, Extent, Fingerprint, Folder};
use scathe_judge::{Executable, Subject, SubjectFile};

use super::data::Data;
use super::edits::load;
use super::method::Method;
use super::patterns::Patterns;
use super::reference::{Reference, read_if_small};
use crate::break_file::save;
use crate::error::{CampaignError, Result};
use crate::evaluate::Evaluation;
use crate::job::Locate;

/// Rebuilds the damaged file of any case.
pub struct Damaged<'a> {
    folder: &'a Folder,
    pub(super) target: Box<dyn Source>,
    donor: Option<Box<dyn Source>>,
}

impl<'a> Damaged<'a> {
    /// Opens the target and the donor.
    pub fn open(folder: &'a Folder) -> Result<Self> {
        let donor = folder.plan().inputs.contains_key(input::DONOR).then(|| source(folder, input::DONOR));
        Ok(Self { folder, target: source(folder, input::TARGET)?, donor: donor.transpose()? })
    }

    /// Writes a case's file to `out`, which must not exist.
    pub fn save(&self, case: &Case, out: &Path) -> Result<Fingerprint> {
        save(&self.view(case)?, out)
    }

    /// A case's file, in memory.
    pub fn read(&self, case: &Case) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.view(case)?.write_to(&mut bytes).at(self.folder.path())?;
        Ok(bytes)
    }

    pub(super) fn undamaged(&self) -> Edited<'_> {
        Edited::new(&*self.target, self.donor.as_deref())
    }

    pub(super) fn view(&self, case: &Case) -> Result<Edited<'_>> {
        let mut damaged = self.undamaged();
        let Fault::Edits(steps) = case.fault() else {
            return Err(self
                .folder
                .invalid("plan.json", format!("case {} damages no bytes", case.id))
                .into());
        };
        for step in steps {
            let pushed = damaged.push(&step.edits.iter().map(load).collect::<Vec<_>>());
            pushed.map_err(|error| self.folder.invalid("plan.json", format!("case {}: {error}", case.id)))?;
        }
        Ok(damaged)
    }
}

fn source(folder: &Folder, name: &str) -> Result<Box<dyn Source>> {
    let file = folder.input(name)?;
    let open = || -> io::Result<Box<dyn Source>> {
        Ok(match read_if_small(&Extent::of(file.try_clone()?)?)? {
            Some(bytes) => Box::new(bytes),
            None => Box::new(FileSource::new(file)?),
        })
    };
    Ok(open().at(folder.path())?)
}

/// All that running a case needs and no case changes.
pub(super) struct Audit<'a> {
    pub folder: &'a Folder,
    pub spec: Spec,
    pub method: Method,
    pub regions: Regions,
    pub files: Damaged<'a>,
    /// In the order of the plan's.
    pub sidecars: Vec<Box<dyn Source>>,
    original: OnceLock<Reference>,
    pub reader: Box<dyn Executable + 'a>,
    pub decoder: Option<Box<dyn Executable>>,
    pub patterns: Patterns,
    pub stop: Arc<AtomicBool>,
}

/// What an audit is run with, besides its plan.
pub struct Setup<'a> {
    pub method: Method,
    /// The reader, if it is a function of this process.
    pub function: Option<&'a dyn Executable>,
}

impl<'a> Audit<'a> {
    /// Also tells what is about to run, since the plan may be a stranger's.
    pub fn open(
        folder: &'a Folder,
        setup: Setup<'a>,
        locate: Locate,
        evaluation: &Evaluation,
    ) -> Result<Self> {
        let spec: Spec = folder.spec()?;
        let origin = folder.origin()?;
        let names = spec.sidecars.iter().map(|sidecar| &sidecar.name).chain([&spec.target, &spec.opens]);
        if let Some(name) = names.chain(&spec.judging.output_files).find(|name| !name.is_file_name()) {
            return Err(folder.invalid("plan.json", format!("`{name}` is not a file name")).into());
        }
        if spec.in_process != setup.function.is_some() {
            return Err(CampaignError::Usage(if spec.in_process {
                format!(
                    "the reader is the function {} of another program, so run that program again; \
                     `scathe replay {} CASE --out FILE` saves a case's file",
                    spec.reader.command_line(),
                    folder.quoted()
                )
            } else {
                "the plan's reader is a program, and no function can stand in for it".into()
            }));
        }
        let find =
            |reader| -> Result<Box<dyn Executable>> { Ok(Box::new(locate(reader, &origin, folder.path())?)) };
        let audit = Self {
            folder,
            method: setup.method,
            regions: Regions::read(folder)?,
            files: Damaged::open(folder)?,
            original: OnceLock::new(),
            sidecars: spec
                .sidecars
                .iter()
                .map(|sidecar| source(folder, &sidecar.input))
                .collect::<Result<_>>()?,
            reader: match setup.function {
                Some(function) => Box::new(function),
                None => find(&spec.reader)?,
            },
            decoder: spec.decoder.as_ref().map(find).transpose()?,
            patterns: Patterns::compile(&spec.reading)?,
            spec,
            stop: evaluation.stop.clone(),
        };
        audit.method.notes.iter().for_each(|note| (evaluation.tell)(&format!("note: {note}")));
        evaluation.announce("reader", &*audit.reader);
        audit.decoder.iter().for_each(|decoder| evaluation.announce("decoder", &**decoder));
        Ok(audit)
    }

    /// The sidecars, with one version of the target.
    pub fn subject<'s>(&'s self, target: SubjectFile<'s>) -> Subject<'s> {
        let sidecars = self.spec.sidecars.iter().zip(&self.sidecars);
        let sidecars = sidecars.map(|(sidecar, content)| SubjectFile::undamaged(&sidecar.name.0, &**content));
        Subject { files: sidecars.chain([target]).collect(), opens: &self.spec.opens.0 }
    }

    pub fn undamaged(&self) -> Subject<'_> {
        self.subject(SubjectFile::undamaged(&self.spec.target.0, &*self.files.target))
    }

    pub fn edited<'s>(&'s self, target: &'s Edited) -> Subject<'s> {
        self.subject(SubjectFile::edited(&self.spec.target.0, target))
    }

    pub fn data(&self) -> Data<'_> {
        Data::new(&self.regions, &*self.files.target, &self.spec.format)
    }

    /// The target, measured when the guard first needs it.
    pub fn original(&self) -> Result<&Reference> {
        if let Some(original) = self.original.get() {
            return Ok(original);
        }
        let measured = Extent::of(self.folder.input(input::TARGET)?).and_then(Reference::measure);
        let measured = measured.at(self.folder.path())?;
        Ok(self.original.get_or_init(|| measured))
    }

    /// The bytes that one scratch folder is given.
    pub fn input_bytes(&self) -> u64 {
        self.sidecars.iter().chain([&self.files.target]).map(|input| input.len()).sum()
    }
}
