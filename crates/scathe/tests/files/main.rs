//! What scathe does to the user's files: what it replaces, what a kill leaves, and who can read the results.
#![cfg(test)]

#[path = "../harness/mod.rs"]
mod harness;

mod baseline;
mod export;
mod kills;
mod privacy;
mod replacing;

use harness::{Ran, Sandbox};

/// A sandbox with a subject for each job: `word`, the folder `store`, `outputs.jsonl` and `fx/manifest.json`.
fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("word", "abcdefg\n");
    sandbox.write("store/f", "one\ntwo\n");
    sandbox.write("outputs.jsonl", "{\"n\": 1}\n");
    sh(&sandbox, "scathe generate --format txt --size 200 --damage zero-head --out fx; chmod -R go+rX .");
    sandbox
}

/// Runs a script that must succeed, in which `scathe` is the binary, and `job` also takes a verdict for success.
#[track_caller]
fn sh(sandbox: &Sandbox, script: &str) -> Ran {
    let binaries = std::path::Path::new(env!("CARGO_BIN_EXE_scathe")).parent().unwrap().display();
    sandbox.sh(&format!(
        "umask 022; PATH='{binaries}':$PATH
         job() {{ scathe \"$@\" >&2 || case $? in 10|12) ;; *) return 1;; esac; }}
         {script}"
    ))
}

/// Each job, as the words before and after its options.
const JOBS: [(&str, &str); 4] = [
    ("audit word --cases 4", "-- cat {}"),
    ("durability store --faults kill", "-- sh -c 'echo three > {}/f'"),
    ("mutate outputs.jsonl", "-- grep -q n {}"),
    ("check fx/manifest.json", "-- true"),
];
