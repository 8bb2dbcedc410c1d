//! The three layouts of a JSON document.

use crate::formats::{Request, Setting};

pub(super) const FORMATTING: Setting = Setting::choice(
    "formatting",
    &["record-per-line", "indented", "minified"],
    "record-per-line if left out; minified ends without a line break",
)
.optional();

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Style {
    PerLine,
    Indented,
    Minified,
}

impl Style {
    pub(super) fn of(request: &Request) -> Self {
        match request.settings.word(&FORMATTING) {
            "indented" => Self::Indented,
            "minified" => Self::Minified,
            _ => Self::PerLine,
        }
    }

    /// Lays out a piece of JSON that begins inside `depth` brackets, and outside any string. It is given as
    /// `PerLine` shows it.
    pub(super) fn lay_out(self, piece: &str, mut depth: usize) -> String {
        if self == Self::PerLine {
            return piece.to_owned();
        }
        let line = |depth: usize| {
            if self == Self::Indented { format!("\n{}", "  ".repeat(depth)) } else { String::new() }
        };
        let mut text = String::new();
        let mut letters = piece.chars();
        while let Some(letter) = letters.next() {
            match letter {
                ' ' | '\n' => {}
                '"' => copy_string(&mut letters, &mut text),
                ':' if self == Self::Indented => text += ": ",
                '{' | '[' | ',' => {
                    depth += usize::from(letter != ',');
                    text = text + letter.encode_utf8(&mut [0]) + &line(depth);
                }
                '}' | ']' => {
                    depth = depth.saturating_sub(1);
                    text = text + &line(depth) + letter.encode_utf8(&mut [0]);
                }
                _ => text.push(letter),
            }
        }
        text
    }

    /// The last piece of a document, with its line break.
    pub(super) fn ending(self, piece: &str, depth: usize) -> String {
        self.lay_out(piece, depth) + if self == Self::Minified { "" } else { "\n" }
    }
}

/// A piece of JSON with its keys turned from `camelCase` to `snake_case`. It begins outside any string.
pub(super) fn with_snake_keys(piece: &str) -> String {
    let mut text = String::new();
    let mut letters = piece.chars();
    while let Some(letter) = letters.next() {
        if letter != '"' {
            text.push(letter);
            continue;
        }
        let start = text.len();
        copy_string(&mut letters, &mut text);
        if letters.as_str().starts_with(':') {
            for letter in text.split_off(start).chars() {
                text.extend(letter.is_ascii_uppercase().then_some('_'));
                text.push(letter.to_ascii_lowercase());
            }
        }
    }
    text
}

/// From after the opening quote to the closing one.
fn copy_string(letters: &mut std::str::Chars, text: &mut String) {
    text.push('"');
    while let Some(letter) = letters.next() {
        text.push(letter);
        match letter {
            '\\' => text.extend(letters.next()),
            '"' => return,
            _ => {}
        }
    }
}

/// A note between double quotes, as JSON, YAML and TOML all write it. A label has no control characters, so only
/// two letters need an escape.
pub(super) fn quoted(note: &str) -> String {
    format!("\"{}\"", note.replace('\\', "\\\\").replace('"', "\\\""))
}
