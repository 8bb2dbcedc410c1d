//! Finds the keys in the files that a program's arguments name, since it may print them.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::LazyLock;

use regex::bytes::Regex;
use scathe_evidence::Text;
use scathe_text::secrets::{self, announces};

use super::describe::path;
use crate::home::secrets::{LARGEST_KEY_FILE, SHORTEST, in_file};
use crate::{Echoes, ProcessError};

/// The extensions of the files that are searched for settings with a secret's name.
const SEARCHED_SETTINGS: &[&str] =
    &["toml", "conf", "cfg", "cnf", "ini", "env", "yaml", "yml", "json", "properties"];

/// A name with its value, which may be quoted, and is no list or object.
const SETTING: &str = r#"(?-u)([\w.-]+)["']?[ \t]*[:=][ \t]*(?:"([^"\n]*)"|'([^'\n]*)'|([^\s{\[][^\r\n"]*))"#;

static SETTING_PATTERN: LazyLock<Result<Regex, regex::Error>> = LazyLock::new(|| Regex::new(SETTING));

/// Returns the words of a command that stand for a file of secrets, by their flag or by their own name. Some may name
/// no file. Relative paths start from `folder`.
pub fn key_files<'a>(arguments: &'a [Text], folder: &Path) -> BTreeSet<&'a Path> {
    // As `pw.txt` or `token` is, and not the program `passwd` or `token.py`.
    let is_named_so = |word: &&Path| {
        matches!(name_parts(word)[..], [stem] | [stem, b"txt"] if announces(stem, b""))
            && !super::is_code(&folder.join(word))
    };
    let announced = secrets::files(arguments.iter().map(Text::as_bytes)).into_iter().map(path);
    words(arguments).filter(is_named_so).chain(announced).collect()
}

/// Returns the echoes of all that a file of secrets holds, and of each setting with a secret's name. Relative paths
/// start from `folder`.
pub fn echoes_of_files(arguments: &[Text], folder: &Path) -> Result<Echoes, ProcessError> {
    let of_keys = key_files(arguments, folder);
    let mut files = of_keys.clone();
    files.extend(words(arguments).filter(|word| holds_settings(word)));

    let mut found = Vec::new();
    for file in files {
        let path = folder.join(file);
        if path.metadata().is_ok_and(|found| found.is_file() && found.len() <= LARGEST_KEY_FILE as u64)
            && let Ok(content) = fs::read(path)
        {
            let keys = if of_keys.contains(file) { in_file(&content) } else { in_settings(&content) };
            found.extend(keys.into_iter().map(<[u8]>::to_vec));
        }
    }
    found.sort_unstable();
    found.dedup();
    Echoes::numbered(&Vec::from_iter(found.iter().map(Vec::as_slice)))
}

fn words(arguments: &[Text]) -> impl Iterator<Item = &Path> {
    let arguments = arguments.iter().map(Text::as_bytes);
    arguments.flat_map(|argument| secrets::script_words(argument).chain([argument])).map(path)
}

fn name_parts(file: &Path) -> Vec<&[u8]> {
    file.file_name().unwrap_or_default().as_bytes().split(|&byte| byte == b'.').collect()
}

/// Any part after a dot counts, as in `.env.local`.
fn holds_settings(file: &Path) -> bool {
    name_parts(file)[1..].iter().any(|part| SEARCHED_SETTINGS.iter().any(|ending| ending.as_bytes() == *part))
}

/// Other values may well stand in the data.
fn in_settings(content: &[u8]) -> Vec<&[u8]> {
    let mut found = Vec::new();
    for setting in SETTING_PATTERN.iter().flat_map(|pattern| pattern.captures_iter(content)) {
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
