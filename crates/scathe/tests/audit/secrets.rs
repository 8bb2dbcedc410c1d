//! Secrets among a program's arguments, and private files, stay out of evidence and reports.

use scathe_evidence::{Folder, Pack};

use crate::harness::{Ran, Sandbox};
use crate::sandbox;

const FLIP: &str = "--damage byte:at=500,mask=1";

/// Fails unless its first argument is the password, and repeats all its arguments on both streams.
const TELLTALE: &str = r#"echo "usage: $*" >&2; echo "$*"; test "$1" = --password=hunter2-a && cat "$2""#;

impl Sandbox {
    fn with_secrets(&self, variables: &[(&str, &str)], arguments: &str) -> Ran {
        let mut command = self.scathe_command();
        command.args(shlex::split(arguments).unwrap()).envs(variables.iter().copied());
        command.output().unwrap().into()
    }

    fn reports(&self, folder: &str) -> String {
        let formats = ["text", "html", "junit", "json", "jsonl", "csv"];
        formats
            .map(|format| self.scathe(&format!("report {folder} --format {format}")).exits(0).stdout)
            .concat()
    }

    /// Every file of the evidence, with its rows decompressed.
    fn stored(&self, folder: &str) -> String {
        self.sh(&format!("find {folder} -type f -exec zstd -dcf {{}} ';'")).stdout
    }

    #[track_caller]
    fn assert_no_secret(&self, folder: &str, ran: Ran) {
        for text in [ran.stdout, ran.stderr, self.stored(folder), self.reports(folder)] {
            assert!(!text.contains("hunter2"), "{text}");
        }
    }
}

#[test]
fn a_token_in_a_url_and_a_login_are_withheld_and_a_users_name_is_not() {
    let sandbox = sandbox();
    sandbox.script("fetch", r#"echo "$*" >&2; test "$2 $4" = "https://hunter2@h u:hunter2-b" && cat "$1""#);
    let reader = "./fetch {} https://hunter2@h --proxy-user u:hunter2-b ssh://git@h postgres://alice@h";
    let ran = sandbox.audit(&format!("rows.txt {FLIP} -- {reader}")).exits(10);
    let replay = ran.offered("replay").to_owned();
    sandbox.assert_no_secret("ev", ran);

    let secrets = [("SCATHE_ARG_TOKEN", "hunter2"), ("SCATHE_ARG_PASSWORD", "hunter2-b")];
    sandbox.with_secrets(&secrets, &replay).prints("silent_error").prints("ssh://git@h postgres://alice@h");
}

#[test]
fn secrets_reach_each_program_of_an_audit_and_never_the_evidence() {
    let sandbox = sandbox();
    sandbox.script("tool", TELLTALE);
    let against =
        r#"--against "sh -c 'PGPASSWORD=hunter2-b; set -x; test \$PGPASSWORD && gzip -t {} || cat {}'""#;
    let ran =
        sandbox.audit(&format!("rows.txt --verbose {FLIP} {against} -- ./tool --password=hunter2-a {{}}"));
    sandbox.assert_no_secret(
        "ev",
        ran.exits(10).says("--password=***").prints("usage: --password=*** rows.txt"),
    );
    let folder = Folder::open(&sandbox.path("ev")).unwrap();
    let stderr = sandbox.observations()[0]["reader"]["stderr"]["blob"].as_u64().unwrap();
    let packed = Pack::open(&folder, folder.shards().unwrap()[0]).unwrap().read(stderr).unwrap();
    assert_eq!(packed, b"usage: --password=*** rows.txt\n");
    sandbox.scathe(&format!("verify ev --plan-sha256 {}", folder.plan_sha256())).exits(0);

    let replay = format!("replay ev {}", sandbox.rows("ev")[0]["id"]);
    let secrets = [("SCATHE_ARG_PASSWORD", "hunter2-a"), ("SCATHE_ARG_PGPASSWORD", "hunter2-b")];
    sandbox.scathe(&replay).exits(2).says("needs SCATHE_ARG_PASSWORD in its environment");
    sandbox.with_secrets(&secrets[..1], &replay).exits(2).says("SCATHE_ARG_PGPASSWORD");
    let replayed = sandbox.with_secrets(&secrets, &replay).exits(0).prints("recorded the same outcome");
    assert!(!format!("{replayed:?}").contains("hunter2"));
}

#[test]
fn a_prepared_plan_takes_its_secrets_from_the_environment() {
    let sandbox = sandbox();
    sandbox.script("tool", &format!("test \"$4\" = --password=hunter2-b || exit; {TELLTALE}"));
    let reader = "./tool --password=hunter2-a {} postgres://u:hunter2-a@h --password=hunter2-b";
    sandbox.scathe(&format!("prepare audit rows.txt --out ev {FLIP} -- {reader}")).exits(0);
    let both = "SCATHE_ARG_PASSWORD and SCATHE_ARG_PASSWORD_2";
    sandbox.scathe("evaluate ev").exits(2).says(both);
    let secrets = [("SCATHE_ARG_PASSWORD", "hunter2-a"), ("SCATHE_ARG_PASSWORD_2", "hunter2-b")];
    let ran = sandbox.with_secrets(&secrets, "evaluate ev");
    assert_eq!(sandbox.rows("ev")[0]["outcome"], "silent_error");
    sandbox.assert_no_secret("ev", ran);
}

#[test]
fn each_audit_of_a_list_keeps_its_own_secret() {
    let sandbox = sandbox();
    sandbox.script("tool", TELLTALE);
    sandbox.script("other", &TELLTALE.replace("hunter2-a", "hunter2-b"));
    let line =
        |program, secret| format!("{program}: rows.txt {FLIP} -- ./{program} --password={secret} {{}}\n");
    sandbox.write("list", line("tool", "hunter2-a") + &line("other", "hunter2-b"));
    let ran = sandbox.scathe("compare --run list --evidence ev --format html");
    assert_eq!(["ev/tool", "ev/other"].map(|folder| sandbox.rows(folder).len()), [1, 1]);
    sandbox.assert_no_secret("ev/other", ran);
}

#[test]
fn a_writer_and_a_validator_keep_their_secrets_too() {
    let sandbox = sandbox();
    sandbox.write("d/f", "old\n");
    let read = r#"--read "sh -xc 'grep . {}/f' --token hunter2-b""#;
    let writer = r#"sh -xc 'test "$0" = --password=hunter2-a && echo new > {}/f' --password=hunter2-a"#;
    sandbox.assert_no_secret(
        "durable",
        sandbox.scathe(&format!("durability d --out durable {read} -- {writer}")).exits(10),
    );

    sandbox.script("tool", TELLTALE);
    sandbox.scathe("generate --format png --size 2kb --damage zero-head --out files").exits(0);
    let ran = sandbox.scathe("check files/manifest.json --out checked -- ./tool --password=hunter2-a {}");
    sandbox.assert_no_secret("checked", ran.exits(10).prints("usage: --password=***"));
}

#[test]
fn masking_changes_no_outcome() {
    let sandbox = sandbox();
    sandbox.stand_in("echo 'panicked at a corrupt block' >&2");
    let refusal = "--refuse-if-stderr corrupt -- ./stand-in {} --password corrupt --token panicked";
    let outcome = sandbox.outcome(&format!("rows.txt {FLIP} {refusal}"));
    assert!(outcome.contains(" panic"), "{outcome}");
    assert_eq!(sandbox.observations()[0]["reader"]["refused_on"], "stderr");

    // The secret is a part of the data, and so of the truth.
    sandbox.write("word", "a hunter2 b");
    let reader = "--truth word -- sh -c 'cat {}' --password=hunter2";
    assert_eq!(sandbox.outcome(&format!("word --damage byte:at=3,mask=1 {reader}")), "silent_error");
}

#[test]
fn what_is_no_secret_stays_in_the_plan() {
    let sandbox = sandbox();
    sandbox.write("key.json", "{}");
    let arguments = "--password-file pw.txt --tokenizer=bert --max-tokens 5 --key=2 --credentials key.json";
    sandbox.audit(&format!("rows.txt {FLIP} -- sh -c 'cat {{}}' {arguments}")).exits(10).prints(arguments);
    let plan = String::from_utf8(sandbox.read("ev/plan.json")).unwrap();
    assert!(!plan.contains("withheld") && !plan.contains("***"), "{plan}");
}

#[test]
fn a_password_in_an_older_plan_is_not_shown() {
    let sandbox = sandbox();
    // A flag that announces nothing, until it is renamed in the plan.
    sandbox.script("tool", r#"echo "usage: $*" >&2; cat "$2""#);
    sandbox
        .scathe(&format!("prepare audit rows.txt --out ev {FLIP} -- ./tool --plain=hunter2 {{}}"))
        .exits(0);
    sandbox.sh("sed -i s/--plain=/--password=/ ev/plan.json");
    let ran = sandbox.scathe("evaluate ev").prints("--password=***");
    assert!(!format!("{ran:?}{}", sandbox.reports("ev")).contains("hunter2"));
}

#[test]
fn a_report_quotes_no_bytes_that_came_from_another_file() {
    let sandbox = sandbox();
    sandbox.sh("mkdir d; cp rows.txt d/f; echo hunter2 > d/.env; yes hunter2 | head -c 4000 > earlier");
    let reader = "sh -c 'tee /dev/stderr < $0' {}";
    for arguments in [
        format!("d --damage swap-files:file=f,with=.env -- {reader}/f"),
        format!("d --damage swap-files:file=.env,with=f -- {reader}/f"),
        format!("rows.txt --older earlier --damage stale-block:at=0 -- {reader}"),
    ] {
        let ran = sandbox.audit(&arguments).exits(10).prints("not quoted");
        let replayed = sandbox.scathe(ran.offered("replay")).exits(0).stdout;
        let shown = ran.stdout + &replayed + &sandbox.reports("ev");
        assert!(!shown.contains("hunter2") && !shown.contains("pre class=\"hex\""), "{shown}");
    }
}

#[test]
fn the_page_shows_the_bytes_only_of_a_file_that_the_reader_read() {
    let sandbox = sandbox();
    sandbox.sh("mkdir d; cp rows.txt d/f; echo hunter2 > d/.env");
    let reader = "sh -c 'cat {}/f; stat -c %s {}/.env'";
    for (damage, is_shown) in [("empty-file:file=.env", false), ("byte:at=500,mask=1,file=f", true)] {
        sandbox.audit(&format!("d --damage {damage} -- {reader}")).exits(10);
        assert_eq!(sandbox.reports("ev").contains("pre class=\"hex\""), is_shown, "{damage}");
    }
}

#[test]
fn a_writers_files_are_quoted_only_as_a_reader_printed_them() {
    let sandbox = sandbox();
    sandbox.write("d/f", "old\n");
    let writer = "-- sh -c 'tr a-z b-za < {}/f > g; cat g > {}/f'";
    sandbox.scathe(&format!("durability d --out unread {writer}")).exits(10);
    assert!(!sandbox.reports("unread").contains("pme"));
    sandbox.scathe(&format!("durability d --out read --read 'cat {{}}/f' {writer}")).exits(10);
    assert!(sandbox.reports("read").contains("pme"));
}

#[test]
fn a_secret_of_the_environment_is_masked_in_messages() {
    let sandbox = sandbox();
    sandbox.write("r.sh", "echo \"login app:$DB_PASSWORD at $DATABASE_URL\" >&2; cat $1");
    sandbox.sh("seq 500 > notes.txt");
    let variables = [("DB_PASSWORD", "hunter2-a"), ("DATABASE_URL", "postgres://app:hunter2-b@db/x")];
    let ran = sandbox
        .with_secrets(&variables, &format!("audit notes.txt {FLIP} --keep all --out e -- sh r.sh {{}}"));
    sandbox.assert_no_secret("e", ran.exits(10));
    sandbox.with_secrets(&variables, "replay e byte-00").prints("app:*** at postgres://app:***@db/x");
}

#[test]
fn a_secret_of_the_environment_is_masked_in_the_output() {
    let sandbox = sandbox();
    sandbox.sh("seq 500 > notes.txt; mkdir d; echo old > d/f");
    let variables = [("API_TOKEN", "hunter2-a")];
    for (out, job) in [
        ("e", format!("audit notes.txt {FLIP} --keep all --out e -- sh -c 'echo $API_TOKEN; cat $0' {{}}")),
        ("w", "durability d --out w -- sh -c 'echo $API_TOKEN; echo new > $0/f' {}".into()),
    ] {
        sandbox.assert_no_secret(out, sandbox.with_secrets(&variables, &job).exits(10));
    }
}

#[test]
fn what_a_writer_leaves_in_its_tmpdir_is_not_stored() {
    let sandbox = sandbox();
    sandbox.write("d/f", "old");
    for steps in [
        "echo $3 > conf; echo new > t; mv t $1/f",
        "mkdir m; echo $3 > conf; echo $3 > m/key; echo new > m/t; mv m n; rm n/key; mv n $1",
    ] {
        sandbox.sh("rm -rf e");
        sandbox.write("w.sh", format!("cd $TMPDIR; {steps}"));
        let ran = sandbox.scathe("durability d --out e -- sh w.sh {} --password hunter2-a").exits(10);
        sandbox.scathe(ran.offered("verify")).exits(0);
        sandbox.assert_no_secret("e", ran);
    }
}

#[test]
fn a_pattern_that_holds_a_secret_is_refused() {
    let sandbox = sandbox();
    sandbox.sh("seq 500 > notes.txt; mkdir d; echo '{\"output\": \"{}\"}' > c.jsonl");
    sandbox.scathe("generate --format txt --size 1kb --out f").exits(0);
    let variables = [("API_TOKEN", "hunter2.a"), ("PGPASSWORD", "postgres")];
    let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", server.local_addr().unwrap());
    for job in [
        "audit notes.txt --ignore 'key hunter2\\.a' -- cat {}",
        "audit notes.txt --refuse-if-stderr hunter2-b -- sh -c 'cat $0' {} --password hunter2-b",
        "durability d --ack 'as hunter2.a' -- touch {}/f",
        "mutate c.jsonl --refuse-if-stdout hunter2.a -- cat",
        "check f/manifest.json --refuse-if-stdout hunter2.a -- cat {}",
        &format!(
            "check f/manifest.json --url {url} --header 'Authorization: Bearer hunter2-c' --refuse-if-body hunter2-c"
        ),
    ] {
        let ran = sandbox.with_secrets(&variables, &job.replacen(" --", " --out e --", 1)).exits(2);
        assert!(ran.stderr.contains("holds a secret") && !ran.stderr.contains("hunter2"), "{}", ran.stderr);
        assert!(!sandbox.path("e").exists());
    }
    sandbox
        .with_secrets(&variables, &format!("audit notes.txt {FLIP} --refuse-if-stderr postgres: -- cat {{}}"))
        .exits(10);
}

#[test]
fn a_file_of_secrets_is_found_and_kept_out() {
    let sandbox = sandbox();
    sandbox.sh("seq 500 > notes.txt; echo hunter2-a > pw.txt");
    let hash = sandbox.sh("sha256sum < pw.txt | head -c 64").stdout;
    sandbox.write("read.sh", "set -ex; key=$(cat ${3#file:}); echo $key; cat $1");
    for reader in ["sh read.sh {} --password-file pw.txt", "sh -c 'sh read.sh {} -pass file:pw.txt'"] {
        sandbox.sh("rm -rf e");
        let ran = sandbox.scathe(&format!("audit notes.txt {FLIP} --keep all --out e -- {reader}")).exits(10);
        sandbox.assert_no_secret("e", ran);
        assert!(!sandbox.stored("e").contains(&hash));
    }
}

#[test]
fn a_file_of_secrets_cannot_be_a_sidecar() {
    let sandbox = sandbox();
    sandbox.sh("seq 500 > notes.txt; mkdir keys; echo hunter2-a | tee keys/a pw.txt");
    sandbox.write("read.sh", "cat $3 >&2 && cat $1");
    for (sidecar, reader) in
        [("pw.txt", "sh -c 'cat $KEY >&2 && cat {}'"), ("keys/a", "sh read.sh {} --key-file $KEY")]
    {
        let job = format!("audit notes.txt {FLIP} --keep all --out e");
        sandbox.sh("rm -rf e");
        let by_name = reader.replace("$KEY", sidecar.trim_start_matches("keys/"));
        sandbox.scathe(&format!("{job} --sidecar {sidecar} -- {by_name}")).exits(2).says("its absolute path");
        assert!(!sandbox.path("e").exists());

        let by_path = reader.replace("$KEY", &sandbox.path(sidecar).to_string_lossy());
        sandbox.assert_no_secret("e", sandbox.scathe(&format!("{job} -- {by_path}")).exits(10));
    }
}

#[test]
fn a_key_in_sql_in_an_object_or_in_a_setting_file_is_kept_out() {
    let sandbox = sandbox();
    sandbox.sh("seq 500 > notes.txt; printf '[db]\\npassword = hunter2-a\\n' > db.ini");
    sandbox.write("read.sh", "cat db.ini >&2; cat $1");
    let reader = r#"sh read.sh {} db.ini --object secret,id=s0,data=hunter2-b "ATTACH 'x' AS e KEY 'hunter2-c'"
        "ATTACH 'x' (ENCRYPTION_KEY 'hunter2-d')" python -c "password: str = 'hunter2-e'""#;
    let ran = sandbox.scathe(&format!("audit notes.txt {FLIP} --keep all --out e -- {reader}")).exits(10);
    sandbox.assert_no_secret("e", ran);
}

#[test]
fn what_a_script_takes_from_its_files_is_masked_in_the_truth_too() {
    let sandbox = sandbox();
    sandbox.sh("seq 500 > notes.txt; echo DB_PASSWORD=hunter2-a > .env; echo hunter2-b > pw.txt; cat notes.txt pw.txt > truth");
    let script = format!(". ./.env; cat {{}}; echo $(cat {})", sandbox.path("pw.txt").display());
    let ran = sandbox
        .scathe(&format!("audit notes.txt {FLIP} --truth truth --keep all --out e -- sh -xc '{script}'"));
    sandbox.assert_no_secret("e", ran.exits(10));
}
