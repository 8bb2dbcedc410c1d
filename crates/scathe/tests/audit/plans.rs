//! What goes into a plan.

use std::collections::BTreeSet;

use scathe_damage::DAMAGES;
use serde_json::{Value, json};

use crate::sandbox;

fn distinct(rows: &[Value], field: &str) -> BTreeSet<String> {
    rows.iter().filter_map(|row| row[field].as_str().map(String::from)).collect()
}

#[test]
fn the_default_plan_has_every_damage_every_region_and_no_case_twice() {
    let sandbox = sandbox();
    sandbox.sh("seq 2000 3000 | gzip -n | cat rows.gz - > two.gz");
    sandbox.audit("two.gz -- gzip -dc {}").exits(10);
    let (rows, first) = (sandbox.rows("ev"), sandbox.read("rows.gz").len());
    let specs = distinct(&rows, "spec");
    assert_eq!((rows.len(), distinct(&rows, "id").len(), specs.len()), (1000, 1000, 1000));
    assert_eq!(distinct(&rows, "damage"), DAMAGES.iter().map(|damage| damage.name.into()).collect());
    assert_eq!(rows.iter().filter(|row| row["lane"] == "uniform").count(), 200);

    let map = sandbox.scathe("regions two.gz --json").json();
    assert_eq!(distinct(&rows, "region"), distinct(map["regions"].as_array().unwrap(), "name"));
    for boundary in map["regions"].as_array().unwrap().iter().map(|region| region["start"].as_u64().unwrap())
    {
        for keep in [boundary.saturating_sub(1), boundary, boundary + 1] {
            assert!(specs.contains(&format!("truncate:keep={keep}")), "no cut at {keep}");
        }
    }
    for whole in ["drop-block", "repeat-block"] {
        assert!(specs.contains(&format!("{whole}:at=0,bytes={first}")));
    }
    assert!(specs.iter().any(|spec| spec.starts_with(&format!("swap:at=0,with={first},bytes={first}"))));
}

#[test]
fn even_a_tiny_plan_has_the_head_the_tail_and_the_empty_file() {
    let sandbox = sandbox();
    sandbox.audit("rows.txt --cases 3 -- cat {}").exits(10);
    let rows: Vec<_> = sandbox.rows("ev").iter().map(|row| json!([row["damage"], row["offset"]])).collect();
    assert_eq!(rows, [json!(["bit", 0]), json!(["bit", 3892]), json!(["truncate", 0])]);
}

#[test]
fn a_plan_too_small_for_every_region_takes_the_largest() {
    let sandbox = sandbox();
    sandbox.sh("tar -cf rows.tar rows.txt");
    sandbox.audit("rows.tar --cases 6 -- tar -xOf {}").exits(10).prints("unprotected file data");
}

#[test]
fn a_plan_depends_on_its_arguments_and_seed_alone() {
    let here = sandbox();
    let there = sandbox();
    let plan = |sandbox: &crate::Sandbox, options: &str| {
        sandbox.script("reader", "gzip -dc \"$1\"");
        let [file, reader] = ["rows.gz", "reader"].map(|name| sandbox.path(name).display().to_string());
        sandbox.scathe(&format!("prepare audit {file} {options} -- {reader} {{}}")).exits(0).stdout
    };
    assert_eq!(plan(&here, "--out ev"), plan(&there, "--out other/folder --jobs 3"));
    assert_ne!(plan(&here, "--seed 1"), plan(&here, "--seed 2"));
    assert!(!String::from_utf8(here.read("ev/plan.json")).unwrap().contains("\"/"));
    here.scathe("evaluate ev").exits(0);
}

#[test]
fn kinds_and_regions_narrow_the_plan() {
    let sandbox = sandbox();
    sandbox.audit("rows.gz --kinds Truncate,zero_sector --cases 40 -- gzip -dc {}").exits(0);
    assert_eq!(distinct(&sandbox.rows("ev"), "damage"), ["truncate".into(), "zero-sector".into()].into());
    sandbox.audit("rows.gz --regions mtime,checksum --cases 60 -- gzip -dc {}").exits(0);
    assert_eq!(distinct(&sandbox.rows("ev"), "region"), ["crc32".into(), "mtime".into()].into());
    let summary = sandbox.audit("rows.gz --regions mtime --every bit --json -- gzip -dc {}").exits(0).json();
    assert_eq!((&summary["cases"], &summary["counts"]["off"]["harmless"]), (&json!(32), &json!(32)));
    sandbox.audit("rows.gz --regions crc64 -- gzip -dc {}").exits(2).says("choose from magic");
}

#[test]
fn a_file_with_few_distinct_cases_gets_each_once() {
    let sandbox = sandbox();
    sandbox.write("two", "ab");
    assert_eq!(sandbox.audit("two --kinds bit --json -- cat {}").json()["cases"], 16);
}

#[test]
fn every_gives_each_bit_byte_or_cut_and_stores_only_its_rule() {
    let sandbox = sandbox();
    sandbox.write("two", [1, 0x80]);
    let flips: Vec<_> = (0..16).map(|bit| (0x8001u16 ^ 1 << bit).to_le_bytes().to_vec()).collect();
    for (every, expected) in
        [("bit", flips), ("byte", vec![vec![0xFE, 0x80], vec![1, 0x7F]]), ("cut", vec![vec![], vec![1]])]
    {
        sandbox.audit(&format!("two --every {every} --keep all -- cat {{}}")).exits(10);
        let given = |row: &Value| sandbox.read(format!("ev/cases/{}/output", row["id"].as_str().unwrap()));
        assert_eq!(sandbox.rows("ev").iter().map(given).collect::<Vec<_>>(), expected);
    }
    sandbox.sh("head -c 1000000 /dev/zero > large");
    assert_eq!(
        sandbox.scathe("prepare audit large --every bit --out rule --json -- cat").json()["cases"],
        8_000_000
    );
    assert!(
        sandbox.read("rule/plan.json").len() < 4096 && !sandbox.path("rule/inputs/cases.jsonl.zst").exists()
    );
}

#[test]
fn only_findings_are_kept_and_a_small_change_to_a_large_output_stays_small() {
    let sandbox = sandbox();
    sandbox.sh("head -c 3000000 /dev/urandom > large");
    sandbox.audit("large --kinds bit,truncate,drop-block --cases 30 -- cat {}").exits(10);
    assert!(sandbox.read("ev/shards/1-of-1/blobs.pack").len() < 10_000 && !sandbox.path("ev/cases").exists());
    assert!(sandbox.rows("ev").iter().all(|row| row["sha256"].is_string()));
    sandbox.audit("rows.gz --cases 30 -- gzip -dc {}").exits(0);
    assert!(sandbox.rows("ev").iter().all(|row| row["sha256"].is_null()));
}

#[test]
fn resealed_cases_reach_past_the_checksum_and_never_count_toward_the_verdict() {
    let sandbox = sandbox();
    let summary = sandbox.audit("rows.gz --reseal --cases 60 --json -- gzip -dc {}").exits(0).json();
    assert_eq!(
        (&summary["integrity"]["off"], &summary["counts"]["off"]["silent_error"]),
        (&json!("PASS"), &json!(0))
    );
    assert!(summary["resealed"]["off"]["accepted"].as_u64() > Some(10), "{summary}");
    assert_eq!(sandbox.rows("ev").iter().filter(|row| row["lane"] == "resealed").count(), 30);

    // It crashes on wrong content, which the checksum otherwise keeps from it.
    sandbox.script(
        "reader",
        "gzip -dc \"$1\" > text || exit 1\nseq 1000 | cmp -s - text || kill -SEGV $$\ncat text",
    );
    sandbox.audit("rows.gz --cases 60 -- ./reader {}").exits(0);
    let summary = sandbox.audit("rows.gz --reseal --cases 60 --json -- ./reader {}").exits(10).json();
    assert_eq!(summary["integrity"]["off"], "PASS");
}

#[test]
fn reseal_works_on_a_chosen_damage_and_on_a_rule() {
    let sandbox = sandbox();
    sandbox.sh("tar -cf rows.tar rows.txt");
    assert_eq!(sandbox.outcome("rows.tar --damage bit:at=0,bit=0 -- tar -tf {}"), "refusal");
    assert_eq!(sandbox.outcome("rows.tar --damage bit:at=0,bit=0 --reseal -- tar -tf {}"), "accepted");
    sandbox.audit("rows.tar --every byte --regions mode --reseal -- tar -tf {}");
    assert_eq!(sandbox.rows("ev").iter().filter(|row| row["lane"] == "resealed").count(), 8);
    sandbox.audit("rows.tar --damage truncate --reseal -- tar -tf {}").exits(4).says("no repair");
    sandbox.audit("rows.txt --reseal -- cat {}").exits(4).says("leave out --reseal");
}
