//! What format version 1 stored opens whole today. The files in `tests/pinned/1` are never changed.

use serde_json::{Value, json};

use crate::harness::{Ran, Sandbox, repository};

const JOBS: [&str; 4] = ["audit", "audit-every", "check", "mutate"];

fn pinned() -> Sandbox {
    of_version(1)
}

pub fn of_version(version: u32) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.sh(&format!("cp -r '{}'/. .", repository().join(format!("tests/pinned/{version}")).display()));
    sandbox
}

pub fn anchor(sandbox: &Sandbox, job: &str) -> String {
    String::from_utf8(sandbox.read(format!("{job}.sha256"))).unwrap()
}

pub fn pinned_rows(sandbox: &Sandbox, job: &str) -> Vec<Value> {
    sandbox.sh(&format!("cat {job}.jsonl")).json_lines()
}

pub fn pinned_summary(sandbox: &Sandbox, job: &str) -> Value {
    serde_json::from_slice(&sandbox.read(format!("{job}/summary.json"))).unwrap()
}

pub fn report(sandbox: &Sandbox, job: &str, format: &str) -> Ran {
    sandbox.scathe(&format!("report {job} --format {format}")).exits(0)
}

/// A report as JSON, read by a parser of Python's that shares no code with the writer.
fn parsed_report(sandbox: &Sandbox, job: &str, format: &str, parser: &str) -> Value {
    sandbox.write("report", report(sandbox, job, format).stdout);
    sandbox.write("parse.py", parser);
    sandbox.sh("python3 parse.py < report").json()
}

/// Today's JSON may have more keys than the pinned one, but no other values.
#[track_caller]
pub fn assert_keeps_fields(now: &Value, then: &Value, job: &str) {
    for (key, value) in then.as_object().unwrap() {
        assert_eq!(now.get(key), Some(value), "{job}: {key}");
    }
}

/// Verifies a job's evidence, and holds its summary to the pinned one. Returns the pinned rows and today's.
#[track_caller]
pub fn verified_rows(sandbox: &Sandbox, job: &str, version: u32) -> (Vec<Value>, Vec<Value>) {
    sandbox.scathe(&format!("verify {job} --plan-sha256 {}", anchor(sandbox, job))).exits(0);
    let summary = pinned_summary(sandbox, job);
    assert_eq!(summary["version"], version, "{job}");
    assert_keeps_fields(&report(sandbox, job, "json").json(), &summary, job);
    let then = pinned_rows(sandbox, job);
    let now = report(sandbox, job, "jsonl").json_lines();
    assert!(!then.is_empty() && then.len() == now.len(), "{job}");
    (then, now)
}

#[track_caller]
pub fn assert_reports_and_diffs(sandbox: &Sandbox, job: &str, verdict: &str) {
    let rows = pinned_rows(sandbox, job);
    for format in ["text", "html"] {
        report(sandbox, job, format).prints(verdict);
    }
    for format in ["csv", "junit"] {
        report(sandbox, job, format).prints(rows[rows.len() - 1]["id"].as_str().unwrap());
    }
    sandbox.scathe(&format!("diff {job} {job}")).exits(0);
}

/// Replays the first case that had an outcome, and expects that again.
#[track_caller]
pub fn assert_replays(sandbox: &Sandbox, job: &str, outcome: &str) {
    let rows = pinned_rows(sandbox, job);
    let finding = rows.iter().find(|row| row["outcome"] == outcome).unwrap();
    sandbox.scathe(&format!("replay {job} {}", finding["id"])).exits(0).prints(outcome);
}

#[test]
fn evidence_verifies_and_gives_the_rows_that_it_gave() {
    let sandbox = pinned();
    for job in JOBS {
        sandbox.scathe(&format!("verify {job} --plan-sha256 {}", anchor(&sandbox, job))).exits(0);
        let then = pinned_rows(&sandbox, job);
        let now = report(&sandbox, job, "jsonl").json_lines();
        assert!(!then.is_empty() && then.len() == now.len(), "{job}");
        for (then, now) in then.iter().zip(now) {
            assert_keeps_fields(&now, then, job);
        }
    }
}

#[test]
fn the_json_report_is_the_pinned_summary() {
    let sandbox = pinned();
    for job in JOBS {
        assert_keeps_fields(&report(&sandbox, job, "json").json(), &pinned_summary(&sandbox, job), job);
    }
}

#[test]
fn the_csv_report_has_the_pinned_rows() {
    const PARSER: &str =
        "import csv, json, sys; print(json.dumps(list(csv.DictReader(sys.stdin, strict=True))))";
    fn cell(value: &Value) -> String {
        match value {
            Value::Null => String::new(),
            Value::String(text) => text.clone(),
            Value::Array(items) => items.iter().map(cell).collect::<Vec<_>>().join(" "),
            number => number.to_string(),
        }
    }
    let sandbox = pinned();
    for job in JOBS {
        let rows = pinned_rows(&sandbox, job);
        let records = parsed_report(&sandbox, job, "csv", PARSER);
        let records = records.as_array().unwrap();
        assert_eq!(records.len(), rows.len(), "{job}");
        for (record, row) in records.iter().zip(&rows) {
            assert_eq!(record["id"], row["id"], "{job}");
            assert_eq!(record["outcome"], row["outcome"], "{job}");
            for (column, value) in record.as_object().unwrap() {
                assert_eq!(*value, cell(&row[column]), "{job}: {column} of {}", row["id"]);
            }
        }
    }
}

#[test]
fn the_junit_report_fails_exactly_the_pinned_findings() {
    const PARSER: &str = r#"
import json, sys, xml.etree.ElementTree as xml
root = xml.parse(sys.stdin).getroot()
tests = [[test.get("name").split()[0], [child.tag for child in test]] for test in root.iter("testcase")]
anchor = root.find(".//property[@name='plan_sha256']").get("value")
print(json.dumps({"totals": root.attrib, "anchor": anchor, "tests": tests}))
"#;
    let sandbox = pinned();
    for job in JOBS {
        let rows = pinned_rows(&sandbox, job);
        let summary = pinned_summary(&sandbox, job);
        let tests = rows.iter().map(|row| match row["outcome"].as_str().unwrap() {
            "silent_error" => json!([row["id"], ["failure"]]),
            "accepted" => json!([row["id"], ["skipped"]]),
            _ => json!([row["id"], []]),
        });
        let junit = parsed_report(&sandbox, job, "junit", PARSER);
        assert_eq!(junit["tests"], tests.collect::<Value>(), "{job}");
        assert_eq!(junit["totals"]["tests"], rows.len().to_string(), "{job}");
        assert_eq!(junit["totals"]["failures"], summary["findings"].to_string(), "{job}");
        assert_eq!(junit["totals"]["errors"], "0", "{job}");
        assert_eq!(junit["anchor"], summary["plan_sha256"], "{job}");
    }
}

/// What the text and the page must both say, with the figures of the pinned summary.
fn statements(job: &str, summary: &Value) -> Vec<String> {
    let cases = &summary["cases"];
    let verdict = |value: &Value| value.as_str().unwrap().to_owned();
    match job {
        "check" => vec![verdict(&summary["verdict"]), format!("was given: {cases} files")],
        "mutate" => vec![
            verdict(&summary["verdict"]),
            format!("{cases} cases of profile"),
            format!("{} accepted, 0 rejected", summary["baselines"]["accepted"]),
            format!("{} challenges got through", summary["lanes"]["challenge"]["accepted"]),
            "T-1/negative_refund".to_owned(),
        ],
        _ => {
            let counts = &summary["counts"]["off"];
            let judged: u64 = counts.as_object().unwrap().values().map(|count| count.as_u64().unwrap()).sum();
            let mut statements: Vec<_> =
                summary["integrity"].as_object().unwrap().values().map(verdict).collect();
            statements.push(format!("success for {} of {judged} damaged files", counts["silent_error"]));
            if let Some(guarded) = summary["counts"].get("on") {
                statements.push(format!("guard stopped {} of {cases} damaged files", guarded["detected"]));
            }
            if let Some(resealed) = summary.get("resealed") {
                statements.push(format!("In {} resealed cases", resealed["off"]["accepted"]));
            }
            statements
        }
    }
}

#[test]
fn the_text_and_the_page_give_the_pinned_verdicts_and_counts_and_replay_real_findings() {
    let sandbox = pinned();
    for job in JOBS {
        let summary = pinned_summary(&sandbox, job);
        let statements = statements(job, &summary);
        let rows = pinned_rows(&sandbox, job);
        for format in ["text", "html"] {
            let mut shown = report(&sandbox, job, format);
            for statement in &statements {
                shown = shown.prints(statement);
            }
            for verdict in ["PASS", "FAIL", "UNKNOWN"] {
                let is_pinned = statements.iter().any(|statement| statement == verdict);
                assert_eq!(shown.stdout.contains(verdict), is_pinned, "{job} as {format}: {verdict}");
            }
            if summary["findings"] == 0 {
                continue;
            }
            let replay = format!("scathe replay {job} ");
            assert!(shown.stdout.contains(&replay), "{job} as {format}");
            for rest in shown.stdout.split(&replay).skip(1) {
                let id = rest.split(['\n', '<']).next().unwrap();
                let is_finding = rows.iter().any(|row| row["id"] == id && row["outcome"] == "silent_error");
                assert!(is_finding, "{job} as {format}: {id}");
            }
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
    let promised = |manifest: &Value| -> Vec<_> {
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
    sandbox.sh(r#"sed -i '0,/"version": 1/s//"version": 4/' audit/plan.json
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
                  sed -i 's/"version": 1/"version": 4/' audit/summary.json
                  sed -i "s/$old/$(sha256sum < audit/summary.json | cut -c-64)/" audit/seal.json"#);
    for format in ["text", "json", "jsonl", "csv", "junit", "html"] {
        sandbox.scathe(&format!("report audit --format {format}")).exits(7).says("upgrade");
    }
}

#[test]
fn an_unfinished_plan_of_version_1_is_run_afresh_under_todays_rules() {
    let sandbox = pinned();
    let then = sandbox.sh("cat audit/summary.json").json();
    // Its reader is locked by a hash, so this machine's is frozen in its place.
    let reader = sandbox.sh("jq -r '.spec.reader.arguments | @sh' audit/plan.json").stdout;
    sandbox.scathe(&format!("prepare audit audit/inputs/target --cases 1 --out today -- {reader}")).exits(0);
    sandbox.sh("jq --slurpfile today today/plan.json '.spec.reader = $today[0].spec.reader' audit/plan.json > plan
                mv plan audit/plan.json; cd audit; rm -r shards baseline controls.jsonl summary.json seal.json");
    sandbox.scathe("merge audit").exits(2).says("scathe evaluate audit --out audit.afresh");
    sandbox.scathe("evaluate audit").exits(2).says("scathe evaluate audit --out audit.afresh");
    let now = sandbox.scathe("evaluate audit --out audit.afresh --json").exits(10).json();
    assert_eq!(
        [&now["version"], &now["cases"], &now["integrity"]],
        [&3.into(), &then["cases"], &then["integrity"]]
    );
    sandbox.sh("test ! -e audit/shards; jq -e .spec.gate.panics audit.afresh/plan.json");
}
