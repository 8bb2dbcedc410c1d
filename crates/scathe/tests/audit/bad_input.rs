//! Each mistake gets one message with its cause and remedy, and harms nothing.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use crate::harness::Ran;
use crate::sandbox;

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
        ("data -- cat", 2, "is a folder"),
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
        let (file, out) = ([b"./", name].concat(), [b"./", name, b".out"].concat());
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
