//! One command, run by this same executable as a child, with all that it prints.

use std::io::{self, BufRead, BufReader, Read};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, getpid, getppid, kill_process, set_parent_process_death_signal};
use scathe_text::{Escaped, Message};
use serde_json::{Value, json};

use super::anchors::Anchors;
use super::command::Approved;
use super::evidence::{self, Standing};
use super::rules;
use crate::failure::Exit;
use crate::news::{self, News, Outcomes, Progress};

const MOST_STDOUT: u64 = 8 << 20;
const MOST_STDERR: usize = 256 << 10;
/// How long a cancelled command has to reach a clean point, before it is killed.
const GRACE: Duration = Duration::from_secs(5);
const TICK: Duration = Duration::from_millis(10);

pub struct CommandRun {
    id: u64,
    command: Approved,
    anchors: Arc<Anchors>,
    state: Mutex<RunState>,
}

#[derive(Default)]
struct RunState {
    progress: Option<Progress>,
    /// The evidence folder that it works in.
    folder: Option<PathBuf>,
    /// That folder, and those that it compared, as they were when it ended.
    evidence: Vec<Standing>,
    manifest: Option<PathBuf>,
    earlier_manifest: Option<PathBuf>,
    replayed: Option<Outcomes>,
    stdout: String,
    /// What a terminal would have shown.
    stderr: String,
    /// The same, message by message.
    said: Vec<Message>,
    /// Whether it printed more than was kept.
    cut: bool,
    cancelled: Option<Instant>,
    exit: Option<i32>,
}

impl RunState {
    fn keep(&mut self, text: &str, message: Message) {
        if self.stderr.len() > MOST_STDERR {
            self.cut = true;
        } else {
            self.stderr.extend([text, "\n"]);
            self.said.push(message);
        }
    }
}

impl CommandRun {
    pub fn start(executable: PathBuf, command: Approved, anchors: Arc<Anchors>) -> Arc<Self> {
        static STARTED: AtomicU64 = AtomicU64::new(0);
        let id = STARTED.fetch_add(1, Ordering::Relaxed);
        let run = Arc::new(Self { id, command, anchors, state: Mutex::default() });
        let attended = run.clone();
        thread::spawn(move || {
            let ended = attended.attend(&executable);
            let evidence = attended.look_at_evidence();
            let mut state = attended.state();
            state.evidence = evidence;
            state.exit = Some(match ended {
                Ok(status) => status.code().unwrap_or_else(|| 128 + status.signal().unwrap_or_default()),
                Err(error) => {
                    let why = format!("cannot run {}: {error}", executable.escaped());
                    state.keep(&format!("error: {why}"), why.into());
                    Exit::Io as i32
                }
            });
        });
        run
    }

    pub fn id(&self) -> u64 {
        self.id
    }

    /// Whether it is still at work in this folder, or in one around it.
    pub fn is_writing(&self, folder: &Path) -> bool {
        let own = self.state().folder.as_ref().and_then(|own| own.canonicalize().ok());
        self.is_running()
            && own.zip(folder.canonicalize().ok()).is_some_and(|(own, real)| real.starts_with(own))
    }

    pub fn is_running(&self) -> bool {
        self.state().exit.is_none()
    }

    /// Asks it to end, as Ctrl-C would.
    pub fn cancel(&self) {
        self.state().cancelled.get_or_insert_with(Instant::now);
    }

    /// Cancels it, and waits until it has ended.
    pub fn stop(&self) {
        while self.is_running() {
            self.cancel();
            thread::sleep(TICK);
        }
    }

    pub fn stdout(&self) -> String {
        self.state().stdout.clone()
    }

    /// What a tab shows of another's run.
    pub fn outline(&self, slot: &str) -> Value {
        json!({"slot": slot, "line": self.command.line()})
    }

    pub fn describe(&self) -> Value {
        let state = self.state();
        let parsed = self.command.parsed();
        let has_saved = state.exit == Some(0) && rules::REPLACE_OUT.contains(&parsed.name());
        json!({
            "id": self.id,
            "line": self.command.line(),
            "command": parsed.name(),
            "subject": parsed.subject(),
            "baseline": parsed.texts("baseline").next(),
            "updates_baseline": parsed.updates_baseline(),
            "saved": if has_saved { parsed.texts("out").next() } else { None },
            "progress": state.progress,
            "evidence": state.evidence,
            "manifest": state.manifest,
            "earlier_manifest": state.earlier_manifest,
            "replayed": state.replayed,
            "stdout": state.stdout,
            "stderr": state.stderr,
            "said": state.said,
            "cut": state.cut,
            "cancelled": state.cancelled.is_some(),
            "exit": state.exit,
        })
    }

    /// Looks at the folders that the command used. A run that failed its control has removed its own.
    fn look_at_evidence(&self) -> Vec<Standing> {
        let own = self.state().folder.clone();
        let folders = self.command.parsed().paths("dirs").chain(own.as_deref());
        folders.filter(|path| path.exists()).map(|path| evidence::look(path, &|_| None)).collect()
    }

    fn attend(&self, executable: &Path) -> io::Result<ExitStatus> {
        let mut command = Command::new(executable);
        // In a group of its own, so that it hears of Ctrl-C once, from the window.
        command.arg0(news::PROGRAM_NAME).args(self.command.words()).process_group(0);
        command.envs(self.command.environment().iter().cloned());
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        end_with_this_thread(&mut command);
        let mut child = command.spawn()?;
        let stdout = child.stdout.take();
        let stderr = child.stderr.take();
        thread::scope(|scope| {
            scope.spawn(|| stdout.map(|stdout| self.keep_stdout(stdout)));
            scope.spawn(|| stderr.map(|stderr| self.keep_stderr(stderr)));
            self.wait(&mut child)
        })
    }

    /// Waits for the child, and ends it if the run is cancelled.
    ///
    /// It is signalled only here, before it is reaped, so its id cannot have passed to a stranger. The readers need
    /// no signal: their supervisors end them when the command is gone.
    fn wait(&self, child: &mut Child) -> io::Result<ExitStatus> {
        let mut told = false;
        loop {
            if let Some(status) = child.try_wait()? {
                return Ok(status);
            }
            let cancelled = self.state().cancelled;
            match cancelled {
                Some(since) if since.elapsed() > GRACE => child.kill()?,
                Some(_) if !told => told = kill_process(Pid::from_child(child), Signal::TERM).is_ok(),
                _ => {}
            }
            thread::sleep(TICK);
        }
    }

    fn keep_stdout(&self, mut stdout: impl Read) -> io::Result<()> {
        let mut kept = Vec::new();
        stdout.by_ref().take(MOST_STDOUT).read_to_end(&mut kept)?;
        let dropped = io::copy(&mut stdout, &mut io::sink())?;
        let mut state = self.state();
        state.stdout = String::from_utf8_lossy(&kept).into_owned();
        state.cut |= dropped > 0;
        Ok(())
    }

    fn keep_stderr(&self, stderr: impl Read) -> io::Result<()> {
        for line in BufReader::new(stderr).split(b'\n') {
            let line = line?;
            let mut state = self.state();
            match News::read(&line) {
                Some(news) => self.hear(news, &mut state),
                None => {
                    let text = String::from_utf8_lossy(&line);
                    state.keep(&text, text.as_ref().into());
                }
            }
        }
        Ok(())
    }

    fn hear(&self, news: News, state: &mut RunState) {
        match news {
            News::Said { text, message } => state.keep(&text, message),
            News::Progress(progress) => state.progress = Some(progress),
            // The first is the outermost, where a run has several.
            News::Folder(folder) => drop(state.folder.get_or_insert(folder)),
            News::Plan { folder, sha256 } => {
                // A resumed run has only read its hash from the folder.
                if !rules::RUN_EVIDENCE.contains(&self.command.parsed().name()) {
                    self.anchors.note(&folder, sha256);
                }
                state.folder.get_or_insert(folder);
            }
            News::Manifest(path) => state.manifest = Some(path),
            News::EarlierManifest(path) => state.earlier_manifest = Some(path),
            News::Replayed(outcomes) => state.replayed = Some(outcomes),
        }
    }

    fn state(&self) -> MutexGuard<'_, RunState> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Has the kernel terminate the child when the thread that starts it ends, as it does on `kill -9` of the window.
#[expect(unsafe_code, reason = "std has no safe way to ask for a parent-death signal")]
fn end_with_this_thread(command: &mut Command) {
    let window = getpid();
    let ask = move || {
        set_parent_process_death_signal(Some(Signal::TERM))?;
        // The window may have died before that took effect.
        if getppid() == Some(window) { Ok(()) } else { Err(io::ErrorKind::BrokenPipe.into()) }
    };
    // SAFETY: between fork and exec, `ask` makes two system calls, and neither allocates nor takes a lock.
    unsafe { command.pre_exec(ask) };
}
