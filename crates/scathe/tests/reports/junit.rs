//! JUnit XML, read back by another parser.

use serde_json::{Value, json};

use crate::harness::Sandbox;
use crate::{audit_word, python, with_notes, with_word};

/// Also checks that the stated totals are those of the tests.
pub fn junit(sandbox: &Sandbox, arguments: &str) -> Value {
    sandbox.scathe(&format!("report {arguments} --format junit --out junit.xml")).exits(0);
    let report = python(sandbox, "junit.py", &["junit.xml"]);
    let cases = report["cases"].as_array().unwrap();
    let count = |result: &str| cases.iter().filter(|case| case["result"]["is"] == result).count();
    let counted = [cases.len(), count("failure"), count("error")].map(|count| count.to_string());
    assert_eq!(json!([report["tests"], report["failures"], report["errors"]]), json!(counted));
    report
}

#[test]
fn a_finding_fails_with_its_difference_unless_the_baseline_knows_it() {
    let sandbox = with_word();
    sandbox.scathe("audit word --every byte --out old --partial-output -- head -c 2 {}").exits(10);
    sandbox.scathe("audit word --every byte --out new --partial-output -- head -c 3 {}").exits(10);
    let report = junit(&sandbox, "new");
    assert_eq!([&report["tests"], &report["failures"]], ["8", "3"]);
    assert_eq!(report["cases"][2]["name"], "byte-2 (byte:at=2,mask=255)");
    let text = report["cases"][2]["result"]["text"].as_str().unwrap();
    assert!(text.contains(r"ab\x9c") && text.contains("scathe replay new byte-2"), "{text}");
    let report = junit(&sandbox, "new --baseline old");
    // The changed clean output is the other failure.
    assert_eq!([&report["failures"], &report["suites"][0]["skipped"]], ["2", "2"]);
    let cases = report["cases"].as_array().unwrap();
    let new = cases.iter().find(|case| case["name"] == "byte-2 (byte:at=2,mask=255)").unwrap();
    assert_eq!(new["result"]["is"], "failure");
}

#[test]
fn an_unknown_verdict_is_not_green() {
    let sandbox = with_word();
    sandbox.scathe("audit word --every byte --out e -- true").exits(12);
    let report = junit(&sandbox, "e");
    assert_eq!([&report["errors"], &report["suites"][0]["skipped"]], ["1", "8"]);
}

#[test]
fn markup_and_control_bytes_from_a_reader_stay_text() {
    let sandbox = with_word();
    audit_word(&sandbox, "--out e", r"printf ']]></failure>&\0\377'; printf '<a>\001\357\277\277' >&2");
    let report = junit(&sandbox, "e");
    let text = report["cases"][0]["result"]["text"].as_str().unwrap();
    assert!(text.contains(r"]]></failure>&\x00\xff") && text.contains(r"<a>\x01\u{ffff}"), "{text}");
}

#[test]
fn a_large_run_gets_a_test_for_each_region_and_outcome() {
    let sandbox = with_notes();
    sandbox
        .scathe("audit notes.tar --every bit --guard on --fail-on detected --out e -- tar -xOf {}")
        .exits(10);
    let report = junit(&sandbox, "e");
    let names = report["cases"].as_array().unwrap().iter().map(|case| case["name"].as_str().unwrap());
    let sizes: Vec<usize> =
        names.map(|name| name.split(' ').next().unwrap().replace(',', "").parse().unwrap()).collect();
    assert!(sizes.len() < 40 && report["failures"] == report["tests"]);
    assert_eq!(sizes.iter().sum::<usize>(), sandbox.read("notes.tar").len() * 8);
}
