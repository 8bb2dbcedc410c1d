//! What a busy or ruthless machine does to a reader is not the reader's answer.

use std::process::{Child, Stdio};

use super::SCATHE;
use crate::harness::Sandbox;
use crate::{eventually, sandbox};

/// Ends a process of the test's own, however the test ends.
struct Owned(Child);

impl Drop for Owned {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

fn first_outcome(sandbox: &Sandbox) -> String {
    sandbox.rows("ev")[0]["outcome"].as_str().unwrap().into()
}

#[test]
fn waiting_for_a_core_is_no_hang_and_an_endless_loop_or_a_sleep_still_is() {
    let sandbox = sandbox();
    sandbox.write(
        "slow.c",
        r#"
        #include <stdio.h>
        #include <time.h>
        #include <unistd.h>
        int main(int count, char **words) {
            int len = 0;
            for (FILE *file = fopen(words[1], "r"); getc(file) != EOF;) len++;
            while (len == 1 && clock() < CLOCKS_PER_SEC / 10) {}
            while (len == 2) {}
            if (len == 3) pause();
            printf("%d\n", len);
        }"#,
    );
    sandbox.sh("gcc slow.c -o slow");
    let core = sandbox.sh("taskset -pc $$ | sed 's/.*[ ,-]//'").stdout.trim().to_owned();
    // Each in a session of its own, since the kernel may share a core out by session.
    let spin = ["taskset", "-c", &core, "sh", "-c", "while :; do :; done"];
    let _load: Vec<_> =
        (0..3).map(|_| Owned(sandbox.command("setsid").args(spin).spawn().unwrap())).collect();
    for (keep, outcome) in [(1, "silent_error"), (2, "hang"), (3, "hang")] {
        let audit = format!("audit rows.txt --damage truncate:keep={keep} --timeout 0.25 -j1 --out ev");
        sandbox.sh(&format!("rm -rf ev; {} {audit} -- taskset -c {core} ./slow {{}} || :", SCATHE));
        assert_eq!(first_outcome(&sandbox), outcome);
    }
}

#[test]
fn a_reader_that_is_killed_from_outside_has_no_answer() {
    let sandbox = sandbox();
    let pid = sandbox.path("pid").display().to_string();
    let waits = format!("sh -c 'echo $$ > {pid}.new; mv {pid}.new {pid}; exec sleep 600'");
    for (signal, script) in [
        ("KILL", format!("exec {waits}")),
        ("TERM", format!("exec {waits}")),
        ("KILL", format!("{waits} || exit 1")),
    ] {
        sandbox.stand_in(&script);
        sandbox.sh("rm -rf ev");
        let audit = "audit rows.txt --damage bit --timeout 100 --no-confine --out ev -- ./stand-in {}";
        let mut scathe =
            Owned(sandbox.scathe_command().args(audit.split(' ')).stdout(Stdio::null()).spawn().unwrap());
        eventually("the audit ends", || {
            if sandbox.path("pid").exists() {
                sandbox.sh(&format!("id=$(cat pid); rm pid; kill -{signal} $id"));
            }
            scathe.0.try_wait().unwrap().is_some()
        });
        assert_eq!(scathe.0.wait().unwrap().code(), Some(12), "{script}");
        assert_eq!(first_outcome(&sandbox), "no_answer");
        sandbox.scathe("report ev").prints("killed from outside");
        sandbox.sh(&format!("{SCATHE} verify ev --plan-sha256 $(sha256sum < ev/plan.json | cut -c-64)"));
    }
}

#[test]
fn a_reader_that_kills_itself_has_crashed() {
    let sandbox = sandbox();
    for signal in ["KILL", "TERM", "ABRT"] {
        sandbox.stand_in(&format!("kill -{signal} $$"));
        assert_eq!(sandbox.outcome("rows.txt --damage bit -- ./stand-in {}"), "crash");
    }
}
