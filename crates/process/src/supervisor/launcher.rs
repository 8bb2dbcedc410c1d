//! Starts the reader's processes, with the streams that the watch reads.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io;
use std::os::fd::AsFd;
use std::os::unix::ffi::OsStrExt;
use std::time::{Duration, Instant};

use rustix::io::Errno;
use scathe_evidence::Text;

use super::descendants;
use super::spawn::{Leader, SpawnError, Spawner};
use super::trace::{Recorder, forbidden};
use super::watch::{Watch, WatchEvent};
use crate::wire::{Reply, Setup};

/// A child that lives longer than this after the writer's exit is taken for a daemon.
const LONGEST_AFTER_EXIT: Duration = Duration::from_secs(10);

/// What is needed to start the reader.
pub struct Launcher<'a> {
    pub setup: &'a Setup,
    pub spawner: Spawner,
    /// /dev/null, the stdin of a reader that is given its file by name.
    pub nothing: File,
    /// Whether Landlock stops all of the reader's writes outside its scratch folder.
    pub is_confined: bool,
}

impl<'a> Launcher<'a> {
    pub fn new(setup: &'a Setup) -> io::Result<Self> {
        let spawner = Spawner::new(&setup.executable)?;
        Ok(Self { setup, spawner, nothing: File::open("/dev/null")?, is_confined: false })
    }

    /// Starts a process that stops for ptrace as soon as its program is loaded.
    pub fn spawn_traced(&mut self, arguments: &[Text], watch: &Watch) -> io::Result<Leader> {
        self.spawner.traces_next = true;
        let streams = [self.nothing.as_fd(), watch.streams.stdout.input(), watch.streams.stderr.input()];
        self.spawner
            .spawn(arguments, streams)
            .map_err(|(SpawnError::Exec(error) | SpawnError::Untraceable(error))| error)
    }

    /// Runs a case in a fresh process. `stdin` is the path of the file that it reads there.
    pub fn run(&mut self, arguments: &[Text], stdin: Option<&Text>, watch: &mut Watch) -> io::Result<Reply> {
        let stdin = stdin.map(|path| File::open(path.as_path())).transpose()?;
        let stdin = stdin.as_ref().unwrap_or(&self.nothing).as_fd();
        watch.restart();
        let streams = [stdin, watch.streams.stdout.input(), watch.streams.stderr.input()];
        let leader = match self.spawner.spawn(arguments, streams) {
            Ok(leader) => leader,
            Err(error) => return Ok(not_started(&error)),
        };
        let event = watch.wait(&leader, None)?;
        if event == WatchEvent::Exited && watch.recorder().is_some_and(|recorder| recorder.waits_for_children)
        {
            let ending = leader.reap()?;
            wait_for_children(watch)?;
            return watch.conclude_after(ending, event).map(Reply::Ran);
        }
        watch.conclude(leader, event).map(Reply::Ran)
    }
}

/// Goes on recording until the children of a writer that has exited have ended too.
fn wait_for_children(watch: &mut Watch) -> io::Result<()> {
    watch.recorder().into_iter().for_each(Recorder::note_exit);
    let exited = Instant::now();
    while let Some(&child) = descendants::children().first() {
        let pause = (exited.elapsed() / 10).max(Duration::from_micros(200));
        if exited.elapsed() > LONGEST_AFTER_EXIT || watch.rest(pause)?.is_some() {
            let name = fs::read(format!("/proc/{child}/comm")).unwrap_or_default();
            if let Some(recorder) = watch.recorder() {
                recorder.note_left_running(OsStr::from_bytes(name.trim_ascii_end()).into());
            }
            break;
        }
    }
    Ok(())
}

/// Returns the reply for a process that did not start, with the likely remedy.
pub fn not_started(error: &SpawnError) -> Reply {
    let error = match error {
        SpawnError::Exec(error) => error,
        SpawnError::Untraceable(error) => {
            return Reply::NotStarted { why: forbidden(error), stderr_bytes: 0 };
        }
    };
    let remedy = match Errno::from_io_error(error) {
        Some(Errno::NOEXEC) => "if it is a script, begin it with a #! line, or name its interpreter",
        Some(Errno::NOENT) => "check the interpreter on its #! line, and that the line does not end in CRLF",
        Some(Errno::AGAIN) => "lower --jobs, or raise `ulimit -u`",
        _ => "check that it runs by hand",
    };
    Reply::NotStarted { why: format!("{error}; {remedy}"), stderr_bytes: 0 }
}
