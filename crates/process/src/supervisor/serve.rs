//! Runs a case that has a server: starts it, waits until it may be asked, and runs its client.
//!
//! The server is then killed with all else, and never asked to stop. A clean shutdown could save what a crash loses.

use std::fs::File;
use std::io::{self, Write};
use std::os::fd::AsFd;
use std::time::{Duration, Instant};

use rustix::process::{Pid, WaitId, WaitIdOptions, waitid};
use scathe_evidence::{Ending, Extent, Text};

use super::core_wait::{has_thread_in, is_running};
use super::descendants::{children, with_descendants};
use super::launcher::{Launcher, not_started};
use super::spawn::{Leader, SpawnError};
use super::watch::{Watch, WatchEvent};
use super::{sockets, system_v};
use crate::death::FAULTS;
use crate::layout::{LIVE, LOG};
use crate::wire::{Ran, Reply, Served, Serving};

/// A server that is busy for this long without the disk is taken to poll, and no longer to load its data.
const LONGEST_BUSY: Duration = Duration::from_secs(2);
/// A server's sockets close a moment before it can be reaped.
const DYING: Duration = Duration::from_millis(5);
/// How long a server is recorded after its client has ended, since it may compact or flush on a timer.
const LINGERING: Duration = Duration::from_secs(1);
/// How much of the log of a server that did not come up is its stderr.
const QUOTED_LOG: u64 = 16 << 10;

/// The process that was started as the server. It may have exited and left a child to serve.
pub struct ServerProcess {
    id: Pid,
    ending: Option<Ending>,
    /// The first failure of a process that it left behind, such as the daemon itself.
    orphans_failure: Option<Ending>,
    /// The first crash of any other process. Its parent may keep quiet about that, and go on.
    workers_crash: Option<Ending>,
    /// All its processes that were seen.
    processes: Vec<Pid>,
    started: Instant,
}

/// What cuts a case short.
enum Cut {
    /// The server did not come up.
    Down(WatchEvent),
    NotStarted(SpawnError),
    Failed(io::Error),
}

impl From<io::Error> for Cut {
    fn from(error: io::Error) -> Self {
        Self::Failed(error)
    }
}

impl From<SpawnError> for Cut {
    fn from(error: SpawnError) -> Self {
        Self::NotStarted(error)
    }
}

impl ServerProcess {
    /// Takes note of a thread that has ended, and that is not yet reaped.
    pub fn note_end(&mut self, id: Pid) {
        let Ok(Some(status)) = waitid(WaitId::Pid(id), WaitIdOptions::EXITED | WaitIdOptions::NOWAIT) else {
            return;
        };
        let ending =
            Ending { exit: status.exit_status(), signal: status.terminating_signal(), timed_out: false };
        let has_failed = ending.signal.map_or(ending != Ending::exited(0), |signal| FAULTS.contains(&signal));
        if id == self.id {
            self.ending.get_or_insert(ending);
        } else if has_failed && ending.signal.is_some_and(|signal| signal != libc::SIGABRT) {
            // An abort is left out, since that is how a worker of PostgreSQL's refuses damaged data.
            self.workers_crash.get_or_insert(ending);
        } else if self.ending.is_some() && has_failed && children().contains(&id) {
            self.orphans_failure.get_or_insert(ending);
        }
    }

    /// The signal of a crash that has ended it, or one of its workers.
    fn crash(&self) -> Option<Ending> {
        let own = self.ending.filter(|ending| ending.signal.is_some_and(|signal| FAULTS.contains(&signal)));
        own.or(self.workers_crash)
    }

    /// Call it before its processes are killed.
    pub fn remove_shared_memory(self) {
        let is_own =
            |process| self.processes.contains(&process) || with_descendants(children()).contains(&process);
        system_v::remove_segments_of(is_own, self.started.elapsed());
    }
}

/// One case.
struct Case<'a, 'b> {
    serving: &'a Serving,
    launcher: &'a mut Launcher<'b>,
    watch: &'a mut Watch,
    log: File,
    /// What the command that says if the server is ready printed, the last time that it ended. `None` until it has run.
    answer: Option<Vec<u8>>,
}

/// Runs a case, whose client has these arguments.
pub fn run(
    serving: &Serving,
    arguments: &[Text],
    launcher: &mut Launcher,
    watch: &mut Watch,
) -> io::Result<Reply> {
    let log = open_empty(launcher, LOG)?;
    watch.restart();
    let mut case = Case { serving, launcher, watch, log, answer: None };
    match case.start_server().and_then(|()| case.run_client(arguments)) {
        Ok(ran) => Ok(Reply::Ran(ran)),
        Err(Cut::Down(event)) => case.conclude_down(event).map(Reply::Ran),
        Err(Cut::NotStarted(error)) => {
            case.watch.end_all();
            Ok(not_started(&error))
        }
        Err(Cut::Failed(error)) => Err(error),
    }
}

impl Case<'_, '_> {
    fn start_server(&mut self) -> Result<(), Cut> {
        let streams = [self.launcher.nothing.as_fd(), self.log.as_fd(), self.log.as_fd()];
        let id = self.launcher.spawner.spawn_other(&self.serving.server, streams)?.id();
        let started = Instant::now();
        self.watch.server = Some(ServerProcess {
            id,
            ending: None,
            orphans_failure: None,
            workers_crash: None,
            processes: vec![id],
            started,
        });

        // Its own sockets are looked at, so that no stranger on that port is ever taken for it.
        while !self.pause(started)?.into_iter().any(|process| sockets::listens(process, self.serving.port)) {}
        if self.serving.ready.is_some() {
            while !self.says_ready()? {
                self.pause(started)?;
            }
        } else {
            self.wait_until_idle()?;
        }
        self.watch.extend(self.serving.loading);
        self.watch.rest(self.serving.loading)?.map_or(Ok(()), |event| Err(Cut::Down(event)))
    }

    /// Many servers listen first, and load their data then.
    fn wait_until_idle(&mut self) -> Result<(), Cut> {
        let listening = Instant::now();
        let mut last_read = self.watch.time_used();
        let mut idle_looks = 0;
        while idle_looks < 2 && self.watch.time_used().saturating_sub(last_read) < LONGEST_BUSY {
            let processes = self.pause(listening)?;
            let has_thread = |states| processes.iter().any(|&process| has_thread_in(states, process));
            // It runs, or waits for the disk, the tracer or the listener. For the last, it seems to sleep.
            let is_screened = || self.watch.observer.thread().is_some_and(is_running);
            idle_looks = if is_screened() || has_thread("RDt") || is_screened() { 0 } else { idle_looks + 1 };
            if idle_looks == 0 && has_thread("D") {
                last_read = self.watch.time_used();
            }
        }
        Ok(())
    }

    fn says_ready(&mut self) -> Result<bool, Cut> {
        let Some(ready) = &self.serving.ready else { return Ok(true) };
        // In the log, its complaints would bury those of a server that fails.
        let answer = open_empty(self.launcher, LIVE)?;
        self.answer.get_or_insert_default();
        let streams = [self.launcher.nothing.as_fd(), answer.as_fd(), answer.as_fd()];
        let leader = self.launcher.spawner.spawn_other(ready, streams)?;
        match self.watch.wait(&leader, None)? {
            WatchEvent::Exited => {
                self.answer = Some(self.end_of(LIVE)?);
                Ok(leader.reap()? == Ending::exited(0))
            }
            event => Err(Cut::Down(event)),
        }
    }

    /// Waits a little, and the longer the more time has passed. Returns the server's processes, or fails once it cannot
    /// come up any more.
    fn pause(&mut self, since: Instant) -> Result<Vec<Pid>, Cut> {
        let pause = (since.elapsed() / 16).clamp(Duration::from_micros(500), Duration::from_millis(50));
        if let Some(event) = self.watch.rest(pause)? {
            return Err(Cut::Down(event));
        }
        let has_failed = self.server_ending().is_some_and(|ending| ending != Ending::exited(0));
        let processes = self.processes();
        if has_failed || processes.is_empty() { Err(Cut::Down(WatchEvent::Exited)) } else { Ok(processes) }
    }

    fn processes(&mut self) -> Vec<Pid> {
        let processes = with_descendants(children());
        if let Some(server) = &mut self.watch.server {
            let new: Vec<_> = processes.iter().filter(|id| !server.processes.contains(id)).collect();
            server.processes.extend(new);
        }
        processes
    }

    fn server_ending(&self) -> Option<Ending> {
        self.watch.server.as_ref()?.ending
    }

    fn server_crash(&self) -> Option<Ending> {
        self.watch.server.as_ref()?.crash()
    }

    fn run_client(&mut self, arguments: &[Text]) -> Result<Ran, Cut> {
        let streams = &self.watch.streams;
        let streams = [self.launcher.nothing.as_fd(), streams.stdout.input(), streams.stderr.input()];
        let client = self.launcher.spawner.spawn(arguments, streams)?;
        self.watch.tracer.iter_mut().for_each(|tracer| tracer.set_client(Some(client.id())));
        let (mut ending, event) = self.wait_for(client)?;
        self.watch.tracer.iter_mut().for_each(|tracer| tracer.set_client(None));

        let mut served = Served::default();
        if event == WatchEvent::Exited && ending == Ending::exited(0) {
            self.linger()?;
            served.last = self.read_last()?;
        } else if event == WatchEvent::Exited {
            // A client that fails because its server crashed has not refused anything.
            self.watch.rest(DYING)?;
            ending = self.server_crash().unwrap_or(ending);
        }
        Ok(Ran { served: Some(served), ..self.watch.conclude_after(ending, event)? })
    }

    /// Goes on recording a server whose client has ended, be that the writer or the reader of a recovery.
    fn linger(&mut self) -> io::Result<()> {
        let Some(recorder) = self.watch.recorder().filter(|recorder| !recorder.fails_a_call) else {
            return Ok(());
        };
        // A reader's exit acknowledges nothing.
        if self.serving.last.is_some() {
            recorder.note_exit();
        }
        self.watch.extend(LINGERING);
        self.watch.rest(LINGERING).map(drop)
    }

    /// Asks the server what it holds, which is what its client's exit has acknowledged.
    fn read_last(&mut self) -> Result<Option<Ending>, Cut> {
        let Some(last) = &self.serving.last else { return Ok(None) };
        let live = open_empty(self.launcher, LIVE)?;
        let reader = self
            .launcher
            .spawner
            .spawn_other(last, [self.launcher.nothing.as_fd(), live.as_fd(), self.log.as_fd()])?;
        let (ending, event) = self.wait_for(reader)?;
        Ok(Some(Ending { timed_out: event == WatchEvent::TimedOut, ..ending }))
    }

    fn end_of(&self, name: &str) -> io::Result<Vec<u8>> {
        let log = Extent::of(File::open(self.launcher.setup.scratch.as_path().join(name))?)?;
        log.read(log.len.saturating_sub(QUOTED_LOG), QUOTED_LOG)
    }

    /// Waits for a process. One that reaches a limit is left for the end of the case to kill.
    fn wait_for(&mut self, leader: Leader) -> io::Result<(Ending, WatchEvent)> {
        let event = self.watch.wait(&leader, None)?;
        let killed = Ending { exit: None, signal: Some(libc::SIGKILL), timed_out: false };
        Ok((if event == WatchEvent::Exited { leader.reap()? } else { killed }, event))
    }

    /// The server's ending and the end of its log stand in for those of the client.
    fn conclude_down(&mut self, event: WatchEvent) -> io::Result<Ran> {
        let orphans_failure = self.watch.server.as_ref().and_then(|server| server.orphans_failure);
        let own_failure = self.server_ending().filter(|ending| *ending != Ending::exited(0));
        let failure = self.server_crash().or(own_failure).or(orphans_failure);
        // A daemon that has given up has not hung, though a helper of its lives on.
        let has_given_up = event == WatchEvent::TimedOut && failure.is_some() && self.answer.is_none();
        let event = if has_given_up { WatchEvent::Exited } else { event };
        let ending = failure.unwrap_or(Ending::exited(1));
        self.watch.end_all();
        // Of a server that lived on, only the last answer tells why it never was ready.
        if event != WatchEvent::Exited
            && let Some(answer) = &self.answer
        {
            self.log.write_all(answer)?;
        }
        let log = self.end_of(LOG)?;
        self.watch.streams.stderr.append(&log)?;
        Ok(Ran {
            served: Some(Served { is_down: true, last: None }),
            ..self.watch.conclude_after(ending, event)?
        })
    }
}

/// Several processes may write to it at once, so each write appends.
fn open_empty(launcher: &Launcher, name: &str) -> io::Result<File> {
    let file = File::options().append(true).open(launcher.setup.scratch.as_path().join(name))?;
    file.set_len(0)?;
    Ok(file)
}
