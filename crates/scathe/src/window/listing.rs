//! What the window's folder holds: files to suggest, and evidence to browse.

use std::cmp::Reverse;
use std::collections::VecDeque;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use scathe_evidence::Folder;
use scathe_report::escape;
use serde_json::{Value, json};

use super::home::Home;
use super::{plan, rules};

/// The window may be started in a home folder, so the search is bounded. A deeper path can still be typed.
const MOST_FOLDERS: usize = 2000;
const MOST_ENTRIES_OF_A_FOLDER: usize = 5000;
const MOST_FILES_OF_A_KIND: usize = 500;
const SKIPPED: &[&str] = &["node_modules", "__pycache__"];

#[derive(Default)]
struct Found {
    files: Vec<String>,
    manifests: Vec<String>,
    recipes: Vec<String>,
    evidence: Vec<Value>,
}

pub fn describe(home: &Home) -> Value {
    let mut found = Found::default();
    let mut pending = VecDeque::from([rules::DEFAULT_OUT.to_owned(), String::new()]);
    for _ in 0..MOST_FOLDERS {
        let Some(folder) = pending.pop_front() else { break };
        let path = home.path().join(&folder);
        match Folder::open(&path) {
            Ok(opened) => found.evidence.push(evidence(&folder, &opened)),
            Err(_) => pending.extend(found.read(&folder, &path)),
        }
    }
    found.evidence.sort_by_key(|evidence| Reverse(evidence["made"].as_u64()));
    let mut numbered = (1..=u32::MAX).map(|number| format!("fixtures-{number}"));
    let unused = numbered.find(|name| home.path().join(name).symlink_metadata().is_err());
    let Found { files, manifests, recipes, evidence } = found;
    json!({"files": files, "manifests": manifests, "recipes": recipes, "evidence": evidence, "unused": unused})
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

/// It has no verdict, since the seal is checked only when the report is opened.
fn evidence(path: &str, folder: &Folder) -> Value {
    let plan = folder.plan();
    let modified = folder.path().join("plan.json").metadata().and_then(|metadata| metadata.modified()).ok();
    let made = modified.and_then(|time| time.duration_since(UNIX_EPOCH).ok());
    json!({
        "path": if path.is_empty() { "." } else { path },
        "job": plan.job,
        "cases": plan.cases,
        "subject": plan.spec["target"].as_str().map(escape::line),
        "programs": plan::conduct(folder).unwrap_or_default().programs,
        "sealed": folder.is_sealed(),
        "findings": folder.summary::<Value>().ok().and_then(|summary| summary["findings"].as_u64()),
        "made": made.and_then(|since| u64::try_from(since.as_millis()).ok()),
    })
}
