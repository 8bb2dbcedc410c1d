//! Runs a command or a warm worker, through a supervisor process of its own.

mod collect;
mod second_run;
mod snapshot;
mod supervisor;

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use rustix::process::{Resource, getrlimit};
use scathe_evidence::{FailingCall, Fingerprint, Limits, Text};
use scathe_text::Escaped;

use self::second_run::SecondRuns;
use self::snapshot::Snapshot;
use self::supervisor::Supervisor;
use crate::echo::Echoes;
use crate::error::ProcessError;
use crate::execution::Execution;
use crate::executor::{Bounds, Conditions, Executor, Refresh, is_log};
use crate::home::HomeCopy;
use crate::layout::{EVENTS, HOME, OUT, PRINTED, TMP, WRITTEN};
use crate::ports::Port;
use crate::program::{Program, Service, file_argument};
use crate::recording::Recorded;
use crate::scratch::{Scratch, scratch_parent};
use crate::stage::Stage;
use crate::subject::Subject;
use crate::syscalls::Scope;
use crate::wire::{Order, Output, Ran, Ready, Recording, Reply, Setup, Tracing};

/// Runs one case at a time. Dropping it ends every process that it started and removes its scratch folder.
pub struct ProcessExecutor {
    program: Program,
    bounds: Bounds,
    conditions: Conditions,
    /// The limits in `bounds`, lowered to what this process may grant.
    limits: Limits,
    second_runs: SecondRuns,
    ready: Ready,
    refresh: Option<Refresh>,
    /// `None` if each case gets a fresh process, or goes to a warm worker.
    snapshot: Option<Snapshot>,
    /// Whether the supervisor has been sent the arguments of the warm worker.
    has_asked: bool,
    /// Files beside the input that are the output, in place of stdout.
    output_files: Vec<OsString>,
    stage: Stage,
    /// How long the next run may take, if it is to be shown another time.
    shifted_for: Option<Duration>,
    /// The call that is to fail in the next run.
    failing: Option<(FailingCall, Text)>,
    /// The working folder with no links in its path, if `{}` begins with that.
    absolute_work: Option<PathBuf>,
    /// Takes that out of what the program prints.
    own_path: Echoes,
    /// Takes the keys in its files, the path of its home, and then the keys in that, out of what it prints.
    private: Vec<Echoes>,
    /// How much longer than usual its server is given to load its data.
    more_loading: Duration,
    // Before `scratch`, so that the processes are gone when the folder is removed.
    supervisor: Supervisor,
    home: Option<HomeCopy>,
    scratch: Scratch,
}

/// What a program is run as.
#[derive(Clone, Copy)]
enum Task<'a> {
    Read,
    /// It changes the subject, and is recorded.
    Write(&'a Recording),
}

impl ProcessExecutor {
    /// Starts a supervisor, by running the current executable again. Raising `stop` interrupts a run.
    pub fn start(
        program: &Program,
        bounds: Bounds,
        conditions: Conditions,
        stop: Arc<AtomicBool>,
    ) -> Result<Self, ProcessError> {
        let mut executor = Self::start_with(program, bounds, conditions, stop, false)?;
        executor.plan_snapshot();
        Ok(executor)
    }

    /// With `notes_failures`, every run is followed by ptrace to learn which of its calls fail.
    fn start_with(
        program: &Program,
        bounds: Bounds,
        conditions: Conditions,
        stop: Arc<AtomicBool>,
        notes_failures: bool,
    ) -> Result<Self, ProcessError> {
        let parent = scratch_parent()?;
        let scratch =
            Scratch::new(&parent, program.links.clone()).map_err(ProcessError::in_scratch(&parent))?;
        let mut home = None;
        let mut private = vec![program.echoes.of_files.clone()];
        if let Some(original) = &program.home {
            let top = scratch.root().join(HOME);
            private.extend([Echoes::of_home(&top)?, original.secrets.clone()]);
            home = Some(HomeCopy::new(original.clone(), top).map_err(ProcessError::in_scratch(&parent))?);
        }
        let mut limits = bounds.limits;
        limits.file_bytes = limits.file_bytes.min(getrlimit(Resource::Fsize).maximum.unwrap_or(u64::MAX));

        let traced = if conditions.traced {
            Some(if conditions.recorded { Scope::Writes } else { Scope::Data })
        } else {
            // Only the tracer can follow several programs at once.
            (program.service.is_some() && (conditions.sees_workers || notes_failures))
                .then_some(Scope::Changes)
        };
        let mut supervisor = Supervisor::start(program, &scratch, conditions, traced.is_some(), stop)
            .map_err(ProcessError::Supervisor)?;
        let setup = Setup {
            scratch: scratch.root().into(),
            executable: (&program.executable).into(),
            limits,
            confine: bounds.confine,
            originals: program.originals.clone(),
            excuses_waiting: conditions.excuses_waiting,
            notes_failures,
            pipes: conditions.pipes,
            skips_syncs: conditions.skips_syncs,
            traced,
        };
        let ready: Ready = supervisor.ask(&setup, &scratch)?;
        let absolute_work = if conditions.absolute_path { plain_absolute_path(scratch.work()) } else { None };
        let own_path = absolute_work.as_deref().map(Echoes::of_folder).transpose()?.unwrap_or_default();

        log::debug!("started a supervisor in {}; confined: {}", scratch.root().escaped(), ready.confined);
        Ok(Self {
            program: program.clone(),
            bounds,
            conditions,
            limits,
            second_runs: SecondRuns::default(),
            ready,
            refresh: None,
            snapshot: None,
            has_asked: false,
            output_files: Vec::new(),
            stage: Stage::default(),
            shifted_for: None,
            failing: None,
            absolute_work,
            own_path,
            more_loading: Duration::ZERO,
            private,
            home,
            supervisor,
            scratch,
        })
    }

    /// The folder that the program runs in.
    pub fn scratch(&self) -> &Scratch {
        &self.scratch
    }

    /// Runs a program that writes to the subject, and returns its record too.
    pub fn record(
        &mut self,
        subject: &Subject,
        recording: &Recording,
    ) -> Result<(Execution, Recorded), ProcessError> {
        self.stage(subject)?;
        let execution = self.run_as(subject, Task::Write(recording))?;
        let recorded = self.open_record().map_err(ProcessError::in_scratch(self.scratch.root()))?;
        Ok((execution, recorded))
    }

    fn open_record(&self) -> io::Result<Recorded> {
        let root = self.scratch.root();
        let (events, written) = (File::open(root.join(EVENTS))?, File::open(root.join(WRITTEN))?);
        Ok(Recorded { events, written, printed: self.masked_data(PRINTED)? })
    }

    fn run_as(&mut self, subject: &Subject, task: Task) -> Result<Execution, ProcessError> {
        let reply = self.carry_out(subject, task)?;
        let execution = self.read_reply(reply)?;
        self.settle(execution, subject, task)
    }

    /// Has the supervisor run the program on a subject that is staged.
    fn carry_out(&mut self, subject: &Subject, task: Task) -> Result<Reply, ProcessError> {
        check_name(subject.opens)?;
        if let Task::Write(recording) = task {
            self.supervisor.tell(&Order::Record(recording.clone()));
        } else if self.conditions.traced {
            self.supervisor.tell(&Order::Trace(self.tracing()));
        }
        // The clock has a tracer of its own, which follows one program.
        if let Some(within) = self.shifted_for.take()
            && !self.conditions.traced
            && self.program.service.is_none()
        {
            self.supervisor.tell(&Order::ShiftClock { within });
        }

        let path = match (subject.url, &self.absolute_work) {
            (Some(url), _) => Text(url.address.into()),
            (None, Some(work)) => Text::from(&work.join(subject.opens)),
            (None, None) => Text(file_argument(subject.opens)),
        };
        if let Some(service) = self.program.service.clone() {
            return self.serve(&service, &path, task);
        }
        let order = self.order(path);
        self.ask(&order)
    }

    /// Has the supervisor start the program's server on a folder, and then run the program.
    fn serve(&mut self, service: &Service, folder: &Text, task: Task) -> Result<Reply, ProcessError> {
        let no_port = |error| ProcessError::Start(format!("cannot find a free port on 127.0.0.1: {error}"));
        let claimed = [Port::claim().map_err(no_port)?, Port::claim().map_err(no_port)?];
        let ports = claimed.each_ref().map(|port| port.number);
        let mut server = self.program.serving(service, folder, ports);
        server.loading += self.more_loading;
        // After a failed call, only what the server holds once it is started again counts.
        if matches!(task, Task::Write(Recording { failing: Some(_), .. })) {
            server.last = None;
        }
        self.ask(&Order::Serve { server, arguments: self.program.arguments_for(folder, Some(ports)) })
    }

    /// Sends an order that runs the program, and waits for the reply.
    fn ask(&mut self, order: &Order) -> Result<Reply, ProcessError> {
        let temporary = self.conditions.tmpdir_elsewhere.then_some(OsStr::new(TMP));
        for folder in self.program.out_folder().into_iter().chain(temporary) {
            fs::create_dir_all(self.scratch.work().join(folder))
                .map_err(ProcessError::in_scratch(self.scratch.root()))?;
        }
        let reply = self.supervisor.ask(order, &self.scratch)?;
        if let Some(folder) = &mut self.stage.folder {
            let touched = if let Reply::Ran(ran) = &reply { ran.writes.all_touched() } else { None };
            folder.note_run(touched, self.program.capabilities.keeps_state);
        }
        // After every run, so that no row is ever recorded from another reader than the plan's.
        self.program.check_unchanged()?;
        Ok(reply)
    }

    /// Returns the facts of a run, or the reason why there was no run to speak of.
    fn read_reply(&self, reply: Reply) -> Result<Execution, ProcessError> {
        match reply {
            Reply::Ran(ran)
                if self.program.unstarted_exit.is_some_and(|code| ran.ending.exit == Some(code)) =>
            {
                Err(self.not_started("it did not reach the file", ran.stderr.bytes))
            }
            Reply::Ran(Ran { untraceable: Some(why), .. }) => Err(ProcessError::Start(why)),
            Reply::Ran(ran) => {
                self.check_room(&ran)?;
                self.collect(ran).map_err(ProcessError::in_scratch(self.scratch.root()))
            }
            Reply::NotStarted { why, stderr_bytes } => Err(self.not_started(&why, stderr_bytes)),
            Reply::NoSnapshot(why) => Err(self.not_started(&why, 0)),
        }
    }

    fn tracing(&self) -> Tracing {
        let capabilities = self.program.capabilities;
        let output = if !self.output_files.is_empty() {
            Output::Files
        } else if capabilities.returns_values {
            Output::Nowhere
        } else if self.program.out_name().is_some() {
            Output::Files
        } else {
            Output::Stdout
        };
        // A program may change its input in place.
        let mut inputs = self.inputs();
        inputs.retain(|input| !self.output_files.contains(&input.0));
        Tracing { failing: self.failing.clone(), output, inputs }
    }

    fn inputs(&self) -> Vec<Text> {
        self.stage.paths().into_iter().map(Text::from).collect()
    }

    fn order(&mut self, path: Text) -> Order {
        let program = &self.program;
        if !program.capabilities.keeps_state {
            let arguments = program.arguments_for(&path, None);
            return Order::Run { arguments, stdin: program.capabilities.reads_stdin.then_some(path) };
        }
        let is_known = std::mem::replace(&mut self.has_asked, true) && !program.names_file;
        let arguments = if is_known { None } else { Some(program.arguments_for(&path, None)) };
        Order::Ask { arguments, path, fresh: Refresh::take(&mut self.refresh) }
    }
}

impl Executor for ProcessExecutor {
    fn stage(&mut self, subject: &Subject) -> Result<(), ProcessError> {
        for file in &subject.files {
            check_name(file.path)?;
        }
        if let Some(folder) = &subject.folder {
            check_name(folder.name)?;
        }
        self.failing = subject.failing.as_ref().map(|(call, path)| (*call, Text::from(path)));
        if let Some(home) = &mut self.home {
            home.restore().map_err(ProcessError::in_scratch(self.scratch.root()))?;
        }
        self.stage.show(&self.scratch, subject).map_err(ProcessError::in_scratch(self.scratch.root()))
    }

    fn staged(&self, path: &Path) -> io::Result<File> {
        self.stage.file(&self.scratch, path)
    }

    fn run_staged(&mut self, subject: &Subject) -> Result<Execution, ProcessError> {
        match self.run_in_fork(subject)? {
            Some(execution) => Ok(execution),
            None => self.run_as(subject, Task::Read),
        }
    }

    fn refresh(&mut self, runs: Refresh) {
        self.refresh = self.refresh.max(Some(runs));
    }

    fn reuse_snapshot(&mut self) {
        if !self.program.capabilities.keeps_state {
            self.refresh = None;
        }
    }

    fn shift_clock(&mut self, within: Option<Duration>) {
        self.shifted_for = within;
    }

    fn allow_loading(&mut self, more: Duration) {
        self.more_loading = more;
    }

    fn is_confined(&self) -> bool {
        self.ready.confined
    }

    fn left_files(&self) -> Result<Vec<OsString>, ProcessError> {
        let mut own = self.stage.paths();
        own.extend(self.program.out_name());
        self.scratch.left_files(&own).map_err(ProcessError::in_scratch(self.scratch.root()))
    }

    fn measure_left(&self, name: &OsStr) -> Result<Option<Fingerprint>, ProcessError> {
        let measure = || self.read_files(&[name.into()])?.map(|content| content.fingerprint()).transpose();
        measure().map_err(ProcessError::in_scratch(self.scratch.root()))
    }

    fn out_files(&self) -> Result<Vec<OsString>, ProcessError> {
        let Some(named) = self.program.out_name() else { return Ok(Vec::new()) };
        let mut files = self.left_files()?;
        files.retain(|name| name.as_encoded_bytes().starts_with(OUT.as_bytes()) && !is_log(name));
        if !files.is_empty() && self.scratch.work().join(named).exists() {
            files.insert(0, named.into());
        }
        Ok(files)
    }

    fn largest_file(&self) -> u64 {
        self.scratch.largest_file()
    }

    fn read_output_from(&mut self, names: Vec<OsString>) {
        self.output_files = names;
    }
}

/// Returns a path with no links in it, unless it has a character that a script would take for code.
fn plain_absolute_path(path: &Path) -> Option<PathBuf> {
    let real = path.canonicalize().ok()?;
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || !byte.is_ascii() || b"/._-+".contains(byte);
    real.as_os_str().as_encoded_bytes().iter().all(is_plain).then_some(real)
}

/// Refuses a name that could lead out of the working folder.
fn check_name(name: &OsStr) -> Result<(), ProcessError> {
    if Text::from(name).is_file_name() {
        return Ok(());
    }
    Err(ProcessError::Start(format!("`{}` cannot be the name of a file", name.escaped())))
}
