//! Joins the chunks of a streamed response into the response that the provider would have sent whole.

use serde_json::{Value, json};

use super::split::{MAX_RECORD, SplitError, Splitter};

/// The line that a record starts on, and its text.
type RawRecord = (u64, Vec<u8>);

/// A record without any of these is no chunk, and need not be parsed here.
const MARKS: [&str; 6] =
    ["\"delta\"", "completion.chunk", "\"message_start\"", "\"done\"", "\"responseId\"", "\"response."];

/// How the names of providers' server-sent events begin.
const EVENTS: [&str; 4] = ["content_block_", "message_", "ping", "response."];

/// No response has more choices, tool calls or blocks.
const MOST_PARTS: u64 = 256;

/// Reads records, and makes one of each run of chunks.
pub(super) struct Joiner {
    splitter: Splitter,
    /// The record that ended the latest stream by not belonging to it.
    held: Option<RawRecord>,
}

impl Joiner {
    pub fn new(splitter: Splitter) -> Self {
        Self { splitter, held: None }
    }

    pub fn next(&mut self, joins: bool) -> Result<Option<RawRecord>, SplitError> {
        if !joins {
            return self.splitter.next();
        }
        let Some((line, first)) = self.next_event()? else { return Ok(None) };
        let is_marked = str::from_utf8(&first).is_ok_and(|text| MARKS.iter().any(|mark| text.contains(mark)));
        let value = if is_marked { serde_json::from_slice(&first).unwrap_or_default() } else { Value::Null };

        // A log may keep all the chunks of a response in one list.
        let chunks = value.as_array().map_or(std::slice::from_ref(&value), Vec::as_slice);
        let Some(mut stream) = chunks.first().and_then(Stream::begin) else { return Ok(Some((line, first))) };
        if !chunks.iter().all(|chunk| stream.add(chunk)) {
            return Ok(Some((line, first)));
        }
        let mut bytes = 0;
        while !value.is_array()
            && let Some(record) = self.next_event()?
        {
            if !stream.add(&serde_json::from_slice(&record.1).unwrap_or_default()) {
                self.held = Some(record);
                break;
            }
            // Each chunk repeats a few hundred bytes for a few of text.
            bytes += record.1.len();
            if bytes > 64 * MAX_RECORD {
                return Err(SplitError::TooLarge { line });
            }
        }
        Ok(Some((line, stream.whole.to_string().into_bytes())))
    }

    /// Returns the next record, without the framing of server-sent events.
    fn next_event(&mut self) -> Result<Option<RawRecord>, SplitError> {
        if let Some(held) = self.held.take() {
            return Ok(Some(held));
        }
        while let Some((line, bytes)) = self.splitter.next()? {
            let data = bytes.strip_prefix(b"data:").map(<[u8]>::trim_ascii);
            let event = bytes.strip_prefix(b"event:").map(<[u8]>::trim_ascii);
            let is_event_name = |name: &[u8]| EVENTS.iter().any(|start| name.starts_with(start.as_bytes()));
            match data {
                Some(b"[DONE]") => {}
                Some(data) if data.starts_with(b"{") => return Ok(Some((line, data.to_vec()))),
                _ if event.is_some_and(is_event_name) => {}
                _ => return Ok(Some((line, bytes))),
            }
        }
        Ok(None)
    }
}

#[derive(Clone, Copy)]
enum Provider {
    Chat,
    Responses,
    Anthropic,
    Gemini,
    Ollama,
}

struct Stream {
    provider: Provider,
    /// The response so far. Until its last chunk has come, it reads as unfinished.
    whole: Value,
    chunks: u64,
}

impl Stream {
    fn begin(chunk: &Value) -> Option<Self> {
        let candidate = &chunk["candidates"][0];
        let (provider, whole) = if is_chat_chunk(chunk) {
            (
                Provider::Chat,
                json!({"id": chunk["id"], "model": chunk["model"], "choices": [{"finish_reason": null}]}),
            )
        } else if chunk["type"] == "response.created" {
            (Provider::Responses, json!({"object": "response", "status": "in_progress", "output": []}))
        } else if chunk["type"] == "message_start" {
            (
                Provider::Anthropic,
                json!({"model": chunk["message"]["model"], "content": [], "stop_reason": null}),
            )
        } else if chunk["responseId"].is_string()
            && candidate.is_object()
            && candidate["finishReason"].is_null()
        {
            let candidates = json!([{"content": {"parts": []}}]);
            (
                Provider::Gemini,
                json!({"responseId": chunk["responseId"], "modelVersion": chunk["modelVersion"], "candidates": candidates}),
            )
        } else if chunk["done"] == false && chunk["model"].is_string() && ollama_text(chunk).is_some() {
            (
                Provider::Ollama,
                json!({"model": chunk["model"], "done": false, "message": {"content": "", "tool_calls": []}}),
            )
        } else {
            return None;
        };
        Some(Self { provider, whole, chunks: 0 })
    }

    /// Adds a chunk, or returns false if it is none of this stream's.
    fn add(&mut self, chunk: &Value) -> bool {
        self.chunks += 1;
        let kind = chunk["type"].as_str().unwrap_or_default();
        let is_first = self.chunks == 1;
        match self.provider {
            Provider::Chat => self.add_chat(chunk),
            Provider::Responses
                if kind.starts_with("response.") && (is_first || kind != "response.created") =>
            {
                // The last event repeats the whole response.
                if chunk["response"]["object"] == "response" && chunk["response"]["output"].is_array() {
                    self.whole = chunk["response"].clone();
                }
                true
            }
            Provider::Responses => false,
            Provider::Anthropic => is_first || self.add_anthropic(kind, chunk),
            Provider::Gemini => self.add_gemini(chunk),
            Provider::Ollama => self.add_ollama(chunk),
        }
    }

    fn add_chat(&mut self, chunk: &Value) -> bool {
        // Azure begins with a chunk that has an empty id.
        if self.whole["id"] == "" {
            self.whole["id"] = chunk["id"].clone();
        }
        if !is_chat_chunk(chunk) || chunk["id"] != self.whole["id"] {
            return false;
        }
        for piece in items(&chunk["choices"]) {
            let choice = slot(&mut self.whole["choices"], &piece["index"]);
            let delta = &piece["delta"];
            // A log may give all its streams one id.
            if !choice["finish_reason"].is_null()
                && (delta["content"].as_str().is_some_and(|text| !text.is_empty())
                    || delta["tool_calls"].is_array())
            {
                return false;
            }
            for key in ["content", "refusal"] {
                append(&mut choice["message"][key], &delta[key]);
            }
            for call in items(&delta["tool_calls"]) {
                let own = slot(&mut choice["message"]["tool_calls"], &call["index"]);
                append(&mut own["function"]["arguments"], &call["function"]["arguments"]);
            }
            if choice["finish_reason"].is_null() {
                choice["finish_reason"] = piece["finish_reason"].clone();
            }
        }
        true
    }

    fn add_anthropic(&mut self, kind: &str, chunk: &Value) -> bool {
        let delta = &chunk["delta"];
        match kind {
            "content_block_start" => {
                let block = &chunk["content_block"];
                *slot(&mut self.whole["content"], &chunk["index"]) =
                    json!({"type": block["type"], "text": block["text"]});
            }
            "content_block_delta" => {
                let block = slot(&mut self.whole["content"], &chunk["index"]);
                append(&mut block["text"], &delta["text"]);
                append(&mut block["input"], &delta["partial_json"]);
            }
            "message_delta" => self.whole["stop_reason"] = delta["stop_reason"].clone(),
            // The SDK's helper adds events that repeat the deltas.
            "content_block_stop" | "message_stop" | "ping" | "text" | "input_json" | "thinking"
            | "signature" => {}
            _ => return false,
        }
        true
    }

    fn add_gemini(&mut self, chunk: &Value) -> bool {
        if chunk["responseId"] != self.whole["responseId"] {
            return false;
        }
        let piece = &chunk["candidates"][0];
        let own = &mut self.whole["candidates"][0];
        extend(&mut own["content"]["parts"], &piece["content"]["parts"]);
        if piece["finishReason"].is_string() {
            own["finishReason"] = piece["finishReason"].clone();
        }
        true
    }

    fn add_ollama(&mut self, chunk: &Value) -> bool {
        let Some(text) = ollama_text(chunk) else { return false };
        // A stream's last chunk has no text. One with a text is a whole response that follows a broken stream.
        let belongs = chunk["done"] == false || (chunk["done"] == true && text == "");
        if !belongs || self.whole["done"] == true || chunk["model"] != self.whole["model"] {
            return false;
        }
        append(&mut self.whole["message"]["content"], text);
        extend(&mut self.whole["message"]["tool_calls"], &chunk["message"]["tool_calls"]);
        self.whole["done"] = chunk["done"].clone();
        self.whole["done_reason"] = chunk["done_reason"].clone();
        true
    }
}

fn is_chat_chunk(chunk: &Value) -> bool {
    chunk["object"] == "chat.completion.chunk"
        || (chunk["choices"][0]["delta"].is_object() && chunk["choices"][0]["message"].is_null())
}

fn ollama_text(chunk: &Value) -> Option<&Value> {
    [&chunk["response"], &chunk["message"]["content"]].into_iter().find(|text| text.is_string())
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// Returns the item at `index` of a list, which grows to have it.
fn slot<'a>(list: &'a mut Value, index: &Value) -> &'a mut Value {
    let index = index.as_u64().unwrap_or(0).min(MOST_PARTS) as usize;
    let mut items = if let Value::Array(items) = list.take() { items } else { Vec::new() };
    if items.len() <= index {
        items.resize(index + 1, json!({}));
    }
    *list = items.into();
    &mut list[index]
}

fn append(text: &mut Value, piece: &Value) {
    match (text, piece.as_str()) {
        (_, None | Some("")) => {}
        (Value::String(text), Some(piece)) => text.push_str(piece),
        (text, Some(piece)) => *text = piece.into(),
    }
}

fn extend(list: &mut Value, more: &Value) {
    if let Some(list) = list.as_array_mut() {
        list.extend_from_slice(items(more));
    }
}
