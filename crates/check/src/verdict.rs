//! Gives a check its summary, and seals the folder.

use scathe_engine::Result;
use scathe_evidence::Folder;
use scathe_evidence::check::summarize;

/// Writes the summary and the seal of a folder whose shards are all done.
pub fn seal(folder: &Folder) -> Result<()> {
    Ok(folder.seal(&summarize(folder)?)?)
}
