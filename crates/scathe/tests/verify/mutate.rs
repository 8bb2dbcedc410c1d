//! Forged evidence of a `mutate`.

use std::sync::LazyLock;

use serde_json::{Value, json};

use crate::forgery::{Forgery, add, hash, refused, refused_under_own_anchor, remove};
use crate::genuine::{Genuine, job_in};
use crate::harness::{Sandbox, repository};

/// A validator that accepts everything.
static CREDULOUS: LazyLock<Genuine> = LazyLock::new(|| {
    let sandbox = Sandbox::new();
    sandbox.write("outputs.jsonl", "{\"n\": 1}\n");
    job_in(&sandbox, "mutate", "outputs.jsonl -- true")
});

/// A profile's rules judge, and those of its parent beside them.
static EXTENDED: LazyLock<Genuine> = LazyLock::new(|| {
    let sandbox = Sandbox::new();
    for name in ["tickets.jsonl", "tickets.yaml"] {
        sandbox.write(name, std::fs::read(repository().join("examples/mutate").join(name)).unwrap());
    }
    sandbox.write("off.yaml", "version: 1\nextends: tickets.yaml\nwithout: [ceiling]");
    job_in(&sandbox, "mutate", "tickets.jsonl --profile off.yaml")
});

impl Forgery {
    /// The first judgement with an outcome.
    fn judged(&mut self, outcome: &str) -> &mut Value {
        self.rows.iter_mut().map(|row| &mut row["judged"]).find(|row| row["outcome"] == outcome).unwrap()
    }

    /// The first record's first case in a lane that has a variant.
    fn variant(&mut self, lane: &str) -> &mut Value {
        let mut cases = self.cases[0]["cases"].as_array_mut().unwrap().iter_mut();
        cases.find(|case| case["lane"] == lane && case.get("excluded").is_none()).unwrap()
    }
}

#[test]
fn an_outcome_must_follow_from_the_validators_answers() {
    Forgery::of(&CREDULOUS).verify().exits(0).prints("that the validator gave the recorded answers");
    refused(
        &CREDULOUS,
        &[
            ("the answers give survived", |forged| forged.judged("survived")["outcome"] = json!("detected")),
            ("the facts give accepted", |forged| {
                forged.judged("survived")["answer"]["status"] = json!("rejected");
            }),
            ("states no rejection", |forged| {
                forged.judged("survived")["answer"]["violations"] = json!(["r/c/n"]);
            }),
            ("has an ending exactly if", |forged| {
                remove(&mut forged.judged("survived")["baseline"], "ending")
            }),
            ("a variant is run exactly if", |forged| remove(forged.judged("survived"), "answer")),
            ("a variant is run exactly if", |forged| {
                let excluded = forged.judged("excluded");
                excluded["answer"] = excluded["baseline"].clone();
            }),
            ("a variant is run exactly if", |forged| {
                let baseline = &mut forged.judged("survived")["baseline"];
                (baseline["status"], baseline["stated"]) = (json!("rejected"), json!("rejected"));
            }),
        ],
    );
}

#[test]
fn a_repair_a_crash_and_a_move_must_follow_from_the_facts() {
    refused(
        &CREDULOUS,
        &[
            ("the answers give survived", |forged| forged.judged("survived")["outcome"] = json!("repaired")),
            ("the answers give repaired", |forged| {
                let judged = forged.judged("survived");
                for side in ["baseline", "answer"] {
                    judged[side]["value"] = json!("0".repeat(64));
                }
            }),
            ("do not bear out", |forged| forged.judged("survived")["answer"]["crashed"] = json!(true)),
            ("exactly if no value came out", |forged| {
                let moved = forged.rows.iter_mut().find(|row| row["moved_to"] == "challenge").unwrap();
                moved["judged"]["baseline"]["value"] = json!("0".repeat(64));
            }),
        ],
    );
}

#[test]
fn an_outcome_must_follow_from_a_profiles_rules_and_its_parents() {
    refused(
        &EXTENDED,
        &[
            ("the answers give unattributed_rejection", |forged| {
                forged.judged("detected")["answer"]["violations"] = json!(["another/RULE/here"]);
            }),
            ("states no rejection", |forged| {
                forged.judged("survived")["answer"]["violations"] = json!(["r/c/n"]);
            }),
            ("outcome is detected, but the answers give accepted", |forged| {
                forged.judged("accepted")["outcome"] = json!("detected");
            }),
            ("the facts give accepted", |forged| {
                let answer = &mut forged.judged("detected")["answer"];
                remove(answer, "violations");
                answer["stated"] = json!("accepted");
            }),
            ("under tickets, outcome is error", |forged| {
                forged.rows[0]["parent"]["outcome"] = json!("error")
            }),
            ("whether a parent profile judged", |forged| remove(&mut forged.rows[0], "parent")),
        ],
    );
}

#[test]
fn rows_must_be_the_plans_and_the_summary_theirs() {
    refused(
        &CREDULOUS,
        &[
            ("not that of the frozen variant", |forged| forged.rows[0]["sha256"] = hash("another")),
            ("has case 1/other where the plan has", |forged| forged.rows[0]["id"] = json!("1/other")),
            ("which the plan has not", |forged| forged.rows.push(forged.rows[0].clone())),
            (r#"verdict "PASS", but the rows give "FAIL""#, |forged| {
                forged.summary["verdict"] = json!("PASS")
            }),
            ("corpus.jsonl.zst: differs", |forged| forged.flip("inputs/corpus.jsonl.zst", 20)),
        ],
    );
    let mut forged = Forgery::rewritten(&CREDULOUS);
    let dropped = forged.rows.pop().unwrap();
    forged.write();
    forged.verify().exits(7).says(&format!("lacks case {}", dropped["id"].as_str().unwrap()));
}

#[test]
fn a_plan_must_agree_with_itself() {
    refused_under_own_anchor(
        &CREDULOUS,
        &[
            ("protocol_sha256", |forged| forged.spec()["protocol_sha256"] = hash("another")),
            ("cases, not the plan's", |forged| add(&mut forged.plan["cases"], 1)),
            ("only a usable record has cases", |forged| {
                forged.cases[0]["unusable"] = json!({"kind": "excluded", "reason": "truncated"});
            }),
            ("it changes nothing", |forged| forged.variant("schema")["edits"] = json!([])),
            ("its edits do not fit", |forged| forged.variant("schema")["edits"][0]["remove"] = json!(99)),
            ("a fault needs a target", |forged| remove(forged.variant("schema"), "target")),
            ("a control has none", |forged| forged.variant("control")["target"] = json!("invalid_structure")),
        ],
    );
}
