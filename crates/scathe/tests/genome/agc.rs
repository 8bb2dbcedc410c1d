//! The loader of libagc, against a stand-in written in C.

use crate::harness::Sandbox;
use crate::samples::{assembly, cohort, plan, rows, text, truth, verify};

const AUDIT: &str = "audit cohort.txt --reader agc --libagc libagc.so --fasta a.fa b.fa";

/// The cohort in the stand-in's format as `cohort.txt`, with b before a, and the stand-in as `libagc.so`.
fn stand_in(flags: &str) -> Sandbox {
    let sandbox = cohort(100);
    let lines = |(sample, seed)| {
        assembly(seed, 100).into_iter().map(move |(name, bases)| format!("{sample} {name} {bases}\n"))
    };
    sandbox.write("cohort.txt", [("b", 2), ("a", 1)].into_iter().flat_map(lines).collect::<String>());
    sandbox.write("stand_in.c", include_str!("stand_in_libagc.c"));
    sandbox.sh(&format!("cc -shared -fPIC {flags} stand_in.c -o libagc.so"));
    sandbox
}

#[test]
fn the_librarys_answers_are_told_apart() {
    let sandbox = stand_in("");
    for (damage, outcome, exit) in [
        ("append-junk:bytes=64", "harmless", 0),
        ("bit:at=0,bit=2", "refusal", 0),
        ("bit:at=9,bit=1", "silent_error", 10),
        ("bit:at=9,bit=5", "crash", 10),
    ] {
        let summary =
            sandbox.scathe(&format!("{AUDIT} --damage {damage} --out {outcome} --json")).exits(exit).json();
        assert_eq!(rows(&sandbox, outcome)[0]["outcome"], outcome);
        verify(&sandbox, outcome, &summary).exits(0);
    }
    assert_eq!(text(&sandbox, "crash/inputs/truth"), truth(&assembly(1, 100)) + &truth(&assembly(2, 100)));
    let locked = &plan(&sandbox, "crash")["spec"]["reader"]["files"][0]["content"]["sha256"];
    sandbox.sh("sha256sum libagc.so").prints(locked.as_str().unwrap());
}

#[test]
fn renamed_fasta_files_are_matched_by_their_order() {
    let sandbox = stand_in("");
    sandbox.sh("mv a.fa second.fa; mv b.fa first.fa");
    let audit = "audit cohort.txt --reader agc --libagc libagc.so --damage bit:at=0,bit=2 --fasta";
    sandbox.scathe(&format!("{audit} first.fa second.fa")).exits(0);
    sandbox.scathe(&format!("{audit} second.fa first.fa")).exits(11);
}

#[test]
fn a_worker_that_says_it_could_not_start_is_never_a_refusal() {
    let case = format!("{AUDIT} --damage bit:at=9,bit=5");
    stand_in("-DQUIT=125").scathe(&case).exits(2).says("cannot start");
    let summary = stand_in("-DQUIT=124").scathe(&format!("{case} --json")).exits(0).json();
    assert_eq!(summary["counts"]["off"]["refusal"], 1);
}

#[test]
fn genome_measures_agc_when_it_is_given_the_library() {
    let sandbox = stand_in("");
    sandbox.sh(r#"cc -shared -fPIC -DSOURCE="\"$PWD/cohort.txt\"" stand_in.c -o libagc.so"#);
    let report = sandbox.scathe("genome a.fa b.fa --readers agc --libagc libagc.so --json").exits(0).json();
    assert_eq!(report["readers"][0]["reader"], "agc");
    assert_eq!(report["readers"][0]["counts"]["on"]["detected"], 100);
    assert_eq!(report["not_measured"], serde_json::json!([]));
}

#[test]
fn a_library_that_gives_other_bases_fails_its_control_and_leaves_no_evidence() {
    let sandbox = stand_in("");
    sandbox.sh(r#"sed -i s/NNNNR/NNNNN/ cohort.txt; cc -shared -fPIC -DSOURCE="\"$PWD/cohort.txt\"" stand_in.c -o libagc.so"#);
    let ran = sandbox.scathe("genome a.fa b.fa --readers agc --libagc libagc.so --out run").exits(11);
    ran.says("position 305 of contig plasmid of sample a, the FASTA has 'R'")
        .prints("agc is not measured: the control failed");
    assert!(!sandbox.path("run/agc").exists());
}

#[test]
fn a_missing_or_wrong_library_is_named() {
    let sandbox = stand_in("-Dagc_get_ctg_seq=another_name");
    sandbox.scathe(AUDIT).exits(2).says("libagc.so has no function agc_get_ctg_seq");
    sandbox.scathe("audit cohort.txt --reader agc --fasta a.fa").exits(2).says("--libagc PATH");
    sandbox.scathe("genome a.fa b.fa --libagc absent.so").exits(2).says("cannot load absent.so");
}
