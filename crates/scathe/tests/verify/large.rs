//! Findings in a file that is too large to hash for each of them.

use serde_json::json;

use crate::forgery::{Forgery, add, hash, refused, remove};
use crate::genuine::audit_in;
use crate::harness::Sandbox;

fn with_large_file() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.sh("seq 700000 > large");
    sandbox
}

#[test]
fn a_large_finding_has_no_whole_hash_and_still_cannot_be_forged() {
    let genuine = audit_in(&with_large_file(), "large --damage swap:at=9000,with=4000000 -- cat {}");
    let mut forgery = Forgery::of(&genuine);
    let row = forgery.row("silent_error");
    assert!(row["sha256"].is_null() && row["reader"]["output"]["sha256"].is_null(), "{row}");
    refused(
        &genuine,
        &[
            ("the hash of its edits", |forgery| forgery.row("silent_error")["edits_sha256"] = hash("x")),
            ("hash is missing", |forgery| remove(forgery.row("silent_error"), "edits_sha256")),
            ("its difference is", |forgery| add(&mut forgery.row("silent_error")["difference"]["at"], 1)),
            ("the stored output has", |forgery| {
                add(&mut forgery.row("silent_error")["reader"]["output"]["bytes"], 1)
            }),
            ("its outcome is harmless", |forgery| {
                forgery.row("silent_error")["outcome"] = json!("harmless");
                forgery.recount();
            }),
        ],
    );
}

#[test]
fn every_damage_of_a_large_file_verifies_and_exports() {
    let sandbox = with_large_file();
    sandbox.scathe("audit large --cases 60 --out e -- cat {}").exits(10);
    sandbox.scathe("export e --one-each --out x").exits(0);
    sandbox.sh(r#"cd x; python -c 'import csv; [print(row["sha256"], row["file"]) for row in csv.DictReader(open("findings.csv"))]' | sha256sum -c"#);
}
