//! What a command that the window started tells it: its messages, its progress, and where it really wrote.
//!
//! Each piece is a marked line of JSON on stderr. No message can imitate one, since JSON escapes line breaks.

use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Duration;
use std::{env, thread};

use indicatif::ProgressBar;
use scathe_evidence::Sha256;
use scathe_text::Message;
use serde::{Deserialize, Serialize};

/// The `argv[0]` of such a command. An argument would change the command, and a variable would reach readers.
pub const PROGRAM_NAME: &str = "scathe (window)";

const MARK: &str = "\u{1e}";
const INTERVAL: Duration = Duration::from_millis(100);

#[derive(Serialize, Deserialize)]
pub enum News {
    /// It has told the user this. `text` is what a terminal would have shown.
    Said {
        text: String,
        message: Message,
    },
    Progress(Progress),
    /// It has filled this folder with one plan, or has taken it for several.
    Folder(PathBuf),
    /// It starts on the cases of this plan.
    Plan {
        folder: PathBuf,
        sha256: Sha256,
    },
    /// It wrote this manifest.
    Manifest(PathBuf),
    /// The files of this manifest are in its way.
    EarlierManifest(PathBuf),
    /// It ran a case again.
    Replayed(Outcomes),
}

/// A case's outcome just now, and in the evidence.
#[derive(Serialize, Deserialize)]
pub struct Outcomes {
    pub now: String,
    pub recorded: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Progress {
    done: u64,
    total: Option<u64>,
    unit: String,
}

impl News {
    /// Does nothing unless the window started this process.
    pub fn tell(&self) {
        if is_for_the_window()
            && let Ok(json) = serde_json::to_string(self)
        {
            // Without the window there is nobody to tell.
            let _ = io::stderr().write_all(format!("{MARK}{json}\n").as_bytes());
        }
    }

    /// The news in a line of stderr, unless the line is something else, such as a panic.
    pub fn read(line: &[u8]) -> Option<Self> {
        serde_json::from_slice(line.strip_prefix(MARK.as_bytes())?).ok()
    }
}

/// Keeps the window told of a bar for as long as that lives. On a pipe, the bar itself draws nothing.
pub fn report_progress(bar: &ProgressBar, unit: &'static str) {
    if !is_for_the_window() {
        return;
    }
    let bar = bar.downgrade();
    let read =
        move |bar: ProgressBar| Progress { done: bar.position(), total: bar.length(), unit: unit.into() };
    thread::spawn(move || {
        while let Some(progress) = bar.upgrade().map(read) {
            News::Progress(progress).tell();
            thread::sleep(INTERVAL);
        }
    });
}

pub fn is_for_the_window() -> bool {
    env::args_os().next().is_some_and(|name| name == PROGRAM_NAME)
}
