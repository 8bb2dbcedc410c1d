//! Captures as people really have them.

use serde_json::json;

use crate::harness::Sandbox;

const SCHEMA: &str = r#"{"type": "object", "required": ["n"], "properties": {"n": {"type": "integer"}}}"#;

fn with(captures: impl AsRef<[u8]>) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("outputs.jsonl", captures);
    sandbox.write("schema.json", SCHEMA);
    // With a profile, its structure is the validator.
    sandbox.write("schema.yaml", "version: 1");
    sandbox
}

#[test]
fn a_bom_crlf_blank_lines_or_an_array_give_the_plan_of_the_clean_file() {
    let plan = |captures: &str| {
        let ran = with(captures)
            .scathe("prepare mutate outputs.jsonl --profile schema.yaml --schema schema.json --out e --json");
        ran.exits(0).json()["plan_sha256"].take()
    };
    let clean = plan("{\"n\":1}\n{\"n\":2}\n");
    for form in [
        "\u{feff}{\"n\":1}\r\n{\"n\":2}\r\n",
        "\n{\"n\":1}\n\n \n{\"n\":2}",
        "[\n  {\"n\": 1},\n  {\"n\": 2}\n]",
    ] {
        assert_eq!(plan(form), clean, "{form}");
    }
    assert_ne!(plan("{\"n\":1}\n{\"n\":3}\n"), clean);
}

#[test]
fn a_broken_line_is_reported_with_its_number_and_stays_visible() {
    let sandbox = with("{\"n\":1}\n\n{\"n\":\n{\"n\":\"two\"}\n");
    (sandbox.scathe("mutate outputs.jsonl --profile schema.yaml --schema schema.json --out e").exits(0))
        .prints("2 invalid_structure line 3: not strict JSON")
        .prints("3 invalid_structure against the schema");
    sandbox
        .scathe("report e")
        .exits(0)
        .prints("line 3")
        .prints("baselines 1 accepted, 0 rejected, 2 invalid_structure");
}

#[test]
fn captures_with_no_usable_response_never_pass() {
    with("not json\n").scathe("mutate outputs.jsonl -- true").exits(11).prints("line 1: not strict JSON");
    with("\n").scathe("mutate outputs.jsonl -- true").exits(3).says("holds no records");
}

#[test]
fn a_record_past_a_limit_is_refused_and_leaves_no_folder() {
    for (record, words) in
        [("[".repeat(100_000), "limit of 64 levels"), ("1".repeat(5 << 20), "limit of 4 MiB")]
    {
        let sandbox = with(format!("{{}}\n{record}\n"));
        sandbox.scathe("mutate outputs.jsonl --out e -- true").exits(3).says("line 2").says(words);
        assert!(!sandbox.path("e").exists());
    }
}

#[test]
fn raw_responses_are_unwrapped_and_truncated_ones_excluded() {
    let text = "{\"n\": 1}";
    let openai =
        |why| json!({"model": "o", "choices": [{"message": {"content": text}, "finish_reason": why}]});
    let anthropic =
        |why| json!({"model": "a", "content": [{"type": "text", "text": text}], "stop_reason": why});
    let ollama = |why| json!({"model": "l", "response": text, "done": true, "done_reason": why});
    let records = json!([
        openai("stop"),
        openai("length"),
        anthropic("end_turn"),
        anthropic("max_tokens"),
        ollama("stop"),
        ollama("length")
    ]);
    let summary = with(records.to_string())
        .scathe("mutate outputs.jsonl --profile schema.yaml --schema schema.json --json")
        .exits(0)
        .json();
    assert_eq!(
        summary["baselines"],
        json!({"accepted": 3, "rejected": 0, "invalid_structure": 0, "excluded": 3})
    );
    assert_eq!(summary["by_model"].as_object().unwrap().keys().collect::<Vec<_>>(), ["a", "l", "o"]);
}

#[test]
fn a_bad_profile_or_schema_is_refused_with_its_place() {
    let sandbox = with("{\"n\":1}");
    sandbox.write("typo.yaml", "version: 1\noperator: {}");
    sandbox.write("newer.yaml", "version: 2\nnovelty: true");
    sandbox
        .scathe("mutate outputs.jsonl --profile typo.yaml -- true")
        .exits(3)
        .says("`operator`")
        .says("line 2");
    sandbox.scathe("mutate outputs.jsonl --profile newer.yaml -- true").exits(3).says("version 2");
    sandbox
        .scathe("mutate outputs.jsonl --profile grounde -- true")
        .exits(3)
        .says("`captured` or `grounded`");
    sandbox.scathe("mutate outputs.jsonl --schema outputs.jsonl -- true").exits(3).says("not a JSON Schema");
}

#[test]
fn text_from_captures_stays_text_in_the_terminal_and_in_csv() {
    let sandbox = with(
        json!({"model": "=cmd\u{1b}[2J", "response": "{\"\\u001b\":\"\u{202e}\"}", "done": true}).to_string(),
    );
    let ran =
        sandbox.scathe("mutate outputs.jsonl --out e --verbose -- true").exits(10).prints(r"=cmd\x1b[2J");
    assert!(!ran.stdout.contains(['\u{1b}', '\u{202e}']));
    sandbox
        .scathe("report e --format csv")
        .exits(0)
        .prints("id,lane,outcome,violations,model,family,group")
        .prints(",'=cmd");
}

#[test]
fn comments_and_a_title_above_a_csv_header_are_skipped_and_lines_keep_their_numbers() {
    let sandbox = with("");
    let table = "id;output\n1;\"{\"\"n\"\": 1}\"\n";
    let plan = |above: &str| {
        sandbox.write("o.csv", [above, table].concat());
        sandbox.scathe("prepare mutate o.csv --profile schema.yaml --schema schema.json").exits(0).stdout
    };
    for above in ["# Exported: July 20, 2023\n# Source: X\n", "Results\n\n", "sep=;\r\n"] {
        assert_eq!(plan(above), plan(""), "{above}");
    }
    sandbox.write("o.csv", ["# by X\n", table, "2;a;b\n"].concat());
    sandbox
        .scathe("mutate o.csv --profile schema.yaml --schema schema.json")
        .prints("line 4: 3 cells under 2 columns");
}

#[test]
fn a_no_break_space_is_named_where_it_changes_a_profile_or_a_flow() {
    let sandbox = with("{\"n\":1}\n");
    let prepare = |profile: &str| {
        sandbox.write("p.yaml", profile.replace('~', "\u{a0}"));
        sandbox.scathe("prepare mutate outputs.jsonl --profile p.yaml --schema schema.json")
    };
    prepare("version: 1\n# a~comment\nname: ten~euros\n").exits(0);
    for (profile, line) in [
        ("version:~1\n", 1),
        ("version: 1\nname: a~b\nrecords:\n~~output: $.n\n", 4),
        ("version: 1\nname: a~\n", 2),
    ] {
        prepare(profile).exits(3).says(&format!("line {line} has a no-break space"));
    }
    sandbox.write("flow.yaml", "upload:\n  - url:\u{a0}/files\n");
    sandbox.scathe("generate --format txt --size 9 --out fx").exits(0);
    sandbox.scathe("prepare check fx/manifest.json --flow flow.yaml").says("line 2 has a no-break space");
}
