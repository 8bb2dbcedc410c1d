//! Whatever one constraint a validator forgets, a fault gets through it.

use serde_json::{Value, json};

use crate::harness::Sandbox;
use crate::{STRICT, distinct, rows, survivors, verified, with_records};

const WEAKENED: &str = include_str!("weakened.py");

#[test]
fn each_constraint_of_seeded_schemas_is_missed_when_it_is_gone() {
    let sandbox = Sandbox::new();
    sandbox.write("weakened.py", WEAKENED);
    let found = sandbox.sh(&format!("python3 weakened.py '{}' 1 20", env!("CARGO_BIN_EXE_scathe"))).json();
    assert!(found["weakened"].as_u64().unwrap() > 900, "{found}");
    let keywords = "$ref additionalItems additionalProperties const contains else enum exclusiveMaximum \
        exclusiveMinimum format items maxContains maxItems maxLength maxProperties maximum minContains minItems \
        minLength minProperties minimum multipleOf not pattern propertyNames required then type \
        unevaluatedProperties uniqueItems";
    for keyword in keywords.split(' ') {
        assert!(found["keywords"].as_array().unwrap().contains(&keyword.into()), "{keyword}: {found}");
    }
    // The last schema, from end to end.
    sandbox.sh("cp schema.json used.json");
    verified(&sandbox, "--schema schema.json --python weakened:check", 0);
}

#[test]
fn the_validator_passes_whole_and_fails_by_just_the_keywords_that_it_ignores() {
    let schema = |is_whole: bool| {
        let on = |constraint: Value| if is_whole { constraint } else { json!({}) };
        json!({"type": "object", "properties": {
            "sku": on(json!({"pattern": "^[A-Z]+-\\d+$"})),
            "day": on(json!({"format": "date"})),
            "packs": on(json!({"multipleOf": 6})),
            "tags": on(json!({"uniqueItems": true})),
        }})
    };
    let sandbox = with_records(&[json!({"sku": "AB-1", "day": "2031-02-28", "packs": 12, "tags": ["new"]})]);
    sandbox.write("weakened.py", WEAKENED);
    sandbox.write("schema.json", schema(true).to_string());
    sandbox.write("used.json", schema(true).to_string());
    let report = verified(&sandbox, "--schema schema.json --python weakened:check", 0);
    assert_eq!(report["lanes"]["schema"].as_object().unwrap().keys().collect::<Vec<_>>(), ["detected"]);
    assert_eq!(report["untested_constraints"], json!([]));
    sandbox.write("used.json", schema(false).to_string());
    let found = survivors(&verified(&sandbox, "--schema schema.json --python weakened:check", 10));
    for hole in ["bad_format $.day", "bad_pattern $.sku", "duplicate_item $.tags", "not_multiple $.packs"] {
        assert!(found.contains(&hole.into()), "{hole}: {found:?}");
    }
}

#[test]
fn a_pattern_that_has_lost_an_anchor_fails() {
    let schema = |pattern: &str| json!({"properties": {"sku": {"pattern": pattern}}}).to_string();
    let sandbox = with_records(&[json!({"sku": "AB-12"})]);
    sandbox.write("weakened.py", WEAKENED);
    sandbox.write("schema.json", schema(r"^[A-Z]{2}-\d+$"));
    for used in [r"[A-Z]{2}-\d+$", r"^[A-Z]{2}-\d+"] {
        sandbox.write("used.json", schema(used));
        let report = verified(&sandbox, "--schema schema.json --python weakened:check", 10);
        assert_eq!(survivors(&report), ["bad_pattern $.sku"], "{used}");
    }
}

#[test]
fn a_validator_that_checks_only_some_items_fails() {
    let sandbox = with_records(&[json!({"n": [1, 2, 3]})]);
    sandbox.write("schema.json", r#"{"properties": {"n": {"items": {"minimum": 0}}}}"#);
    for (checked, missed) in [
        ("n[1:]", "1/below_minimum/n/0"),
        ("n[:-1]", "1/below_minimum/n/2"),
        ("n[:3]", "1/below_minimum/n/3"),
    ] {
        let check = format!(
            "def check(path):\n  value = parse(path)\n  n = value.get('n') if isinstance(value, dict) else None\n  \
             return not isinstance(n, list) or all(not isinstance(x, int) or x >= 0 for x in {checked})"
        );
        sandbox.write("some.py", format!("{STRICT}{check}"));
        let report = verified(&sandbox, "--schema schema.json --python some:check", 10);
        assert_eq!(report["survivors"][0]["example"], missed);
    }
}

#[test]
fn constraints_that_no_case_broke_alone_are_listed() {
    let sandbox = with_records(&[json!({"size": 5, "day": "next week"})]);
    let schema = json!({"properties": {
        "size": {"enum": [5, 6], "maximum": 9}, "phone": {"format": "phone"}, "day": {"type": "string", "format": "date"},
    }});
    sandbox.write("schema.json", schema.to_string());
    sandbox.write("p.yaml", "version: 1");
    let report =
        verified(&sandbox, "--profile p.yaml --schema schema.json --without bad_format,wrong_type", 0);
    let untested =
        ["size/maximum", "phone/format", "day/type", "day/format"].map(|end| format!("#/properties/{end}"));
    assert_eq!(report["untested_constraints"], json!(untested));
    assert!(distinct(&rows(&sandbox, "e"), "wrong_type", "outcome").is_empty());
    sandbox.scathe("report e").prints("Constraints that no case tested (4) #/properties/size/maximum");
    sandbox
        .scathe("mutate outputs.jsonl --without wrong_typ -- true")
        .exits(2)
        .says("nearest is `wrong_type`");
}
