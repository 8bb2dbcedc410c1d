//! `scathe mutate`, and the commands that read its evidence.
#![allow(clippy::unwrap_used, clippy::panic, reason = "tests")]

#[path = "../harness/mod.rs"]
mod harness;

mod answers;
mod collection;
mod constraints;
mod earned;
mod evidence;
mod examples;
mod forms;
mod holes;
mod inputs;
mod libraries;
mod protocol;
mod published;
mod validators;
mod values;
mod wrapped;

use harness::Sandbox;
use serde_json::Value;

/// A sandbox with these records in `outputs.jsonl`.
fn with_records(records: &[Value]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("outputs.jsonl", records.iter().map(|record| format!("{record}\n")).collect::<String>());
    sandbox
}

/// Runs `mutate` on `outputs.jsonl` into `e`, has the evidence verified, and gives the JSON report.
#[track_caller]
fn verified(sandbox: &Sandbox, arguments: &str, exit: i32) -> Value {
    _ = std::fs::remove_dir_all(sandbox.path("e"));
    let report = sandbox
        .scathe(&format!("mutate outputs.jsonl --out e --json --jobs 1 {arguments}"))
        .exits(exit)
        .json();
    let anchor = report["plan_sha256"].as_str().unwrap();
    sandbox.scathe(&format!("verify e --plan-sha256 {anchor}")).exits(0);
    report
}

/// The operator and path of each group of faults that got through.
fn survivors(report: &Value) -> Vec<String> {
    let groups =
        report["survivors"].as_array().unwrap().iter().filter(|group| group["outcome"] == "survived");
    groups
        .map(|group| format!("{} {}", group["operator"].as_str().unwrap(), group["path"].as_str().unwrap()))
        .collect()
}

/// Python that parses strictly, for validators to build on.
const STRICT: &str = "import json, re
def refuse(what): raise ValueError(what)
def unique(pairs): return dict(pairs) if len(dict(pairs)) == len(pairs) else refuse('duplicate key')
STRICT = dict(parse_constant=refuse, object_pairs_hook=unique)
def text(path): return open(path, encoding='utf-8').read()
def parse(path): return json.loads(text(path), **STRICT)
";

fn rows(sandbox: &Sandbox, folder: &str) -> Vec<Value> {
    sandbox.scathe(&format!("report {folder} --format jsonl")).exits(0).json_lines()
}

/// The distinct values of a field among the rows of one operator.
fn distinct(rows: &[Value], family: &str, field: &str) -> Vec<String> {
    let of_family = rows.iter().filter(|row| row["family"] == family);
    let values = of_family.map(|row| row[field].as_str().map_or_else(|| row[field].to_string(), Into::into));
    values.collect::<std::collections::BTreeSet<_>>().into_iter().collect()
}
