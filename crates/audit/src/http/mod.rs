//! Serves the subject over HTTP, and makes its transfer fail.
//!
//! `fetch` runs a program against its own `server`, which reads each `request` from a `connection`, finds its file
//! in the `site`, and has `answer` send the reply: a sound one, or one with the fault that the `script` holds.

mod answer;
mod cause;
mod connection;
mod encoding;
mod fetch;
mod mask;
mod peer;
mod reply;
mod request;
mod script;
mod server;
mod site;
mod version;

use scathe_engine::{JobError, Result};
use scathe_evidence::audit::{Guard, Met, Run, Transfer};
use scathe_evidence::{Limits, Tuning};
use scathe_text::{Flag, ask, message};

pub use self::answer::last_event;
pub use self::cause::cause;
pub use self::fetch::{SecondRun, requests_of};
pub use self::script::{OFTEN, Progress};
pub use self::server::Server;
pub use self::site::{content_type, url};
use crate::options::Options;
use crate::plan::Strategy;

/// A client that fetches in a millisecond may still wait for seconds between its tries.
const LEAST_TIMEOUT_MS: u64 = 20_000;

/// Refuses the options that do not go with `--http`, and faults that do not go without it.
pub fn check_options(options: &Options, strategy: &dyn Strategy) -> Result<()> {
    let why = if !options.http {
        if !strategy.fails_transfers() {
            return Ok(());
        }
        message! { "only a transfer can have that fault; " (ask("add", Flag::Http)) ", so that {{}} is a URL" }
    } else if strategy.fails_calls() {
        message! { "with " (Flag::Http) " the reader has no file whose calls could fail; audit those apart" }
    } else if options.guards.contains(&Guard::On) {
        message! { "with " (Flag::Http) " there is no file for the guard to hash; leave out " (Flag::Guard) }
    } else if options.decoder.is_some() {
        message! {
            "with " (Flag::Http) " there is no file for " (Flag::Decoder) " to read; have the reader print what "
            "it fetched, or write it to {{out}}"
        }
    } else if options.aim.is_some() {
        message! {
            (Flag::Aim) " does not go with " (Flag::Http) "; serve the folder that holds both files, and choose "
            "with " (Flag::Files)
        }
    } else {
        return Ok(());
    };
    Err(JobError::Usage(why))
}

/// Lengthens a timeout that the user did not set.
pub fn with_time_to_retry(limits: Limits, tuning: &Tuning) -> Limits {
    Limits { timeout_ms: tuning.timeout_ms.unwrap_or(limits.timeout_ms.max(LEAST_TIMEOUT_MS)), ..limits }
}

/// Whether a case counts. `is_wrong` says that the reader reported success with other output than the clean one.
pub fn has_fired(transfer: Transfer, met: Met, run: &Run, is_wrong: bool) -> bool {
    match met {
        Met::Nothing => false,
        Met::All => true,
        // Stopping short of the fault shows nothing good, but what went wrong on the way is a finding. Not so the
        // output for a file's earlier version, which may be right for that version.
        Met::Start => {
            let is_of_earlier_version = transfer.kind.changes_file();
            run.ending.timed_out || run.ending.signal.is_some() || (is_wrong && !is_of_earlier_version)
        }
    }
}
