//! Prepare, evaluate, merge, verify and replay.

use std::fs;

use serde_json::Value;

use crate::collection::Collection;
use crate::harness::Sandbox;
use crate::rows;

const CORPUS: &str = "e/inputs/corpus.jsonl.zst";

/// A sandbox with a plan in `e`, and the plan's hash.
fn prepared(options: &str) -> (Sandbox, String) {
    let sandbox = Collection::new().sandbox();
    let plan = sandbox.scathe(&format!("prepare mutate captures --out e --json {options}")).exits(0).json();
    assert_eq!(plan["cases"], 48);
    (sandbox, plan["plan_sha256"].as_str().unwrap().into())
}

fn edit_compressed(sandbox: &Sandbox, name: &str, edit: impl Fn(&str) -> String) {
    let text = String::from_utf8(zstd::decode_all(&sandbox.read(name)[..]).unwrap()).unwrap();
    assert_ne!(edit(&text), text);
    sandbox.write(name, zstd::encode_all(edit(&text).as_bytes(), 1).unwrap());
}

#[test]
fn the_plan_freezes_everything_so_evaluate_needs_no_captures() {
    let (sandbox, anchor) = prepared("--profile grounded");
    assert_eq!(prepared("--profile grounded").1, anchor);
    let plan: Value = serde_json::from_slice(&sandbox.read("e/plan.json")).unwrap();
    assert_eq!(plan["spec"]["protocol_sha256"], plan["inputs"]["protocol.md"]["sha256"]);
    assert_eq!(plan["spec"]["generator_sha256"].as_str().unwrap().len(), 64);
    let profile: Value = serde_json::from_slice(&sandbox.read("e/inputs/profile.json")).unwrap();
    assert_eq!(profile["operators"].as_object().unwrap().len(), 12);
    assert_eq!(profile["operators"]["empty_body"]["target"], "content/LOW_LEXICAL_CONTENT/body");

    fs::remove_dir_all(sandbox.path("captures")).unwrap();
    let summary = sandbox.scathe("evaluate e --json").exits(0).json();
    assert_eq!(
        (summary["plan_sha256"].as_str(), &summary["lanes"]["challenge"]["detected"]),
        (Some(&*anchor), &8.into())
    );
    sandbox.scathe(&format!("verify e --plan-sha256 {anchor}")).exits(0).prints("they were not run");
    sandbox.scathe(&format!("verify e --plan-sha256 {}", "0".repeat(64))).exits(7);
}

#[test]
fn a_corpus_edited_after_prepare_is_reported() {
    let edit = |corpus: &str| corpus.replacen("\"lane\":\"exact\"", "\"lane\":\"challenge\"", 1);
    let (sandbox, _) = prepared("");
    edit_compressed(&sandbox, CORPUS, edit);
    sandbox
        .scathe("evaluate e")
        .exits(7)
        .says("corpus.jsonl.zst: differs from the input that the plan froze");
}

#[test]
fn shards_that_part_a_record_give_the_rows_of_one_run() {
    let (sandbox, anchor) = prepared("");
    for shard in [3, 1, 5, 2, 4] {
        sandbox.scathe(&format!("evaluate e --shard {shard}/5")).exits(0);
    }
    let merged = sandbox.scathe("merge e --json").exits(0).json();
    assert_eq!(merged, sandbox.scathe("mutate captures --out whole --jobs 1 --json").exits(0).json());
    assert_eq!(rows(&sandbox, "e"), rows(&sandbox, "whole"));
    sandbox.scathe(&format!("verify e --plan-sha256 {anchor}")).exits(0);
}

#[test]
fn replay_rebuilds_a_variant_and_judges_it_again() {
    let (sandbox, _) = prepared("");
    sandbox.scathe("evaluate e").exits(0);
    (sandbox.scathe("replay e plain/lift-es/prose_wrong_credits --out variant.json"))
        .prints("107 créditos")
        .prints("outcome accepted recorded accepted");
    let variant: Value = serde_json::from_slice(&sandbox.read("variant.json")).unwrap();
    assert!(variant["options"][0]["outcome"].as_str().unwrap().ends_with("107 créditos."));
    sandbox
        .scathe("replay e plain/lift-en/claim_credits")
        .exits(0)
        .prints("claims credits 8, but the state has 7");
    sandbox.scathe("replay e PLAIN/lift-en/Claim_Credits").exits(0).prints("plain/lift-en/claim_credits");
    sandbox.scathe("replay e plain/lift-en/nothing").exits(2).says("no case");
}

#[test]
fn replay_tries_a_mended_validator_but_evaluate_refuses_it() {
    let sandbox = Collection::new().sandbox();
    sandbox.write("check.sh", "true");
    sandbox.scathe("mutate captures --out e -- sh check.sh {}").exits(10);
    sandbox.scathe("prepare mutate captures --out later -- sh check.sh {}").exits(0);
    sandbox.write("check.sh", "! grep -q true \"$1\"");
    sandbox
        .scathe("replay e plain/lift-en/boolean_credits")
        .says("check.sh")
        .prints("outcome unattributed_rejection recorded survived");
    assert_ne!(sandbox.scathe("evaluate later").says("not the one that the plan froze").code, Some(0));
}

#[test]
fn fail_on_chooses_the_findings() {
    let sandbox = Collection::new().sandbox();
    assert_eq!(
        sandbox.scathe("mutate captures --fail-on survived,accepted --json").exits(10).json()["findings"],
        8
    );
}
