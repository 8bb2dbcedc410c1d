//! Measures how long a case has waited for a core. On a busy machine, that time is no part of a hang.
//!
//! It is the time in which some thread was ready to run, less the processor time that all of them got. So a sleeper
//! and an endless loop both use up their time, and so does a program that crowds the cores by itself. The kernel's own
//! count of such waits would not do: it is lost with each child that exits, and a script's children are short-lived.

use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use rustix::process::Pid;

use super::descendants::with_descendants;

/// The time between two looks is a hundredth of the timeout, within these bounds.
const SHORTEST_PERIOD: Duration = Duration::from_millis(20);
const LONGEST_PERIOD: Duration = Duration::from_millis(100);
/// One look speaks for no longer than this, since the watcher may have been suspended.
const LONGEST_GAP: Duration = Duration::from_millis(250);
/// A case is ended after this many times its timeout, however little it has run.
const MOST_TIMEOUTS: u32 = 20;

/// The measure for one case.
pub struct CoreWait {
    timeout: Duration,
    looked: Instant,
    /// The processor time of its processes at the last look. A warm worker's does not start at zero.
    last_total: Option<Duration>,
    /// The time in which some thread ran, or wanted to.
    ready: Duration,
    /// The processor time that they all got.
    running: Duration,
}

impl CoreWait {
    pub fn start(timeout: Duration) -> Self {
        Self {
            timeout,
            looked: Instant::now(),
            last_total: None,
            ready: Duration::ZERO,
            running: Duration::ZERO,
        }
    }

    /// Whether it is time for a [look](Self::look). Most cases end before the first.
    pub fn is_due(&self) -> bool {
        let period = match self.last_total {
            None => SHORTEST_PERIOD,
            Some(_) => (self.timeout / 100).clamp(SHORTEST_PERIOD, LONGEST_PERIOD),
        };
        self.looked.elapsed() >= period
    }

    /// Looks at the case's processes and their descendants. `helper` is a thread of ours that they may be waiting for.
    /// If that is the one that looks, it is their tracer.
    pub fn look(&mut self, processes: Vec<Pid>, helper: Option<Pid>) {
        let is_tracer = helper == Some(rustix::thread::gettid());
        // A thread that is stopped for its tracer waits for whatever that waits for.
        let ready_states = if is_tracer { "Rt" } else { "R" };
        let gap = std::mem::replace(&mut self.looked, Instant::now()).elapsed().min(LONGEST_GAP);
        let mut is_ready = false;
        let mut ticks = 0;
        for process in with_descendants(processes) {
            let Some(stat) = TaskStat::read(format!("/proc/{process}").as_ref()) else { continue };
            is_ready = is_ready
                || ready_states.contains(stat.state)
                || (stat.threads > 1 && has_thread_in(ready_states, process));
            ticks += stat.own_ticks + stat.reaped_ticks;
        }
        if let Some(thread) = helper
            && let Some(stat) = TaskStat::read(format!("/proc/self/task/{thread}").as_ref())
        {
            is_ready |= stat.state == 'R' && !is_tracer;
            ticks += stat.own_ticks;
        }

        if is_ready {
            self.ready += gap;
        }
        let total = Duration::from_millis(ticks * 1000 / rustix::param::clock_ticks_per_second().max(1));
        if let Some(last) = self.last_total.replace(total) {
            self.running += total.saturating_sub(last);
        }
    }

    /// How much longer than its timeout the case may take.
    pub fn extra_time(&self) -> Duration {
        self.waited().min(self.timeout.saturating_mul(MOST_TIMEOUTS - 1))
    }

    /// Whether a case whose time has run out got less than half of its timeout for itself.
    pub fn is_starved(&self) -> bool {
        self.waited() - self.extra_time() > self.timeout / 2
    }

    fn waited(&self) -> Duration {
        self.ready.saturating_sub(self.running)
    }
}

/// What the kernel says of a process or a thread.
struct TaskStat {
    /// A letter, such as `R` if it runs or waits for a core. For a process, that is about its first thread.
    state: char,
    threads: u64,
    own_ticks: u64,
    /// The processor time of the children that it has waited for.
    reaped_ticks: u64,
}

impl TaskStat {
    fn read(folder: &Path) -> Option<Self> {
        let content = fs::read(folder.join("stat")).ok()?;
        let text = String::from_utf8_lossy(&content);
        // The name of the process comes before these fields. It is in brackets, and may hold anything.
        let fields: Vec<_> = text.rsplit_once(')')?.1.split_whitespace().collect();
        // These indexes are three less than the numbers of the fields in proc_pid_stat(5).
        let number = |index: usize| fields.get(index)?.parse::<u64>().ok();
        Some(Self {
            state: fields.first()?.chars().next()?,
            own_ticks: number(11)? + number(12)?,
            reaped_ticks: number(13)? + number(14)?,
            threads: number(17)?,
        })
    }
}

/// Whether a process has a thread in one of the states that these letters stand for.
pub fn has_thread_in(states: &str, process: Pid) -> bool {
    threads_in(states, process).next().is_some()
}

/// Those threads.
pub fn threads_in(states: &str, process: Pid) -> impl Iterator<Item = Pid> {
    let threads = fs::read_dir(format!("/proc/{process}/task")).into_iter().flatten().flatten();
    threads
        .filter(|thread| TaskStat::read(&thread.path()).is_some_and(|stat| states.contains(stat.state)))
        .filter_map(|thread| Pid::from_raw(thread.file_name().to_str()?.parse().ok()?))
}

/// Whether one of our own threads runs, or waits for a core.
pub fn is_running(thread: Pid) -> bool {
    TaskStat::read(format!("/proc/self/task/{thread}").as_ref()).is_some_and(|stat| stat.state == 'R')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn waiting_earns_time_up_to_a_bound_and_beyond_it_the_case_is_starved() {
        for (ready, running, extra, is_starved) in [
            (0, 0, 0, false),
            (10, 10, 0, false),
            (10, 20, 0, false),
            (90, 10, 80, false),
            (200, 7, 190, false),
            (200, 2, 190, true),
        ] {
            let wait = CoreWait {
                ready: Duration::from_secs(ready),
                running: Duration::from_secs(running),
                ..CoreWait::start(Duration::from_secs(10))
            };
            assert_eq!(
                (wait.extra_time().as_secs(), wait.is_starved()),
                (extra, is_starved),
                "{ready} {running}"
            );
        }
    }
}
