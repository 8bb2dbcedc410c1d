//! What each call of a starting reader means for a snapshot.

use std::io;
use std::os::unix::fs::FileTypeExt;
use std::path::Path;

use scathe_evidence::Text;

use crate::supervisor::call::Call;
use crate::supervisor::paths::{self, real_path};
use crate::syscalls::{self, Action};

/// What one call means.
pub enum Step {
    Harmless,
    /// It draws random bytes, which all forks will share.
    Draw,
    /// It is the first look at the subject.
    Touch,
    /// A fork would not have done this. The words follow "it".
    Unrepeatable(String),
}

/// Where a reader starts up.
pub struct StartUp<'a> {
    /// The working folder, with no link in its path.
    pub work: &'a Path,
    /// The subject's names in it.
    pub inputs: &'a [Text],
    pub is_confined: bool,
}

impl StartUp<'_> {
    pub fn judge(&self, call: &Call) -> io::Result<Step> {
        if !syscalls::is_repeatable(call.number, &call.arguments) {
            return describe(call).map(Step::Unrepeatable);
        }
        // The C library and hash tables seed themselves with a flag, so that they never wait.
        if call.number == libc::SYS_getrandom && call.arguments[2] as u32 == 0 {
            return Ok(Step::Draw);
        }
        match call.action {
            // A listing of the working folder shows the subject.
            Action::ListFolder { fd, .. } => {
                let folder = real_path(&paths::descriptor(call, call.fd(fd)));
                Ok(if folder.as_deref() == Some(self.work) { Step::Touch } else { Step::Harmless })
            }
            Action::Read { from, .. } if call.fd(from.fd) == libc::STDIN_FILENO => {
                Ok(Step::Unrepeatable("reads stdin".into()))
            }
            _ => self.judge_paths(call),
        }
    }

    fn judge_paths(&self, call: &Call) -> io::Result<Step> {
        for path in call.action.paths() {
            match paths::reach(call, path) {
                Ok(path) if self.is_in_subject(&path) => return Ok(Step::Touch),
                Ok(path) if path == Path::new("/dev/urandom") => return Ok(Step::Draw),
                Ok(_) => {}
                // Rust's standard library passes a null path, to learn whether the kernel has `statx`.
                Err(error) if error.raw_os_error() == Some(libc::EFAULT) => return Ok(Step::Harmless),
                Err(error) => return Err(error),
            }
        }
        // Confinement makes such a write fail, and each case is told of that.
        if !self.is_confined && paths::targets(call)?.iter().any(|target| self.is_outside(&target.path)) {
            return Ok(Step::Unrepeatable("writes outside its scratch folder".into()));
        }
        Ok(Step::Harmless)
    }

    /// A path that a case has removed counts as well, so the deepest part that exists decides.
    fn is_in_subject(&self, path: &Path) -> bool {
        let Some(real) = path.ancestors().find_map(real_path) else { return false };
        self.inputs.iter().any(|input| real.starts_with(self.work.join(input.as_path())))
    }

    /// Returns whether writing to a path would leave a trace outside the working folder.
    fn is_outside(&self, path: &Path) -> bool {
        let is_stream = path.metadata().is_ok_and(|found| {
            let kind = found.file_type();
            kind.is_char_device() || kind.is_fifo()
        });
        !is_stream && !path.ancestors().find_map(real_path).is_some_and(|real| real.starts_with(self.work))
    }
}

/// Says what a call does that a fork cannot repeat, in words that follow "it".
fn describe(call: &Call) -> io::Result<String> {
    Ok(match call.action {
        Action::StartTask(flags) if call.flags(flags)? & libc::CLONE_THREAD != 0 => "starts threads".into(),
        Action::StartTask(_) => "starts child processes".into(),
        Action::SetTimer => "sets a timer".into(),
        _ => format!("makes system call {}", call.number),
    })
}
