//! The proofs that a PASS rests on are derived again, and no report repeats a verdict that the rows contradict.

use std::sync::LazyLock;

use serde_json::json;

use crate::forgery::{Forgery, refused, remove};
use crate::genuine::{DRAWN, Genuine, audit, inputs, job_in};

/// Prints half of the file, and refuses nothing in the rest.
static HALF: LazyLock<Genuine> = LazyLock::new(|| audit("data --damage bit:at=900,bit=0 -- head -c 600 {}"));
static SHORT: LazyLock<Genuine> =
    LazyLock::new(|| audit("data --damage bit:at=900,bit=0 -- sh -c 'grep -q ^1000 {} && echo sound'"));
static LOST: LazyLock<Genuine> =
    LazyLock::new(|| audit("tiny --damage truncate:keep=1 -- sh -c 'grep 01 {} || absent-helper'"));

fn call_harmless(forgery: &mut Forgery) {
    forgery.row("accepted")["outcome"] = json!("harmless");
    forgery.recount();
}

#[test]
fn unseen_data_cannot_be_passed_off_as_harmless() {
    refused(
        &HALF,
        &[
            ("its outcome is harmless", call_harmless),
            ("unseen is false", |forgery| {
                remove(&mut forgery.rows[0], "unseen");
                call_harmless(forgery);
            }),
            ("its probes are not those", |forgery| {
                remove(&mut forgery.rows[0], "unseen");
                remove(&mut forgery.rows[0], "probes");
                call_harmless(forgery);
            }),
            ("its probes are not those", |forgery| forgery.rows[0]["probes"][0]["offset"] = json!(100)),
        ],
    );
    refused(
        &SHORT,
        &[
            ("summary.json has blind = false", |forgery| forgery.summary["blind"] = json!(false)),
            ("the control's probes", |forgery| remove(forgery.probes("noise").remove(0), "probes")),
        ],
    );
}

#[test]
fn an_answer_in_doubt_cannot_be_passed_off_as_a_refusal() {
    refused(
        &LOST,
        &[
            ("what was observed gives no_answer", |forgery| forgery.rows[0]["outcome"] = json!("refusal")),
            ("summary.json has integrity.off", |forgery| forgery.summary["integrity"]["off"] = json!("PASS")),
            ("it returned None", |forgery| forgery.rows[0]["reader"]["returned_none"] = json!(true)),
        ],
    );
}

#[test]
fn reports_refuse_a_verdict_that_the_rows_contradict() {
    let sandbox = inputs();
    sandbox.write("outputs.jsonl", "{\"name\": \"Ada\"}\n");
    sandbox
        .scathe("generate --format json --size 2kb --damage zero-head --expected reject --out files")
        .exits(0);
    let check = job_in(&sandbox, "check", "files/manifest.json -- true");
    let mutate = job_in(&sandbox, "mutate", "outputs.jsonl -- true");
    for (genuine, verdict) in [(&*DRAWN, "/integrity/off"), (&check, "/verdict"), (&mutate, "/verdict")] {
        let mut forgery = Forgery::rewritten(genuine);
        forgery.sandbox.scathe("report e").exits(0).prints("FAIL");
        *forgery.summary.pointer_mut(verdict).unwrap() = json!("PASS");
        forgery.write();
        for command in [
            "report e",
            "report e --format json",
            "report e --format html",
            "diff e e",
            "audit e/plan.json --baseline e -- cat",
        ] {
            forgery.sandbox.scathe(command).exits(7).says("and the rows give");
        }
    }
}
