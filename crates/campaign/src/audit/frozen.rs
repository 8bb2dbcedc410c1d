//! A frozen audit, opened: its damaged files, and the programs that will read them.

use std::io;
use std::path::Path;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, OnceLock};

use scathe_damage::{Edited, FileSource, Source};
use scathe_evidence::v2::audit::{Case, Regions, Spec, input};
use scathe_evidence::{At, Extent, Fingerprint, Folder, Origin, Reader};
use scathe_judge::{JudgeError, Program};

use super::data::Data;
use super::edits::load;
use super::patterns::Patterns;
use super::reference::{Reference, read_if_small};
use crate::break_file::save;
use crate::error::Result;
use crate::rules::Rules;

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

    pub(super) fn undamaged(&self) -> Edited<'_> {
        Edited::new(&*self.target, self.donor.as_deref())
    }

    pub(super) fn view(&self, case: &Case) -> Result<Edited<'_>> {
        let mut damaged = self.undamaged();
        for step in &case.steps {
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
    pub rules: Rules,
    pub regions: Regions,
    pub files: Damaged<'a>,
    /// In the order of the plan's.
    pub sidecars: Vec<Box<dyn Source>>,
    original: OnceLock<Reference>,
    pub reader: Program,
    pub decoder: Option<Program>,
    pub patterns: Patterns,
    pub stop: Arc<AtomicBool>,
}

type Locate = fn(&Reader, &Origin, &Path) -> std::result::Result<Program, JudgeError>;

impl<'a> Audit<'a> {
    pub fn open(folder: &'a Folder, locate: Locate, stop: Arc<AtomicBool>) -> Result<Self> {
        let spec: Spec = folder.spec()?;
        let origin = folder.origin()?;
        let names = spec.sidecars.iter().map(|sidecar| &sidecar.name).chain([&spec.target, &spec.opens]);
        if let Some(name) = names.chain(&spec.judging.output_files).find(|name| !name.is_file_name()) {
            return Err(folder.invalid("plan.json", format!("`{name}` is not a file name")).into());
        }
        Ok(Self {
            folder,
            rules: match Rules::of(folder) {
                Rules::Current if spec.protocol.is_some() => Rules::Protocol,
                rules => rules,
            },
            regions: Regions::read(folder)?,
            files: Damaged::open(folder)?,
            original: OnceLock::new(),
            sidecars: spec
                .sidecars
                .iter()
                .map(|sidecar| source(folder, &sidecar.input))
                .collect::<Result<_>>()?,
            reader: locate(&spec.reader, &origin, folder.path())?,
            decoder: spec
                .decoder
                .as_ref()
                .map(|decoder| locate(decoder, &origin, folder.path()))
                .transpose()?,
            patterns: Patterns::compile(&spec.reading)?,
            spec,
            stop,
        })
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

    /// What is about to run, and how it differs from the plan. The plan may be a stranger's.
    pub fn announce(&self, tell: &dyn Fn(&str)) {
        if self.rules == Rules::Version1 && self.spec.protocol.is_none() {
            tell(
                "note: an earlier scathe froze this plan, and its rules do not ask whether the output shows the data; for that, prepare a new one",
            );
        }
        if let Some(count @ 1..) = self.spec.genome.as_ref().map(|genome| genome.unrequested) {
            tell(&format!(
                "note: no FASTA names {count} of the archive's contigs, so damage to those counts as harmless"
            ));
        }
        for (role, program) in [("reader", Some(&self.reader)), ("decoder", self.decoder.as_ref())] {
            let Some(program) = program else { continue };
            let stdin = if program.reads_stdin() { "  (the file arrives on stdin)" } else { "" };
            tell(&format!("{role}: {}{stdin}", program.command_line()));
            program
                .changes()
                .iter()
                .for_each(|change| tell(&format!("note: since the plan was frozen, {change}")));
        }
    }
}
