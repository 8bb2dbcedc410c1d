//! `diff` and `--baseline`. Above all, no new finding may pass as known.

use serde_json::{Value, json};

use crate::harness::Sandbox;
use crate::{audit_word, with_notes, with_word};

pub fn totals(sandbox: &Sandbox, folders: &str) -> Value {
    let report = sandbox.scathe(&format!("diff {folders} --json")).json();
    json!(["new_findings", "known_findings", "fixed", "only_old", "only_new"].map(|name| &report[name]))
}

#[test]
fn changed_outcomes_are_listed_and_a_new_finding_or_another_clean_output_fails() {
    let sandbox = with_word();
    sandbox.scathe("audit word --every byte --out two --partial-output -- head -c 2 {}").exits(10);
    sandbox.scathe("audit word --every byte --out three --partial-output -- head -c 3 {}").exits(10);
    let worse = sandbox
        .scathe("diff two three")
        .exits(10)
        .prints("1 new finding: harmless -> silent_error byte-2 byte:at=2,mask=255")
        .prints("was head -c 2 {} and is now head -c 3 {}");
    sandbox.scathe(worse.offered("replay")).prints("silent_error");
    let better = sandbox.scathe("diff three two").exits(10).prints("The clean output changed.");
    better.prints("silent_error -> harmless").prints("No other new findings, 2 known, 1 fixed");
    sandbox.scathe("diff two two").exits(0).prints("0 of 8 matched outcomes changed").omits("note:");
    assert_eq!(
        sandbox.scathe("diff two three --json").exits(10).json()["changes"],
        json!([{"id": "byte-2", "case": "byte:at=2,mask=255", "old": "harmless", "new": "silent_error", "new_finding": true}])
    );
}

#[test]
fn cases_are_matched_by_damage_and_guard_and_not_by_id() {
    let sandbox = with_word();
    sandbox.scathe("audit word --every bit --out all -- cat {}").exits(10);
    sandbox.scathe("audit word --damage bit:at=5,bit=2 --out one -- cat {}").exits(10);
    sandbox.scathe("audit word --damage bit:at=6,bit=2 --out other -- cat {}").exits(10);
    sandbox.scathe("audit word --damage bit:at=5,bit=2 --guard on --out guarded -- cat {}").exits(0);
    assert_eq!(totals(&sandbox, "all one"), json!([0, 1, 0, 63, 0]));
    assert_eq!(totals(&sandbox, "one all"), json!([63, 1, 0, 0, 63]));
    assert_eq!(totals(&sandbox, "one guarded"), json!([0, 0, 0, 1, 1]));
    sandbox.scathe("diff one other").exits(10).prints("The plans differ").prints("not in the older run");
}

#[test]
fn the_same_damage_to_another_file_or_from_another_donor_is_not_known() {
    let sandbox = with_notes();
    sandbox.sh("seq 9000 > a; seq 2 9001 > b; seq 7 9900 > c");
    for (name, file, donor, damage) in [
        ("flip", "a", "b", "bit:at=1,bit=0"),
        ("flip-other-file", "c", "b", "bit:at=1,bit=0"),
        ("flip-other-donor", "a", "c", "bit:at=1,bit=0"),
        ("block", "a", "b", "substitute"),
        ("block-other-donor", "a", "c", "substitute"),
    ] {
        sandbox
            .scathe(&format!("audit {file} --donor {donor} --damage {damage} --out {name} -- cat {{}}"))
            .exits(10);
    }
    sandbox.scathe("diff flip flip-other-file").exits(10).prints("differ in the audited file");
    sandbox.scathe("diff block block-other-donor").exits(10).prints("differ in the donor");
    sandbox.scathe("diff flip flip-other-donor").exits(0);
}

#[test]
fn a_finding_is_new_if_its_outcome_changed_or_was_not_a_finding_before() {
    let sandbox = with_word();
    audit_word(&sandbox, "--out silent", "echo wrong").exits(10);
    audit_word(&sandbox, "--out crash", "kill -SEGV $$").exits(10);
    audit_word(&sandbox, "--out lenient --fail-on hang", "kill -SEGV $$").exits(0);
    sandbox.scathe("diff silent crash").exits(10).prints("8 new findings: silent_error -> crash");
    sandbox.scathe("diff lenient crash").exits(10).prints("not counted as a finding");
}

#[test]
fn a_baseline_lets_known_findings_through_and_no_others() {
    let sandbox = with_word();
    sandbox.scathe("audit word --every byte --out known --partial-output -- head -c 2 {}").exits(10);
    let audit = |rest: &str| sandbox.scathe(&format!("audit word --every byte --baseline known {rest}"));
    audit("--partial-output -- head -c 2 {}").exits(0).prints("FAIL").prints("No new findings, 2 known");
    audit("--partial-output -- head -c 3 {}").exits(10).prints("1 new finding: harmless -> silent_error");
    assert_eq!(audit("--json --partial-output -- head -c 2 {}").exits(0).json()["integrity"]["off"], "FAIL");
    audit("--json --partial-output -- head -c 3 {}").exits(10).says("1 new finding").json();
    audit("-- true").exits(10).prints("The clean output changed").prints("0 fixed");
}

#[test]
fn a_bad_baseline_is_refused_before_anything_runs() {
    let sandbox = with_word();
    sandbox.scathe("audit word --every byte --out edited -- cat {}").exits(10);
    sandbox.scathe("prepare audit word --every byte --out unfinished -- cat {}").exits(0);
    sandbox.sh("mkdir empty; echo >> edited/summary.json");
    for (baseline, why) in [
        ("absent", "check the path"),
        ("empty", "no plan.json"),
        ("unfinished", "unfinished"),
        ("edited", "seal"),
    ] {
        let ran = sandbox.scathe(&format!("audit word --baseline {baseline} --out e -- cat {{}}")).says(why);
        assert!(matches!(ran.code, Some(2..=8)) && !sandbox.path("e").exists(), "{ran:?}");
    }
}
