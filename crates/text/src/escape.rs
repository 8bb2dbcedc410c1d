//! Text from files and programs stays text wherever it is shown.

use std::ffi::OsStr;
use std::path::Path;

/// Shows bytes as one line that cannot steer a terminal or reorder what follows it.
pub fn escape(bytes: impl AsRef<[u8]>) -> String {
    let mut shown = String::new();
    for chunk in bytes.as_ref().utf8_chunks() {
        for character in chunk.valid().chars() {
            match character {
                // Line and paragraph separators, the controls of text direction, and two characters that XML forbids.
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

/// Shows a name in a message. `display` would let a line break in it pass for the next message.
pub trait Escaped {
    /// The name as [`escape`] gives it.
    fn escaped(&self) -> String;
}

impl Escaped for OsStr {
    fn escaped(&self) -> String {
        escape(self.as_encoded_bytes())
    }
}

impl Escaped for Path {
    fn escaped(&self) -> String {
        self.as_os_str().escaped()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_what_a_terminal_would_obey() {
        assert_eq!(escape(b"a\x1b[2J\n\xff\xc3\xa9\xe2\x80\xae"), r"a\x1b[2J\n\xffé\u{202e}");
    }
}
