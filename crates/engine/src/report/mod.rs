//! The parts that all jobs' reports are made of, and the reports that look alike for every job.

pub mod commands;
pub mod diff;
pub mod doubt;
pub mod escape;
pub mod export;
pub mod html;
pub mod layout;
pub mod markdown;
pub mod results;
pub mod script;
pub mod stderr;
pub mod summary;
pub mod versions;
pub mod words;

pub(crate) mod error;
mod evidence;
mod headline;
mod junit;

pub use error::{ReportError, foreign_rows, unwritten};
pub use evidence::Evidence;
pub use headline::{Advice, Headline, Tone};
pub use junit::junit;
