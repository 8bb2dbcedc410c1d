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
        let mut text = String::new();
        let mut letters = piece.chars();
        while let Some(letter) = letters.next() {
            match letter {
                ' ' | '\n' => {}
                '"' => copy_string(&mut letters, &mut text),
                ':' if self == Self::Indented => text += ": ",
                '{' | '[' | ',' => {
                    depth += usize::from(letter != ',');
                    text.push(letter);
                    self.break_line(depth, &mut text);
                }
                '}' | ']' => {
                    depth = depth.saturating_sub(1);
                    self.break_line(depth, &mut text);
                    text.push(letter);
                }
                _ => text.push(letter),
            }
        }
        text
    }

    fn break_line(self, depth: usize, text: &mut String) {
        if self == Self::Indented {
            text.push('\n');
            text.extend(std::iter::repeat_n("  ", depth));
        }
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
                if letter.is_ascii_uppercase() {
                    text.push('_');
                }
                text.push(letter.to_ascii_lowercase());
            }
        }
    }
    text
}

/// Copies a string with both of its quotes. The opening one has just been taken from `letters`.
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
