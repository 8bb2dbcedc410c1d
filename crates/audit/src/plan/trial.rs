//! Watches the reader on the undamaged target, before the plan is frozen, to learn which bytes matter to it.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::path::{Path, PathBuf};

use scathe_damage::{FileSource, Source};
use scathe_engine::Result;
use scathe_engine::limits::first_limits;
use scathe_evidence::audit::Sidecar;
use scathe_evidence::{At, Draft, Origin, OutputCall, Reader, Text, Tree};
use scathe_process::{
    Bounds, Conditions, Executor, Function, Program, Runnable, Subject, SubjectFile, SubjectFolder,
};

use super::unencoded::OutputWords;
use crate::http::requests_of;
use crate::options::Options;

/// What one run showed. It only aims cases, and no verdict rests on it.
pub struct Trial {
    /// The ranges that were read or fetched from each file, by its path below the target, and how often.
    reads: HashMap<PathBuf, BTreeMap<(u64, u64), u64>>,
    /// `None` for a client, which is only watched for what it fetches.
    pub output: Option<OutputWords>,
    /// How often it makes each call on its output, and how much it has written when it begins each file.
    pub calls: BTreeMap<OutputCall, u64>,
    pub file_starts: Vec<u64>,
}

/// The program whose output is compared, and the names that it finds its files under.
pub struct TrialSetup<'a> {
    pub reader: &'a Reader,
    /// The Rust function that it stands for, if it does.
    pub function: Option<&'a Function<'a>>,
    pub origin: &'a Origin,
    pub target: &'a Text,
    pub opens: &'a Text,
    pub sidecars: &'a [Sidecar],
}

impl Trial {
    /// Gives `None` if the program cannot be run. The control will say why.
    pub fn run(
        setup: &TrialSetup,
        options: &Options,
        draft: &Draft,
        content: &dyn Source,
        tree: Option<&Tree>,
        format: &str,
    ) -> Option<Self> {
        let mut reads = HashMap::<_, BTreeMap<_, _>>::new();
        if options.http {
            let fetch = |executor: &mut dyn Executor, subject: &Subject| {
                requests_of(executor, subject, format, setup.function.is_some())
            };
            let requests = run_once(setup, options, draft, content, tree, Conditions::CURRENT, fetch);
            for ((path, start, end), times) in requests.ok()? {
                reads.entry(path).or_default().insert((start, end), times);
            }
            return Some(Self { reads, output: None, calls: BTreeMap::new(), file_starts: Vec::new() });
        }

        // Where tracing is forbidden, the output still has something to teach.
        let read = |executor: &mut dyn Executor, subject: &Subject| Ok(executor.execute(subject)?);
        let run = |conditions| run_once(setup, options, draft, content, tree, conditions, read);
        let ran = run(Conditions::TRACED).or_else(|_| run(Conditions::CURRENT));
        let execution = ran.inspect_err(|error| log::debug!("no trial before the plan: {error}")).ok()?;
        for (path, range) in &execution.trace.reads {
            if let Ok(below) = path.as_path().strip_prefix(setup.target.as_path()) {
                *reads.entry(below.to_owned()).or_default().entry((range.start, range.end)).or_default() += 1;
            }
        }
        let output = Some(OutputWords::of(&execution.answer.output).ok()?);
        Some(Self {
            reads,
            output,
            calls: execution.trace.output_calls,
            file_starts: execution.trace.file_starts,
        })
    }

    /// The distinct ranges that were read from one file of a folder, or else from the target, in order of offset.
    pub fn reads_of(&self, file: Option<&Text>) -> Vec<Range<u64>> {
        self.counted_reads(file).map(|(range, _)| range).collect()
    }

    /// How many of the reads held the byte `at`.
    pub fn times_read(&self, file: Option<&Text>, at: u64) -> u64 {
        self.counted_reads(file).filter(|(range, _)| range.contains(&at)).map(|(_, times)| times).sum()
    }

    fn counted_reads(&self, file: Option<&Text>) -> impl Iterator<Item = (Range<u64>, u64)> {
        let reads = self.reads.get(file.map_or(Path::new(""), Text::as_path));
        reads.into_iter().flatten().map(|(&(start, end), &times)| (start..end, times))
    }
}

fn run_once<T>(
    setup: &TrialSetup,
    options: &Options,
    draft: &Draft,
    content: &dyn Source,
    tree: Option<&Tree>,
    conditions: Conditions,
    run: impl FnOnce(&mut dyn Executor, &Subject) -> Result<T>,
) -> Result<T> {
    let mut sidecars = Vec::new();
    for sidecar in setup.sidecars {
        sidecars.push((&sidecar.name.0, FileSource::new(draft.input(&sidecar.input)?).at(draft.path())?));
    }
    let files = sidecars.iter().map(|(name, content)| SubjectFile::undamaged(name, content));
    let mut subject = Subject::of_files(files.collect(), &setup.opens.0);
    let name = &setup.target.0;
    match tree {
        Some(tree) => subject.folder = Some(SubjectFolder { name, tree, content, changes: Vec::new() }),
        None => subject.files.push(SubjectFile::undamaged(name, content)),
    }

    let program = match setup.function {
        Some(function) => Runnable::Function(function),
        None => Runnable::Program(Box::new(Program::locate(setup.reader, setup.origin, Path::new("."))?)),
    };
    let bounds =
        Bounds { limits: first_limits(&options.tuning, content.len()), confine: options.tuning.confine };
    let mut executor = program.start(bounds, conditions, options.stop.clone())?;
    executor.read_output_from(options.judging.output_files.iter().map(|name| name.0.clone()).collect());
    run(&mut *executor, &subject)
}
