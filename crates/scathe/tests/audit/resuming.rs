//! The rows do not depend on how the run went, and a run that is cut short loses nothing and leaves nothing.

use std::os::unix::process::CommandExt;
use std::process::{Child, Stdio};

use rustix::process::{Pid, Signal, kill_process_group};

use crate::harness::{Ran, Sandbox};
use crate::{eventually, noted_and_alive, sandbox};

/// With refusals, silent errors and crashes.
const PLAN: &str = "rows.gz --cases 150 --no-confine";
const READER: &str = "size=$(wc -c < \"$1\")
    [ $((size % 7)) = 3 ] && kill -SEGV $$
    gzip -dc \"$1\" || [ $((size % 2)) = 0 ]";

/// Starts scathe as a shell would, in a group of its own.
fn start(sandbox: &Sandbox, arguments: &str) -> Child {
    std::fs::create_dir_all(sandbox.path("tmp")).unwrap();
    let mut command = sandbox.scathe_command();
    command.env("TMPDIR", sandbox.path("tmp")).args(shlex::split(arguments).unwrap());
    command.process_group(0).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

fn signal(scathe: Child, signal: Signal) -> Ran {
    kill_process_group(Pid::from_child(&scathe), signal).unwrap();
    scathe.wait_with_output().unwrap().into()
}

fn stored_rows(sandbox: &Sandbox, folder: &str) -> String {
    sandbox.sh(&format!("zstd -dc {folder}/shards/1-of-1/observations.jsonl.zst 2> /dev/null || true")).stdout
}

/// A reader that, while the file `hold` exists, sticks at its 60th run with a child that left its group.
fn sticking_reader(sandbox: &Sandbox) {
    let here = sandbox.path("").display().to_string();
    let stick = format!(
        "sha256sum < \"$1\" >> {here}/runs
         if [ -e {here}/hold ] && [ $(wc -l < {here}/runs) -ge 60 ] && ! cmp -s \"$1\" {here}/rows.gz; then
             setsid sleep 600 & printf '%s\\n' $! $$ $PPID >> {here}/pids; wait
         fi"
    );
    sandbox.script("reader", &format!("{stick}\n{READER}"));
}

#[test]
fn one_job_and_eight_give_the_same_rows() {
    let sandbox = sandbox();
    sandbox.script("reader", READER);
    for jobs in [1, 8] {
        sandbox.scathe(&format!("audit {PLAN} --jobs {jobs} --out j{jobs} -- ./reader {{}}")).exits(10);
    }
    let rows = stored_rows(&sandbox, "j1");
    assert_eq!(rows, stored_rows(&sandbox, "j8"));
    assert!(["crash", "refusal", "silent_error", "harmless"].iter().all(|outcome| rows.contains(outcome)));
}

#[test]
fn a_run_that_is_signalled_leaves_nothing_behind_and_resumes_to_the_same_rows() {
    let sandbox = sandbox();
    sticking_reader(&sandbox);
    sandbox.scathe(&format!("audit {PLAN} --timeout 300 --out whole -- ./reader {{}}")).exits(10);

    for (sent, code) in [(Signal::KILL, None), (Signal::INT, Some(130)), (Signal::TERM, Some(143))] {
        sandbox.sh("rm -rf ev pids runs; touch hold");
        let scathe = start(&sandbox, &format!("audit {PLAN} --timeout 300 -j2 --out ev -- ./reader {{}}"));
        eventually("both jobs stick", || noted_and_alive(&sandbox) == (6, 6));
        eventually("rows are saved", || stored_rows(&sandbox, "ev").lines().count() > 12);
        sandbox.scathe("evaluate ev").exits(2).says("another scathe is working");

        let ran = signal(scathe, sent);
        assert_eq!(ran.code, code);
        let is_clean =
            || noted_and_alive(&sandbox).1 == 0 && sandbox.path("tmp").read_dir().unwrap().count() == 0;
        if sent == Signal::KILL {
            eventually("the supervisors clean up", is_clean);
            // As if the kill had come in the middle of a write.
            sandbox.sh("cd ev/shards/1-of-1; truncate -s -5 observations.jsonl.zst; printf '{\"sh' | tee -a controls.jsonl >> blobs.pack");
        } else {
            assert!(is_clean());
            ran.says("scathe evaluate ev");
        }
        sandbox.scathe("report ev").exits(8).says("unfinished");

        sandbox.sh("rm hold runs");
        sandbox.scathe("evaluate ev").exits(10);
        assert_eq!(stored_rows(&sandbox, "ev"), stored_rows(&sandbox, "whole"));
        let early = sandbox.rows("ev")[..12].iter().find_map(|row| row["sha256"].as_str().map(String::from));
        let ran_again = String::from_utf8(sandbox.read("runs")).unwrap().contains(&early.unwrap());
        assert!(sent == Signal::KILL || !ran_again, "finished cases ran again");
    }
}

/// Runs a script in which `small` is a disk of 4 MiB that the reader fills on its 60th run.
fn with_a_disk_that_fills(script: &str) -> Sandbox {
    let sandbox = sandbox();
    let here = sandbox.path("").display().to_string();
    let fill = format!(
        "echo >> {here}/runs
         [ $(wc -l < {here}/runs) = 60 ] && for part in $(seq 8); do head -c 600k /dev/zero >> {here}/small/filler; done 2> /dev/null"
    );
    sandbox.script("reader", &format!("{fill}\n{READER}"));
    sandbox.write(
        "run.sh",
        format!(
            "mkdir small; mount -t tmpfs -o size=4m tmpfs small\nscathe={}\n{script}",
            env!("CARGO_BIN_EXE_scathe")
        ),
    );
    sandbox.sh("unshare --map-root-user --mount sh -ex run.sh");
    sandbox
}

#[test]
fn a_full_disk_gives_exit_6_and_loses_nothing() {
    for (environment, out, keep) in
        [("", "small/ev", "findings"), ("", "small/ev", "all"), ("TMPDIR=$PWD/small", "full", "findings")]
    {
        let sandbox = with_a_disk_that_fills(&format!(
            "code=0; {environment} $scathe audit {PLAN} --keep {keep} -j1 --out {out} -- ./reader {{}} 2> message || code=$?
             [ $code = 6 ]; rm small/filler; $scathe evaluate {out} || [ $? = 10 ]; cp -r {out} ev
             $scathe audit {PLAN} --keep {keep} --out whole -- ./reader {{}} || [ $? = 10 ]"
        ));
        sandbox.sh("cat message").prints("free some space").prints("scathe evaluate");
        assert_eq!(stored_rows(&sandbox, "ev"), stored_rows(&sandbox, "whole"));
    }
}

#[test]
fn too_little_disk_is_refused_before_anything_is_written() {
    let sandbox = with_a_disk_that_fills(
        "truncate -s 5M large; code=0; $scathe audit large --out small/ev -- cat 2> message || code=$?
         [ $code = 6 ]; [ ! -e small/ev ]",
    );
    sandbox.sh("cat message").prints("needs about 5 MiB");
}

#[test]
fn what_changed_since_prepare_is_refused() {
    let sandbox = sandbox();
    for (change, cause) in [
        ("echo >> reader", "executable"),
        ("echo >> conf", "conf has changed"),
        ("echo >> ev/inputs/target", "inputs/target"),
    ] {
        sandbox.script("reader", "gzip -dc \"$2\"");
        sandbox.sh("rm -rf ev; echo 1 > conf");
        sandbox.scathe("prepare audit rows.gz --out ev -- ./reader conf {}").exits(0);
        sandbox.sh(change);
        sandbox.scathe("evaluate ev").exits(7).says(cause);
    }
}
