//! What format version 2 stored opens whole today. The files in `tests/pinned/2` are never changed.

use crate::harness::Sandbox;
use crate::pinned::{
    assert_keeps_fields, assert_replays, assert_reports_and_diffs, pinned_summary, verified_rows,
};

const JOBS: [&str; 8] =
    ["audit", "audit-folder", "audit-io", "check", "check-flow", "durability", "mutate", "mutate-schema"];

fn pinned() -> Sandbox {
    crate::pinned::of_version(2)
}

#[test]
fn evidence_verifies_and_gives_the_rows_and_the_summary_that_it_gave() {
    let sandbox = pinned();
    for job in JOBS {
        let (mut then, mut now) = verified_rows(&sandbox, job, 2);
        // Which line of a reader's error is quoted is the report's choice, and is not stored.
        for row in then.iter_mut().chain(&mut now) {
            if let Some((how, _)) = row["found"].as_str().and_then(|found| found.split_once("): ")) {
                row["found"] = how.into();
            }
        }
        then.iter().zip(now).for_each(|(then, now)| assert_keeps_fields(&now, then, job));
    }
}

#[test]
fn every_report_of_it_can_be_made_and_it_serves_as_a_baseline() {
    let sandbox = pinned();
    for job in JOBS {
        assert_reports_and_diffs(&sandbox, job, if job == "mutate" { "PASS" } else { "FAIL" });
    }
}

#[test]
fn stored_cases_replay() {
    let sandbox = pinned();
    for (job, outcome) in
        [("audit-folder", "silent_error"), ("audit-io", "silent_error"), ("durability", "unreadable")]
    {
        assert_replays(&sandbox, job, outcome);
    }
}

#[test]
fn a_manifest_a_recipe_a_flow_a_map_and_a_profile_still_work() {
    let sandbox = pinned();
    sandbox.scathe("verify fixtures/manifest.json").exits(0);
    let then = sandbox.sh("cat fixtures/manifest.json").json();
    let now = sandbox.scathe("generate recipe.yaml --out again --json").exits(0).json();
    for key in ["name", "bytes", "format", "expected", "send_as", "content_type"] {
        let values = |manifest: &serde_json::Value| -> Vec<_> {
            manifest["files"].as_array().unwrap().iter().map(|file| file[key].clone()).collect()
        };
        assert_eq!(values(&now), values(&then), "{key}");
    }

    let mut prepare = sandbox.scathe_command();
    prepare.args("prepare check fixtures/manifest.json --flow flow.yaml".split(' '));
    assert!(prepare.envs([("LOGIN", "tester"), ("PASSWORD", "secret")]).output().unwrap().status.success());
    sandbox.scathe("audit one.gz --map map.json --cases 5 -- gzip -dc {}").exits(0);
    let now = sandbox.scathe("mutate responses.jsonl --profile profile.yaml --json").json();
    assert_eq!(now["lanes"], pinned_summary(&sandbox, "mutate")["lanes"]);
}

#[test]
fn an_unfinished_folder_of_any_job_is_frozen_again_with_its_cases() {
    let sandbox = pinned();
    for job in JOBS {
        sandbox.sh(&format!("cd {job}; rm -r shards controls.jsonl summary.json seal.json"));
        sandbox.scathe(&format!("evaluate {job}")).exits(2).says(&format!("--out {job}.afresh"));
        // Its program may not be this machine's, but the plan is frozen before that matters.
        sandbox.scathe(&format!("evaluate {job} --out {job}.afresh --shard 1/100"));
        // A writer is recorded again, since old records lack what today's models need.
        let kept = if job == "durability" { "inputs/target" } else { "inputs" };
        sandbox.sh(&format!(
            "diff -r {job}/{kept} {job}.afresh/{kept}; jq -e '.version == 3' {job}.afresh/plan.json"
        ));
    }
}
