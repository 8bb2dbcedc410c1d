//! `scathe durability` on scathe itself: it is killed before each call, its calls fail, and the power is cut.

use crate::harness::Sandbox;
use crate::{sandbox, sh};

const SCATHE: &str = env!("CARGO_BIN_EXE_scathe");

/// Requires a PASS, in which the reader has seen both the old and the new content.
/// Every kill is tried. Failing calls and power cuts are sampled where there are many.
#[track_caller]
fn survives(sandbox: &Sandbox, reader: &str, writer: &str) {
    sandbox.write("read.sh", format!("set -e; cd \"$1\"; scathe='{SCATHE}'\n{reader}"));
    sandbox.write("write.sh", format!("work=$1; exec '{SCATHE}' {writer}"));
    let flags = "--read 'sh read.sh {}' --json";
    for (faults, cases) in [("kill", 1000), ("io,power", 120)] {
        let choice = format!("--faults {faults} --cases {cases} --out {faults}");
        let ran = sandbox.scathe(&format!("durability work {choice} {flags} -- sh write.sh {{}}"));
        assert_eq!(
            ran.code,
            Some(0),
            "{}\n{}",
            ran.stderr,
            sandbox.scathe(&format!("report {faults}")).stdout
        );
        let counts = &ran.json()["counts"];
        assert!(counts["old"] != 0 && counts["new"] != 0, "{faults}: {counts}");
    }
}

#[test]
fn a_baseline_is_the_old_or_the_new_one_and_keeps_the_users_files() {
    let sandbox = sandbox();
    sandbox.write("work/new", "other words\n");
    let mine = "bl/README bl/inputs/mine bl/cases/mine";
    // The old one has files that the new one lacks.
    sh(
        &sandbox,
        &format!(
            "job audit word --damage bit --keep all --out work/bl -- cat {{}}; cd work; echo mine | tee {mine}"
        ),
    );
    let reader = format!("$scathe report bl --format json; cat {mine}; find bl/* -type f | sort");
    survives(
        &sandbox,
        &reader,
        "audit $work/new --damage bit -j1 --baseline $work/bl --update-baseline -- cat {}",
    );
}

#[test]
fn a_report_is_the_old_or_the_new_one() {
    let sandbox = sandbox();
    sh(&sandbox, "job audit word --cases 2 --out work/e -- cat {}; scathe report work/e --out work/r");
    survives(&sandbox, "cat r", "report $work/e --format json --out $work/r");
}

#[test]
fn an_export_is_whole_or_absent_and_the_next_one_clears_up() {
    for prepare in [":", "mkdir work/found"] {
        let sandbox = sandbox();
        sh(&sandbox, &format!("job audit word --damage bit --out work/e -- cat {{}}; {prepare}"));
        // The next export says whether the first counted, and must leave the same files either way.
        let reader = "$scathe export e --out found && echo was absent
                      test -z \"$(find . -name '.scathe*')\"
                      cd found; cat findings.csv expected-output original/word cases/*/word";
        survives(&sandbox, reader, "export $work/e --out $work/found");
    }
}

#[test]
fn a_recipe_is_the_old_or_the_new_one() {
    let sandbox = sandbox();
    sandbox.write("work/r.yaml", "targets:   [{id: a,   format: txt, size: 9}]\n");
    survives(&sandbox, "cat r.yaml", "recipe fmt -w $work/r.yaml");
}
