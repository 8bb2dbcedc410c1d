//! What the jobs share of `--serve`.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use scathe_evidence::{Ending, Origin, ReaderKind, Server, Text};
use scathe_process::{Program, ServerRun, Service, describe};
use scathe_text::{Flag, Message, message};

use crate::error::{JobError, Result};
use crate::job::{Evaluation, Locate};
use crate::report::escape;

/// How much more time a server gets before a bad answer of its is believed.
pub const SECOND_CHANCE: Duration = Duration::from_millis(300);
/// The same for a server that is up, and still turns its client away.
pub const LAST_CHANCE: Duration = Duration::from_secs(3);

/// How long a server is given, to show that its first answer came while it was still loading.
const PATIENCE: Duration = Duration::from_secs(4);

/// A server as the user typed it.
#[derive(Clone, Debug)]
pub struct ServerOptions {
    /// The words of `--serve`.
    pub serve: Vec<Text>,
    /// The words of `--ready`.
    pub ready: Option<Vec<Text>>,
}

impl ServerOptions {
    /// Finds and measures its programs. `folder` is what they get a copy of.
    pub fn describe(&self, origin: &mut Origin, folder: &Path) -> Result<Server> {
        let mut command = |words: &Vec<Text>| describe(ReaderKind::Command, words, origin, &[folder]);
        Ok(Server {
            serve: command(&self.serve)?,
            ready: self.ready.as_ref().map(command).transpose()?,
            loading_ms: 0,
        })
    }

    /// The words of each of its commands.
    pub fn commands(&self) -> impl Iterator<Item = &Vec<Text>> {
        [&self.serve].into_iter().chain(&self.ready)
    }
}

/// The error for a client that is a function or a warm worker, and so cannot be told the port.
pub fn needs_a_command() -> JobError {
    JobError::Usage(message! { "with " (Flag::Serve) ", the client must be a command; put it after " ["--"] })
}

/// Finds a plan's server on this machine.
pub fn locate(server: &Server, origin: &Origin, evidence: &Path, locate: Locate) -> Result<Arc<Service>> {
    let service = Service {
        server: locate(&server.serve, origin, evidence)?,
        ready: server
            .ready
            .as_ref()
            .map(|ready| locate(ready, origin, evidence))
            .transpose()?
            .map(Program::without_stdin),
        loading: Duration::from_millis(server.loading_ms),
    };
    if !service.server.names_file() {
        return Err(JobError::Usage(message! {
            (Flag::Serve) " is never given the folder; write {{}} where the server takes the path of its data"
        }));
    }
    Ok(Arc::new(service))
}

/// Tells what is about to run.
pub fn announce(service: &Service, evaluation: &Evaluation) {
    evaluation.announce("server", &service.server);
    if let Some(ready) = &service.ready {
        evaluation.announce("ready", ready);
    }
}

/// Returns how to run the cases of a plan. A server with no `{port}` has one address, and so can run only once.
pub fn limit_jobs<'a>(service: Option<&Service>, evaluation: &Evaluation<'a>) -> Evaluation<'a> {
    let jobs = if service.is_none_or(Service::takes_port) { evaluation.jobs } else { 1 };
    Evaluation { jobs, stop: evaluation.stop.clone(), ..*evaluation }
}

/// Finds out how long a server answers before it has loaded its data. `ask` starts it, waits, and returns its answer.
///
/// `quick` is its answer with no wait. One that still changes after `PATIENCE` goes unseen.
pub fn loading_time<T: PartialEq>(quick: &T, mut ask: impl FnMut(Duration) -> Result<T>) -> Result<Duration> {
    let loaded = ask(PATIENCE)?;
    if loaded == *quick {
        return Ok(Duration::ZERO);
    }
    let mut wait = PATIENCE / 32;
    while wait < PATIENCE && ask(wait)? != loaded {
        wait *= 2;
    }
    // Other states may take longer, and so may a busy machine.
    Ok(wait * 3 / 2 + SECOND_CHANCE)
}

/// Fails the control if a server did not come up. `ending` and `blocked_write` are those of its run.
pub fn require_up(server: Option<&ServerRun>, ending: Ending, blocked_write: Option<&str>) -> Result<()> {
    let Some(server) = server.filter(|server| server.is_down) else { return Ok(()) };
    let remedy = if ending.timed_out {
        message! { "Check that it listens on {{port}}, and that " (Flag::Ready) " can succeed" }
    } else if let Some(path) = blocked_write {
        message! { "It may write only to {{}} and TMPDIR, so put its log, socket and pid file there ({path})" }
    } else {
        message! { "Check " (Flag::Serve) " by running it by hand, on a copy of the folder" }
    };
    Err(JobError::Control(
        message! { "the server did not come up with nothing going wrong ({ending}). " (remedy) "." (log_of(&server.log)) },
    ))
}

/// Returns the last lines of a server's log, to follow a message.
pub fn log_of(log: &str) -> Message {
    let quoted: String = last_lines(log, 12).iter().map(|line| format!("\n    {line}")).collect();
    if quoted.is_empty() { Message::default() } else { format!("\nThe server's log:{quoted}").into() }
}

/// Returns the last lines of a server's log, as escaped text.
pub fn last_lines(log: &str, most: usize) -> Vec<String> {
    let lines: Vec<_> = log.lines().filter(|line| !line.trim().is_empty()).collect();
    lines[lines.len().saturating_sub(most)..].iter().map(|line| escape::short(line.as_bytes(), 200)).collect()
}
