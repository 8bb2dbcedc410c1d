//! The process between scathe and the reader. There is one for each case that runs at once.
//!
//! It exists for three reasons. It adopts the reader's orphans, and since it runs one case at a time it knows
//! that all its descendants belong to that case. It outlives a `kill -9` of scathe long enough to clean up.
//! And it takes the limits and the confinement on itself once, so that each reader inherits them at no cost.
#![cfg_attr(not(target_arch = "x86_64"), allow(dead_code, reason = "some parts serve only `ptrace`"))]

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
#[cfg_attr(not(target_arch = "x86_64"), path = "ptrace/elsewhere.rs")]
mod ptrace;
mod seccomp;
mod signals;
#[cfg_attr(not(target_arch = "x86_64"), path = "snapshot/elsewhere.rs")]
mod snapshot;
mod spawn;
mod trace;
mod watch;
mod worker;
mod writes;

use std::fs::{self, File};
use std::io::{self, BufReader};
use std::os::fd::AsFd;

use crate::disk;
use crate::wire::{self, Failure, Order, Ready, Reply, Setup};
use capture::Streams;
use launcher::Launcher;
use listen::Observer;
use ptrace::{FailedCalls, ShiftedClock};
use signals::Signals;
use snapshot::Snapshots;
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
    supervise_until_closed().inspect_err(|error| {
        // Where this fails too, scathe has gone.
        let _ = error.raw_os_error().map(|errno| wire::send(&mut io::stdout(), &Err::<(), Failure>(errno)));
    })
}

fn supervise_until_closed() -> io::Result<()> {
    let mut orders = BufReader::new(File::from(io::stdin().as_fd().try_clone_to_owned()?));
    // A session of its own has no terminal to ask questions on, and is spared signals to scathe's group.
    rustix::process::setsid()?;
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
    confine::limit(&setup.limits)?;
    let confinement = setup.confine.then(|| confine::writes_to(setup.scratch.as_path())).flatten();
    let ready = Ready {
        restricted: confinement.is_some(),
        confined: confinement.as_ref().is_some_and(|confinement| confinement.is_whole),
        untraceable: watch.observer.start(setup, confinement).err(),
        listens: watch.observer.listens,
    };
    launcher.is_confined = ready.confined;
    wire::send(&mut replies, &Ok::<_, Failure>(ready))?;

    if setup.notes_failures {
        watch.failed_calls = FailedCalls::new();
    }
    let mut worker: Option<Worker> = None;
    let mut worker_arguments = Vec::new();
    let mut snapshots = Snapshots::default();
    loop {
        let order = wire::receive(&mut orders)?;
        watch.streams.clear()?;
        launcher.spawner.traces_next |= watch.failed_calls.is_some();
        let mut reply = match order {
            Order::Trace(tracing) => {
                watch.observer.with_tracer(|tracer| tracer.begin(tracing));
                continue;
            }
            Order::Record(recording) => {
                watch.observer.with_tracer(|tracer| tracer.begin_record(recording)).unwrap_or(Ok(()))?;
                continue;
            }
            Order::ShiftClock { within } => {
                worker.take().map_or(Ok(()), |worker| worker.end(&watch))?;
                watch.clock = ShiftedClock::new(within);
                launcher.spawner.traces_next = watch.clock.is_some();
                continue;
            }
            Order::Fork(order) => snapshots.run(&order, &mut launcher, &mut watch)?,
            Order::Run { arguments, stdin } => launcher.run(&arguments, stdin.as_ref(), &mut watch)?,
            Order::Ask { arguments, path, fresh } => {
                worker_arguments = arguments.unwrap_or(worker_arguments);
                if fresh && let Some(worker) = worker.take() {
                    worker.end(&watch)?;
                }
                Worker::ask(&mut worker, &mut launcher, &worker_arguments, &path, &mut watch)?
            }
        };
        if watch.clock.is_some() {
            worker.take().map_or(Ok(()), |worker| worker.end(&watch))?;
        }
        let clock = watch.clock.take();
        if let Reply::Ran(ran) = &mut reply {
            watch.observer.end_trace(ran)?;
            ran.failures = watch.failed_calls.as_mut().and_then(FailedCalls::take);
            ran.trace.saw_other_time = clock.is_some_and(|clock| clock.saw_everything());
        }
        wire::send(&mut replies, &Ok::<_, Failure>(reply))?;
    }
}
