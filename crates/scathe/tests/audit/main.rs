//! `scathe audit` and the commands around it, on real readers.
#![cfg(test)]

#[path = "../harness/mod.rs"]
mod harness;

mod bad_input;
mod baselines;
mod blame;
mod breaking;
mod comparing;
mod failing_calls;
mod first_try;
mod folders;
mod holes;
mod homes;
mod known_faults;
mod listings;
mod node;
mod outcomes;
mod own_answers;
mod plans;
mod protocol;
mod python_results;
mod readers;
mod repeating;
mod resuming;
mod secrets;
mod sight;
mod snapshots;
mod warm;
mod workspace;

use std::time::{Duration, Instant};

use harness::{Ran, Sandbox};
use serde_json::Value;

/// A flip in the middle of `rows.gz`, which gzip refuses.
const IN_DATA: &str = "--damage byte:at=500,mask=1";
/// A flip in its time stamp, which gzip ignores.
const IN_MTIME: &str = "--damage byte:at=4,mask=1";

/// A sandbox with `rows.txt` and `rows.gz`.
fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.sh("seq 1000 > rows.txt; gzip -n < rows.txt > rows.gz");
    sandbox
}

impl Sandbox {
    /// Runs an audit into `ev`, in place of any earlier one.
    fn audit(&self, arguments: &str) -> Ran {
        _ = std::fs::remove_dir_all(self.path("ev"));
        self.scathe(&format!("audit --out ev {arguments}"))
    }

    #[track_caller]
    fn rows(&self, folder: &str) -> Vec<Value> {
        self.scathe(&format!("report {folder} --format jsonl")).exits(0).json_lines()
    }

    /// The rows of `ev` as they are stored, with more than a report shows.
    fn observations(&self) -> Vec<Value> {
        let folder = scathe_evidence::Folder::open(&self.path("ev")).unwrap();
        folder.observations().unwrap().map(|row| row.unwrap().1).collect()
    }

    /// The outcome and the notes of an audit of one case, such as `refusal panic`.
    #[track_caller]
    fn outcome(&self, arguments: &str) -> String {
        let ran = self.audit(arguments);
        assert!(matches!(ran.code, Some(0 | 10 | 12)), "{ran:#?}");
        let [row] = &self.rows("ev")[..] else { panic!("not one row") };
        let notes = row["notes"].as_array().unwrap().iter();
        std::iter::once(&row["outcome"])
            .chain(notes)
            .map(|word| word.as_str().unwrap())
            .collect::<Vec<_>>()
            .join(" ")
    }

    /// Writes the reader `./stand-in`, which copies `rows.txt` when it is whole and otherwise runs `script`.
    fn stand_in(&self, script: &str) {
        self.script("stand-in", &format!("seq 1000 | cmp -s - \"$1\" && exec cat \"$1\"\n{script}"));
    }

    /// Through a shell, since a file that this process has open for writing cannot be executed.
    fn script(&self, name: &str, script: &str) {
        self.write("script.txt", format!("#!/bin/sh\n{script}\n"));
        self.sh(&format!("rm -f {name}; cp script.txt {name}; chmod +x {name}; rm script.txt"));
    }
}

/// Waits for what another process does. The deadline only keeps a failure from hanging.
#[track_caller]
fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(120);
    while !holds() {
        assert!(Instant::now() < deadline, "never happened: {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// The processes that a reader noted in `pids`, and those of them that still run.
fn noted_and_alive(sandbox: &Sandbox) -> (usize, usize) {
    let pids = std::fs::read_to_string(sandbox.path("pids")).unwrap_or_default();
    let runs = |pid: &&str| {
        std::fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| !stat.contains(") Z "))
    };
    (pids.lines().count(), pids.lines().filter(runs).count())
}
