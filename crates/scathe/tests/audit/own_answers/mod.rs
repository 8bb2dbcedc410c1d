//! A failure that scathe or the machine caused is no refusal.

mod complaints;
mod machine;
mod originals;

use crate::harness::{Ran, Sandbox};
use crate::{IN_MTIME, sandbox};

const ONE: &str = "rows.txt --damage bit";
const SCATHE: &str = env!("CARGO_BIN_EXE_scathe");

impl Sandbox {
    /// Runs a script in a mount namespace of its own, with `$scathe` set.
    fn with_own_mounts(&self, script: &str) -> Ran {
        let unshare = ["--map-root-user", "--mount", "sh", "-ec", script];
        self.command("unshare").args(unshare).env("scathe", SCATHE).output().unwrap().into()
    }
}

#[test]
fn a_blocked_write_gives_no_answer_even_if_the_reader_keeps_quiet_about_it() {
    let sandbox = sandbox();
    let log = sandbox.path("reader.log").display().to_string();
    sandbox.stand_in(&format!("exec 2> /dev/null; echo damaged >> {log} || exit 1; cat \"$1\""));
    let ran = sandbox.audit(&format!("{ONE} -- ./stand-in {{}}")).exits(12);
    ran.prints("--no-confine").says(&format!("stopped a write to {log}"));
    assert_eq!(sandbox.outcome(&format!("{ONE} -- ./stand-in {{}}")), "no_answer blocked_write");
    assert!(!sandbox.path("reader.log").exists());
    assert_eq!(sandbox.outcome(&format!("{ONE} --no-confine -- ./stand-in {{}}")), "silent_error");
}

#[test]
fn a_blocked_write_that_the_control_gets_past_leaves_a_refusal_standing() {
    let sandbox = sandbox();
    let here = sandbox.path("").display().to_string();
    // The second would fail unconfined too.
    let tries = format!("mktemp {here}/cache.XXXXXX; gzip -dc {{}} || touch /no/such/folder/log");
    sandbox.audit(&format!("rows.gz --kinds bit --cases 30 -- sh -c '{tries}'")).exits(0);
}

#[test]
fn reaching_the_output_limit_is_no_refusal() {
    let sandbox = sandbox();
    sandbox.write(
        "flood.py",
        r#"
import sys, tempfile
def damaged(path): return open(path).read() != "".join(f"{n}\n" for n in range(1, 1001))
def result(path): return b"x" * 10**6 if damaged(path) else open(path).read()
def spool(path):
    try:
        with tempfile.TemporaryFile(buffering=0) as file:
            for _ in range(1000 * damaged(path)): file.write(b"x" * 1000)
    except OSError: raise ValueError from None
    return open(path).read()
"#,
    );
    let limited = format!("{ONE} --output-limit 100kb");
    for function in ["result", "spool"] {
        assert_eq!(
            sandbox.outcome(&format!("{limited} --python flood:{function}")),
            "no_answer output_limit"
        );
    }
    for script in [
        "exec node -e 'for (;;) require(\"fs\").writeSync(1, Buffer.alloc(9999))' 2> /dev/null",
        "head -c 1000000 /dev/zero || exit 1",
        "exec 2> /dev/null; head -c 1000000 /dev/zero > spool || { rm spool; exit 1; }",
    ] {
        sandbox.stand_in(script);
        assert_eq!(
            sandbox.outcome(&format!("{limited} -- ./stand-in {{}}")),
            "no_answer output_limit",
            "{script}"
        );
    }
    sandbox.stand_in("exec yes");
    sandbox
        .audit(&format!("{limited} --fail-on silent_error -- ./stand-in {{}}"))
        .exits(12)
        .prints("--output-limit");
}

#[test]
fn a_control_that_was_cut_is_no_truth() {
    let sandbox = sandbox();
    let once = "python3 -c 'import os, sys; os.write(os.open(sys.argv[2], os.O_WRONLY | os.O_CREAT), open(sys.argv[1], \"rb\").read())'";
    for out in ["/dev/stdout", "{out}"] {
        let ran = sandbox.audit(&format!("{ONE} --output-limit 2kb -- {once} {{}} {out}"));
        ran.exits(11).says("raise --output-limit");
    }
    // The input may be larger than the limit.
    sandbox
        .audit(&format!("{ONE} --output-limit 2kb -- sh -c 'md5sum < {{}} > sum; cat sum; rm {{}}'"))
        .exits(10);
}

#[test]
fn what_is_captured_is_what_a_pipe_would_get() {
    let sandbox = sandbox();
    sandbox.sh("tar -cf rows.tar rows.txt");
    let reader = "sh -c 'tar -xOf {} && tar -tf {} >/dev/stdout'";
    assert_eq!(sandbox.outcome(&format!("rows.tar --damage bit:at=600 -- {reader}")), "silent_error");
    assert_eq!(sandbox.read("ev/baseline"), [&sandbox.read("rows.txt")[..], b"rows.txt\n"].concat());
}

#[test]
fn a_missing_helper_is_no_refusal() {
    let sandbox = sandbox();
    for script in ["salvage-it \"$1\"", "salvage-it \"$1\" || exit 1", "./rows.txt", "salvage-it | cat"] {
        sandbox.stand_in(script);
        let outcome = sandbox.outcome(&format!("{ONE} -- ./stand-in {{}}"));
        assert!(
            outcome.starts_with("no_answer") && outcome.ends_with("missing_program"),
            "{script}: {outcome}"
        );
    }
}

#[test]
fn a_scratch_disk_that_is_full_of_bytes_or_of_inodes_stops_the_run() {
    let sandbox = sandbox();
    for fill in ["head -c 3000000 /dev/zero > big", "for n in $(seq 100); do true > $n || break; done"] {
        // It hides all traces.
        sandbox.stand_in(&format!("exec 2> /dev/null; {fill}; rm -f big [0-9]*; exit 1"));
        let ran = sandbox.with_own_mounts(&format!(
            "mkdir -p small; mount -t tmpfs -o size=2m,nr_inodes=60 none small; rm -rf ev
             TMPDIR=small $scathe audit {ONE} --out ev -- ./stand-in {{}}"
        ));
        ran.exits(6).says("set TMPDIR to another disk");
    }
}

#[test]
fn a_reader_that_is_replaced_in_mid_run_leaves_no_row_of_the_other() {
    let sandbox = sandbox();
    let reader = sandbox.path("reader").display().to_string();
    // It is put back at once, so only the time of the change can tell.
    let swap = format!("mv {reader} {reader}.old; cp {reader}.old {reader}.new; mv {reader}.new {reader}");
    sandbox.script(
        "reader",
        &format!("[ $(wc -c < \"$1\") = 5 ] && [ ! -e {reader}.old ] && {{ {swap}; exit 1; }}\ncat \"$1\""),
    );
    sandbox.write("short.txt", "0123456789");
    sandbox
        .audit("short.txt --every cut -j1 --no-confine -- ./reader {}")
        .exits(7)
        .says("replaced during the run");
    let resumed = sandbox.scathe("evaluate ev --json").exits(10).json();
    assert_eq!(resumed["counts"]["off"]["silent_error"], 10);
}

#[test]
fn locks_in_shared_memory_work_and_only_the_readers_own_files_there_change() {
    let sandbox = sandbox();
    sandbox.write("locked.py", "import gzip, multiprocessing\ndef read(path):\n    with multiprocessing.Lock(): return gzip.open(path).read()");
    assert_eq!(sandbox.outcome(&format!("rows.gz {IN_MTIME} --python locked:read")), "harmless");

    sandbox.stand_in("echo left > /dev/shm/own; echo spoilt > /dev/shm/other; rm /dev/shm/other");
    let ran = sandbox.with_own_mounts(&format!(
        "mount -t tmpfs none /dev/shm; echo intact > /dev/shm/other
         $scathe audit {ONE} --out other -- ./stand-in {{}} > /dev/null || echo $?; ls /dev/shm; cat /dev/shm/other"
    ));
    assert_eq!(ran.stdout, "12\nother\nintact\n");

    let full = "mount -t tmpfs -o size=4k none /dev/shm; head -c 4096 /dev/zero > /dev/shm/other; $scathe audit rows.gz --cases 5";
    sandbox.with_own_mounts(&format!("{full} --python locked:read")).exits(6).says("/dev/shm");
    sandbox.with_own_mounts(&format!("{full} -- gzip -dc {{}}")).exits(0);
}

#[test]
fn shared_pages_count_and_count_once() {
    let sandbox = sandbox();
    let python = |code: &str| format!("exec python3 -c 'import mmap, os, time\n{code}'");
    let audit = format!("{ONE} --memory 200mb --timeout 100 -- ./stand-in {{}}");
    sandbox.stand_in(&python("pages = mmap.mmap(-1, 400 << 20)\nfor at in range(0, len(pages), 4096): pages[at] = 1\ntime.sleep(600)"));
    assert_eq!(sandbox.outcome(&audit), "crash memory_limit");
    sandbox.stand_in(&python(
        "pages = b\"x\" * (80 << 20)\nfor _ in range(3): os.fork()\ntime.sleep(0.3); os._exit(1)",
    ));
    assert_eq!(sandbox.outcome(&audit), "refusal");
}

#[test]
fn an_older_landlock_is_not_called_confinement_and_its_refusals_are_not_the_readers() {
    let sandbox = sandbox();
    sandbox.write(
        "old.c",
        r#"
        #define _GNU_SOURCE
        #include <dlfcn.h>
        #include <stdlib.h>
        #include <sys/syscall.h>
        long syscall(long number, long a, long b, long c, long d, long e, long f) {
            if (number == SYS_landlock_create_ruleset && (int)c == 1) return atol(getenv("ABI"));
            return ((long (*)(long, ...))dlsym(RTLD_NEXT, "syscall"))(number, a, b, c, d, e, f);
        }"#,
    );
    sandbox.sh("gcc -shared -fPIC old.c -o old.so; echo intact > outside");
    let outcome = |abi: u32, code: &str| {
        sandbox.stand_in(&format!("python3 -c 'import os; {code}' 2> /dev/null; exit 1"));
        let audit = format!(
            "rm -rf ev; ABI={abi} LD_PRELOAD=$PWD/old.so {SCATHE} audit {ONE} --out ev -- ./stand-in {{}} || :"
        );
        sandbox.sh(&audit);
        let confined = sandbox.sh("tail -1 ev/controls.jsonl").json()["confined"].clone();
        format!("{} {confined}", sandbox.rows("ev")[0]["outcome"].as_str().unwrap())
    };
    let moves = "os.mkdir(\"a\"); os.rename(\"rows.txt\", \"a/b\")";
    assert_eq!(outcome(1, moves), "no_answer false");
    assert_eq!(outcome(3, moves), "refusal true");
    assert_eq!(outcome(2, &format!("os.truncate({:?}, 0)", sandbox.path("outside"))), "no_answer false");
    assert_eq!(sandbox.read("outside"), b"intact\n");
}

#[test]
fn the_locale_is_the_same_everywhere_unless_the_command_sets_it() {
    let sandbox = sandbox();
    let audit =
        format!("LC_ALL=de_DE LC_MESSAGES=de_DE LANGUAGE=de LANG=de_DE {SCATHE} audit {ONE} --out ev --");
    sandbox.sh(&format!("{audit} sh -c 'env | grep -E \"^(LC_|LANG)\"' || :"));
    assert_eq!(sandbox.read("ev/baseline"), b"LANG=C.UTF-8\n");
}

#[test]
fn a_broken_machine_is_named_for_what_it_is() {
    let sandbox = sandbox();
    let audit = "$scathe audit rows.gz --cases 5 -j1 -- gzip -dc {}";
    sandbox
        .with_own_mounts(&format!("mount -t tmpfs none /proc; {audit}"))
        .exits(5)
        .says("/proc is not mounted");
    let read_only = format!("mkdir fixed; mount -t tmpfs -o ro none fixed; TMPDIR=fixed {audit}");
    sandbox.with_own_mounts(&read_only).exits(5).says("set TMPDIR to a folder that you can write to");
    sandbox
        .with_own_mounts(&format!("TMPDIR=absent {audit}"))
        .exits(5)
        .says("set TMPDIR to a folder that exists");
    sandbox.with_own_mounts(&format!("TMPDIR= {audit}")).exits(0);
    for files in (8..32).step_by(2) {
        let ran = sandbox.with_own_mounts(&format!("ulimit -n {files}; {audit}"));
        assert!(ran.code == Some(0) || ran.stderr.contains("raise `ulimit -n`"), "{files}: {ran:#?}");
    }
}

#[test]
fn a_name_cannot_forge_a_line_or_turn_one_around() {
    let sandbox = sandbox();
    let name = "a\nb\u{202e}c";
    sandbox.write(format!("{name}.txt"), "");
    for arguments in [
        &["audit", name, "--", "cat"][..],
        &["audit", &format!("{name}.txt"), "--", "cat"],
        &["audit", "rows.txt", "--", name],
        &["audit", "rows.txt", "--python", name],
        &["report", name],
        &["mutate", name],
        &["generate", name],
        &["check", name, "--", "cat"],
    ] {
        let said = sandbox.scathe_args(arguments).stderr;
        assert!(said.contains(r"a\nb") && !said.contains("a\nb") && !said.contains('\u{202e}'), "{said}");
    }
}

#[test]
fn check_and_mutate_count_no_such_refusal_either() {
    let sandbox = sandbox();
    sandbox.write("outputs.jsonl", "{\"name\": \"Ada\"}\n");
    sandbox.write("recipe.json", r#"{"version": 1, "output": {"dir": "files"},
        "targets": [{"id": "cut", "format": "json", "size": "2kb", "damage": ["zero-head"], "expected": "reject"}]}"#);
    sandbox.scathe("generate recipe.json").exits(0);
    let strict = r#"import json, sys
value = json.load(open(sys.argv[1]), object_pairs_hook=lambda pairs: 1 / (len(pairs) == len(dict(pairs))) and dict(pairs))
assert isinstance(value, list) or "name" in value"#;
    sandbox.write("named.json", r#"{"required": ["name"]}"#);
    let log = sandbox.path("log").display().to_string();
    for (on_damage, code, words) in [
        ("exit 1".to_owned(), 0, "PASS"),
        (format!("echo >> {log} || exit 1"), 12, "--no-confine"),
        ("salvage-it".to_owned(), 12, "could not start"),
        ("head -c 1000000 /dev/zero || exit 1".to_owned(), 12, "--output-limit"),
    ] {
        sandbox.script(
            "validator",
            &format!("python3 -S -c '{strict}' \"$1\" 2> /dev/null || {{ {on_damage}; }}"),
        );
        for job in ["check files/manifest.json", "mutate outputs.jsonl --schema named.json"] {
            sandbox
                .scathe(&format!("{job} --output-limit 100kb -- ./validator {{}}"))
                .exits(code)
                .prints(words);
        }
    }
}
