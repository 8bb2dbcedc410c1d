//! Runs the shards of a plan that are not yet done.

use std::path::Path;

use scathe_evidence::{Draft, Folder, Journal, Origin, Shard, Text};
use scathe_text::{Escaped, Flag, Mention, Part, message};

use crate::error::{JobError, Result};
use crate::job::Evaluation;
use crate::job::Job;

/// Runs the shard `only`, or else each unfinished shard in turn. It does not seal.
pub fn evaluate(job: &dyn Job, folder: &Folder, only: Option<Shard>, evaluation: &Evaluation) -> Result<()> {
    refuse_old_plan(folder)?;
    let mut shards = match only {
        Some(only) => {
            check_split(folder, only, |begun| Flag::Shard.placeholder(format!("K/{begun}")))?;
            vec![only]
        }
        None => folder.shards()?,
    };
    if shards.is_empty() {
        shards.push(Shard::WHOLE);
    }

    for shard in unfinished(folder, shards)? {
        let journal = Journal::open(folder, shard)?;
        // Another run may have finished it just before the lock was taken.
        if !folder.is_done(shard) {
            log::debug!("shard {shard}: cases {:?} are left", journal.remaining());
            job.run(folder, journal, evaluation)?;
        }
    }
    Ok(())
}

/// Refuses an unfinished folder of an earlier format. Its rules gave passes that are known to be false.
pub(crate) fn refuse_old_plan(folder: &Folder) -> Result<()> {
    if folder.is_current() || folder.is_sealed() {
        return Ok(());
    }
    let new = Text::from(&format!("{}.afresh", folder.path().components().as_path().display())).quoted();
    Err(JobError::Usage(message! {
        "an earlier scathe froze this plan, and cases now run only under today's rules. To run them all "
        "afresh: " (Part::Command(format!("scathe evaluate {} --out {new}", folder.quoted())))
    }))
}

/// Freezes the same cases in the new folder `out`, as a plan of today's format.
pub fn copy_plan(job: &dyn Job, folder: &Folder, out: &Path, evaluation: &Evaluation) -> Result<Folder> {
    folder.check_inputs()?;
    let stored = folder.origin()?;
    let mut origin = Origin::default();
    origin.directory = Text::from(&folder.path().join(stored.directory.as_path()));
    // The folder may have been moved away from its project.
    if !origin.directory.as_path().is_dir() {
        origin.directory = ".".into();
    }
    origin.paths = stored.paths;
    origin.originals = stored.originals;
    origin.protected = stored.protected;
    origin.home = stored.home;
    origin.recorded_at = stored.recorded_at;
    origin.secrets = stored.secrets;

    let plan = folder.plan();
    let mut spec = plan.spec.clone();
    if !folder.is_current() {
        if let Some(afresh) = job.plan_afresh(folder, &origin, out, evaluation)? {
            return Ok(afresh);
        }
        job.update_defaults(&mut spec);
    }
    let mut draft = Draft::create(out, plan.inputs.values().map(|input| input.bytes).sum())?;
    for name in plan.inputs.keys() {
        draft.copy_input(name, &folder.path().join("inputs").join(name))?;
    }
    Ok(draft.freeze(&plan.job, plan.cases, &spec, &origin)?)
}

/// Refuses a shard of another split than the folder's. `flag` gives the way to ask for the folder's own.
pub(crate) fn check_split(folder: &Folder, shard: Shard, flag: impl Fn(u64) -> Mention) -> Result<()> {
    match folder.shards()?.first().map(|begun| begun.of()) {
        Some(begun) if begun != shard.of() => Err(JobError::Usage(message! {
            (folder.path().escaped()) " was begun in {begun} shard" (if begun == 1 { "" } else { "s" })
            ", so it cannot go on in " (shard.of().to_string()) "; use " (flag(begun))
            ", or prepare a new folder"
        })),
        _ => Ok(()),
    }
}

/// Returns the `shards` that are still to run. If there are any, it checks that the inputs have not changed.
pub(crate) fn unfinished(folder: &Folder, mut shards: Vec<Shard>) -> Result<Vec<Shard>> {
    shards.retain(|&shard| !folder.is_sealed() && !folder.is_done(shard));
    if !shards.is_empty() {
        folder.check_inputs()?;
        crate::originals::check_originals(folder)?;
    }
    Ok(shards)
}
