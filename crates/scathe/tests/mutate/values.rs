//! The value that comes out of a validator.

use serde_json::json;

use crate::{distinct, rows, survivors, verified, with_records};

const MODELS: &str = r#"
import decimal, json, uuid
from typing import Literal
from pydantic import BaseModel, Field
class Line(BaseModel):
    id: uuid.UUID = Field(default_factory=uuid.uuid4, exclude=True)
    quantity: int
    unit: Literal["kg", "g"]
class Order(BaseModel):
    lines: list[Line]
    discount: int | None = None
class Verdict(BaseModel):
    is_valid: bool = True
    reason: str | None = None
    tags: list[str] = []
def first_wins(path):
    pairs = lambda pairs: dict(reversed(pairs))
    return Line.model_validate(json.load(open(path), object_pairs_hook=pairs), strict=True)
def wrapped(path):
    return {"status": "ok", "data": Verdict.model_validate_json(open(path).read())}
def drops_the_field(path):
    line = json.load(open(path))
    if not isinstance(line, dict) or type(line.get("quantity")) is not int: raise ValueError("no line")
    return {key: value for key, value in line.items() if key != "quantity"}
def echoes(path):
    text = open(path).read()
    return {"raw": text, "line": Line.model_validate_json(text, strict=True)}
def verdict_only(path):
    Line.model_validate_json(open(path).read())
    return {"valid": True, "errors": []}
"#;

#[test]
fn a_fault_that_gives_the_same_value_is_repaired_and_another_value_is_shown() {
    let sandbox = with_records(&[json!({"quantity": 4, "unit": "kg"})]);
    sandbox.write("m.py", MODELS);
    let report = verified(&sandbox, "--pydantic m:Line --without bad_format", 10);
    assert_eq!(survivors(&report), ["true_for_one $.quantity"]);
    let outcome =
        |id: &str| rows(&sandbox, "e").into_iter().find(|row| row["id"] == id).unwrap()["outcome"].take();
    assert_eq!(["1/wrong_type/quantity", "1/duplicate_key/unit"].map(outcome), ["repaired"; 2]);
    for command in ["report e", "replay e 1/true_for_one/quantity"] {
        sandbox.scathe(command).prints(r#"came out {"quantity":1,"#).prints(r#"and not {"quantity":4,"#);
    }
    verified(&sandbox, "--pydantic m:Line --without bad_format,true_for_one", 0);
}

#[test]
fn a_fault_in_an_added_item_or_key_is_held_against_the_response_with_that_added() {
    let sandbox = with_records(&[json!({"lines": [{"quantity": 1, "unit": "kg"}]})]);
    sandbox.write("m.py", MODELS);
    // What is left is `false`, which comes out as a discount of 0.
    let report = verified(&sandbox, "--pydantic m:Order --without bad_format,true_for_one", 10);
    assert_eq!(
        (survivors(&report).join(", "), &report["findings"]),
        ("wrong_type $.discount".into(), &json!(1))
    );
    let rows = rows(&sandbox, "e");
    for id in ["1/wrong_type/lines/1/quantity", "1/wrong_type/discount"] {
        assert!(rows.iter().any(|row| row["id"] == id && row["outcome"] == "repaired"), "{id}");
    }
}

#[test]
fn a_field_that_does_not_come_out_was_not_repaired_and_an_echo_of_the_text_is_no_other_value() {
    let sandbox = with_records(&[json!({"quantity": 4, "unit": "kg"})]);
    sandbox.write("m.py", MODELS);
    sandbox.write(
        "s.json",
        r#"{"type": "object", "properties": {"quantity": {"type": "integer", "maximum": 5}}}"#,
    );
    let report = verified(&sandbox, "--schema s.json --python m:drops_the_field", 10);
    assert!(survivors(&report).iter().all(|fault| fault.ends_with("$.quantity")), "{report}");
    let report = verified(&sandbox, "--schema s.json --python m:echoes", 10);
    assert!(!survivors(&report).iter().any(|fault| fault.starts_with("duplicate_key")), "{report}");
}

#[test]
fn a_duplicate_key_is_a_finding_only_if_the_stray_value_comes_out() {
    let sandbox = with_records(&[json!({"quantity": 4, "unit": "kg"})]);
    sandbox.write("m.py", MODELS);
    sandbox.write("s.json", r#"{"required": ["quantity"], "properties": {"quantity": {"type": "integer"}}}"#);
    let report = verified(&sandbox, "--schema s.json --python m:first_wins", 10);
    assert_eq!(survivors(&report), ["duplicate_key $..*"]);

    // A verdict is the same for all that is accepted, and shows no repair.
    let report = verified(&sandbox, "--schema s.json --python m:verdict_only", 10);
    assert_eq!(survivors(&report), ["true_for_one $.quantity", "wrong_type $.quantity"]);
    let rows = rows(&sandbox, "e");
    assert_eq!(
        ["lane", "target"].map(|field| distinct(&rows, "duplicate_key", field)),
        [["challenge"], ["null"]]
    );
    let replayed = sandbox.scathe("replay e 1/duplicate_key/unit").prints("challenge lane");
    assert!(!replayed.stdout.contains("expected"), "{}", replayed.stdout);
}

#[test]
fn a_default_that_says_something_is_named() {
    let sandbox = with_records(&[json!({"is_valid": false, "reason": "It names a rival.", "tags": ["a"]})]);
    sandbox.write("m.py", MODELS);
    assert_eq!(verified(&sandbox, "--pydantic m:Verdict", 0)["defaults"], json!({"$.is_valid": "true"}));
    sandbox.scathe("report e").prints("$.is_valid becomes true").prints("$.reason (");
    assert_eq!(verified(&sandbox, "--python m:wrapped", 12)["defaults"], json!({"$.is_valid": "true"}));
}

#[test]
fn a_zod_schema_is_both_the_schema_and_the_validator() {
    let sandbox = with_records(&[json!({"n": 2, "kind": "tea"})]);
    let schemas = r#"import { z } from "zod";
export const Order = z.object({ n: z.int().min(1), kind: z.enum(["tea"]) });
export const Caught = z.object({ n: z.int().min(1).catch(1), kind: z.enum(["tea"]) });"#;
    sandbox.write("v.mjs", schemas);
    sandbox.sh(r#"ln -s "$(python3 -c 'import sys; print(sys.prefix)')/node/node_modules" ."#);
    let report = verified(&sandbox, "--node v.mjs:Order", 0);
    for family in
        ["below_minimum", "enum_case", "text_for_number", "wrapper_key", "schema_echo", "trailing_comma"]
    {
        assert!(report["by_family"][family]["schema"].is_object(), "{family}: {report:#}");
    }
    assert!(
        survivors(&verified(&sandbox, "--node v.mjs:Caught", 10)).contains(&"text_for_number $.n".into())
    );
}

#[test]
fn an_item_past_a_closed_tuple_is_not_repaired_by_coming_out() {
    let sandbox = with_records(&[json!([1.5, 2.5])]);
    sandbox.write("s.json", r#"{"prefixItems": [{"type": "number"}, {"type": "number"}], "items": false}"#);
    sandbox.write("v.py", "import json\ndef parse(path): return json.load(open(path))");
    verified(&sandbox, "--schema s.json --python v:parse", 10);
    assert_eq!(distinct(&rows(&sandbox, "e"), "extra_item", "outcome"), ["survived"]);
}
