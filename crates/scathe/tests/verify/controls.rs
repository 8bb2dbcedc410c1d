//! Forged controls, baselines and shards.

use std::fs;

use scathe_evidence::Shard;
use serde_json::{Value, json};

use crate::forgery::{Forgery, PACK, add, hash, refused};
use crate::genuine::{DECODED, DRAWN, PROTOCOL, RULED};

fn first(forgery: &mut Forgery) -> &mut Value {
    forgery.probes("undamaged").swap_remove(0)
}

#[test]
fn a_changed_baseline_is_named() {
    refused(
        &PROTOCOL,
        &[
            ("the baseline is not the output that a control recorded", |forgery| forgery.flip("baseline", 3)),
            ("baseline: is missing", |forgery| fs::remove_file(forgery.path("baseline")).unwrap()),
        ],
    );
    refused(
        &RULED,
        &[
            ("the baseline is not the output", |forgery| {
                add(&mut first(forgery)["reader"]["output"]["bytes"], 1)
            }),
            // With the controls changed to match, the rows still give it away.
            ("case byte-6: its outcome is harmless", |forgery| {
                forgery.put("baseline", "01234x");
                for control in forgery.probes("undamaged") {
                    control["reader"]["output"]["sha256"] = hash("01234x");
                }
            }),
        ],
    );
}

#[test]
fn controls_must_have_passed_before_and_after_the_cases() {
    refused(
        &RULED,
        &[
            ("the reader failed a control", |forgery| first(forgery)["reader"]["ending"]["exit"] = json!(1)),
            ("a control: a run cannot end as", |forgery| {
                first(forgery)["reader"]["ending"]["signal"] = json!(9)
            }),
            ("no control ran before its first case", |forgery| first(forgery)["after_cases"] = json!(1)),
            ("no control ran after its last case", |forgery| {
                forgery.probes("undamaged").pop().unwrap()["after_cases"] = json!(11);
            }),
            ("a control ran after 13 of its 12 cases", |forgery| {
                forgery.probes("noise")[0]["after_cases"] = json!(13)
            }),
            ("fewer than two controls", |forgery| forgery.controls = vec![first(forgery).clone()]),
            ("no control on noise", |forgery| forgery.controls.retain(|control| control["probe"] != "noise")),
            ("a control of shard 1/2", |forgery| first(forgery)["shard"] = json!("1/2")),
        ],
    );
    refused(
        &DECODED,
        &[
            ("the decoder failed a control", |forgery| {
                first(forgery)["decoder"]["ending"]["exit"] = json!(1)
            }),
            ("the baseline is not the output", |forgery| {
                first(forgery)["decoder"]["output"]["sha256"] = hash("x")
            }),
        ],
    );
}

#[test]
fn the_same_output_for_noise_makes_a_reader_blind() {
    refused(
        &RULED,
        &[("what was observed gives accepted", |forgery| {
            forgery.probes("noise")[0]["reader"] = first(forgery)["reader"].clone();
        })],
    );
    refused(
        &DECODED,
        &[("what was observed gives accepted", |forgery| {
            forgery.probes("noise")[0]["decoder"] = first(forgery)["decoder"].clone();
        })],
    );
}

#[test]
fn limits_must_be_the_protocols_or_the_plans() {
    refused(
        &PROTOCOL,
        &[
            ("and the protocol's are", |forgery| add(&mut first(forgery)["limits"]["timeout_ms"], 1)),
            ("and the protocol's are", |forgery| add(&mut first(forgery)["limits"]["file_bytes"], 1)),
            ("and the protocol's are", |forgery| {
                first(forgery)["limits"]["memory"] = json!({"resident": 1u64 << 31})
            }),
        ],
    );
    refused(&DRAWN, &[("limit on time is 1,", |forgery| first(forgery)["limits"]["timeout_ms"] = json!(1))]);
}

#[test]
fn the_joined_controls_must_be_the_shards() {
    let forgery = Forgery::rewritten(&RULED);
    forgery.put(
        "controls.jsonl",
        [forgery.read("controls.jsonl"), format!("{}\n", forgery.controls[0]).into()].concat(),
    );
    forgery.reseal().unwrap();
    forgery.verify().exits(7).says("differs from the controls that the shards recorded");
}

/// Stores the run as two shards, the second starting at row `at`.
fn in_two_shards(at: usize) -> Forgery {
    let forgery = Forgery::of(&DRAWN);
    let pack = forgery.read(PACK);
    fs::remove_dir_all(forgery.path("shards")).unwrap();
    for (number, rows) in [(1, &forgery.rows[..at]), (2, &forgery.rows[at..])] {
        let shard = Shard::new(number, 2).unwrap();
        let mut controls = forgery.controls.clone();
        for control in &mut controls {
            control["shard"] = json!(shard);
            control["after_cases"] = json!(control["after_cases"].as_u64().unwrap() / 2);
        }
        forgery.put(&shard.file("blobs.pack"), &pack);
        forgery.write_shard(shard, rows, &controls);
    }
    forgery.seal();
    forgery
}

#[test]
fn each_shard_must_hold_its_own_cases_and_blobs() {
    let forgery = in_two_shards(40);
    forgery.verify().exits(0);
    forgery.put("shards/2-of-2/blobs.pack", "scathe-blobs 1\n");
    forgery.seal();
    forgery.verify().exits(7).says("2-of-2/blobs.pack: blob at");

    in_two_shards(38).verify().exits(7).says("is out of order: it is not in its shard");
    in_two_shards(42).verify().exits(7).says("is recorded after its shard's last case");
}
