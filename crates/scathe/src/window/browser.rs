//! Opens the user's browser.

use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::{env, thread};

use scathe_text::Escaped;

use crate::terminal;

/// Hands the address to `$BROWSER`, or else to the desktop.
pub fn open(address: String) {
    let program = env::var_os("BROWSER").filter(|name| !name.is_empty()).unwrap_or_else(|| "xdg-open".into());
    let mut command = Command::new(&program);
    // In a group of its own, so that Ctrl-C here does not close the user's other tabs.
    command.arg(address).process_group(0).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    thread::spawn(move || {
        if !command.status().is_ok_and(|status| status.success()) {
            terminal::say(format_args!(
                "{} did not open a browser; open the address yourself.",
                program.escaped()
            ));
        }
    });
}
