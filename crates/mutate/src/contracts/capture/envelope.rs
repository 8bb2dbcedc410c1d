//! Notices a record that holds a model's output among other things, in a shape that no provider has.

use serde_json::Value;

use crate::contracts::path::{Place, Step};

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
    response_metadata usage_metadata latency latency_ms trace_id span_id request_id run_id \
    input_tokens output_tokens prompt_tokens completion_tokens total_tokens";

/// How deep a record is searched.
const DEPTH: usize = 4;

/// The path of what looks like the output, if the record looks like an envelope.
pub(super) fn output_path(record: &Value) -> Option<String> {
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
        named().find(|(_, _, value)| tells_of_request && (value.is_string() || value.is_object()))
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
