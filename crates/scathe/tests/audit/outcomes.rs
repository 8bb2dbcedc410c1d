//! Each outcome from a real process, and what an audit does with it.

use serde_json::json;

use crate::harness::{Sandbox, repository};
use crate::{IN_DATA, IN_MTIME, sandbox};

#[test]
fn each_of_the_six_outcomes_comes_from_a_real_process() {
    let sandbox = sandbox();
    assert_eq!(sandbox.outcome(&format!("rows.gz {IN_DATA} --guard on -- gzip -dc {{}}")), "detected");
    assert_eq!(sandbox.outcome(&format!("rows.gz {IN_DATA} -- gzip -dc {{}}")), "refusal");
    assert_eq!(sandbox.outcome(&format!("rows.gz {IN_MTIME} -- gzip -dc {{}}")), "harmless");
    assert_eq!(sandbox.outcome("rows.txt --damage bit -- cat {}"), "silent_error");
    sandbox.stand_in("kill -SEGV $$");
    assert_eq!(sandbox.outcome("rows.txt --damage bit -- ./stand-in {}"), "crash");
    sandbox.stand_in("sleep 600");
    assert_eq!(sandbox.outcome("rows.txt --damage bit --timeout 2 -- ./stand-in {}"), "hang");
}

#[test]
fn the_json_summary_is_the_contract() {
    let sandbox = sandbox();
    let summary = sandbox.audit("rows.txt --cases 30 --guard both --json -- cat {}").exits(10).json();
    let counts = |detected, silent| json!({"detected": detected, "hang": 0, "crash": 0, "refusal": 0, "silent_error": silent, "harmless": 0});
    assert_eq!(summary["counts"], json!({"on": counts(30, 0), "off": counts(0, 30)}));
    assert_eq!(summary["integrity"], json!({"on": "PASS", "off": "FAIL"}));
    assert_eq!(summary["verdict"], "FAIL");
    assert_eq!(summary["cases"], 30);
    assert_eq!(summary["plan_sha256"], sandbox.sh("sha256sum ev/plan.json").stdout[..64]);

    assert_eq!(sandbox.scathe("evaluate ev --json").exits(10).json(), summary);
    sandbox
        .scathe(&format!("verify ev --plan-sha256 {}", summary["plan_sha256"]))
        .exits(0)
        .prints("Taken on trust");
    sandbox.scathe("verify ev").exits(2).says("--plan-sha256");
}

#[test]
fn fail_on_chooses_the_findings_and_not_the_verdict() {
    let sandbox = sandbox();
    let summary = sandbox.audit("rows.txt --damage bit --fail-on crash --json -- cat {}").exits(0).json();
    assert_eq!(summary["integrity"]["off"], "FAIL");
    sandbox.audit(&format!("rows.gz {IN_DATA} --fail-on Refusal -- gzip -dc {{}}")).exits(10);
}

#[test]
fn the_file_can_arrive_on_stdin_and_the_output_can_be_a_file_or_a_folder() {
    let sandbox = sandbox();
    sandbox.sh("tar -cf rows.tar rows.txt");
    assert_eq!(sandbox.outcome(&format!("rows.gz {IN_MTIME} -- gzip -dc")), "harmless");
    assert_eq!(sandbox.outcome("rows.txt --damage bit -- cp {} {out}.txt"), "silent_error");
    assert_eq!(sandbox.outcome("rows.tar --damage bit:at=600 -- tar -xf {} -C {out}/"), "silent_error");
    assert_eq!(sandbox.outcome("rows.tar --damage bit:at=10000 -- tar -xf {} -C {out}/"), "harmless");
}

#[test]
fn a_truth_is_checked_by_the_control() {
    let sandbox = sandbox();
    assert_eq!(sandbox.outcome(&format!("rows.gz {IN_MTIME} --truth rows.txt -- gzip -dc {{}}")), "harmless");
    sandbox.sh("sed s/^17$/seventeen/ rows.txt > other.txt");
    sandbox
        .audit("rows.gz --truth other.txt -- gzip -dc {}")
        .exits(11)
        .says("Line 17 differs")
        .says("expected: seventeen");
}

#[test]
fn a_sidecar_lies_beside_each_case_and_can_be_aimed_at() {
    let sandbox = sandbox();
    sandbox.sh("mkdir sums; md5sum rows.txt > sums/rows.md5");
    // It destroys the sidecar, which every later case must get again.
    let reader = "sh -c 'md5sum --quiet -c rows.md5 && cat {}; code=$?; echo > rows.md5; exit $code'";
    let summary = sandbox
        .audit(&format!("rows.txt --cases 20 --sidecar sums/rows.md5 --json -- {reader}"))
        .exits(0)
        .json();
    assert_eq!(summary["counts"]["off"]["refusal"], 20);
    assert_eq!(
        sandbox.outcome(&format!("rows.txt --aim sums/rows.md5 --damage fill:at=0,value=48 -- {reader}")),
        "refusal"
    );
    assert_eq!(sandbox.outcome("rows.txt --aim sums/rows.md5 --damage bit -- cat {}"), "accepted");
}

#[test]
fn replay_rebuilds_the_file_and_shows_whether_a_fix_works() {
    let sandbox = sandbox();
    sandbox.script("reader", "gzip -dc \"$1\" || true");
    sandbox
        .audit(&format!("rows.gz {IN_DATA} -- ./reader {{}}"))
        .exits(10)
        .prints("scathe replay ev byte-00");
    sandbox.scathe("replay ev byte-00 --out case.gz").exits(0).prints("silent_error").says("reader: ");
    let mut expected = sandbox.read("rows.gz");
    expected[500] ^= 1;
    assert_eq!(sandbox.read("case.gz"), expected);
    assert_eq!(sandbox.rows("ev")[0]["sha256"], sandbox.sh("sha256sum case.gz").stdout[..64]);

    sandbox.script("reader", "gzip -dc \"$1\"");
    sandbox.scathe("replay ev byte-00").exits(0).prints("refusal").says("since the plan was frozen");
    sandbox.scathe("replay ev byte-00 --out case.gz").exits(2).says("exists");
    sandbox.scathe("replay ev byte-01").exits(2).says("no case `byte-01`");
}

#[test]
fn gzip_protects_a_real_genome() {
    let sandbox = Sandbox::new();
    let genome = "/usr/share/doc/ragout/examples/H.Pylori/references/G27.fasta.gz";
    let summary = sandbox.audit(&format!("{genome} --cases 200 --json -- gzip -dc {{}}")).exits(0).json();
    let counts = &summary["counts"]["off"];
    assert_eq!(summary["integrity"]["off"], "PASS");
    assert_eq!(counts["refusal"].as_u64().unwrap() + counts["harmless"].as_u64().unwrap(), 200);
    assert!(counts["harmless"].as_u64() > Some(0), "flips in the time stamp are harmless");
    assert!(sandbox.read("ev/baseline").len() > 1_600_000);
}

#[test]
fn the_example_has_a_real_finding_in_a_new_default_folder() {
    let sandbox = Sandbox::new();
    let example = repository().join("examples/ledger.tar");
    for folder in ["scathe.out/audit-1", "scathe.out/audit-2"] {
        let ran = sandbox.scathe(&format!("audit '{}' --cases 100 -- tar -xOf {{}}", example.display()));
        ran.exits(10).prints("unprotected file data").prints(&format!("scathe replay {folder} "));
    }
}

#[test]
fn a_terminal_gets_a_progress_bar() {
    let sandbox = sandbox();
    let audit = format!("{} audit rows.gz --cases 50 -- gzip -dc {{}}", env!("CARGO_BIN_EXE_scathe"));
    sandbox.sh(&format!("TERM=xterm script -qec '{audit}' /dev/null")).prints("/50 cases");
    assert!(!sandbox.sh(&format!("{audit} 2>&1")).stdout.contains("/50 cases"));
}
