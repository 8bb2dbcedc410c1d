//! Turns Ctrl-C and SIGTERM into a flag, so that work stops at a clean point.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ};
use signal_hook::flag;

use crate::failure::{Exit, Failure};

static STOP: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);
static TERMINATED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// Starts catching the signals, and returns the flag that they raise. A second Ctrl-C exits at once.
pub fn watch() -> Result<Arc<AtomicBool>, Failure> {
    static REGISTERED: LazyLock<std::io::Result<()>> = LazyLock::new(|| {
        flag::register_conditional_shutdown(SIGINT, Exit::Interrupted as i32, STOP.clone())?;
        // Caught, so that a write past `ulimit -f` fails like one to a full disk.
        flag::register(SIGXFSZ, Arc::default())?;
        terminate_on(SIGTERM)?;
        flag::register(SIGINT, STOP.clone()).map(drop)
    });
    match &*REGISTERED {
        Ok(()) => Ok(STOP.clone()),
        Err(error) => Err(uncaught(error)),
    }
}

/// Like [`watch`], but a closed terminal raises the flag too. It is no default, since a cluster's jobs must outlive one.
pub fn watch_with_hangup() -> Result<Arc<AtomicBool>, Failure> {
    if !ignores_hangup() {
        terminate_on(SIGHUP).map_err(|error| uncaught(&error))?;
    }
    watch()
}

fn terminate_on(signal: i32) -> std::io::Result<()> {
    flag::register(signal, TERMINATED.clone())?;
    flag::register(signal, STOP.clone()).map(drop)
}

fn uncaught(error: &std::io::Error) -> Failure {
    Failure::new(Exit::Bug, format!("cannot catch signals: {error}"))
}

/// Whether SIGHUP is ignored, as it is under `nohup`.
fn ignores_hangup() -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask =
        status.lines().find_map(|line| u64::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    mask.is_some_and(|mask| mask & 1 << (SIGHUP - 1) != 0)
}

/// The exit code of a run that stopped because the flag was raised.
pub fn exit() -> Exit {
    if TERMINATED.load(Ordering::Relaxed) { Exit::Terminated } else { Exit::Interrupted }
}
