//! `--verbose`: the log of scathe's own crates, on stderr.

use std::sync::OnceLock;
use std::time::Instant;

use log::{LevelFilter, Log, Metadata, Record};

use crate::terminal;

struct Logger {
    started: Instant,
}

pub fn enable() {
    static LOGGER: OnceLock<Logger> = OnceLock::new();
    if log::set_logger(LOGGER.get_or_init(|| Logger { started: Instant::now() })).is_ok() {
        log::set_max_level(LevelFilter::Debug);
    }
}

impl Log for Logger {
    /// Only scathe's own crates are logged. The HTTP client would show headers, and those hold credentials.
    fn enabled(&self, metadata: &Metadata) -> bool {
        metadata.target().starts_with("scathe")
    }

    fn log(&self, record: &Record) {
        if self.enabled(record.metadata()) {
            terminal::say(format_args!("[{:8.3}s] {}", self.started.elapsed().as_secs_f64(), record.args()));
        }
    }

    fn flush(&self) {}
}
