//! Raw responses in the shapes of the providers' SDKs, CSV, and records with several outputs.

use scathe_mutate::contracts::{Capture, Captures, Response};
use serde_json::{Value, json};

use crate::{profile, read};

const A: &str = r#"{"n":1}"#;
const B: &str = r#"{"n":2}"#;

/// Each capture as its id, and then its text or why it has none.
fn shown(captures: Vec<Capture>) -> Vec<String> {
    let show = |capture: Capture| match capture.response {
        Response::Text(text) => format!("{} {text}", capture.id),
        Response::Excluded(why) | Response::Broken(why) => format!("{} ({why})", capture.id),
    };
    captures.into_iter().map(show).collect()
}

#[track_caller]
fn expect(record: Value, expected: &[&str]) {
    assert_eq!(shown(read("", record.to_string()).unwrap()), expected, "{record}");
}

const ONE: &[&str] = &[r#"1 {"n":1}"#];
const TWO: &[&str] = &[r#"1.1 {"n":1}"#, r#"1.2 {"n":2}"#];

#[test]
fn gemini_is_read_from_the_wire_and_from_its_sdk() {
    let wire = |parts, why| json!({"candidates": [{"content": {"parts": parts}, "finishReason": why}]});
    expect(wire(json!([{"text": "Hm.", "thought": true}, {"text": A}]), "STOP"), ONE);
    expect(
        wire(
            json!([{"text": "I will run it."}, {"executableCode": {}}, {"codeExecutionResult": {}}, {"text": A}]),
            "STOP",
        ),
        ONE,
    );
    expect(
        wire(json!([{"functionCall": {"args": {"n": 1}}}, {"functionCall": {"args": {"n": 2}}}]), "STOP"),
        TWO,
    );
    expect(wire(json!([{"text": A}]), "MAX_TOKENS"), &[r#"1 (truncated: finishReason is "MAX_TOKENS")"#]);
    let part = json!({"text": A, "thought": null, "function_call": null});
    expect(
        json!({"candidates": [{"content": {"parts": [part]}, "finish_reason": "STOP"}], "prompt_feedback": null}),
        ONE,
    );
    expect(
        json!({"promptFeedback": {"blockReason": "SAFETY"}}),
        &[r#"1 (not finished: blockReason is "SAFETY")"#],
    );
    expect(json!({"candidates": ["Ana"]}), &[r#"1 {"candidates":["Ana"]}"#]);
}

#[test]
fn bedrock_converse_is_read() {
    let converse = |content, why| json!({"output": {"message": {"content": content}}, "stopReason": why});
    expect(
        converse(json!([{"reasoningContent": {"reasoningText": {"text": "Hm."}}}, {"text": A}]), "end_turn"),
        ONE,
    );
    expect(
        converse(json!([{"toolUse": {"input": {"n": 1}}}, {"toolUse": {"input": {"n": 2}}}]), "tool_use"),
        TWO,
    );
    expect(converse(json!([{"text": A}]), "max_tokens"), &[r#"1 (truncated: stopReason is "max_tokens")"#]);
}

#[test]
fn every_tool_call_and_choice_is_a_response_and_what_announces_them_is_none() {
    let choice = |message| json!({"message": message, "finish_reason": "stop"});
    let calls = json!([{"function": {"arguments": A}}, {"type": "custom", "custom": {"input": B}}]);
    expect(json!({"choices": [choice(json!({"content": "Calling.", "tool_calls": calls}))]}), TWO);
    expect(
        json!({"choices": [choice(json!({"content": A})), choice(json!({"content": [{"type": "text", "text": B}]}))]}),
        TWO,
    );

    let said = |phase, text| json!({"type": "message", "phase": phase, "content": [{"type": "output_text", "text": text}]});
    let response = |output| json!({"object": "response", "status": "completed", "output": output});
    expect(response(json!([said("commentary", "Looking."), said("final_answer", A)])), ONE);
    expect(
        response(
            json!([{"type": "function_call", "arguments": A}, {"type": "custom_tool_call", "input": B}]),
        ),
        TWO,
    );

    let text = |text| json!({"type": "text", "text": text});
    let search = json!([text("I will search."), {"type": "server_tool_use", "input": {}}, {"type": "web_search_tool_result"}, text(A)]);
    expect(json!({"content": search, "stop_reason": "end_turn"}), ONE);

    let calls = json!([{"function": {"arguments": {"n": 1}}}, {"function": {"arguments": {"n": 2}}}]);
    expect(
        json!({"model": "m", "done": true, "message": {"role": "assistant", "content": null, "tool_calls": calls}}),
        TWO,
    );
}

#[test]
fn an_error_on_the_first_line_is_a_failed_request() {
    let response = json!({"model": "m", "response": A, "done": true});
    let found = shown(read("", format!("{}\n{response}", json!({"error": "busy"}))).unwrap());
    assert_eq!(found, [r#"1 (the request failed: "busy")"#, r#"2 {"n":1}"#]);
    let of_openai =
        json!({"error": {"message": "slow down", "type": "requests", "param": null, "code": null}});
    expect(of_openai, &[r#"1 (the request failed: "slow down")"#]);
}

#[test]
fn each_match_of_a_path_is_a_response_with_its_own_state() {
    let line =
        r#"{"spans": [{"out": "a", "state": 1}, {"out": "b", "state": 2}, {"out": "c", "state": NaN}]}"#;
    let found = read("records: {output: '$.spans[*].out', state: '$.spans[*].state'}", line).unwrap();
    assert_eq!(found.iter().map(|capture| capture.state.clone()).collect::<Value>(), json!([1, 2, null]));
    assert_eq!(shown(found), ["1.1 a", "1.2 b", "1.3 c"]);
    let short = read("records: {output: '$.spans[*].out', state: '$.spans[:2].state'}", line).unwrap();
    assert!(shown(short).iter().all(|capture| capture.contains("for each of 3 outputs")));
}

fn read_named(name: &str, yaml: &str, content: &str) -> Result<Vec<Capture>, String> {
    let folder = tempfile::tempdir().unwrap();
    let profile = profile(yaml).unwrap();
    std::fs::write(folder.path().join(name), content).unwrap();
    let mut captures = Captures::open(&folder.path().join(name)).unwrap();
    std::iter::from_fn(|| captures.next(profile.record_layout(false)).transpose())
        .collect::<Result<_, _>>()
        .map_err(|error| error.to_string())
}

#[test]
fn csv_and_text_are_read_as_people_save_them() {
    let clean = "id,Response\n7,\"{\"\"n\"\":1}\"\n8,\"two\nlines\"\n";
    let excel = "\u{feff}id;Response\r\n7;\"{\"\"n\"\":1}\"\r\n;\r\n8;\"two\nlines\"\r\n";
    for (name, content) in [("a.csv", clean), ("A.CSV", excel), ("a.tsv", &clean.replace(',', "\t"))] {
        assert_eq!(shown(read_named(name, "", content).unwrap()), [r#"1 {"n":1}"#, "2 two\nlines"]);
    }
    assert_eq!(
        shown(read_named("a.txt", "", "It left.\r\n\r\n3 came.").unwrap()),
        ["1 It left.", "2 3 came."]
    );

    let unnamed = "a,b\n\"{\"\"n\"\": 1}\",\"{\"\"due\"\": 2}\"\n1,2,3\n";
    assert!(read_named("a.csv", "", unnamed).unwrap_err().contains("records.output"));
    let found = read_named("a.csv", "records: {output: $.a, state: $.b}", unnamed).unwrap();
    assert_eq!(found[0].state, json!({"due": 2}));
    assert!(
        matches!(&shown(found)[..], [first, second] if first == r#"1 {"n": 1}"# && second.contains("line 3: 3 cells"))
    );
    let unclosed = format!("output\n\"{}", "x\n".repeat(3 << 20));
    assert!(
        read_named("a.csv", "", &unclosed).unwrap_err().contains("line 2: larger than the limit of 4 MiB")
    );
}
