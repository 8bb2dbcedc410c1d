//! The layout that docs/architecture.md describes.

use std::collections::BTreeSet;
use std::process::Command;

use crate::harness::{Ran, repository};

/// Each crate and what it may import. `scathe` may import them all, and all may import `text`.
const ARROWS: &[(&str, &[&str])] = &[
    ("text", &[]),
    ("damage", &[]),
    ("maps", &["damage"]),
    ("evidence", &[]),
    ("verify", &["evidence"]),
    ("process", &["damage", "evidence"]),
    ("engine", &["damage", "evidence", "process"]),
    ("generate", &["damage", "evidence", "process"]),
    ("audit", &["damage", "evidence", "process", "engine", "maps"]),
    ("durability", &["damage", "evidence", "process", "engine"]),
    ("check", &["damage", "evidence", "process", "engine", "generate"]),
    ("mutate", &["damage", "evidence", "process", "engine"]),
    ("genome", &["damage", "evidence", "process", "engine", "audit"]),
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

#[test]
fn every_job_keeps_its_parts_under_the_same_names() {
    for job in ["audit", "durability", "check", "mutate"] {
        for part in ["job", "plan", "control", "run", "outcome", "verdict", "report", "replay"] {
            let module = repository().join("crates").join(job).join("src").join(part);
            assert!(module.is_dir() || module.with_extension("rs").is_file(), "{job} has no {part}");
        }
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
    for job in ["durability", "check", "mutate", "generate", "genome"] {
        assert!(!library.iter().any(|name| name.starts_with(&format!("scathe-{job} "))), "{job}");
    }
    assert!(library.len() < 110, "{library:#?}");
    for heavy in ["rav1e", "ragc", "jsonschema", "rustls", "tokio"] {
        assert!(everything.iter().any(|name| name.starts_with(heavy)), "{heavy}");
        assert!(!library.iter().any(|name| name.starts_with(heavy) || name.starts_with("icu")), "{heavy}");
    }
}
