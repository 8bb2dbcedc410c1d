//! How each provider of models streams a reply: where its text is, how it marks the end, and how it fails.

use std::collections::HashMap;

use serde_json::value::RawValue;

/// An API that streams a model's reply.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Provider {
    /// OpenAI's Chat Completions, and the many APIs that copy it.
    OpenAiChat,
    /// OpenAI's Responses.
    OpenAiResponses,
    /// Anthropic's Messages.
    Anthropic,
    /// Gemini's `streamGenerateContent`.
    Gemini,
    /// Ollama's chat and generate.
    Ollama,
}

impl Provider {
    const ALL: [Self; 5] =
        [Self::OpenAiChat, Self::OpenAiResponses, Self::Anthropic, Self::Gemini, Self::Ollama];

    /// Returns the provider of a format, if that is a stream with an end mark.
    pub fn of_format(format: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|provider| provider.format() == format)
    }

    pub(super) const fn format(self) -> &'static str {
        match self {
            Self::OpenAiChat => "sse-openai-chat",
            Self::OpenAiResponses => "sse-openai-responses",
            Self::Anthropic => "sse-anthropic",
            Self::Gemini => "sse-gemini",
            Self::Ollama => "jsonl-ollama",
        }
    }

    /// What a client must see before it takes a reply for whole.
    pub fn end_mark(self) -> &'static str {
        match self {
            Self::OpenAiChat => "a `finish_reason` for each choice",
            Self::OpenAiResponses => "`response.completed`",
            Self::Anthropic => "`message_stop`",
            Self::Gemini => "a `finishReason`",
            Self::Ollama => "`\"done\": true`",
        }
    }

    /// The event by which it reports a failure in the middle of a reply.
    pub fn error_event(self) -> &'static str {
        match self {
            Self::OpenAiChat => concat!(
                r#"data: {"error":{"message":"The server had an error","type":"server_error","param":null,"code":null}}"#,
                // Some servers still end the stream as usual, which must not pass for success.
                "\n\ndata: [DONE]\n\n"
            ),
            Self::OpenAiResponses => concat!(
                "event: error\n",
                r#"data: {"type":"error","code":"server_error","message":"The server had an error","param":null,"sequence_number":0}"#,
                "\n\n"
            ),
            Self::Anthropic => concat!(
                "event: error\n",
                r#"data: {"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}"#,
                "\n\n"
            ),
            Self::Gemini => concat!(
                r#"data: {"error":{"code":503,"message":"The model is overloaded","status":"UNAVAILABLE"}}"#,
                "\r\n\r\n"
            ),
            Self::Ollama => concat!(r#"{"error":"an error was encountered while running the model"}"#, "\n"),
        }
    }

    /// The event that ends a reply as failed, if the provider has one besides its error.
    pub fn failure_event(self) -> Option<&'static str> {
        (self == Self::OpenAiResponses).then_some(concat!(
            "event: response.failed\n",
            r#"data: {"type":"response.failed","sequence_number":0,"response":{"id":"resp_0","object":"response","#,
            r#""status":"failed","error":{"code":"server_error","message":"The server had an error"},"output":[]}}"#,
            "\n\n"
        ))
    }

    /// Recognises the JSON of one of a stream's first server-sent events.
    pub(super) fn of_event(json: &str) -> Option<Self> {
        match select(json, "type").first() {
            Some(&"\"message_start\"") => Some(Self::Anthropic),
            Some(kind) if kind.starts_with("\"response.") => Some(Self::OpenAiResponses),
            _ if !select(json, "choices").is_empty() => Some(Self::OpenAiChat),
            _ if !select(json, "candidates").is_empty() => Some(Self::Gemini),
            _ => None,
        }
    }

    /// Recognises the first record of JSON Lines. A log of whole replies, each of which is done, is no stream.
    pub(super) fn of_record(json: &str) -> Option<Self> {
        (select(json, "done") == ["false"] && !select(json, "model").is_empty()).then_some(Self::Ollama)
    }

    /// Whether an event tells a client that the reply, or one of its choices, is whole.
    pub(super) fn is_end_mark(self, json: &str) -> bool {
        let has_reason = |path| select(json, path).iter().any(|reason| !["null", "\"\""].contains(reason));
        match self {
            Self::OpenAiChat => has_reason("choices.finish_reason"),
            Self::OpenAiResponses => {
                matches!(select(json, "type")[..], ["\"response.completed\"" | "\"response.incomplete\""])
            }
            Self::Anthropic => select(json, "type") == ["\"message_stop\""],
            Self::Gemini => has_reason("candidates.finishReason"),
            Self::Ollama => select(json, "done") == ["true"],
        }
    }

    /// The pieces of the answer in an event: its text, and the arguments of calls to tools. They are parts of `json`.
    pub(super) fn texts(self, json: &str) -> Vec<&str> {
        let paths: &[&str] = match self {
            Self::OpenAiChat => {
                &["choices.delta.content", "choices.delta.tool_calls.function.arguments", "choices.text"]
            }
            // A model's reasoning is no part of its answer, and few clients show it.
            Self::OpenAiResponses if select(json, "type").concat().contains("reasoning") => &[],
            Self::OpenAiResponses => &["delta"],
            Self::Anthropic => &["delta.text", "delta.partial_json"],
            Self::Gemini if select(json, "candidates.content.parts.thought") == ["true"] => &[],
            Self::Gemini => &["candidates.content.parts.text"],
            Self::Ollama => &["message.content", "response"],
        };
        let values = paths.iter().flat_map(|path| select(json, path));
        let mut texts: Vec<_> =
            values.filter_map(|value| value.strip_prefix('"')?.strip_suffix('"')).collect();
        texts.retain(|text| !text.is_empty());
        texts.sort_by_key(|text| text.as_ptr());
        texts
    }
}

/// Returns the values at a path of keys such as `a.b`, as they are written. An array on the way stands for each of
/// its members.
fn select<'a>(json: &'a str, path: &str) -> Vec<&'a str> {
    let mut values = vec![json];
    for key in path.split('.') {
        values = values.into_iter().flat_map(members).filter_map(|object| field(object, key)).collect();
    }
    values
}

fn members(json: &str) -> Vec<&str> {
    match serde_json::from_str::<Vec<&RawValue>>(json) {
        Ok(members) => members.into_iter().map(RawValue::get).collect(),
        Err(_) => vec![json],
    }
}

fn field<'a>(object: &'a str, key: &str) -> Option<&'a str> {
    serde_json::from_str::<HashMap<String, &RawValue>>(object).ok()?.remove(key).map(RawValue::get)
}
