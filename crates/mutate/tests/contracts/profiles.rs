//! Loading profiles, and their published schema.

use std::path::Path;
use std::{env, fs};

use scathe_mutate::contracts::{Mutator, Pipeline, Profile};
use serde_json::Value;

use crate::profile;

#[test]
fn the_published_schema_is_current() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../schemas/profile.schema.json");
    let generated = format!("{:#}\n", Profile::json_schema());
    if env::var_os("UPDATE_GENERATED").is_some() {
        fs::write(&path, &generated).unwrap();
    }
    assert!(fs::read_to_string(path).unwrap() == generated, "run this test with UPDATE_GENERATED=1");
}

#[test]
fn the_built_in_profiles_follow_the_published_schema() {
    let schema = jsonschema::validator_for(&Profile::json_schema()).unwrap();
    for text in [include_str!("../../profiles/captured.yaml"), include_str!("../../profiles/grounded.yaml")] {
        let mut value: Value = serde_saphyr::from_str(text).unwrap();
        schema.validate(&value).unwrap();
        value["operators"]["bad"] = "no operator".into();
        assert!(!schema.is_valid(&value));
    }
}

#[test]
fn a_profile_that_could_not_work_is_refused_with_its_cause() {
    let table = [
        ("rule: {}", "unknown field `rule`"),
        ("rules: {r: {minimum_contents: {}}}", "minimum_content"),
        ("rules: {r: {minimum_content: {scopes: [], tokens: 1}}}", "would check nothing"),
        (
            "surfaces: {body: {text: $.b}}\nrules: {r: {minimum_content: {scopes: [bdy], tokens: 1}}}",
            "nearest is `body`",
        ),
        ("rules: {r: {forbidden_pattern: {scopes: [$.a], patterns: ['(']}}}", "unclosed group"),
        ("operators: {o: {lane: exact, path: $.a, change: remove}}", "needs a target"),
        ("operators: {o: {lane: exact, path: a.b, change: remove}}", "is not a JSON path"),
        ("operators: {o: {lane: exact, path: $.a, change: remove, target: a/b}}", "is not rule/CODE/scope"),
        ("operators: {o: {lane: control, path: $.a, change: nfd, target: here}}", "a control has no target"),
        (
            "operators:\n  o: {lane: schema, path: $.a, change: remove}\n  o: {lane: schema, path: $.b, change: remove}",
            "duplicate",
        ),
        ("structure: {shape: {a: text}}", "a shape is string"),
        ("structure: {schema: {type: 5}}", "the JSON Schema cannot be used at #/type"),
        ("structure: {schema: {$ref: other.json}}", "refer to no other file"),
        ("without: [claims]", "there is no rule or operator `claims`"),
        ("extends: test.yaml", "circle"),
        ("extends: captured", "its rules come from a manifest"),
    ];
    for (yaml, words) in table {
        let checked =
            profile(yaml).and_then(|profile| Pipeline::new(&profile).and(Mutator::new(&profile)).map(drop));
        let message = checked.expect_err(yaml).to_string();
        assert!(message.contains(words), "{message}");
    }
}
