//! `scathe audit --http`, on real clients.
#![cfg(test)]

#[path = "../harness/mod.rs"]
mod harness;

mod downloads;
mod evidence;
mod server;
mod streams;
mod verdicts;

use std::collections::BTreeSet;

use harness::{Ran, Sandbox, repository};
use serde_json::Value;

/// Byte 36,000 lies near the middle of `n.txt`.
const MIDDLE: &str = "at=36000";
const CURL: &str = "-- curl -fsS {}";

/// A sandbox with the 73 kB of `n.txt`, the example streams, and the clients.
fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("clients.py", include_str!("clients.py"));
    sandbox.sh(&format!("seq 14000 > n.txt; cp {}/examples/streams/*.* .", repository().display()));
    sandbox
}

impl Sandbox {
    /// Runs an audit into `ev`, in place of any earlier one.
    fn audit(&self, arguments: &str) -> Ran {
        _ = std::fs::remove_dir_all(self.path("ev"));
        self.scathe(&format!("audit --http --out ev {arguments}"))
    }

    #[track_caller]
    fn rows(&self) -> Vec<Value> {
        self.scathe("report ev --format jsonl").exits(0).json_lines()
    }

    /// The one row of an audit of one fault.
    #[track_caller]
    fn row(&self, file: &str, damage: &str, reader: &str) -> Value {
        let ran = self.audit(&format!("{file} --damage {damage} {reader}"));
        assert!(matches!(ran.code, Some(0 | 10 | 12)), "{reader}: {ran:#?}");
        self.rows().remove(0)
    }

    /// Holds each reader to its outcome. A silent error is given by its cause, and must be the reader's fault.
    #[track_caller]
    fn expect(&self, file: &str, damage: &str, readers: &[(&str, &str)]) {
        for (reader, expected) in readers {
            assert_eq!(result(&self.row(file, damage, reader)), *expected, "{damage} {reader}");
        }
    }

    /// What the rows of `ev` with this damage came to.
    #[track_caller]
    fn results(&self, damage: &str) -> Vec<String> {
        let rows = self.rows();
        let results: BTreeSet<_> = rows.iter().filter(|row| row["damage"] == damage).map(result).collect();
        results.into_iter().map(String::from).collect()
    }
}

fn result(row: &Value) -> &str {
    if row["outcome"] != "silent_error" {
        return row["outcome"].as_str().unwrap();
    }
    assert_eq!(row["blame"], "reader", "{row}");
    row["cause"].as_str().unwrap()
}
