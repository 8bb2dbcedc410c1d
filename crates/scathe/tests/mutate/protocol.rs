//! The protocol and the built-in profiles, on a collection of our own.

use serde_json::{Value, json};

use crate::collection::{Collection, digest};
use crate::{distinct, rows};

fn all_caught(records: u64, spanish: u64) -> Value {
    json!({
        "exact": {"detected": 2 * records}, "heuristic": {"detected": 3 * records}, "schema": {"detected": 3 * records},
        "control": {"preserved": records + spanish, "excluded": records - spanish}, "challenge": {"accepted": 2 * records},
    })
}

#[test]
fn twelve_operators_are_counted_in_five_lanes_and_by_model_family_and_group() {
    let sandbox = Collection::new().sandbox();
    let summary = sandbox.scathe("mutate captures --out e --json").exits(0).json();
    assert_eq!((&summary["cases"], &summary["lanes"]), (&json!(48), &all_caught(4, 2)));
    assert_eq!(
        summary["baselines"],
        json!({"accepted": 4, "rejected": 0, "invalid_structure": 0, "excluded": 0})
    );
    assert_eq!(summary["by_model"], json!({"plain": all_caught(2, 1), "thinker": all_caught(2, 1)}));
    assert_eq!(summary["by_group"], json!({"lift": all_caught(4, 2)}));
    assert_eq!(summary["by_family"]["empty_body"], json!({"heuristic": {"detected": 4}}));

    let row = &rows(&sandbox, "e")[1];
    let fields =
        ["id", "lane", "outcome", "model", "family", "group"].map(|field| row[field].as_str().unwrap());
    assert_eq!(
        fields,
        ["plain/lift-en/branch_claims", "exact", "detected", "plain", "branch_claims", "lift"]
    );
    assert_eq!(row["violations"], Value::from(vec!["claims/CLAIM_STATE_MISMATCH/outcome.0"; 2]));
}

#[test]
fn switching_off_each_rule_lets_its_operator_through() {
    let table: [(&str, &[&str]); 4] = [
        ("claims", &["claim_credits", "branch_claims"]),
        ("content", &["empty_body"]),
        ("formula", &["literal_formula"]),
        // Twelve copies of a label are also too few distinct tokens.
        ("restatement.0, content", &["empty_body", "lexical_restatement"]),
    ];
    for (without, operators) in table {
        let sandbox = Collection::new().sandbox();
        sandbox.write("off.yaml", format!("version: 1\nextends: captured\nwithout: [{without}]"));
        sandbox.scathe("mutate captures --profile off.yaml --out e").exits(10).prints("FAIL");
        let rows = rows(&sandbox, "e");
        let survivors: Vec<_> =
            rows.iter().filter(|row| row["outcome"] == "survived").map(|row| &row["family"]).collect();
        assert_eq!(json!(survivors), json!(operators.repeat(4)), "{without}");
    }
}

#[test]
fn a_rejection_by_another_rule_than_the_target_is_no_detection() {
    let mut collection = Collection::new();
    collection.manifest["rule_configuration"].as_array_mut().unwrap().remove(3);
    let sandbox = collection.sandbox();
    sandbox
        .scathe("mutate captures --out e")
        .exits(12)
        .prints("expected restatement.0/LEXICAL_RESTATEMENT/outcome.0");
    assert_eq!(distinct(&rows(&sandbox, "e"), "lexical_restatement", "outcome"), ["unattributed_rejection"]);
}

#[test]
fn grounded_catches_the_challenges_and_stands_beside_the_old_profile() {
    let sandbox = Collection::new().sandbox();
    sandbox.scathe("mutate captures --out old").exits(0);
    let ran = sandbox.scathe("mutate captures --profile grounded --out new").exits(0);
    ran.prints("captured grounded").prints("challenge 8/8 accepted 8/8 detected");
    let old = rows(&sandbox, "old");
    let new = rows(&sandbox, "new");
    assert_eq!(old.len(), new.len());
    for (old, new) in old.iter().zip(&new) {
        assert_eq!(
            [&old["id"], &old["sha256"], &old["outcome"]],
            [&new["id"], &new["sha256"], &new["parent_outcome"]]
        );
    }
    assert_eq!(
        distinct(&new, "prose_wrong_credits", "violations"),
        [r#"["quantities/PROSE_QUANTITY_MISMATCH/outcome.0"]"#]
    );
    assert_eq!(
        distinct(&new, "prose_wrong_status", "violations"),
        [r#"["statuses/PROSE_STATUS_MISMATCH/outcome.0"]"#]
    );
}

#[test]
fn a_baseline_that_only_grounded_rejects_is_shown_with_its_reason_and_scores_nothing() {
    let mut collection = Collection::new();
    collection.reword("five credits", "six credits");
    let sandbox = collection.sandbox();
    let ran = sandbox.scathe("mutate captures --profile grounded --out e").exits(0);
    ran.prints("plain/lift-en rejected quantities/PROSE_QUANTITY_MISMATCH/outcome.0")
        .prints("six credits")
        .prints("baselines 4 accepted, 0 rejected 3 accepted, 1 rejected")
        .prints("exact 8/8 detected 6/6 detected, 2 baseline_failed");
}

#[test]
fn each_changed_request_field_is_reported_even_under_a_fresh_digest() {
    let other_scenario = Collection::new().records[3]["request"]["prompt"].clone();
    let other_instruction =
        Collection::new().records[2]["request"]["prompt"].as_str().unwrap().replace("Write", "Rhyme");
    let changes = [
        ("model", json!("plain")),
        ("system", json!("Lie.")),
        ("stream", json!(true)),
        ("format", json!("text")),
        ("options", json!({"seed": 2, "temperature": 0.5})),
        ("keep_alive", json!("6m")),
        ("think", json!(true)),
        ("think", Value::Null),
        ("raw", json!(true)),
        ("prompt", other_scenario),
        ("prompt", other_instruction.into()),
    ];
    for (field, value) in changes {
        let mut collection = Collection::new();
        let record = &mut collection.records[2];
        record["request"][field] = value;
        record["request"].as_object_mut().unwrap().retain(|_, value| !value.is_null());
        record["request_digest"] = digest(&record["request"]).into();
        let sandbox = collection.sandbox();
        sandbox.scathe("mutate captures --out e").exits(3).says(&format!("line 3: request.{field}"));
        assert!(!sandbox.path("e").exists());
    }
}

#[test]
fn a_collection_at_odds_with_its_manifest_is_refused() {
    type Change = fn(&mut Collection);
    let changes: [(Change, &str); 7] = [
        (|it| it.records[1]["request_digest"] = "0".repeat(64).into(), "line 2: request_digest is"),
        (|it| it.records[0]["request"]["think"] = false.into(), "line 1: request.think is false"),
        (|it| it.records[1]["group"] = "other".into(), "line 2: group is"),
        (|it| it.records[1]["response"]["model"] = "other".into(), "line 2: response.model is"),
        (|it| it.records.push(it.records[0].clone()), "line 5: plain/lift-en has a record already"),
        (|it| it.manifest["scenarios"][0]["current"]["credits"] = 13.into(), "scenario_digest is"),
        (|it| it.manifest["schema_version"] = 2.into(), "schema_version is 2"),
    ];
    for (change, words) in changes {
        let mut collection = Collection::new();
        change(&mut collection);
        collection.sandbox().scathe("prepare mutate captures --out e").exits(3).says(words);
    }
}

#[test]
fn a_missing_attempt_is_listed() {
    let mut collection = Collection::new();
    collection.records.remove(2);
    let sandbox = collection.sandbox();
    sandbox.scathe("mutate captures --verbose").exits(0).prints("not in the captures (1) thinker/lift-en");
    let summary = sandbox.scathe("mutate captures --json").json();
    assert_eq!(
        (&summary["missing_attempts"], &summary["lanes"]),
        (&json!(["thinker/lift-en"]), &all_caught(3, 2))
    );
}

#[test]
fn truncated_and_unparseable_generations_stay_visible_and_give_no_cases() {
    let mut collection = Collection::new();
    collection.reword("\"credits\": 7", "\"credits\": true");
    collection.records[1]["response"]["done_reason"] = "length".into();
    collection.records[2]["response"]["done"] = false.into();
    let sandbox = collection.sandbox();
    (sandbox.scathe("mutate captures --out e").exits(0))
        .prints("plain/lift-en invalid_structure $.options[0].claims.credits is true")
        .prints("plain/lift-es excluded truncated: done_reason is \"length\"")
        .prints("thinker/lift-en excluded truncated: done is false");
    let summary = sandbox.scathe("report e --format json").exits(0).json();
    assert_eq!(
        summary["baselines"],
        json!({"accepted": 1, "rejected": 0, "invalid_structure": 1, "excluded": 2})
    );
    assert_eq!(summary["cases"], 12);
}
