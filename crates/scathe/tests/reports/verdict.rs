//! The headline, the exit code and the JSON say the same, however the run was finished.

use serde_json::Value;

use crate::harness::{Ran, Sandbox};
use crate::{audit_word, with_notes, with_word};

const PANIC: &str = "echo \"thread 'main' panicked at src/main.rs:2:5:\" >&2; exit 101";
const SANITIZER: &str = "echo '==7==ERROR: AddressSanitizer: heap-buffer-overflow' >&2; exit 1";
const BEHIND_A_SHELL: &str = "sh -c 'kill -SEGV $$'; exit $?";
const HIDDEN_BY_A_SHELL: &str = "sh -c 'kill -ABRT $$' || exit 1";

fn summary(sandbox: &Sandbox, folder: &str) -> Value {
    sandbox.scathe(&format!("report {folder} --format json")).exits(0).json()
}

#[test]
fn a_reader_that_dies_in_any_way_fails_and_its_integrity_still_passes() {
    let sandbox = with_word();
    for (folder, script, words) in [
        ("crash", "kill -SEGV $$", "crashed on 8"),
        ("panic", PANIC, "panicked or tripped a sanitizer on 8"),
        ("sanitizer", SANITIZER, "panicked or tripped a sanitizer on 8"),
        ("shell", BEHIND_A_SHELL, "crashed behind a shell on 8"),
        ("hidden", HIDDEN_BY_A_SHELL, "crashed behind a shell on 8"),
        ("silent", "exec 2>&-; sh -c 'kill -SEGV $$'; exit $?", "crashed behind a shell on 8"),
        ("merged", "exec 2>&1; printf cut; sh -c 'kill -SEGV $$'; exit 1", "crashed behind a shell on 8"),
        ("negative", "exec 2>&-; sh -c 'kill -SEGV $$'; exit 245", "crashed behind a shell on 8"),
        (
            "on-stdout",
            "echo '==7==ERROR: AddressSanitizer: SEGV'; echo bad >&2; exit 1",
            "tripped a sanitizer on 8",
        ),
    ] {
        audit_word(&sandbox, &format!("--out {folder}"), script).exits(10).leads_with("FAIL").prints(words);
        let summary = summary(&sandbox, folder);
        assert_eq!([&summary["verdict"], &summary["integrity"]["off"]], ["FAIL", "PASS"], "{folder}");
    }
}

#[test]
fn a_refusal_that_quotes_such_words_passes() {
    let script = "echo 'bad line: the crowd panicked at the Segmentation fault' >&2; exit 1";
    assert_eq!(audit_word(&with_word(), "--json", script).exits(0).json()["verdict"], "PASS");
}

#[test]
fn an_exit_code_that_only_looks_like_a_crash_passes() {
    for script in ["exit 134", "exit 245", "echo Aborted >&2; exit 1", "echo 'bad checksum' >&2; exit 101"] {
        audit_word(&with_word(), "", script).exits(0);
    }
}

#[test]
fn a_writer_may_abort_after_a_failed_call_and_may_not_crash() {
    let sandbox = Sandbox::new();
    sandbox.write("folder/f", "old\n");
    let run = |options: &str, signal: &str| {
        let writer = format!("echo new > {{}}/t && mv {{}}/t {{}}/f || kill -{signal} $$");
        sandbox.scathe(&format!("durability folder {options} -- sh -c '{writer}'"))
    };
    run("--faults io", "ABRT").exits(0);
    run("--faults io", "SEGV").exits(10).leads_with("FAIL").prints("the writer crashes (killed by SIGSEGV)");
    for (signal, exit) in [("ABRT", 0), ("SEGV", 10)] {
        let script = format!("echo new > $1/t && mv $1/t $1/f && exit; sh -c 'kill -{signal} $$'; exit 1");
        sandbox.write("wrapper.sh", script);
        sandbox.scathe("durability folder --faults io -- sh wrapper.sh {}").exits(exit);
    }
    sandbox.write("read.sh", "cat $1/f; [ ! -e $1/t ] || echo 'read.c:7:1: runtime error: overflow' >&2");
    run("--faults kill --read 'sh read.sh {}'", "ABRT").exits(10).prints("trips a sanitizer");
}

#[test]
fn only_fail_on_relaxes_a_finding() {
    let sandbox = with_word();
    audit_word(&sandbox, "--fail-on silent_error,crash", PANIC).exits(0).leads_with("PASS");
    audit_word(&sandbox, "--fail-on silent_error,crash", BEHIND_A_SHELL).exits(10).leads_with("FAIL");
    // Wrong data is never a PASS, whatever the exit code is told to be.
    audit_word(&sandbox, "--fail-on crash", "echo wrong")
        .exits(0)
        .leads_with("FAIL")
        .prints("exit code is 0");
}

#[test]
fn a_crash_beside_unjudged_cases_fails_and_still_names_what_was_unjudged() {
    let script = "head -c 1 \"$1\" | grep -q a && exec no-such-program; kill -SEGV $$";
    audit_word(&with_word(), "", script)
        .exits(10)
        .prints("FAIL The reader crashed on 1")
        .prints("no answer of its own");
}

#[test]
fn a_validator_that_dies_has_not_refused() {
    let sandbox = Sandbox::new();
    sandbox.scathe("generate --format png --size 2kb --damage zero-head --out files").exits(0);
    let check = |refusal: &str| -> Ran {
        let script = format!("head -c 4 \"$1\" | grep -q PNG && exit; {refusal}");
        sandbox.scathe_args(["check", "files/manifest.json", "--json", "--", "sh", "-c", &script, "sh", "{}"])
    };
    assert_eq!(check("exit 1").exits(0).json()["verdict"], "PASS");
    for death in [PANIC, SANITIZER, BEHIND_A_SHELL] {
        let summary = check(death).exits(10).json();
        assert!(summary["verdict"] == "FAIL" && summary["counts"]["crash"] == 1, "{summary}");
    }
}

#[test]
fn evaluate_and_merge_exit_as_the_job_would() {
    let sandbox = with_notes();
    sandbox.sh("mkdir folder; cp notes.txt folder");
    sandbox.write("responses.jsonl", r#"{"name": "Ada"}"#);
    sandbox.scathe("generate --format png --size 2kb --damage zero-head --out files").exits(0);
    for (folder, job, program, exit) in [
        ("sound", "audit notes.gz --cases 10 --kinds bit", "gzip -dc {}", 0),
        ("audit", "audit notes.txt --cases 10", "cat {}", 10),
        ("durability", "durability folder", "sh -c 'echo new > {}/notes.txt'", 10),
        ("check", "check files/manifest.json", "true", 10),
        ("mutate", "mutate responses.jsonl", "true", 10),
    ] {
        sandbox.scathe(&format!("prepare {job} --out {folder} -- {program}")).exits(0);
        sandbox.scathe(&format!("evaluate {folder} --shard 1/2")).exits(0);
        let verdict = if exit == 0 { "PASS" } else { "FAIL" };
        assert_eq!(
            sandbox.scathe(&format!("evaluate {folder} --json")).exits(exit).json()["verdict"],
            verdict
        );
        sandbox.scathe(&format!("merge {folder}")).exits(exit);
        sandbox.scathe(&format!("merge {folder} --baseline {folder}")).exits(0);
    }
}

#[test]
fn under_the_protocol_only_a_silent_error_fails_and_evaluate_takes_that_for_a_result() {
    let sandbox = with_notes();
    let audit = "audit notes.gz --protocol axis5 --donor notes.tar";
    sandbox.scathe(&format!("prepare {audit} --out lax -- sh -c 'gzip -dc {{}}; true'")).exits(0);
    assert_eq!(sandbox.scathe("evaluate lax --json").exits(0).json()["verdict"], "FAIL");

    let crashes = sandbox.scathe(&format!("{audit} --json -- sh -c 'gzip -dc {{}} || kill -SEGV $$'"));
    let summary = crashes.exits(0).json();
    assert!(summary["verdict"] == "PASS" && summary["counts"]["off"]["crash"] != 0, "{summary}");
}

#[test]
fn a_set_with_a_failed_control_never_passes() {
    let sandbox = with_notes();
    let sound = "gzip: notes.gz --cases 10 --kinds bit -- gzip -dc {}\n";
    sandbox.write("sound.txt", sound);
    sandbox.scathe("compare --run sound.txt").exits(0).leads_with("PASS");

    sandbox.write("list.txt", format!("{sound}xz: notes.gz -- xz -dc {{}}\n"));
    let words = "UNKNOWN 1 of 2 runs could not be measured: xz. 1 passed: gzip.";
    sandbox.scathe("compare --run list.txt --evidence all").exits(11).prints(words);
    sandbox.scathe("evaluate all").exits(11).prints(words);
    sandbox.scathe("compare all").prints(words);
    assert_eq!(summary(&sandbox, "all")["verdict"], "UNKNOWN");
    sandbox.scathe("report all --format junit").prints(r#"<error type="UNKNOWN""#);
}

#[test]
fn a_set_that_was_cut_short_has_no_verdict_until_all_of_it_has_run() {
    let sandbox = with_notes();
    let list =
        "first: notes.gz --cases 10 --kinds bit -- gzip -dc {}\nsecond: notes.txt --cases 10 -- cat {}\n";
    sandbox.write("list.txt", list);
    sandbox.scathe("compare --run list.txt --evidence all").exits(0);
    sandbox.sh("cd all/second; rm -r seal.json summary.json controls.jsonl shards");
    sandbox.scathe("report all").exits(8).says("run `scathe evaluate all`");
    sandbox.scathe("evaluate all").exits(0).prints("FAIL 1 of 2 runs");

    sandbox.sh("rm -r all/second");
    for command in ["report all", "compare all", "evaluate all"] {
        sandbox.scathe(command).exits(8).says("has no audit `second`");
    }
}
