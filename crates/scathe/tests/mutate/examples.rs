//! The examples do what the docs say of them.

use serde_json::{Value, json};

use crate::harness::{Sandbox, repository};
use crate::rows;

fn examples() -> Sandbox {
    let sandbox = Sandbox::new();
    for entry in std::fs::read_dir(repository().join("examples/mutate")).unwrap().map(Result::unwrap) {
        if entry.path().is_file() {
            sandbox.write(entry.file_name(), std::fs::read(entry.path()).unwrap());
        }
    }
    sandbox
}

fn survivors(summary: &Value) -> Vec<&str> {
    let groups =
        summary["survivors"].as_array().unwrap().iter().filter(|group| group["outcome"] == "survived");
    let mut operators: Vec<_> = groups.map(|group| group["operator"].as_str().unwrap()).collect();
    operators.dedup();
    operators
}

#[test]
fn the_audit_finds_holes_in_ordinary_pydantic() {
    let sandbox = examples();
    let unaided = sandbox.scathe("mutate orders.jsonl --json --python validate:check").exits(10).json();
    assert_eq!(survivors(&unaided), ["infinity", "nan"]);
    let aided = sandbox
        .scathe("mutate orders.jsonl --schema order.schema.json --json --python validate:check")
        .json();
    let holes = [
        "empty_text",
        "extra_key",
        "falsy_value",
        "infinity",
        "misspelt_key",
        "nan",
        "true_for_one",
        "wrong_type",
    ];
    assert_eq!(survivors(&aided), holes);
    assert_eq!(aided["lanes"]["schema"], json!({"survived": 64, "detected": 331}));
}

#[test]
fn the_fix_closes_them_all_for_the_right_reasons() {
    let ran = examples()
        .scathe("mutate orders.jsonl --schema order.schema.json --json --python validate_fixed:check");
    let lanes = ran.exits(0).json()["lanes"].take();
    assert_eq!(lanes["schema"], json!({"detected": 395}));
}

#[test]
fn both_validators_also_work_as_commands() {
    let sandbox = examples();
    let operators = "{nan: {lane: schema, path: '$.items[0].price', change: {raw: NaN}, target: here},
        gone: {lane: schema, path: $.customer, change: remove, target: here}}";
    sandbox.write("few.yaml", format!("version: 1\noperators: {operators}"));
    let schema_lane = |script| {
        sandbox
            .scathe(&format!("mutate orders.jsonl --profile few.yaml --json -- python {script} {{}}"))
            .json()["lanes"]["schema"]
            .take()
    };
    assert_eq!(schema_lane("validate.py"), json!({"survived": 3, "detected": 3}));
    assert_eq!(schema_lane("validate_fixed.py"), json!({"detected": 6}));
}

#[test]
fn each_added_rule_catches_its_operator_and_misses_it_when_switched_off() {
    let sandbox = examples();
    let lanes =
        sandbox.scathe("mutate tickets.jsonl --profile tickets.yaml --json").exits(0).json()["lanes"].take();
    let expected = json!({"exact": {"detected": 12}, "heuristic": {"detected": 3}, "control": {"preserved": 3}, "challenge": {"accepted": 3}});
    assert_eq!(lanes, expected);
    let table = [
        ("names_order", "vague"),
        ("progress", "stalled"),
        ("flow", "unknown_status"),
        ("ceiling", "overpaid"),
        ("fresh", "said_twice"),
    ];
    for (rule, operator) in table {
        sandbox.write("off.yaml", format!("version: 1\nextends: tickets.yaml\nwithout: [{rule}]"));
        sandbox.scathe(&format!("mutate tickets.jsonl --profile off.yaml --out {rule}"));
        let changed = rows(&sandbox, rule).into_iter().filter(|row| row["outcome"] != row["parent_outcome"]);
        assert_eq!(changed.map(|mut row| row["family"].take()).collect::<Vec<_>>(), [operator; 3]);
    }
}
