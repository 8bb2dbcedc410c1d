//! scathe's end of a supervisor process.

use std::io::{self, BufReader};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::ProcessError;
use crate::executor::Conditions;
use crate::layout::{HOME, TMP};
use crate::program::Program;
use crate::scratch::Scratch;
use crate::supervisor::SUPERVISOR_COMMAND;
use crate::wire::{self, Failure};

/// How soon a raised stop flag is noticed.
const STOP_CHECK: Timespec = Timespec { tv_sec: 0, tv_nsec: 50_000_000 };

/// A running supervisor. Dropping it waits until that has cleaned up.
pub struct Supervisor {
    process: Child,
    orders: Option<ChildStdin>,
    replies: BufReader<ChildStdout>,
    pub stop: Arc<AtomicBool>,
}

impl Supervisor {
    pub fn start(
        program: &Program,
        scratch: &Scratch,
        conditions: Conditions,
        is_traced: bool,
        stop: Arc<AtomicBool>,
    ) -> io::Result<Self> {
        // This path works even if the executable was replaced or removed meanwhile.
        let mut command = Command::new("/proc/self/exe");
        (program.clean_environment)(&mut command);
        set_plain_locale(&mut command);
        if let Some(home) = &program.home {
            home.set_environment(&scratch.root().join(HOME), &mut command);
        }
        if is_traced {
            // LeakSanitizer needs ptrace for itself, and fails a program that is traced.
            command.env("LSAN_OPTIONS", "detect_leaks=0");
        }
        let temporary = if conditions.tmpdir_elsewhere { &scratch.work().join(TMP) } else { scratch.work() };
        // Readers inherit this folder and environment, which saves setting them for each case.
        let mut process = command
            .arg(SUPERVISOR_COMMAND)
            .current_dir(scratch.work())
            .envs([("PWD", scratch.work()), ("TMPDIR", temporary), ("TZ", "UTC".as_ref())])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()?;
        let replies = BufReader::new(process.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?);
        Ok(Self { orders: process.stdin.take(), process, replies, stop })
    }

    /// Sends a message, and waits for the reply.
    pub fn ask<T: DeserializeOwned>(
        &mut self,
        message: &impl Serialize,
        scratch: &Scratch,
    ) -> Result<T, ProcessError> {
        let reply: io::Result<Result<T, Failure>> = self.exchange(message);
        // The signal that raised the flag may have reached the reader too, so its answer means nothing.
        if self.stop.load(Ordering::Relaxed) {
            return Err(ProcessError::Interrupted);
        }
        reply.map_err(ProcessError::Supervisor)?.map_err(|errno| match Errno::from_raw_os_error(errno) {
            full @ (Errno::NOSPC | Errno::DQUOT | Errno::FBIG) => {
                ProcessError::in_scratch(scratch.root())(full.into())
            }
            other => ProcessError::Supervisor(other.into()),
        })
    }

    /// Sends a message, and waits for nothing.
    pub fn tell(&mut self, message: &impl Serialize) {
        if let Some(orders) = &mut self.orders {
            // A supervisor that has gone may have said why, which the next wait for a reply finds.
            let _ = wire::send(orders, message);
        }
    }

    fn exchange<T: DeserializeOwned>(&mut self, message: &impl Serialize) -> io::Result<T> {
        self.tell(message);
        while !self.stop.load(Ordering::Relaxed) {
            if poll(&mut [PollFd::new(self.replies.get_ref(), PollFlags::IN)], Some(&STOP_CHECK)) == Ok(1) {
                return wire::receive(&mut self.replies);
            }
        }
        Err(io::ErrorKind::Interrupted.into())
    }
}

/// The locale changes a program's messages, and so what patterns match. `LC_ALL` is left unset, so that a
/// command such as `env LANG=de_DE.UTF-8 reader` still chooses its own.
fn set_plain_locale(command: &mut Command) {
    for (name, _) in std::env::vars_os() {
        if name == "LANGUAGE" || name.as_encoded_bytes().starts_with(b"LC_") {
            command.env_remove(name);
        }
    }
    command.env("LANG", "C.UTF-8");
}

impl Drop for Supervisor {
    fn drop(&mut self) {
        // The end of its orders is what tells it to clean up, whether scathe returns or is killed.
        self.orders = None;
        let _ = self.process.wait();
    }
}
