//! Finds the keys in the files that a program's arguments name, since it may print them.

use std::ffi::OsStr;
use std::fs::{self, Metadata};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use regex::bytes::Regex;
use scathe_evidence::Text;
use scathe_text::secrets::{self, announces};

use crate::home::secrets::{LARGEST_KEY_FILE, SHORTEST, in_file};
use crate::{Echoes, ProcessError};

const SETTINGS: &[&str] = &["toml", "conf", "cfg", "cnf", "ini", "env", "yaml", "yml", "json", "properties"];

/// A name with its value, which may be quoted, and is no list or object.
const SETTING: &str = r#"(?-u)([\w.-]+)["']?[ \t]*[:=][ \t]*(?:"([^"\n]*)"|'([^'\n]*)'|([^\s{\[][^\r\n"]*))"#;

/// Returns the echoes of all that a file of secrets holds, and of each setting with a secret's name. Relative paths
/// start from `folder`.
pub fn echoes_of_files(arguments: &[Text], folder: &Path) -> Result<Echoes, ProcessError> {
    let arguments = || arguments.iter().map(Text::as_bytes);
    let announced = secrets::files(arguments());
    let is_separator = |byte: &u8| byte.is_ascii_whitespace() || b"'\"=;|&<>()`".contains(byte);
    let words = arguments().flat_map(|argument| argument.split(is_separator).chain([argument]));

    let mut found = Vec::new();
    for word in words.chain(announced.iter().copied()) {
        let name = word.rsplit(|&byte| byte == b'/').next().unwrap_or_default();
        let parts = Vec::from_iter(name.split(|&byte| byte == b'.'));
        let is_settings =
            parts[1..].iter().any(|part| SETTINGS.iter().any(|ending| ending.as_bytes() == *part));
        // As `pw.txt` or `token` is, and not the program `passwd` or `token.py`.
        let is_named_so = matches!(parts[..], [stem] | [stem, b"txt"] if announces(stem, b""));
        let path = folder.join(OsStr::from_bytes(word));
        let is_key = announced.contains(&word) || (is_named_so && !super::is_code(&path));
        let is_small = |file: Metadata| file.is_file() && file.len() <= LARGEST_KEY_FILE as u64;
        if (is_key || is_settings)
            && path.metadata().is_ok_and(is_small)
            && let Ok(content) = fs::read(path)
        {
            let keys = if is_key { in_file(&content) } else { in_settings(&content) };
            found.extend(keys.into_iter().map(<[u8]>::to_vec));
        }
    }
    found.sort_unstable();
    found.dedup();
    Echoes::numbered(&Vec::from_iter(found.iter().map(Vec::as_slice)))
}

/// Other values may well stand in the data.
fn in_settings(content: &[u8]) -> Vec<&[u8]> {
    let setting = Regex::new(SETTING);
    let mut found = Vec::new();
    for setting in setting.iter().flat_map(|setting| setting.captures_iter(content)) {
        let (_, [name, value]) = setting.extract();
        if announces(name, value) {
            found.push(value.trim_ascii_end());
        }
        // As in a URL.
        found.extend(secrets::find(&[value]).into_iter().map(|secret| &value[secret.range]));
    }
    found.retain(|secret| secret.len() >= SHORTEST);
    found
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_value_with_a_secrets_name_is_one() {
        for settings in [
            "name=table_2024_copy\nDB_PASSWORD=tiger lily\r\n",
            "db:\n  password: tiger lily\n",
            r#"{"n":1,"db":{"password":"tiger lily"},"token":{"type":"string"},"required":["secret","username"]}"#,
        ] {
            assert_eq!(super::in_settings(settings.as_bytes()), [b"tiger lily"], "{settings}");
        }
    }
}
