//! The published collection, against its published results.

use serde_json::{Value, json};

use crate::harness::{Sandbox, shared};
use crate::rows;

fn mutate(sandbox: &Sandbox, profile: &str) -> Value {
    let captures = shared("captures");
    sandbox
        .scathe_args(["mutate", captures.to_str().unwrap(), "--profile", profile, "--out", "e", "--json"])
        .exits(0)
        .json()
}

fn published_lanes() -> Value {
    json!({
        "exact": {"detected": 64}, "heuristic": {"detected": 96}, "schema": {"detected": 96},
        "control": {"preserved": 48, "excluded": 16}, "challenge": {"accepted": 64},
    })
}

#[test]
#[ignore = "reads ../shared"]
fn all_384_rows_are_the_published_ones() {
    let sandbox = Sandbox::new();
    assert_eq!(mutate(&sandbox, "captured")["lanes"], published_lanes());
    let line = |row: &Value| {
        let violations: Vec<_> =
            row["violations"].as_array().unwrap().iter().map(|one| one.as_str().unwrap()).collect();
        let [id, lane, outcome] = ["id", "lane", "outcome"].map(|field| row[field].as_str().unwrap());
        [id, lane, outcome, &violations.join(" ")].join("\t")
    };
    let expected = std::fs::read_to_string(shared("captures/expected.tsv")).unwrap();
    let found: Vec<_> = rows(&sandbox, "e").iter().map(line).collect();
    assert_eq!(found.len(), 384);
    assert_eq!(found, expected.lines().skip(1).collect::<Vec<_>>());
}

#[test]
#[ignore = "reads ../shared"]
fn grounded_detects_all_64_challenges_and_rejects_no_baseline() {
    let summary = mutate(&Sandbox::new(), "grounded");
    let mut lanes = published_lanes();
    assert_eq!(summary["parent"]["lanes"], lanes);
    lanes["challenge"] = json!({"detected": 64});
    assert_eq!((&summary["lanes"], &summary["baselines"]["accepted"]), (&lanes, &json!(32)));
}
