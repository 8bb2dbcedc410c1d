//! Tells which parts of a file in a home, or in a file of secrets, could be keys or passwords.
//!
//! Masking every word would hide a program's ordinary messages, since its settings use the same words.

use scathe_text::secrets;

/// A larger file is a cache or a database, and no key.
pub const LARGEST_KEY_FILE: usize = 64 << 10;
const LARGEST_BINARY_KEY: usize = 4 << 10;

/// Anything shorter would be found in data by chance.
pub const SHORTEST: usize = 6;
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
        found.extend(whole.split(|&byte| byte == b'\n').flat_map(|line| in_line(line.trim_ascii())));
    }
    found.retain(|secret| secret.len() >= SHORTEST);
    found.dedup();
    found
}

fn in_line(line: &[u8]) -> Vec<&[u8]> {
    let mut found: Vec<_> = secrets::find(&[line]).into_iter().map(|secret| &line[secret.range]).collect();
    let mut rest = line;
    let mut name: &[u8] = b"";
    while let Some(start) = rest.iter().position(|byte| !is_separator(byte)) {
        let value = &rest[start..];
        let word;
        (word, rest) = value.split_at(value.iter().position(is_separator).unwrap_or(value.len()));
        if secrets::announces(name, word) {
            // A password may hold any separator, so it ends with its quotes, or else with the line.
            let before = line[..line.len() - value.len()].last();
            let end = value.iter().position(|byte| b"\"'".contains(byte) && Some(byte) == before);
            found.extend([word, &value[..end.unwrap_or(value.len())]]);
        } else if looks_random(word) {
            found.push(word);
        }
        name = word;
    }

    // As in `.pgpass`: host, port, database, user and password.
    let fields: Vec<_> = line.splitn(5, |&byte| byte == b':').collect();
    if let [host, port, _, _, password] = fields[..]
        && !host.contains(&b' ')
        && (port == b"*" || port.iter().all(u8::is_ascii_digit))
    {
        found.push(password);
    }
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

    #[test]
    fn a_password_among_other_lines_is_found_whole() {
        for (line, password) in [
            ("password = correct horse battery", "correct horse battery"),
            ("  \"password\": \"a b;c d\", \"user\": \"al\"", "a b;c d"),
            ("machine a login al password marigold account b", "marigold"),
            ("db:5432:shop:al:tiger lily", "tiger lily"),
            ("https://al:bluebell@a.example", "bluebell"),
        ] {
            let file = format!("first\r\n{line}\r\n");
            assert!(in_file(file.as_bytes()).contains(&password.as_bytes()), "{line}");
        }
    }
}
