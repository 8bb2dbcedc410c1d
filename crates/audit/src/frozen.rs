//! A frozen audit, opened: its damaged files, and the programs that will read them.

use std::collections::HashMap;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use scathe_damage::{Edited, Slice, Source};
use scathe_engine::open_input;
use scathe_engine::patterns::Patterns;
use scathe_engine::server;
use scathe_engine::{Evaluation, JobError, Locate, Result};
use scathe_evidence::audit::{Case, Keep, Outcome, Regions, Spec, input};
use scathe_evidence::{At, Extent, Folder, Text};
use scathe_maps::Survey;
use scathe_process::{Function, Runnable, Service};
use scathe_process::{Subject, SubjectFile};
use scathe_text::message;

use crate::damaged::{Base, Damaged, Placed};
use crate::data::Data;
use crate::method::Method;
use crate::reference::Reference;

/// A plan's cases for one file come in a row, so few surveys are needed at once.
const MOST_SURVEYS: usize = 32;

/// All that running a case needs and no case changes.
pub(super) struct Audit<'a> {
    pub folder: &'a Folder,
    pub spec: Spec,
    pub method: Method,
    pub regions: Regions,
    pub files: Damaged,
    /// The sidecars' content, in the order of the plan.
    pub sidecars: Vec<Box<dyn Source>>,
    original: OnceLock<Reference>,
    pub reader: Runnable<'a>,
    /// The server that the reader is a client of.
    pub service: Option<Arc<Service>>,
    pub decoder: Option<Runnable<'a>>,
    /// The other readers.
    pub against: Vec<Runnable<'a>>,
    /// The surveys of the latest files that had a silent error, by their place in the target.
    surveys: Mutex<HashMap<Range<u64>, Arc<Survey>>>,
    /// Whether some other file might hold checksums or lengths, once a silent error has asked.
    pub has_strangers: OnceLock<bool>,
    pub patterns: Patterns,
    pub stop: Arc<AtomicBool>,
}

/// What an audit is run with, besides its plan.
pub struct Setup<'a> {
    pub method: Method,
    /// The reader, if it is a function of this process.
    pub function: Option<&'a Function<'a>>,
}

impl<'a> Audit<'a> {
    /// Opens the plan, and tells the user what is about to run, since the plan may be a stranger's.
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
            return Err(JobError::Usage(if spec.in_process {
                message! {
                    "the reader is the function " (spec.reader.command_line()) " of another program, so run "
                    "that program again; " ["scathe replay " (folder.quoted()) " CASE --out FILE"]
                    " saves a case's file"
                }
            } else {
                "the plan's reader is a program, and no function can stand in for it".into()
            }));
        }
        let find = |reader| {
            let mut program = locate(reader, &origin, folder.path())?;
            if spec.http {
                program.avoid_proxies();
            }
            Result::Ok(Runnable::Program(Box::new(program)))
        };
        let service = spec
            .server
            .as_ref()
            .map(|server| server::locate(server, &origin, folder.path(), locate))
            .transpose()?;
        let audit = Self {
            folder,
            method: setup.method,
            regions: Regions::read(folder)?,
            files: Damaged::open(folder)?,
            original: OnceLock::new(),
            sidecars: spec
                .sidecars
                .iter()
                .map(|sidecar| open_input(folder, &sidecar.input))
                .collect::<Result<_>>()?,
            reader: match (setup.function, &service) {
                (Some(function), _) => Runnable::Function(function),
                (None, Some(service)) => Runnable::Program(Box::new(
                    locate(&spec.reader, &origin, folder.path())?.served_by(service.clone()),
                )),
                (None, None) => find(&spec.reader)?,
            },
            service,
            decoder: spec.decoder.as_ref().map(find).transpose()?,
            against: spec.against.iter().map(find).collect::<std::result::Result<_, _>>()?,
            surveys: Mutex::default(),
            has_strangers: OnceLock::new(),
            patterns: Patterns::compile(&spec.reading)?,
            spec,
            stop: evaluation.stop.clone(),
        };

        for note in &audit.method.notes {
            evaluation.tell(format!("note: {note}"));
        }
        if let Some(service) = &audit.service {
            server::announce(service, evaluation);
        }
        announce(evaluation, "reader", &audit.reader);
        if let Some(decoder) = &audit.decoder {
            announce(evaluation, "decoder", decoder);
        }
        for other in &audit.against {
            announce(evaluation, "against", other);
        }
        let reads_stdin = (audit.decoder.iter().chain(&audit.against).chain([&audit.reader]))
            .any(|program| program.capabilities().reads_stdin);
        if audit.spec.http && reads_stdin {
            return Err(JobError::Usage("the reader must be given the URL; write {} where that goes".into()));
        } else if audit.regions.tree().is_some() && reads_stdin {
            return Err(JobError::Usage(
                "a folder cannot arrive on stdin; write {} where its path goes".into(),
            ));
        }
        Ok(audit)
    }

    /// The sidecars, with one version of the target.
    pub fn subject<'s>(&'s self, target: Placed<'s>) -> Subject<'s> {
        let sidecars = self.spec.sidecars.iter().zip(&self.sidecars);
        let sidecars = sidecars.map(|(sidecar, content)| SubjectFile::undamaged(&sidecar.name.0, &**content));
        let mut subject = Subject::of_files(sidecars.collect(), &self.spec.opens.0);
        match target {
            Placed::File(file) => subject.files.push(file),
            Placed::Folder(folder) => subject.folder = Some(folder),
        }
        subject
    }

    pub fn undamaged(&self) -> Subject<'_> {
        self.subject(self.files.undamaged(&self.spec.target.0))
    }

    /// The subject of a case, whose file is `view`.
    pub fn damaged<'s>(&'s self, case: &'s Case, base: &'s Base, view: &'s Edited) -> Subject<'s> {
        self.subject(self.files.place(&self.spec.target.0, case, base, view))
    }

    /// Where a case's file lies in the reader's folder.
    pub fn path_of(&self, case: &Case) -> PathBuf {
        let file = case.file.iter().map(|file| file.as_path());
        [self.spec.target.as_path()].into_iter().chain(file).collect::<PathBuf>()
    }

    /// The format of one file of a folder, or else of the target.
    pub fn format_of(&self, file: Option<&Text>) -> &str {
        let entry = self.regions.tree().zip(file).and_then(|(tree, file)| tree.find(file.as_path()));
        entry.map_or(&self.spec.format, |entry| &entry.format)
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

    /// Returns what protects the bytes of the file at this place in the target.
    pub fn survey(&self, file: Range<u64>) -> Result<Arc<Survey>> {
        let mut latest = self.surveys.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(survey) = latest.get(&file) {
            return Ok(survey.clone());
        } else if latest.len() == MOST_SURVEYS {
            latest.clear();
        }
        let content = Slice { source: &*self.files.target, range: file.clone() };
        let survey = scathe_maps::survey(&content).at(self.folder.path())?;
        Ok(latest.entry(file).or_insert(Arc::new(survey)).clone())
    }

    /// Whether the plan stores the streams of a row with this outcome.
    pub fn keeps(&self, outcome: Outcome) -> bool {
        self.spec.keep == Keep::All || self.spec.fail_on.contains(&outcome)
    }

    /// The bytes that one scratch folder is given.
    pub fn input_bytes(&self) -> u64 {
        self.sidecars.iter().chain([&self.files.target]).map(|input| input.len()).sum()
    }
}

fn announce(evaluation: &Evaluation, role: &str, runnable: &Runnable) {
    match runnable {
        Runnable::Program(program) => evaluation.announce(role, program),
        Runnable::Function(function) => evaluation.tell(format!("{role}: {}", function.name())),
    }
}
