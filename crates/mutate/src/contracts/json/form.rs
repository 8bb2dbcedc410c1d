//! Where the JSON is in a model's text: all of it, in a fence or among prose, inside a string, or nowhere.

use std::ops::Range;

use serde_json::Value;

use super::{JsonError, Nesting, parse, quote};

const FENCE: &str = "```";

/// How a response holds its JSON.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Form {
    /// The text around the JSON.
    pub(crate) before: String,
    pub(crate) after: String,
    /// The whole is written as a JSON string.
    pub(crate) is_encoded: bool,
    /// There is no JSON, and the text stands for a string.
    pub(crate) is_prose: bool,
}

impl Form {
    /// The form of a text. `fits` says whether a piece of JSON has the structure that is expected.
    pub(crate) fn find(text: &str, fits: &dyn Fn(&str) -> bool) -> Result<Self, String> {
        match parse(text) {
            Ok(Value::String(inner)) => Ok(Self::in_string(text, &inner, fits).unwrap_or_default()),
            Ok(_) => Ok(Self::default()),
            Err(error) if text.trim().is_empty() => Err(error.to_string()),
            Err(_) => Self::among_prose(text, fits),
        }
    }

    /// Returns the form of a text that is the JSON string `inner`, if an object or a list that fits is in there.
    fn in_string(text: &str, inner: &str, fits: &dyn Fn(&str) -> bool) -> Option<Self> {
        let inner = Self::find(inner, fits).ok()?;
        if inner.is_prose || inner.is_encoded {
            return None;
        }
        let form = Self { is_encoded: true, ..inner };
        let json = form.json(text)?;
        (json.trim_start().starts_with(['{', '[']) && fits(&json)).then_some(form)
    }

    fn among_prose(text: &str, fits: &dyn Fn(&str) -> bool) -> Result<Self, String> {
        let (spans, broken) = values_in(text);
        let around = |span: Range<usize>| Self {
            before: text[..span.start].into(),
            after: text[span.end..].into(),
            ..Self::default()
        };
        let mut forms: Vec<_> = spans.into_iter().take(MAX_VALUES).map(around).collect();
        // Of several values, those that fit are preferred, and then those in a fence.
        let preferences: [&dyn Fn(&Self) -> bool; 2] =
            [&|form| form.json(text).is_some_and(|json| fits(&json)), &Self::is_fenced];
        for prefers in preferences {
            if forms.iter().any(prefers) {
                forms.retain(prefers);
            }
        }
        match (forms.pop(), broken) {
            (Some(_), _) if !forms.is_empty() => Err(format!(
                "it holds {} JSON values, and nothing says which one a validator should take",
                forms.len() + 1
            )),
            (Some(form), _) => Ok(form),
            (None, Some(error)) => Err(error.to_string()),
            (None, None) => Ok(Self { is_prose: true, ..Self::default() }),
        }
    }

    /// Returns the JSON in a text of this form, or `None` if the text has another form.
    pub(crate) fn json(&self, text: &str) -> Option<String> {
        if self.is_prose {
            return Some(quote(text));
        }
        let decoded = if self.is_encoded { Some(serde_json::from_str::<String>(text).ok()?) } else { None };
        let text = decoded.as_deref().unwrap_or(text);
        Some(text.strip_prefix(&self.before)?.strip_suffix(&self.after)?.into())
    }

    /// The text of this form that holds some JSON.
    pub(crate) fn text(&self, json: &str) -> String {
        match serde_json::from_str(json) {
            Ok(prose) if self.is_prose => prose,
            _ => self.encoded(format!("{}{json}{}", self.before, self.after)),
        }
    }

    /// Writes a text as a JSON string, if this form does so.
    pub(crate) fn encoded(&self, text: String) -> String {
        if self.is_encoded { quote(&text) } else { text }
    }

    /// Whether the text is JSON and nothing else.
    pub fn is_bare(&self) -> bool {
        *self == Self::default()
    }

    /// Whether the JSON is in a Markdown code fence.
    pub fn is_fenced(&self) -> bool {
        self.fence().is_some()
    }

    /// Whether there are words before or after the JSON.
    pub fn has_prose_around(&self) -> bool {
        let (opening, closing) = self.fence().unwrap_or_default();
        self.before.trim_start() != opening || self.after.trim_end() != closing
    }

    /// The text that opens the fence, and that which closes it.
    pub(crate) fn fence(&self) -> Option<(&str, &str)> {
        let opening = &self.before[self.before.rfind(FENCE)?..];
        let closing = &self.after[..self.after.find(FENCE)? + FENCE.len()];
        let is_tag = opening[FENCE.len()..].trim().chars().all(char::is_alphanumeric);
        (is_tag && closing.trim_start() == FENCE).then_some((opening, closing))
    }
}

/// A text with more JSON values than this is no answer with one.
const MAX_VALUES: usize = 16;

/// The objects and lists in a text, and what is wrong with the first that only looks like one.
fn values_in(text: &str) -> (Vec<Range<usize>>, Option<JsonError>) {
    let mut spans = Vec::new();
    let mut broken = None;
    // A model that thinks aloud drafts its answer before this tag.
    let mut at = text.rfind("</think>").unwrap_or(0);
    while let Some(start) = text[at..].find(['{', '[']).map(|offset| at + offset) {
        let rest = &text[start..];
        let first = rest[1..].trim_start();
        // `[1]` is a footnote and `{name}` a placeholder, unless they have a line to themselves.
        let starts_line =
            text[..start].trim_end_matches([' ', '\t']).chars().next_back().is_none_or(|it| it == '\n');
        let looks_like_json =
            first.starts_with(['"', '\'']) || (rest.starts_with('[') && first.starts_with(['{', '[']));
        if !looks_like_json && !starts_line {
            at = start + 1;
            continue;
        }
        let mut nesting = Nesting::default();
        let length =
            rest.bytes().position(|byte| nesting.feed(byte) == 0).map_or(rest.len(), |last| last + 1);
        at = start + length;
        let ends_line =
            text[at..].trim_start_matches([' ', '\t', '\r']).chars().next().is_none_or(|it| it == '\n');
        match parse(&rest[..length]) {
            Ok(_) if looks_like_json || ends_line => spans.push(start..at),
            Err(error) if looks_like_json || rest.starts_with('{') => broken = broken.or(Some(error)),
            _ => {}
        }
    }
    (spans, broken)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_json_is_found_however_it_is_wrapped() {
        let json = r#"{"a": "} ```"}"#;
        for (text, is_fenced, has_prose) in [
            (format!("```json\n{json}\n```\n"), true, false),
            (format!("Sure [1], {{name}}:\r\n```\r\n{json}\r\n```"), true, true),
            (format!("Like {{\"b\": 1}}:\n```JSON\n{json}\n``` Bye"), true, true),
            (format!("Here it is: {json}"), false, true),
            (format!("<think>{{\"a\": 0}}</think>\n{json}"), false, true),
            (quote(json), false, false),
            (quote(&format!("```json\n{json}\n```")), true, false),
        ] {
            let form = Form::find(&text, &|_| true).unwrap();
            assert_eq!(form.json(&text).as_deref(), Some(json), "{text}");
            assert_eq!((form.is_fenced(), form.has_prose_around()), (is_fenced, has_prose), "{text}");
            assert_eq!(form.text(json), text);
        }
    }

    #[test]
    fn broken_or_ambiguous_json_is_no_prose() {
        let find = |text| Form::find(text, &|_| true);
        for text in
            ["Here: {\"a\": {\"b\": 1}, \"c", "{a: 1}", "{\"a\": 1} or {\"a\": 2}", "[{\"a\": 1},", " "]
        {
            assert!(find(text).is_err(), "{text}");
        }
        for text in ["See [1] and {this}.", "[Note] It shipped.", "3 items shipped."] {
            assert!(find(text).unwrap().is_prose, "{text}");
        }
        assert!(find("\"a [1] b\"").unwrap().is_bare());
    }
}
