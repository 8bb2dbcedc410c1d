//! Old evidence is held to the rules of its own format version, and cannot borrow from a later one.

use serde_json::json;

use crate::forgery::{refused, refused_under_own_anchor, remove};
use crate::genuine::{RULED, pinned};

#[test]
fn an_audit_of_version_1_cannot_use_later_fields() {
    let genuine = pinned("1/audit");
    refused(
        &genuine,
        &[
            ("a run has fields of a later version", |forgery| {
                let row = forgery.row("refusal");
                row["reader"]["doubt"] = json!("killed");
                row["outcome"] = json!("no_answer");
            }),
            ("it has fields of a later version", |forgery| {
                forgery.row("refusal")["rolled_back"] = json!(true)
            }),
            ("a control has fields of a later version", |forgery| forgery.controls[0]["printed"] = json!("")),
            ("summary.json has blame", |forgery| {
                forgery.summary["blame"] = json!({"reader": 0, "format": 0, "unknown": 0});
            }),
        ],
    );
    refused_under_own_anchor(
        &genuine,
        &[("settings of a later version", |forgery| forgery.spec()["gate"] = json!({"panics": true}))],
    );
}

#[test]
fn an_audits_summary_has_a_verdict_from_version_3_on() {
    refused(
        &pinned("2/audit"),
        &[("and the evidence gives null", |forgery| forgery.summary["verdict"] = json!("PASS"))],
    );
    refused(
        &RULED,
        &[("summary.json has verdict = null", |forgery| remove(&mut forgery.summary, "verdict"))],
    );
}

#[test]
fn a_complaint_makes_the_blame_the_readers() {
    refused(
        &RULED,
        &[("although the reader complained", |forgery| {
            forgery.row("silent_error")["notes"] = json!(["warned"])
        })],
    );
}

#[test]
fn a_check_of_version_1_counts_no_stored_files() {
    refused(
        &pinned("1/check"),
        &[("summary.json has", |forgery| forgery.summary["counts"]["wrongly_stored"] = json!(0))],
    );
}
