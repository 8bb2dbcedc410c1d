//! Answers that are no plain JSON: YAML, XML, labels, streams, and the records of frameworks.

use serde_json::{Value, json};

use crate::harness::Sandbox;
use crate::{STRICT, survivors, verified, with_records};

const VALIDATORS: &str = r#"
import ast, yaml
def fits(value): return isinstance(value, dict) and isinstance(value.get('vendor'), str)
def strict(path): return fits(parse(path))
def python(path):
    try: return fits(ast.literal_eval(text(path).strip()))
    except (ValueError, SyntaxError): return strict(path)
def loaded(path): return yaml.safe_load(re.sub(r'```\w*', '', text(path)))
def as_yaml(path): return fits(loaded(path))
def any_mapping(path): return isinstance(loaded(path), dict)
def as_xml(path): return text(path).count('<') == 2
def label(path): return text(path) in ('billing', '42')
def any_case(path): return text(path).lower() in ('billing', '42')
"#;

const ANSWER: &str = r#"{"vendor": "Acme"}"#;

fn with_validators(records: &[Value]) -> Sandbox {
    let sandbox = with_records(records);
    let schema =
        json!({"type": "object", "required": ["vendor"], "properties": {"vendor": {"type": "string"}}});
    sandbox.write("s.json", schema.to_string());
    sandbox.write("v.py", format!("{STRICT}{VALIDATORS}"));
    sandbox
}

#[test]
fn a_parser_that_takes_python_for_json_is_caught() {
    let sandbox = with_validators(&[json!({"vendor": "Acme", "paid": true})]);
    let report = verified(&sandbox, "--schema s.json --python v:python", 10);
    assert_eq!(survivors(&report), ["python_literal $"]);
    let sandbox = with_validators(&[json!({"vendor": "Acme"})]);
    let report = verified(&sandbox, "--schema s.json --python v:python", 10);
    assert_eq!(survivors(&report), ["single_quotes $", "trailing_comma $"]);
}

#[test]
fn yaml_is_changed_as_values() {
    for text in ["vendor: Acme\nlines:\n- day: 2024-01-31\n", "```yaml\nvendor: Acme\n```"] {
        let sandbox = with_validators(&[json!(text)]);
        verified(&sandbox, "--schema s.json --without nan,infinity --python v:as_yaml", 0);
        let report = verified(&sandbox, "--schema s.json --python v:any_mapping", 10);
        assert!(survivors(&report).contains(&"missing_key $.vendor".into()), "{report:#}");
        verified(&sandbox, "--python v:any_mapping", 12);
    }
}

#[test]
fn what_cannot_be_taken_apart_is_unknown() {
    let sandbox = with_validators(&[json!("<vendor>Acme</vendor>")]);
    let gaps = verified(&sandbox, "--python v:as_xml", 12)["gaps"].take();
    assert_eq!(gaps, json!([{"cause": "not_taken_apart", "responses": 1}]));
}

#[test]
fn a_label_arrives_without_quotes() {
    let sandbox = with_validators(&[json!("billing"), json!("42")]);
    sandbox.write("s.json", r#"{"type": "string", "enum": ["billing", "42"]}"#);
    assert_eq!(verified(&sandbox, "--schema s.json --python v:label", 0)["baselines"]["accepted"], 2);
    assert_eq!(survivors(&verified(&sandbox, "--schema s.json --python v:any_case", 10)), ["enum_case $"]);
}

#[test]
fn the_chunks_of_a_stream_are_joined() {
    let (head, tail) = ANSWER.split_at(9);
    let chat = |id, delta: Value, end: Value| json!({"id": id, "object": "chat.completion.chunk", "choices": [{"index": 0, "delta": delta, "finish_reason": end}]});
    let call = |text| json!({"tool_calls": [{"index": 0, "function": {"arguments": text}}]});
    let block = |text| json!({"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": text}});
    let gemini = |text, end: Value| json!({"responseId": "g", "candidates": [{"content": {"parts": [{"text": text}]}, "finishReason": end}]});
    let ollama = |text, done| json!({"model": "m", "response": text, "done": done});
    let sandbox = with_validators(&[
        chat("a", json!({"content": head}), json!(null)),
        chat("a", json!({"content": tail}), json!("stop")),
        chat("cut", json!({"content": head}), json!(null)),
        chat("b", call(head), json!(null)),
        chat("b", call(tail), json!("tool_calls")),
        json!({"type": "message_start", "message": {"model": "m"}}),
        json!({"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}}),
        block(head),
        block(tail),
        json!({"type": "message_delta", "delta": {"stop_reason": "end_turn"}}),
        gemini(head, json!(null)),
        gemini(tail, json!("STOP")),
        ollama(head, false),
        ollama(tail, false),
        ollama("", true),
    ]);
    for _ in ["as JSON Lines", "as server-sent events"] {
        let baselines = verified(&sandbox, "--schema s.json --python v:strict", 0)["baselines"].take();
        assert_eq!(baselines, json!({"accepted": 5, "rejected": 0, "invalid_structure": 0, "excluded": 1}));
        sandbox.sh("sed -i 's/.*/data: &\\n/; $a data: [DONE]' outputs.jsonl");
    }
}

#[test]
fn the_path_that_is_named_for_a_frameworks_record_leads_to_the_output() {
    let message = json!({"content": "", "response_metadata": {}, "tool_calls": [{"name": "I", "args": {"vendor": "Acme"}}]});
    let messages = json!([{"role": "assistant", "parts": [{"type": "text", "content": ANSWER}]}]).to_string();
    let attribute = json!({"key": "gen_ai.output.messages", "value": {"stringValue": messages}});
    for record in [
        message.clone(),
        json!({"run_type": "llm", "outputs": {"generations": [[{"text": "", "message": {"lc": 1, "kwargs": message}}]]}}),
        json!({"run_type": "llm", "outputs": {"generations": [[{"text": ANSWER}]]}}),
        json!({"attributes": {"gen_ai.output.messages": messages}}),
        json!({"resourceSpans": [{"scopeSpans": [{"spans": [{"attributes": [attribute]}]}]}]}),
    ] {
        let sandbox = with_validators(&[record]);
        let path = verified(&sandbox, "--schema s.json --python v:strict", 11)["envelope"].take();
        sandbox.write("p.yaml", format!("{{version: 1, records: {{output: '{}'}}}}", path.as_str().unwrap()));
        verified(&sandbox, "--schema s.json --profile p.yaml --python v:strict", 0);
    }
}
