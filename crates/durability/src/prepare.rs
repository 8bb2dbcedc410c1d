//! Runs the writer once, and freezes a plan from its record.

use std::io;
use std::path::{Path, PathBuf};

use scathe_damage::FileSource;
use scathe_engine::bookkeeping::holds_no_data;
use scathe_engine::limits::first_limits;
use scathe_engine::patterns::Patterns;
use scathe_engine::user_file::plain_name;
use scathe_engine::user_folder::UserFolder;
use scathe_engine::{Evaluation, JobError, Result};
use scathe_evidence::durability::{Fault, JOB, Model, Outcome, Record, Spec, Unrecorded, input};
use scathe_evidence::{At, Draft, Ending, Folder, LinesWriter, Origin, ReaderKind, Reading, Text, Tuning};
use scathe_process::{Bounds, Conditions};
use scathe_process::{Execution, Program, SubjectFolder, describe, embeds_file_name};
use scathe_text::{Escaped, Flag, ask, message};
use serde::Serialize;

use crate::content::Store;
use crate::digest::Hasher;
use crate::disk::Disk;
use crate::plan::{Request, plan};
use crate::resolve::{Resolver, commits};
use crate::state::{Item, State};
use crate::writer::{Writer, require_path, require_success};

const MOST_CASES: u64 = 1_000_000;
const MOST_NAMED: usize = 20;

/// A run as the user asked for it. The fields that the plan has too mean the same there.
#[derive(Clone, Debug)]
#[expect(missing_docs, reason = "see `scathe_evidence::durability::Spec`")]
pub struct Options {
    pub folder: PathBuf,
    pub writer: (ReaderKind, Vec<Text>),
    pub read: Option<Vec<Text>>,
    pub ignore: Vec<String>,
    pub faults: Vec<Fault>,
    pub model: Model,
    /// The most states.
    pub cases: u64,
    pub seed: u64,
    pub tuning: Tuning,
    pub fail_on: Vec<Outcome>,
}

impl Options {
    /// The defaults of `scathe durability`.
    pub fn new(folder: PathBuf, writer: (ReaderKind, Vec<Text>)) -> Self {
        Self {
            folder,
            writer,
            read: None,
            ignore: Vec::new(),
            faults: Fault::ALL.into(),
            model: Model::Ext4,
            cases: 1000,
            seed: 0,
            tuning: Tuning::default(),
            fail_on: vec![Outcome::Wrong, Outcome::Unreadable, Outcome::Crash],
        }
    }

    fn check(&self) -> Result<()> {
        Patterns::compile(&Reading { ignore: self.ignore.clone(), ..Reading::default() })?;
        let why = if self.folder.is_file() {
            message! {
                (self.folder.escaped()) " is a file; give the folder that holds it, and write {{}}/NAME for "
                "the file"
            }
        } else if !(1..=MOST_CASES).contains(&self.cases) {
            message! { (Flag::Cases) " must be 1 to 1,000,000" }
        } else if self.read.is_none() && !self.ignore.is_empty() {
            message! { (Flag::Ignore) " applies to what " (Flag::Read) " prints; pass that too" }
        } else {
            return Ok(());
        };
        Err(JobError::Usage(why))
    }
}

/// Fills the new folder `out`. Unlike other jobs, this runs the program: its record is what the plan is made from.
pub fn prepare(options: &Options, out: &Path, evaluation: &Evaluation) -> Result<Folder> {
    options.check()?;
    let user = UserFolder::list(&options.folder)?;
    user.keep_out(out)?;
    let (kind, words) = &options.writer;
    let mut origin = Origin::protecting([options.folder.as_path()]);
    let writer = describe(*kind, words, &mut origin, &[&options.folder])?;
    let mut read = None;
    if let Some(words) = &options.read {
        let reader = describe(ReaderKind::Command, words, &mut origin, &[&options.folder])?;
        require_path(&Program::locate(&reader, &origin, ".".as_ref())?)?;
        read = Some(reader);
    }
    // Inside a script, a name with a space or a quote would be taken for code.
    let is_in_script = options.read.iter().chain([words]).any(|words| embeds_file_name(words));
    let target = if is_in_script { plain_name(user.name().as_os_str()) } else { user.name().into() };

    let mut draft = Draft::create(out, user.tree.bytes())?;
    draft.keep_as_private_as(origin.named_files.iter().chain([&options.folder]))?;
    draft.add_input(input::TARGET, |out, to| user.pack(out, to))?;
    draft.add_input(input::FILES, |out, to| user.tree.write(out).at(to))?;
    let starting = FileSource::new(draft.input(input::TARGET)?).at(out)?;
    let program = Program::locate(&writer, &origin, ".".as_ref())?;
    let folder =
        || SubjectFolder { name: &target.0, tree: &user.tree, content: &starting, changes: Vec::new() };
    let (writer_run, execution, left) = run_writer(&program, folder, options, evaluation)?;

    let start = Disk::new(&user.tree, &target);
    let recorded = writer_run.executor.recorded()?;
    let mut resolver = Resolver::new(&start, &target);
    for event in recorded.events() {
        resolver.add(&event.at(out)?);
    }
    draft.add_input(input::WRITTEN, |out, to| io::copy(&mut &recorded.written, out).at(to))?;
    draft.add_input(input::PRINTED, |out, to| execution.answer.stdout.copy_to(out).at(to))?;
    write_lines(&mut draft, input::CALLS, "calls", &resolver.calls)?;

    // The record is trusted only if it gives the folder that the writer really left.
    let (mapped, mapped_data): (Vec<_>, Vec<_>) =
        resolver.mapped.into_iter().partition(|path| holds_no_data(&user.tree, path.as_path()));
    let record = Record { tree: user.tree.clone(), calls: resolver.calls };
    let written = FileSource::new(draft.input(input::WRITTEN)?).at(out)?;
    let hasher = Hasher::new(&record.tree, Store { start: &starting, written: &written }, &mapped);
    let unexplained = differing(&hasher, &start.after_all(&record), &left).at(out)?;
    let unrecorded = if !mapped_data.is_empty() {
        Some(Unrecorded::Mapped(mapped_data))
    } else if unexplained.is_empty() {
        None
    } else if execution.trace.asked_for_io_uring {
        Some(Unrecorded::IoUring(unexplained))
    } else {
        Some(Unrecorded::Unexplained(unexplained))
    };
    if unrecorded.is_none() {
        check_change(&hasher, &start.state(), &left, &record, read.is_some())?;
    }

    let commits = commits(&record.calls);
    if commits.len() > Spec::MOST_COMMITS {
        return Err(JobError::Usage(
            "the writer printed a line after more than 1,000 changes, and each is taken for a commit; have it do less, or \
             print less"
                .into(),
        ));
    }
    let Options { faults, model, seed, .. } = options.clone();
    let request = Request {
        record: &record,
        start: &start,
        commits: &commits,
        faults: &faults,
        model,
        cases: options.cases as usize,
        seed,
    };
    let (cases, sampled) = if unrecorded.is_none() { plan(&request) } else { (Vec::new(), false) };
    write_lines(&mut draft, input::CASES, "cases", &cases)?;
    let spec = Spec {
        target: target.clone(),
        writer,
        read,
        ignore: options.ignore.clone(),
        faults,
        model,
        seed,
        sampled,
        commits,
        left: hasher.state(&left).at(out)?,
        mapped,
        unrecorded,
        tuning: options.tuning,
        fail_on: options.fail_on.clone(),
    };
    Ok(draft.freeze(JOB, cases.len() as u64, &spec, &origin)?)
}

/// Runs the writer with its calls recorded. No record can see into io_uring, so it gets that only if it fails without.
fn run_writer<'a>(
    program: &Program,
    folder: impl Fn() -> SubjectFolder<'a>,
    options: &Options,
    evaluation: &Evaluation,
) -> Result<(Writer, Execution, State)> {
    let mut limits = first_limits(&options.tuning, folder().content.len());
    // The record lies under the same limit.
    limits.file_bytes = limits.file_bytes.max(Record::MOST_WRITTEN + 1);
    let bounds = Bounds { limits, confine: options.tuning.confine };

    let mut writer = Writer::start(program, bounds, Conditions::TRACED, evaluation.stop.clone())?;
    let (mut execution, mut left) = writer.run(folder(), None)?;
    let trace = execution.trace;
    if execution.answer.ending != Ending::exited(0) && trace.asked_for_io_uring && !trace.overflowed {
        let conditions = Conditions { io_uring: true, ..Conditions::TRACED };
        writer = Writer::start(program, bounds, conditions, evaluation.stop.clone())?;
        (execution, left) = writer.run(folder(), None)?;
    }

    if execution.trace.overflowed {
        return Err(JobError::Usage(
            "the writer went past the limit of 50,000 recorded calls or 1 GiB of writes; give it a smaller task".into(),
        ));
    }
    require_success(&execution, "the writer")?;
    Ok((writer, execution, left))
}

/// The first paths at which two states differ.
fn differing(hasher: &Hasher, one: &State, other: &State) -> io::Result<Vec<Text>> {
    let mut paths = Vec::new();
    let only_other = other.0.keys().filter(|path| !one.0.contains_key(*path));
    for path in one.0.keys().chain(only_other).filter(|path| !hasher.skips(path)) {
        let differs = match (one.0.get(path), other.0.get(path)) {
            (Some(Item::File(one)), Some(Item::File(other))) => hasher.file(one)? != hasher.file(other)?,
            (one, other) => one != other,
        };
        if differs && paths.len() < MOST_NAMED {
            paths.push(Text::from(path));
        }
    }
    Ok(paths)
}

/// Refuses a writer that changed nothing, or whose work cannot be judged without a reader.
fn check_change(hasher: &Hasher, old: &State, new: &State, record: &Record, has_reader: bool) -> Result<()> {
    if differing(hasher, old, new).map_err(scathe_damage::DamageError::Io)?.is_empty() {
        return Err(JobError::Control(
            "the writer changed nothing in the folder, so it had nothing to lose. Give it work to do, on a path that \
             starts with {}."
                .into(),
        ));
    }
    if has_reader {
        return Ok(());
    }
    let mut old_paths = old.files().map(|(path, _)| path);
    match old_paths.find(|path| new.file(path).is_none() && !holds_no_data(&record.tree, path)) {
        None => Ok(()),
        Some(removed) => Err(JobError::Usage(message! {
            "the writer removes " (removed.escaped()) ", so its content must be somewhere else, and scathe "
            "cannot know where; " (ask("pass", Flag::Read.placeholder("'CMD {}'"))) " with a command that "
            "prints the content both before and after"
        })),
    }
}

fn write_lines(draft: &mut Draft, name: &str, kind: &str, lines: &[impl Serialize]) -> Result<()> {
    Ok(draft.add_input(name, |out, path| {
        let mut writer = LinesWriter::new(out, kind).at(path)?;
        for line in lines {
            writer.push(line).at(path)?;
        }
        writer.finish().map(drop).at(path)
    })?)
}
