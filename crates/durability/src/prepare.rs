//! Checks what the user asked for, and freezes the folder and the programs.

use std::path::{Path, PathBuf};

use rustix::fs::{AtFlags, CWD, StatxFlags, statx};
use scathe_engine::patterns::{Patterns, require_no_secret_of};
use scathe_engine::server::ServerOptions;
use scathe_engine::user_file::plain_name;
use scathe_engine::user_folder::{Likeness, UserFolder};
use scathe_engine::{Evaluation, JobError, Result};
use scathe_evidence::durability::{Fault, Layout, Model, Outcome, Spec, input};
use scathe_evidence::{At, Draft, Folder, Origin, ReaderKind, Reading, Sha256, Text, Tree, Tuning};
use scathe_process::{describe, embeds_file_name, scratch_parent};
use scathe_text::{Escaped, Flag, message};

use crate::acks::Acks;
use crate::recording::record_and_plan;

const MOST_CASES: u64 = 1_000_000;

/// A run as the user asked for it. The fields that the plan has too mean the same there.
#[derive(Clone, Debug)]
#[expect(missing_docs, reason = "see `scathe_evidence::durability::Spec`")]
pub struct Options {
    pub folder: PathBuf,
    pub writer: (ReaderKind, Vec<Text>),
    pub read: Option<Vec<Text>>,
    pub server: Option<ServerOptions>,
    pub ack: Option<String>,
    pub ignore: Vec<String>,
    pub faults: Vec<Fault>,
    pub model: Model,
    /// The most states.
    pub cases: u64,
    pub seed: u64,
    pub tuning: Tuning,
    /// The folder of which each run gets a copy as its home.
    pub home: Option<PathBuf>,
    pub fail_on: Vec<Outcome>,
}

impl Options {
    const MODEL: Model = Model::Posix;
    const CASES: u64 = 1000;
    const FAIL_ON: [Outcome; 4] = [Outcome::Wrong, Outcome::Unreadable, Outcome::Crash, Outcome::Lost];

    /// The defaults of `scathe durability`.
    pub fn new(folder: PathBuf, writer: (ReaderKind, Vec<Text>)) -> Self {
        Self {
            folder,
            writer,
            read: None,
            server: None,
            ack: None,
            ignore: Vec::new(),
            faults: Fault::ALL.into(),
            model: Self::MODEL,
            cases: Self::CASES,
            seed: 0,
            tuning: Tuning::default(),
            home: None,
            fail_on: Self::FAIL_ON.into(),
        }
    }

    fn check(&self) -> Result<()> {
        Patterns::compile(&Reading { ignore: self.ignore.clone(), ..Reading::default() })?;
        let acks = Acks::compile(self.ack.as_deref())?;
        let why = if self.folder.is_file() {
            message! {
                (self.folder.escaped()) " is a file; give the folder that holds it, and write {{}}/NAME for "
                "the file"
            }
        } else if !(1..=MOST_CASES).contains(&self.cases) {
            message! { (Flag::Cases) " must be 1 to 1,000,000" }
        } else if self.read.is_none() && !self.ignore.is_empty() {
            message! { (Flag::Ignore) " applies to what " (Flag::Read) " prints; pass that too" }
        } else if self.read.is_none() && self.server.is_some() {
            message! { (Flag::Serve) " needs " (Flag::Read) ", with a command that prints what the server holds" }
        } else if self.read.is_none() && acks.names_items() {
            message! {
                "the group in " (Flag::Ack) " names an item, which is looked for in what " (Flag::Read)
                " prints; pass that too, or write (?:...) for a group that names nothing"
            }
        } else if self.server.is_some() && self.writer.0 != ReaderKind::Command {
            return Err(scathe_engine::server::needs_a_command());
        } else {
            return Ok(());
        };
        Err(JobError::Usage(why))
    }
}

/// Fills the new folder `out`. Unlike other jobs, this runs the program: its record is what the plan is made from.
pub fn prepare(options: &Options, out: &Path, evaluation: &Evaluation) -> Result<Folder> {
    options.check()?;
    let user = UserFolder::list(&options.folder, Likeness::Faithful)?;
    user.keep_out(out)?;
    let (kind, words) = &options.writer;
    let mut origin = Origin::protecting([options.folder.as_path()]).with_home(options.home.as_deref());
    let writer = describe(*kind, words, &mut origin, &[&options.folder])?;
    let read = options
        .read
        .as_ref()
        .map(|words| describe(ReaderKind::Command, words, &mut origin, &[&options.folder]));
    let read = read.transpose()?;
    let server =
        options.server.as_ref().map(|server| server.describe(&mut origin, &options.folder)).transpose()?;
    require_no_secret_of(&origin, options.ignore.iter().chain(&options.ack))?;
    // Inside a script, a name with a space or a quote would be taken for code.
    let mut commands =
        options.read.iter().chain([words]).chain(options.server.iter().flat_map(ServerOptions::commands));
    let is_in_script = commands.any(|words| embeds_file_name(words));

    let mut draft = Draft::create(out, user.stored_bytes)?;
    draft.keep_as_private_as(origin.named_files.iter().chain([&options.folder]))?;
    draft.add_input(input::TARGET, |out, to| user.pack(out, to))?;
    let spec = Spec {
        target: if is_in_script { plain_name(user.name().as_os_str()) } else { user.name().into() },
        writer,
        read,
        server,
        ack: options.ack.clone(),
        tmpdir_elsewhere: mount_of(&scratch_parent()?)? != mount_of(&options.folder)?,
        ignore: options.ignore.clone(),
        faults: options.faults.clone(),
        model: options.model,
        seed: options.seed,
        tuning: options.tuning,
        fail_on: options.fail_on.clone(),
        // The record gives the rest.
        layout: Layout::default(),
        sampled: false,
        commits: Vec::new(),
        left: Sha256::of(b""),
        mapped: Vec::new(),
        unjudged: Vec::new(),
        slow_client: false,
        unrecorded: None,
    };
    record_and_plan(draft, user.tree, spec, origin, options.cases as usize, evaluation)
}

/// Fills `out` from the starting folder and the programs of an older plan, with today's defaults.
pub fn afresh(old: &Folder, origin: &Origin, out: &Path, evaluation: &Evaluation) -> Result<Folder> {
    let mut spec: Spec = old.spec()?;
    if !spec.target.is_file_name() {
        return Err(old.invalid("plan.json", "has no name for its folder").into());
    }
    spec.model = Options::MODEL;
    if spec.fail_on == [Outcome::Wrong, Outcome::Unreadable] {
        spec.fail_on = Options::FAIL_ON.into();
    }
    let cases = if spec.sampled { old.plan().cases.min(MOST_CASES) } else { Options::CASES };

    let tree = Tree::read(old, input::FILES, input::TARGET)?;
    let mut draft = Draft::create(out, tree.bytes())?;
    draft.copy_input(input::TARGET, &old.path().join("inputs").join(input::TARGET))?;
    record_and_plan(draft, tree, spec, origin.clone(), cases as usize, evaluation)
}

/// No rename leads from one mount to another, even of the same file system.
fn mount_of(path: &Path) -> Result<(u64, u32, u32)> {
    let found =
        statx(CWD, path, AtFlags::empty(), StatxFlags::MNT_ID).map_err(std::io::Error::from).at(path)?;
    Ok((found.stx_mnt_id, found.stx_dev_major, found.stx_dev_minor))
}
