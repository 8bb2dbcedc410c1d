//! Forged evidence of a `check`.

use std::sync::LazyLock;

use serde_json::json;

use crate::forgery::{add, refused, refused_under_own_anchor};
use crate::genuine::{Genuine, job_in};
use crate::harness::Sandbox;

const RECIPE: &str = "targets:
  - {id: zeroed, format: png, size: 4kb, damage: zero-head}
  - {id: whole, format: png, size: 4kb, expected: accept}
  - {id: cut, format: png, size: 4kb, damage: truncate}
  - {id: pdf, format: pdf, size: 8kb, damage: zero-head}";

/// The validator accepts the cut PNG, and refuses even a whole PDF. The controls are a PNG and a PDF.
static CHECKED: LazyLock<Genuine> = LazyLock::new(|| {
    let sandbox = Sandbox::new();
    sandbox.write("recipe.yaml", RECIPE);
    sandbox.scathe("generate recipe.yaml --out files").exits(0);
    job_in(&sandbox, "check", "files/manifest.json --refuse-if-stdout application -- file --mime-type {}")
});

#[test]
fn a_row_must_follow_from_its_answer_and_its_control() {
    refused(
        &CHECKED,
        &[
            ("f_0003: outcome is match", |forged| forged.row("wrongly_accepted")["outcome"] = json!("match")),
            ("exit 0 gives accepted", |forged| forged.rows[0]["answer"]["reply"] = json!("refused")),
            ("does not skip it", |forged| forged.rows[0]["answer"] = json!(null)),
            ("validator can give", |forged| forged.rows[0]["answer"]["facts"] = json!({"status": 415})),
            ("is called unclear", |forged| {
                let row = forged.row("wrongly_accepted");
                (row["answer"]["sign"], row["answer"]["reply"]) = (json!("unclear"), json!("no_answer"));
            }),
            ("does not bear out", |forged| forged.row("unproven")["vouched"] = json!(true)),
            ("not the plan's cases", |forged| drop(forged.rows.remove(2))),
            ("summary.json", |forged| forged.summary["verdict"] = json!("PASS")),
        ],
    );
}

#[test]
fn a_control_must_be_accepted_before_the_cases_and_one_must_run_after_them() {
    refused(
        &CHECKED,
        &[
            ("none ran after the last case", |forged| drop(forged.controls.pop())),
            ("none was accepted", |forged| drop(forged.controls.remove(0))),
            ("whether a plainly bad file ran", |forged| drop(forged.controls.remove(2))),
            ("the plan has no control 2", |forged| forged.controls[1]["control"] = json!(2)),
            ("summary.json", |forged| forged.controls[3]["answer"] = forged.controls[1]["answer"].clone()),
        ],
    );
}

#[test]
fn a_plan_must_agree_with_itself() {
    refused_under_own_anchor(
        &CHECKED,
        &[
            ("there are 4 rows", |forged| add(&mut forged.plan["cases"], 1)),
            ("it is not one of shard", |forged| add(&mut forged.plan["cases"], -1)),
            ("not among the inputs", |forged| forged.cases[0]["file"]["input"] = json!("elsewhere")),
            ("validator can give", |forged| {
                forged.spec()["validator"]["program"]["reading"]["refuse_if_stdout"] = json!([]);
            }),
        ],
    );
}

#[test]
fn an_answer_cannot_claim_what_its_validator_cannot_give() {
    refused(
        &CHECKED,
        &[
            ("validator can give", |forged| forged.rows[0]["answer"]["sign"] = json!("throttled")),
            ("no flow to fetch one", |forged| forged.rows[0]["answer"]["stored"] = json!({"name": "a"})),
            ("summary.json", |forged| forged.summary["unseen"] = json!(1)),
        ],
    );
}
