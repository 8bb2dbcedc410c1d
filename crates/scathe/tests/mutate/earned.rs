//! No PASS by default. Each rule is shown on a run that must not pass, and on one that must.

use serde_json::json;

use crate::{STRICT, distinct, rows, verified, with_records};

#[test]
fn a_validator_that_only_parses_is_unknown() {
    let sandbox = with_records(&[json!({"n": 1})]);
    let validators = "def syntax(path): return isinstance(parse(path), dict)
def keys(path): return syntax(path) and 'n' in parse(path)
def shape(path): return keys(path) and type(parse(path)['n']) is int";
    sandbox.write("v.py", format!("{STRICT}{validators}"));
    assert_eq!(verified(&sandbox, "--python v:syntax", 12)["gaps"], json!([{"cause": "only_syntax"}]));
    sandbox.scathe("report e").prints("UNKNOWN Only syntax was scored").prints("--schema FILE");
    assert_eq!(
        verified(&sandbox, "--python v:keys", 12)["gaps"],
        json!([{"cause": "shape_accepted", "cases": 8}])
    );
    verified(&sandbox, "--python v:shape", 0);

    sandbox.write("root.json", r#"{"type": "object"}"#);
    verified(&sandbox, "--schema root.json --python v:syntax", 12);
    let ran =
        sandbox.scathe("report e").prints("UNKNOWN The schema allows every change").prints("`required`");
    assert!(!ran.stdout.contains("--schema FILE"), "{}", ran.stdout);
}

#[test]
fn an_operator_whose_path_matches_nothing_is_unknown() {
    let sandbox = with_records(&[json!({"n": 1, "total": 2}), json!({"n": 1})]);
    for (path, exit) in [("$.total", 0), ("$.totl", 12)] {
        let profile = format!(
            "version: 1\nstructure: {{shape: {{n: integer, total?: integer}}}}\noperators:
  gone: {{lane: schema, path: $.n, change: remove}}
  worded: {{lane: schema, path: {path}, change: {{set: two}}}}"
        );
        sandbox.write("p.yaml", profile);
        verified(&sandbox, "--profile p.yaml", exit);
    }
    sandbox.scathe("report e").prints("The operator worded changed no response (nothing at $.totl)");
}

#[test]
fn over_a_quarter_of_baselines_lost_is_unknown() {
    let profile = "version: 1\nstructure: {shape: {n: integer}}
rules: {small: {compare_fields: {left: {output: $.n}, is: below, right: {value: 5}}}}
operators: {gone: {lane: schema, path: $.n, change: remove}}";
    for (good, bad, count, exit) in
        [(3, json!(9), 1, 0), (5, json!(9), 2, 12), (1, json!("x"), 2, 0), (8, json!("x"), 3, 12)]
    {
        let sandbox = with_records(&[vec![json!({"n": 1}); good], vec![json!({"n": bad}); count]].concat());
        sandbox.write("p.yaml", profile);
        verified(&sandbox, "--profile p.yaml", exit);
        if exit == 12 {
            sandbox
                .scathe("report e")
                .prints(&format!("UNKNOWN {count} of {} untouched responses", good + count));
        }
    }
}

#[test]
fn exit_127_is_an_error_and_no_rejection() {
    let sandbox = with_records(&[json!({"n": 1})]);
    sandbox.write("v.sh", r#"tr -d ' \t\r\n' | grep -qx '{"n":1}' || exit 127"#);
    verified(&sandbox, "-- sh v.sh", 12);
    assert_eq!(distinct(&rows(&sandbox, "e"), "cut_off", "outcome"), ["error"]);
}
