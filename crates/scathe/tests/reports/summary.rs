//! What the summary on a terminal says, and what it must not say.

use crate::harness::{Ran, Sandbox};
use crate::{audit_word, with_notes, with_word};

#[test]
fn like_findings_read_as_one_cause_with_commands_that_work() {
    let sandbox = with_notes();
    let ran =
        sandbox.scathe("audit notes.tar --cases 150 --verbose --out \"it's here\" -- tar -xOf {}").exits(10);
    let rows = sandbox.scathe("report \"it's here\" --format jsonl").exits(0).json_lines();
    let silent = rows.iter().filter(|row| row["outcome"] == "silent_error").count();
    let ran = ran
        .prints(&format!("FAIL The reader returned wrong data and reported success for {silent} of 150"))
        .prints("13 silent_error by the format's fault: unprotected file data remedy tar checks only")
        .prints("smallest bit:at=")
        .prints("This is a sample (seed")
        .prints("weighted toward the file's structure")
        .prints("95% interval")
        .prints("The truth is the reader's own output");
    assert!(silent > 10 && ran.stdout.matches("scathe replay").count() <= 4, "{}", ran.stdout);
    sandbox.scathe(ran.offered("verify")).exits(0);
    sandbox.scathe(ran.offered("replay")).prints("silent_error").prints("recorded the same outcome");
    assert_eq!(sandbox.scathe("report \"it's here\"").exits(0).stdout, ran.stdout);
}

#[test]
fn a_finding_shows_where_the_output_differs() {
    let sandbox = with_notes();
    let audit =
        |damage: &str| sandbox.scathe(&format!("audit notes.txt --damage {damage} -- cat {{}}")).exits(10);
    audit("bit:at=48,bit=0")
        .prints("same length; first differs at line 3 (byte 48)")
        .prints(r"expected line 03 of the text\n")
        .prints(r"got line 03 nf the text\n");
    audit("truncate:keep=45")
        .prints("755 bytes shorter; stops early at line 3 (byte 45)")
        .prints("(end of output)");
    audit("append-junk:bytes=70").prints("past the end: wrong output").prints("70 bytes longer");
    sandbox.write("binary", (0..=255).collect::<Vec<u8>>());
    let ran = sandbox.scathe("audit binary --damage byte:at=9,mask=255 -- cat {}");
    ran.prints("first differs at byte 9")
        .prints("expected 05 06 07 08 09 0a")
        .prints("got 05 06 07 08 f6 0a");
}

#[test]
fn cuts_are_one_cause_whatever_regions_they_fall_in() {
    let ran = with_word().scathe("audit word --every cut -- cat {}").exits(10);
    ran.prints(
        "8 silent_error when cut short: wrong output in body 4, head 2, tail 2 smallest truncate:keep=7",
    );
}

#[test]
fn lines_are_counted_far_into_an_output() {
    let sandbox = Sandbox::new();
    sandbox.write("long", "123456789\n".repeat(30_000));
    sandbox.scathe("audit long --damage bit:at=200003,bit=0 -- cat {}").prints("line 20,001 (byte 200,003)");
}

#[test]
fn the_map_puts_outcomes_where_they_are_and_every_bit_gives_the_exact_chance() {
    let sandbox = with_word();
    sandbox
        .scathe("audit word --every bit --verbose --partial-output -- head -c 3 {}")
        .exits(10)
        .prints("map 0 [XXX.....] 8")
        .prints("This is exhaustive for every single-bit flip")
        .prints("38% of random bit flips go unnoticed (exactly 24 of 64)")
        .omits("interval");
}

#[test]
fn a_pass_says_when_the_reader_refused_nothing_or_shows_little_of_the_file() {
    let sandbox = with_notes();
    sandbox
        .scathe("audit notes.txt --damage bit:at=500,bit=0 --partial-output -- head -n 1 {}")
        .exits(0)
        .prints("PASS")
        .prints("refused nothing and accepts even random bytes, so this does not show that it notices damage")
        .prints("harmless means only that this output was unchanged");
    let strict = sandbox.scathe("audit notes.gz --cases 60 --kinds bit -- gzip -dc {}").exits(0);
    strict.prints("PASS").omits("refused nothing").omits("random bytes").omits("harmless means");
}

#[test]
fn a_silent_checker_is_unknown_until_a_decoder_is_given() {
    let sandbox = with_notes();
    let audit = |options: &str| {
        sandbox.scathe(&format!("audit notes.gz --damage bit:at=4,bit=0 {options} -- gzip -t {{}}"))
    };
    audit("")
        .exits(12)
        .prints("UNKNOWN")
        .prints("says nothing about the content")
        .prints("--decoder")
        .omits("PASS");
    audit("--verbose --decoder 'gzip -dc {}'").exits(0).prints("PASS").prints("the decoder's own output");
}

#[test]
fn a_given_truth_a_lifted_confinement_and_a_command_under_the_protocol_are_stated() {
    let sandbox = with_notes();
    let ran = sandbox.scathe(
        "audit notes.gz --damage truncate:keep=9 --truth notes.txt --no-confine --verbose -- gzip -dc {}",
    );
    ran.exits(0).prints("the truth that was given").prints("not confined").omits("does not conform");
    sandbox.sh("seq 30000 | gzip -n > a.gz; seq 9 40000 | gzip -n > b.gz");
    sandbox
        .scathe("audit a.gz --donor b.gz --protocol axis5 --verbose -- gzip -dc {}")
        .prints("damage (guard on)")
        .prints("damage (guard off)")
        .prints("The SHA-256 guard stopped 100 of 100")
        .prints("does not conform to the protocol");
}

#[test]
fn resealed_cases_are_counted_apart() {
    let ran = with_notes().scathe("audit notes.tar --cases 60 --reseal --verbose -- tar -xOf {}");
    ran.prints("damage (resealed)").prints("never counts toward the verdict");
}

#[test]
fn each_hint_names_an_option_that_settles_it() {
    let sandbox = with_word();
    let warns = "echo checksum is off >&2; cat \"$1\"";
    let ran = audit_word(&sandbox, "", warns).exits(10);
    ran.prints("8 silent errors came with a warning on stderr, such as \"checksum is off\"")
        .prints("--refuse-if-stderr");
    audit_word(&sandbox, "--refuse-if-stderr checksum", warns).exits(0).omits("came with a warning");

    let complains = "echo '*** Error: bad page'";
    let ran = audit_word(&sandbox, "", complains).exits(10).prints("reads like an error message");
    let option = ran.stdout.split('`').find(|code| code.starts_with("--refuse-if-stdout")).unwrap();
    audit_word(&sandbox, option, complains).exits(0).omits("error message");

    let grumbles = "grep -qa -e abc -e efg \"$1\" || exit 1; echo abcdefg; exit 2";
    audit_word(&sandbox, "", grumbles)
        .prints("8 of the refusals came with the right output")
        .prints("--ok-exit 2");
    audit_word(&sandbox, "--ok-exit 2", grumbles).omits("--ok-exit");
    let fails_alike = "grep -qa abc \"$1\" && echo abcdefg; exit 2";
    audit_word(&sandbox, "", fails_alike).omits("came with the right output");
}

#[test]
fn a_word_of_complaint_in_the_data_is_no_error_message() {
    let sandbox = Sandbox::new();
    sandbox.write("log", "an error, and another error\n");
    sandbox.scathe("audit log --damage bit:at=0,bit=0 -- cat {}").exits(10).omits("error message");
}

#[test]
fn failures_that_look_like_refusals_are_counted_apart() {
    let sandbox = with_word();
    for (script, hint) in [
        ("echo \"thread 'main' panicked at src/main.rs:2:5:\" >&2; exit 101", "ended in a panic"),
        ("echo 'Traceback (most recent call last):' >&2; exit 1", "ended in an uncaught exception"),
        (
            "echo '==1==ERROR: AddressSanitizer: heap-buffer-overflow' >&2; exit 1",
            "ended in a sanitizer's report",
        ),
        ("sh -c 'kill -SEGV $$'; exit $?", "ended in a signal behind a shell"),
    ] {
        let ran = audit_word(&sandbox, "--fail-on silent_error", script);
        ran.exits(0).prints("8 cases (first: byte-0)").prints(hint);
    }
    audit_word(&sandbox, "", "exit 1").exits(0).omits("first: byte-0");
}

#[test]
fn a_pipeline_is_told_of_pipefail_unless_it_has_it() {
    let sandbox = with_notes();
    let audit = |script: &str| {
        sandbox
            .scathe(&format!("audit notes.gz --damage truncate:keep=30 -- bash -c '{script}gzip -dc | cat'"))
    };
    audit("").exits(10).prints("reports only its last command's failure");
    audit("set -o pipefail; ").exits(0).omits("last command's failure");
}

#[test]
fn a_crash_is_shown_although_integrity_passes() {
    let ran = audit_word(&with_word(), "", "kill -SEGV $$").exits(10);
    ran.leads_with("FAIL").prints("killed by SIGSEGV").prints("never reported success with wrong data");
}

#[test]
fn colour_follows_the_environment_and_a_reader_cannot_steer_the_terminal() {
    let sandbox = with_word();
    let ran =
        audit_word(&sandbox, "--out e", r"printf '\033[2Jx\n'; printf 'a\033]0;title\007' >&2").exits(10);
    assert!(!ran.prints(r"\x1b[2Jx").prints(r"a\x1b]0;title\x07").stdout.contains('\x1b'));
    let with = |variables: &[&str]| {
        let mut command = sandbox.scathe_command();
        command.args(["report", "e"]).env_remove("NO_COLOR").envs(variables.iter().map(|name| (name, "1")));
        Ran::from(command.output().unwrap()).exits(0).stdout
    };
    let coloured = with(&["CLICOLOR_FORCE"]);
    assert!(coloured.contains("\x1b[31m") && !coloured.contains("\x1b[2J") && !coloured.contains('\x07'));
    assert!(!with(&["CLICOLOR_FORCE", "NO_COLOR"]).contains('\x1b'));
}
