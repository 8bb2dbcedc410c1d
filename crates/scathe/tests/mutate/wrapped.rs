//! JSON in fences, among prose and in strings; prose alone; and validators that look past too much.

use serde_json::{Value, json};

use crate::harness::Sandbox;
use crate::{STRICT, distinct, rows, survivors, verified, with_records};

const ANSWER: &str = r#"{"score": 1, "reason": "Every claim is backed."}"#;

const VALIDATORS: &str = r#"
def fits(value):
    return isinstance(value, dict) and type(value.get('score')) is int and isinstance(value.get('reason'), str)
def bare(path): return fits(parse(path))
def unfenced(path): return fits(json.loads(re.sub(r'(?s)\A(?:Sure:\n)?```json\n(.*)\n```\Z', r'\1', text(path)), **STRICT))
def decoded(path): return isinstance(parse(path), str) and fits(json.loads(parse(path), **STRICT))
def first(path): return fits(json.JSONDecoder(**STRICT).raw_decode(text(path).lstrip())[0])
def repairing(path):
    try: return bare(path)
    except json.JSONDecodeError: return fits(json.loads(text(path) + '"}', **STRICT))
def prose(path): return text(path).endswith('.')
"#;

fn with_texts(texts: &[String]) -> Sandbox {
    let sandbox = with_records(&texts.iter().map(|text| json!(text)).collect::<Vec<_>>());
    let types = json!({"score": {"type": "integer"}, "reason": {"type": "string"}});
    sandbox.write(
        "s.json",
        json!({"type": "object", "required": ["score", "reason"], "properties": types}).to_string(),
    );
    sandbox.write("v.py", format!("{STRICT}{VALIDATORS}"));
    sandbox
}

fn fenced() -> String {
    format!("```json\n{ANSWER}\n```")
}

#[test]
fn the_json_is_mutated_in_place_and_the_whole_text_is_handed_over() {
    for (text, validator) in
        [(format!("Sure:\n{}", fenced()), "unfenced"), (json!(ANSWER).to_string(), "decoded")]
    {
        let sandbox = with_texts(std::slice::from_ref(&text));
        verified(&sandbox, &format!("--schema s.json --python v:{validator}"), 0);
        sandbox.scathe("replay e 1/null/score --out variant").exits(0);
        assert_eq!(sandbox.read("variant"), text.replace('1', "null").into_bytes());
        sandbox.write("p.yaml", "version: 1");
        verified(&sandbox, "--profile p.yaml --schema s.json", 0);
    }
    with_texts(&[fenced()])
        .scathe("mutate outputs.jsonl --python v:bare")
        .exits(11)
        .prints("JSON in a fence");
}

#[test]
fn a_fence_is_a_control_only_where_a_fenced_baseline_is_accepted() {
    let sandbox = with_texts(&[ANSWER.into(), ANSWER.into(), ANSWER.into(), fenced()]);
    for (validator, lane, outcome) in [("unfenced", "control", "preserved"), ("bare", "schema", "detected")] {
        verified(&sandbox, &format!("--schema s.json --python v:{validator}"), 0);
        let row = rows(&sandbox, "e").into_iter().find(|row| row["id"] == "1/markdown_fence").unwrap();
        assert_eq!([&row["lane"], &row["outcome"]], [lane, outcome]);
    }
    let report = verified(&with_texts(&[ANSWER.into()]), "--schema s.json --python v:unfenced", 10);
    assert_eq!(survivors(&report), ["markdown_fence $"]);
}

#[test]
fn a_parser_that_takes_the_first_object_or_repairs_a_cut_fails() {
    let sandbox = with_texts(&[ANSWER.into()]);
    assert_eq!(survivors(&verified(&sandbox, "--python v:first", 10)), ["prose_after $", "second_object $"]);
    verified(&sandbox, "--python v:repairing", 10);
    assert!(
        rows(&sandbox, "e").iter().any(|row| row["id"] == "1/cut_off/reason" && row["outcome"] == "survived")
    );
}

#[test]
fn prose_gets_text_faults_and_the_operators_of_a_profile() {
    let sandbox = with_texts(&["Your parcel has left the depot.".into()]);
    let report = verified(&sandbox, "--python v:prose", 12);
    assert_eq!(report["lanes"]["challenge"], json!({"accepted": 2, "rejected": 1}));
    let profile = "version: 1\nderive: true\nrules:
  plain: {forbidden_pattern: {scopes: [$], patterns: [doubt]}}
  fresh: {no_repeated_text: {scopes: [$]}}
operators: {formula: {lane: heuristic, path: $, change: {prepend: {text: 'No doubt: '}}, target: plain/FORBIDDEN_PATTERN/$}}";
    sandbox.write("p.yaml", profile);
    assert_eq!(verified(&sandbox, "--profile p.yaml", 0)["lanes"]["heuristic"], json!({"detected": 2}));
    assert_eq!(distinct(&rows(&sandbox, "e"), "repeated_text", "outcome"), ["rejected"]);
    sandbox.scathe("replay e 1/formula --out variant").exits(0);
    assert_eq!(sandbox.read("variant"), b"No doubt: Your parcel has left the depot.");
}

#[test]
fn an_unknown_envelope_is_named_and_the_validator_is_not_blamed() {
    let sandbox = with_texts(&[]);
    sandbox.write("outputs.jsonl", json!({"prompt": "Judge.", "result": {"text": ANSWER}}).to_string());
    let ran = sandbox.scathe("mutate outputs.jsonl --python v:bare").exits(11);
    assert!(!ran.prints("set records.output").prints("'$.result.text'").stdout.contains("Check that"));
    sandbox.write("p.yaml", "{version: 1, records: {output: '$.result.text'}}");
    assert_eq!(verified(&sandbox, "--profile p.yaml --python v:bare", 0)["envelope"], Value::Null);
}
