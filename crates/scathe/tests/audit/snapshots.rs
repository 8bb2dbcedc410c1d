//! Cases that run in forks of a snapshot give the rows that fresh processes give.
#![cfg(target_arch = "x86_64")]

use crate::harness::{Sandbox, repository};
use crate::{eventually, noted_and_alive};

const FORKED: &str = "cases run in forks of a snapshot";
const DISAGREED: &str = "a snapshot and a fresh process disagreed";

/// With `./habits`, and `rows.txt` for it to read.
fn sandbox() -> Sandbox {
    let sandbox = crate::sandbox();
    let source = repository().join("crates/scathe/tests/audit/habits.c");
    sandbox.sh(&format!("cc -w -pthread -o habits '{}'", source.display()));
    sandbox
}

/// Asserts that the rows are the same both ways, and returns what `--verbose` says of snapshots.
#[track_caller]
fn both_ways(sandbox: &Sandbox, arguments: &str) -> String {
    let fresh = sandbox.audit(&format!("--verbose --no-snapshot {arguments}"));
    assert!(matches!(fresh.code, Some(0 | 10 | 12)) && !fresh.stderr.contains(FORKED), "{fresh:#?}");
    let fresh_rows = sandbox.observations();
    let plan = sandbox.read("ev/plan.json");

    let forked = sandbox.audit(&format!("--verbose {arguments}")).exits(fresh.code.unwrap());
    assert_eq!(sandbox.read("ev/plan.json"), plan);
    assert_eq!(sandbox.observations(), fresh_rows, "{arguments}");
    let said = forked.stderr.lines().filter(|line| line.contains("snapshot"));
    said.map(|line| line.split_once("] ").unwrap().1).collect::<Vec<_>>().join("\n")
}

#[track_caller]
fn is_forked(sandbox: &Sandbox, arguments: &str) {
    let said = both_ways(sandbox, arguments);
    assert!(said.starts_with(FORKED) && said.lines().count() == 1, "{arguments}: {said}");
}

#[test]
fn real_readers_give_the_same_rows_both_ways() {
    let sandbox = sandbox();
    sandbox.sh(
        "for tool in xz zstd bzip2 brotli; do $tool -k rows.txt; done; lz4 -q rows.txt rows.txt.lz4
         tar -cf rows.tar rows.txt; zip -q rows.zip rows.txt; sqlite3 s.db 'create table t(n)' '.import rows.txt t'
         sox -n -r 4000 -b 16 tone.wav synth 0.2 sine 440; sox tone.wav tone.flac
         mkdir store; cp rows.gz store/a.gz; cp rows.gz store/b.gz",
    );
    sandbox.scathe("generate --format pdf --size 4kb --name page.pdf --out .").exits(0);
    for reader in [
        "rows.gz -- gzip -dc {}",
        "rows.gz -- gzip -d {}",
        "rows.txt.xz -- xz -dc {}",
        "rows.txt.zst -- zstd -dc {}",
        "rows.txt.bz2 -- bzip2 -dc {}",
        "rows.txt.lz4 -- lz4 -dc {}",
        "rows.txt.br --decoder 'brotli -dc {}' -- brotli -t {}",
        "rows.tar -- tar -xOf {}",
        "rows.zip -- unzip -p {}",
        "s.db -- sqlite3 {} .dump",
        "tone.wav -- sox -D {} -t raw -",
        "page.pdf -- pdftotext {} -",
        "page.pdf -- qpdf --check {}",
        "rows.txt -- jq . {}",
        "rows.txt -- perl -ne print {}",
        "rows.txt -- openssl base64 -in {} -out {out}",
        "rows.txt -- openssl sha256 -r -out {out} {}",
        "rows.txt -- awk 1 {}",
        "rows.txt -- grep . {}",
        "rows.txt -- cp {} {out}",
        "tone.flac -- flac -dcs {}",
        "rows.txt -- sed s/1/one/ {}",
        "store -- gzip -dc {}/a.gz {}/b.gz",
    ] {
        is_forked(&sandbox, &format!("--cases 16 -j1 {reader}"));
    }
    let node = "node -e 'process.stdout.write(fs.readFileSync(process.argv[1]))' {}";
    let said = both_ways(&sandbox, &format!("rows.txt --cases 4 -j1 -- {node}"));
    assert!(said.starts_with("no snapshot"), "{said}");
}

#[test]
fn what_a_reader_does_first_belongs_to_every_case() {
    let sandbox = sandbox();
    for habit in ["stat", "print", "seed", "offset", "pipe", "output", "blocked", "crash"] {
        let output = if habit == "output" { "{out}" } else { "" };
        is_forked(&sandbox, &format!("rows.txt --cases 40 -j2 -- ./habits {habit} {{}} {output}"));
    }
}

#[test]
fn limits_hold_for_each_fork_and_its_descendants_are_killed() {
    let sandbox = sandbox();
    let plan = "rows.txt --cases 3 --kinds zero-sector -j1 --json";
    let habits = format!("env PIDS={} ./habits", sandbox.path("pids").display());
    for (flags, habit, note) in [
        ("--timeout 0.5 --no-confine", "hang", "hang"),
        ("--memory 50mb", "hoard", "memory_limit"),
        ("--output-limit 1mb", "flood", "output_limit"),
    ] {
        let said = sandbox.audit(&format!("--verbose {plan} {flags} -- {habits} {habit} {{}}"));
        assert!(!said.says(FORKED).stderr.contains(DISAGREED), "{habit}");
        let rows = sandbox.rows("ev");
        assert!(rows.len() == 3 && rows.iter().all(|row| row.to_string().contains(note)), "{rows:#?}");
    }
    assert!(matches!(noted_and_alive(&sandbox), (3.., 0)));
}

#[test]
fn a_reader_that_cannot_be_forked_gets_fresh_processes_and_one_line_says_why() {
    let sandbox = sandbox();
    for (reader, why) in [
        ("./habits thread {}", "starts threads"),
        ("./habits child {}", "starts child processes"),
        ("./habits timer {}", "sets a timer"),
        ("./habits stdin {}", "reads stdin"),
        ("./habits shared {}", "maps shared memory"),
        ("./habits old-id {}", "a signal was sent"),
        ("cat", "arrives on stdin"),
    ] {
        let said = both_ways(&sandbox, &format!("rows.txt --cases 12 -j2 -- {reader}"));
        let reasons: Vec<_> = said.lines().filter(|line| !line.starts_with(FORKED)).collect();
        assert!(matches!(reasons[..], [reason] if reason.contains(why)), "{reader}: {said}");
    }
}

#[test]
fn one_disagreement_sends_the_run_back_to_fresh_processes() {
    let sandbox = sandbox();
    for habit in ["fork-prints", "fork-accepts", "fork-refuses"] {
        let said = both_ways(&sandbox, &format!("rows.txt --cases 30 -- ./habits {habit} {{}}"));
        assert!(said.contains(DISAGREED), "{habit}: {said}");
    }
}

#[test]
fn the_protocol_and_a_folder_that_was_told_so_never_use_one() {
    let sandbox = sandbox();
    sandbox.sh("seq 2000 | gzip > donor.gz");
    let protocol = sandbox.audit("rows.gz --verbose --protocol axis5 --donor donor.gz -- gzip -dc {}");
    assert!(!protocol.exits(0).stderr.contains("snapshot"));
    for (out, prepare, evaluate) in [("a", "--no-snapshot", ""), ("b", "", "--no-snapshot")] {
        sandbox
            .scathe(&format!("prepare audit rows.gz --cases 5 --out {out} {prepare} -- gzip -dc {{}}"))
            .exits(0);
        let ran = sandbox.scathe(&format!("evaluate {out} --verbose {evaluate}")).exits(0);
        assert!(!ran.stderr.contains("snapshot"));
    }
}

#[test]
fn the_snapshot_dies_with_scathe() {
    let sandbox = sandbox();
    let pids = sandbox.path("pids");
    let arguments = "audit rows.txt --kinds zero-sector -j1 --timeout 100 --no-confine -- ./habits hang {}";
    let mut scathe = sandbox.scathe_command().args(arguments.split(' ')).env("PIDS", pids).spawn().unwrap();
    let habits = sandbox.path("habits").canonicalize().unwrap();
    let running = || {
        let processes = std::fs::read_dir("/proc").unwrap().flatten();
        processes
            .filter(|process| process.path().join("exe").read_link().is_ok_and(|exe| exe == habits))
            .count()
    };
    eventually("a snapshot, its fork and that one's child", || {
        noted_and_alive(&sandbox).1 == 1 && running() == 3
    });
    scathe.kill().unwrap();
    scathe.wait().unwrap();
    eventually("their end", || running() == 0);
}

#[test]
fn a_reader_that_prints_the_time_never_passes_its_control_with_the_clock_set_back() {
    let sandbox = sandbox();
    sandbox.write("clock.py", "import time\ndef read(path): return open(path).read() + time.ctime()");
    for reader in [
        "-- ./habits clock {}",
        "-- sh -c 'cat {}; date'",
        "-- sh -c 'cp {} copy; cat {}; stat -c %Y copy'",
        "--python clock:read",
    ] {
        sandbox.audit(&format!("rows.txt --cases 1 {reader}")).exits(11).says("--ignore");
    }
    // Late in a second, waiting is the faster way.
    eventually("a run that does not wait", || {
        let ran = sandbox.audit("rows.gz --verbose --cases 1 -- sh -c 'cat {} | gzip -d'");
        ran.stderr.contains("passed with the clock set back")
    });
}
