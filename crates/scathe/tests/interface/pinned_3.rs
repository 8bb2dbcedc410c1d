//! What format version 3 stored opens whole today. The files in `tests/pinned/3` are never changed.

use crate::harness::Sandbox;
use crate::pinned::{
    assert_keeps_fields, assert_replays, assert_reports_and_diffs, pinned_summary, verified_rows,
};

const JOBS: [&str; 28] = [
    "audit",
    "audit-folder",
    "audit-http",
    "audit-http-listing",
    "audit-http-rerun",
    "audit-io",
    "audit-io-changes",
    "audit-io-listing",
    "audit-io-names",
    "audit-serve",
    "audit-stream",
    "audit-warning",
    "check",
    "check-flow",
    "durability",
    "durability-ack",
    "durability-detour",
    "durability-in-flight",
    "durability-map",
    "durability-names",
    "durability-records",
    "durability-recovery",
    "durability-repeat",
    "durability-serve",
    "durability-updates",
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
        let (then, now) = verified_rows(&sandbox, job, 3);
        then.iter().zip(now).for_each(|(then, now)| assert_keeps_fields(&now, then, job));
    }
}

#[test]
fn every_report_of_it_can_be_made_and_it_serves_as_a_baseline() {
    let sandbox = pinned();
    for job in JOBS {
        let verdict = pinned_summary(&sandbox, job)["verdict"].as_str().unwrap().to_uppercase();
        assert_reports_and_diffs(&sandbox, job, &verdict);
    }
}

#[test]
fn stored_cases_replay() {
    let sandbox = pinned();
    for (job, outcome) in [
        ("audit", "silent_error"),
        ("audit-http", "silent_error"),
        ("audit-io-changes", "silent_error"),
        ("audit-io-listing", "silent_error"),
        ("audit-io-names", "silent_error"),
        ("audit-serve", "silent_error"),
        ("durability-ack", "lost"),
        ("durability-map", "wrong"),
        ("durability-records", "wrong"),
        ("durability-recovery", "lost"),
        ("durability-serve", "lost"),
    ] {
        assert_replays(&sandbox, job, outcome);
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
