//! Each mistake gets one message with its cause and remedy, and harms nothing.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use rustix::process::{Pid, Signal, kill_process};

use crate::harness::{Ran, Sandbox};
use crate::{eventually, sandbox};

/// Each job with its input, as [`sandbox_for_all_jobs`] makes them.
const JOBS: [&str; 3] = ["audit rows.txt --cases 3", "check files/manifest.json", "mutate outputs.jsonl"];

fn sandbox_for_all_jobs() -> Sandbox {
    let sandbox = sandbox();
    sandbox.write("outputs.jsonl", "{\"n\": 1}\n");
    sandbox.write("recipe.yaml", "targets: [{id: cut, format: png, size: 4kb, damage: truncate}]");
    sandbox.scathe("generate recipe.yaml --out files").exits(0);
    sandbox
}

#[test]
fn a_mistake_is_named_and_leaves_no_trace() {
    let sandbox = sandbox();
    sandbox.sh(
        "touch empty; mkdir data; cp rows.gz data; mkfifo pipe; truncate -s 65G vast; truncate -s 200M large",
    );
    sandbox.sh("echo 'cat $1' > bare; printf '#!/bin/sh\\r\\ncat $1\\r\\n' > crlf; cp bare plain; chmod +x bare crlf");
    let before = sandbox.sh("ls -R").stdout;
    for (arguments, code, cause) in [
        ("absent -- cat", 5, "check the path"),
        ("empty -- cat", 2, "is empty"),
        ("data -- cat", 2, "a folder cannot arrive on stdin"),
        ("pipe -- cat", 2, "save it to a file"),
        ("vast -- cat", 2, "limit of 64 GiB"),
        ("large --every bit -- cat", 2, "limit of a billion"),
        ("rows.gz", 2, "after `--`"),
        ("rows.gz -- gzpi -dc {}", 2, "not on PATH"),
        ("rows.gz -- 'gzip -dc {}'", 2, "separate words"),
        ("rows.gz -- bare {}", 2, "write ./bare"),
        ("rows.gz -- ./plain {}", 2, "chmod +x"),
        ("rows.gz -- ./bare {}", 2, "#! line"),
        ("rows.gz -- ./crlf {}", 2, "CRLF"),
        ("data/rows.gz -- gzip -dc data/rows.gz", 2, "write {} for the file"),
        ("rows.gz --decoder 'gzpi -d' -- gzip -t {}", 2, "not on PATH"),
        ("rows.gz --decoder 'gzip -dc {} | cat' -- gzip -t {}", 2, "sh -c"),
        ("rows.gz --decoder false -- gzip -t {}", 11, "the decoder did not accept"),
        ("rows.gz --damage trunkate -- cat", 2, "did you mean `truncate`"),
        ("rows.gz --kinds bits -- cat", 2, "did you mean `bit`"),
        ("rows.gz --damage zero-head:bytes=3 -- cat", 2, "4..4096"),
        ("rows.gz --damage bit:at=99999 -- cat", 2, "can be at most"),
        ("rows.gz --damage zero-sector:at=4,bytes=4 -- cat", 2, "changes nothing"),
        ("rows.gz --cases 0 -- cat", 2, "1 to 10,000,000"),
        ("rows.gz --ignore '(' -- cat", 2, "regular expression"),
        ("rows.gz --fail-on oops -- cat", 2, "choose from detected"),
        ("rows.gz --timeout soon -- cat", 2, "such as 10s"),
        ("rows.gz --sidecar data/rows.gz -- cat", 2, "rename one"),
        ("rows.gz --donor absent -- cat", 5, "absent"),
        ("rows.gz --out data -- cat", 2, "is not empty"),
        ("rows.gz --out rows.txt -- cat", 2, "is a file"),
    ] {
        let ran = sandbox.scathe(&format!("audit {arguments}")).exits(code).says(cause);
        assert_eq!(ran.stdout, "");
        assert_eq!(sandbox.sh("ls -R").stdout, before, "{arguments}");
    }
}

#[test]
fn a_forgotten_separator_is_named_with_the_mended_command() {
    let sandbox = sandbox_for_all_jobs();
    for job in JOBS.into_iter().flat_map(|job| [job.to_owned(), format!("prepare {job}")]) {
        for command in ["gzip -dc {}", "cat", "du -h {}", "gzpi --test", "cat -- {}"] {
            let ran =
                sandbox.scathe(&format!("{job} -j 1 --json {command}")).exits(2).says("`--` is missing");
            ran.says(&format!("scathe {job} -j 1 --json -- {command}\n"));
        }
    }
    for other_mistake in [
        "audit rows.gz rows.txt",
        "audit rows.gz rows.txt -- cat",
        "audit rows.gz --kinds bit truncate -- cat",
        "audit rows.gz --casse 5 -- cat",
        "audit rows.gz --python json:load cat",
        "report ev cat",
    ] {
        let ran = sandbox.scathe(other_mistake).exits(2);
        assert!(!ran.stderr.contains("is missing"), "{ran:?}");
    }
}

#[test]
fn a_shell_operator_is_named_when_the_control_fails() {
    let sandbox = sandbox_for_all_jobs();
    for (number, job) in JOBS.into_iter().enumerate() {
        for operator in ["|", ">", "&&", ";"] {
            let ran = sandbox.scathe(&format!("{job} -- cat {{}} '{operator}' wc")).exits(11);
            ran.says(&format!("`{operator}` went to cat")).says(&format!("-c 'cat {{}} {operator} wc'"));
        }
        sandbox.scathe(&format!("prepare {job} --out {number} -- cat {{}} '|' wc")).exits(0);
        sandbox.scathe(&format!("evaluate {number}")).exits(11).says("`|` went to cat");
        let ran = sandbox.scathe(&format!("{job} -- false")).exits(11);
        assert!(!ran.stderr.contains("No shell"), "{ran:?}");
    }
}

#[test]
fn a_program_that_expects_a_shell_operator_gets_it() {
    let sandbox = sandbox();
    for reader in ["tr '|' ,", "cut -d '|' -f 1 {}", "find {} -exec cat {} ';'"] {
        let ran = sandbox.audit(&format!("rows.txt --cases 3 -- {reader}")).exits(10);
        assert!(!ran.stderr.contains("No shell"), "{ran:?}");
    }
}

#[test]
fn a_folder_left_by_a_kill_during_prepare_is_named_and_kept() {
    let sandbox = sandbox_for_all_jobs();
    sandbox.sh("truncate -s 1G large");
    let mut prepare = sandbox.scathe_command();
    let mut child = prepare.args(["prepare", "audit", "large", "--out", "ev", "--", "cat"]).spawn().unwrap();
    eventually("the copy began", || sandbox.path("ev/inputs/target").exists());
    kill_process(Pid::from_child(&child), Signal::STOP).unwrap();
    let meanwhile = ["evaluate ev", "audit rows.txt --out ev -- cat"].map(|command| sandbox.scathe(command));
    child.kill().unwrap();
    child.wait().unwrap();
    for ran in meanwhile {
        ran.exits(2).says("another scathe is preparing");
    }

    let writers = JOBS.map(|job| format!("{job} --out ev -- cat"));
    let preparers = writers.clone().map(|command| format!("prepare {command}"));
    for command in writers.into_iter().chain(preparers).chain(["evaluate ev".into(), "report ev".into()]) {
        sandbox.scathe(&command).exits(2).says("killed while it prepared").says("delete");
    }
    assert!(sandbox.path("ev/inputs/target").exists());

    for own_file in ["ev/notes.txt", "ev/inputs/notes.txt"] {
        sandbox.write(own_file, "mine");
        for command in ["evaluate ev", "audit rows.txt --out ev -- cat"] {
            let ran = sandbox.scathe(command).exits(2);
            assert!(!ran.stderr.contains("delete"), "{ran:?}");
        }
        std::fs::remove_file(sandbox.path(own_file)).unwrap();
    }
}

#[test]
fn every_job_knows_its_own_inputs_in_a_folder_without_a_plan() {
    let sandbox = sandbox_for_all_jobs();
    for job in JOBS.into_iter().chain(["audit rows.txt --sidecar rows.gz --donor rows.gz --truth rows.txt"]) {
        sandbox.scathe(&format!("prepare {job} --out ev -- cat {{}}")).exits(0);
        sandbox.sh("rm ev/plan.json");
        sandbox.scathe("evaluate ev").exits(2).says("killed while it prepared");
        sandbox.sh("rm -r ev");
    }
}

#[test]
fn a_bare_size_needs_a_unit_unless_it_is_plainly_bytes() {
    let sandbox = sandbox_for_all_jobs();
    for (flag, size) in
        [("memory", 512), ("memory", 1_000_000), ("memory", 2_000_000), ("output-limit", 4096)]
    {
        for job in JOBS {
            let ran = sandbox.scathe(&format!("prepare {job} --{flag} {size} -- cat")).exits(2);
            ran.says(&format!("{size} has no unit")).says(&format!("{size}mb"));
        }
    }
    sandbox.scathe("validate recipe.yaml --memory 512").exits(2).says("512 has no unit");
    let plan =
        |sizes| sandbox.scathe(&format!("prepare audit rows.txt --cases 3 {sizes} -- cat")).exits(0).stdout;
    assert_eq!(
        plan("--memory 536870912 --output-limit 2000000"),
        plan("--memory 512mb --output-limit 2000000b")
    );
}

#[test]
fn an_unreadable_file_names_its_permissions() {
    let sandbox = sandbox();
    // In a namespace of its own, even root has no rights over the file.
    let scathe = env!("CARGO_BIN_EXE_scathe");
    let ran = sandbox
        .command("sh")
        .args(["-c", &format!("chmod 0 rows.gz; unshare --user {scathe} audit rows.gz -- cat")])
        .output();
    Ran::from(ran.unwrap()).exits(5).says("check the permissions");
}

#[test]
fn evidence_is_never_overwritten() {
    let sandbox = sandbox();
    sandbox.audit("rows.txt --cases 5 -- cat").exits(10);
    let before = sandbox.sh("find ev -type f | sort | xargs sha256sum").stdout;
    sandbox.scathe("audit rows.gz --out ev -- gzip -dc").exits(2).says("already holds evidence");
    assert_eq!(sandbox.sh("find ev -type f | sort | xargs sha256sum").stdout, before);
    sandbox.scathe("evaluate .").exits(2).says("holds no plan.json");
}

#[test]
fn odd_paths_work_and_stay_text() {
    let sandbox = sandbox();
    for name in [
        &b"two words.gz"[..],
        "été.gz".as_bytes(),
        b"latin-\xe9.gz",
        b"-dash.gz",
        b"a:b.gz",
        b"x; echo '$(id)' \"{}\".gz",
    ] {
        let file = [b"./", name].concat();
        let out = [b"./", name, b".out"].concat();
        sandbox.write(OsStr::from_bytes(name), sandbox.read("rows.gz"));
        for reader in [&["gzip", "-dc", "{}"][..], &["sh", "-c", "gzip -dc {}"]] {
            _ = std::fs::remove_dir_all(sandbox.path(OsStr::from_bytes(&out)));
            let mut audit = sandbox.scathe_command();
            audit
                .arg("audit")
                .arg(OsStr::from_bytes(&file))
                .args(["--cases", "3", "--out"])
                .arg(OsStr::from_bytes(&out));
            let ran = Ran::from(audit.arg("--").args(reader).output().unwrap()).exits(0);

            let verify =
                ran.stdout.lines().find_map(|line| line.trim().strip_prefix("scathe verify")).unwrap();
            let pasted = sandbox
                .command("bash")
                .args(["-c", &format!("{} verify {verify}", env!("CARGO_BIN_EXE_scathe"))])
                .output();
            Ran::from(pasted.unwrap()).exits(0);
        }
    }
}

#[test]
fn a_closed_pipe_is_no_error() {
    let sandbox = sandbox();
    sandbox.audit("rows.txt -- cat").exits(10);
    for command in ["report ev --format jsonl", "report ev", "damage", "--help"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let ran =
            Ran::from(sandbox.scathe_command().args(command.split(' ')).stdout(writer).output().unwrap())
                .exits(0);
        assert_eq!(ran.stderr, "");
    }
}
