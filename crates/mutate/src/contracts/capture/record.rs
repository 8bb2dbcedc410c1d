//! Takes the outputs, the state and the labels from one record.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Capture, Response, embedded, provider};
use crate::contracts::json::{self, Node, minify};
use crate::contracts::path::{Path, Place};

/// Where the parts of a record are, when each line holds more than the output. All are JSON paths into the line.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Records {
    /// The model's output: its text, the parsed value, or a provider's raw response. `$` takes each line as it is.
    /// Each match is a response of its own.
    pub(super) output: Option<Path>,
    /// The authoritative state.
    state: Option<Path>,
    /// A unique name.
    pub(super) id: Option<Path>,
    /// The model's name.
    model: Option<Path>,
    /// The scenario group.
    group: Option<Path>,
    /// The language, which chooses among an operator's texts.
    language: Option<Path>,
}

/// One record, parsed.
pub(super) struct ParsedRecord<'a> {
    pub value: &'a Value,
    /// Its number in the file, from 1.
    pub number: u64,
    pub line: u64,
}

/// One of the things that a record gives as its output.
pub(super) struct Output {
    model: Option<String>,
    responses: Vec<Response>,
    /// Whether it was a provider's raw response.
    pub is_providers: bool,
}

/// What decides how an output is read.
#[derive(Clone, Copy)]
pub(super) struct Reading {
    /// Whether the file holds providers' responses, among which `{"error": ...}` is a failed request.
    pub among_responses: bool,
    /// Whether the declared structure is that of a string, which is then no text to be taken out of its quotes.
    pub expects_string: bool,
}

impl Output {
    pub fn plain(response: Response) -> Self {
        Self { model: None, responses: vec![response], is_providers: false }
    }

    fn of_reply(reply: provider::Reply) -> Self {
        Self { model: reply.model, responses: reply.responses, is_providers: true }
    }

    /// Takes a parsed value as the output, or what is inside it if it is a provider's response. `source` is the
    /// text that `value` was parsed from.
    pub fn of(value: &Value, source: &str, reading: Reading) -> Self {
        if let Some(reply) = provider::unwrap(value, source) {
            return Self::of_reply(reply);
        }
        match (value, provider::failure(value, reading.among_responses)) {
            (Value::String(text), _) if !reading.expects_string => Self::of_text(text),
            (_, Some(failure)) => Self::plain(Response::Excluded(failure)),
            _ => Self::plain(Response::Text(minify(source))),
        }
    }

    /// Takes a text as the output, unless it is a raw response that was logged as a string.
    pub fn of_text(text: &str) -> Self {
        match json::parse_python(text).ok().and_then(|value| provider::unwrap(&value, text)) {
            Some(reply) => Self::of_reply(reply),
            None => Self::plain(Response::Text(text.into())),
        }
    }
}

impl Records {
    /// What `output` selects in a record, or the record itself if there is no such path.
    pub(super) fn outputs(&self, record: &Value, source: &str, reading: Reading) -> Vec<Output> {
        let Some(path) = &self.output else { return vec![Output::of(record, source, reading)] };
        let expanded = embedded::reached_by(path, record).map(|record| (record.to_string(), record));
        let (source, record) =
            expanded.as_ref().map_or((source, record), |(source, record)| (source, record));
        let outline = Node::of(source);
        let output = |(place, value): (Place, &Value)| match value {
            Value::String(text) => Output::of_text(text),
            _ if place.0.is_empty() => Output::plain(Response::Text(minify(source))),
            _ => Output::of(value, outline.find(&place.0).map_or("", |node| node.source(source)), reading),
        };
        path.locate(record).into_iter().map(output).collect()
    }

    /// A capture for each response among the outputs of a record.
    pub(super) fn captures(
        &self,
        record: &ParsedRecord,
        mut outputs: Vec<Output>,
        reading: Reading,
    ) -> Vec<Capture> {
        let line = record.line;
        if outputs.is_empty()
            && let Some(path) = &self.output
        {
            let failure = provider::failure(record.value, reading.among_responses).map(Response::Excluded);
            outputs.push(Output::plain(
                failure.unwrap_or(Response::Broken(format!("line {line}: nothing at {path}"))),
            ));
        }

        let count = outputs.len();
        let is_several = count > 1 || outputs.iter().any(|output| output.responses.len() > 1);
        let mut captures = Vec::new();
        for (index, output) in outputs.into_iter().enumerate() {
            let find = |path: &Option<Path>| value_for(path.as_ref()?, record.value, index, count);
            let label = |path| find(path).as_ref().map(json::plain);
            let has_own_id = output.responses.len() == 1
                && self.id.as_ref().is_some_and(|id| id.all(record.value).len() == count);
            // Among ids that the records give, a number must not pass for one.
            let mark = if self.id.is_some() { "#" } else { "" };
            let id = label(&self.id).unwrap_or_else(|| format!("{mark}{}", record.number));
            for response in output.responses {
                let response = match (&self.state, response) {
                    (Some(path), Response::Text(_)) if find(&self.state).is_none() => {
                        let each =
                            if count > 1 { format!(" for each of {count} outputs") } else { String::new() };
                        Response::Broken(format!("line {line}: no state at {path}{each}"))
                    }
                    (_, response) => response,
                };
                captures.push(Capture {
                    id: if is_several && !has_own_id {
                        format!("{id}.{}", captures.len() + 1)
                    } else {
                        id.clone()
                    },
                    model: label(&self.model).or(output.model.clone()),
                    group: label(&self.group),
                    language: label(&self.language),
                    state: find(&self.state).unwrap_or_default(),
                    response,
                });
            }
        }
        captures
    }
}

/// Returns what a path gives output `index` of a record that has `count`: one value for all, or to each its own.
fn value_for(path: &Path, record: &Value, index: usize, count: usize) -> Option<Value> {
    let expanded = embedded::reached_by(path, record);
    let found = path.all(expanded.as_ref().unwrap_or(record));
    if found.len() == count {
        Some(found[index].clone())
    } else if found.len() == 1 || count == 1 {
        found.first().copied().cloned()
    } else {
        None
    }
}
