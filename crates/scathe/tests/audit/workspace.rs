//! Which crate may import which, and what audit may know of those who build on it.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::Command;

use crate::harness::{Ran, repository};

/// Each crate and what it may import. `scathe` may import them all, and all may import `text`.
const ARROWS: &[(&str, &[&str])] = &[
    ("text", &[]),
    ("evidence", &[]),
    ("damage", &[]),
    ("contracts", &[]),
    ("genome", &[]),
    ("formats", &["damage"]),
    ("fixtures", &["damage", "formats"]),
    ("judge", &["evidence", "damage"]),
    ("verify", &["evidence"]),
    ("report", &["evidence"]),
    ("campaign", &["evidence", "damage", "contracts", "genome", "formats", "fixtures", "judge"]),
];

#[test]
fn crates_import_only_what_the_architecture_allows() {
    let metadata = Command::new(env!("CARGO"))
        .args(["metadata", "--no-deps", "--format-version=1"])
        .current_dir(repository())
        .output();
    let metadata = Ran::from(metadata.unwrap()).exits(0).json();
    let short =
        |package: &serde_json::Value| package["name"].as_str()?.strip_prefix("scathe-").map(String::from);
    let mut imports = 0;
    for package in metadata["packages"].as_array().unwrap() {
        let Some(name) = short(package) else { continue };
        let (_, allowed) =
            ARROWS.iter().find(|(known, _)| *known == name).unwrap_or_else(|| panic!("no rule for {name}"));
        for imported in package["dependencies"].as_array().unwrap().iter().filter_map(short) {
            assert!(
                imported == "text" || allowed.contains(&imported.as_str()),
                "{name} may not import {imported}"
            );
            imports += 1;
        }
    }
    assert!(imports > 10);
}

/// The lines of a file or folder that import or ask about genomes or the axis5 protocol.
fn special_cases(path: &Path) -> Vec<String> {
    const WORDS: &[&str] =
        &["genome::", "::genome", ".genome", "protocol::", "::protocol", ".protocol", "axis5", "Native"];
    if path.is_dir() {
        return fs::read_dir(path).unwrap().flat_map(|entry| special_cases(&entry.unwrap().path())).collect();
    }
    let source = fs::read_to_string(path).unwrap();
    let lines = source.lines().filter(|line| WORDS.iter().any(|word| line.contains(word)));
    lines.map(|line| format!("{}: {line}", path.display())).collect()
}

#[test]
fn the_core_knows_nothing_of_genomes_or_the_protocol() {
    let campaign = repository().join("crates/campaign/src");
    let above_the_core = ["genome", "protocol", "variants"];
    for entry in fs::read_dir(&campaign).unwrap() {
        let path = entry.unwrap().path();
        let is_above = above_the_core.iter().any(|name| path.ends_with(name));
        let found = special_cases(&path);
        assert_eq!(!found.is_empty(), is_above, "{}: {found:#?}", path.display());
    }
}

#[test]
fn the_library_alone_needs_few_crates_and_none_of_the_heavy_ones() {
    let crates = |flags: &[&str]| -> BTreeSet<String> {
        let tree = Command::new(env!("CARGO"))
            .args([
                "tree",
                "--locked",
                "--package=scathe",
                "--edges=normal,build",
                "--prefix=none",
                "--format={p}",
            ])
            .args(flags)
            .current_dir(repository())
            .output()
            .unwrap();
        assert!(tree.status.success(), "{}", String::from_utf8_lossy(&tree.stderr));
        let text = String::from_utf8(tree.stdout).unwrap();
        text.lines().map(|line| line.trim_end_matches(" (*)").to_owned()).collect()
    };
    let library = crates(&["--no-default-features"]);
    let everything = crates(&[]);
    assert!(library.len() < 110, "{library:#?}");
    for heavy in ["rav1e", "ragc", "jsonschema", "rustls", "tokio"] {
        assert!(everything.iter().any(|name| name.starts_with(heavy)), "{heavy}");
        assert!(!library.iter().any(|name| name.starts_with(heavy) || name.starts_with("icu")), "{heavy}");
    }
}
