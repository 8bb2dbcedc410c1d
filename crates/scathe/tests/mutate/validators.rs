//! Users' own validators: commands, Python functions and warm workers.

use serde_json::{Value, json};

use crate::collection::Collection;
use crate::harness::{Ran, Sandbox};
use crate::{distinct, rows};

/// One record of the collection, which keeps the number of processes small.
fn one_record() -> Sandbox {
    let mut collection = Collection::new();
    collection.records.truncate(1);
    collection.sandbox()
}

fn plain() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("outputs.jsonl", "{\"n\": 1}\n");
    sandbox
}

#[test]
fn a_validator_that_rejects_everything_scores_nothing() {
    let sandbox = one_record();
    let summary = sandbox.scathe("mutate captures --out e --json -- false").exits(11).json();
    assert_eq!((&summary["baselines"]["rejected"], &summary["verdict"]), (&json!(1), &json!("UNKNOWN")));
    let rows = rows(&sandbox, "e");
    assert!(rows.len() == 12 && rows.iter().all(|row| row["outcome"] == "baseline_failed"));
}

#[test]
fn a_validator_that_looks_in_the_wrong_place_is_told_where_the_response_is() {
    let ran = plain()
        .scathe("mutate outputs.jsonl --python json:loads")
        .exits(11)
        .prints("given a path, not the text");
    assert!(!ran.stdout.contains("By family"), "{}", ran.stdout);
    plain().scathe("mutate outputs.jsonl -- test -f ''").exits(11).prints("without `{}` on stdin");
}

#[test]
fn a_validator_that_accepts_everything_scores_zero_and_that_comes_first() {
    let ran = one_record().scathe("mutate captures --verbose -- true").exits(10);
    assert!(ran.stdout.starts_with("FAIL  The validator accepted 8 of 8 bad outputs."), "{}", ran.stdout);
    ran.prints("claim_credits at $.options[0].claims.credits, 1 case: plain/lift-en/claim_credits")
        .prints("\"credits\": 8 }")
        .prints(
            "exact 0 of 2 caught, 2 got through heuristic 0 of 3 caught, 3 got through schema 0 of 3 caught",
        );
}

#[test]
fn only_the_expected_rule_code_and_scope_count_as_detection() {
    for (rule, outcome) in [("content", "detected"), ("spelling", "unattributed_rejection")] {
        let sandbox = one_record();
        let answer = json!({"rule": rule, "code": "LOW_LEXICAL_CONTENT", "scope": "body"});
        sandbox.write("check.sh", format!("if grep -q '\"body\": \"\"' \"$1\"; then echo '{answer}'; fi"));
        sandbox.scathe("mutate captures --out e -- sh check.sh {}").exits(10);
        assert_eq!(distinct(&rows(&sandbox, "e"), "empty_body", "outcome"), [outcome]);
    }
}

#[test]
fn rejections_by_exit_code_are_labelled_unattributed() {
    let sandbox = plain();
    let only_the_value = r#"tr -d ' \t\r\n' | grep -qx '{"n":1}'"#;
    (sandbox
        .scathe_args(["mutate", "outputs.jsonl", "--verbose", "--out", "e", "--", "sh", "-c", only_the_value])
        .exits(0))
    .prints("schema 12 of 12 caught (no reason given), 0 got through")
    .prints("nan 1/1 unattributed")
    .prints("came by exit code alone: unattributed")
    .prints("PASS Of 12 bad outputs, every one was rejected, for reasons unknown");
    assert_eq!(distinct(&rows(&sandbox, "e"), "off_by_one", "outcome"), ["rejected"]);
}

/// Accepts the one right value. It answers `$NAN` for a NaN, and `$OTHER` for the rest.
const SCRIPTED: &str =
    r#"case $(tr -d ' \t\r\n') in '{"n":1}') ;; *NaN*) echo "$NAN";; *) echo "$OTHER";; esac"#;

#[test]
fn one_doubtful_answer_among_catches_is_no_pass() {
    let status = |status: &str| json!({"status": status}).to_string();
    let caught = status("invalid_structure");
    let elsewhere = json!({"rule": "r", "code": "c", "scope": "m"});
    for (nan, other, verdict, unexplained) in [
        (&caught, &caught, "PASS", 0),
        (&status("rejected"), &caught, "PASS", 1),
        (&status("undetermined"), &caught, "UNKNOWN", 0),
        (&status("error"), &caught, "FAIL", 0),
        (&elsewhere.to_string(), &caught, "UNKNOWN", 0),
        (&status("accepted"), &status("error"), "FAIL", 0),
    ] {
        let sandbox = plain();
        let mut scathe = sandbox.scathe_command();
        scathe.args(["mutate", "outputs.jsonl", "--json", "--", "sh", "-c", SCRIPTED]);
        let summary = Ran::from(scathe.envs([("NAN", nan), ("OTHER", other)]).output().unwrap()).json();
        assert_eq!(
            (&summary["verdict"], &summary["unexplained"]),
            (&json!(verdict), &json!(unexplained)),
            "{nan}"
        );
    }
}

#[test]
fn a_baseline_is_counted_under_its_answer() {
    for status in ["rejected", "invalid_structure", "undetermined", "error"] {
        let answer = json!({"status": status}).to_string();
        let ran = plain().scathe_args(["mutate", "outputs.jsonl", "--json", "--", "echo", &answer]).exits(11);
        assert_eq!(ran.json()["baselines"][status], 1, "{status}");
    }
}

#[test]
fn a_validator_that_is_fussy_about_layout_regresses() {
    let ran = plain().scathe(r#"mutate outputs.jsonl -- grep -qx '."n":1.' {}"#);
    ran.exits(10).prints("refused 1 of 1 good output").prints("1 regressed: json_whitespace");
}

const CARELESS: &str = "import json, sys
def check(path):
    try:
        value = json.load(open(path))
    except ValueError:
        sys.exit(1)
    if not isinstance(value, dict):
        return False
    if value['n'] != 1:
        raise ValueError('n is wrong')
if __name__ == '__main__':
    sys.exit(check(sys.argv[1]) is False)
";

#[test]
fn a_traceback_is_no_catch_and_only_that_of_a_bug_is_a_finding() {
    let sandbox = plain();
    sandbox.write("careless.py", CARELESS);
    (sandbox.scathe("mutate outputs.jsonl --out e --verbose -- python careless.py {}").exits(10))
        .prints("the validator died of a bug")
        .prints("exit 1, traceback: KeyError: 'n'")
        .prints("ended in a traceback");
    let rows = rows(&sandbox, "e");
    assert_eq!(distinct(&rows, "missing_key", "outcome"), ["crash"]);
    assert_eq!(distinct(&rows, "off_by_one", "outcome"), ["error"]);
    assert_eq!(distinct(&rows, "missing_key", "notes"), [r#"["traceback"]"#]);
    assert_eq!(distinct(&rows, "cut_off", "outcome"), ["unattributed_rejection"]);
}

#[test]
fn a_python_function_refuses_by_raising_or_returning_false_but_not_by_accident() {
    let sandbox = plain();
    sandbox.write("careless.py", CARELESS);
    sandbox.scathe("mutate outputs.jsonl --out e --python careless:check").exits(10);
    let outcome =
        |id: &str| rows(&sandbox, "e").into_iter().find(|row| row["id"] == id).unwrap()["outcome"].take();
    let ids = ["1/off_by_one/n", "1/wrong_type", "1/missing_key/n", "1/true_for_one/n", "1/duplicate_key/n"];
    assert_eq!(ids.map(outcome), ["rejected", "rejected", "crash", "accepted", "accepted"].map(Value::from));
}

#[test]
fn a_worker_names_its_reasons_and_can_be_given_the_state() {
    let sandbox = one_record();
    let worker = r#"import json, sys
print('{"ready": true}', flush=True)
for line in sys.stdin:
    request = json.loads(line)
    given = json.load(open(request["path"]))
    claims = json.loads(given["output"])["options"][0]["claims"]
    ok = claims == given["state"]["options"][0]["after"]
    named = "" if ok else '{"rule": "claims", "code": "CLAIM_STATE_MISMATCH", "scope": "outcome.0"}'
    print(json.dumps({"id": request["id"], "ok": ok, "output": named}), flush=True)
"#;
    sandbox.write("worker.py", worker);
    let lanes = sandbox
        .scathe("mutate captures --json --with-state --worker -- python worker.py")
        .exits(10)
        .json()["lanes"]
        .take();
    assert_eq!((&lanes["exact"], &lanes["heuristic"]), (&json!({"detected": 2}), &json!({"survived": 3})));
}

#[test]
fn a_worker_that_refuses_what_it_has_seen_gets_no_credit_for_that() {
    let sandbox = plain();
    sandbox
        .write("once.py", "seen = []\ndef check(path):\n    seen.append(path)\n    return len(seen) == 1\n");
    let ran = sandbox.scathe("mutate outputs.jsonl --out e --verbose --jobs 1 --python once:check").exits(10);
    ran.says("every case runs again in a fresh worker")
        .prints("schema 0 of 12 caught, 12 got through")
        .prints("nan 1/1 survived")
        .prints("1 case showed that the validator keeps state");
    let noted = rows(&sandbox, "e").into_iter().filter(|row| row["notes"] == json!(["depends_on_state"]));
    assert_eq!(noted.count(), 1);
}

#[test]
fn a_hang_or_a_signal_is_a_crash() {
    let sandbox = plain();
    let script = "case $(cat) in *NaN*) sleep 600;; *true*|*false*) kill -SEGV $$;; esac";
    sandbox
        .scathe_args([
            "mutate",
            "outputs.jsonl",
            "--verbose",
            "--timeout=5s",
            "--out=e",
            "--",
            "sh",
            "-c",
            script,
        ])
        .prints("timed out");
    let rows = rows(&sandbox, "e");
    assert_eq!(["nan", "true_for_one"].map(|family| distinct(&rows, family, "outcome")), [["crash"]; 2]);
}

#[test]
fn a_validator_is_needed_and_must_start() {
    plain().scathe("mutate outputs.jsonl").exits(2).says("put its command after `--`");
    plain()
        .scathe("mutate outputs.jsonl -- no-such-validator {}")
        .exits(2)
        .says("cannot start no-such-validator");
}
