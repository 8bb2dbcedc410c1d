//! `~/` in what a form holds. In a terminal the shell would spell it out.
//!
//! The page does so itself for plain paths, since it compares them with the folder's listing.

use std::env;

use scathe_evidence::Text;

use super::rules;

/// Flags whose value may start with a path.
const START_WITH_A_PATH: &[&str] = &["--python", "--node", "--pydantic", "--interpreter", "--profile"];

pub fn expand(word: &str) -> String {
    match (word.strip_prefix("~/"), env::home_dir()) {
        (Some(rest), Some(home)) => home.join(rest).to_string_lossy().into_owned(),
        _ => word.into(),
    }
}

/// Expands the values of the flags that name a file or a program.
pub fn expand_values(words: &[String]) -> Vec<String> {
    let flags = [""].into_iter().chain(words.iter().map(String::as_str));
    flags.zip(words).map(|(flag, value)| expand_value(flag, value)).collect()
}

fn expand_value(flag: &str, value: &str) -> String {
    if START_WITH_A_PATH.contains(&flag) {
        return expand(value);
    }
    if rules::TAKE_A_COMMAND.contains(&flag)
        && let Some(words) = shlex::split(value)
        && words.iter().any(|word| word.starts_with("~/"))
    {
        return Vec::from_iter(words.iter().map(|word| Text::from(&expand(word)).quoted())).join(" ");
    }
    value.into()
}
