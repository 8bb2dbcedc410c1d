//! Where the JSON is in a model's text: all of it, in a fence or among prose, inside a string, or nowhere.

use std::ops::Range;

use serde_json::Value;

use super::{JsonError, Nesting, parse, quote, yaml};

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
    /// What stands in the place of JSON, if that is YAML.
    pub(crate) yaml: Option<String>,
}

impl Form {
    /// The form of a text. `fits` says whether a piece of JSON has the structure that is expected.
    pub(crate) fn find(text: &str, fits: &dyn Fn(&str) -> bool) -> Result<Self, String> {
        match parse(text) {
            Ok(Value::String(inner)) => Ok(Self::in_string(text, &inner, fits).unwrap_or_default()),
            Ok(_) => Ok(Self::default()),
            Err(error) if text.trim().is_empty() => Err(error.to_string()),
            Err(_) => Self::in_yaml(text, false, fits).map_or_else(|| Self::among_prose(text, fits), Ok),
        }
    }

    /// Returns the form of a text that is YAML which fits, bare or in a fence. Unless a structure `is_declared`, a
    /// text that may as well be prose is none.
    pub(crate) fn in_yaml(text: &str, is_declared: bool, fits: &dyn Fn(&str) -> bool) -> Option<Self> {
        let mut span = 0..text.len();
        let mut is_tagged = false;
        if let Some(fence) = text.find(FENCE) {
            let (tag, rest) = text[fence + FENCE.len()..].split_once('\n')?;
            is_tagged = ["yaml", "yml"].contains(&&*tag.trim().to_lowercase());
            if !is_tagged && !tag.trim().is_empty() {
                return None;
            }
            span.start = text.len() - rest.len();
            span.end = span.start + rest.find(&format!("\n{FENCE}"))?;
        }
        let inner = &text[span.clone()];
        // JSON is YAML too, and so is `Answer: {"a": 1}`.
        let has_json = parse(inner).is_ok()
            || inner.split('{').skip(1).any(|rest| rest.trim_start().starts_with(['"', '\'']));
        if !is_tagged && (has_json || inner.trim_start().starts_with(['{', '['])) {
            return None;
        }
        let value = yaml::read(inner)?;
        let is_yaml =
            (is_tagged || is_declared || yaml::is_more_than_prose(&value)) && fits(&value.to_string());
        is_yaml.then(|| Self {
            before: text[..span.start].into(),
            after: text[span.end..].into(),
            yaml: Some(inner.into()),
            ..Self::default()
        })
    }

    /// Returns the form of a text that is the JSON string `inner`, if an object or a list that fits is in there.
    fn in_string(text: &str, inner: &str, fits: &dyn Fn(&str) -> bool) -> Option<Self> {
        let inner = Self::find(inner, fits).ok()?;
        if inner.is_prose || inner.is_encoded || inner.yaml.is_some() {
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
        let inner = text.strip_prefix(&self.before)?.strip_suffix(&self.after)?;
        match self.yaml {
            // What is no mapping or list is handed on as a string, which fits no structure of one.
            Some(_) => Some(yaml::read(inner).map_or_else(|| quote(inner), |value| value.to_string())),
            None => Some(inner.into()),
        }
    }

    /// The text of this form that holds some JSON.
    pub(crate) fn text(&self, json: &str) -> String {
        if let Some(original) = &self.yaml {
            return format!("{}{}{}", self.before, yaml::write(json, original), self.after);
        }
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

/// Returns the value that a response holds, wherever and however it holds it.
pub fn value_in(text: &str) -> Option<Value> {
    let form = Form::find(text, &|_| true).ok().filter(|form| !form.is_prose);
    let form = form.or_else(|| Form::in_yaml(text, true, &|_| true));
    let Some(form) = form else {
        // Of several values, any may be the one that a validator takes.
        let values: Vec<_> =
            values_in(text).0.into_iter().filter_map(|span| parse(&text[span]).ok()).collect();
        return Some(if values.is_empty() { text.into() } else { values.into() });
    };
    parse(&form.json(text)?).ok()
}

/// Whether a text without JSON or YAML has a structure all the same: XML, code in a fence, settings or a table.
pub(crate) fn is_structured(text: &str) -> bool {
    let text = text.rsplit("</think>").next().unwrap_or(text).trim();
    let lines: Vec<_> = text.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
    let is_setting = |line: &&str| {
        line.starts_with(['[', '#'])
            || line.split_once(['=', ':']).is_some_and(|(key, _)| key.split_whitespace().count() <= 3)
    };
    let is_table = [',', ';', '\t', '|'].into_iter().any(|mark| {
        let cells = |line: &str| line.matches(mark).count();
        lines
            .iter()
            .all(|line| cells(line) > 0 && cells(line) == cells(lines[0]) && !line.ends_with(['.', '!', '?']))
    });
    text.contains("</")
        || text.contains("/>")
        || text.contains(FENCE)
        || (lines.len() > 1 && (lines.iter().all(is_setting) || is_table))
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
