//! What format version 1 stored opens whole today. The files in `tests/pinned/1` are never changed.

use crate::harness::{Sandbox, repository};

const JOBS: [&str; 4] = ["audit", "audit-every", "check", "mutate"];

fn pinned() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.sh(&format!("cp -r '{}'/. .", repository().join("tests/pinned/1").display()));
    sandbox
}

fn anchor(sandbox: &Sandbox, job: &str) -> String {
    String::from_utf8(sandbox.read(format!("{job}.sha256"))).unwrap()
}

#[test]
fn evidence_verifies_and_gives_the_rows_that_it_gave() {
    let sandbox = pinned();
    for job in JOBS {
        sandbox.scathe(&format!("verify {job} --plan-sha256 {}", anchor(&sandbox, job))).exits(0);
        for format in ["text", "json", "csv", "junit", "html"] {
            assert_ne!(sandbox.scathe(&format!("report {job} --format {format}")).exits(0).stdout, "");
        }
        let (then, now) = (
            sandbox.sh(&format!("cat {job}.jsonl")),
            sandbox.scathe(&format!("report {job} --format jsonl")),
        );
        let (then, now) = (then.json_lines(), now.json_lines());
        assert!(!then.is_empty() && then.len() == now.len(), "{job}");
        for (then, now) in then.iter().zip(now) {
            then.as_object()
                .unwrap()
                .iter()
                .for_each(|(key, value)| assert_eq!(&now[key], value, "{job}: {key}"));
        }
    }
}

#[test]
fn a_stored_case_replays() {
    pinned().scathe("replay audit truncate-00").exits(0).prints("refusal");
}

#[test]
fn a_manifest_a_recipe_and_a_profile_still_work() {
    let sandbox = pinned();
    sandbox.scathe("verify fixtures/manifest.json").exits(0);
    let then = sandbox.sh("cat fixtures/manifest.json").json();
    let now = sandbox.scathe("generate recipe.yaml --out again --json").exits(0).json();
    let promised = |manifest: &serde_json::Value| -> Vec<_> {
        let files = manifest["files"].as_array().unwrap().iter();
        files.map(|file| ["name", "bytes", "format", "expected"].map(|key| file[key].clone())).collect()
    };
    assert_eq!(promised(&now), promised(&then));

    let now = sandbox.scathe("mutate responses.jsonl --profile profile.yaml --json").json();
    assert_eq!(now["lanes"], sandbox.sh("cat mutate/summary.json").json()["lanes"]);
}

#[test]
fn a_newer_format_version_is_refused_as_newer() {
    let sandbox = pinned();
    sandbox.sh(r#"sed -i '0,/"version": 1/s//"version": 3/' audit/plan.json
                  sed -i 's/"manifest_version": "1.0"/"manifest_version": "2.0"/' fixtures/manifest.json
                  sed -i 's/^version: 1/version: 2/' recipe.yaml profile.yaml"#);
    for (command, code) in [
        ("report audit", 7),
        ("evaluate audit", 7),
        ("verify fixtures/manifest.json", 3),
        ("generate recipe.yaml", 3),
        ("mutate responses.jsonl --profile profile.yaml", 3),
    ] {
        sandbox.scathe(command).exits(code).says("upgrade");
    }
}

#[test]
fn every_report_refuses_a_newer_summary_that_is_well_sealed() {
    let sandbox = pinned();
    sandbox.sh(r#"old=$(sha256sum < audit/summary.json | cut -c-64)
                  sed -i 's/"version": 1/"version": 3/' audit/summary.json
                  sed -i "s/$old/$(sha256sum < audit/summary.json | cut -c-64)/" audit/seal.json"#);
    for format in ["text", "json", "jsonl", "csv", "junit", "html"] {
        sandbox.scathe(&format!("report audit --format {format}")).exits(7).says("upgrade");
    }
}

#[test]
fn an_unfinished_plan_of_version_1_is_finished_in_that_version() {
    let sandbox = pinned();
    let then = sandbox.sh("cat audit/summary.json").json();
    // Its reader is locked by a hash, so this machine's is frozen in its place.
    let reader = sandbox.sh("jq -r '.spec.reader.arguments | @sh' audit/plan.json").stdout;
    sandbox.scathe(&format!("prepare audit audit/inputs/target --cases 1 --out today -- {reader}")).exits(0);
    sandbox.sh("jq --slurpfile today today/plan.json '.spec.reader = $today[0].spec.reader' audit/plan.json > plan
                mv plan audit/plan.json; cd audit; rm -r shards baseline controls.jsonl summary.json seal.json");
    let now =
        sandbox.scathe("evaluate audit --json").exits(0).says("an earlier scathe froze this plan").json();
    for key in ["version", "counts", "integrity", "blind"] {
        assert_eq!(now[key], then[key], "{key}");
    }
}
