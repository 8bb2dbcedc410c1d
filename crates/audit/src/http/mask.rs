//! Masks the parts of a URL that differ from run to run, so that printing it makes no difference.

use std::io;
use std::path::Path;
use std::sync::Arc;

use memchr::memmem;
use scathe_evidence::Extent;
use scathe_process::{Answer, Echoes, ProcessError};

use super::site::Site;

const SEARCHED_AT_ONCE: u64 = 64 << 10;
/// No word is longer, so none is missed between two searches.
const OVERLAP: u64 = 64;

/// Replaces each stream that holds the site's port or secret by a masked copy, which is made in `scratch`.
pub fn mask_url(site: &Site, answer: &mut Answer, scratch: &Path) -> Result<(), ProcessError> {
    let hosts = ["127.0.0.1:", "127.0.0.1%3A", "port="].map(|before| format!("{before}{}", site.port));
    let words = [site.secret.as_str(), &hosts[0], &hosts[1], &hosts[2]];
    let is_output_stdout = Arc::ptr_eq(&answer.output.file, &answer.stdout.file);
    answer.output = mask(&answer.output, &words, scratch)?;
    answer.stdout =
        if is_output_stdout { answer.output.clone() } else { mask(&answer.stdout, &words, scratch)? };
    answer.stderr = mask(&answer.stderr, &words, scratch)?;
    Ok(())
}

/// Few streams hold a word, and compiling a pattern for each run would take longer than a small download.
fn mask(stream: &Extent, words: &[&str], scratch: &Path) -> Result<Extent, ProcessError> {
    if !holds_any(stream, words).map_err(ProcessError::in_scratch(scratch))? {
        return Ok(stream.clone());
    }
    Echoes::of_words(words)?.mask(stream, scratch).map_err(ProcessError::in_scratch(scratch))
}

fn holds_any(stream: &Extent, words: &[&str]) -> io::Result<bool> {
    let finders: Vec<_> = words.iter().map(memmem::Finder::new).collect();
    for start in (0..stream.len).step_by(SEARCHED_AT_ONCE as usize) {
        let bytes = stream.read(start, SEARCHED_AT_ONCE + OVERLAP)?;
        if finders.iter().any(|finder| finder.find(&bytes).is_some()) {
            return Ok(true);
        }
    }
    Ok(false)
}
