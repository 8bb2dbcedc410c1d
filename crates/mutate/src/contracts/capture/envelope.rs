//! Notices a record that holds a model's output among other things, in a shape that no provider has.

use std::sync::LazyLock;

use serde_json::Value;

use super::embedded;
use crate::contracts::path::{Path, Place, Step};

/// Keys under which logs keep what a model wrote, the likeliest first.
pub(super) const OUTPUT_KEYS: [&str; 15] = [
    "output",
    "response",
    "completion",
    "output_text",
    "outputText",
    "generated_text",
    "generation",
    "model_output",
    "llm_output",
    "reply",
    "answer",
    "result",
    "content",
    "text",
    "message",
];

/// Keys that tell of a request to a model.
const REQUEST_KEYS: &str = "prompt messages usage finish_reason finishReason stop_reason stopReason completionReason \
    response_metadata usage_metadata run_type latency latency_ms trace_id span_id request_id run_id \
    input_tokens output_tokens prompt_tokens completion_tokens total_tokens";

/// Where LangChain keeps a message: bare, serialised or in a dictionary, and then in a run of LangSmith.
const MESSAGES: [&str; 9] = [
    "$",
    "$.kwargs",
    "$.data",
    "$.outputs",
    "$.outputs.output",
    "$.outputs.output.kwargs",
    "$.outputs.generations[*][*].message",
    "$.outputs.generations[*][*].message.kwargs",
    "$.outputs.generations[*].message.kwargs",
];

/// Where LangSmith keeps an output that is no call of a tool.
const RUN_OUTPUTS: [&str; 6] = [
    "$.outputs.generations[*][*].text",
    "$.outputs.generations[*].text",
    "$.outputs.choices[*].message.tool_calls[*].function.arguments",
    "$.outputs.choices[*].message.content",
    "$.outputs.output.kwargs.content",
    "$.outputs.output.content",
];

/// The attributes of an OpenTelemetry span that hold an output, and the way on from each.
const ATTRIBUTES: [(&str, &str); 7] = [
    ("gen_ai.output.messages", r#"[*].parts[?@.type=="tool_call"].arguments"#),
    ("gen_ai.output.messages", r#"[*].parts[?@.type=="text"].content"#),
    ("gen_ai.completion.0.tool_calls.0.arguments", ""),
    ("gen_ai.completion.0.content", ""),
    ("llm.output_messages.0.message.tool_calls.0.tool_call.function.arguments", ""),
    ("llm.output_messages.0.message.content", ""),
    ("output.value", ""),
];

/// The paths of the outputs in the records of frameworks, the likeliest first.
static KNOWN_PATHS: LazyLock<Vec<Path>> = LazyLock::new(|| {
    let calls = MESSAGES.iter().map(|message| format!("{message}.tool_calls[*].args"));
    let mut paths: Vec<_> = calls.chain(RUN_OUTPUTS.map(String::from)).collect();
    for (name, rest) in ATTRIBUTES {
        paths.push(format!(r#"$.attributes["{name}"]{rest}"#));
        paths.push(format!(r#"$..attributes[?@.key=="{name}"].value.stringValue{rest}"#));
    }
    paths.into_iter().filter_map(|path| Path::try_from(path).ok()).collect()
});

/// Returns the path of the output, if the record is one of LangChain, LangSmith or OpenTelemetry.
fn known_path(record: &Value) -> Option<String> {
    let marks =
        ["invalid_tool_calls", "response_metadata", "lc", "data", "outputs", "attributes", "resourceSpans"];
    if !marks.iter().any(|mark| record.get(mark).is_some()) {
        return None;
    }
    let finds_output = |path: &&Path| {
        let expanded = embedded::reached_by(path, record);
        path.first(expanded.as_ref().unwrap_or(record))
            .is_some_and(|output| !output.is_null() && output != "")
    };
    KNOWN_PATHS.iter().find(finds_output).map(Path::to_string)
}

/// How deep a record is searched.
const DEPTH: usize = 4;

/// The path of what looks like the output, if the record looks like an envelope.
pub(super) fn output_path(record: &Value) -> Option<String> {
    if let Some(path) = known_path(record) {
        return Some(path);
    }
    let mut members = Vec::new();
    collect(record, &Place::default(), &mut members);
    let has = |wanted: &str| members.iter().any(|(key, ..)| *key == wanted);
    let tells_of_request = REQUEST_KEYS.split(' ').any(has)
        || (has("model") && (has("input") || has("output") || has("response")));
    let holds_json =
        |value: &Value| value.as_str().is_some_and(|text| text.contains("{\"") || text.contains("```json"));

    // A text that holds JSON is the output for sure. Any other counts only beside the signs of a request.
    let named =
        || OUTPUT_KEYS.iter().flat_map(|wanted| members.iter().rev().filter(move |(key, ..)| key == wanted));
    let found = named().find(|(_, _, value)| holds_json(value));
    let found = found.or_else(|| {
        named().find(|(_, _, value)| {
            tells_of_request && ((value.is_string() && **value != "") || value.is_object())
        })
    });
    found.map(|(_, place, _)| place.to_string())
}

fn collect<'a>(value: &'a Value, place: &Place, members: &mut Vec<(&'a str, Place, &'a Value)>) {
    if place.0.len() == DEPTH {
        return;
    }
    for (key, member) in value.as_object().into_iter().flatten() {
        let place = place.join(Step::Key(key.clone()));
        collect(member, &place, members);
        members.push((key, place, member));
    }
    // A conversation ends in the answer.
    if let Some((index, last)) = value.as_array().and_then(|items| items.iter().enumerate().next_back()) {
        collect(last, &place.join(Step::Index(index)), members);
    }
}
