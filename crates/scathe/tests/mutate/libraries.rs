//! pydantic, zod and ajv with no glue, and their errors as reasons.

use serde_json::{Value, json};

use crate::harness::Sandbox;
use crate::{survivors, verified, with_records};

const MODELS: &str = r#"
from typing import Literal
from pydantic import BaseModel, ConfigDict, Field
class Strict(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid")
class Cat(Strict):
    kind: Literal["cat"]
    lives: int = Field(le=9)
class Dog(Strict):
    kind: Literal["dog"]
    tag: str = Field(pattern=r"^D\d+$")
class Visit(Strict):
    status: Literal["rejected"]
    pet: Cat | Dog
class Lax(BaseModel):
    status: Literal["rejected"]
    pet: dict
def function(path): pass
"#;

fn visits() -> Sandbox {
    let sandbox = with_records(&[json!({"status": "rejected", "pet": {"kind": "cat", "lives": 3}})]);
    sandbox.write("models.py", MODELS);
    sandbox
}

#[track_caller]
fn assert_all_detected(report: &Value) {
    let outcomes: Vec<_> = report["lanes"]["schema"].as_object().unwrap().keys().collect();
    assert_eq!(outcomes, ["detected"], "{report:#}");
}

#[test]
fn a_pydantic_model_is_both_the_schema_and_the_validator() {
    let sandbox = visits();
    let report = verified(&sandbox, "--pydantic models:Visit --without duplicate_key", 0);
    assert_all_detected(&report);
    assert_eq!(report["by_family"]["bad_pattern"]["schema"], json!({"detected": 3}));
    sandbox.scathe("mutate outputs.jsonl --pydantic models:function").exits(2).says("give it to --python");
}

#[test]
fn a_schema_outranks_the_model() {
    let sandbox = visits();
    sandbox.write("schema.json", r#"{"properties": {"pet": {"required": ["kind"]}}}"#);
    let report = verified(&sandbox, "--pydantic models.py:Lax --schema schema.json", 10);
    let expected =
        ["infinity $.pet.lives", "missing_key $.pet.kind", "misspelt_key $.pet.kind", "nan $.pet.lives"];
    assert_eq!(survivors(&report), expected);
}

const JAVASCRIPT: &str = r#"
import { readFileSync } from "node:fs";
import Ajv from "ajv";
import { z } from "zod";
const read = (path) => JSON.parse(readFileSync(path, "utf8"));
export const Order = z.strictObject({ lines: z.array(z.strictObject({ n: z.int().min(1) })) });
export const compiled = new Ajv().compile(read(new URL("schema.json", import.meta.url)));
export const listed = async (path) => (compiled(read(path)) ? null : compiled.errors);
export const careless = (path) => read(path).lines.every((line) => line.n >= 1);
"#;

#[test]
fn zod_and_ajv_name_their_reasons_however_they_are_called() {
    let sandbox = with_records(&[json!({"lines": [{"n": 1}]})]);
    let closed = |key: &str, member: Value| json!({"type": "object", "required": [key], "properties": {key: member}, "additionalProperties": false});
    let line = closed("n", json!({"type": "integer", "minimum": 1}));
    sandbox.write("schema.json", closed("lines", json!({"type": "array", "items": line})).to_string());
    sandbox.write("v.mjs", JAVASCRIPT);
    sandbox.sh(r#"ln -s "$(python3 -c 'import sys; print(sys.prefix)')/node/node_modules" ."#);
    for name in ["Order", "compiled", "listed"] {
        let arguments = format!("--schema schema.json --without duplicate_key --node v.mjs:{name}");
        assert_all_detected(&verified(&sandbox, &arguments, 0));
    }
    let report = verified(&sandbox, "--schema schema.json --node v.mjs:careless", 10);
    assert_eq!(report["by_family"]["below_minimum"]["schema"], json!({"unattributed_rejection": 2}));
    assert_eq!(report["by_family"]["null"]["schema"]["crash"], 4);
}

#[test]
fn a_library_error_at_another_place_is_a_catch_and_no_detection() {
    let sandbox = with_records(&[json!({"a": {"n": 1}})]);
    sandbox.write(
        "p.yaml",
        "version: 1\noperators: {low: {lane: schema, path: $.a.n, change: {set: 0}, target: here}}",
    );
    for (place, outcome) in
        [("a.n", "detected"), ("a.Member.n.int", "detected"), ("a.m", "unattributed_rejection")]
    {
        let error = format!("1 validation error for A\n{place}\n  Too small [type=greater_than]");
        sandbox.write("v.sh", format!("grep -q 1 || {{ echo '{error}' >&2; exit 1; }}"));
        assert_eq!(
            verified(&sandbox, "--profile p.yaml -- sh v.sh", 0)["lanes"]["schema"],
            json!({outcome: 1})
        );
    }
}
