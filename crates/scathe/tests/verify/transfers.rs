//! An audit over HTTP: a case cannot be left out of the count, or into it, against what the reader met.

use std::sync::LazyLock;

use serde_json::json;

use crate::forgery::{refused, refused_under_own_anchor, remove};
use crate::genuine::{Genuine, audit};

/// A silent error, two cases that never fire, and a harmless second run, among others.
static CURL: LazyLock<Genuine> = LazyLock::new(|| audit("data --http --cases 6 -- curl -s {}"));

#[test]
fn what_the_reader_met_decides_which_cases_count() {
    refused(
        &CURL,
        &[
            ("what the reader met gives true", |forgery| forgery.row("silent_error")["fired"] = json!(false)),
            ("what the reader met gives true", |forgery| {
                forgery.row("silent_error")["met"] = json!("start");
                forgery.row("silent_error")["fired"] = json!(false);
            }),
            ("what the reader met gives false", |forgery| forgery.row("not_fired")["fired"] = json!(true)),
            ("it met is missing", |forgery| remove(forgery.row("refusal"), "met")),
            ("still asking again", |forgery| {
                forgery.row("refusal")["reader"]["doubt"] = json!("still_asking")
            }),
            ("its blame is", |forgery| forgery.row("silent_error")["cause"]["blame"] = json!("format")),
        ],
    );
}

#[test]
fn a_second_run_counts_only_behind_its_control() {
    refused(
        &CURL,
        &[
            ("second clean run is missing", |forgery| remove(forgery.probes("noise").remove(0), "rerun")),
            ("two clean runs do not give", |forgery| {
                forgery.probes("noise").remove(0)["rerun"]["ending"]["exit"] = json!(1);
            }),
        ],
    );
}

#[test]
fn a_fault_that_no_client_could_notice_is_refused() {
    refused_under_own_anchor(
        &CURL,
        &[
            ("loses no end mark", |forgery| {
                forgery.cases[0]["event"]["transfer"]["kind"] = json!("end_early")
            }),
            ("no byte of its file", |forgery| forgery.cases[0]["event"]["transfer"]["at"] = json!(1_000_000)),
            ("not among the error statuses", |forgery| {
                forgery.cases[2]["event"]["transfer"]["kind"]["error_status"]["status"] = json!(200);
            }),
            ("settings that need a file", |forgery| forgery.spec()["traced"] = json!(true)),
        ],
    );
}
