//! The formats for programs, and what `report` refuses.

use std::fs;

use serde_json::json;

use crate::{audit_word, with_notes, with_word};

#[test]
fn rows_hold_the_contract_in_plan_order() {
    let sandbox = with_notes();
    let summary =
        sandbox.scathe("audit notes.gz --damage bit:at=0,bit=1 --guard both --json --out e -- gzip -dc {}");
    assert_eq!(sandbox.scathe("report e --format json").exits(0).json(), summary.json());
    let rows = sandbox.scathe("report e --format jsonl").exits(0).json_lines();
    let columns = [
        "damage", "spec", "lane", "offset", "edits", "region", "guard", "outcome", "exit", "signal", "notes",
    ];
    let edits = json!([{"offset": 0, "remove": 1, "insert": {"xor": 2}}]);
    assert_eq!(
        json!(rows.iter().map(|row| columns.map(|column| row.get(column).unwrap())).collect::<Vec<_>>()),
        json!([
            ["bit", "bit:at=0,bit=1", "aimed", 0, edits, "magic", "on", "detected", null, null, []],
            ["bit", "bit:at=0,bit=1", "aimed", 0, edits, "magic", "off", "refusal", 1, null, []],
        ])
    );
    let damaged = sandbox.sh(r"{ printf '\035'; tail -c +2 notes.gz; } | sha256sum").stdout;
    assert_eq!(rows[0]["sha256"], damaged[..64]);
}

#[test]
fn csv_has_a_row_for_each_observation_and_no_formula() {
    let sandbox = with_word();
    audit_word(&sandbox, "--out e", "kill -SEGV $$").exits(10);
    let table = sandbox.scathe("report e --format csv").exits(0).stdout;
    let lines: Vec<_> = table.lines().collect();
    assert_eq!(
        lines[0],
        "id,damage,spec,lane,offset,region,guard,outcome,exit,signal,notes,sha256,file,blame,cause,fired"
    );
    assert!(lines[4].starts_with("byte-3,byte,\"byte:at=3,mask=255\",aimed,3,"), "{table}");
    assert!(lines[4].contains(",off,crash,,11,,") && lines.len() == 9, "{table}");
}

#[test]
fn out_takes_its_format_from_the_name_and_gets_no_colour() {
    let sandbox = with_word();
    audit_word(&sandbox, "--out e", "echo wrong").exits(10);
    for (name, start) in
        [("r.HTML", "<!DOCTYPE"), ("r.xml", "<?xml"), ("r.csv", "id,"), ("new/r.txt", "FAIL  ")]
    {
        let ran =
            sandbox.scathe_command().args(["report", "e", "--out", name]).env("CLICOLOR_FORCE", "1").output();
        assert_eq!(ran.unwrap().stdout, b"");
        assert!(sandbox.read(name).starts_with(start.as_bytes()), "{name}");
    }
    sandbox.scathe("report e --format csv --out r.xml").exits(0);
    assert!(sandbox.read("r.xml").starts_with(b"id,"));
}

#[test]
fn a_report_never_replaces_a_file_of_the_evidence() {
    let sandbox = with_word();
    let ran = audit_word(&sandbox, "--out e", "echo wrong");
    sandbox.scathe("report e --format csv --out e/plan.json").exits(2).says("inside the evidence");
    sandbox.scathe(ran.offered("verify")).exits(0);
}

#[test]
fn changed_or_unfinished_evidence_is_refused_and_the_old_report_stays() {
    let sandbox = with_word();
    audit_word(&sandbox, "--out e", "echo wrong");
    sandbox.write("r.html", "the last report");
    sandbox.sh("sed -i s/FAIL/PASS/ e/summary.json");
    for command in ["report e --out r.html", "report e --format json", "diff e e", "export e --out found"] {
        assert_eq!(sandbox.scathe(command).exits(7).says("does not match the seal").stdout, "");
    }
    assert_eq!(sandbox.read("r.html"), b"the last report");
    fs::remove_file(sandbox.path("e/seal.json")).unwrap();
    assert_ne!(sandbox.scathe("report e").says("scathe evaluate e").code, Some(0));
}

#[test]
fn a_closed_pipe_is_no_error_and_a_full_disk_is() {
    let sandbox = with_notes();
    sandbox.scathe("audit notes.txt --every bit --guard on --out e -- cat {}").exits(0);
    let scathe = env!("CARGO_BIN_EXE_scathe");
    for format in ["jsonl", "csv", "junit"] {
        let ran =
            sandbox.sh(&format!("{{ '{scathe}' report e --format {format}; echo $? >&2; }} | head -c 1"));
        assert_eq!(ran.stderr, "0\n");
    }
    sandbox.scathe("report e --format csv --out /dev/full").exits(6);
}
