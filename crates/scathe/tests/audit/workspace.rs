//! Which crate may import which.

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
    ("judge", &["evidence"]),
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
