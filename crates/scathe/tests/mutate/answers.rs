//! Validators that say no in ways of their own.

use serde_json::json;

use crate::harness::Sandbox;
use crate::{STRICT, distinct, rows, survivors, verified, with_records};

/// Each way has a sound validator, and one that lets a null through.
const WAYS: &str = r#"
import collections, dataclasses, sys
def problems(path, lax):
    try: value = parse(path)
    except ValueError: return ['no JSON']
    if not isinstance(value, dict) or 'vendor' not in value: return ['no vendor']
    return [] if isinstance(value['vendor'], str) or (lax and value['vendor'] is None) else ['no text']
@dataclasses.dataclass
class Result:
    is_valid: bool
Pair = collections.namedtuple('Pair', 'ok why')
ways = dict(
    pair=lambda path, found: (not found, found or None),
    named=lambda path, found: Pair(not found, found),
    flag=lambda path, found: {'valid': not found},
    own_flag=lambda path, found: {'blocked': bool(found)},
    record=lambda path, found: Result(not found),
    listed=lambda path, found: found,
    none=lambda path, found: None if found else parse(path),
    words=lambda path, found: 'bad' if found else 'fine',
)
for name, way in ways.items():
    globals()[name] = lambda path, way=way: way(path, problems(path, False))
    globals()['lax_' + name] = lambda path, way=way: way(path, problems(path, True))
"#;

fn invoices() -> Sandbox {
    let sandbox = with_records(&[json!({"vendor": "Acme"})]);
    let schema =
        json!({"type": "object", "required": ["vendor"], "properties": {"vendor": {"type": "string"}}});
    sandbox.write("s.json", schema.to_string());
    sandbox.write("v.py", format!("{STRICT}{WAYS}"));
    sandbox
}

#[test]
fn a_refusal_is_read_however_it_is_returned() {
    let sandbox = invoices();
    for way in ["pair", "named", "flag", "own_flag", "record", "listed", "none"] {
        verified(&sandbox, &format!("--schema s.json --python v:{way}"), 0);
        let report = verified(&sandbox, &format!("--schema s.json --python v:lax_{way}"), 10);
        assert_eq!(survivors(&report), ["null $.vendor"], "{way}");
    }
}

#[test]
fn errors_that_cannot_be_read_in_full_are_still_a_refusal() {
    let sandbox = invoices();
    let validators = "import jsonschema
checker = jsonschema.Draft7Validator(json.load(open('s.json')))
def listed(path): return list(checker.iter_errors(parse(path)))
def paired(path):
    errors = listed(path)
    return (None, errors[0]) if errors else (parse(path), None)";
    sandbox.write(
        "v.py",
        format!("{STRICT}{validators}").replace("'s.json'", &format!("{:?}", sandbox.path("s.json"))),
    );
    for function in ["listed", "paired"] {
        verified(&sandbox, &format!("--schema s.json --python v:{function}"), 0);
    }
}

#[test]
fn replies_that_differ_in_words_alone_are_unknown_until_a_flag_says_which_rejects() {
    let sandbox = invoices();
    verified(&sandbox, "--schema s.json --python v:words", 12);
    sandbox
        .scathe("report e")
        .prints(r#""bad", and for the untouched response "fine""#)
        .prints("--refuse-if-stdout");
    verified(&sandbox, "--schema s.json --python v:words --refuse-if-stdout bad", 0);
    verified(&sandbox, "--schema s.json --python v:lax_words --refuse-if-stdout bad", 10);
}

#[test]
fn a_parsed_value_is_no_answer_whatever_its_keys() {
    let sandbox = with_records(&[json!({"violations": []}), json!({"violations": ["hate"]})]);
    let list = json!({"type": "array", "items": {"enum": ["hate"]}});
    sandbox.write(
        "s.json",
        json!({"type": "object", "required": ["violations"], "properties": {"violations": list}}).to_string(),
    );
    let validator = "def check(path):
    value = parse(path)
    if not (isinstance(value, dict) and isinstance(value.get('violations'), list)): refuse('shape')
    return value";
    sandbox.write("v.py", format!("{STRICT}{validator}"));
    let report = verified(&sandbox, "--schema s.json --python v:check", 10);
    assert_eq!(report["baselines"]["accepted"], 2);
    assert!(survivors(&report).contains(&"bad_enum $.violations[*]".into()), "{report:#}");
}

#[test]
fn a_validator_that_dies_of_a_bug_fails() {
    let sandbox = invoices();
    let validator = "def check(path):
    value = parse(path)
    if not isinstance(value, dict) or 'vendor' not in value: refuse('no vendor')
    value['vendor'].lower()";
    sandbox.write("v.py", format!("{STRICT}{validator}"));
    verified(&sandbox, "--schema s.json --python v:check", 10);
    sandbox
        .scathe("report e")
        .prints("FAIL The validator crashed or hung on 6 outputs")
        .prints("AttributeError");
    assert_eq!(distinct(&rows(&sandbox, "e"), "null", "outcome"), ["crash", "unattributed_rejection"]);
    verified(&sandbox, "--schema s.json --python v:check --fail-on survived", 12);
}

#[test]
fn a_schema_alone_is_no_validator() {
    invoices().scathe("mutate outputs.jsonl --schema s.json").exits(2).says("there is no validator");
}
