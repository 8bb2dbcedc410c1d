//! Runs a program on a file and reports facts. What they mean is for a campaign to say.

mod answer;
mod error;
mod execution;
mod http;
mod native;
mod process;
mod program;
mod scratch;
mod stamp;
mod supervisor;
mod tree;
mod wire;

use std::ffi::OsStr;
use std::path::Path;

pub use answer::Answer;
pub use error::JudgeError;
pub use execution::{Execution, Obstacle};
pub use http::{HttpJudge, Response, Secrets};
pub use native::{NATIVE_COMMAND, NATIVE_NOT_STARTED, remove_native_switches};
pub use process::{Bounds, Conditions, ProcessJudge};
pub use program::{Program, describe, embeds_file_name, file_argument};
pub use scratch::{Placed, Scratch, scratch_parent};
pub use supervisor::{SUPERVISOR_COMMAND, supervise};

/// Something that can be shown a file.
pub trait Judge {
    /// What it reports.
    type Facts;

    /// Shows it one file. An error is the harness's failure, and never the judged program's answer.
    fn run(&mut self, name: &OsStr, content: Content<'_>) -> Result<Self::Facts, JudgeError>;
}

/// Where the bytes of a judged file are.
#[derive(Clone, Copy, Debug)]
pub enum Content<'a> {
    /// In memory.
    Bytes(&'a [u8]),
    /// In a file, which is copied and never handed over.
    File(&'a Path),
    /// Already in the judge's [`Scratch`] folder, which the caller has swept.
    Placed,
}
