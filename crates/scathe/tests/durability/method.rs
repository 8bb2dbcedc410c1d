//! The commands that every job has.

use crate::{durability, python, sandbox, unpack};

#[test]
fn shards_reports_baselines_and_replays_work() {
    let sandbox = sandbox();
    let gzip = format!("text {} -- gzip -n {{}}/f", unpack("gzip", "gz"));
    let ran = durability(&sandbox, &gzip).exits(10);
    sandbox.scathe(ran.offered("verify")).exits(0);
    sandbox.scathe(ran.offered("replay")).prints("unreadable");
    assert!(sandbox.path("state/f.gz").exists() && !sandbox.path("state/f").exists());
    assert!(sandbox.path("text/f").exists() && !sandbox.path("text/f.gz").exists());

    sandbox.scathe(&format!("prepare durability --out parts {gzip}")).exits(0);
    for shard in ["2/2", "1/2"] {
        sandbox.scathe(&format!("evaluate parts --shard {shard}")).exits(0);
    }
    sandbox.scathe("merge parts").exits(10).prints("FAIL");
    let rows = |folder: &str| sandbox.scathe(&format!("report {folder} --format csv")).exits(0).stdout;
    assert_eq!(rows("parts"), rows("ev"));

    sandbox.scathe(&format!("durability --baseline ev {gzip}")).exits(0).prints("No new findings");
    sandbox.scathe("report ev --format html").exits(0).prints("timeline");
    sandbox.scathe("report ev --format junit").exits(0).prints("<failure");
    sandbox.scathe("export ev --out bad").exits(0);
    assert!(sandbox.sh("find bad -name f.gz").stdout.contains("f.gz"));
}

#[test]
fn a_known_mistake_in_another_file_is_new() {
    let sandbox = sandbox();
    sandbox.sh("mkdir d; echo 1 > d/users.json; echo 1 > d/orders.json");
    let job = |users: &str, orders: &str| {
        let script = format!(
            "import tempfile
def in_place(path): put(path, b'2', os.O_TRUNC); sync(path)
def unsynced(path): draft = tempfile.mktemp(dir='.'); put(draft, b'2'); os.rename(draft, path); sync()
def safe(path): replace(path, b'2')
{users}('users.json'); {orders}('orders.json')"
        );
        format!("d --faults kill,power {}", python(&sandbox, &script))
    };
    for mistake in ["in_place", "unsynced"] {
        durability(&sandbox, &job(mistake, "safe")).exits(10);
        let again =
            |users, orders| sandbox.scathe(&format!("durability --baseline ev {}", job(users, orders)));
        again(mistake, "safe").exits(0).prints(" 0 fixed");
        let found = sandbox.scathe("report ev --format json").json()["findings"].take();
        again("safe", "safe").exits(0).prints(&format!("0 known, {found} fixed"));
        again(mistake, mistake).exits(10);
        again("safe", mistake).exits(10);
        durability(&sandbox, &job(mistake, mistake))
            .prints("also for")
            .prints("users.json")
            .prints("orders.json");
    }
}

#[test]
fn a_worse_end_of_a_known_mistake_is_new() {
    let sandbox = sandbox();
    sandbox.sh("mkdir d; echo old > d/a; echo old > d/b");
    let save = |file: &str| format!("echo new > t && sync t && mv t {file}");
    let both = "--faults kill --read 'cat {}/a {}/b'";
    for (flags, known, worse) in [
        (
            both,
            format!("{}; {}", save("a"), save("b")),
            format!("{}; : > t; mv t b; {}", save("a"), save("b")),
        ),
        ("--faults io", format!("{}; sync .", save("a")), "echo new > t; sync t && mv t a; sync .".into()),
    ] {
        let job = |script: &str| format!("d {flags} -- sh -c 'cd {{}}; {script}'");
        durability(&sandbox, &job(&known)).exits(10);
        sandbox.scathe(&format!("durability --baseline ev {}", job(&known))).exits(0);
        sandbox.scathe(&format!("durability --baseline ev {}", job(&worse))).exits(10);
    }
}

#[test]
fn an_unknown_run_does_not_replace_a_baseline() {
    let sandbox = sandbox();
    let job = |read: &str| format!("text --faults kill --read '{read} {{}}/f' -- sh -c 'echo new > {{}}/f'");
    durability(&sandbox, &job("cat")).exits(10);
    sandbox
        .scathe(&format!("durability --baseline ev --update-baseline {}", job("true")))
        .exits(12)
        .says("stays as it was");
    sandbox.scathe(&format!("durability --baseline ev {}", job("cat"))).exits(0);
}
