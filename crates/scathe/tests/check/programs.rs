use serde_json::json;

use crate::harness::Sandbox;
use crate::{RECIPE, fixtures};

#[test]
fn a_real_checker_passes_and_a_glance_at_the_magic_is_caught() {
    let sandbox = fixtures(RECIPE);
    let summary = sandbox.check("strict", "--json -- pngcheck {}").exits(0).json();
    assert!(summary["verdict"] == "PASS" && summary["counts"]["match"] == 3, "{summary}");
    sandbox.check("stdin", "-- pngcheck").exits(0).says("arrives on stdin");
    sandbox
        .check("magic", "--refuse-if-stdout octet-stream -- file --mime-type {}")
        .exits(10)
        .prints("wrongly_accepted f_0003 cut_0001.png");
    assert_eq!(sandbox.outcomes("magic"), "match match wrongly_accepted");
    sandbox.check("nothing", "-- false").exits(11).says("whole_0001.png").says("exit 1");
    sandbox.check("anything", "--ok-exit 1 -- false").exits(10);
    sandbox.check("absent", "-- no-such-validator {}").exits(2);
    sandbox.check("unnamed", "").exits(2).says("--url");
}

#[test]
fn a_crash_or_a_hang_is_a_finding_and_no_refusal() {
    let sandbox = fixtures(RECIPE);
    let script = "case $1 in zeroed*) kill -SEGV $$;; cut*) sleep 600;; esac";
    sandbox
        .check("out", &format!("--timeout 3s -- sh -c '{script}' sh {{}}"))
        .exits(10)
        .prints("crashed on 1 file and hung on 1 file");
    assert_eq!(sandbox.outcomes("out"), "match crash hang");
}

#[test]
fn a_manifest_of_damaged_files_alone_gets_a_whole_twin_as_its_control() {
    let sandbox = fixtures("targets: [{id: a, format: png, size: 9kb, damage: zero-head}]");
    sandbox.check("strict", "-- pngcheck {}").exits(0);
    sandbox.check("nothing", "-- false").exits(11).says("scathe_control.png");
    assert_eq!(sandbox.read("strict/inputs/control-1").len(), 9 << 10);
}

#[test]
fn a_refusal_for_another_reason_proves_nothing() {
    // pngcheck refuses every PDF, whole or not.
    let sandbox = fixtures(&format!("{RECIPE}\n  - {{id: pdf, format: pdf, size: 8kb, damage: zero-head}}"));
    sandbox
        .check("format", "-- pngcheck {}")
        .exits(12)
        .prints("UNKNOWN")
        .prints("scathe_control.pdf was not accepted");
    assert_eq!(sandbox.outcomes("format"), "match match match unproven");

    // This one looks at nothing but the size.
    let sandbox = fixtures(
        "targets: [{id: a, format: png, size: 1kb, expected: accept}, {id: b, format: png, size: 9kb, damage: bit}]",
    );
    sandbox.check("size", "-- sh -c 'test $(wc -c) -lt 5000'").exits(11);
}

#[test]
fn a_limit_that_is_off_by_one_is_a_mismatch_and_no_failed_control() {
    let sandbox = Sandbox::new();
    sandbox.scathe("generate --preset size-boundaries --limit 8kb --spread 1b --out files").exits(0);
    sandbox.check("right", "-- sh -c 'test $(wc -c) -le 8192'").exits(0);
    sandbox
        .check("wrong", "-- sh -c 'test $(wc -c) -lt 8192'")
        .exits(10)
        .prints("wrongly_refused f_0002 at_limit.pdf");
}

#[test]
fn nothing_expected_is_no_pass() {
    let sandbox = fixtures(
        "targets: [{id: a, format: txt, size: 9}, {id: b, format: txt, size: 99, damage: truncate}]",
    );
    sandbox.check("out", "-- true").exits(12).prints("--expected");
    assert_eq!(sandbox.outcomes("out"), "unjudged unjudged");
}

#[test]
fn awkward_names_reach_a_program_as_names_or_not_at_all() {
    let sandbox = Sandbox::new();
    sandbox.scathe("generate --preset filename-handling --out files").exits(0);
    sandbox.check("script", "-- sh -c 'cat {}'").exits(2).says("could be read as code");
    sandbox
        .check("out", "-- cat {}")
        .exits(12)
        .prints("Not run: 10 files")
        .prints("only a look at what it stored");
    let rows = sandbox.rows("out");
    assert!(
        rows.iter().all(|row| (row["outcome"] == "skipped") != (row["reply"] == "accepted")),
        "{rows:#?}"
    );
    let csv = sandbox.scathe("report out --format csv").exits(0).stdout;
    assert!(
        csv.contains(",'=1+1.txt,") && !csv.contains('\u{1b}') && csv.lines().count() == rows.len() + 1,
        "{csv}"
    );
}

#[test]
fn files_that_differ_from_the_manifest_are_not_judged() {
    for change in ["echo >> whole_0001.png", "rm cut_0001.png", "mv cut_0001.png ..; ln -s ../cut_0001.png ."]
    {
        let sandbox = fixtures(RECIPE);
        sandbox.sh(&format!("cd files; {change}"));
        sandbox.check("out", "-- true").exits(7).says("generate again");
        assert!(!sandbox.path("out").exists());
    }
}

#[test]
fn the_validator_gets_copies() {
    let sandbox = fixtures(RECIPE);
    sandbox.check("out", "-- rm {}").exits(10);
    sandbox.scathe("verify files/manifest.json").exits(0);
}

#[test]
fn a_python_function_is_judged_and_its_state_cannot_pass_for_vigilance() {
    let sandbox = fixtures(RECIPE);
    sandbox.write(
        "validator.py",
        "from PIL import Image
jammed = False

def strict(path):
    Image.open(path).load()

def jams(path):
    global jammed
    jammed = jammed or open(path, 'rb').read(4) != b'\\x89PNG'
    if jammed:
        raise ValueError('no')
",
    );
    sandbox.check("strict", "--python validator:strict").exits(0);
    assert!(sandbox.rows("strict").iter().all(|row| row["notes"] == json!([])));
    let jams = sandbox.check("jams", "--jobs 1 --python validator:jams").exits(10);
    jams.says("every case runs again in a fresh worker").prints("keeps state between files");
    assert_eq!(sandbox.outcomes("jams"), "match match wrongly_accepted");
    assert_eq!(sandbox.rows("jams")[1]["notes"], json!(["depends_on_state"]));
}

#[test]
fn a_complaint_on_stderr_can_be_a_refusal() {
    let sandbox = fixtures(RECIPE);
    let warns = r#"-- sh -c 'pngcheck "$1" >&2; true' sh {}"#;
    sandbox.check("unheard", warns).exits(12).prints("--refuse-if-stderr");
    sandbox.check("heard", &format!("--refuse-if-stderr ERROR {warns}")).exits(0);
}

#[test]
fn confirm_all_asks_a_fresh_worker_about_every_finding() {
    let sandbox = fixtures("targets: [{id: cut, format: png, size: 4kb, count: 5, damage: truncate}]");
    let starts = sandbox.path("starts");
    sandbox.write("lax.py", format!("open({starts:?}, 'a').write('.')\ndef take(path): pass\n"));
    let [sample, all] = ["sample", "all"].map(|confirm| {
        sandbox.write("starts", "");
        sandbox
            .check(confirm, &format!("--jobs 1 --no-confine --confirm {confirm} --python lax:take"))
            .exits(10);
        sandbox.read("starts").len()
    });
    assert_eq!(all - sample, 4);
}

#[test]
fn a_worker_is_judged_through_the_line_protocol() {
    let sandbox = fixtures(RECIPE);
    sandbox.write(
        "worker.py",
        "import json, sys
print(json.dumps({'ready': True}), flush=True)
for request in map(json.loads, sys.stdin):
    ok = open(request['path'], 'rb').read(4) == b'\\x89PNG'
    print(json.dumps({'id': request['id'], 'ok': ok}), flush=True)
",
    );
    sandbox.check("out", "--worker -- python3 worker.py").exits(10);
    assert_eq!(sandbox.outcomes("out"), "match match wrongly_accepted");
}

#[test]
fn a_function_refuses_by_returning_false_and_a_bug_in_it_is_no_refusal() {
    let sandbox = fixtures(RECIPE);
    sandbox.write(
        "answers.py",
        "def is_whole(path):
    data = open(path, 'rb').read()
    return data.startswith(b'\\x89PNG') and data[-8:-4] == b'IEND'

def misspelt(path):
    return is_whole(path) or refuse(path)

def answering(status):
    return lambda path: {'status': 'accepted' if is_whole(path) else status}

rejects, fails, doubts = map(answering, ['rejected', 'error', 'undetermined'])
",
    );
    for (function, code, outcome) in [
        ("is_whole", 0, "match"),
        ("rejects", 0, "match"),
        ("misspelt", 10, "crash"),
        ("fails", 10, "crash"),
        ("doubts", 12, "no_answer"),
    ] {
        sandbox.check(function, &format!("--python answers:{function}")).exits(code);
        assert_eq!(sandbox.outcomes(function), format!("match {outcome} {outcome}"));
        sandbox.verify(function).exits(0);
    }
}

#[test]
fn the_users_own_file_is_the_control_of_its_damaged_copies() {
    let sandbox = Sandbox::new();
    sandbox.sh("seq 20000 | xz > mine.xz");
    sandbox.scathe("generate --from mine.xz --damage truncate --expected reject --out files").exits(0);
    sandbox.sh("rm mine.xz");
    sandbox.check("strict", "-- xz -t {}").exits(0);
    sandbox.check("lax", "-- sh -c 'file -b - | grep -q XZ'").exits(10).prints("files_0001.xz");
    sandbox.check("other", "-- gzip -t {}").exits(11).says("files_original.xz");
}

#[test]
fn the_page_names_every_file_of_a_finding() {
    let sandbox = fixtures("targets: [{id: cut, format: json, size: 1kb, count: 30, damage: truncate}]");
    sandbox.check("out", "-- true").exits(10).prints("cut_0013.json and 17 more");
    let page = sandbox.scathe("report out --format html").exits(0).prints("truncate:missing=50%").stdout;
    assert!((1..=30).all(|number| page.contains(&format!("cut_{number:04}.json"))), "{page}");
}
