//! Runs cases on many threads, and records them in plan order.
//!
//! Each thread takes the next case, runs it with no lock held, and gives back the result. Results arrive out of
//! order, so they wait until all earlier ones are recorded. Whichever thread finishes the oldest case records it
//! and all that waited behind it, so a case costs no hand-over between threads.
//!
//! One mutex guards all that is shared. The caller's thread runs no case: it flushes the journal and shows progress.

use std::collections::BTreeMap;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use scathe_evidence::Journal;
use scathe_text::{Flag, message};

use crate::error::{JobError, Result};
use crate::job::Evaluation;

/// Threads run ahead of a slow case until this much waits to be recorded, which keeps memory flat.
const MOST_WAITING_BYTES: usize = 32 << 20;
/// What a waiting result is taken to weigh without its blobs, so that empty ones count too.
const OVERHEAD_PER_CASE: usize = 2048;
const TICK: Duration = Duration::from_millis(50);

/// One job's way to run a case.
pub trait Work: Sync {
    /// A case of the plan.
    type Case;
    /// What one thread keeps from case to case.
    type Runner;
    /// A case's rows and blobs.
    type Done: Send;

    /// Sets up a thread. It is called only if there is a case for it.
    fn start(&self) -> Result<Self::Runner>;

    /// Runs the case with this index in the plan.
    fn run(&self, runner: &mut Self::Runner, index: u64, case: Self::Case) -> Result<Self::Done>;

    /// Ends a thread that has no case left.
    fn finish(&self, _runner: Self::Runner) -> Result<()> {
        Ok(())
    }

    /// The bytes of blobs that a result holds.
    fn weight(done: &Self::Done) -> usize;

    /// Stores a result's blobs, and appends its rows.
    fn record(&self, journal: &mut Journal, done: Self::Done) -> Result<()>;
}

struct PoolState<'a, 'folder, Cases, Done> {
    journal: &'a mut Journal<'folder>,
    cases: Cases,
    next_to_take: u64,
    /// Results that cannot be recorded yet, by their index in the plan.
    waiting: BTreeMap<u64, Done>,
    waiting_bytes: usize,
    /// The threads that have not ended.
    threads: usize,
    /// Once this is set, no thread takes another case.
    failure: Option<JobError>,
}

struct Pool<'a, 'folder, W: Work, Cases> {
    work: &'a W,
    evaluation: &'a Evaluation<'a>,
    state: Mutex<PoolState<'a, 'folder, Cases, W::Done>>,
    /// Wakes the threads that wait because too much is unrecorded.
    room: Condvar,
    /// Wakes the caller's thread when another has ended.
    ended: Condvar,
}

/// Runs the journal's remaining cases. `cases` is the whole plan's. `meanwhile` is called now and then on the
/// caller's thread, and can stop the run by failing.
pub fn run<W: Work>(
    work: &W,
    mut cases: impl Iterator<Item = scathe_evidence::Result<W::Case>> + Send,
    journal: &mut Journal,
    evaluation: &Evaluation,
    mut meanwhile: impl FnMut() -> Result<()>,
) -> Result<()> {
    let remaining = journal.remaining();
    if let Some(last_recorded) = remaining.start.checked_sub(1) {
        cases.nth(last_recorded as usize).transpose()?;
    }
    (evaluation.progress)(remaining.start);

    let threads = evaluation.jobs.min((remaining.end - remaining.start) as usize);
    let next_to_take = remaining.start;
    let waiting = BTreeMap::new();
    let state = Mutex::new(PoolState {
        journal,
        cases,
        next_to_take,
        waiting,
        waiting_bytes: 0,
        threads,
        failure: None,
    });
    let pool = Pool { work, evaluation, state, room: Condvar::new(), ended: Condvar::new() };

    std::thread::scope(|scope| {
        for _ in 0..threads {
            if let Err(error) =
                std::thread::Builder::new().spawn_scoped(scope, || pool.end_thread(pool.serve()))
            {
                pool.end_thread(Err(JobError::Usage(message! {
                    "cannot start a thread: {error}; lower " (Flag::Jobs)
                })));
            }
        }
        while pool.tick() {
            if let Err(error) = meanwhile() {
                pool.fail(error);
                break;
            }
        }
    });

    let state = pool.state.into_inner().unwrap_or_else(PoisonError::into_inner);
    // Finished cases are saved even after a failure, so that the run can go on from there.
    let flushed = state.journal.flush();
    if let Some(failure) = state.failure {
        return Err(failure);
    }
    Ok(flushed.map(drop)?)
}

impl<'a, 'folder, W: Work, Cases> Pool<'a, 'folder, W, Cases>
where
    Cases: Iterator<Item = scathe_evidence::Result<W::Case>>,
{
    fn lock(&self) -> MutexGuard<'_, PoolState<'a, 'folder, Cases, W::Done>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Runs cases on one thread until none is left.
    fn serve(&self) -> Result<()> {
        let Some(first) = self.take()? else { return Ok(()) };
        let mut runner = self.work.start()?;
        let mut next = Some(first);
        while let Some((index, case)) = next {
            self.give(index, self.work.run(&mut runner, index, case)?)?;
            next = self.take()?;
        }
        self.work.finish(runner)
    }

    /// Returns the next case with its index, or `None` when the thread should end.
    fn take(&self) -> Result<Option<(u64, W::Case)>> {
        self.evaluation.go_on()?;
        // This cannot block every thread, since the one with the oldest case is still running it.
        let crowded = |state: &mut PoolState<Cases, W::Done>| {
            state.waiting_bytes > MOST_WAITING_BYTES && state.failure.is_none()
        };
        let mut state = self.room.wait_while(self.lock(), crowded).unwrap_or_else(PoisonError::into_inner);
        let index = state.next_to_take;
        if state.failure.is_some() || index == state.journal.remaining().end {
            return Ok(None);
        }
        state.next_to_take += 1;
        let short =
            || JobError::Mismatch("the plan lists fewer cases than it counts; prepare it again".into());
        Ok(Some((index, state.cases.next().ok_or_else(short)??)))
    }

    /// Hands in a result, and records every result that is now next in plan order.
    fn give(&self, index: u64, done: W::Done) -> Result<()> {
        let state = &mut *self.lock();
        state.waiting_bytes += OVERHEAD_PER_CASE + W::weight(&done);
        state.waiting.insert(index, done);
        let was_crowded = state.waiting_bytes > MOST_WAITING_BYTES;
        while let Some(done) = state.waiting.remove(&state.journal.remaining().start) {
            state.waiting_bytes -= OVERHEAD_PER_CASE + W::weight(&done);
            self.work.record(state.journal, done)?;
        }
        if was_crowded {
            self.room.notify_all();
        }
        Ok(())
    }

    /// Waits a moment, saves and shows the progress, and says whether threads are still at work.
    fn tick(&self) -> bool {
        let waited = self.ended.wait_timeout_while(self.lock(), TICK, |state| state.threads > 0);
        let (mut state, _) = waited.unwrap_or_else(PoisonError::into_inner);
        if let Err(error) = state.journal.flush_if_due() {
            state.failure.get_or_insert(error.into());
            self.room.notify_all();
        }
        let next = state.journal.remaining().start;
        let at_work = state.threads > 0 && state.failure.is_none();
        drop(state);
        (self.evaluation.progress)(next);
        at_work
    }

    fn end_thread(&self, result: Result<()>) {
        result.unwrap_or_else(|error| self.fail(error));
        self.lock().threads -= 1;
        self.ended.notify_all();
    }

    fn fail(&self, error: JobError) {
        let mut state = self.lock();
        // The first error is kept, unless a later one means that recorded rows must be rolled back.
        if state.failure.is_none() || matches!(error, JobError::Control(_) | JobError::Unrepeatable(_)) {
            state.failure = Some(error);
        }
        self.room.notify_all();
    }
}
