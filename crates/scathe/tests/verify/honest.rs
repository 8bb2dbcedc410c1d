//! Honest evidence verifies. Since `audit` ends by verifying, each run here compares two implementations.

use std::fs;

use serde_json::json;

use crate::forgery::Forgery;
use crate::genuine::{BLIND, DECODED, DRAWN, PROTOCOL, RULED, audit, audit_in, inputs};

#[test]
fn a_faithful_fail_verifies_and_says_what_was_checked_and_trusted() {
    let protocol = Forgery::of(&PROTOCOL);
    assert_eq!(protocol.summary["integrity"], json!({"on": "PASS", "off": "FAIL"}));
    let said = protocol.verify().exits(0).prints("100 mutations, derived again").prints("200 observations");
    let said =
        said.prints("100 damaged files").prints("200 stored outputs").prints("the reader ran as recorded");
    let said = said.prints(&format!("{} controls against", protocol.controls.len()));
    for trusted in ["not stored", "pattern of refusal", "choice of cases"] {
        assert!(!said.stdout.contains(trusted), "{said:?}");
    }

    let said = Forgery::of(&DRAWN)
        .verify()
        .exits(0)
        .prints("40 cases")
        .prints("outputs that were not stored")
        .prints("choice of cases");
    assert!(!said.stdout.contains("undamaged file is right"), "{said:?}");
    Forgery::of(&DECODED).verify().exits(0).prints("pattern of refusal").prints("undamaged file is right");
}

#[test]
fn every_audit_takes_the_region_map_on_trust() {
    for genuine in [&PROTOCOL, &DRAWN, &RULED, &BLIND] {
        let said = Forgery::of(genuine).verify().exits(0);
        let (_, trusted) = said.stdout.split_once("Taken on trust:").unwrap();
        assert!(trusted.contains("the region map"), "{said:?}");
    }
}

#[test]
fn verifying_runs_nothing_and_needs_nothing_outside_the_folder() {
    let sandbox = inputs();
    sandbox.sh("printf '#!/bin/sh\\ncat \"$1\"' > reader; chmod +x reader");
    let evidence = Forgery::of(&audit_in(&sandbox, "tiny --every cut -- ./reader {}"));
    fs::remove_file(sandbox.path("reader")).unwrap();
    evidence.verify().exits(0).prints("12 cases");
}

#[test]
fn both_sides_agree_on_every_damage_and_rule() {
    for (plan, cases) in [
        ("data --cases 150 --donor donor", "150 cases"),
        ("tiny --every bit", "96 cases"),
        (
            "data --damage append-junk:bytes=65535 --damage swap --damage zero-head --damage truncate",
            "1 case",
        ),
    ] {
        Forgery::of(&audit(&format!("--keep all {plan} -- cat {{}}"))).verify().exits(0).prints(cases);
    }
}

#[test]
fn both_sides_agree_on_the_protocol_with_a_donor_far_larger_than_the_target() {
    let sandbox = inputs();
    sandbox.write("donor", b"0123456".repeat(300_000));
    let evidence =
        Forgery::of(&audit_in(&sandbox, "tiny --protocol axis5 --donor donor --truth tiny -- cat {}"));
    assert_eq!(evidence.summary["conforming"], false, "a truth does not make a command a native reader");
    evidence.verify().exits(0).prints("100 mutations, derived again");
}

#[test]
fn both_sides_agree_on_a_difference_far_into_a_kept_output() {
    let sandbox = inputs();
    sandbox.write("long", b"0123456".repeat(30_000));
    // Its excerpt lies on both sides of 128 KiB.
    let mut evidence =
        Forgery::of(&audit_in(&sandbox, "long --keep all --damage bit:at=131071,bit=0 -- cat {}"));
    assert_eq!(evidence.row("silent_error")["difference"]["at"], 131_071);
    evidence.verify().exits(0);
}

#[test]
fn both_sides_agree_on_hangs_crashes_and_shared_blobs() {
    let reader =
        r#"sh -c 'case $(wc -c <$0) in 1) sleep 60;; 2) kill -SEGV $$;; esac; cat $0; cat $0 >&2' {}"#;
    let mut evidence = Forgery::of(&audit(&format!("tiny --every cut --timeout 3 -- {reader}")));
    assert_eq!(evidence.row("crash")["id"], "truncate-2");
    assert_eq!(evidence.rows[1]["outcome"], "hang");
    evidence.verify().exits(0);
}

#[test]
fn both_sides_count_acceptances_for_a_checker_that_refuses_every_case() {
    let evidence = Forgery::of(&audit("tiny --every cut -- sh -c 'test $(wc -c <$0) = 12' {}"));
    assert_eq!(evidence.summary["counts"]["off"]["accepted"], 0);
    assert_eq!(evidence.summary["integrity"]["off"], "PASS");
}

#[test]
fn both_sides_agree_on_which_outputs_say_nothing() {
    let sandbox = inputs();
    sandbox.write("ok", "ok");
    // The file has 969 bytes of data after its header, so an output of 243 could hold it.
    for (options, output, blind) in [
        ("", "$0: OK", true),
        ("", "OK $((6 + 6))", true),
        ("", "$(cksum < $0)", false),
        ("", &"f".repeat(31), true),
        ("", &"f".repeat(32), false),
        ("", &"x".repeat(242), true),
        ("", &"x".repeat(243), false),
        ("", &" ".repeat(243), true),
        ("--truth ok", "ok", false),
        ("--partial-output", "ok", false),
        ("--partial-output", "", true),
    ] {
        let reader = format!(r#"sh -c 'grep -aq 1100 $0 && printf "{output}"' {{}}"#);
        let evidence = Forgery::of(&audit_in(
            &sandbox,
            &format!("data --damage bit:at=900,bit=0 {options} -- {reader}"),
        ));
        assert_eq!(evidence.summary["blind"], blind, "{output:?}");
        evidence.verify().exits(0);
    }
}
