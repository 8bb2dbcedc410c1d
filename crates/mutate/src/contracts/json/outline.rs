//! Where each value lies in a JSON text. A fault is an edit of the text, so that the rest stays as the model
//! wrote it, and so that it can be something no parsed value can hold, such as a duplicate key.

use std::fmt::Write;
use std::ops::Range;

use serde_json::Value;

use super::{Nesting, quote};
use crate::contracts::path::Step;

/// One value of a JSON text: where it lies, and where its parts do.
pub(crate) struct Node {
    pub span: Range<usize>,
    pub parts: Parts,
}

pub(crate) enum Parts {
    Scalar,
    List(Vec<Node>),
    Object(Vec<Member>),
}

pub(crate) struct Member {
    pub key: String,
    pub key_span: Range<usize>,
    pub value: Node,
}

/// Ways to write the same value.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Layout {
    /// Sorted keys, no spaces, UTF-8 unescaped. Numbers stay as written.
    Canonical,
    ReversedKeys,
    /// Whitespace between all tokens.
    Spacious,
    /// Every character outside ASCII as `\uXXXX`.
    Escaped,
    /// No escapes but those that JSON needs.
    Unescaped,
}

impl Node {
    /// Outlines a text that [`super::parse`] accepted.
    pub fn of(text: &str) -> Self {
        Scanner { text, at: 0 }.node()
    }

    pub fn find(&self, steps: &[Step]) -> Option<&Self> {
        steps.iter().try_fold(self, |node, step| match (step, &node.parts) {
            (Step::Key(key), _) => node.member(key).map(|member| &member.value),
            (Step::Index(index), Parts::List(items)) => items.get(*index),
            (Step::Index(_), _) => None,
        })
    }

    pub fn member(&self, key: &str) -> Option<&Member> {
        match &self.parts {
            Parts::Object(members) => members.iter().find(|member| member.key == key),
            _ => None,
        }
    }

    /// The bytes of one child and of the comma that goes with it.
    pub fn span_with_comma(&self, child: &Step) -> Option<Range<usize>> {
        let (spans, index): (Vec<_>, _) = match (&self.parts, child) {
            (Parts::List(items), Step::Index(index)) => {
                (items.iter().map(|item| item.span.clone()).collect(), *index)
            }
            (Parts::Object(members), Step::Key(key)) => (
                members.iter().map(|member| member.key_span.start..member.value.span.end).collect(),
                members.iter().position(|member| member.key == *key)?,
            ),
            _ => return None,
        };
        let own = spans.get(index)?;
        Some(match (spans.get(index + 1), index.checked_sub(1)) {
            (Some(next), _) => own.start..next.start,
            (None, Some(previous)) => spans[previous].end..own.end,
            (None, None) => own.clone(),
        })
    }

    pub fn source<'a>(&self, text: &'a str) -> &'a str {
        &text[self.span.clone()]
    }

    /// The text with `new` in place of this node's value `old`. What they share stays as it was written.
    pub fn rewritten(&self, text: &str, old: &Value, new: &Value) -> String {
        format!("{}{}{}", &text[..self.span.start], self.changed(text, old, new), &text[self.span.end..])
    }

    /// Writes `new`, and takes over the text of all that it shares with `old`, which is this node's value.
    fn changed(&self, text: &str, old: &Value, new: &Value) -> String {
        // Each old child with its old and its new value, and the text of each child that is added.
        let (old_children, added): (Vec<_>, Vec<_>) = match (&self.parts, new) {
            _ if old == new => return self.source(text).into(),
            (Parts::List(nodes), Value::Array(items)) => (
                nodes.iter().enumerate().map(|(index, node)| (node, &old[index], items.get(index))).collect(),
                items.iter().skip(nodes.len()).map(Value::to_string).collect(),
            ),
            (Parts::Object(members), Value::Object(object)) => {
                let fresh = object.iter().filter(|(key, _)| old.get(key).is_none());
                (
                    members
                        .iter()
                        .map(|member| (&member.value, &old[&member.key], object.get(&member.key)))
                        .collect(),
                    fresh.map(|(key, member)| format!("{}:{member}", quote(key))).collect(),
                )
            }
            _ => return new.to_string(),
        };

        let mut children = String::new();
        let mut end = self.span.start + 1;
        for (node, old, new) in old_children {
            // The comma, the spaces and the key that lead up to the child.
            let mut lead = &text[end..node.span.start];
            end = node.span.end;
            let Some(new) = new else { continue };
            if children.is_empty() {
                lead = lead.trim_start().strip_prefix(',').unwrap_or(lead);
            }
            children += lead;
            children += &node.changed(text, old, new);
        }
        for child in added {
            if !children.is_empty() {
                children.push(',');
            }
            children += &child;
        }
        format!("{}{children}{}", &text[self.span.start..=self.span.start], &text[end..self.span.end])
    }

    pub fn write(&self, text: &str, layout: Layout) -> String {
        let mut out = String::with_capacity(self.span.len());
        self.write_into(text, layout, &mut out);
        out
    }

    fn write_into(&self, text: &str, layout: Layout, out: &mut String) {
        let gap = if layout == Layout::Spacious { "\n\t " } else { "" };
        let (brackets, mut children): (_, Vec<(Option<&Member>, &Self)>) = match &self.parts {
            Parts::Scalar => return write_scalar(self.source(text), layout, out),
            Parts::List(items) => (['[', ']'], items.iter().map(|item| (None, item)).collect()),
            Parts::Object(members) => {
                (['{', '}'], members.iter().map(|one| (Some(one), &one.value)).collect())
            }
        };
        match (layout, &self.parts) {
            (Layout::Canonical, _) => children.sort_by_key(|(member, _)| member.map(|member| &member.key)),
            (Layout::ReversedKeys, Parts::Object(_)) => children.reverse(),
            _ => {}
        }
        out.push(brackets[0]);
        for (index, (member, value)) in children.into_iter().enumerate() {
            out.extend([if index > 0 { "," } else { "" }, gap]);
            if let Some(member) = member {
                write_scalar(&text[member.key_span.clone()], layout, out);
                out.push_str(if gap.is_empty() { ":" } else { " :  " });
            }
            value.write_into(text, layout, out);
        }
        out.push_str(gap);
        out.push(brackets[1]);
    }
}

fn write_scalar(source: &str, layout: Layout, out: &mut String) {
    match layout {
        Layout::Canonical | Layout::Unescaped if source.contains('\\') => {
            out.push_str(&quote(&unquote(source)))
        }
        Layout::Escaped => {
            for unit in source.encode_utf16() {
                match u8::try_from(unit) {
                    Ok(byte) if byte.is_ascii() => out.push(byte.into()),
                    _ => _ = write!(out, "\\u{unit:04x}"),
                }
            }
        }
        _ => out.push_str(source),
    }
}

fn unquote(source: &str) -> String {
    serde_json::from_str(source).unwrap_or_default()
}

/// The text without the whitespace between its tokens.
pub(crate) fn minify(text: &str) -> String {
    let mut nesting = Nesting::default();
    let mut kept = String::with_capacity(text.len());
    for character in text.chars() {
        nesting.feed(u8::try_from(character).unwrap_or(b'?'));
        if nesting.in_string || !character.is_ascii_whitespace() {
            kept.push(character);
        }
    }
    kept
}

struct Scanner<'a> {
    text: &'a str,
    at: usize,
}

impl Scanner<'_> {
    fn skip(&mut self, mut skipped: impl FnMut(u8) -> bool) {
        self.at += self.text.as_bytes()[self.at..].iter().take_while(|&&byte| skipped(byte)).count();
    }

    /// The first byte of the next token. The text is valid, so commas and colons can be skipped.
    fn peek(&mut self) -> Option<u8> {
        self.skip(|byte| byte.is_ascii_whitespace() || matches!(byte, b',' | b':'));
        self.text.as_bytes().get(self.at).copied()
    }

    fn children(&mut self) -> Vec<Node> {
        self.at += 1;
        let mut nodes = Vec::new();
        while !matches!(self.peek(), Some(b']' | b'}') | None) {
            nodes.push(self.node());
        }
        self.at += 1;
        nodes
    }

    fn node(&mut self) -> Node {
        let first = self.peek();
        let start = self.at;
        let parts = match first {
            Some(b'[') => Parts::List(self.children()),
            Some(b'{') => {
                let mut nodes = self.children().into_iter();
                let pairs = std::iter::from_fn(|| nodes.next().zip(nodes.next()));
                let member = |(key, value): (Node, Node)| Member {
                    key: unquote(key.source(self.text)),
                    key_span: key.span,
                    value,
                };
                Parts::Object(pairs.map(member).collect())
            }
            Some(b'"') => {
                let mut nesting = Nesting::default();
                self.skip(|byte| {
                    nesting.feed(byte);
                    nesting.in_string
                });
                self.at += 1;
                Parts::Scalar
            }
            _ => {
                self.skip(|byte| !byte.is_ascii_whitespace() && !matches!(byte, b',' | b']' | b'}'));
                Parts::Scalar
            }
        };
        Node { span: start..self.at, parts }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn canonical_json_sorts_keys_and_keeps_numbers_as_written() {
        let text = r#" {"b": [1e-07, 0.0, "\u00e9\n"], "a": {"z": null, "y": "a \" ]"}} "#;
        let canonical = r#"{"a":{"y":"a \" ]","z":null},"b":[1e-07,0.0,"é\n"]}"#;
        assert_eq!(Node::of(text).write(text, Layout::Canonical), canonical);
    }

    #[test]
    fn a_rewritten_text_keeps_what_did_not_change() {
        let text = r#" { "a": 1.10, "b": [ 1e2, 2 ], "c": {} }"#;
        let old = serde_json::from_str(text).unwrap();
        for expected in [
            r#" { "b": [ 1e2, 2,3 ], "c": {"d":null} }"#,
            r#" { "a": 1.10, "b": [ ],"e":"" }"#,
            r#" { "a": 1.10, "b": "x", "c": {} }"#,
        ] {
            assert_eq!(
                Node::of(text).rewritten(text, &old, &serde_json::from_str(expected).unwrap()),
                expected
            );
        }
    }

    #[test]
    fn minify_leaves_strings_alone() {
        assert_eq!(minify("{ \"a b\" :\r\n [\"\\\\\", \" é \"] }"), r#"{"a b":["\\"," é "]}"#);
    }
}
