//! Finds the model's outputs in a provider's raw response, and reads why it stopped.
//!
//! The shapes are those of each provider's own Python SDK.

use serde_json::Value;

use super::Response;
use crate::contracts::json::{Node, brief, minify};
use crate::contracts::path::Place;

/// What a provider's response holds.
pub(super) struct Reply {
    pub model: Option<String>,
    /// One response for each choice or tool call. The list is never empty.
    pub responses: Vec<Response>,
}

/// Where batch results and request logs keep the response.
const WRAPPERS: [&str; 5] = ["", "/response/body", "/result/message", "/response", "/modelOutput"];

/// Recognises one shape of response.
type Provider = fn(&Value) -> Option<Vec<Choice>>;

const PROVIDERS: [Provider; 6] = [ollama, chat, responses, anthropic, gemini, bedrock];

/// Returns what a record holds, if it is a provider's response. `source` is the text that `record` was parsed from.
pub(super) fn unwrap(record: &Value, source: &str) -> Option<Reply> {
    for wrapper in WRAPPERS {
        let Some(raw) = record.pointer(wrapper) else { continue };
        let Some(found) = PROVIDERS.iter().find_map(|provider| provider(raw)) else { continue };
        let responses = found.into_iter().map(|found| match found {
            Choice::Text(text) => Response::Text(text),
            Choice::Unfinished(reason) => Response::Excluded(reason),
            Choice::Arguments(pointer) => {
                Response::Text(arguments_at(record, source, &format!("{wrapper}{pointer}")))
            }
        });
        let model = ["model", "modelVersion", "model_version"].iter().find_map(|key| raw[key].as_str());
        return Some(Reply { model: model.map(Into::into), responses: responses.collect() });
    }
    None
}

/// Returns the arguments of a tool call as text. They are cut from `source`, so that numbers stay as written.
fn arguments_at(record: &Value, source: &str, pointer: &str) -> String {
    let outline = Node::of(source);
    match (record.pointer(pointer), outline.find(&Place::at(record, pointer).0)) {
        (Some(Value::String(text)), _) => text.clone(),
        (Some(Value::Null), _) | (_, None) => "{}".into(),
        (_, Some(node)) => minify(node.source(source)),
    }
}

/// Why a request failed, if the record is a provider's error in place of a response.
pub(super) fn failure(record: &Value, among_responses: bool) -> Option<String> {
    let in_batch = (record.get("custom_id").is_some()
        && record.get("result").or(record.get("response")).is_some())
        || record.get("recordId").is_some();
    let error = ["/error", "/response/body/error", "/result/error", "/result/type", "/Error"]
        .into_iter()
        .find_map(|pointer| record.pointer(pointer).filter(|error| !error.is_null()))?;
    let has = |keys: &[&str]| keys.iter().all(|key| error.get(key).is_some());
    // Those of Anthropic, OpenAI, Google and AWS. A model's own {"error": ...} has none of these shapes.
    let is_providers = (record["type"] == "error" && has(&["type"]))
        || has(&["message", "type", "param", "code"])
        || (has(&["message", "status"]) && error["code"].is_u64())
        || (has(&["Code", "Message"]) && record.get("ResponseMetadata").is_some());
    let message = error.get("message").or(error.get("Message")).unwrap_or(error);
    (among_responses || in_batch || is_providers).then(|| format!("the request failed: {}", brief(message)))
}

/// One output of a provider's response.
enum Choice {
    Text(String),
    /// A pointer to the arguments of a tool call, which arrive as JSON or as its text.
    Arguments(String),
    Unfinished(String),
}

fn stopped(field: &str, reason: &str) -> Vec<Choice> {
    let cuts = ["length", "max_tokens", "max_output_tokens", "model_length", "model_context_window_exceeded"];
    let is_cut = cuts.iter().any(|cut| cut.eq_ignore_ascii_case(reason));
    vec![Choice::Unfinished(format!(
        "{}: {field} is {reason:?}",
        if is_cut { "truncated" } else { "not finished" }
    ))]
}

fn refused() -> Vec<Choice> {
    vec![Choice::Unfinished("the model refused".into())]
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// The tool calls in the list at `pointer`. `arguments` says where an item has them, if it is a call.
fn calls(raw: &Value, pointer: &str, arguments: impl Fn(&Value) -> Option<&'static str>) -> Vec<Choice> {
    let list = raw.pointer(pointer).map_or(&[][..], items).iter().enumerate();
    list.filter_map(|(index, item)| {
        Some(Choice::Arguments(format!("{pointer}/{index}/{}", arguments(item)?)))
    })
    .collect()
}

/// Returns the tool calls if there are any, since text beside a call only announces it.
fn calls_or_text(calls: Vec<Choice>, text: String) -> Vec<Choice> {
    if calls.is_empty() { vec![Choice::Text(text)] } else { calls }
}

/// The text of some parts. What comes before a tool that the provider ran is not yet the answer.
fn final_text(parts: &[Value], is_server_tool: impl Fn(&Value) -> bool) -> String {
    let mut runs = parts.rsplit(is_server_tool).map(|run| run.iter().filter_map(text_of).collect::<String>());
    runs.find(|text| !text.is_empty()).unwrap_or_default()
}

/// Returns the text of one part of a message, unless it is the model's thinking.
fn text_of(part: &Value) -> Option<String> {
    if part["thought"] == true || matches!(part["type"].as_str(), Some("thinking" | "reasoning")) {
        return None;
    }
    if let Some(text) = part.as_str().or(part["text"].as_str()) {
        return Some(text.into());
    }
    let cited = part["citationsContent"]["content"].as_array()?;
    Some(final_text(cited, |_| false))
}

fn ollama(raw: &Value) -> Option<Vec<Choice>> {
    if !raw["model"].is_string() {
        return None;
    }
    let done = raw["done"].as_bool()?;
    let text = raw["response"].as_str().or(raw["message"]["content"].as_str());
    // A message that only calls a tool may have no content.
    let text = text.or(raw["message"].get("role").or(raw["message"].get("tool_calls")).map(|_| ""))?;
    Some(match raw["done_reason"].as_str() {
        _ if !done => vec![Choice::Unfinished("truncated: done is false".into())],
        Some(reason) if reason != "stop" => stopped("done_reason", reason),
        _ => calls_or_text(calls(raw, "/message/tool_calls", |_| Some("function/arguments")), text.into()),
    })
}

/// OpenAI's chat completions, and the older text completions.
fn chat(raw: &Value) -> Option<Vec<Choice>> {
    raw["choices"].get(0)?.get("finish_reason")?;
    Some(
        items(&raw["choices"])
            .iter()
            .enumerate()
            .flat_map(|(index, choice)| chat_choice(raw, index, choice))
            .collect(),
    )
}

fn chat_choice(raw: &Value, index: usize, choice: &Value) -> Vec<Choice> {
    let message = &choice["message"];
    let parts = items(&message["content"]);
    let is_refusal = message["refusal"].as_str().is_some_and(|refusal| !refusal.is_empty())
        || parts.iter().any(|part| part["type"] == "refusal");
    let arguments =
        |call: &Value| Some(if call["custom"].is_object() { "custom/input" } else { "function/arguments" });
    let text = (message["function_call"]["arguments"].as_str())
        .or(message["content"].as_str())
        .or(choice["text"].as_str())
        .map_or_else(|| final_text(parts, |_| false), String::from);
    match choice["finish_reason"].as_str().unwrap_or("null") {
        _ if is_refusal => refused(),
        "stop" | "tool_calls" | "function_call" => {
            calls_or_text(calls(raw, &format!("/choices/{index}/message/tool_calls"), arguments), text)
        }
        reason => stopped("finish_reason", reason),
    }
}

/// OpenAI's Responses API.
fn responses(raw: &Value) -> Option<Vec<Choice>> {
    if raw["object"] != "response" {
        return None;
    }
    let output = raw["output"].as_array()?;
    let messages = output.iter().filter(|item| item["type"] == "message");
    let answers: Vec<_> = messages.clone().filter(|message| message["phase"] != "commentary").collect();
    let parts = || answers.iter().flat_map(|message| items(&message["content"]));
    // What comes before a tool that the provider ran is not yet the answer.
    let is_server_tool = |item: &Value| item["type"].as_str().is_some_and(|kind| kind.ends_with("_call"));
    let text_of_run = |run: &[Value]| -> String {
        let messages = run.iter().filter(|item| item["type"] == "message" && item["phase"] != "commentary");
        messages.flat_map(|message| items(&message["content"])).filter_map(text_of).collect()
    };
    let text = output.rsplit(is_server_tool).map(text_of_run).find(|text| !text.is_empty());
    let calls = calls(raw, "/output", |item| match item["type"].as_str()? {
        "function_call" => Some("arguments"),
        "custom_tool_call" => Some("input"),
        _ => None,
    });
    Some(match (raw["incomplete_details"]["reason"].as_str(), raw["status"].as_str()) {
        (Some(reason), _) => stopped("incomplete_details.reason", reason),
        (_, Some(status)) if status != "completed" => stopped("status", status),
        _ if parts().any(|part| part["type"] == "refusal") => refused(),
        _ if calls.is_empty() && answers.is_empty() && messages.count() > 0 => stopped("phase", "commentary"),
        _ => calls_or_text(calls, text.unwrap_or_default()),
    })
}

fn anthropic(raw: &Value) -> Option<Vec<Choice>> {
    let blocks = raw["content"].as_array()?;
    let reason = raw.get("stop_reason")?;
    let is_server_tool = |block: &Value| {
        block["type"]
            .as_str()
            .is_some_and(|kind| kind.ends_with("_tool_use") || kind.ends_with("_tool_result"))
    };
    Some(match reason.as_str().unwrap_or("null") {
        "end_turn" | "stop_sequence" | "tool_use" => {
            let calls = calls(raw, "/content", |block| (block["type"] == "tool_use").then_some("input"));
            calls_or_text(calls, final_text(blocks, is_server_tool))
        }
        "refusal" => refused(),
        reason => stopped("stop_reason", reason),
    })
}

/// Gemini's keys are in camel case on the wire, and in snake case once its Python SDK has dumped them.
fn gemini(raw: &Value) -> Option<Vec<Choice>> {
    fn either<'a>(value: &'a Value, camel: &str, snake: &str) -> &'a Value {
        value.get(camel).unwrap_or(&value[snake])
    }
    let feedback = either(raw, "promptFeedback", "prompt_feedback");
    if let Some(reason) = either(feedback, "blockReason", "block_reason").as_str() {
        return Some(stopped("blockReason", reason));
    }
    let reason = |candidate| either(candidate, "finishReason", "finish_reason").as_str();
    let candidates = items(&raw["candidates"]);
    candidates.first().filter(|first| reason(first).is_some() || first["content"]["parts"].is_array())?;
    let arguments = |part: &Value| {
        let spellings = [("functionCall", "functionCall/args"), ("function_call", "function_call/args")];
        spellings.into_iter().find(|(key, _)| part[key].is_object()).map(|(_, pointer)| pointer)
    };
    let is_server_tool = |part: &Value| {
        either(part, "codeExecutionResult", "code_execution_result").is_object()
            || either(part, "toolResponse", "tool_response").is_object()
    };
    let of_candidate = |(index, candidate)| match reason(candidate).unwrap_or("null") {
        "STOP" => {
            let calls = calls(raw, &format!("/candidates/{index}/content/parts"), arguments);
            calls_or_text(calls, final_text(items(&candidate["content"]["parts"]), is_server_tool))
        }
        reason => stopped("finishReason", reason),
    };
    Some(candidates.iter().enumerate().flat_map(of_candidate).collect())
}

/// Bedrock's Converse API.
fn bedrock(raw: &Value) -> Option<Vec<Choice>> {
    if !raw["output"].is_object() {
        return None;
    }
    let reason = raw["stopReason"].as_str()?;
    let is_call =
        |block: &Value| block["toolUse"].is_object() && block["toolUse"]["type"] != "server_tool_use";
    Some(match reason {
        "end_turn" | "stop_sequence" | "tool_use" => {
            let calls =
                calls(raw, "/output/message/content", |block| is_call(block).then_some("toolUse/input"));
            let blocks = items(&raw["output"]["message"]["content"]);
            calls_or_text(calls, final_text(blocks, |block| block["toolResult"].is_object()))
        }
        reason => stopped("stopReason", reason),
    })
}
