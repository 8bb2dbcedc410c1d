//! The ranking of `compare` and `genome`, and the findings of a folder.

use serde_json::json;

use crate::harness::Sandbox;
use crate::page::assert_shows;
use crate::{python, with_notes};

fn with_store() -> Sandbox {
    let sandbox = with_notes();
    sandbox.sh("mkdir store; cp notes.gz store/1.gz; seq 200 | gzip > store/2.gz");
    sandbox
}

#[test]
fn a_folder_is_ranked_a_run_without_a_rate_stands_apart_and_a_phone_shows_each_name_with_its_rate() {
    let sandbox = with_store();
    let long = "a_reader_with_a_name_that_is_far_too_long_for_any_phone_to_fit";
    let list = [
        &format!("{long}: notes.txt --cases 100 --guard both -- cat {{}}"),
        "folder: store --cases 100 -- gzip -dcr {}",
        "few: notes.gz --cases 5 -- gzip -dc {}",
        "calls: notes.gz --io --cases 5 -- gzip -dc {}",
    ];
    sandbox.write("pairs.txt", list.join("\n"));
    let ran = sandbox.scathe("compare --run pairs.txt --evidence all").exits(0);
    let (ranked, apart) = ran.stdout.split_once("they are not ranked").unwrap();
    assert!(ranked.find("\nfolder ").unwrap() < ranked.rfind("\na_reader").unwrap(), "{ranked}");
    assert!(apart.contains("\nfew ") && apart.contains("\ncalls "), "{apart}");

    sandbox.scathe("compare all --out page.html").exits(0);
    let seen = python(&sandbox, "ranking.py", &["page.html"]);
    assert_shows(&seen["text"], "few has no rate: 5 cases leave no room");
    assert_shows(&seen["text"], "calls has no rate: bit flips are not among its faults");
    assert_eq!(seen["1280"], json!({"rates": true, "last": true, "fits": true}));
    assert_eq!(seen["390"], json!({"rates": true, "last": true, "fits": false}));
}

#[test]
fn a_removed_or_swapped_file_is_explained_with_a_remedy() {
    let sandbox = with_store();
    for (damage, words) in [
        ("remove-file:file=1.gz", "the reader went on without it; list the files"),
        ("swap-files:file=1.gz,with=2.gz", "each other's content; store each file's hash"),
    ] {
        sandbox.scathe(&format!("audit store --damage {damage} -- gzip -dcr {{}}")).exits(10).prints(words);
    }
}
