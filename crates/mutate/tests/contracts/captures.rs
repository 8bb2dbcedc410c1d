//! Reading captures, however they were saved.

use scathe_mutate::contracts::Response;
use serde_json::{Value, json};

use crate::read;

fn responses(content: impl AsRef<[u8]>) -> Vec<Response> {
    read("", content).unwrap().into_iter().map(|capture| capture.response).collect()
}

fn text(text: &str) -> Response {
    Response::Text(text.into())
}

#[test]
fn every_way_to_save_the_same_records_reads_the_same() {
    let clean = "{\"a\":[1,\"é ]\"]}\n{\"a\":1.50}\n";
    let utf16: Vec<u8> = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let forms = [
        format!("\u{feff}{clean}"),
        clean.replace('\n', "\r\n"),
        clean.replace('\n', "\r"),
        format!("\n \n{}", clean.replace('\n', "\n\t\n")),
        clean.trim_end().into(),
        "[{\"a\":[1,\"é ]\"]},{\"a\":1.50}]".into(),
        "\u{feff}[\r\n {\r\n  \"a\": [1, \"é ]\"]\r\n },\r\n {\"a\": 1.50}\r\n]\r\n".into(),
        "{\n  \"a\": [\n    1,\n    \"é ]\"\n  ]\n}\n{\n  \"a\": 1.50\n}\n".into(),
    ];
    assert_eq!(responses(clean), [text("{\"a\":[1,\"é ]\"]}"), text("{\"a\":1.50}")]);
    for form in forms.into_iter().map(String::into_bytes).chain([utf16]) {
        assert_eq!(read("", &form).unwrap(), read("", clean).unwrap(), "{}", String::from_utf8_lossy(&form));
    }
}

#[test]
fn a_record_of_malformed_utf16_is_broken_and_not_repaired() {
    let found = responses(b"\xff\xfe\"\0\0\xd8\"\0\n\x001\0");
    assert_eq!(found, [Response::Broken("line 1: not UTF-8".into()), text("1")]);
}

#[test]
fn lines_of_lists_are_not_one_array() {
    assert_eq!(responses("[1,2]\n[3]\n"), [text("[1,2]"), text("[3]")]);
    assert_eq!(responses("[[1,2],\n[3]]\n"), [text("[1,2]"), text("[3]")]);
    assert_eq!(responses("[1,2\n[3]\n")[1], text("[3]"));
}

#[test]
fn a_broken_record_keeps_its_line_and_spoils_no_other() {
    let files: [&[u8]; 5] = [
        b"{\"a\":1}\n\n{\"a\":\"cut\n{\"a\":2}",
        b"{\"a\":1}\r\n\r\n{\"a\":1,\"a\":1}\r\n{\"a\":2}",
        b"{\"a\":1}\r\r{\"a\":NaN}\r{\"a\":2}",
        b"{\"a\":1}\n\n\"\xff\"\n{\"a\":2}",
        b"[\n{\"a\":1},\n{\"a\":oops},\n{\"a\":2}]",
    ];
    for file in files {
        let found = responses(file);
        assert!(matches!(&found[1], Response::Broken(why) if why.starts_with("line 3: ")), "{found:?}");
        assert_eq!((found.len(), &found[2]), (3, &text("{\"a\":2}")));
    }
}

#[test]
fn an_array_that_is_cut_off_ends_in_a_broken_record() {
    for file in ["[1,2,", "[1,2,3", "[1,2,{\"a\":"] {
        let found = responses(file);
        assert!(matches!(found.last(), Some(Response::Broken(_))), "{file}: {found:?}");
    }
}

#[test]
fn records_past_a_limit_are_refused() {
    let refusal = |content: String| read("", content).unwrap_err().to_string();
    assert!(
        refusal(format!("1\n\"{}\"", "x".repeat(4 << 20))).contains("line 2: larger than the limit of 4 MiB")
    );
    assert!(refusal(format!("1\n{}", "[".repeat(65))).contains("line 2: nested deeper than the limit of 64"));
    assert!(
        refusal(format!("\"{}\"", "x".repeat((1 << 20) + 1)))
            .contains("output is larger than the limit of 1 MiB")
    );
    let inside = json!({"model": "m", "done": true, "response": "[".repeat(65)});
    assert!(refusal(inside.to_string()).contains("line 1: nested deeper"));
    assert_eq!(responses(format!("1\n{}{}", "[".repeat(64), "]".repeat(64))).len(), 2);
}

const ANSWER: &str = r#"{"n":1}"#;

#[test]
fn each_provider_gives_its_text_and_its_stop_reason_marks_truncation() {
    type Shape = fn(&str) -> Value;
    let providers: [(Shape, &str, &str); 9] = [
        (|why| json!({"model": "m", "response": ANSWER, "done": true, "done_reason": why}), "stop", "length"),
        (|why| json!({"model": "m", "message": {"content": ANSWER}, "done": why == "yes"}), "yes", "no"),
        (
            |why| json!({"model": "m", "choices": [{"message": {"content": ANSWER}, "finish_reason": why}]}),
            "stop",
            "length",
        ),
        (
            |why| {
                let message = json!({"content": null, "tool_calls": [{"function": {"arguments": ANSWER}}]});
                json!({"model": "m", "choices": [{"message": message, "finish_reason": why}]})
            },
            "tool_calls",
            "length",
        ),
        (
            |why| {
                let body = json!({"model": "m", "choices": [{"message": {"content": ANSWER}, "finish_reason": why}]});
                json!({"custom_id": "1", "response": {"body": body}, "error": null})
            },
            "stop",
            "length",
        ),
        (
            |status| {
                let details = (status == "incomplete").then(|| json!({"reason": "max_output_tokens"}));
                let message =
                    json!({"type": "message", "content": [{"type": "output_text", "text": ANSWER}]});
                let output = json!([{"type": "reasoning"}, message]);
                json!({"object": "response", "model": "m", "status": status, "incomplete_details": details, "output": output})
            },
            "completed",
            "incomplete",
        ),
        (
            |why| {
                let content =
                    json!([{"type": "thinking", "thinking": "hm"}, {"type": "text", "text": ANSWER}]);
                json!({"type": "message", "model": "m", "content": content, "stop_reason": why})
            },
            "end_turn",
            "max_tokens",
        ),
        (
            |why| json!({"model": "m", "content": [{"type": "tool_use", "input": {"n": 1}}], "stop_reason": why}),
            "tool_use",
            "model_context_window_exceeded",
        ),
        (
            |why| {
                let message =
                    json!({"model": "m", "content": [{"type": "text", "text": ANSWER}], "stop_reason": why});
                json!({"custom_id": "1", "result": {"type": "succeeded", "message": message}})
            },
            "stop_sequence",
            "max_tokens",
        ),
    ];
    for (shape, finished, truncated) in providers {
        let found = read("", format!("{}\n{}", shape(finished), shape(truncated))).unwrap();
        assert_eq!((&found[0].response, found[0].model.as_deref()), (&text(ANSWER), Some("m")));
        assert!(
            matches!(&found[1].response, Response::Excluded(why) if why.starts_with("truncated")),
            "{found:?}"
        );
    }
}

#[test]
fn an_error_is_a_failed_request_only_among_responses() {
    let response = json!({"model": "m", "response": ANSWER, "done": true});
    let error = r#"{"error":"busy"}"#;
    assert_eq!(
        responses(format!("{response}\n{error}"))[1],
        Response::Excluded("the request failed: \"busy\"".into())
    );
    assert_eq!(responses(error), [text(error)]);
}

#[test]
fn a_profile_says_where_the_parts_of_a_record_are() {
    let paths = "records: {output: $.out, state: $.db, id: $.key, model: $.by, group: $.g, language: $.lang}";
    let first = r#"{"key":"k","by":"m","g":7,"lang":"es","db":{"n":2},"out":"{ \"n\": 1 }"}"#;
    let found =
        read(paths, format!("{first}\n{{\"key\":2,\"db\":{{}},\"out\":{{\"n\": 1}}}}\n{{\"out\":1}}"))
            .unwrap();
    let labels =
        [&found[0].model, &found[0].group, &found[0].language].map(|label| label.as_deref().unwrap());
    assert_eq!((found[0].id.as_str(), labels, &found[0].state), ("k", ["m", "7", "es"], &json!({"n": 2})));
    assert_eq!([&found[0].response, &found[1].response], [&text("{ \"n\": 1 }"), &text(ANSWER)]);
    assert_eq!(found[2].response, Response::Broken("line 3: no state at $.db".into()));
    assert!(read(paths, format!("{first}\n{first}")).unwrap_err().to_string().contains("used twice"));
}
