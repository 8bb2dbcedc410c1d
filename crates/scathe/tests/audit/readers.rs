//! The ways in which real readers mislead a naive harness, a test each.

use crate::{IN_DATA, IN_MTIME, noted_and_alive, sandbox};

#[test]
fn a_checker_that_prints_nothing_is_unknown_until_a_decoder_decides() {
    let sandbox = sandbox();
    sandbox.sh("brotli rows.txt -o rows.br");
    sandbox.audit("rows.br --cases 100 -- brotli -t {}").exits(12).prints("UNKNOWN").prints("--decoder");
    let blind = sandbox.scathe("report ev --format json").json()["counts"]["off"].clone();
    assert_eq!(blind["harmless"], 0);

    let decided = sandbox
        .audit("rows.br --cases 100 --json --decoder 'brotli -dc {}' -- brotli -t {}")
        .exits(10)
        .json();
    let count = |outcome: &str| decided["counts"]["off"][outcome].as_u64().unwrap();
    assert_eq!(blind["accepted"], count("silent_error") + count("harmless"));
}

#[test]
fn a_checker_that_prints_a_verdict_is_blind_too() {
    let sandbox = sandbox();
    assert_eq!(
        sandbox.outcome(&format!("rows.gz {IN_MTIME} -- sh -c 'gzip -t {{}} && echo {{}}: OK'")),
        "accepted"
    );
    let counting = "sh -c 'gzip -t {} && echo 1 file tested'";
    assert_eq!(sandbox.outcome(&format!("rows.gz {IN_MTIME} -- {counting}")), "accepted");
    assert_eq!(sandbox.outcome(&format!("rows.gz {IN_MTIME} -- seq 500")), "accepted");
}

#[test]
fn a_reader_that_accepts_anything_never_passes_without_a_word() {
    let sandbox = sandbox();
    sandbox.audit("rows.gz --cases 20 -- true {}").exits(12).prints("UNKNOWN");
    sandbox.audit("rows.txt --damage bit:at=2000,bit=0 -- file -b {}").exits(12).prints("refused nothing");
    sandbox
        .audit("rows.txt --damage bit:at=2000,bit=0 --partial-output -- file -b {}")
        .exits(0)
        .prints("refused nothing");
    assert_eq!(sandbox.scathe("report ev --format json").json()["accepts_noise"], true);
}

#[test]
fn a_reader_that_refuses_anything_fails_its_control() {
    let sandbox = sandbox();
    sandbox.audit("rows.gz -- false {}").exits(11).says("did not accept the undamaged file (exit 1)");
    sandbox.audit("rows.gz -- gzip --decompres-it {}").exits(11).says("unrecognized option");
    assert!(!sandbox.path("ev").exists(), "the mended command must be able to use the same --out");
}

#[test]
fn damage_reported_on_stdout_is_shown_and_can_count_as_refusal() {
    let sandbox = sandbox();
    sandbox.stand_in("echo '*** in database main: page 2 is corrupt ***'");
    sandbox
        .audit("rows.txt --damage bit -- ./stand-in {}")
        .exits(10)
        .prints("in database main")
        .prints("--refuse-if-stdout");
    assert_eq!(
        sandbox.outcome("rows.txt --damage bit --refuse-if-stdout 'corrupt ...$' -- ./stand-in {}"),
        "refusal"
    );
    sandbox.audit("rows.txt --refuse-if-stdout ^17$ -- ./stand-in {}").exits(11).says("narrow the pattern");
}

#[test]
fn a_warning_with_exit_zero_is_still_a_silent_error() {
    let sandbox = sandbox();
    sandbox.sh("seq 40000 | bgzip > rows.bgz");
    let first_block = 1 + u16::from_le_bytes(sandbox.read("rows.bgz")[16..18].try_into().unwrap());
    let cut = format!("rows.bgz --damage truncate:keep={first_block}");
    assert_eq!(sandbox.outcome(&format!("{cut} -- bgzip -dc {{}}")), "silent_error warned");
    sandbox.scathe("report ev").prints("came with a warning");
    assert_eq!(sandbox.outcome(&format!("{cut} --refuse-if-stderr EOF -- bgzip -dc {{}}")), "refusal");
}

#[test]
fn a_nonzero_exit_with_the_right_output_is_a_refusal_unless_allowed() {
    let sandbox = sandbox();
    assert_eq!(sandbox.outcome("rows.gz --damage append-junk -- gzip -dc {}"), "refusal right_output");
    assert_eq!(sandbox.outcome("rows.gz --damage append-junk --ok-exit 2 -- gzip -dc {}"), "harmless warned");
}

#[test]
fn the_path_and_the_time_are_the_same_in_every_case() {
    let sandbox = sandbox();
    let reader = "sh -c 'stat -c \"%n %y %a\" {}; gzip -dc {}'";
    let mut audit = sandbox.scathe_command();
    audit.env("TZ", "Asia/Tokyo").args(
        shlex::split(&format!("audit rows.gz --regions mtime --cases 20 -j4 --out ev -- {reader}")).unwrap(),
    );
    assert!(audit.output().unwrap().status.success());
    assert!(sandbox.read("ev/baseline").starts_with(b"rows.gz 2000-01-01 00:00:00.000000000 +0000 644\n"));
    assert!(sandbox.rows("ev").iter().any(|row| row["outcome"] == "harmless"));
}

#[test]
fn stderr_is_never_compared() {
    let reader = "sh -c 'date +%N >&2; gzip -dc {}'";
    assert_eq!(sandbox().outcome(&format!("rows.gz {IN_MTIME} -- {reader}")), "harmless");
}

#[test]
fn output_that_changes_each_second_stops_the_audit_until_it_is_ignored() {
    let sandbox = sandbox();
    let reader = "sh -c 'gzip -dc {}; echo read at $(date +%s)'";
    sandbox
        .audit(&format!("rows.gz {IN_MTIME} -- {reader}"))
        .exits(11)
        .says("Line 1001 differs")
        .says("--ignore");
    assert_eq!(sandbox.outcome(&format!("rows.gz {IN_MTIME} --ignore 'at \\d+' -- {reader}")), "harmless");
    assert_eq!(
        sandbox.outcome(&format!("rows.gz {IN_DATA} --ignore 'at \\d+' -- {reader}")),
        "silent_error warned"
    );
}

#[test]
fn a_reader_that_breaks_midway_leaves_no_rows() {
    let sandbox = sandbox();
    let mark = sandbox.path("broken").display().to_string();
    // After the first empty file it refuses everything, which would look like a perfect score.
    sandbox.script("reader", &format!("[ -s \"$1\" ] || touch {mark}\n[ ! -e {mark} ] && cat \"$1\""));
    sandbox.scathe("prepare audit rows.txt --cases 30 --no-confine --out ev -- ./reader {}").exits(0);
    sandbox.scathe("evaluate ev").exits(11);
    assert_eq!(sandbox.sh("zstd -dc ev/shards/*/observations.jsonl.zst").stdout.lines().count(), 1);
    assert!(!sandbox.path("ev/seal.json").exists());
}

#[test]
fn a_reader_that_needs_the_extension_and_deletes_its_input_gets_a_new_one() {
    let sandbox = sandbox();
    let original = sandbox.read("rows.gz");
    sandbox.audit("rows.gz --cases 60 -j1 -- sh -c 'gzip -d {} && cat rows'").exits(0);
    let outcomes: Vec<_> = sandbox.rows("ev").iter().map(|row| row["outcome"].clone()).collect();
    sandbox.audit("rows.gz --cases 60 -- gzip -dc {}").exits(0);
    assert_eq!(outcomes, sandbox.rows("ev").iter().map(|row| row["outcome"].clone()).collect::<Vec<_>>());
    assert_eq!(sandbox.read("rows.gz"), original);
}

#[test]
fn every_case_gets_exactly_its_bytes_whatever_the_last_reader_did() {
    let sandbox = sandbox();
    sandbox.sh("seq 100000 > large.txt");
    let scribble = "printf X | dd of={} bs=1 seek=9 conv=notrunc status=none; touch -d 2000-01-01 {}";
    for afterwards in ["true", scribble, "rm {}; ln -s /dev/zero {}", "rm {}; mkdir -m 0 {}"] {
        sandbox
            .audit(&format!("large.txt --cases 80 -j1 --keep all -- sh -c 'cat {{}}; {afterwards}'"))
            .exits(10);
        sandbox.sh("for case in ev/cases/*; do cmp $case/damaged $case/output; done");
    }
}

#[test]
fn an_untouched_file_is_not_copied_afresh() {
    let sandbox = sandbox();
    sandbox.sh("seq 100000 > large.txt");
    // A new file would have a new time of birth.
    let reader = "sh -c 'stat -c \"%i %w\" {} >&2; cat {}'";
    sandbox.audit(&format!("large.txt --cases 30 -j1 --keep all -- {reader}")).exits(10);
    assert_eq!(sandbox.sh("sort -u ev/cases/*/stderr").stdout.lines().count(), 1);
}

#[test]
fn nothing_that_a_reader_leaves_reaches_the_next_case() {
    let sandbox = sandbox();
    let reader =
        "sh -c 'ls -A; mkdir -p a/b; touch a/b/c {}.fai; chmod 0 a; gzip -dc {} > {out} || rm {out}'";
    sandbox
        .audit(&format!("rows.gz --cases 20 -j1 --refuse-if-stdout '^(a|.*fai|scathe.*)$' -- {reader}"))
        .exits(10);
    for row in sandbox.rows("ev").iter().filter(|row| row["outcome"] != "harmless") {
        assert_eq!(row["outcome"], "silent_error");
        assert!(row["notes"].to_string().contains("no_output_file"), "{row}");
    }
}

#[test]
fn passing_unknown_bytes_through_is_a_finding() {
    let sandbox = sandbox();
    sandbox.sh("zstd -q rows.txt");
    assert_eq!(sandbox.outcome("rows.txt.zst --damage zero-head -- zstdcat {}"), "silent_error");
}

#[test]
fn a_question_meets_neither_stdin_nor_a_terminal() {
    let sandbox = sandbox();
    sandbox.stand_in("read answer || read answer < /dev/tty || exit 3");
    let audit =
        format!("{} audit rows.txt --damage bit --out ev -- ./stand-in {{}}", env!("CARGO_BIN_EXE_scathe"));
    sandbox.sh(&format!("yes | head -5 | script -qec '{audit}' /dev/null"));
    assert_eq!(sandbox.rows("ev")[0]["exit"], 3);
}

#[test]
fn a_shell_that_hides_a_failure_is_noted() {
    let sandbox = sandbox();
    sandbox.audit(&format!("rows.gz {IN_DATA} -- sh -c 'gzip -dc {{}} | cat'")).exits(10).prints("pipefail");
    sandbox.stand_in("sh -c 'kill -SEGV $$'");
    assert_eq!(sandbox.outcome("rows.txt --damage bit -- ./stand-in {}"), "refusal signal_through_shell");
}

#[test]
fn a_failure_that_looks_like_a_refusal_is_noted() {
    let sandbox = sandbox();
    sandbox.stand_in("echo \"thread 'main' panicked at src/main.rs:3:5\" >&2; exit 101");
    assert_eq!(sandbox.outcome("rows.txt --damage bit -- ./stand-in {}"), "refusal panic");
    let python = "python3 -c 'import gzip, sys; print(gzip.open(sys.argv[1]).read())' {}";
    assert_eq!(sandbox.outcome(&format!("rows.gz {IN_DATA} -- {python}")), "refusal traceback");
}

#[test]
fn a_sanitized_reader_works_with_no_flag_but_not_under_the_protocol() {
    let sandbox = sandbox();
    sandbox.write(
        "reader.c",
        "#include <stdio.h>\n#include <stdlib.h>
         int main(void) { char *table = calloc(64, 1); printf(\"%d\\n\", table[getchar()]); free(table); }",
    );
    // Some kernels randomise addresses more than older sanitizers can bear.
    sandbox.sh("gcc -fsanitize=address -no-pie reader.c -o reader");
    let reader = "setarch -R ./reader";
    assert_eq!(
        sandbox.outcome(&format!("rows.txt --damage fill:at=0,value=64 -- {reader}")),
        "refusal sanitizer"
    );
    sandbox
        .audit(&format!("rows.txt --protocol axis5 --donor rows.gz -- {reader}"))
        .exits(11)
        .says("address space");
}

#[test]
fn memory_is_bounded_across_the_readers_processes() {
    let sandbox = sandbox();
    sandbox.stand_in("head -c 1000m /dev/zero | tail; sleep 600");
    assert_eq!(
        sandbox.outcome("rows.txt --damage bit --memory 64mb --timeout 100 -- ./stand-in {}"),
        "crash memory_limit"
    );
}

#[test]
fn output_without_end_meets_the_limit() {
    let sandbox = sandbox();
    sandbox.stand_in("exec yes");
    assert_eq!(sandbox.outcome("rows.txt --damage bit --timeout 100 -- ./stand-in {}"), "crash output_limit");
}

#[test]
fn nothing_outlives_its_case() {
    let sandbox = sandbox();
    let pids = sandbox.path("pids").display().to_string();
    let children = format!(
        "for pid in $(cat {pids}); do [ -e /proc/$pid ] && exit 7; done
         sleep 600 & echo $! >> {pids}
         setsid sh -c 'sleep 600 & echo $! >> {pids}'"
    );
    for (ending, outcome) in [("exit 1", "refusal"), ("sleep 600", "hang")] {
        sandbox.write("pids", "");
        sandbox.stand_in(&format!("[ $(wc -c < \"$1\") = 3893 ] || exit 1\n{children}\n{ending}"));
        sandbox.audit("rows.txt --kinds bit --cases 2 -j1 --timeout 2 --no-confine -- ./stand-in {}");
        assert!(sandbox.rows("ev").iter().all(|row| row["outcome"] == outcome && row["exit"] != 7));
        assert!(matches!(noted_and_alive(&sandbox), (4.., 0)));
    }
}

#[test]
fn relative_paths_work_from_the_scratch_folder_and_from_elsewhere() {
    let sandbox = sandbox();
    sandbox.write("tools/unpack.py", "import gzip\ndef unpack(path): return gzip.open(path).read()");
    sandbox.write(
        "tools/read.py",
        "import sys, unpack\nprint(open(sys.argv[1].split('=')[-1]).read(), unpack.unpack(sys.argv[2]))",
    );
    sandbox.write("conf.toml", "level = 1");
    for reader in [
        "python3 tools/read.py conf.toml {}",
        "python3 ./tools/read.py --config=./conf.toml {}",
        "sh -c 'python3 tools/read.py conf.toml {}'",
    ] {
        assert_eq!(sandbox.outcome(&format!("rows.gz {IN_MTIME} -- {reader}")), "harmless", "{reader}");
    }
    let mut elsewhere = sandbox.scathe_command();
    let replayed =
        elsewhere.current_dir("/").arg("replay").arg(sandbox.path("ev")).arg("byte-00").output().unwrap();
    crate::Ran::from(replayed).exits(0).prints("harmless");
}

#[test]
fn a_word_that_is_also_a_file_here_keeps_its_meaning() {
    let sandbox = sandbox();
    sandbox.sh("tar -cf rows.tar rows.txt");
    for reader in ["tar -xOf {} rows.txt", "sh -c 'tar -xf {}; cat rows.txt'", "tar -xOf rows.tar"] {
        assert_eq!(
            sandbox.outcome(&format!("rows.tar --damage bit:at=600 -- {reader}")),
            "silent_error",
            "{reader}"
        );
    }
}

#[test]
fn a_reader_writes_only_to_its_scratch_folder_unless_that_is_lifted() {
    let sandbox = sandbox();
    let reader = format!("sh -c 'echo > {} && cat {{}} > /dev/stdout'", sandbox.path("outside").display());
    sandbox.audit(&format!("rows.txt --damage bit -- {reader}")).exits(11).says("--no-confine");
    assert!(!sandbox.path("outside").exists());
    sandbox.audit(&format!("rows.txt --damage bit --no-confine -- {reader}")).exits(10);
    assert!(sandbox.path("outside").exists());
    sandbox
        .audit("rows.txt --damage bit -- sh -c 'cat {} > $(mktemp); cat {} > /dev/stdout 2> /dev/null'")
        .exits(10);
}

#[test]
fn a_reader_starts_with_no_signal_blocked_and_the_usual_ones_not_ignored() {
    let sandbox = sandbox();
    let audit = "audit rows.gz --damage truncate --out ev -- grep -E '^Sig(Blk|Ign)' /proc/self/status";
    let script = format!("trap '' HUP INT XFSZ; {} {audit} || :", env!("CARGO_BIN_EXE_scathe"));
    let masks = sandbox.sh(&format!("({script}) > /dev/null; cut -f2 ev/baseline")).stdout;
    let masks: Vec<_> = masks.lines().map(|mask| u64::from_str_radix(mask, 16).unwrap()).collect();
    let [hup, int, pipe, xfsz] = [1, 2, 13, 25].map(|signal| 1 << (signal - 1));
    assert_eq!([masks[0], masks[1] & (hup | int | pipe | xfsz)], [0, 0]);
}
