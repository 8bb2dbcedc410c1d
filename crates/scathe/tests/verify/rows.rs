//! Forged rows and summaries.

use serde_json::json;

use crate::forgery::{Forgery, add, hash, refused, remove};
use crate::genuine::{BLIND, DECODED, DRAWN, PROTOCOL, RULED};

#[test]
fn a_missing_duplicated_or_reordered_case_is_named() {
    refused(
        &PROTOCOL,
        &[
            ("case bit-01 (guard on) is missing", |forgery| {
                forgery.rows.drain(2..4);
                forgery.recount();
            }),
            ("case substitute-19 (guard off) is missing", |forgery| {
                forgery.rows.pop();
                forgery.recount();
            }),
            ("case bit-00 (guard on) is duplicated", |forgery| {
                forgery.rows.splice(2..4, forgery.rows[..2].to_vec());
                forgery.recount();
            }),
            ("case bit-01 (guard on) is out of order", |forgery| forgery.rows[..4].rotate_left(2)),
            ("case bit-00 (guard off) is out of order", |forgery| forgery.rows.swap(0, 1)),
        ],
    );
    refused(
        &RULED,
        &[
            ("case byte-3 (guard off) is missing", |forgery| {
                forgery.rows.remove(3);
                forgery.recount();
            }),
            ("case byte-0 (guard off) is duplicated", |forgery| {
                forgery.rows.push(forgery.rows[0].clone());
                forgery.recount();
            }),
            ("case byte-12 (guard off) is recorded after its shard's last case", |forgery| {
                forgery.rows.push(forgery.rows[0].clone());
                forgery.rows[12]["id"] = json!("byte-12");
                forgery.recount();
            }),
        ],
    );
}

#[test]
fn every_other_outcome_is_refused_for_every_outcome() {
    let all = ["detected", "hang", "crash", "refusal", "silent_error", "harmless", "accepted"];
    for real in ["detected", "refusal", "silent_error", "harmless"] {
        let mut forgery = Forgery::rewritten(&DRAWN);
        let index = forgery.rows.iter().position(|row| row["outcome"] == real).unwrap();
        for forged in all.into_iter().filter(|&forged| forged != real) {
            forgery.rows[index]["outcome"] = json!(forged);
            forgery.recount();
            forgery.write();
            forgery
                .verify()
                .exits(7)
                .says(&format!("its outcome is {forged}, and what was observed gives {real}"));
        }
    }
}

#[test]
fn a_forged_pass_is_refused_at_its_first_case() {
    let mut forgery = Forgery::rewritten(&PROTOCOL);
    let first = forgery.row("silent_error")["id"].as_str().unwrap().to_owned();
    for row in forgery.rows.iter_mut().filter(|row| row["outcome"] == "silent_error") {
        row["outcome"] = json!("harmless");
    }
    forgery.rows.pop();
    forgery.recount();
    assert_eq!(forgery.summary["integrity"]["off"], "PASS");
    forgery.write();
    forgery.verify().exits(7).says(&format!("case {first}: its outcome is harmless"));
}

#[test]
fn of_two_faults_the_earlier_is_named_although_the_later_is_met_first() {
    refused(
        &RULED,
        &[("case byte-2: its offset", |forgery| {
            forgery.rows[2]["offset"] = json!(3);
            forgery.rows.pop();
        })],
    );
}

#[test]
fn a_blind_reader_cannot_be_made_to_pass() {
    refused(
        &BLIND,
        &[("its outcome is harmless, and what was observed gives accepted", |forgery| {
            while forgery.rows.iter().any(|row| row["outcome"] == "accepted") {
                forgery.row("accepted")["outcome"] = json!("harmless");
            }
            forgery.summary["blind"] = json!(false);
            remove(&mut forgery.summary["counts"]["off"], "accepted");
            forgery.recount();
        })],
    );
}

#[test]
fn a_changed_count_or_verdict_is_named() {
    refused(
        &DRAWN,
        &[
            ("counts.off.harmless", |forgery| {
                add(&mut forgery.summary["counts"]["off"]["harmless"], 1);
                add(&mut forgery.summary["counts"]["off"]["silent_error"], -1);
            }),
            ("counts.on.detected = 41", |forgery| add(&mut forgery.summary["counts"]["on"]["detected"], 1)),
            ("counts.off.accepted = 0", |forgery| forgery.summary["counts"]["off"]["accepted"] = json!(0)),
            ("counts.on = null", |forgery| remove(&mut forgery.summary["counts"], "on")),
            (r#"integrity.off = "PASS""#, |forgery| forgery.summary["integrity"]["off"] = json!("PASS")),
            ("findings = 0", |forgery| forgery.summary["findings"] = json!(0)),
            ("cases = 41", |forgery| add(&mut forgery.summary["cases"], 1)),
            ("plan_sha256", |forgery| forgery.summary["plan_sha256"] = hash("another")),
            ("blind = true", |forgery| forgery.summary["blind"] = json!(true)),
            ("accepts_noise", |forgery| {
                forgery.summary["accepts_noise"] = json!(forgery.summary["accepts_noise"] == false)
            }),
            ("resealed", |forgery| forgery.summary["resealed"] = forgery.summary["counts"].clone()),
        ],
    );
    refused(&PROTOCOL, &[("conforming = true", |forgery| forgery.summary["conforming"] = json!(true))]);
    refused(&BLIND, &[(r#"gives "UNKNOWN""#, |forgery| forgery.summary["integrity"]["off"] = json!("PASS"))]);
}

#[test]
fn a_changed_coordinate_or_hash_is_named() {
    refused(
        &DRAWN,
        &[
            ("its offset is", |forgery| add(&mut forgery.rows[7]["offset"], 1)),
            ("the damaged file's length is", |forgery| add(&mut forgery.rows[7]["bytes"], 1)),
            ("the reader saw", |forgery| forgery.rows[7]["seen"] = json!("0badf00d")),
            ("its lane is", |forgery| forgery.row("harmless")["lane"] = json!("resealed")),
            ("the damaged file's hash is 2d71", |forgery| forgery.row("detected")["sha256"] = hash("x")),
            ("the damaged file's hash is 2d71", |forgery| forgery.row("harmless")["sha256"] = hash("x")),
            ("the damaged file's hash is missing", |forgery| remove(forgery.row("detected"), "sha256")),
            ("the damaged file's hash is missing", |forgery| remove(forgery.row("silent_error"), "sha256")),
        ],
    );
    refused(
        &DECODED,
        &[("the damaged file's hash is missing", |forgery| remove(forgery.row("harmless"), "sha256"))],
    );
    refused(
        &RULED,
        &[("its offset is 4, and the plan's is 3", |forgery| add(&mut forgery.rows[3]["offset"], 1))],
    );
}

#[test]
fn runs_that_cannot_have_happened_are_refused() {
    refused(
        &DRAWN,
        &[
            ("decoder_started is true with the guard on", |forgery| {
                forgery.rows[0]["decoder_started"] = json!(true)
            }),
            ("the reader's run is missing with the guard off", |forgery| {
                remove(forgery.row("silent_error"), "reader");
                forgery.row("silent_error")["outcome"] = json!("detected");
                forgery.recount();
            }),
            ("the decoder ran with the guard on", |forgery| {
                forgery.rows[0]["decoder"] = forgery.rows[1]["reader"].clone()
            }),
            ("a run cannot end as {}", |forgery| forgery.row("refusal")["reader"]["ending"] = json!({})),
            ("a run cannot end as", |forgery| {
                forgery.row("refusal")["reader"]["ending"]["signal"] = json!(9)
            }),
            ("the decoder ran, although the plan has none", |forgery| {
                forgery.row("silent_error")["decoder"] = forgery.row("harmless")["reader"].clone();
            }),
        ],
    );
    refused(
        &DECODED,
        &[
            ("where the plan has no pattern", |forgery| {
                forgery.row("refusal")["reader"]["refused_on"] = json!("stderr")
            }),
            ("although the reader failed", |forgery| {
                forgery.row("refusal")["reader"]["ending"]["exit"] = json!(1)
            }),
            ("the decoder's run is missing", |forgery| remove(forgery.row("harmless"), "decoder")),
            ("the decoder ran, although", |forgery| {
                forgery.row("refusal")["decoder"] = forgery.row("harmless")["decoder"].clone()
            }),
            ("applied to the decoder", |forgery| {
                forgery.row("harmless")["decoder"]["refused_on"] = json!("stdout")
            }),
            ("a run cannot end as {}", |forgery| {
                forgery.row("silent_error")["decoder"]["ending"] = json!({})
            }),
        ],
    );
}
