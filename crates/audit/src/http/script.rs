//! The fault of one run, and how far the client has come with it.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use scathe_evidence::Text;
use scathe_evidence::audit::{Met, Transfer};

use super::request::Request;

/// The `times` of a fault that is to outlast a client's tries.
pub const OFTEN: u64 = 20;
/// Such a fault ends after this share of the timeout, so that a client whose pauses double is done in time.
const OFTEN_FOR: f64 = 0.4;

const MOST_REQUESTS: usize = 100_000;

/// How many requests came for each file, start and end. A target that is one file has an empty path.
pub type Requests = BTreeMap<(PathBuf, u64, u64), u64>;

/// What all connections of a run share.
pub struct Script<'a> {
    transfer: Option<Transfer>,
    /// In a folder: the file that has the fault.
    file: Option<&'a Text>,
    timeout: Duration,
    progress: Mutex<Progress>,
    /// The progress of the run that counts, once the executor has begun another to check its words.
    counted: Mutex<Option<Progress>>,
    /// What was asked for, in a run that is to find that out.
    requests: Option<&'a Mutex<Requests>>,
}

#[derive(Clone, Copy, Default)]
pub struct Progress {
    pub met: Met,
    /// How many replies had the fault.
    pub fired: u64,
    /// When the first of them had.
    first_fired: Option<Instant>,
    /// How many requests that it is aimed at have come.
    aimed_at: u64,
    /// When the client last asked for the file after a fault.
    asked_again: Option<Instant>,
    /// Hashes of the path of its latest request, and of the last one that met the fault.
    asked_for: u64,
    failed: Option<u64>,
    /// Whether that one was for the same path as the one that met the fault before it.
    was_retry: bool,
    /// Whether its latest request met the fault too.
    is_still_failing: bool,
    /// Whether it has asked for a range after a fault.
    pub has_resumed: bool,
    /// Whether it speaks HTTP/1.0, and so gets a length in place of chunks.
    pub takes_no_chunks: bool,
    /// Whether all that it asked for in this run lay past the file's end. `None` until it asks.
    pub is_past_the_end: Option<bool>,
}

impl<'a> Script<'a> {
    pub fn new(transfer: Option<Transfer>, file: Option<&'a Text>, timeout: Duration) -> Self {
        Self {
            timeout,
            transfer,
            file,
            progress: Mutex::default(),
            counted: Mutex::default(),
            requests: None,
        }
    }

    /// The script of a server with no fault.
    pub fn sound() -> Self {
        Self::new(None, None, Duration::ZERO)
    }

    /// The same, which notes its `requests`.
    pub fn noting(requests: &'a Mutex<Requests>) -> Self {
        Self { requests: Some(requests), ..Self::sound() }
    }

    /// The script for a second run, which finds the server as the first run left it.
    pub fn going_on(&self, progress: Progress) -> Self {
        let progress = Progress { is_past_the_end: None, ..progress };
        Self { progress: Mutex::new(progress), ..Self::new(self.transfer, self.file, self.timeout) }
    }

    /// Notes a request, and returns the fault that its file has. `path` is that within a folder, or `None` for the
    /// target itself.
    pub fn on_request(&self, path: Option<&Path>, request: &Request) -> Option<Transfer> {
        if path != self.file.map(Text::as_path) {
            return None;
        }
        let mut progress = lock(&self.progress);
        progress.asked_for = BuildHasherDefault::<DefaultHasher>::new().hash_one(request.path());
        progress.takes_no_chunks = !request.takes_chunks;
        if progress.fired > 0 {
            progress.asked_again = Some(Instant::now());
            progress.is_still_failing = false;
            progress.has_resumed |= request.has_range();
        }
        self.transfer
    }

    /// Notes the bytes of a file that were asked for. There are none if the range lies past its end.
    pub fn on_get(&self, path: Option<&Path>, range: Option<Range<u64>>) {
        *lock(&self.progress).is_past_the_end.get_or_insert(true) &= range.is_none();
        if let (Some(mut requests), Some(range)) = (self.requests.map(lock), range)
            && requests.len() < MOST_REQUESTS
            && lock(&self.counted).is_none()
        {
            *requests
                .entry((path.map(PathBuf::from).unwrap_or_default(), range.start, range.end))
                .or_default() += 1;
        }
    }

    pub fn progress(&self) -> Progress {
        *lock(&self.progress)
    }

    /// Whether another reply is to have the fault.
    pub fn is_armed(&self) -> bool {
        self.allows_more(&lock(&self.progress))
    }

    /// Counts a request that the fault is aimed at. Returns whether those that go well first are over.
    pub fn is_due(&self) -> bool {
        let mut progress = lock(&self.progress);
        progress.aimed_at += 1;
        progress.aimed_at > self.transfer.and_then(|transfer| transfer.after).unwrap_or(0)
    }

    /// Uses up one of the fault's times. Returns false if another connection was first to use the last.
    pub fn fire(&self, met: Met) -> bool {
        let mut progress = lock(&self.progress);
        let fires = self.allows_more(&progress);
        if fires {
            progress.fired += 1;
            progress.first_fired.get_or_insert_with(Instant::now);
            progress.is_still_failing = true;
            progress.was_retry = progress.failed == Some(progress.asked_for);
            progress.failed = Some(progress.asked_for);
            progress.met = progress.met.max(met);
        }
        fires
    }

    /// Notes that the client has come this far. Returns whether that is further than before.
    pub fn reach(&self, met: Met) -> bool {
        let mut progress = lock(&self.progress);
        let is_further = met > progress.met;
        progress.met = progress.met.max(met);
        is_further
    }

    /// Starts afresh, for a run that does not count.
    pub fn rewind(&self) {
        let progress = std::mem::take(&mut *lock(&self.progress));
        lock(&self.counted).get_or_insert(progress);
    }

    pub fn finish(&self) -> Progress {
        let counted = *lock(&self.counted);
        counted.unwrap_or(self.progress())
    }

    fn allows_more(&self, progress: &Progress) -> bool {
        let longest = self.timeout.mul_f64(OFTEN_FOR);
        let is_over = |times| times == OFTEN && progress.first_fired.is_some_and(|at| at.elapsed() > longest);
        let allows = |times| progress.fired < times && !is_over(times);
        self.transfer.is_some_and(|transfer| transfer.times.is_none_or(allows))
    }
}

impl Progress {
    /// Whether the client tried again, and stopped while it still met the fault.
    pub fn has_given_up(&self) -> bool {
        self.was_retry && self.is_still_failing
    }

    /// Whether its latest request was for what had failed, and went well.
    pub fn has_recovered(&self) -> bool {
        self.failed == Some(self.asked_for) && !self.is_still_failing
    }

    /// Whether a client whose time has just ended after `elapsed` was trying again: it has had nothing but the fault,
    /// or it asked in the second half of that time.
    pub fn is_still_asking(&self, elapsed: Duration) -> bool {
        self.asked_again.is_some_and(|asked| self.is_still_failing || asked.elapsed() < elapsed / 2)
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
