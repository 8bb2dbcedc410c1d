//! Keeps a reader stopped just before its first look at the subject, and forks it for each case.
//!
//! The fork is made behind the C library's back, so the library still holds the old thread id. That is on purpose:
//! a lock that the reader holds stays its own. A signal that goes to the old id reaches the snapshot, and ends it.

mod checkpoint;
mod descriptors;
mod made_files;
mod start_up;

use std::io;
use std::path::Path;
use std::time::{Duration, Instant};

use rustix::process::{Pid, setpgid};

use self::checkpoint::Checkpoint;
use self::descriptors::{Inherited, OpenFiles};
use self::made_files::{Listing, MadeFiles};
use self::start_up::{StartUp, Step};
use super::capture::Printed;
use super::descendants::Spared;
use super::launcher::Launcher;
use super::ptrace::{Stop, Tracee};
use super::spawn::Leader;
use super::watch::{Watch, WatchEvent};
use crate::layout::WORK;
use crate::wire::{Fork, Reply, Writes};

/// A snapshot freezes what the reader drew as it started, such as the time or a random seed. So it is replaced after
/// this many times the time that it took to make, which costs a tenth of the run: a start also empties the processor's
/// caches, and so costs a third more than its own time.
const LIFETIME: u32 = 12;
/// In a short run that pays for only a few starts. So a reader that is seen to draw random bytes is started again
/// after every other case, until its starts have taken this long.
const TIME_FOR_CHANCE: Duration = Duration::from_secs(1);

/// The snapshot of one supervisor.
#[derive(Default)]
pub struct Snapshots {
    current: Option<Snapshot>,
    /// Whether a case has run in a fork. Only the first snapshot must prove that it is worth its cost.
    has_served: bool,
    /// How long all start-ups so far have taken.
    spent: Duration,
}

/// A stopped reader, and what it did before it stopped.
struct Snapshot {
    tracee: Tracee,
    checkpoint: Checkpoint,
    open_files: OpenFiles,
    made_files: MadeFiles,
    printed: Printed,
    writes: Writes,
    /// How long its start-up took, without the waits for a core.
    took: Duration,
    expires: Instant,
    has_drawn: bool,
    forks: u64,
}

/// Why there is no snapshot.
enum SnapshotError {
    /// The reader does not allow one, for this reason.
    Unfit(String),
    /// The supervisor must stop.
    Fatal(io::Error),
}

impl From<io::Error> for SnapshotError {
    fn from(error: io::Error) -> Self {
        Self::Unfit(format!("it cannot be snapshotted: {error}"))
    }
}

type Result<T> = std::result::Result<T, SnapshotError>;

fn unfit<T>(why: impl Into<String>) -> Result<T> {
    Err(SnapshotError::Unfit(why.into()))
}

impl Snapshots {
    /// Runs a case in a fork. It takes the snapshot first, if there is none.
    pub fn run(&mut self, order: &Fork, launcher: &mut Launcher, watch: &mut Watch) -> io::Result<Reply> {
        match self.try_run(order, launcher, watch) {
            Ok(reply) => Ok(reply),
            Err(SnapshotError::Fatal(error)) => Err(error),
            Err(SnapshotError::Unfit(why)) => {
                // Nothing of this attempt may show in the fresh process that follows.
                self.discard(watch);
                watch.streams.discard();
                watch.observer.take();
                Ok(Reply::NoSnapshot(why))
            }
        }
    }

    fn try_run(&mut self, order: &Fork, launcher: &mut Launcher, watch: &mut Watch) -> Result<Reply> {
        let wants_new_draw = |old: &Snapshot| old.has_drawn && old.forks >= 2 && self.spent < TIME_FOR_CHANCE;
        let started = Instant::now();
        if self.current.as_ref().is_some_and(|old| old.is_stale(watch) || wants_new_draw(old)) {
            self.discard(watch);
        }
        let snapshot = match &mut self.current {
            Some(snapshot) => {
                watch.streams.replay(&snapshot.printed)?;
                snapshot
            }
            none => {
                let snapshot = none.insert(Snapshot::take(order, launcher, watch, started)?);
                self.spent += snapshot.took;
                snapshot
            }
        };
        if !self.has_served && snapshot.took < order.least_start_up {
            return unfit("its start-up is too small a part of a case");
        }
        self.has_served = true;

        snapshot.forks += 1;
        let leader = snapshot.fork()?;
        watch.restart_after(snapshot.took);
        let event = watch.wait(&leader, None).map_err(SnapshotError::Fatal)?;
        let mut ran = watch.conclude(leader, event).map_err(SnapshotError::Fatal)?;
        if !snapshot.tracee.is_undisturbed() {
            return unfit("a signal was sent to the process id that it had at its start");
        }
        ran.writes.add_earlier(&snapshot.writes);
        Ok(Reply::Ran(ran))
    }

    fn discard(&mut self, watch: &mut Watch) {
        self.current = None;
        watch.end_all();
    }
}

impl Snapshot {
    /// Starts the reader, and stops it just before its first look at the subject. Its cost counts from `started`,
    /// so that it includes the end of the one before.
    fn take(order: &Fork, launcher: &mut Launcher, watch: &mut Watch, started: Instant) -> Result<Self> {
        let work = launcher.setup.scratch.as_path().join(WORK).canonicalize()?;
        let before = Listing::of(&work, &order.inputs)?;
        let start_up = StartUp { work: &work, inputs: &order.inputs, is_confined: launcher.is_confined };
        watch.restart();
        let leader = launcher.spawn_traced(&order.arguments, watch)?;
        let tracee = Tracee(leader.id());

        // It has only just been loaded, and so holds what every fresh process is given.
        next_stop(&leader, watch)?;
        tracee.set_up(false)?;
        let inherited = Inherited::of(tracee)?;
        let has_drawn = run_to_first_touch(&leader, &start_up, watch)?;
        let took = watch.time_used();

        let (writes, _) = watch.observer.take();
        if writes.used_shared_memory {
            return unfit("it uses /dev/shm before it looks at the file");
        }
        check_process(tracee, &work)?;

        let checkpoint = tracee.checkpoint()?;
        let open_files = OpenFiles::take_from(tracee, &checkpoint, &inherited)?;
        let made_files = MadeFiles::since(&before, &work, &order.inputs)?;
        let printed = watch.streams.printed(launcher.setup)?;
        watch.spared = Some(Spared::new(leader.id())?);
        let expires = Instant::now() + started.elapsed() * LIFETIME;
        Ok(Self {
            tracee,
            checkpoint,
            open_files,
            made_files,
            printed,
            writes,
            took,
            expires,
            has_drawn,
            forks: 0,
        })
    }

    fn is_stale(&self, watch: &Watch) -> bool {
        // A stream that overflowed was replaced, and the snapshot still holds the old one.
        Instant::now() > self.expires || !watch.streams.has_pipes_of(&self.printed)
    }

    /// Makes a copy of the reader, and lets that run on untraced.
    fn fork(&self) -> io::Result<Leader> {
        self.made_files.restore()?;
        // The copy is the supervisor's child, as a fresh process is, and waits for us before it runs.
        let flags = libc::CLONE_PARENT | libc::CLONE_PTRACE | libc::SIGCHLD;
        let id = self.tracee.call(&self.checkpoint, libc::SYS_clone, &[flags as u64])?;
        let copy = Tracee(Pid::from_raw(id as i32).ok_or(io::ErrorKind::InvalidData)?);

        // CLONE_PTRACE makes the copy begin with a stop.
        copy.wait()?;
        setpgid(Some(copy.0), Some(copy.0))?;
        self.open_files.give_to(copy, &self.checkpoint)?;
        copy.release(&self.checkpoint)?;
        Ok(Leader::of_child(copy.0))
    }
}

/// Leaves the reader at the start of the call by which it first looks at the subject. Returns whether it drew random bytes on the way.
fn run_to_first_touch(leader: &Leader, start_up: &StartUp, watch: &mut Watch) -> Result<bool> {
    let mut has_drawn = false;
    loop {
        Tracee(leader.id()).resume(0)?;
        match next_stop(leader, watch)? {
            Stop::Entry(call) => match start_up.judge(&call)? {
                Step::Harmless => {}
                Step::Draw => has_drawn = true,
                Step::Touch => return Ok(has_drawn),
                Step::Unrepeatable(what) => return unfit(format!("it {what} before it looks at the file")),
            },
            Stop::Exit(_) | Stop::Exec | Stop::Clone | Stop::Suspended | Stop::Filtered(_) => {}
            Stop::Signal(_) => return unfit("it gets a signal before it looks at the file"),
            Stop::Foreign => return unfit("it is a 32-bit program"),
            Stop::Gone => return unfit("it ends without a look at the file"),
        }
    }
}

fn next_stop(leader: &Leader, watch: &mut Watch) -> Result<Stop> {
    // To a tracer, a stop counts as an exit.
    match watch.wait(leader, None).map_err(SnapshotError::Fatal)? {
        WatchEvent::Exited if !watch.is_out_of_time() => Ok(Tracee(leader.id()).wait()?),
        _ => unfit("it reaches a limit before it looks at the file"),
    }
}

/// Refuses a process whose copies would share something that can change, or would hold what is removed between cases.
fn check_process(tracee: Tracee, work: &Path) -> Result<()> {
    let process = Path::new("/proc").join(tracee.0.to_string());
    let folder = process.join("cwd").read_link()?;
    if folder.starts_with(work) && folder != work {
        return unfit("it moves into a folder of its own before it looks at the file");
    }

    let maps = std::fs::read(process.join("smaps"))?;
    let work = work.to_string_lossy();
    for line in String::from_utf8_lossy(&maps).lines() {
        // `sh` with `mw` is shared memory that may be written. A fork lacks `dc` memory, and gets `wf` memory wiped.
        let flags: Vec<_> = line.strip_prefix("VmFlags:").unwrap_or_default().split_whitespace().collect();
        if (flags.contains(&"sh") && flags.contains(&"mw")) || line.contains(&*work) {
            return unfit("it maps shared memory or a file of its own before it looks at the file");
        } else if flags.contains(&"dc") || flags.contains(&"wf") {
            return unfit("it has memory that a fork does not copy");
        }
    }
    Ok(())
}
