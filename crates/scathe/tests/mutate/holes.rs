//! Holes that hand-written validators have, each beside the validator that lacks it.

use serde_json::json;

use crate::harness::Sandbox;
use crate::{STRICT, distinct, rows, survivors, verified, with_records};

const VALIDATORS: &str = "
import yaml
def priced(order): return type(order) is dict and type(order.get('price')) in (int, float)
def lenient(path): return json.loads(text(path), object_pairs_hook=unique)
def no_nan(path): return priced(order := lenient(path)) and order['price'] == order['price']
def not_negative(path): return priced(order := lenient(path)) and order['price'] >= 0
def finite(path): return priced(order := lenient(path)) and abs(order['price']) < float('inf')
def yaml_no_nan(path): return priced(order := yaml.safe_load(text(path))) and order['price'] == order['price']
def drops_price(path): return {'sku': lenient(path)['sku']} if no_nan(path) else False
def noted(path, is_left_out):
    order = parse(path)
    if type(order) is not dict: return False
    note = order.get('note', '')
    return type(note) is str or (note is not None and is_left_out(note))
def truthy(path): return noted(path, lambda note: not note)
def empty_list(path): return noted(path, lambda note: note == [])
def typed(path): return noted(path, lambda note: False)
def required(path): return truthy(path) and 'note' in parse(path) and parse(path)['note'] is not False
";

fn with_validators(record: serde_json::Value) -> Sandbox {
    let sandbox = with_records(&[record]);
    sandbox.write("v.py", format!("{STRICT}{VALIDATORS}"));
    sandbox
}

/// The outcome of each case of one operator, in plan order.
fn outcomes(sandbox: &Sandbox, operator: &str) -> Vec<String> {
    let rows = rows(sandbox, "e").into_iter().filter(|row| row["family"] == operator);
    rows.map(|row| row["outcome"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn a_validator_that_refuses_nan_and_takes_an_infinity_fails() {
    let sandbox = with_validators(json!({"price": 2.5}));
    let caught = "unattributed_rejection";
    for (function, expected) in [("no_nan", ["survived", "survived"]), ("not_negative", ["survived", caught])]
    {
        let report = verified(&sandbox, &format!("--python v:{function}"), 10);
        assert_eq!(survivors(&report), ["infinity $.price"]);
        assert_eq!(outcomes(&sandbox, "infinity"), expected);
    }
    verified(&sandbox, "--python v:finite", 0);

    let sandbox = with_validators(json!("price: 2.5\n"));
    assert_eq!(survivors(&verified(&sandbox, "--python v:yaml_no_nan", 10)), ["infinity $.price"]);
    assert_eq!(outcomes(&sandbox, "infinity"), ["survived"; 2]);
}

#[test]
fn no_case_of_a_field_that_does_not_come_out_counts_as_repaired() {
    let sandbox = with_validators(json!({"sku": "AB-1", "price": 2.5}));
    verified(&sandbox, "--python v:drops_price", 10);
    assert_eq!(distinct(&rows(&sandbox, "e"), "infinity", "outcome"), ["survived"]);
}

#[test]
fn a_validator_that_checks_only_truthy_values_fails_whether_or_not_the_response_has_the_key() {
    for record in [json!({"note": "Ring twice."}), json!({"id": "a"})] {
        let sandbox = with_validators(record);
        sandbox.write("s.json", r#"{"type": "object", "properties": {"note": {"type": "string"}}}"#);
        // Of 0, false, [] and {}.
        for (function, findings) in [("truthy", 4), ("empty_list", 1)] {
            let report = verified(&sandbox, &format!("--schema s.json --python v:{function}"), 10);
            assert_eq!(survivors(&report), ["falsy_value $.note"]);
            assert_eq!(report["findings"], findings);
        }
        verified(&sandbox, "--schema s.json --python v:typed", 0);
    }
}

#[test]
fn a_falsy_value_is_no_fault_where_the_schema_allows_it_and_without_a_schema_leaves_a_doubt() {
    let sandbox = with_validators(json!({"note": "Ring twice."}));
    sandbox.write(
        "s.json",
        r#"{"type": "object", "properties": {"note": {"type": ["string", "array"], "maxItems": 0}}}"#,
    );
    verified(&sandbox, "--schema s.json --python v:empty_list", 0);
    let report = verified(&sandbox, "--python v:required", 12);
    assert_eq!(report["gaps"], json!([{"cause": "shape_accepted", "cases": 3}]));
}
