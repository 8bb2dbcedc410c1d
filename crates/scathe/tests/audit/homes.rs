//! `--home`: each case has a copy of the folder, the original stays as it is, and no key reaches the evidence.

use crate::harness::Sandbox;
use crate::{IN_DATA, IN_MTIME, sandbox};

const KEY: &str = "kq7Zx81PwmT40vbn";

/// Fails in a home that is not as the original, and then changes all of it.
const SPOIL: &str = r#"set -e; cd; test "$(ls | xargs)" = "big key link sub"; test "$(cat sub/note)" = kept
test $(wc -c < big) = 99999; test $(stat -c %a key) = 600; cat key >&2
echo more >> big; echo other > link; touch new; rm key; chmod 0 sub; cd "$OLDPWD""#;

fn with_home() -> Sandbox {
    let sandbox = sandbox();
    sandbox.write("h/key", format!("# the key\nid = {KEY}\n"));
    sandbox.write("h/sub/note", "kept");
    sandbox.sh("chmod 600 h/key; head -c 99999 /dev/zero > h/big; ln -s $PWD/h/sub/note h/link");
    sandbox
}

fn listing(sandbox: &Sandbox) -> String {
    sandbox.sh("find h -printf '%p %m %s %T@\\n' | sort").stdout
}

#[test]
fn each_case_finds_the_home_as_it_was_and_no_key_is_stored() {
    let sandbox = with_home();
    let before = listing(&sandbox);
    sandbox.script("reader", &format!("cat ~/key; echo ~\n{SPOIL}\ngzip -dc $1"));
    sandbox.audit("rows.gz --cases 12 -j2 --keep all --home h -- ./reader {}").exits(0);
    sandbox.scathe("replay ev bit-00").exits(0).prints("the same outcome");
    assert_eq!(listing(&sandbox), before);
    sandbox.sh(&format!("grep -rqF 'id = ***(1)' ev; ! grep -rq {KEY} ev"));
}

#[test]
fn the_original_is_protected_even_without_confinement() {
    let sandbox = with_home();
    let reader = format!("sh -c 'echo x > {}; gzip -dc $0' {{}}", sandbox.path("h/sub/note").display());
    sandbox.audit(&format!("rows.gz {IN_DATA} --home h --no-confine -- {reader}")).says("stopped a write");
    assert_eq!(sandbox.read("h/sub/note"), b"kept");
    sandbox
        .audit(&format!("rows.gz {IN_MTIME} --home none -- gzip -dc {{}}"))
        .exits(2)
        .says("no such folder");
}

#[test]
fn every_job_gives_its_program_the_home() {
    let sandbox = with_home();
    sandbox.script("validator", &format!("{SPOIL}\njq -e 'type == \"object\"' $1 > /dev/null"));
    sandbox.script("writer", &format!("{SPOIL}\necho new > $1/f"));
    sandbox.script("picture", &format!("{SPOIL}\npngcheck -q $1"));
    sandbox.write("outputs.jsonl", "{\"count\": 3}\n");
    sandbox.write("d/f", "old");
    sandbox.scathe("generate --format png --size 2kb --expected accept --out files").exits(0);
    for (job, program) in [
        ("mutate outputs.jsonl", "validator"),
        ("durability d", "writer"),
        ("check files/manifest.json", "picture"),
    ] {
        let ran = sandbox.scathe(&format!("{job} --home h --out ev -- ./{program} {{}}"));
        assert!(matches!(ran.code, Some(0 | 10 | 12)), "{job}: {ran:#?}");
        sandbox.sh(&format!("! grep -rq {KEY} ev; rm -r ev"));
    }
}

#[test]
fn gpg_gets_a_verdict_while_confined() {
    let sandbox = sandbox();
    sandbox.sh(r#"mkdir -m 700 h; export HOME=$PWD/h; unset GNUPGHOME
        gpg -q --batch --passphrase '' --quick-gen-key t@example.org future-default default never
        gpg -q --batch -r t@example.org -e rows.txt; gpgconf --kill gpg-agent"#);
    let arguments = "rows.txt.gpg --damage byte:at=500,mask=1 --home h -- gpg --batch -d {}";
    assert_eq!(sandbox.outcome(arguments), "refusal");
}

#[test]
fn borg_opens_the_copy_of_a_repository_that_its_home_knows() {
    let sandbox = sandbox();
    sandbox.sh("mkdir h; export HOME=$PWD/h; borg init -e none repo; borg create repo::a rows.txt");
    let hints = sandbox.sh("cd repo; ls hints.*").stdout;
    let damage = format!("--damage remove-file:file={}", hints.trim());
    assert_eq!(
        sandbox.outcome(&format!("repo {damage} --home h -- borg extract --stdout {{}}::a")),
        "harmless"
    );
    // Its first segments hold a list of archives that is outdated, and a commit.
    sandbox
        .audit("repo --files 'data/0/[01]' --kinds bit --cases 4 --home h -- borg extract --stdout {}::a")
        .exits(0);
}

#[test]
fn restic_need_not_read_the_list_that_ends_a_pack() {
    let sandbox = sandbox();
    sandbox.sh("mkdir h; export HOME=$PWD/h RESTIC_PASSWORD_FILE=h/key; echo some-words > h/key
                restic -q --no-cache init -r repo; restic -q --no-cache -r repo backup rows.txt");
    let pack = sandbox.sh("cd repo; ls -S data/*/* | head -1").stdout;
    let len = sandbox.read(format!("repo/{}", pack.trim())).len();
    let reader = "--home h -- sh -c 'restic -q -p ~/key -r {} dump latest rows.txt'";
    for (at, outcome) in [(len - 20, "harmless"), (len / 2, "refusal")] {
        assert_eq!(
            sandbox.outcome(&format!("repo --damage bit:at={at},file={} {reader}", pack.trim())),
            outcome
        );
    }
}

#[test]
fn a_reader_that_says_it_tries_again_has_hung_only_past_a_time_that_the_user_chose() {
    let sandbox = sandbox();
    let reader = "-- sh -c 'gzip -dc $0 || { echo retrying in 9 s >&2; sleep 9; exit 1; }' {}";
    sandbox.sh("gzip -k rows.txt");
    for (timeout, outcome) in [("", "no_answer retrying"), ("--timeout 1", "hang")] {
        assert_eq!(
            sandbox.outcome(&format!("rows.txt.gz --damage truncate:keep=99 {timeout} {reader}")),
            outcome
        );
    }
}
