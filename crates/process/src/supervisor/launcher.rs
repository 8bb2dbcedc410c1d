//! Starts the reader's processes, with the streams that the watch reads.

use std::fs::File;
use std::io;
use std::os::fd::AsFd;

use rustix::io::Errno;
use scathe_evidence::Text;

use super::spawn::{Leader, Spawner};
use super::watch::Watch;
use crate::wire::{Reply, Setup};

/// What is needed to start the reader.
pub struct Launcher<'a> {
    pub setup: &'a Setup,
    pub spawner: Spawner,
    /// /dev/null, the stdin of a reader that is given its file by name.
    nothing: File,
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
        self.spawner.spawn(arguments, streams)
    }

    /// Runs a case in a fresh process. `stdin` is the path of the file that it reads there.
    pub fn run(&mut self, arguments: &[Text], stdin: Option<&Text>, watch: &mut Watch) -> io::Result<Reply> {
        let stdin = stdin.map(|path| File::open(path.as_path())).transpose()?;
        let stdin = stdin.as_ref().unwrap_or(&self.nothing).as_fd();
        watch.restart();
        let streams = [stdin, watch.streams.stdout.input(), watch.streams.stderr.input()];
        match self.spawner.spawn(arguments, streams) {
            Ok(leader) => {
                let event = watch.wait(&leader, None)?;
                watch.conclude(leader, event).map(Reply::Ran)
            }
            Err(error) => Ok(not_started(&error)),
        }
    }
}

/// Returns the reply for a failed exec, with its likely remedy.
pub fn not_started(error: &io::Error) -> Reply {
    let remedy = match Errno::from_io_error(error) {
        Some(Errno::NOEXEC) => "if it is a script, begin it with a #! line, or name its interpreter",
        Some(Errno::NOENT) => "check the interpreter on its #! line, and that the line does not end in CRLF",
        Some(Errno::AGAIN) => "lower --jobs, or raise `ulimit -u`",
        _ => "check that it runs by hand",
    };
    Reply::NotStarted { why: format!("{error}; {remedy}"), stderr_bytes: 0 }
}
