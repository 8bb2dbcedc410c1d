//! The process between scathe and the reader. There is one for each case that runs at once.
//!
//! It exists for three reasons. It adopts the reader's orphans, and since it runs one case at a time it knows
//! that all its descendants belong to that case. It outlives a `kill -9` of scathe long enough to clean up.
//! And it takes the limits and the confinement on itself once, so that each reader inherits them at no cost.
#![cfg_attr(not(target_arch = "x86_64"), allow(dead_code, reason = "some parts serve only snapshots"))]

mod call;
mod capture;
mod confine;
mod core_wait;
mod descendants;
mod entry;
mod filter;
mod kills;
mod launcher;
mod listen;
mod memory;
mod originals;
mod paths;
mod ptrace;
mod seccomp;
mod serve;
mod signals;
#[cfg_attr(not(target_arch = "x86_64"), path = "snapshot/elsewhere.rs")]
mod snapshot;
mod sockets;
mod spawn;
mod system_v;
mod trace;
mod watch;
mod worker;
mod writes;

use std::fs::{self, File};
use std::io::{self, BufReader};
use std::os::fd::AsFd;

use crate::disk;
use crate::wire::{self, Failure, Order, Ran, Ready, Reply, Setup};
use capture::Streams;
use launcher::Launcher;
use listen::Observer;
use ptrace::{FailedCalls, ShiftedClock};
use scathe_evidence::Text;
use seccomp::Filter;
use signals::Signals;
use snapshot::Snapshots;
use trace::Tracer;
use watch::Watch;
use worker::Worker;

pub(crate) use confine::{SHARED_MEMORY, lower_limit};
pub(crate) use core_wait::CoreWait;
pub(crate) use descendants::resident_bytes;
pub(crate) use seccomp::{Listener, Response};
pub(crate) use spawn::Leader;

/// The hidden command that makes scathe's executable a supervisor.
pub const SUPERVISOR_COMMAND: &str = "__supervise";

/// Serves orders from stdin until it closes, then ends every descendant and removes the scratch folder.
pub fn supervise() -> io::Result<()> {
    let served = supervise_until_closed();
    if let Err(error) = &served
        && let Some(errno) = error.raw_os_error()
    {
        // If this fails too, scathe has gone.
        let _ = wire::send(&mut io::stdout(), &Err::<(), Failure>(errno));
    }
    served
}

fn supervise_until_closed() -> io::Result<()> {
    let mut orders = BufReader::new(File::from(io::stdin().as_fd().try_clone_to_owned()?));
    // A session of its own has no terminal to ask questions on, and is spared signals to scathe's group.
    rustix::process::setsid()?;
    // A reader's orphans then become our children, and not those of init.
    rustix::process::set_child_subreaper(Some(rustix::process::getpid()))?;
    let signals = Signals::take_over()?;
    let setup: Setup = wire::receive(&mut orders)?;

    // Landlock binds one thread and what it starts, so this thread stays free to remove the folder.
    let served = std::thread::scope(|scope| {
        let server = std::thread::Builder::new().spawn_scoped(scope, || serve(&setup, orders, signals))?;
        server.join().unwrap_or_else(|_| Err(io::Error::other("the supervisor failed")))
    });
    disk::unlock(setup.scratch.as_path());
    served.and(fs::remove_dir_all(setup.scratch.as_path()))
}

fn serve(setup: &Setup, mut orders: BufReader<File>, signals: Signals) -> io::Result<()> {
    let mut replies = File::from(io::stdout().as_fd().try_clone_to_owned()?);
    let mut launcher = Launcher::new(setup)?;
    let streams = Streams::open(setup)?;
    let mut watch = Watch::new(orders.get_ref().try_clone()?, signals, streams, Observer::new(setup)?, setup);
    if let Some(scope) = setup.traced {
        watch.tracer = Some(Tracer::new(setup)?);
        launcher.spawner.filter = Some(Filter::for_tracer(scope)?);
    } else if setup.notes_failures {
        watch.failed_calls = Some(FailedCalls::default());
    }
    let ready = restrict_this_thread(setup, &mut watch.observer)?;
    launcher.is_confined = ready.confined;
    wire::send(&mut replies, &Ok::<_, Failure>(ready))?;

    let mut server = Server {
        snapshots: Snapshots::default(),
        worker: None,
        worker_arguments: Vec::new(),
        watch,
        launcher,
    };
    loop {
        if let Some(reply) = server.obey(wire::receive(&mut orders)?)? {
            wire::send(&mut replies, &Ok::<_, Failure>(reply))?;
        }
    }
}

/// Takes on the limits, the confinement and the filter, which every reader then inherits.
fn restrict_this_thread(setup: &Setup, observer: &mut Observer) -> io::Result<Ready> {
    confine::limit(&setup.limits)?;
    let confinement = if setup.confine { confine::writes_to(setup.scratch.as_path()) } else { None };
    let restricted = confinement.is_some();
    let confined = confinement.as_ref().is_some_and(|confinement| confinement.stops_truncation);
    observer.start(setup, confinement);
    if setup.skips_syncs {
        // Without it, the reader only takes longer.
        let _ = Filter::skipping_syncs().and_then(|filter| filter.install());
    }
    Ok(Ready { restricted, confined, listens: observer.listens })
}

/// What the supervisor keeps from one order to the next.
struct Server<'a> {
    snapshots: Snapshots,
    worker: Option<Worker>,
    worker_arguments: Vec<Text>,
    watch: Watch,
    launcher: Launcher<'a>,
}

impl Server<'_> {
    /// Carries out an order. One that only prepares the next run gets no reply.
    fn obey(&mut self, order: Order) -> io::Result<Option<Reply>> {
        self.watch.streams.clear()?;
        self.launcher.spawner.traces_next |= self.watch.failed_calls.is_some();

        let reply = match order {
            Order::Trace(tracing) => {
                if let Some(tracer) = &mut self.watch.tracer {
                    tracer.begin(tracing);
                }
                return Ok(None);
            }
            Order::Record(recording) => {
                if let Some(tracer) = &mut self.watch.tracer {
                    tracer.begin_record(recording)?;
                }
                return Ok(None);
            }
            Order::ShiftClock { within } => {
                // The time can be shifted only for a process that is traced from its start.
                self.end_worker()?;
                self.watch.clock = ShiftedClock::new(within);
                self.launcher.spawner.traces_next = self.watch.clock.is_some();
                return Ok(None);
            }
            Order::Serve { server, arguments } => {
                serve::run(&server, &arguments, &mut self.launcher, &mut self.watch)?
            }
            Order::Fork(order) => self.snapshots.run(&order, &mut self.launcher, &mut self.watch)?,
            Order::Run { arguments, stdin } => {
                self.launcher.run(&arguments, stdin.as_ref(), &mut self.watch)?
            }
            Order::Ask { arguments, path, fresh } => {
                if let Some(arguments) = arguments {
                    self.worker_arguments = arguments;
                }
                if fresh {
                    self.end_worker()?;
                }
                Worker::ask(
                    &mut self.worker,
                    &mut self.launcher,
                    &self.worker_arguments,
                    &path,
                    &mut self.watch,
                )?
            }
        };
        self.complete(reply).map(Some)
    }

    /// Ends the tracing of a run, and adds what that saw to its reply.
    fn complete(&mut self, mut reply: Reply) -> io::Result<Reply> {
        // A worker that was shown another time must answer no further case.
        if self.watch.clock.is_some() {
            self.end_worker()?;
        }
        let clock = self.watch.clock.take();
        // A run that did not start has no facts, but its tracing must end too.
        let mut unused = Ran::default();
        let ran = if let Reply::Ran(ran) = &mut reply { ran } else { &mut unused };
        ran.failures = self.watch.failed_calls.as_mut().and_then(FailedCalls::take);
        if let Some(tracer) = &mut self.watch.tracer {
            tracer.end(ran)?;
        }
        ran.trace.saw_other_time = clock.is_some_and(|clock| clock.saw_everything());
        Ok(reply)
    }

    fn end_worker(&mut self) -> io::Result<()> {
        match self.worker.take() {
            Some(worker) => worker.end(&mut self.watch),
            None => Ok(()),
        }
    }
}
