//! A plan may lock the user's own files, and not only the copies in the evidence.

use std::fs::File;

use scathe_evidence::{At, Fingerprint, Folder};
use scathe_text::{Escaped, message};

use crate::error::{JobError, Result};

/// Refuses an original that is still where it was, and has changed. One that is gone leaves its copy to stand alone.
pub(crate) fn check_originals(folder: &Folder) -> Result<()> {
    let origin = folder.origin()?;
    for (input, typed) in &origin.originals {
        let path = folder.path().join(origin.directory.as_path()).join(typed.as_path());
        let Some(frozen) = folder.plan().inputs.get(input) else { continue };
        if !path.is_file() {
            continue;
        }
        let file = File::open(&path).at(&path)?;
        if file.metadata().at(&path)?.len() != frozen.bytes
            || Fingerprint::of_reader(file).at(&path)? != *frozen
        {
            return Err(JobError::Mismatch(message! {
                (typed.0.escaped()) " has changed since the plan was prepared, so the verdict would be about "
                "a file that you no longer have; restore it, prepare a new plan, or move it away to run on "
                "the evidence's copy"
            }));
        }
    }
    Ok(())
}
