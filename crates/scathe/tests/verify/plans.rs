//! Forged plans and inputs: under the true anchor, and under one that the forger hands out.

use scathe_evidence::{Fingerprint, Sha256};
use serde_json::{Value, json};

use crate::forgery::{Forgery, add, hash, packed, refused, refused_under_own_anchor, remove};
use crate::genuine::{DRAWN, PROTOCOL, RULED, audit_in, inputs};

fn first_edit(forgery: &mut Forgery, case: usize) -> &mut Value {
    &mut forgery.cases[case]["steps"][0]["edits"][0]
}

/// Replaces the target, with a map of regions that fits.
fn retarget(forgery: &Forgery, bytes: &[u8]) {
    forgery.put("inputs/target", bytes);
    let region = json!({"start": 0, "end": bytes.len(), "name": "all", "role": "payload"});
    forgery.put("inputs/regions.jsonl.zst", packed("regions", &[region]));
}

#[test]
fn the_anchor_is_required_and_must_be_the_plans() {
    refused(&RULED, &[("not the anchor", |forgery| forgery.anchor = Sha256::of(b"another plan"))]);
    Forgery::of(&RULED).sandbox.scathe("verify e").exits(2).says("--plan-sha256");
}

#[test]
fn a_changed_input_or_protocol_is_named() {
    refused(
        &PROTOCOL,
        &[
            ("inputs/target: differs from the input that the plan froze", |forgery| {
                forgery.flip("inputs/target", 0)
            }),
            ("inputs/donor: differs", |forgery| forgery.flip("inputs/donor", 0)),
            ("inputs/protocol.md: differs", |forgery| forgery.flip("inputs/protocol.md", 0)),
            ("inputs/cases.jsonl.zst: differs", |forgery| forgery.flip("inputs/cases.jsonl.zst", 20)),
            ("the plan was changed", |forgery| forgery.spec()["protocol"] = Value::Null),
            ("the plan was changed", |forgery| {
                forgery.put("inputs/target", "other");
                forgery.plan["inputs"]["target"] = json!(Fingerprint::of(b"other"));
            }),
        ],
    );
    refused(&DRAWN, &[("inputs/truth: differs", |forgery| forgery.flip("inputs/truth", 0))]);
}

#[test]
fn a_plan_that_claims_the_protocol_must_have_its_mutations() {
    refused_under_own_anchor(
        &PROTOCOL,
        &[
            ("the mutation of case bit-04 is not the protocol's", |forgery| {
                add(&mut first_edit(forgery, 4)["offset"], 1)
            }),
            ("the mutation of case byte-00 is not", |forgery| {
                first_edit(forgery, 20)["insert"] = json!({"xor": 0})
            }),
            ("the mutation of case substitute-00 is not", |forgery| {
                first_edit(forgery, 80)["insert"] = json!({"fill": {"byte": 0, "len": 256}})
            }),
            ("the offset of case bit-04", |forgery| {
                let idle = json!({"offset": 0, "remove": 0});
                forgery.cases[4]["steps"][0]["edits"].as_array_mut().unwrap().insert(0, idle);
            }),
            ("it has case bit-01 where bit-00 belongs", |forgery| forgery.cases.swap(0, 1)),
            ("case bit-00 is in the lane", |forgery| forgery.cases[0]["lane"] = json!("resealed")),
            ("calls its damage `swap`", |forgery| forgery.cases[0]["steps"][0]["damage"] = json!("swap")),
            ("it has 99 cases, not 100", |forgery| {
                forgery.cases.pop();
                forgery.plan["cases"] = json!(99);
            }),
            ("no block changes the archive in case swap-00", |forgery| retarget(forgery, &[0; 1000])),
        ],
    );
}

#[test]
fn a_plan_that_claims_the_protocol_must_have_its_settings() {
    refused_under_own_anchor(
        &PROTOCOL,
        &[
            ("the seed is 20261003", |forgery| add(&mut forgery.spec()["selection"]["protocol"]["seed"], 1)),
            ("limit on time is 10000", |forgery| forgery.spec()["tuning"]["timeout_ms"] = json!(1)),
            ("limit on memory is 2147483648", |forgery| forgery.spec()["tuning"]["memory_bytes"] = json!(1)),
            ("limit on file size is 1049776", |forgery| forgery.spec()["tuning"]["file_bytes"] = json!(1)),
            ("knows only axis5-v1", |forgery| forgery.spec()["protocol"]["name"] = json!("axis5-v2")),
            ("the protocol's hash", |forgery| forgery.spec()["protocol"]["sha256"] = hash("x")),
            ("names no protocol", |forgery| forgery.spec()["protocol"] = Value::Null),
            ("guard on, then off", |forgery| forgery.spec()["guards"] = json!(["on"])),
            ("is kept", |forgery| forgery.spec()["keep"] = json!("findings")),
            ("not aimed at regions", |forgery| forgery.spec()["regions"] = json!(["header"])),
            ("there is no decoder", |forgery| forgery.spec()["decoder"] = forgery.spec()["reader"].clone()),
            ("only exit 0 is success", |forgery| forgery.spec()["reading"]["ok_exits"] = json!([1])),
        ],
    );
}

#[test]
fn a_plan_that_claims_the_protocol_must_keep_its_bounds() {
    refused_under_own_anchor(
        &PROTOCOL,
        &[
            ("the expected output is at most 8 MiB", |forgery| {
                forgery.put("baseline", vec![0; (8 << 20) + 1])
            }),
            ("the target has 2 bytes to 64 MiB", |forgery| retarget(forgery, b"x")),
            ("there is a donor", |forgery| forgery.put("inputs/donor", "")),
            ("there is a donor", |forgery| remove(&mut forgery.plan["inputs"], "donor")),
            ("the donor differs from the target", |forgery| {
                forgery.put("inputs/donor", forgery.read("inputs/target"))
            }),
        ],
    );
}

#[test]
fn a_plan_must_agree_with_itself() {
    refused_under_own_anchor(
        &DRAWN,
        &[
            ("the plan says 40 cases, and holds only 39", |forgery| drop(forgery.cases.pop())),
            ("the plan says 40 cases, and holds more", |forgery| {
                forgery.cases.push(forgery.cases[0].clone())
            }),
            ("the plan's guards cannot be []", |forgery| forgery.spec()["guards"] = json!([])),
            ("the plan's guards cannot be", |forgery| forgery.spec()["guards"] = json!(["off", "off"])),
            ("lists no input `cases.jsonl.zst`", |forgery| {
                remove(&mut forgery.plan["inputs"], "cases.jsonl.zst")
            }),
            ("lists no input `regions.jsonl.zst`", |forgery| {
                remove(&mut forgery.plan["inputs"], "regions.jsonl.zst")
            }),
            ("lists no input `target`", |forgery| remove(&mut forgery.plan["inputs"], "target")),
            ("lists no input `absent`", |forgery| forgery.spec()["sidecars"][0]["input"] = json!("absent")),
            ("leave the target unchanged", |forgery| {
                let flip =
                    json!({"damage": "byte", "edits": [{"offset": 5, "remove": 1, "insert": {"xor": 1}}]});
                forgery.cases[0]["steps"] = json!([flip, flip]);
            }),
            ("its edits make a file of more than", |forgery| {
                first_edit(forgery, 0)["insert"] = json!({"fill": {"byte": 0, "len": u64::MAX}});
            }),
        ],
    );
    refused_under_own_anchor(
        &RULED,
        &[
            ("case bit-0 (guard off) is missing", |forgery| {
                forgery.spec()["selection"]["every"] = json!("bit")
            }),
            ("and holds only 0", |forgery| forgery.spec()["regions"] = json!(["absent"])),
        ],
    );
}

#[test]
fn a_rule_keeps_to_the_regions_with_a_wanted_name_or_role() {
    let mut forgery = Forgery::of(&RULED);
    let regions = [(0, 2, "magic", "header"), (2, 9, "text", "payload"), (9, 12, "crc", "checksum")];
    let regions = regions
        .map(|(start, end, name, role)| json!({"start": start, "end": end, "name": name, "role": role}));
    forgery.put("inputs/regions.jsonl.zst", packed("regions", &regions));
    forgery.spec()["regions"] = json!(["checksum", "magic"]);
    forgery.rows.drain(2..9);
    (forgery.plan["cases"], forgery.summary["cases"]) = (json!(5), json!(5));
    for control in forgery.controls.iter_mut().filter(|control| control["after_cases"] != 0) {
        control["after_cases"] = json!(5);
    }
    forgery.recount();
    forgery.refreeze();
    forgery.verify().exits(0);

    forgery.spec()["regions"] = json!(["payload", "magic"]);
    forgery.refreeze();
    forgery.verify().exits(7).says("case byte-2 (guard off) is missing");
}

#[test]
fn the_resealed_lane_is_counted_apart_and_gives_no_verdict() {
    let mut forgery = Forgery::of(&DRAWN);
    for record in forgery.cases.iter_mut().chain(&mut forgery.rows) {
        record["lane"] = json!("resealed");
    }
    forgery.refreeze();
    forgery.verify().exits(7).says("what was observed gives accepted");

    while forgery.rows.iter().any(|row| row["outcome"] == "silent_error") {
        forgery.row("silent_error")["outcome"] = json!("accepted");
    }
    forgery.summary["resealed"] = forgery.summary["counts"].clone();
    for counts in forgery.summary["resealed"].as_object_mut().unwrap().values_mut() {
        counts["accepted"] = std::mem::replace(&mut counts["silent_error"], json!(0));
    }
    forgery.recount();
    forgery.write();
    forgery.verify().exits(7).says(r#"integrity.off = "PASS", and the evidence gives "UNKNOWN""#);

    forgery.summary["integrity"] = json!({"on": "UNKNOWN", "off": "UNKNOWN"});
    forgery.write();
    forgery.verify().exits(7).says(r#"verdict = "PASS", and the evidence gives "UNKNOWN""#);

    forgery.summary["verdict"] = json!("UNKNOWN");
    forgery.write();
    forgery.verify().exits(0);
}

#[test]
fn only_a_folder_has_a_listing_that_can_fail() {
    let sandbox = inputs();
    sandbox.sh("mkdir -p top/inner; mv data top/inner");
    let genuine =
        audit_in(&sandbox, "top --damage read-error:file=inner,at=0 -- find {} -type f -exec cat {{}} +");
    refused_under_own_anchor(
        &genuine,
        &[("its file is no folder", |forgery| forgery.cases[0]["file"] = json!("inner/data"))],
    );
}

#[test]
fn a_plan_that_names_another_job_or_an_unknown_one_does_not_verify() {
    refused_under_own_anchor(
        &RULED,
        &[
            ("plan.json: unknown field `target`", |forgery| forgery.plan["job"] = json!("check")),
            ("plan.json: unknown field `format`", |forgery| forgery.plan["job"] = json!("durability")),
            ("plan.json: unknown field `target`", |forgery| forgery.plan["job"] = json!("mutate")),
            ("the job `fuzz`, which this scathe does not know", |forgery| {
                forgery.plan["job"] = json!("fuzz")
            }),
        ],
    );
}
