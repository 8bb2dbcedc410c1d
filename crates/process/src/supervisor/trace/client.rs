//! Holds a server's calls back while its client may be about to acknowledge.
//!
//! A server that replies and then syncs is usually done before its client has printed the acknowledgement. The record
//! must have the other order, which a slow disk gives.

use std::os::unix::fs::FileTypeExt;
use std::path::Path;
use std::time::{Duration, Instant};

use rustix::process::Pid;

use super::caller::Caller;
use super::{Places, Recorder};
use crate::file_id::FileId;
use crate::supervisor::core_wait::has_thread_in;
use crate::supervisor::descendants::with_descendants;
use crate::supervisor::sockets;
use crate::syscalls::{Action, FileAt};

/// How slow the disk is taken to be.
const LONGEST_HOLD: Duration = Duration::from_millis(500);
/// A client that outlasts this many holds is no longer waited for.
const MOST_OUTLASTED: u32 = 4;

/// The client of a server that is recorded.
pub struct Client {
    leader: Pid,
    held_since: Option<Instant>,
    /// How many holds it has outlasted while it was busy, and while it rested.
    outlasted: u32,
    overslept: u32,
    /// Whether it has sent a request since its last line, which has no reply yet.
    has_asked: bool,
    /// Whether it has been sent a reply, and has said nothing since.
    has_reply: bool,
}

/// What a call means to a client and its server.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Message,
    Print,
    Disk,
    Other,
}

impl Purpose {
    pub(super) fn of(caller: &mut Caller, places: &Places) -> Self {
        use Action::*;
        let fd = match caller.call.action {
            Send { fd } | Write { to: FileAt { fd, .. }, .. } | Forward { to: FileAt { fd, .. }, .. } => {
                caller.call.fd(fd)
            }
            Close { .. } | Map { .. } | Protect { .. } | SendSignal { .. } | Exit => return Self::Other,
            _ => return Self::Disk,
        };
        match caller.metadata(fd) {
            Ok(file) if FileId::of(&file) == places.stdout => Self::Print,
            Ok(file) if file.file_type().is_socket() && caller.file(fd).is_ok_and(sockets::is_connection) => {
                Self::Message
            }
            _ if caller.path(fd).is_ok_and(|path| path.starts_with(&places.work)) => Self::Disk,
            _ => Self::Other,
        }
    }
}

impl Client {
    pub fn new(leader: Pid) -> Self {
        Self { leader, held_since: None, outlasted: 0, overslept: 0, has_asked: false, has_reply: false }
    }

    /// Returns which of the waiting threads may go on: the client's first, and the server's once the client rests.
    pub fn next(&mut self, waiting: &[(Pid, Purpose)], recorder: &mut Recorder) -> Option<usize> {
        if waiting.is_empty() {
            self.held_since = None;
            return None;
        }
        let processes = with_descendants(vec![self.leader]);
        let is_own =
            |thread| processes.iter().any(|id| Path::new(&format!("/proc/{id}/task/{thread}")).exists());
        if let Some(own) = waiting.iter().position(|&(thread, _)| is_own(thread)) {
            if let purpose @ (Purpose::Message | Purpose::Print) = waiting[own].1 {
                (self.has_asked, self.has_reply) = (purpose == Purpose::Message, false);
            }
            return Some(own);
        }

        let next = self.next_of_server(waiting, &processes)?;
        if waiting[next].1 == Purpose::Message {
            self.has_reply = true;
            recorder.note_reply(std::mem::take(&mut self.has_asked));
        }
        Some(next)
    }

    fn next_of_server(&mut self, waiting: &[(Pid, Purpose)], processes: &[Pid]) -> Option<usize> {
        // Its exit acknowledges too, and has yet to be noted. A child that ends or starts meanwhile may wake another.
        let is_busy = has_thread_in("Z", self.leader)
            || processes.iter().any(|&process| has_just_ended(process))
            || processes.iter().any(|&process| has_thread_in("RDt", process))
            || with_descendants(vec![self.leader]) != processes
            || processes.iter().rev().any(|&process| has_thread_in("RDt", process));
        let missed = if is_busy && self.outlasted < MOST_OUTLASTED {
            &mut self.outlasted
        } else if let Some(other) = waiting.iter().position(|&(_, purpose)| purpose != Purpose::Disk) {
            // It may be the rest of a reply.
            return Some(other);
        } else if self.overslept < MOST_OUTLASTED && self.needs_no_reply(processes) {
            &mut self.overslept
        } else {
            self.held_since = None;
            return Some(0);
        };
        if self.held_since.get_or_insert_with(Instant::now).elapsed() < LONGEST_HOLD {
            return None;
        }
        *missed += 1;
        (self.held_since, self.has_reply) = (None, false);
        Some(0)
    }

    /// Whether a client that rests may go on without its server.
    fn needs_no_reply(&self, processes: &[Pid]) -> bool {
        self.has_reply
            || processes.iter().any(|&process| is_asleep(process))
            || !processes.iter().any(|&process| sockets::is_connected(process))
    }
}

/// Whether a process has ended, and its parent cannot know that yet: its tracer is told first.
fn has_just_ended(process: Pid) -> bool {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).unwrap_or_default();
    status.contains("\nState:\tZ") && !status.contains("\nTracerPid:\t0\n")
}

/// Whether a process's first thread waits for nothing but the clock.
fn is_asleep(process: Pid) -> bool {
    let call = std::fs::read_to_string(format!("/proc/{process}/syscall")).unwrap_or_default();
    let number = call.split(' ').next().and_then(|number| number.parse().ok());
    matches!(number, Some(libc::SYS_nanosleep | libc::SYS_clock_nanosleep))
}
