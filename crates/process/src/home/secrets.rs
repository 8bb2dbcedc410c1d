//! Tells which parts of a file in a home could be keys or passwords.
//!
//! Masking every word would hide a program's ordinary messages, since its settings use the same words.

use scathe_text::secrets;

/// A larger file is a cache or a database, and no key.
const LARGEST_KEY_FILE: usize = 64 << 10;
const LARGEST_BINARY_KEY: usize = 4 << 10;

/// Anything shorter would be found in data by chance.
const SHORTEST: usize = 6;
const SHORTEST_RANDOM_WORD: usize = 12;

/// Returns a file that is one line or a small binary, each value with a secret's name, and each word that looks random.
pub fn in_file(content: &[u8]) -> Vec<&[u8]> {
    let whole = content.trim_ascii();
    if content.len() > LARGEST_KEY_FILE {
        return Vec::new();
    }
    let mut found = Vec::new();
    let is_text = std::str::from_utf8(whole).is_ok() && !whole.contains(&0);
    if whole.len() <= LARGEST_BINARY_KEY && !(is_text && whole.contains(&b'\n')) {
        found.push(whole);
    }
    if is_text {
        for line in whole.split(|&byte| byte == b'\n') {
            let words: Vec<_> = line.split(is_separator).filter(|word| !word.is_empty()).collect();
            for (index, word) in words.iter().enumerate() {
                if looks_random(word) || (index > 0 && secrets::announces(words[index - 1], word)) {
                    found.push(word);
                }
            }
        }
    }
    found.retain(|secret| secret.len() >= SHORTEST);
    found
}

fn is_separator(byte: &u8) -> bool {
    byte.is_ascii_whitespace() || b"=:,;\"'#()<>[]{}@".contains(byte)
}

fn looks_random(word: &[u8]) -> bool {
    word.len() >= SHORTEST_RANDOM_WORD
        && word.iter().any(u8::is_ascii_digit)
        && word.iter().any(u8::is_ascii_alphabetic)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_are_found_and_settings_are_not() {
        assert_eq!(in_file(b"correct horse battery\n"), [b"correct horse battery"]);
        assert_eq!(in_file(b"compression = default\npassword = swordfish\n"), [b"swordfish"]);
        assert_eq!(in_file(b"BEGIN KEY\nhqlhbGdvcml0aG2mc2hh\nEND KEY\n"), [b"hqlhbGdvcml0aG2mc2hh"]);
        assert_eq!(in_file(b"\0\xff\n\x80key"), [b"\0\xff\n\x80key"]);
        assert!(in_file(b"yes\n").is_empty());
    }
}
