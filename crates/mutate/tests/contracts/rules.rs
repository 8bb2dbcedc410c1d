//! Each kind of rule, on values that it must accept and values that it must reject.

use scathe_mutate::contracts::Pipeline;
use serde_json::{Value, json};

use crate::profile;

/// Judges `{"a": value}` for each row, and compares the codes.
#[track_caller]
fn table(yaml: &str, state: Value, rows: &[(Value, &str)]) {
    let pipeline = Pipeline::new(&profile(yaml).unwrap()).unwrap();
    for (value, expected) in rows {
        let report = pipeline.judge(&json!({"a": value}).to_string(), &state);
        let found = report.violations.iter().chain(&report.undetermined);
        let mut found: Vec<_> = found.map(|found| format!("{}/{}", found.code, found.scope)).collect();
        found.extend(report.invalid_structure);
        assert_eq!(found.join(" "), *expected, "{value}");
    }
}

#[test]
fn claims_must_match_in_value_and_type() {
    table(
        "surfaces: {s: {text: $.a.say, claims: $.a.claims, after: $.next}}\nrules: {r: {claims_match_state: {scopes: [s]}}}",
        json!({"next": {"n": 1}}),
        &[
            (json!({"say": "", "claims": {"n": 1}}), ""),
            (json!({"say": "", "claims": {"n": 2}}), "CLAIM_STATE_MISMATCH/s"),
            (json!({"say": "", "claims": {"n": 1.0}}), "CLAIM_STATE_MISMATCH/s"),
            (json!({"say": "", "claims": {"n": true}}), "CLAIM_STATE_MISMATCH/s"),
            (json!({"say": "", "claims": {"m": 1}}), "UNDETERMINED/s"),
            (json!({"say": "", "claims": {}}), "UNDETERMINED/s"),
        ],
    );
}

#[test]
fn content_counts_tokens_that_hold_a_letter() {
    let low = "LOW_LEXICAL_CONTENT/$.a";
    table(
        "rules: {r: {minimum_content: {scopes: [$.a], tokens: 3, distinct: 2}}}",
        Value::Null,
        &[
            (json!("a b a"), ""),
            (json!("a b 12"), low),
            (json!("É é E\u{301}"), low),
            (json!(5), "UNDETERMINED/$.a"),
        ],
    );
}

#[test]
fn patterns_ignore_case_and_accents_on_both_sides() {
    let found = "FORBIDDEN_PATTERN/$.a";
    table(
        r"rules: {r: {forbidden_pattern: {scopes: [$.a], patterns: ['\bSegún parece\b'], fold_accents: true}}}",
        Value::Null,
        &[(json!("SEGUN parece, no"), found), (json!("según paréce"), found), (json!("según parecer"), "")],
    );
}

#[test]
fn a_restatement_needs_both_overlap_and_little_that_is_new() {
    table(
        "rules: {r: {no_restatement: {source: '$.a[0]', scope: '$.a[1]', overlap: 0.5, new_tokens: 2}}}",
        Value::Null,
        &[
            (json!(["pay now", "Now pay please"]), "LEXICAL_RESTATEMENT/$.a[1]"),
            (json!(["pay now", "now pay the ferry"]), ""),
            (json!(["pay now", "pay"]), ""),
            (json!(["", "pay"]), "UNDETERMINED/$.a[1]"),
        ],
    );
}

#[test]
fn a_required_fact_is_present_equal_or_mentioned() {
    let missing = "REQUIRED_FACT_MISSING/$.a";
    let state = json!({"n": 21, "who": "Ana María"});
    let rule = |demand| format!("rules: {{r: {{required_fact: {{path: $.a, {demand}}}}}}}");
    table(&rule(""), state.clone(), &[(json!(0), ""), (json!(" "), missing), (Value::Null, missing)]);
    table(&rule("equals: {state: $.n}"), state.clone(), &[(json!(21), ""), (json!("21"), missing)]);
    table(&rule("equals: {state: $.gone}"), state.clone(), &[(json!(21), "UNDETERMINED/$.a")]);
    table(
        &rule("mentions: {state: $.*}"),
        state,
        &[
            (json!("ana maria owes twenty-one."), ""),
            (json!("Ana María owes 210."), missing),
            (json!("Ana Mariana owes 21."), missing),
        ],
    );
}

#[test]
fn state_must_change() {
    let same = "STATE_UNCHANGED/$.a";
    let rule = "rules: {r: {state_changed: {before: {state: $.n}, after: {output: $.a}}}}";
    table(rule, json!({"n": 1}), &[(json!(2), ""), (json!(1), same), (json!(1.0), same)]);
    table(rule, Value::Null, &[(json!(2), "UNDETERMINED/$.a")]);
}

#[test]
fn repeats_are_found_across_texts_within_one_and_in_the_history() {
    table(
        "rules: {r: {no_repeated_text: {scopes: ['$.a[*]'], history: {state: $.said}}}}",
        json!({"said": ["Welcome back!"]}),
        &[
            (json!(["Thanks. The door is now open.", "Thanks. The gate is shut."]), ""),
            (json!(["Hi. The door is now open.", "the door is now OPEN"]), "REPEATED_TEXT/$.a[1]"),
            (json!(["The door is now open. The door is now open."]), "REPEATED_TEXT/$.a[0]"),
            (json!(["welcome back"]), "REPEATED_TEXT/$.a[0]"),
        ],
    );
}

#[test]
fn each_relation_compares_as_its_name_says() {
    let relations = [
        ("equal_to", [false, true, false]),
        ("different_from", [true, false, true]),
        ("below", [true, false, false]),
        ("at_most", [true, true, false]),
        ("above", [false, false, true]),
        ("at_least", [false, true, true]),
    ];
    let rule = |is| {
        format!("rules: {{r: {{compare_fields: {{left: {{output: $.a}}, is: {is}, right: {{value: 5}}}}}}}}")
    };
    for (relation, holds) in relations {
        let expected = holds.map(|holds| if holds { "" } else { "COMPARISON_FAILED/$.a" });
        let rows: Vec<_> = [json!(4), json!(5.0), json!(6)].into_iter().zip(expected).collect();
        table(&rule(relation), Value::Null, &rows);
    }
    table(&rule("below"), Value::Null, &[(json!("4"), "UNDETERMINED/$.a")]);
}

#[test]
fn only_listed_transitions_pass() {
    let refused = "TRANSITION_NOT_ALLOWED/$.a";
    let rule =
        "rules: {r: {allowed_transition: {from: {state: $.s}, to: {output: $.a}, allowed: {on: [off]}}}}";
    table(rule, json!({"s": "on"}), &[(json!("off"), ""), (json!("on"), refused), (json!(false), refused)]);
    table(rule, json!({"s": "off"}), &[(json!("off"), refused)]);
}

#[test]
fn a_shape_takes_exactly_its_keys_and_types() {
    table(
        "structure: {shape: {a: [{n: integer, note?: string}]}}",
        Value::Null,
        &[
            (json!([{"n": 1}, {"n": 2, "note": ""}]), ""),
            (json!([{"n": true}]), "$.a[0].n is true, not an integer"),
            (json!([{"n": 1.0}]), "$.a[0].n is 1.0, not an integer"),
            (json!([{"n": 1}, {}]), "$.a[1] lacks the key \"n\""),
            (json!([{"n": 1, "x": 1}]), "$.a[0] has the extra key \"x\""),
        ],
    );
}

#[test]
fn a_total_is_the_sum_of_its_lines() {
    let lines = json!([{"n": 3, "price": 0.1}, {"n": 1, "price": 0.2}]);
    table(
        "rules: {r: {sum_equals: {total: {output: $.a.total}, of: {output: '$.a.lines[*].price'},
            times: {output: '$.a.lines[*].n'}, minus: [{state: $.discount}]}}}",
        json!({"discount": 0.2}),
        &[
            (json!({"total": 0.3, "lines": lines}), ""),
            (json!({"total": 0.31, "lines": lines}), "SUM_MISMATCH/$.a.total"),
            (json!({"total": 1, "lines": []}), "SUM_MISMATCH/$.a.total"),
            (json!({"total": 1, "lines": [{"price": 1}]}), "UNDETERMINED/$.a.total"),
            (json!({"total": "0.3", "lines": lines}), "UNDETERMINED/$.a.total"),
        ],
    );
}

#[test]
fn a_comparison_runs_over_each_item() {
    let rule = |is, right| {
        format!("rules: {{r: {{compare_fields: {{left: {{output: '$.a[*]'}}, is: {is}, right: {right}}}}}}}")
    };
    let second = "COMPARISON_FAILED/$.a[1]";
    table(&rule("at_most", "{value: 5}"), Value::Null, &[(json!([5, 1]), ""), (json!([5, 6]), second)]);
    let state = json!({"stock": [1, 2]});
    let pairs = [(json!([1, 2]), ""), (json!([1, 3]), second), (json!([1]), "UNDETERMINED/$.a[*]")];
    table(&rule("at_most", "{state: '$.stock[*]'}"), state.clone(), &pairs);
    table(&rule("different_from", "{state: '$.stock[*]'}"), state.clone(), &[(json!([3, 2]), "")]);
    table(&rule("different_from", "{state: '$.stock[*]'}, each: true"), state, &[(json!([3, 2]), second)]);
}

#[test]
fn a_repeat_needs_no_full_stop() {
    let repeated = "REPEATED_TEXT/$.a";
    table(
        "rules: {r: {no_repeated_text: {scopes: [$.a]}}}",
        Value::Null,
        &[
            (json!("Your parcel left the depot Your parcel left the depot"), repeated),
            (json!("Your parcel left the depot. Thanks. Your parcel left the depot"), repeated),
            (json!("Your parcel left the depot\nThanks\nYour parcel left the depot"), repeated),
            (json!("Your parcel left the depot, and your other parcel left the depot too"), ""),
            (json!("Scores: 0 0 0 0 0 0 0 0"), ""),
        ],
    );
}
