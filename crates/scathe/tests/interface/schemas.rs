//! The published JSON Schemas are those of the code, and describe what it really writes and reads.

use std::fs;

use serde_json::Value;

use crate::harness::{Sandbox, repository};

#[test]
fn the_published_schemas_are_current() {
    for kind in ["recipe", "profile", "manifest", "plan", "summary", "flow"] {
        let generated = Sandbox::new().scathe(&format!("schema {kind}")).exits(0).stdout;
        let path = repository().join(format!("schemas/{kind}.schema.json"));
        if std::env::var_os("UPDATE_GENERATED").is_some() {
            fs::write(&path, &generated).unwrap();
        }
        assert!(
            fs::read_to_string(path).unwrap() == generated,
            "{kind}: run the tests with UPDATE_GENERATED=1"
        );
    }
}

#[test]
fn real_files_follow_their_schema_and_a_broken_one_does_not() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "recipe.json",
        r#"{"version": 1, "targets": [{"id": "cut", "format": "json", "size": "2kb", "count": 2,
            "damage": ["zero-head", {"type": "truncate", "missing": 30}], "expected": "reject"}], "output": {"dir": "files"}}"#,
    );
    sandbox.write("outputs.jsonl", "{\"name\": \"Ada\"}\n");
    sandbox.scathe("generate recipe.json").exits(0);
    sandbox.scathe("audit outputs.jsonl --cases 5 --out audit -- cat").exits(10);
    sandbox.scathe("check files/manifest.json --out check -- jq -e . {}").exits(0);
    sandbox.scathe("mutate outputs.jsonl --out mutate -- jq -e .name {}");

    let mut files =
        vec![("recipe", "recipe.json".to_owned()), ("manifest", "files/manifest.json".to_owned())];
    for job in ["audit", "check", "mutate"] {
        files.extend(["plan", "summary"].map(|kind| (kind, format!("{job}/{kind}.json"))));
    }
    for (kind, file) in files {
        let schema = jsonschema::validator_for(&sandbox.scathe(&format!("schema {kind}")).json()).unwrap();
        let mut value: Value = serde_json::from_slice(&sandbox.read(&file)).unwrap();
        assert_eq!(
            schema.iter_errors(&value).map(|error| error.to_string()).collect::<Vec<_>>(),
            [""; 0],
            "{file}"
        );
        *value.as_object_mut().unwrap().values_mut().next().unwrap() = Value::Bool(true);
        assert!(!schema.is_valid(&value), "{file}");
    }
}
