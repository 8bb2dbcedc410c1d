//! Derived cases that concern the whole text: broken framing, and other ways to write the same value.

use super::{Edit, Subject};
use crate::json::{Layout, Node, Parts, minify};

/// Faults that no JSON parser should let through, or None where the response allows no such fault.
pub(super) fn faults(subject: &Subject) -> [(&'static str, Option<Vec<Edit>>); 2] {
    let text = subject.text;
    let span = &subject.outline.span;
    // A truncated number may still be valid JSON. Any other truncated value is not.
    let keep = text.floor_char_boundary(span.start + span.len() * 2 / 3);
    let cut = (!subject.value.is_number()).then(|| vec![Edit::new(&(keep..text.len()), "")]);
    let fence = vec![Edit::new(&(0..0), "```json\n"), Edit::new(&(text.len()..text.len()), "\n```")];
    [("cut_off", cut), ("markdown_fence", Some(fence))]
}

/// Controls that keep the parsed value. They are no-ops when they keep the tokens of the text as well.
pub(super) fn controls(subject: &Subject) -> [(&'static str, Option<Vec<Edit>>); 3] {
    let text = subject.text;
    let outline = &subject.outline;
    let whole = |written: String| vec![Edit::new(&(0..text.len()), written)];
    let compact = minify(text);
    let rewritten =
        |layout| Some(outline.write(text, layout)).filter(|written| *written != compact).map(whole);
    let spacious = format!(" \n{}\r\n", outline.write(text, Layout::Spacious));
    [
        ("json_whitespace", (spacious != text).then(|| whole(spacious))),
        ("key_order", rewritten(Layout::ReversedKeys)),
        ("unicode_escapes", rewritten(if text.is_ascii() { Layout::Unescaped } else { Layout::Escaped })),
    ]
}

/// Swaps the first item of a list with the first that differs from it.
pub(super) fn swap(list: &Node, items: &[serde_json::Value], text: &str) -> Option<Vec<Edit>> {
    let Parts::List(nodes) = &list.parts else { return None };
    let first = nodes.first()?;
    let other = nodes.get(items.iter().position(|item| *item != items[0])?)?;
    Some(vec![Edit::new(&first.span, other.source(text)), Edit::new(&other.span, first.source(text))])
}
