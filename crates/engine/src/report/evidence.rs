//! Finished evidence of any kind: one job's folder, or the audits that `scathe genome` and `scathe compare` put side by side.

use std::fs;
use std::path::{Path, PathBuf};

use scathe_evidence::{At, EvidenceError, Folder, Member, Result, Set, audit};
use serde_json::Value;

use super::results::Results;
use crate::job::{Job, job_of};
use crate::report::escape;

/// Folders whose seals were checked.
pub struct Evidence {
    path: PathBuf,
    job: &'static dyn Job,
    /// Each folder with its reader's name, which is empty for a folder that stands alone.
    parts: Vec<(String, Folder)>,
    /// The name of each member of a set that gave no result, and why.
    unmeasured: Vec<(String, String)>,
}

impl Evidence {
    /// Refuses evidence that is unfinished, that changed after it was sealed, or whose rows contradict its summary.
    ///
    /// `jobs` are those that the evidence may be of.
    pub fn open(path: &Path, jobs: &[&'static dyn Job]) -> Result<Self> {
        let mut unmeasured = Vec::new();
        let parts = match Folder::open(path) {
            Err(EvidenceError::NoPlan(_)) => {
                let members = Set::read(path)?.map_or(Vec::new(), |set| set.members);
                unmeasured = unmeasured_members(path, &members)?;
                let mut readers = readers(path)?;
                readers.sort_by_key(|(name, _)| members.iter().position(|member| member.name == *name));
                if readers.is_empty() && unmeasured.is_empty() {
                    return Err(EvidenceError::NoPlan(path.into()));
                }
                readers
            }
            alone => vec![(String::new(), alone?)],
        };
        let job = match parts.first() {
            Some((_, folder)) => job_of(folder, jobs)?,
            // A set in which nothing was measured has no plan, and sets are of audits.
            None => {
                *jobs.iter().find(|job| job.name() == audit::JOB).ok_or(EvidenceError::NoPlan(path.into()))?
            }
        };
        for (_, folder) in &parts {
            folder.check_seal()?;
            // An older summary was counted by other rules, which only the verifier knows.
            if folder.is_current() {
                check_summary(job, folder)?;
            }
        }
        Ok(Self { path: path.into(), job, parts, unmeasured })
    }

    /// The path that it was opened by.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The folder, unless this is a comparison of readers.
    pub fn alone(&self) -> Option<&Folder> {
        self.parts.first().filter(|(name, _)| name.is_empty()).map(|(_, folder)| folder)
    }

    /// Each folder, with its reader's name in a comparison.
    pub fn parts(&self) -> impl Iterator<Item = (&str, &Folder)> {
        self.parts.iter().map(|(name, folder)| (name.as_str(), folder))
    }

    /// Each folder, named for its reader in a comparison, and otherwise for its path.
    pub fn named_parts(&self) -> impl Iterator<Item = (String, &Folder)> {
        let name = |name: &str| {
            if name.is_empty() { escape::line(self.path.as_os_str().as_encoded_bytes()) } else { name.into() }
        };
        self.parts().map(move |(part, folder)| (name(part), folder))
    }

    /// Each member of a set that gave no result, and why.
    pub fn unmeasured(&self) -> impl Iterator<Item = (&str, &str)> {
        self.unmeasured.iter().map(|(name, why)| (name.as_str(), why.as_str()))
    }

    /// Whether any part proves too little, or was not measured.
    pub fn is_inconclusive(&self) -> Result<bool> {
        if !self.unmeasured.is_empty() {
            return Ok(true);
        }
        for (_, folder) in &self.parts {
            if self.results(folder)?.is_inconclusive()? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The job of its folders.
    pub fn job(&self) -> &'static dyn Job {
        self.job
    }

    /// Opens one of its folders for a report.
    pub fn results<'a>(&self, folder: &'a Folder) -> Result<Box<dyn Results + 'a>> {
        self.job.results(folder)
    }

    /// The command that made it.
    pub fn command(&self) -> &str {
        if let Some(folder) = self.alone() {
            return &folder.plan().job;
        }
        let is_of_genomes = !self.parts.is_empty()
            && self.parts.iter().all(|(_, folder)| folder.plan().spec.get("genome").is_some());
        if is_of_genomes { "genome" } else { "compare" }
    }
}

/// Counts the rows again. Anyone can reseal a folder, so the seal does not show that the summary is true.
fn check_summary(job: &dyn Job, folder: &Folder) -> Result<()> {
    let stored: Value = folder.summary()?;
    let counted = job.results(folder)?.recount()?;
    let mut keys = counted.as_object().into_iter().chain(stored.as_object()).flat_map(|fields| fields.keys());
    match keys.find(|&key| stored[key] != counted[key]) {
        None => Ok(()),
        Some(key) => Err(folder.invalid(
            "summary.json",
            format!(
                "has {key} {}, and the rows give {}, so one of them was edited; `scathe verify` says more",
                stored[key], counted[key]
            ),
        )),
    }
}

/// Refuses a set with a member that has neither a result nor a reason for having none.
fn unmeasured_members(path: &Path, members: &[Member]) -> Result<Vec<(String, String)>> {
    let mut unmeasured = Vec::new();
    for Member { name, not_measured, .. } in members {
        let folder = path.join(name);
        if let Some(why) = not_measured {
            unmeasured.push((escape::line(name), why.clone()));
        } else if !folder.join("plan.json").exists() {
            return Err(EvidenceError::MissingMember { set: path.into(), name: escape::line(name) });
        } else if !Folder::open(&folder)?.is_sealed() {
            return Err(EvidenceError::UnsealedMember { set: path.into(), name: escape::line(name) });
        }
    }
    Ok(unmeasured)
}

fn readers(path: &Path) -> Result<Vec<(String, Folder)>> {
    let mut readers = Vec::new();
    for entry in fs::read_dir(path).at(path)? {
        let entry = entry.at(path)?;
        if entry.file_type().at(entry.path())?.is_dir() && entry.path().join("plan.json").exists() {
            readers.push((escape::line(entry.file_name().as_encoded_bytes()), Folder::open(&entry.path())?));
        }
    }
    readers.sort_by(|(one, _), (other, _)| one.cmp(other));
    if readers.iter().any(|(_, folder)| folder.plan().job != audit::JOB) {
        return Err(EvidenceError::NoPlan(path.into()));
    }
    Ok(readers)
}
