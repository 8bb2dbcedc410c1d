//! A finding counts only if it repeats.

use crate::harness::Sandbox;
use crate::sandbox;

/// `stray` adds a line the first time that it reads a damaged file. `hoard` uses much memory then.
const READER: &str = r#"
import gzip, os, sys, time
def is_first_damage(path):
    if open(path, "rb").read(8)[4:] == bytes(4) or os.path.exists(MARK): return False
    open(MARK, "w").close()
    return True
def stray(path): return gzip.open(path).read() + b"stray\n" * is_first_damage(path)
def hoard(path):
    data = gzip.open(path).read()
    if is_first_damage(path): pages = b"x" * (300 << 20); time.sleep(600)
    return data
def always_wrong(path): return gzip.open(path).read() + os.urandom(4) * any(open(path, "rb").read(8)[4:])
if __name__ == "__main__": sys.stdout.buffer.write(globals()[sys.argv[1]](sys.argv[2]))
"#;

/// Audits one function as a command and as a warm worker.
fn both_ways(function: &str, check: impl Fn(&Sandbox, crate::Ran)) {
    for reader in [format!("-- python3 reader.py {function} {{}}"), format!("--python reader:{function}")] {
        let sandbox = sandbox();
        sandbox.write("reader.py", format!("MARK = {:?}{READER}", sandbox.path("mark")));
        let plan =
            "rows.gz --regions mtime --kinds bit --cases 6 -j1 --memory 100mb --timeout 100 --no-confine";
        check(&sandbox, sandbox.audit(&format!("{plan} {reader}")));
    }
}

#[test]
fn a_stray_line_makes_the_reader_unsteady_and_not_wrong() {
    both_ways("stray", |sandbox, ran| {
        assert!(!ran.exits(12).prints("the reader is unsteady").stderr.contains("state"));
        assert_eq!(sandbox.rows("ev")[0]["outcome"], "no_answer");
    });
}

#[test]
fn wrong_output_that_differs_each_time_is_still_a_finding() {
    both_ways("always_wrong", |_, ran| drop(ran.exits(10).prints("6 of 6 damaged files")));
}

#[test]
fn reaching_the_memory_limit_once_is_neither_state_nor_a_finding() {
    both_ways("hoard", |_, ran| assert!(!ran.exits(0).stderr.contains("state")));
}

#[test]
fn every_case_that_the_summary_shows_was_run_again() {
    let sandbox = sandbox();
    let log = sandbox.path("log").display().to_string();
    sandbox.script("reader", &format!("sha256sum < \"$1\" >> {log}; cat \"$1\""));
    sandbox.audit("rows.txt --cases 100 --no-confine -- ./reader {}").exits(10);
    sandbox.scathe("export ev --out shown --one-each").exits(0);
    let runs = sandbox
        .sh("for file in shown/cases/*/*; do grep -c $(sha256sum < $file | cut -c-64) log; done")
        .stdout;
    assert!(runs.lines().count() > 5 && runs.lines().all(|runs| runs.parse::<u32>().unwrap() > 1), "{runs}");
}
