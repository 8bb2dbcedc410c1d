//! `scathe mutate`, and the commands that read its evidence.
#![allow(clippy::unwrap_used, clippy::panic, reason = "tests")]

#[path = "../harness/mod.rs"]
mod harness;

mod collection;
mod evidence;
mod examples;
mod inputs;
mod protocol;
mod published;
mod validators;

use harness::Sandbox;
use serde_json::Value;

fn rows(sandbox: &Sandbox, folder: &str) -> Vec<Value> {
    sandbox.scathe(&format!("report {folder} --format jsonl")).exits(0).json_lines()
}

/// The distinct values of a field among the rows of one operator.
fn distinct(rows: &[Value], family: &str, field: &str) -> Vec<String> {
    let of_family = rows.iter().filter(|row| row["family"] == family);
    let values = of_family.map(|row| row[field].as_str().map_or_else(|| row[field].to_string(), Into::into));
    values.collect::<std::collections::BTreeSet<_>>().into_iter().collect()
}
