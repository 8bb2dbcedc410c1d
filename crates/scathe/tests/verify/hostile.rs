//! Evidence that is damaged, or made to harm the one who reads it.

use std::fs;
use std::os::unix::fs::symlink;

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{RngSeed, TestRunner};
use scathe_evidence::{Folder, MAX_RECORD, Sha256};
use serde_json::json;

use crate::forgery::{Attempt, Forgery, JOURNAL, PACK, refused_under_own_anchor};
use crate::genuine::{DECODED, DRAWN, Genuine};

/// Changes the first match in a file, compressed or not, and seals it if it can still be sealed.
fn replace(forgery: &mut Forgery, name: &str, from: &str, to: &str) {
    let compressed = name.ends_with(".zst");
    let bytes = forgery.read(name);
    let text =
        String::from_utf8(if compressed { zstd::decode_all(&bytes[..]).unwrap() } else { bytes }).unwrap();
    assert!(text.contains(from), "{name} has no {from}");
    let bytes = text.replacen(from, to, 1).into_bytes();
    forgery.put(name, if compressed { zstd::encode_all(&bytes[..], 1).unwrap() } else { bytes });
    forgery.anchor = Sha256::of(&forgery.read("plan.json"));
    let _ = forgery.reseal();
}

/// Moves a file out of the evidence and links to it, so that only the link is wrong.
fn link(forgery: &mut Forgery, name: &str) {
    fs::rename(forgery.path(name), forgery.sandbox.path("outside")).unwrap();
    symlink(forgery.sandbox.path("outside"), forgery.path(name)).unwrap();
}

fn fifo(forgery: &mut Forgery, name: &str) {
    forgery.sandbox.sh(&format!("rm e/{name}; mkfifo e/{name}"));
}

/// Lists, as an input, a file with the content of the truth.
fn list_input(forgery: &mut Forgery, name: &str) {
    let entry = format!(r#""inputs": {{{}: {},"#, json!(name), forgery.plan["inputs"]["truth"]);
    replace(forgery, "plan.json", r#""inputs": {"#, &entry);
}

#[track_caller]
fn refused_by_verify_and_report(attempts: &[Attempt]) {
    for &(cause, edit) in attempts {
        let mut forgery = Forgery::rewritten(&DRAWN);
        forgery.sandbox.scathe("report e").exits(0);
        edit(&mut forgery);
        forgery.verify().says(cause).exits(7);
        forgery.sandbox.scathe("report e").says(cause).exits(7);
    }
}

#[test]
fn duplicate_keys_are_refused() {
    refused_by_verify_and_report(&[
        ("duplicate key `keep`", |forgery| {
            replace(forgery, "plan.json", r#""keep""#, r#""keep": "all", "keep""#)
        }),
        ("duplicate key `off`", |forgery| {
            replace(forgery, "summary.json", r#""integrity": {"#, r#""integrity": {"off": "PASS","#);
        }),
        ("duplicate key `outcome`", |forgery| {
            replace(forgery, JOURNAL, r#""outcome""#, r#""\u006futcome":"hang","outcome""#)
        }),
    ]);
}

#[test]
fn names_that_leave_the_folder_are_refused() {
    refused_by_verify_and_report(&[
        ("not inside the folder", |forgery| {
            forgery.put("../outside", forgery.read("inputs/truth"));
            list_input(forgery, "../../outside");
        }),
        ("not inside the folder", |forgery| {
            list_input(forgery, forgery.path("inputs/truth").to_str().unwrap())
        }),
    ]);
    refused_under_own_anchor(
        &DRAWN,
        &[
            ("../data, which is not a plain file name", |forgery| {
                forgery.spec()["target"] = json!("../data")
            }),
            ("/data, which is not a plain file name", |forgery| forgery.spec()["opens"] = json!("/data")),
            (".., which is not a plain file name", |forgery| {
                forgery.spec()["sidecars"][0]["name"] = json!("..")
            }),
            ("its name is not a plain file name", |forgery| {
                for record in forgery.cases[..1].iter_mut().chain(&mut forgery.rows[..2]) {
                    record["id"] = json!("../x");
                }
            }),
        ],
    );
}

#[test]
fn links_and_pipes_are_refused() {
    refused_by_verify_and_report(&[
        ("symbolic link", |forgery| link(forgery, "plan.json")),
        ("symbolic link", |forgery| link(forgery, "inputs/target")),
        ("symbolic link", |forgery| link(forgery, "inputs")),
        ("symbolic link", |forgery| link(forgery, "shards/1-of-1")),
        ("not a regular file", |forgery| fifo(forgery, "plan.json")),
        ("not a regular file", |forgery| fifo(forgery, JOURNAL)),
    ]);
    for name in ["cases", "cases/byte-1", "cases/byte-1/output"] {
        let mut forgery = Forgery::rewritten(&DECODED);
        link(&mut forgery, name);
        forgery.verify().exits(7).says("symbolic link");
    }
}

#[test]
fn oversized_records_are_refused() {
    fn padded(text: &str) -> String {
        " ".repeat(MAX_RECORD as usize) + text
    }
    refused_by_verify_and_report(&[
        ("limit of 16 MiB", |forgery| replace(forgery, "summary.json", "{", &padded("{"))),
        ("limit of 16 MiB", |forgery| replace(forgery, JOURNAL, r#""id""#, &padded(r#""id""#))),
        ("recursion limit", |forgery| {
            replace(forgery, JOURNAL, r#""id":"#, &format!(r#""id":{}"#, "[".repeat(100_000)))
        }),
    ]);
}

#[test]
fn a_newer_format_is_called_newer() {
    const NEWER: &str = "has format version 4, and this scathe reads up to 3; upgrade scathe";
    refused_by_verify_and_report(&[
        (NEWER, |forgery| replace(forgery, "plan.json", r#""version": 3"#, r#""version": 4, "new": 0"#)),
        (NEWER, |forgery| replace(forgery, "summary.json", r#""version": 3"#, r#""version": 4"#)),
        (NEWER, |forgery| replace(forgery, JOURNAL, r#""version":3"#, r#""version":4"#)),
    ]);
    let mut forgery = Forgery::rewritten(&DECODED);
    forgery.put(PACK, "scathe-blobs 4\n");
    forgery.seal();
    forgery.verify().exits(7).says(NEWER);
    replace(&mut forgery, "origin.json", r#""version": 3"#, r#""version": 4"#);
    forgery.verify().exits(7).says(&format!("origin.json {NEWER}"));
}

#[test]
fn a_forged_name_cannot_drive_the_terminal() {
    let mut forgery = Forgery::rewritten(&DRAWN);
    forgery.rows.push(forgery.rows[0].clone());
    forgery.rows[80]["id"] = json!("\u{1b}[2Jverified");
    forgery.write();
    let refusal = forgery.verify().exits(7).says("[2Jverified");
    assert!(!refusal.stderr.contains('\u{1b}'), "{refusal:?}");
}

/// Cuts or flips each file at seeded places, and lets `judge` look at each result.
fn damage_every_file(genuine: &Genuine, places: u32, judge: impl Fn(&Forgery)) {
    let forgery = Forgery::of(genuine);
    assert!(verifies(&forgery));
    for (seed, (name, bytes)) in genuine.iter().enumerate().filter(|(_, (_, bytes))| !bytes.is_empty()) {
        let name = name.to_str().unwrap();
        let cases = if name.starts_with("cases/") { 2 } else { places };
        let config = ProptestConfig {
            cases,
            rng_seed: RngSeed::Fixed(seed as u64),
            failure_persistence: None,
            ..ProptestConfig::default()
        };
        let outcome = TestRunner::new(config).run(&(any::<Index>(), 0..12u8), |(place, bit)| {
            let mut damaged = bytes.clone();
            let at = place.index(bytes.len());
            match 1u8.checked_shl(bit.into()) {
                Some(mask) => damaged[at] ^= mask,
                None => damaged.truncate(at),
            }
            forgery.put(name, damaged);
            judge(&forgery);
            Ok(())
        });
        outcome.unwrap_or_else(|failure| panic!("{name}: {failure}"));
        forgery.put(name, bytes);
        forgery.reseal().unwrap();
        assert!(verifies(&forgery), "{name} was restored");
    }
}

fn verifies(forgery: &Forgery) -> bool {
    Folder::open(&forgery.path("")).is_ok_and(|folder| scathe_verify::verify(&folder, forgery.anchor).is_ok())
}

#[test]
fn any_file_cut_or_flipped_anywhere_is_refused() {
    for genuine in [&DRAWN, &DECODED] {
        damage_every_file(genuine, 100, |forgery| assert!(!verifies(forgery)));
    }
}

/// With the seal recomputed, the damage reaches the parsers. A flip in free text, such as the platform, may pass.
#[test]
fn damage_under_a_fresh_seal_never_panics_nor_changes_the_summary() {
    for genuine in [&DRAWN, &DECODED] {
        let summary = Forgery::of(genuine).folder().summary::<scathe_evidence::audit::Summary>().unwrap();
        damage_every_file(genuine, 40, |forgery| {
            if forgery.reseal().is_ok() && verifies(forgery) {
                assert_eq!(summary, forgery.folder().summary().unwrap());
            }
        });
    }
}
