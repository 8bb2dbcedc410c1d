//! A time of day in an output shows only once the second has changed.

use std::time::{Duration, SystemTime};

/// When a clock will show another second than now.
pub fn next_second() -> SystemTime {
    let seconds = SystemTime::now().duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_secs();
    // `time(2)` reads a coarse clock, which lags by a few milliseconds.
    SystemTime::UNIX_EPOCH + Duration::from_secs(seconds + 1) + Duration::from_millis(15)
}

/// Sleeps until then.
pub fn wait_for_next_second() {
    std::thread::sleep(next_second().duration_since(SystemTime::now()).unwrap_or_default());
}
