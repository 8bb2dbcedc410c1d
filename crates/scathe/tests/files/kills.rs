//! `scathe durability` on scathe itself: it is killed before each call, its calls fail, and the power is cut.

use crate::harness::Sandbox;
use crate::{sandbox, sh};

const SCATHE: &str = env!("CARGO_BIN_EXE_scathe");

/// Requires a PASS under the stricter model, in which the reader has seen both the old and the new content.
#[track_caller]
fn survives(sandbox: &Sandbox, reader: &str, writer: &str) {
    sandbox.write("read.sh", format!("set -e; cd \"$1\"; scathe='{SCATHE}'\n{reader}"));
    let flags = "--model posix --fail-on wrong,unreadable,lost --read 'sh read.sh {}' --json --out ev";
    let ran = sandbox.scathe(&format!("durability work {flags} -- '{SCATHE}' {writer}"));
    assert_eq!(ran.code, Some(0), "{}\n{}", ran.stderr, sandbox.scathe("report ev").stdout);
    let summary = ran.json();
    for fault in ["kill", "io", "power"] {
        let count = |outcome| summary["faults"][fault][outcome].as_u64().unwrap();
        assert!(count("old") > 0 && count("new") > 0, "{fault}: {summary}");
    }
}

#[test]
fn a_baseline_is_the_old_or_the_new_one_and_keeps_the_users_files() {
    let sandbox = sandbox();
    // A profile judges without a process, so the scathe within needs no listener of its own.
    sandbox.write("work/schema.json", r#"{"type": "object", "required": ["n"]}"#);
    sandbox.write("work/new.jsonl", "{\"n\": 2}\n");
    sh(
        &sandbox,
        "scathe mutate outputs.jsonl --schema work/schema.json --out work/bl
                  echo mine > work/bl/README; echo mine > work/bl/inputs/mine",
    );
    let reader = "$scathe report bl --format json; cat bl/README bl/inputs/mine";
    survives(
        &sandbox,
        reader,
        "mutate {}/new.jsonl --schema {}/schema.json -j1 --baseline {}/bl --update-baseline",
    );
}

#[test]
fn a_report_is_the_old_or_the_new_one() {
    let sandbox = sandbox();
    sh(&sandbox, "job audit word --cases 2 --out work/e -- cat {}; scathe report work/e --out work/r");
    survives(&sandbox, "cat r", "report {}/e --format json --out {}/r");
}

#[test]
fn an_export_is_whole_or_absent_and_the_next_one_clears_up() {
    for prepare in [":", "mkdir work/found"] {
        let sandbox = sandbox();
        sh(&sandbox, &format!("job audit word --damage bit --out work/e -- cat {{}}; {prepare}"));
        // The next export says whether the first counted, and must leave the same files either way.
        let reader = "$scathe export e --out found && echo was absent
                      test -z \"$(find . -name '.scathe*')\"
                      cd found; cat findings.csv expected-output original/word cases/*/word";
        survives(&sandbox, reader, "export {}/e --out {}/found");
    }
}

#[test]
fn a_recipe_is_the_old_or_the_new_one() {
    let sandbox = sandbox();
    sandbox.write("work/r.yaml", "targets:   [{id: a,   format: txt, size: 9}]\n");
    survives(&sandbox, "cat r.yaml", "recipe fmt -w {}/r.yaml");
}
