//! Runs the shards of a plan that are not yet done.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use scathe_evidence::{Folder, Journal, Shard};

use crate::error::{CampaignError, Result};

/// How to run. None of it changes a row.
pub struct Evaluation<'a> {
    /// The most cases at once.
    pub jobs: usize,
    /// Raised to stop at the next clean point.
    pub stop: Arc<AtomicBool>,
    /// Told the index in the plan of the next case to be recorded.
    pub progress: &'a (dyn Fn(u64) + Sync),
    /// Told what the user should know now.
    pub tell: &'a (dyn Fn(&str) + Sync),
}

impl Evaluation<'_> {
    /// Fails once the stop flag is raised.
    pub(crate) fn go_on(&self) -> Result<()> {
        if self.stop.load(Ordering::Relaxed) { Err(CampaignError::Interrupted) } else { Ok(()) }
    }
}

/// Hands `run_shard` the locked journal of `only`, or of each unfinished shard in turn. It does not seal.
pub fn evaluate<E: From<CampaignError>>(
    folder: &Folder,
    only: Option<Shard>,
    mut run_shard: impl FnMut(Journal) -> std::result::Result<(), E>,
) -> std::result::Result<(), E> {
    for shard in unfinished(folder, only)? {
        let journal = Journal::open(folder, shard).map_err(CampaignError::from)?;
        // Another run may have finished it just before the lock was taken.
        if !folder.is_done(shard) {
            run_shard(journal)?;
        }
    }
    Ok(())
}

fn unfinished(folder: &Folder, only: Option<Shard>) -> Result<Vec<Shard>> {
    let mut shards = match (only, folder.shards()?) {
        (Some(only), begun) if begun.is_empty() || begun.contains(&only) => vec![only],
        (Some(only), begun) => {
            return Err(CampaignError::Usage(format!(
                "{} was begun in {1} shards, so {only} cannot be part of it; use --shard K/{1}, or prepare a new folder",
                folder.path().display(),
                begun.len()
            )));
        }
        (None, begun) if begun.is_empty() => vec![Shard::WHOLE],
        (None, begun) => begun,
    };
    shards.retain(|&shard| !folder.is_done(shard));
    if !shards.is_empty() {
        folder.check_inputs()?;
        crate::genome::check_originals(folder)?;
    }
    Ok(shards)
}
