//! `--io`: calls that fail, on real programs.

use std::collections::BTreeSet;
use std::os::unix::process::CommandExt;

use crate::harness::{Ran, Sandbox};

const NOBODY: u32 = 65534;

/// A sandbox with `n.txt`, its archives, and `s.db`, in which any user may work.
fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.sh(&format!(
        "seq 20000 > n.txt; gzip -k n.txt; xz -0 -k n.txt; zstd -q n.txt; tar -cf n.tar n.txt
         sqlite3 s.db 'create table t(n)' '.import n.txt t'; cp {} scathe; chmod 777 .",
        env!("CARGO_BIN_EXE_scathe")
    ));
    sandbox
}

/// Runs an audit as a user who is not root, and with Debian's own programs.
fn audit(sandbox: &Sandbox, arguments: &str) -> Ran {
    _ = std::fs::remove_dir_all(sandbox.path("ev"));
    let mut command = sandbox.command(sandbox.path("scathe"));
    command.args(["audit", "--out", "ev"]).args(shlex::split(arguments).unwrap());
    if rustix::process::geteuid().is_root() {
        command.uid(NOBODY).gid(NOBODY).env("HOME", "/nonexistent").env("PATH", "/usr/bin:/bin");
    }
    command.output().unwrap().into()
}

/// The damages that gave wrong output, where some fault of each kind must have fired.
#[track_caller]
fn silent(sandbox: &Sandbox, kinds: &str, reader: &str) -> BTreeSet<String> {
    let ran = audit(sandbox, &format!("--cases 16 --kinds {kinds} {reader}"));
    assert!(matches!(ran.code, Some(0 | 10)), "{reader}: {ran:#?}");
    let rows = sandbox.rows("ev");
    for kind in kinds.split(',') {
        assert!(
            rows.iter().any(|row| row["damage"] == kind && row["fired"] == true),
            "{reader}: {kind} never fired"
        );
    }
    let wrong = rows.iter().filter(|row| row["outcome"] == "silent_error");
    wrong.map(|row| row["damage"].as_str().unwrap().into()).collect()
}

#[test]
fn programs_that_check_their_calls_pass() {
    let sandbox = sandbox();
    for reader in [
        "n.txt.gz -- gzip -dc {}",
        "n.txt.xz -- xz -dc {}",
        "n.txt.zst -- zstd -dc {}",
        "n.tar -- tar -xOf {}",
        "n.txt -- sort {}",
        "n.txt --kinds read-error,write-error -- jq . {}",
        "n.txt -- cat",
    ] {
        audit(&sandbox, &format!("--io --cases 24 {reader}")).exits(0).prints("PASS");
        let rows = sandbox.rows("ev");
        for kind in ["read-error", "write-error"] {
            assert!(
                rows.iter().any(|row| row["damage"] == kind && row["outcome"] == "refusal"),
                "{reader}: {kind}"
            );
        }
    }
    assert!(silent(&sandbox, "read-error", "s.db -- sqlite3 {} 'select * from t'").is_empty());
}

#[test]
fn programs_that_take_a_failed_read_for_the_end_are_found() {
    let sandbox = sandbox();
    for reader in [
        "n.txt -- perl -ne print {}",
        "s.db -- sqlite3 {} .dump",
        "n.txt -- sqlite3 :memory: 'create table t(n)' '.import {} t' 'select * from t'",
    ] {
        assert!(!silent(&sandbox, "read-error", reader).is_empty(), "{reader}");
    }
}

#[test]
fn programs_that_ignore_a_full_disk_are_found() {
    let sandbox = sandbox();
    sandbox.sh("seq 600 | mdb_load -T -n s.mdb; gdbmtool -n s.gdbm store key $(seq -s, 3000); chmod a+r s.*");
    let node = sandbox.sh("cp -L $(command -v node) node; echo ./node").stdout;
    let python = |script: &str| {
        format!("n.txt -- python3 -Sc 'import sys; x = open(sys.argv[1]).read()\n{script}' {{}} {{out}}")
    };
    for reader in [
        "s.db -- sqlite3 {} .dump",
        "s.mdb -- mdb_dump -n {}",
        "s.gdbm --ignore '^#.*' -- gdbm_dump {}",
        &format!(
            "n.txt -- {} -e 'console.log(fs.readFileSync(process.argv[1], \"utf8\"))' {{}}",
            node.trim()
        ),
        &python("open(sys.argv[2], \"w\").write(x[:999])"),
    ] {
        assert!(
            !silent(&sandbox, "write-error", &format!("--partial-output {reader}")).is_empty(),
            "{reader}"
        );
    }
    let careful = python("with open(sys.argv[2], \"w\") as out: out.write(x)");
    assert!(silent(&sandbox, "write-error,close-error,open-error", &careful).is_empty());
}

#[test]
fn every_call_that_moves_data_fails_in_a_static_threaded_program() {
    let sandbox = sandbox();
    sandbox.write("forgetful.c", include_str!("forgetful.c"));
    sandbox.sh("gcc -O1 -static -pthread forgetful.c -o forgetful");
    let kinds = "read-error,short-read,write-error";
    for call in ["fread", "pread", "readv", "sendfile", "splice", "copy_file_range"] {
        let found = silent(&sandbox, kinds, &format!("n.txt -- ./forgetful {call} {{}}"));
        assert!(found.contains("read-error") && found.contains("write-error"), "{call}: {found:?}");
        // A short count is no error, and every call goes on after it at the right byte.
        let short = |row: &&serde_json::Value| {
            row["spec"].as_str().unwrap().ends_with("by=count") && row["fired"] == true
        };
        let outcomes: BTreeSet<_> =
            sandbox.rows("ev").iter().filter(short).map(|row| row["outcome"].to_string()).collect();
        assert_eq!(outcomes, ["\"harmless\"".into()].into(), "{call}");
        assert!(
            silent(&sandbox, kinds, &format!("n.txt -- ./forgetful {call} {{}} check")).is_empty(),
            "{call}"
        );
    }

    let rows = |jobs: u32| {
        audit(&sandbox, &format!("n.txt --io --cases 80 -j {jobs} -- sh -c './forgetful fread {{}} | cat'"))
            .exits(10);
        sandbox.rows("ev")
    };
    assert_eq!(rows(1), rows(8));

    audit(&sandbox, "n.txt --io --cases 20 -- ./forgetful mmap {} check").exits(12).prints("mapped the file");
    audit(&sandbox, "n.txt --kinds write-error --cases 20 -- ./forgetful mmap {} check").exits(0);
}

#[test]
fn a_fault_that_never_fires_counts_toward_nothing() {
    let sandbox = sandbox();
    audit(&sandbox, "n.txt --damage sync-error -- cat {}").exits(12).prints("made none of the calls");
    let row = sandbox.rows("ev").remove(0);
    assert!(row["fired"] == false && row["outcome"] == "not_fired", "{row}");
}

#[test]
fn a_lost_sync_or_close_is_found_and_only_the_subject_and_the_output_are_affected() {
    let sandbox = sandbox();
    sandbox.write(
        "save.py",
        "import os\n\ndef save(path):\n    out = os.open('copy', os.O_WRONLY | os.O_CREAT)\n    \
         os.write(out, open(path, 'rb').read())\n    for step in (os.fsync, os.close):\n        \
         try:\n            step(out)\n        except OSError:\n            pass\n\n\
         def read(path):\n    with open('log', 'w') as log:\n        log.write('read')\n    \
         return open(path, 'rb').read() + open('/etc/passwd', 'rb').read()\n",
    );
    let found = silent(&sandbox, "sync-error,write-error", "n.txt --python save.py:save");
    assert_eq!(found, ["sync-error".into(), "write-error".into()].into());
    // After a sync, a failed close has nothing to lose.
    audit(&sandbox, "n.txt --damage close-error --python save.py:save").exits(12);

    audit(&sandbox, "n.txt --io --cases 30 --python save.py:read")
        .exits(0)
        .prints("nothing is known of write-error");
}

#[test]
fn a_folder_that_cannot_be_listed_is_passed_over_by_a_careless_walk() {
    let sandbox = sandbox();
    sandbox.sh("mkdir -p store/a store/b; cp n.txt store/a; seq 99 > store/b/m.txt");
    sandbox.write(
        "walk.py",
        "import os\n\ndef read(top):\n    \
         return [open(f'{at}/{name}').read() for at, _, names in sorted(os.walk(top)) for name in names]\n",
    );
    assert!(!silent(&sandbox, "open-error", "store --python walk.py:read").is_empty());
    let rows = sandbox.rows("ev");
    let wrong = rows.iter().filter(|row| row["outcome"] == "silent_error").map(|row| row["file"].as_str());
    // The top folder has no name.
    assert_eq!(wrong.collect::<BTreeSet<_>>(), [None, Some("a"), Some("b")].into());
}

#[test]
fn where_tracing_is_forbidden_the_setting_is_named() {
    let sandbox = sandbox();
    // The outer audit's tracer stands in for a sandbox.
    let inner = "./scathe audit {} --io --out inner -- cat {{}}";
    audit(&sandbox, &format!("n.txt --io -- {inner}")).exits(11).says("--cap-add SYS_PTRACE");
}

#[test]
fn a_shell_script_that_ignores_a_failed_step_is_found() {
    let sandbox = sandbox();
    for (kind, careless, careful) in [
        ("stat-error", "if [ -f $0 ]; then cat $0; fi > $1", "ls $0 > /dev/null && cat $0 > $1"),
        ("stat-error", "if [ -r $0 ]; then cat $0; fi > $1", "ls $0 > /dev/null && cat $0 > $1"),
        ("rename-error", "echo > $1; cat $0 > t; mv t $1; exit 0", "cat $0 > t && mv t $1"),
        ("rename-error", "cat $0 > t; ln t $1; rm t", "cat $0 > t && ln t $1"),
        ("change-error", "cat $0 $0 > $1; truncate -r $0 $1; true", "cat $0 $0 > $1 && truncate -r $0 $1"),
        ("change-error", "cat $0 > $1; fallocate -l 9M $1; true", "cat $0 > $1 && fallocate -l 9M $1"),
        ("change-error", "mkdir $1; cp $0 $1", "mkdir $1 && cp $0 $1"),
        (
            "change-error",
            "mkdir $1 && cp $0 $1 || exit; ln -s a $1/b; true",
            "mkdir $1 && cp $0 $1 && ln -s a $1/b",
        ),
        ("sync-error", "cat $0 > $1; sync $1; exit 0", "cat $0 > $1 && sync $1"),
        ("sync-error", "cat $0 > t; chmod a-w t; sync -d t; mv t $1", "cat $0 > t && sync t && mv t $1"),
    ] {
        let found = |script| silent(&sandbox, kind, &format!("n.txt -- sh -c '{script}' {{}} {{out}}"));
        assert_eq!(found(careless), [kind.into()].into(), "{careless}");
        assert!(found(careful).is_empty(), "{careful}");
    }
}

#[test]
fn a_small_plan_has_each_kind() {
    let sandbox = Sandbox::new();
    sandbox.sh("seq 3000 | gzip -n > n.gz");
    sandbox
        .scathe("audit n.gz --io --cases 20 -- sh -c 'gzip -dc {} > t || exit; mv t {out}; true'")
        .exits(10)
        .prints("rename");
}

#[test]
fn a_later_call_fails_too_and_each_file_counts() {
    let sandbox = sandbox();
    for (kind, flags, steps, last) in [
        ("rename-error", "", "cp {} t && mv t {out}/a && cp {} t", "mv t {out}/b"),
        ("change-error", "", "mkdir {out}/a && cp {} {out}/a", "mkdir {out}/b"),
        ("open-error", "", "cp {} {out}/a", "cp {} {out}/b"),
        ("sync-error", "", "cp {} {out}/a && sync {out}/a && cp {} {out}/b", "sync {out}/b"),
        ("write-error", "", "cp {} {out}/a", "echo 2 > {out}/b || $CHECK; cat {} > {out}/c || exit"),
        ("write-error", "", "cat {} > {out}.a", "cat {out}.a > {out}.b"),
        ("write-error", "", "cat {} > {out}.tmp", "cat {out}.tmp > {out} || $CHECK; rm {out}.tmp"),
        ("write-error", "", "true", "cat {} > scratch || $CHECK; cat scratch || exit"),
        ("reread-error", "", "cat {} > scratch", "cat scratch"),
        ("rename-error", "--output-file n.txt", "tr 1 2 < {} > t", "mv t {}"),
    ] {
        let found = |check| {
            let script = format!("{steps} || exit; {last} || $CHECK; true").replace("$CHECK", check);
            silent(&sandbox, kind, &format!("n.txt {flags} -- sh -c '{script}'"))
        };
        assert_eq!(found("true"), [kind.into()].into(), "{last}");
        assert!(found("exit 1").is_empty(), "{last}");
    }
}

#[test]
fn a_draft_of_out_is_not_the_output_and_an_archiver_sees_the_same_times() {
    let sandbox = sandbox();
    sandbox.sh("mkdir d; cp n.txt d");
    audit(&sandbox, "n.txt --io --cases 20 -- sh -c 'cat {} > {out}.tmp && mv {out}.tmp {out}'").exits(0);
    audit(&sandbox, "d --damage write-error -- sh -c 'stat -c %X {}/n.txt && cat {}/n.txt'").exits(0);
}

#[test]
fn a_second_pass_fails_too_and_a_close_after_reading_loses_nothing() {
    let sandbox = sandbox();
    for (check, exit) in [("", 10), ("or die", 0)] {
        let copy = format!(
            "open F, shift; 1 while <F>; F->error and die; seek F, 0, 0; print while <F>; close F {check}"
        );
        audit(
            &sandbox,
            &format!("n.txt --kinds read-error --cases 30 -- perl -MIO::Handle -e '{copy}' {{}}"),
        )
        .exits(exit);
    }
    let copy = "open F, q(>), $ARGV[0]; print F <STDIN>; close F or die; open F, shift; close F";
    assert!(silent(&sandbox, "close-error", &format!("n.txt -- perl -e '{copy}' {{out}}")).is_empty());
}

#[test]
fn a_program_that_finds_no_other_place_for_its_scratch_file_has_refused() {
    let sandbox = sandbox();
    let copy = format!("cat {{}} > t || cat {{}} > {} || exit; cat t", sandbox.path("elsewhere").display());
    audit(&sandbox, &format!("n.txt --kinds write-error --cases 8 -- sh -c '{copy}'")).exits(0);
}

#[test]
fn unreported_harm_to_a_file_beside_the_output_is_no_pass() {
    let sandbox = sandbox();
    for (output, side) in [
        ("cat {}", "cat {} > n.idx"),
        ("cat {} > {out}", "cat {} > n.idx"),
        ("cat {} > {out}", "mkdir parts && split -l 500 {} parts/"),
        ("cat {}", "{ date && cat {}; } > n.idx"),
        ("cat {}", "{ pwd && cat {}; } > n.idx"),
        ("cat {}", "head -c $((9000 + $(od -An -N1 -tu1 /dev/urandom))) {} > n.idx"),
    ] {
        let job = |flags: &str, check: &str| {
            let script = format!("{output} || exit; {side} || {check}");
            audit(&sandbox, &format!("n.txt --kinds write-error --cases 20 {flags} -- sh -c '{script}'"))
        };
        let ran = job("", "true").exits(12).prints("missing or changed").prints("beside its input");
        sandbox.scathe(ran.offered("verify")).exits(0);
        job("", "exit 1").exits(0);
        job("--partial-output", "true").exits(0);
    }
    let job = "n.txt --kinds write-error --cases 12";
    audit(
        &sandbox,
        &format!("{job} --output-file n.idx -- sh -c 'cat {{}} || exit; cat {{}} > n.idx; true'"),
    )
    .exits(10);
    audit(&sandbox, &format!("{job} -- sh -c 'cat {{}} || exit; cat {{}} > n.log; true'")).exits(0);
}

#[test]
fn a_small_plan_fails_a_read_of_each_file_in_a_folder() {
    let sandbox = sandbox();
    sandbox.sh("mkdir d; for name in a.txt b.csv c.dat d.tsv; do seq 300 > d/$name; done");
    for careless in ["a.txt", "b.csv", "c.dat", "d.tsv"] {
        let read =
            format!("for f in a.txt b.csv c.dat d.tsv; do cat {{}}/$f || [ $f = {careless} ] || exit; done");
        audit(&sandbox, &format!("d --io --cases 30 -- sh -c '{read}'")).exits(10);
    }
}
