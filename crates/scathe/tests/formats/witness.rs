//! `scathe witness`, and the rule that says when a manifest may promise a refusal.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::harness::{self, Ran, Sandbox};

/// Asks the real judges, and holds every promise of a refusal to their answer.
#[track_caller]
fn survey(arguments: &str) -> Value {
    let report = Sandbox::new().scathe(&format!("witness --json {arguments}")).exits(0).json();
    for finding in report["formats"].as_array().unwrap() {
        assert_ne!(finding["status"], "unmeasured", "{arguments}: {finding:#}");
        assert!(finding["promised"] == false || finding["status"] == "witnessed", "{arguments}: {finding:#}");
    }
    report
}

/// The formats whose `key` has `value`.
fn formats_with(report: &Value, key: &str, value: impl Into<Value>) -> String {
    let value = value.into();
    let findings = report["formats"].as_array().unwrap().iter().filter(|finding| finding[key] == value);
    findings.map(|finding| finding["format"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
}

/// Measures a row of the table in docs/reference/fixtures.md, and gives its cell for 20 kB.
fn documented_row(damage: &str) -> Value {
    let reports = ["20kb", "300", "4"].map(|size| survey(&format!("--damage {damage} --size {size}")));
    let cells = reports.each_ref().map(|report| {
        let count = |status: &str| report["counts"][status].as_u64().unwrap();
        format!("{} of {}", count("witnessed"), count("witnessed") + count("unwitnessed"))
    });
    let row = format!("| `{damage}` | scathe | {} |", cells.join(" | "));
    let page = fs::read_to_string(harness::repository().join("docs/reference/fixtures.md")).unwrap();
    assert!(page.contains(&row), "docs/reference/fixtures.md should have the row\n{row}");
    reports.into_iter().next().unwrap()
}

#[test]
fn zero_head_at_20_kb_has_a_witness_in_all_formats() {
    let report = documented_row("zero-head:bytes=8");
    assert_eq!(
        report["counts"],
        json!({"witnessed": 32, "unwitnessed": 0, "unmeasured": 0, "impossible": 0})
    );
    assert_eq!(formats_with(&report, "promised", false), "");
}

#[test]
fn a_cut_is_promised_only_where_a_reader_notices_it() {
    let report = documented_row("truncate:missing=50");
    assert_eq!(formats_with(&report, "status", "unwitnessed"), "txt md csv html log wav webm eml rtf");
    assert_eq!(
        formats_with(&report, "promised", false),
        "txt md csv html log wav mp4 webm eml rtf yaml toml otlp"
    );
}

#[test]
fn promises_hold_at_the_least_damage_that_they_cover() {
    // The cuts take just as many bytes as some format's rule asks for: 512, 64 and 4.
    let promised = |arguments| formats_with(&survey(arguments), "promised", true);
    assert_eq!(
        promised("--damage truncate:missing=1 --size 51200 --format docx,xlsx,pptx"),
        "docx xlsx pptx"
    );
    assert_eq!(promised("--damage truncate:missing=1 --size 51200 --format zip --set entry_size=2kb"), "zip");
    assert_eq!(promised("--damage truncate --format zip --set entry_format=docx --set entries=3"), "zip");
    assert_eq!(promised("--damage zero-head --format zip --set entries=0"), "zip");
    assert_eq!(
        promised("--damage truncate:missing=1 --size 6400 --format pdf,gif,ico,jxl,zip"),
        "pdf gif ico jxl"
    );
    assert_eq!(promised("--damage truncate:missing=1 --size 6400 --format ico --set embed=png"), "ico");
    assert_eq!(
        promised("--damage truncate:missing=1 --size 330"),
        "png jpg bmp svg tiff webp avif json xml geojson"
    );
    assert_eq!(promised("--damage truncate:keep=801 --size 801"), "png jpg tiff webp avif targz");
    assert_eq!(promised("--damage zero-head:bytes=4 --size 5001 --seed 3").split(' ').count(), 32);
    assert_eq!(promised("--damage append-junk --size 2000"), "png svg txt md csv json xml html log targz");
    assert_eq!(
        promised("--damage truncate --damage zero-head:bytes=4096 --format pdf,zip,txt"),
        "pdf txt zip"
    );
    for (seed, damage) in
        ["bit", "bit:at=0", "byte", "byte:at=20479", "fill", "zero-sector", "zero-tail:bytes=1"]
            .iter()
            .enumerate()
    {
        assert_eq!(
            formats_with(
                &survey(&format!("--damage {damage} --seed {seed} --format png,jpg")),
                "promised",
                true
            ),
            "png"
        );
    }
}

#[test]
fn a_manifest_is_certain_of_a_refusal_only_with_a_witness() {
    let sandbox = Sandbox::new();
    let confidence = |format: &str| {
        sandbox
            .scathe(&format!("generate --format {format} --size 20kb --damage append-junk --out {format}"))
            .exits(0);
        let manifest: Value =
            serde_json::from_slice(&sandbox.read(format!("{format}/manifest.json"))).unwrap();
        manifest["files"][0]["expected"]["confidence"].clone()
    };
    assert_eq!(formats_with(&survey("--damage append-junk --format png,bmp"), "status", "witnessed"), "png");
    assert_eq!([confidence("png"), confidence("bmp")], ["certain", "unwitnessed"]);
}

/// Asks about a PNG with nothing on PATH but these shell scripts.
fn with_programs(programs: &[(&str, &str)], arguments: &str) -> Ran {
    let sandbox = Sandbox::new();
    sandbox.write("bin/.keep", "");
    for (name, script) in programs {
        sandbox.write(format!("bin/{name}"), format!("#!/bin/sh\n{script}\n"));
        fs::set_permissions(sandbox.path(format!("bin/{name}")), fs::Permissions::from_mode(0o755)).unwrap();
    }
    let mut command = sandbox.scathe_command();
    command
        .env("PATH", sandbox.path("bin"))
        .args(["witness", "--format", "png"])
        .args(arguments.split_whitespace());
    Ran::from(command.output().unwrap()).exits(0)
}

#[test]
fn a_judge_that_is_not_installed_is_unmeasured() {
    with_programs(&[], "")
        .prints("png pngcheck unmeasured install pngcheck")
        .prints("0 of 1 unmeasured: png");
    // Without its site packages, Python has no Pillow.
    let bare_python = [("python3", r#"exec /usr/bin/python3 -S "$@""#)];
    let finding = with_programs(&bare_python, "--json").json()["formats"][0].take();
    assert_eq!(
        finding["judges"][1],
        json!({"judge": "Pillow", "outcome": "unmeasured", "detail": "install pillow"})
    );
    assert_eq!(finding["status"], "unmeasured");
}

#[test]
fn only_a_judge_that_accepts_the_whole_file_and_refuses_the_damaged_one_is_a_witness() {
    let on_damage = |action: &str| format!(r#"/bin/grep -q PNG "$2" || {action}"#);
    let cases = [
        (on_damage("exit 3"), "witness", "witnessed"),
        ("exit 3".into(), "control_failed", "unmeasured"),
        ("exit 0".into(), "accepted", "unwitnessed"),
        (on_damage("kill -SEGV $$"), "no_answer", "unwitnessed"),
    ];
    for (script, outcome, status) in cases {
        let finding =
            with_programs(&[("pngcheck", &script), ("python3", "exit 0")], "--json").json()["formats"][0]
                .take();
        assert_eq!([&finding["judges"][0]["outcome"], &finding["status"]], [outcome, status], "{script}");
    }
}

#[test]
fn a_file_that_fails_its_judges_control_is_not_promised() {
    for arguments in
        ["--format txt --set encoding=utf-16le", "--format zip --set entries=0 --damage truncate"]
    {
        let finding =
            Sandbox::new().scathe(&format!("witness --json {arguments}")).exits(0).json()["formats"][0]
                .take();
        assert!(finding["status"] == "unmeasured" && finding["promised"] == false, "{finding:#}");
    }
}

#[test]
fn the_table_quotes_each_judge_and_names_what_cannot_be_made() {
    let sandbox = Sandbox::new();
    sandbox
        .scathe("witness --format PNG --format pdf --size 300")
        .exits(0)
        .prints("pdf - impossible pdf cannot be 300 bytes")
        .prints("png pngcheck witness")
        .prints("UnidentifiedImageError")
        .prints("formats with a witness: 1 of 1");
    sandbox
        .scathe("witness --format pdf --size 300")
        .exits(4)
        .says("the nearest size it can be is 699 bytes");
    sandbox.scathe("witness --format pgn").exits(2).says("did you mean `png`?");
    sandbox.scathe("witness --damage zero-head:bytes=1").exits(2).says("must be 4..4096");
    sandbox.scathe("witness --format png --set pages=2").exits(2).says("png has no setting");
}
