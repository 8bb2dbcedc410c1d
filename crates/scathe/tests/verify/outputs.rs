//! Forged outputs and kept files.

use std::fs;

use serde_json::{Value, json};

use crate::forgery::{Forgery, PACK, add, hash, refused, remove};
use crate::genuine::{DECODED, DRAWN, PROTOCOL, RULED};

/// Rewrites the first silent error as if the reader had printed the right output.
fn launder(forgery: &mut Forgery) {
    let right = forgery.row("harmless")["reader"]["output"].clone();
    let row = forgery.row("silent_error");
    remove(row, "difference");
    for field in ["bytes", "sha256"] {
        row["reader"]["output"][field] = right[field].clone();
    }
    row["outcome"] = json!("harmless");
    forgery.recount();
}

fn wrong_output(forgery: &mut Forgery) -> &mut Value {
    &mut forgery.row("silent_error")["reader"]["output"]
}

fn difference(forgery: &mut Forgery) -> &mut Value {
    &mut forgery.row("silent_error")["difference"]
}

#[test]
fn a_changed_output_is_named() {
    refused(
        &PROTOCOL,
        &[
            ("the stored output has 600 bytes", launder),
            ("case bit-03: the stored output", |forgery| forgery.flip("cases/bit-03/output", 9)),
            ("case swap-19: the stored stderr has 0 bytes", |forgery| {
                forgery.put("cases/swap-19/stderr", "")
            }),
            ("cases/bit-03/output: is missing", |forgery| {
                fs::remove_file(forgery.path("cases/bit-03/output")).unwrap()
            }),
        ],
    );
    refused(
        &DECODED,
        &[
            ("the stored decoder-output", |forgery| forgery.flip("cases/byte-2/decoder-output", 0)),
            ("the stored decoder-stderr", |forgery| forgery.put("cases/byte-2/decoder-stderr", "x")),
        ],
    );
    refused(
        &DRAWN,
        &[
            ("the stored output has 600 bytes", launder),
            ("the stored output has 600 bytes", |forgery| add(&mut wrong_output(forgery)["bytes"], 1)),
            ("the stored output has 600 bytes", |forgery| wrong_output(forgery)["sha256"] = hash("x")),
            ("the stored stderr has 8 bytes", |forgery| {
                forgery.row("silent_error")["reader"]["stderr"]["sha256"] = hash("x")
            }),
            ("its output was not stored", |forgery| remove(wrong_output(forgery), "blob")),
            ("blob at 18446744073709551615", |forgery| wrong_output(forgery)["blob"] = json!(u64::MAX)),
            ("the output does not match its hash", |forgery| {
                let offset = wrong_output(forgery)["blob"].as_u64().unwrap();
                forgery.flip(PACK, offset as usize);
            }),
        ],
    );
}

#[test]
fn a_hash_that_is_missing_or_fits_no_length_is_refused() {
    refused(
        &DRAWN,
        &[
            ("the hash of the compared output is missing", |forgery| remove(wrong_output(forgery), "sha256")),
            ("the hash of its stderr is missing", |forgery| {
                remove(&mut forgery.row("silent_error")["reader"]["stderr"], "sha256")
            }),
            ("its stderr has 8 bytes, and the hash of 0 bytes", |forgery| {
                forgery.row("refusal")["reader"]["stderr"]["sha256"] = hash("");
            }),
            ("its output is empty, and has the hash of something else", |forgery| {
                forgery.row("refusal")["reader"]["output"]["sha256"] = hash("x");
            }),
        ],
    );
    refused(
        &RULED,
        &[("its output has 7 bytes, and the hash of 6 bytes", |forgery| {
            *wrong_output(forgery) = json!({"bytes": 7, "sha256": hash("012345")});
        })],
    );
}

#[test]
fn a_changed_difference_is_named() {
    refused(&DRAWN, &[("and the stored output gives", |forgery| add(&mut difference(forgery)["at"], 1))]);
    refused(
        &DECODED,
        &[("and the stored decoder-output gives", |forgery| {
            difference(forgery)["got"] = json!("ff32333435")
        })],
    );
    refused(
        &RULED,
        &[
            ("a difference is missing", |forgery| remove(forgery.row("silent_error"), "difference")),
            ("a difference is recorded", |forgery| {
                forgery.row("harmless")["difference"] = difference(forgery).clone()
            }),
            ("fits neither", |forgery| difference(forgery)["at"] = json!(7)),
            ("fits neither", |forgery| difference(forgery)["got"] = json!("cf")),
            ("fits neither", |forgery| difference(forgery)["got"] = json!(hex::encode("0abcde"))),
        ],
    );
}

#[test]
fn a_changed_mutation_is_named() {
    refused(
        &PROTOCOL,
        &[
            ("cases/byte-05/damaged is not what the mutation gives", |forgery| {
                forgery.flip("cases/byte-05/damaged", 0)
            }),
            ("case bit-00: the damaged file's hash is", |forgery| {
                forgery.flip("cases/bit-00/damaged", 999);
                let forged = hash(forgery.read("cases/bit-00/damaged"));
                for row in &mut forgery.rows[..2] {
                    row["sha256"] = forged.clone();
                }
            }),
        ],
    );
}

#[test]
fn nothing_else_may_lie_among_the_kept_files() {
    refused(
        &DECODED,
        &[
            ("cases/byte-1/notes is no part", |forgery| forgery.put("cases/byte-1/notes", "")),
            ("cases/byte-0/decoder-output is no part", |forgery| {
                forgery.put("cases/byte-0/decoder-output", "")
            }),
            ("cases/ has 13 entries", |forgery| forgery.put("cases/byte-12/damaged", "")),
        ],
    );
    refused(&RULED, &[("the plan keeps 0 cases", |forgery| forgery.put("cases/byte-1/damaged", ""))]);
}
