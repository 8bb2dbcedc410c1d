//! The released way to run a program, on top of the executors.
#![expect(deprecated, reason = "they use each other")]

use std::ffi::OsStr;
use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use scathe_damage::{FileSource, Source};
use scathe_text::Escaped;

use crate::{
    Answer, Bounds, Conditions, Executor, JudgeError, LocalExecutor, ProcessExecutor, Program, Refresh,
    Scratch, Subject,
};

/// Something that can be shown a file.
#[deprecated = "use `Executor`"]
pub trait Judge {
    /// What it reports.
    type Facts;

    /// Shows it one file. An error is the harness's failure, and never the judged program's answer.
    fn run(&mut self, name: &OsStr, content: Content<'_>) -> Result<Self::Facts, JudgeError>;
}

/// Where the bytes of a judged file are.
#[deprecated = "use `Subject`"]
#[derive(Clone, Copy, Debug)]
pub enum Content<'a> {
    /// In memory.
    Bytes(&'a [u8]),
    /// In a file, which is copied and never handed over.
    File(&'a Path),
    /// Already in the judge's [`Scratch`] folder, which the caller has swept.
    Placed,
}

impl Content<'_> {
    fn open(self) -> Result<Option<Box<dyn Source>>, JudgeError> {
        let unreadable =
            |path: &Path, error: io::Error| JudgeError::Start(format!("{}: {error}", path.escaped()));
        Ok(match self {
            Self::Bytes(bytes) => Some(Box::new(bytes.to_vec())),
            Self::File(path) => Some(Box::new(
                File::open(path).and_then(FileSource::new).map_err(|error| unreadable(path, error))?,
            )),
            Self::Placed => None,
        })
    }
}

/// Runs one case at a time. Dropping it ends every process that it started and removes its scratch folder.
#[deprecated = "use `ProcessExecutor`"]
pub struct ProcessJudge(ProcessExecutor);

impl ProcessJudge {
    /// Raising `stop` interrupts a run.
    pub fn start(program: &Program, bounds: Bounds, stop: Arc<AtomicBool>) -> Result<Self, JudgeError> {
        ProcessExecutor::start(program, bounds, Conditions::CURRENT, stop).map(Self)
    }

    /// The folder that the program runs in.
    pub fn scratch(&self) -> &Scratch {
        self.0.scratch()
    }

    /// Whether the kernel confines the program's writes.
    pub fn is_confined(&self) -> bool {
        self.0.is_confined()
    }

    /// Has the next run start a new worker, so that it inherits no state. A command starts anew anyway.
    pub fn refresh(&mut self) {
        self.0.refresh(Refresh::Next);
    }
}

impl Judge for ProcessJudge {
    type Facts = Answer;

    fn run(&mut self, name: &OsStr, content: Content<'_>) -> Result<Answer, JudgeError> {
        let execution = match content.open()? {
            Some(content) => self.0.execute(&Subject::single(name, &*content)),
            None => self.0.run(name),
        };
        Ok(execution?.answer)
    }
}

/// Uploads one file at a time, each on a connection of its own.
#[cfg(feature = "http")]
#[deprecated = "use `HttpExecutor`"]
pub type HttpJudge = crate::HttpExecutor;

#[cfg(feature = "http")]
impl Judge for crate::HttpExecutor {
    type Facts = crate::Response;

    fn run(&mut self, name: &OsStr, content: Content<'_>) -> Result<Self::Facts, JudgeError> {
        let content =
            content.open()?.ok_or_else(|| JudgeError::Start("a server has no scratch folder".into()))?;
        self.execute(&Subject::single(name, &*content))
    }
}

impl Program {
    /// Whether one process answers many cases.
    #[deprecated = "use `capabilities().keeps_state`"]
    pub fn is_warm(&self) -> bool {
        self.capabilities.keeps_state
    }

    /// Whether the file arrives on stdin, because no argument names it.
    #[deprecated = "use `capabilities().reads_stdin`"]
    pub fn reads_stdin(&self) -> bool {
        self.capabilities.reads_stdin
    }
}
