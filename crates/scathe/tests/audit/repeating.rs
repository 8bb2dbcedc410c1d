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

/// Refuses all but 3,000 letters, except for one time in `ONE_IN`. It draws that as it starts, or else as it reads.
const GAMBLER: &str = r#"
#include <stdio.h>
#include <sys/random.h>
int main(int count, char **words) {
    unsigned drawn; char bytes[4096] = {0}; int sum = 0;
    if (AT_START) getrandom(&drawn, sizeof drawn, 0);
    size_t len = fread(bytes, 1, sizeof bytes, fopen(words[1], "rb"));
    if (!AT_START) getrandom(&drawn, sizeof drawn, 0);
    for (size_t at = 0; at < len; at++) sum += bytes[at] != 'a';
    if (drawn % ONE_IN == 0 && (sum || EVEN_IF_WHOLE)) return puts("lost") < 0;
    return sum || len != 3000 || fwrite(bytes, 1, len, stdout) != len;
}
"#;

fn gamble(settings: &str, cases: u32) -> crate::Ran {
    let sandbox = sandbox();
    sandbox.write("gambler.c", GAMBLER);
    sandbox.write("letters", "a".repeat(3000));
    sandbox.sh(&format!("cc {settings} gambler.c -o gambler"));
    sandbox.audit(&format!("letters --kinds bit --cases {cases} -j1 -- ./gambler {{}}"))
}

#[test]
fn wrong_data_that_keeps_coming_on_damaged_files_alone_is_a_finding() {
    gamble("-DONE_IN=8 -DAT_START=0 -DEVEN_IF_WHOLE=0", 200).exits(10).prints("wrong only in some runs");
    let unsteady = gamble("-DONE_IN=8 -DAT_START=0 -DEVEN_IF_WHOLE=1", 200);
    assert!(!unsteady.stdout.contains("wrong only in some runs"), "{unsteady:#?}");
}

#[test]
fn a_snapshot_does_not_freeze_a_choice_that_is_wrong_in_some_starts() {
    gamble("-DONE_IN=8 -DAT_START=1 -DEVEN_IF_WHOLE=0", 300).exits(10);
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
    assert!(runs.lines().count() > 3 && runs.lines().all(|runs| runs.parse::<u32>().unwrap() > 1), "{runs}");
}
