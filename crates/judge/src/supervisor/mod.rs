//! The process between scathe and the reader. There is one for each job.
//!
//! It exists for three reasons. It adopts the reader's orphans, and since it runs one case at a time it knows
//! that all its descendants belong to that case. It outlives a `kill -9` of scathe long enough to clean up.
//! And it takes the limits and the confinement on itself once, so that each reader inherits them at no cost.

mod confine;
mod descendants;
mod signals;
mod spawn;
mod watch;
mod worker;

use std::fs::{self, File};
use std::io::{self, BufReader, Seek};
use std::os::fd::AsFd;

use scathe_evidence::Text;

use crate::scratch::{self, STDERR, STDOUT};
use crate::wire::{self, Order, Ready, Reply, Setup};
use signals::Signals;
use spawn::Spawner;
use watch::Watch;
use worker::Worker;

/// The hidden command that makes scathe's executable a supervisor.
pub const SUPERVISOR_COMMAND: &str = "__supervise";

/// Serves orders from stdin until it closes, then ends every descendant and removes the scratch folder.
pub fn supervise() -> io::Result<()> {
    let mut orders = BufReader::new(File::from(io::stdin().as_fd().try_clone_to_owned()?));
    // A session of its own has no terminal to ask questions on, and is spared signals to scathe's group.
    rustix::process::setsid()?;
    rustix::process::set_child_subreaper(Some(rustix::process::getpid()))?;
    let signals = Signals::take_over()?;
    let setup: Setup = wire::receive(&mut orders)?;

    // Landlock binds one thread and what it starts, so this thread stays free to remove the folder.
    let served = std::thread::scope(|scope| scope.spawn(|| serve(&setup, orders, signals)).join());
    descendants::end_all();
    scratch::unlock(setup.scratch.as_path());
    if setup.streams != setup.scratch {
        // Its failure must not keep the larger folder from going.
        let _ = fs::remove_dir_all(setup.streams.as_path());
    }
    fs::remove_dir_all(setup.scratch.as_path())?;
    served.unwrap_or_else(|_| Err(io::Error::other("the supervisor failed")))
}

fn serve(setup: &Setup, mut orders: BufReader<File>, signals: Signals) -> io::Result<()> {
    let mut replies = File::from(io::stdout().as_fd().try_clone_to_owned()?);
    let stream = |name| File::options().write(true).open(setup.streams.as_path().join(name));
    let mut launcher = Launcher {
        setup,
        spawner: Spawner::new(&setup.executable)?,
        nothing: File::open("/dev/null")?,
        stdout: stream(STDOUT)?,
        stderr: stream(STDERR)?,
    };
    let mut watch = Watch::new(orders.get_ref().try_clone()?, signals, setup.limits);
    confine::limit(&setup.limits)?;
    wire::send(
        &mut replies,
        &Ready {
            confined: setup.confine && confine::writes_to(setup.scratch.as_path(), setup.streams.as_path()),
        },
    )?;

    let mut worker: Option<Worker> = None;
    loop {
        let order = wire::receive(&mut orders)?;
        launcher.clear_streams()?;
        let reply = match order {
            Order::Run { arguments, stdin } => launcher.run(&arguments, stdin.as_ref(), &mut watch)?,
            Order::Ask { arguments, path, fresh } => {
                if fresh && let Some(worker) = worker.take() {
                    worker.end()?;
                }
                Worker::ask(&mut worker, &mut launcher, &arguments, &path, &mut watch)?
            }
        };
        wire::send(&mut replies, &reply)?;
    }
}

/// Starts processes whose streams go to the scratch folder's files.
struct Launcher<'a> {
    setup: &'a Setup,
    spawner: Spawner,
    nothing: File,
    // Kept open across cases: ext4 writes a truncated file to disk when it is closed.
    stdout: File,
    stderr: File,
}

impl Launcher<'_> {
    fn clear_streams(&self) -> io::Result<()> {
        for mut stream in [&self.stdout, &self.stderr] {
            if stream.seek(io::SeekFrom::End(0))? > 0 {
                stream.set_len(0)?;
                stream.rewind()?;
            }
        }
        Ok(())
    }

    fn run(&mut self, arguments: &[Text], stdin: Option<&Text>, watch: &mut Watch) -> io::Result<Reply> {
        let stdin = stdin.map(|path| File::open(path.as_path())).transpose()?;
        let streams = [stdin.as_ref().unwrap_or(&self.nothing), &self.stdout, &self.stderr];
        watch.restart();
        match self.spawner.spawn(arguments, streams.map(AsFd::as_fd)) {
            Ok(leader) => {
                let event = watch.wait(&leader, None)?;
                watch.conclude(leader, event).map(Reply::Ran)
            }
            Err(error) => Ok(not_started(&error)),
        }
    }
}

fn not_started(error: &io::Error) -> Reply {
    let remedy = match rustix::io::Errno::from_io_error(error) {
        Some(rustix::io::Errno::NOEXEC) => {
            "if it is a script, begin it with a #! line, or name its interpreter"
        }
        Some(rustix::io::Errno::NOENT) => {
            "check the interpreter on its #! line, and that the line does not end in CRLF"
        }
        _ => "check that it runs by hand",
    };
    Reply::NotStarted(format!("{error}; {remedy}"))
}
