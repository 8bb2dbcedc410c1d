//! Text from files and readers stays text wherever it is shown.

use std::borrow::Cow;

/// Bytes as one line that cannot steer a terminal or reorder what follows it.
pub fn line(bytes: impl AsRef<[u8]>) -> String {
    let mut shown = String::new();
    for chunk in bytes.as_ref().utf8_chunks() {
        for character in chunk.valid().chars() {
            match character {
                '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}' | '\u{FFFE}' | '\u{FFFF}' => {
                    shown.extend(character.escape_unicode());
                }
                _ if character.is_ascii_control() => {
                    shown.extend((character as u8).escape_ascii().map(char::from))
                }
                _ if character.is_control() => shown.extend(character.escape_unicode()),
                _ => shown.push(character),
            }
        }
        shown.extend(chunk.invalid().escape_ascii().map(char::from));
    }
    shown
}

/// Like [`line()`], cut to about `most` characters.
pub(crate) fn short(bytes: impl AsRef<[u8]>, most: usize) -> String {
    let bytes = bytes.as_ref();
    crate::words::clipped(&line(&bytes[..bytes.len().min(4 * most + 4)]), most)
}

/// A CSV cell that a spreadsheet will not take for a formula.
pub fn cell(text: &str) -> Cow<'_, str> {
    let formula = text.starts_with(['\t', '\r']) || text.trim_start().starts_with(['=', '+', '-', '@']);
    if formula { format!("'{text}").into() } else { text.into() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_what_a_terminal_would_obey() {
        assert_eq!(line(b"a\x1b[2J\n\xff\xc3\xa9\xe2\x80\xae"), r"a\x1b[2J\n\xffé\u{202e}");
    }

    #[test]
    fn quotes_what_a_spreadsheet_would_run() {
        assert_eq!([cell("=1+1"), cell(" @a"), cell("a=1")], ["'=1+1", "' @a", "a=1"]);
    }
}
