//! The variants that declared and derived operators make.

use proptest::prelude::*;
use scathe_mutate::contracts::{Baseline, Capture, Edit, Lane, Mutator, Profile, Response, Variant};
use serde_json::{Value, json};

use crate::profile;

fn variants(profile: &Profile, text: &str, state: Value, number: usize) -> Vec<Variant> {
    let response = Response::Text(text.into());
    let capture =
        Capture { id: "1".into(), model: None, group: None, language: Some("es-MX".into()), state, response };
    match Mutator::new(profile).unwrap().mutate(&capture, text, number).baseline {
        Baseline::Parsed { variants, .. } => variants,
        Baseline::InvalidStructure(problem) => panic!("{problem}"),
    }
}

/// Each row is a case, its lane and its text.
#[track_caller]
fn expect(yaml: &str, text: &str, state: Value, rows: &[(&str, Lane, &str)]) {
    let variants = variants(&profile(yaml).unwrap(), text, state, 0);
    for (case, lane, expected) in rows {
        let variant =
            variants.iter().find(|variant| format!("{}{}", variant.operator, variant.pointer) == *case);
        let variant = variant.unwrap_or_else(|| panic!("no case {case}"));
        let found = variant.edits.as_ref().map_or_else(Clone::clone, |edits| Edit::apply(edits, text));
        assert_eq!((variant.lane, found.as_str()), (*lane, *expected), "{case}");
    }
}

const TEXT: &str = r#"{"qty":1,"kind":"tea","l":[1.10,2]}"#;

#[test]
fn without_a_schema_only_broken_json_is_known_to_be_wrong() {
    use Lane::{Challenge, Control, Schema};
    expect(
        "",
        TEXT,
        Value::Null,
        &[
            ("missing_key/qty", Challenge, r#"{"kind":"tea","l":[1.10,2]}"#),
            ("missing_key/l", Challenge, r#"{"qty":1,"kind":"tea"}"#),
            ("misspelt_key/kind", Challenge, r#"{"qty":1,"kidn":"tea","l":[1.10,2]}"#),
            ("extra_key", Challenge, r#"{"unexpected":true,"qty":1,"kind":"tea","l":[1.10,2]}"#),
            ("duplicate_key/qty", Schema, r#"{"qty":2,"qty":1,"kind":"tea","l":[1.10,2]}"#),
            ("wrong_type/qty", Challenge, r#"{"qty":"1","kind":"tea","l":[1.10,2]}"#),
            ("true_for_one/qty", Challenge, r#"{"qty":true,"kind":"tea","l":[1.10,2]}"#),
            ("true_for_one/qty#2", Challenge, r#"{"qty":false,"kind":"tea","l":[1.10,2]}"#),
            ("null/kind", Challenge, r#"{"qty":1,"kind":null,"l":[1.10,2]}"#),
            ("nan/qty", Schema, r#"{"qty":NaN,"kind":"tea","l":[1.10,2]}"#),
            ("infinity/qty", Schema, r#"{"qty":Infinity,"kind":"tea","l":[1.10,2]}"#),
            ("infinity/qty#2", Schema, r#"{"qty":-Infinity,"kind":"tea","l":[1.10,2]}"#),
            ("falsy_value/kind", Challenge, r#"{"qty":1,"kind":0,"l":[1.10,2]}"#),
            ("falsy_value/qty", Challenge, r#"{"qty":"","kind":"tea","l":[1.10,2]}"#),
            ("off_by_one/l/0", Challenge, r#"{"qty":1,"kind":"tea","l":[2.1,2]}"#),
            ("bad_enum/kind", Challenge, r#"{"qty":1,"kind":"not_tea","l":[1.10,2]}"#),
            ("empty_text/kind", Challenge, r#"{"qty":1,"kind":"","l":[1.10,2]}"#),
            ("reordered_list/l", Challenge, r#"{"qty":1,"kind":"tea","l":[2,1.10]}"#),
            ("cut_off", Schema, r#"{"qty":1,"kind":"tea",""#),
            ("markdown_fence", Schema, &format!("```json\n{TEXT}\n```")),
            ("key_order", Control, r#"{"l":[1.10,2],"kind":"tea","qty":1}"#),
            ("unicode_escapes", Control, "no change"),
        ],
    );
    expect("", "[0.0]", Value::Null, &[("true_for_one/0", Challenge, "[false]")]);
    let accents = [
        ("unicode_escapes", Control, r#"["\u00e9 \ud83d\ude00"]"#),
        ("text_nfd", Control, "[\"e\u{301} 😀\"]"),
    ];
    expect("", "[\"é 😀\"]", Value::Null, &accents);
}

#[test]
fn a_schema_or_the_state_turns_challenges_into_faults() {
    let schema = json!({
        "type": "object", "required": ["qty"], "$defs": {"kind": {"enum": ["tea"]}},
        "properties": {
            "qty": {"type": "integer", "minimum": 1, "exclusiveMaximum": 9},
            "kind": {"anyOf": [{"$ref": "#/$defs/kind"}, {"type": "null"}]},
            "l": {"maxItems": 2.0},
        },
    });
    expect(
        &format!("structure: {{schema: {schema}}}"),
        TEXT,
        json!({"qty": 1}),
        &[
            ("missing_key/qty", Lane::Schema, r#"{"kind":"tea","l":[1.10,2]}"#),
            ("below_minimum/qty", Lane::Schema, r#"{"qty":0,"kind":"tea","l":[1.10,2]}"#),
            ("above_maximum/qty", Lane::Schema, r#"{"qty":9,"kind":"tea","l":[1.10,2]}"#),
            ("bad_enum/kind", Lane::Schema, r#"{"qty":1,"kind":"not_tea","l":[1.10,2]}"#),
            ("too_long/l", Lane::Schema, r#"{"qty":1,"kind":"tea","l":[1.10,2,2]}"#),
            ("off_by_one/qty", Lane::Exact, r#"{"qty":2,"kind":"tea","l":[1.10,2]}"#),
            ("null/kind", Lane::Challenge, r#"{"qty":1,"kind":null,"l":[1.10,2]}"#),
        ],
    );
}

#[test]
fn successive_responses_get_their_faults_in_different_items() {
    let profile = profile("").unwrap();
    let pointer = |number| {
        let variants = variants(&profile, "[5,6,7]", Value::Null, number);
        variants
            .into_iter()
            .find(|variant| variant.operator == "nan")
            .map(|variant| variant.pointer + &variant.path)
    };
    assert_eq!([0, 1, 5].map(pointer).map(Option::unwrap), ["/0$[*]", "/1$[*]", "/2$[*]"]);
}

#[test]
fn declared_operators_edit_only_their_paths_and_no_ops_are_excluded() {
    let operators = "operators:
      each: {lane: challenge, path: '$.l[*]', change: {add: -1}, each: true}
      all: {lane: challenge, path: '$.l[*]', change: remove}
      tail: {lane: challenge, path: '$[\"kind\",\"l\"]', change: remove}
      say: {lane: challenge, path: $.kind, change: {append: {text: {en: ' x', es: ' y {}'}, with: {state: $.n}, plus: 1}}}
      raw: {lane: schema, path: $.qty, change: {raw: Infinity}}
      name: {lane: schema, path: $.qty, change: {rename: n}}
      same: {lane: challenge, path: '$.l[0]', change: {set: 1.1}}
      absent: {lane: challenge, path: $.gone, change: remove}
      unfit: {lane: challenge, path: $.kind, change: {add: 1}}";
    expect(
        operators,
        TEXT,
        json!({"n": 4}),
        &[
            ("each/l/0", Lane::Challenge, r#"{"qty":1,"kind":"tea","l":[0.1,2]}"#),
            ("each/l/1", Lane::Challenge, r#"{"qty":1,"kind":"tea","l":[1.10,1]}"#),
            ("all", Lane::Challenge, r#"{"qty":1,"kind":"tea","l":[]}"#),
            ("tail", Lane::Challenge, r#"{"qty":1}"#),
            ("say", Lane::Challenge, r#"{"qty":1,"kind":"tea y 5","l":[1.10,2]}"#),
            ("raw", Lane::Schema, r#"{"qty":Infinity,"kind":"tea","l":[1.10,2]}"#),
            ("name", Lane::Schema, r#"{"n":1,"kind":"tea","l":[1.10,2]}"#),
            ("same", Lane::Challenge, "no change"),
            ("absent", Lane::Challenge, "nothing at $.gone"),
            ("unfit", Lane::Challenge, "$.kind is not a number"),
        ],
    );
}

fn any_json() -> impl Strategy<Value = Value> {
    let text = "[a\"\\\\é😀 ,:\\]}/~\n]{0,5}";
    let scalar = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        any::<f64>().prop_map(Value::from),
        text.prop_map(Value::from),
    ];
    scalar.prop_recursive(3, 16, 4, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
            prop::collection::vec((text, inner), 0..4).prop_map(Value::from_iter),
        ]
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(5), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn derived_faults_change_the_value_and_controls_keep_it(value in any_json(), pretty in any::<bool>()) {
        let text = if pretty { format!("{value:#}") } else { value.to_string() };
        let mut ids = std::collections::HashSet::new();
        for variant in variants(&profile("").unwrap(), &text, Value::Null, 1) {
            prop_assert!(ids.insert(variant.operator.clone() + &variant.pointer));
            let Ok(edits) = &variant.edits else { continue };
            let parsed = serde_json::from_str::<Value>(&Edit::apply(edits, &text)).ok();
            match (variant.operator.as_str(), variant.lane) {
                ("text_nfd", _) => prop_assert!(parsed.is_some()),
                ("duplicate_key", Lane::Schema) | (_, Lane::Control) => prop_assert_eq!(parsed.as_ref(), Some(&value)),
                ("nan" | "cut_off" | "markdown_fence" | "second_object" | "prose_after", Lane::Schema) => prop_assert_eq!(parsed, None),
                ("infinity" | "trailing_comma" | "single_quotes" | "python_literal", Lane::Schema) => prop_assert_eq!(parsed, None),
                (_, lane) => prop_assert!(lane == Lane::Challenge && parsed.is_some_and(|parsed| parsed != value), "{variant:?}"),
            }
        }
    }
}
