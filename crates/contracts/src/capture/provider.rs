//! Finds the model's text in a raw Ollama, OpenAI or Anthropic response, and reads why it stopped.

use serde_json::Value;

use super::Response;
use crate::json::{Node, brief, minify};
use crate::path::Step;

/// What a provider's response holds.
pub(super) struct Reply {
    pub model: Option<String>,
    pub response: Response,
}

/// Where batch results and request logs keep the response.
const WRAPPERS: [&str; 4] = ["", "/response/body", "/result/message", "/response"];

/// `source` is the text that `record` was parsed from.
pub(super) fn unwrap(record: &Value, source: &str) -> Option<Reply> {
    WRAPPERS.into_iter().find_map(|wrapper| {
        let raw = record.pointer(wrapper)?;
        let found =
            ollama(raw).or_else(|| chat(raw)).or_else(|| responses(raw)).or_else(|| anthropic(raw))?;
        let response = match found {
            Found::Text(text) => Response::Text(text),
            Found::Arguments(pointer) => Response::Text(verbatim(source, &format!("{wrapper}{pointer}"))?),
            Found::Unfinished(reason) => Response::Excluded(reason),
        };
        Some(Reply { model: raw["model"].as_str().map(Into::into), response })
    })
}

/// Why a request failed, if the record is a provider's error in place of a response.
pub(super) fn failure(record: &Value, among_responses: bool) -> Option<String> {
    let in_batch =
        record.get("custom_id").is_some() && record.get("result").or(record.get("response")).is_some();
    let error = ["/error", "/response/body/error", "/result/error", "/result/type"]
        .into_iter()
        .find_map(|pointer| record.pointer(pointer).filter(|error| !error.is_null()))?;
    (among_responses || in_batch || (record["type"] == "error" && error["type"].is_string()))
        .then(|| format!("the request failed: {}", brief(error.get("message").unwrap_or(error))))
}

enum Found {
    Text(String),
    /// A pointer to the arguments of a tool call, which arrive as JSON and not as text.
    Arguments(String),
    Unfinished(String),
}

fn stopped(field: &str, reason: &str) -> Found {
    let cut =
        ["length", "max_tokens", "max_output_tokens", "model_context_window_exceeded"].contains(&reason);
    Found::Unfinished(format!("{}: {field} is {reason:?}", if cut { "truncated" } else { "not finished" }))
}

fn ollama(raw: &Value) -> Option<Found> {
    let done = raw["done"].as_bool().filter(|_| raw["model"].is_string())?;
    let text = raw["response"].as_str().or(raw["message"]["content"].as_str())?;
    const TOOL: &str = "/message/tool_calls/0/function/arguments";
    Some(match raw["done_reason"].as_str() {
        _ if !done => Found::Unfinished("truncated: done is false".into()),
        Some(reason) if reason != "stop" => stopped("done_reason", reason),
        _ if raw.pointer(TOOL).is_some() => Found::Arguments(TOOL.into()),
        _ => Found::Text(text.into()),
    })
}

/// OpenAI's chat completions, and the older text completions.
fn chat(raw: &Value) -> Option<Found> {
    let choice = raw["choices"].get(0)?;
    let reason = choice.get("finish_reason")?;
    let message = &choice["message"];
    let text = (message["tool_calls"][0]["function"]["arguments"].as_str())
        .or(message["function_call"]["arguments"].as_str())
        .or(message["content"].as_str())
        .or(choice["text"].as_str());
    Some(match reason.as_str().unwrap_or("null") {
        _ if message["refusal"].as_str().is_some_and(|refusal| !refusal.is_empty()) => refused(),
        "stop" | "tool_calls" | "function_call" => Found::Text(text.unwrap_or_default().into()),
        reason => stopped("finish_reason", reason),
    })
}

/// OpenAI's Responses API.
fn responses(raw: &Value) -> Option<Found> {
    let items = raw["output"].as_array().filter(|_| raw["object"] == "response")?;
    let messages = items.iter().filter(|item| item["type"] == "message");
    let parts = || messages.clone().filter_map(|item| item["content"].as_array()).flatten();
    let call = items.iter().find(|item| item["type"] == "function_call");
    Some(match (raw["incomplete_details"]["reason"].as_str(), raw["status"].as_str()) {
        (Some(reason), _) => stopped("incomplete_details.reason", reason),
        (_, Some(status)) if status != "completed" => stopped("status", status),
        _ if parts().any(|part| part["type"] == "refusal") => refused(),
        _ => Found::Text(match call.and_then(|call| call["arguments"].as_str()) {
            Some(arguments) => arguments.into(),
            None => parts().filter_map(|part| part["text"].as_str()).collect(),
        }),
    })
}

fn anthropic(raw: &Value) -> Option<Found> {
    let blocks = raw["content"].as_array()?;
    let reason = raw.get("stop_reason")?;
    let call = blocks.iter().position(|block| block["type"] == "tool_use" && block.get("input").is_some());
    Some(match (reason.as_str().unwrap_or("null"), call) {
        ("end_turn" | "stop_sequence" | "tool_use", Some(index)) => {
            Found::Arguments(format!("/content/{index}/input"))
        }
        ("end_turn" | "stop_sequence", None) => {
            Found::Text(blocks.iter().filter_map(|block| block["text"].as_str()).collect())
        }
        ("refusal", _) => refused(),
        (reason, _) => stopped("stop_reason", reason),
    })
}

fn refused() -> Found {
    Found::Unfinished("the model refused".into())
}

fn verbatim(source: &str, pointer: &str) -> Option<String> {
    let step = |part: &str| part.parse().map_or_else(|_| Step::Key(part.into()), Step::Index);
    let steps: Vec<_> = pointer.split('/').skip(1).map(step).collect();
    Node::of(source).find(&steps).map(|node| minify(node.source(source)))
}
