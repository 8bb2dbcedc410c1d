//! The trait that every job implements, and the types in its methods.

use std::io::Write;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use scathe_evidence::Shard;
use scathe_evidence::{Fingerprint, Folder, Journal, Origin, Reader};
use scathe_process::{ProcessError, Program};
use scathe_text::{Escaped, Message, Part};

use crate::error::{JobError, Result};
use crate::report::error::ReportError;
use crate::report::export::{Exported, Request};
use crate::report::results::Results;

/// One way to judge a program, from a frozen plan onwards.
///
/// Freezing the plan is not here, because each job takes other options. Nor is verifying, which shares no code
/// with the jobs.
pub trait Job: Sync {
    /// The `job` of its plans, which is also the name of its command.
    fn name(&self) -> &'static str;

    /// Says what running the plan would start.
    fn programs(&self, folder: &Folder) -> Result<Programs>;

    /// Runs the controls and the cases that one shard still lacks, and finishes its journal.
    fn run(&self, folder: &Folder, journal: Journal, evaluation: &Evaluation) -> Result<()>;

    /// Writes the summary, with the verdict, and seals a folder whose shards are all done.
    fn seal(&self, folder: &Folder) -> Result<()>;

    /// Says what a sealed folder means for a build.
    fn status(&self, folder: &Folder) -> Result<Status>;

    /// Runs one case again, and writes what happened to `shown`. With `save_to`, its input is saved there first.
    fn replay(
        &self,
        folder: &Folder,
        case_id: &str,
        save_to: Option<&Path>,
        evaluation: &Evaluation,
        shown: &mut dyn Write,
    ) -> Result<Replayed>;

    /// Writes a report on a sealed folder, in one of the formats that each job lays out for itself.
    fn report(
        &self,
        folder: &Folder,
        format: Format,
        out: &mut dyn Write,
    ) -> std::result::Result<(), ReportError>;

    /// Opens a sealed folder for the reports that all jobs share: the headline, the page, JUnit and `diff`.
    fn results<'a>(&self, folder: &'a Folder) -> scathe_evidence::Result<Box<dyn Results + 'a>>;

    /// Writes the findings as files, and counts them.
    fn export(&self, folder: &Folder, request: Request) -> Result<Exported>;

    /// Whether the plan follows a published protocol, under which a FAIL is a result and no error.
    fn follows_protocol(&self, _folder: &Folder) -> Result<bool> {
        Ok(false)
    }

    /// Copies, for `merge`, the files of one shard's cases that lie outside that shard's folder.
    fn copy_kept_files(&self, _from: &Folder, _to: &Folder, _shard: Shard) -> Result<()> {
        Ok(())
    }

    /// Makes a new plan in `out` in place of an older one, if that one's cases cannot be used under today's rules.
    fn plan_afresh(
        &self,
        _old: &Folder,
        _origin: &Origin,
        _out: &Path,
        _: &Evaluation,
    ) -> Result<Option<Folder>> {
        Ok(None)
    }

    /// Brings the defaults in the `spec` of an older plan up to date, so that its cases can run afresh.
    fn update_defaults(&self, _spec: &mut serde_json::Value) {}
}

/// What a case came to when it was run again. Both are names of outcomes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Replayed {
    /// Its outcome just now. `None` if its file was only saved.
    pub now: Option<&'static str>,
    /// Its outcome in the evidence. `None` if the folder is unfinished.
    pub recorded: Option<&'static str>,
}

/// How to run. None of it changes a row.
pub struct Evaluation<'a> {
    /// The most cases at once.
    pub jobs: usize,
    /// Raised to stop at the next clean point.
    pub stop: Arc<AtomicBool>,
    /// Told the index in the plan of the next case to be recorded.
    pub progress: &'a (dyn Fn(u64) + Sync),
    /// Told what the user should know now.
    pub tell: &'a (dyn Fn(Message) + Sync),
}

impl Evaluation<'_> {
    /// Fails once the stop flag is raised.
    pub fn go_on(&self) -> Result<()> {
        if self.stop.load(Ordering::Relaxed) { Err(JobError::Interrupted) } else { Ok(()) }
    }

    /// Tells the user something now.
    pub fn tell(&self, message: impl Into<Message>) {
        (self.tell)(message.into());
    }

    /// Tells that a case's file was saved.
    pub fn tell_saved(&self, path: &Path, Fingerprint { bytes, sha256 }: Fingerprint) {
        self.tell(format!("Wrote {} ({bytes} bytes, SHA-256 {sha256})", path.escaped()));
    }

    /// Tells what is about to run, and how it differs from the plan. The plan may be a stranger's.
    pub fn announce(&self, role: &str, program: &Program) {
        let stdin = if program.capabilities().reads_stdin { "  (the file arrives on stdin)" } else { "" };
        let home = program
            .home()
            .map(|home| format!("  (its home is a copy of {})", home.escaped()))
            .unwrap_or_default();
        self.tell(Part::Announcement(format!("{role}: {}{stdin}{home}", program.command_line())));
        for change in program.changes() {
            self.tell(format!("note: since the plan was frozen, {change}"));
        }
    }
}

/// What a sealed folder means for a build.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// There is nothing to act on.
    Clean,
    /// There are findings that the user has not allowed.
    Findings,
    /// The run proves too little.
    Inconclusive,
    /// The program accepted no undamaged input.
    ControlFailed,
}

/// The formats of [`Job::report`]. The two for a terminal hold ANSI styles.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// The summary that follows a run, cut to one screen.
    Brief,
    /// The summary with its tables.
    Text,
    /// The summary as one JSON document.
    Json,
    /// A line of JSON for each case.
    Jsonl,
    /// A row for each case.
    Csv,
}

/// What running a plan would start.
pub struct Programs {
    /// The local programs, with the judged one first.
    pub local: Vec<Reader>,
    /// The URL that files are uploaded to.
    pub server: Option<String>,
    /// False if the plan was frozen with `--no-confine`.
    pub is_confined: bool,
}

/// Finds a plan's program on this machine. [`Program::frozen`] refuses one that has changed, and
/// [`Program::locate`] does not.
pub type Locate = fn(&Reader, &Origin, &Path) -> std::result::Result<Program, ProcessError>;

/// Finds the job of a folder's plan among `jobs`.
pub fn job_of(folder: &Folder, jobs: &[&'static dyn Job]) -> scathe_evidence::Result<&'static dyn Job> {
    let name = &folder.plan().job;
    jobs.iter().copied().find(|job| job.name() == name).ok_or_else(|| {
        let why = format!("is for the job `{name}`, which this scathe does not know; upgrade it");
        folder.invalid("plan.json", why)
    })
}
