//! Renders evidence for people and programs. It runs nothing.

mod commands;
pub mod diff;
mod doubt;
mod error;
pub mod escape;
mod evidence;
pub mod export;
mod headline;
mod html;
mod junit;
mod layout;
mod results;
mod stderr;
mod summary;
mod words;

pub use error::ReportError;
pub use evidence::Evidence;
pub use headline::{Advice, Headline, Tone, headline};
pub use html::{STYLE, html, html_against};
pub use junit::junit;
pub use recognise::{TELLING_BYTES, is_report};

/// Writes a folder's stored summary, which is the JSON report of a job that has no more to say.
pub fn stored_summary(
    folder: &scathe_evidence::Folder,
    out: &mut dyn std::io::Write,
) -> Result<(), ReportError> {
    Ok(out.write_all(&folder.read("summary.json")?)?)
}
