//! Brings all the shards of a plan into one folder.

use std::io::{self, BufReader, Write};

use scathe_evidence::{EvidenceError, Fingerprint, Folder, Journal, Receipt, Shard, Sparse};
use scathe_text::{Escaped, Flag, message};

use crate::error::{JobError, Result};
use crate::job::Job;

const MOST_LISTED: usize = 20;

/// Copies into `folder` the finished shards that only the `others` have. It changes nothing unless every
/// shard is there, and does not seal.
pub fn merge(job: &dyn Job, folder: &Folder, others: &[Folder]) -> Result<()> {
    crate::evaluate::refuse_old_plan(folder)?;
    let all: Vec<_> = std::iter::once(folder).chain(others).collect();
    others.iter().try_for_each(|other| check_same_plan(job, folder, other))?;

    let mut sources = Vec::new();
    let mut missing = Vec::new();
    for shard in common_split(&all)? {
        match all.iter().find(|source| source.is_done(shard)) {
            Some(&source) => sources.push((shard, source)),
            None => missing.push(shard),
        }
    }
    if let Some(first) = missing.first() {
        let listed: Vec<_> = missing.iter().take(MOST_LISTED).map(Shard::to_string).collect();
        let more = match missing.len() - listed.len() {
            0 => String::new(),
            more => format!(" and {more} more"),
        };
        return Err(JobError::Partial(message! {
            "missing or unfinished: shard " (listed.join(", ")) "{more}; name the folder that has it, or run "
            ["scathe evaluate " (folder.quoted()) " --shard {first}"]
        }));
    }
    sources.iter().try_for_each(|&(shard, source)| check_receipt(source, shard))?;

    if let Some(source) = same_baseline(&all)?
        && !folder.has("baseline")
    {
        copy(source, folder, "baseline")?;
    }
    for (shard, source) in sources.into_iter().filter(|&(shard, _)| !folder.is_done(shard)) {
        let _lock = Journal::open(folder, shard)?;
        job.copy_kept_files(source, folder, shard)?;
        // The receipt goes last, so that a merge that is cut short leaves an unfinished shard.
        for name in Shard::FILES.iter().chain(&["done.json"]) {
            copy(source, folder, &shard.file(name))?;
        }
    }
    Ok(())
}

fn check_receipt(folder: &Folder, shard: Shard) -> Result<()> {
    Receipt::check(folder, shard).map_err(|error| match error {
        EvidenceError::Invalid { .. } => JobError::Mismatch(message! {
            "shard {shard} cannot be trusted: {error}\nCopy it again, or remove "
            (folder.path().join(shard.folder()).escaped()) " and run "
            ["scathe evaluate " (folder.quoted()) " --shard {shard}"]
        }),
        other => other.into(),
    })
}

fn check_same_plan(job: &dyn Job, folder: &Folder, other: &Folder) -> Result<()> {
    if other.plan_sha256() == folder.plan_sha256() {
        return Ok(());
    }
    let is_another_build = judged_executable(job, other) != judged_executable(job, folder);
    let why = if is_another_build { ", with a different reader executable" } else { "" };
    Err(JobError::Mismatch(message! {
        (other.path().escaped()) " holds another plan{why}: " (format!("{:.12}", other.plan_sha256()))
        ", where " (folder.path().escaped()) " has " (format!("{:.12}", folder.plan_sha256()))
        "; shards must come from copies of one prepared folder"
    }))
}

fn judged_executable(job: &dyn Job, folder: &Folder) -> Option<Fingerprint> {
    Some(job.programs(folder).ok()?.local.first()?.executable)
}

/// Returns the shards that the plan was split into, and refuses folders that split it differently.
fn common_split(all: &[&Folder]) -> Result<Vec<Shard>> {
    let mut split = Vec::new();
    for folder in all {
        let shards = folder.shards()?;
        if split.is_empty() {
            split = shards;
        } else if !shards.is_empty() && shards != split {
            return Err(JobError::Mismatch(message! {
                (folder.path().escaped()) " was run in " (shards.len().to_string())
                " shards and an earlier folder in " (split.len().to_string()) "; run them all with the same "
                (Flag::Shard.placeholder("K/N"))
            }));
        }
    }
    Ok(if split.is_empty() { vec![Shard::WHOLE] } else { split })
}

/// Returns a folder that holds the clean output, and refuses folders that disagree on it.
fn same_baseline<'a>(all: &[&'a Folder]) -> Result<Option<&'a Folder>> {
    let mut first = None;
    for &folder in all.iter().filter(|folder| folder.has("baseline")) {
        let baseline = folder.fingerprint("baseline")?;
        let &mut (source, expected) = first.get_or_insert((folder, baseline));
        if baseline != expected {
            return Err(JobError::Mismatch(message! {
                "the reader's clean output in " (folder.path().escaped()) " differs from that in "
                (source.path().escaped()) ", so their rows cannot be compared; make the machines' libraries "
                "alike, or prepare with " (Flag::Ignore.placeholder("REGEX"))
            }));
        }
    }
    Ok(first.map(|(folder, _)| folder))
}

fn copy(from: &Folder, to: &Folder, name: &str) -> Result<()> {
    let mut source = from.file(name)?;
    Ok(to.replace(name, |file| {
        let mut copy = Sparse::new(file);
        io::copy(&mut BufReader::with_capacity(128 << 10, &mut source), &mut copy)?;
        copy.flush()
    })?)
}
