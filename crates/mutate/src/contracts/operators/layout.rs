//! Other ways to write the same value, and another order of its items.

use super::{Edit, Subject};
use crate::contracts::json::{Layout, Node, Parts, minify};

pub(super) const CONTROLS: [&str; 4] = ["json_whitespace", "key_order", "unicode_escapes", "text_nfd"];

/// Returns the controls that keep the parsed value. One that would keep the text's tokens as well has no edits.
pub(super) fn controls(subject: &Subject) -> [(&'static str, Option<Vec<Edit>>); 3] {
    let text = subject.text;
    let outline = &subject.outline;
    let whole = |written: String| vec![Edit::new(&(0..text.len()), written)];
    let compact = minify(text);
    let rewritten =
        |layout| Some(outline.write(text, layout)).filter(|written| *written != compact).map(whole);
    let spacious = outline.write(text, Layout::Spacious);
    // Next to a fence, whitespace is no longer JSON's.
    let spacious = if subject.form.is_bare() { format!(" \n{spacious}\r\n") } else { spacious };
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
