//! What the window's folder holds: files to suggest, and evidence to browse.

use std::cmp::Reverse;
use std::collections::{HashSet, VecDeque};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use scathe_engine::report::escape;
use scathe_evidence::Folder;
use serde_json::{Value, json};

use super::anchors::Anchors;
use super::evidence::{MOST_ENTRIES_OF_A_FOLDER, is_comparison};
use super::home::Home;
use super::{plan, rules};

/// The window may be started in a home folder, so the search is bounded. A deeper path can still be typed.
const MOST_FOLDERS: usize = 2000;
const MOST_FILES_OF_A_KIND: usize = 500;
const SKIPPED: &[&str] = &["node_modules", "__pycache__"];

#[derive(Default)]
struct Found {
    files: Vec<String>,
    manifests: Vec<String>,
    recipes: Vec<String>,
    folders: Vec<String>,
    evidence: Vec<Value>,
}

pub fn describe(home: &Home, anchors: &Anchors) -> Value {
    let mut found = Found::default();
    let mut pending = VecDeque::from([rules::DEFAULT_OUT.to_owned(), String::new()]);
    let mut comparisons = HashSet::new();
    for _ in 0..MOST_FOLDERS {
        let Some(folder) = pending.pop_front() else { break };
        let path = home.path().join(&folder);
        match Folder::open(&path) {
            Ok(opened) => {
                let is_compared = comparisons.contains(parent(&folder));
                found.evidence.push(evidence(&folder, &opened, anchors, is_compared));
            }
            // Other programs write a `plan.json` too.
            Err(_) if ["plan.json", "origin.json", "inputs"].iter().all(|name| path.join(name).exists()) => {
                found.evidence.push(unreadable(&folder, comparisons.contains(parent(&folder))));
            }
            Err(_) => {
                if !folder.is_empty() && !path.ends_with(rules::DEFAULT_OUT) && is_comparison(&path) {
                    comparisons.insert(folder.clone());
                }
                pending.extend(found.read(&folder, &path));
            }
        }
    }

    found.evidence.sort_by_key(|evidence| Reverse(evidence["made"].as_u64()));
    let mut numbered = (1..=u32::MAX).map(|number| format!("fixtures-{number}"));
    let unused = numbered.find(|name| home.path().join(name).symlink_metadata().is_err());
    json!({
        "files": found.files,
        "folders": found.folders,
        "manifests": found.manifests,
        "recipes": found.recipes,
        "evidence": found.evidence,
        "unused": unused,
    })
}

fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(parent, _)| parent)
}

impl Found {
    /// Notes a folder's files, and returns its folders. Links to folders are not followed.
    fn read(&mut self, folder: &str, path: &Path) -> Vec<String> {
        let entries = fs::read_dir(path).into_iter().flatten().flatten().take(MOST_ENTRIES_OF_A_FOLDER);
        let mut entries: Vec<_> = entries.collect();
        entries.sort_by_key(fs::DirEntry::file_name);
        let mut folders = Vec::new();
        for entry in entries {
            let (Ok(name), Ok(kind)) = (entry.file_name().into_string(), entry.file_type()) else { continue };
            let relative = PathBuf::from(folder).join(&name).to_string_lossy().into_owned();
            if name.starts_with('.') || SKIPPED.contains(&name.as_str()) || relative == rules::DEFAULT_OUT {
                continue;
            } else if kind.is_dir() {
                if self.folders.len() < MOST_FILES_OF_A_KIND {
                    self.folders.push(relative.clone());
                }
                folders.push(relative);
            } else {
                self.note(&name.to_lowercase(), relative);
            }
        }
        folders
    }

    fn note(&mut self, name: &str, path: String) {
        let kinds = [
            (&mut self.files, true),
            (&mut self.manifests, name.contains("manifest") && name.ends_with(".json")),
            (&mut self.recipes, name.ends_with(".yaml") || name.ends_with(".yml")),
        ];
        for (paths, fits) in kinds {
            if fits && paths.len() < MOST_FILES_OF_A_KIND {
                paths.push(path.clone());
            }
        }
    }
}

/// Describes an evidence folder. The verdict needs the seal checked, so the page asks for it separately.
fn evidence(path: &str, folder: &Folder, anchors: &Anchors, is_compared: bool) -> Value {
    let plan = folder.plan();
    let modified = folder.path().join("plan.json").metadata().and_then(|metadata| metadata.modified()).ok();
    let made = modified.and_then(|time| time.duration_since(UNIX_EPOCH).ok());
    json!({
        "path": if path.is_empty() { "." } else { path },
        "comparison": is_compared.then(|| parent(path)),
        "job": plan.job,
        "plan_sha256": folder.plan_sha256(),
        "anchor": anchors.of(folder.path()),
        "cases": plan.cases,
        "subject": plan.spec["target"].as_str().map(escape::line),
        "programs": plan::conduct(folder).unwrap_or_default().programs,
        "sealed": folder.is_sealed(),
        "findings": folder.summary::<Value>().ok().and_then(|summary| summary["findings"].as_u64()),
        "made": made.and_then(|since| u64::try_from(since.as_millis()).ok()),
    })
}

/// Describes a run whose plan cannot be read. The page asks for the reason, as it does for a verdict.
fn unreadable(path: &str, is_compared: bool) -> Value {
    json!({
        "path": if path.is_empty() { "." } else { path },
        "comparison": is_compared.then(|| parent(path)),
        "job": "",
        "plan_sha256": "",
        "anchor": null,
        "cases": 0,
        "programs": [],
    })
}
