//! Chooses the number of cases that fits a time, from runs on undamaged input.

use std::time::{Duration, Instant};

use crate::Result;

/// With fewer cases a verdict would say next to nothing, so a budget never gives less.
pub const LEAST_CASES: u64 = 10;

/// A case may cost more than a clean run: its copy is patched, and it may be probed, stored and verified.
const MARGIN: f64 = 1.7;

/// The most runs that are timed.
const MOST_RUNS: usize = 200;

/// How long a job takes.
#[derive(Clone, Copy, Debug)]
pub struct Pace {
    /// One case on one thread.
    pub case: Duration,
    /// What a run needs besides its cases, such as its controls.
    pub fixed: Duration,
    /// How many cases can run at once.
    pub jobs: usize,
}

impl Pace {
    /// Returns how many cases fit, which may be fewer than [`LEAST_CASES`].
    pub fn cases_within(&self, time: Duration) -> u64 {
        let left = time.saturating_sub(self.fixed).as_secs_f64() * at_once(self.jobs) as f64;
        (left / (MARGIN * self.case.as_secs_f64().max(1e-6))) as u64
    }
}

/// Returns how many of these jobs have a core of their own.
pub fn at_once(jobs: usize) -> usize {
    jobs.clamp(1, std::thread::available_parallelism().map_or(1, usize::from))
}

/// Returns the median time of a run. It is repeated until about `allowance` has passed.
pub fn time(allowance: Duration, mut run: impl FnMut() -> Result<()>) -> Result<Duration> {
    let started = Instant::now();
    let mut times = Vec::new();
    while times.is_empty() || (times.len() < MOST_RUNS && started.elapsed() < allowance) {
        let before = Instant::now();
        run()?;
        times.push(before.elapsed());
    }
    times.sort_unstable();
    Ok(times[(times.len() - 1) / 2])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cases_share_what_the_controls_leave() {
        let pace = Pace { case: Duration::from_millis(100), fixed: Duration::from_secs(5), jobs: 1 };
        assert_eq!(pace.cases_within(Duration::from_secs(60)), 323);
        assert_eq!(pace.cases_within(Duration::from_secs(4)), 0);
    }
}
