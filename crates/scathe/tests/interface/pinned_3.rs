//! What format version 3 stored opens whole today. The files in `tests/pinned/3` are never changed.

use crate::harness::Sandbox;
use crate::pinned::{anchor, assert_keeps_fields, pinned_rows, pinned_summary, report};

const JOBS: [&str; 15] = [
    "audit",
    "audit-folder",
    "audit-http",
    "audit-io",
    "audit-serve",
    "audit-stream",
    "check",
    "check-flow",
    "durability",
    "durability-ack",
    "durability-map",
    "durability-serve",
    "mutate",
    "mutate-values",
    "mutate-yaml",
];

fn pinned() -> Sandbox {
    crate::pinned::of_version(3)
}

#[test]
fn evidence_verifies_and_gives_the_rows_and_the_summary_that_it_gave() {
    let sandbox = pinned();
    for job in JOBS {
        sandbox.scathe(&format!("verify {job} --plan-sha256 {}", anchor(&sandbox, job))).exits(0);
        let summary = pinned_summary(&sandbox, job);
        assert_eq!(summary["version"], 3, "{job}");
        assert_keeps_fields(&report(&sandbox, job, "json").json(), &summary, job);
        let then = pinned_rows(&sandbox, job);
        let now = report(&sandbox, job, "jsonl").json_lines();
        assert!(!then.is_empty() && then.len() == now.len(), "{job}");
        then.iter().zip(now).for_each(|(then, now)| assert_keeps_fields(&now, then, job));
    }
}

#[test]
fn every_report_of_it_can_be_made_and_it_serves_as_a_baseline() {
    let sandbox = pinned();
    for job in JOBS {
        let rows = pinned_rows(&sandbox, job);
        let verdict = pinned_summary(&sandbox, job)["verdict"].as_str().unwrap().to_uppercase();
        for format in ["text", "html"] {
            report(&sandbox, job, format).prints(&verdict);
        }
        for format in ["csv", "junit"] {
            report(&sandbox, job, format).prints(rows[rows.len() - 1]["id"].as_str().unwrap());
        }
        sandbox.scathe(&format!("diff {job} {job}")).exits(0);
    }
}

#[test]
fn stored_cases_replay() {
    let sandbox = pinned();
    for (job, outcome) in [
        ("audit", "silent_error"),
        ("audit-http", "silent_error"),
        ("audit-serve", "silent_error"),
        ("durability-ack", "lost"),
        ("durability-map", "wrong"),
        ("durability-serve", "lost"),
    ] {
        let rows = pinned_rows(&sandbox, job);
        let finding = rows.iter().find(|row| row["outcome"] == outcome).unwrap();
        sandbox.scathe(&format!("replay {job} {}", finding["id"])).exits(0).prints(outcome);
    }
}

#[test]
fn a_manifest_a_recipe_a_flow_a_map_and_a_profile_still_work() {
    let sandbox = pinned();
    sandbox.scathe("verify fixtures/manifest.json").exits(0);
    sandbox.scathe("generate recipe.yaml --out again").exits(0);
    sandbox.scathe("prepare check fixtures/manifest.json --flow flow.yaml").exits(0);
    sandbox.scathe("audit one.gz --map map.json --cases 5 -- gzip -dc {}").exits(0);
    let now = sandbox.scathe("mutate responses.jsonl --profile profile.yaml --json").json();
    assert_eq!(now["lanes"], pinned_summary(&sandbox, "mutate")["lanes"]);
}
