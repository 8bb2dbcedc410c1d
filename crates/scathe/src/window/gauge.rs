//! Progress, from a command that the window started back to the window.
//!
//! The command's stderr is a pipe, on which its bar draws nothing. So it writes the bar's numbers there as
//! marked lines, which no message can imitate, since `terminal::say` escapes control characters.

use std::io::{self, Write};
use std::time::Duration;
use std::{env, thread};

use indicatif::ProgressBar;
use serde_json::{Value, json};

/// The `argv[0]` of such a command. An argument would change the command, and a variable would reach readers.
pub const PROGRAM_NAME: &str = "scathe (window)";

const MARK: &str = "\u{1e}";
const INTERVAL: Duration = Duration::from_millis(100);

/// Keeps the window told of this bar for as long as it lives, if the window started this process.
pub fn report(bar: &ProgressBar, unit: &'static str) {
    if env::args_os().next().is_none_or(|name| name != PROGRAM_NAME) {
        return;
    }
    let bar = bar.downgrade();
    let reading =
        move |bar: ProgressBar| json!({"done": bar.position(), "total": bar.length(), "unit": unit});
    thread::spawn(move || {
        while bar.upgrade().map(reading).is_some_and(|now| writeln!(io::stderr(), "{MARK}{now}").is_ok()) {
            thread::sleep(INTERVAL);
        }
    });
}

/// The reading in a line of stderr, unless the line is a message.
pub fn read(line: &[u8]) -> Option<Value> {
    serde_json::from_slice(line.strip_prefix(MARK.as_bytes())?).ok()
}
