//! Credentials and the secrets of programs: masked where a command is shown, and asked for where evidence lacks them.

use std::collections::BTreeMap;
use std::env;
use std::path::Path;

use scathe_check::http::{Flow, Secrets, Withheld, has_unescaped_login};
use scathe_evidence::Folder;
use scathe_evidence::check::{Spec, Validator};
use scathe_text::secrets::{self, MASK, mask_line};
use scathe_text::{Flag, message};
use serde::Serialize;

use super::reply::Refusal;
use super::rules;

/// Whether a flag's value may hold a credential: those of `check` may, and those that take a command.
pub fn may_be_in(flag: &str) -> bool {
    ["--header", "--form", "--url"].contains(&flag) || rules::TAKE_A_COMMAND.contains(&flag)
}

/// A variable that a command needs, and that the window's own environment lacks.
#[derive(Serialize)]
pub struct Need {
    pub variable: String,
    label: String,
    help: &'static str,
    /// Otherwise it is a path.
    pub is_secret: bool,
}

/// A command's words as they may be shown. It need not be a whole command yet.
pub fn mask(words: &[String]) -> Vec<String> {
    let (own, program) = words.split_at(words.iter().position(|word| word == "--").unwrap_or(words.len()));
    let own = flags_and_values(own).zip(own).map(|((flag, value), word)| match mask_value(flag, value) {
        Some(masked) => format!("{}{masked}", word.strip_suffix(value).unwrap_or_default()),
        None => word.clone(),
    });
    let program = secrets::mask(program, &secrets::find(program));
    own.chain(program.iter().map(|word| String::from_utf8_lossy(word).into_owned())).collect()
}

/// Each value of a command that holds a credential, with what is shown of it.
pub fn masked_values<'a>(words: &'a [String], program: &'a str) -> BTreeMap<&'a str, String> {
    let values = flags_and_values(words).filter_map(|(flag, value)| Some((value, mask_value(flag, value)?)));
    values.chain(mask_line(program).map(|masked| (program, masked))).collect()
}

/// Refuses what may be a secret in place of a name. The command would show and store it, as it does any name.
pub fn refuse_nameless(words: &[String]) -> Result<(), Refusal> {
    let own = words.split(|word| word == "--").next().unwrap_or_default();
    for (flag, value) in flags_and_values(own) {
        let (field, example) = match flag {
            "--header" | "-H" if lacks_header_name(value) => (Flag::Header, "Authorization: Bearer TOKEN"),
            "--form" if lacks_field_name(value) => (Flag::Form, "csrf=TOKEN"),
            _ => continue,
        };
        return Err(Refusal::invalid(message! { (field) " needs a name and a value, as in " [(example)] }));
    }
    Ok(())
}

/// Gives for each word the flag that it may be the value of, and that value. A word can hold both.
fn flags_and_values(words: &[String]) -> impl Iterator<Item = (&str, &str)> {
    let before = [""].into_iter().chain(words.iter().map(String::as_str));
    before.zip(words).map(|(before, word)| match (word.split_once('='), word.strip_prefix("-H")) {
        _ if may_be_in(before) => (before, word.as_str()),
        (_, Some(value)) if !value.is_empty() => ("-H", value),
        (Some((flag, value)), _) if may_be_in(flag) => (flag, value),
        _ => (before, word.as_str()),
    })
}

/// A word alone could be a token, and so could what stands before a colon. It counts as a name only if no token looks
/// like it, or if it has its variable.
fn lacks_header_name(typed: &str) -> bool {
    let (name, value) = typed.split_once(':').map_or((typed, None), |(name, value)| (name, Some(value)));
    let name = name.trim().to_ascii_lowercase();
    let is_name = if value.is_some() {
        name.split(['-', '_', '.']).all(is_plain_word) || (name.starts_with("x-") && !name.contains(' '))
    } else {
        let is_words = name.chars().all(|letter| letter.is_ascii_lowercase() || letter == '-');
        ["authorization", "cookie"].contains(&name.as_str()) || (name.starts_with("x-") && is_words)
    };
    !is_name && env::var_os(Withheld::Header(name).variable()).is_none()
}

/// A word of a header's name may end in a number, as in `sha256`, and a short one may have it anywhere, as in `2fa`.
fn is_plain_word(word: &str) -> bool {
    if word.len() <= 3 {
        return word.chars().all(|letter| letter.is_ascii_alphanumeric());
    }
    let stem = word.trim_end_matches(|letter: char| letter.is_ascii_digit());
    word.len() - stem.len() <= 3 && stem.chars().all(|letter| letter.is_ascii_alphabetic())
}

fn lacks_field_name(typed: &str) -> bool {
    match typed.split_once('=') {
        Some((name, "")) => may_be_base64(name),
        Some((_, value)) => value == "=",
        None => env::var_os(Withheld::FormField(typed.into()).variable()).is_none(),
    }
}

/// Base64 ends in `=`, and would pass for a name with no value. A name is short, and has few capitals among its letters.
fn may_be_base64(name: &str) -> bool {
    const LONGEST_NAME: usize = 15;
    let is_words = name.split(['-', '_', '.', '[', ']']).all(is_plain_word);
    let is_mixed = name.matches(char::is_uppercase).count() > 2 && name.contains(char::is_lowercase);
    name.len() > LONGEST_NAME || !is_words || is_mixed
}

/// Masks the part of a value that evidence would not store. Returns `None` if there is no such part.
fn mask_value(flag: &str, value: &str) -> Option<String> {
    let mut secrets = Secrets::default();
    match flag {
        "--header" | "-H" if lacks_header_name(value) => Some(MASK.into()),
        "--header" | "-H" => {
            let (name, _) = value.split_once(':')?;
            secrets.header(value).value.is_none().then(|| format!("{name}: {MASK}"))
        }
        "--form" if lacks_field_name(value) => Some(MASK.into()),
        "--form" => value.split_once('=').map(|(name, _)| format!("{name}={MASK}")),
        "--url" if has_unescaped_login(value) => Some(MASK.into()),
        "--url" => {
            let (mut url, has_query, login) = secrets.url(value);
            if login.is_some() {
                url.insert_str(url.find("://").map_or(0, |at| at + "://".len()), &format!("{MASK}@"));
            }
            if has_query {
                url += &format!("?{MASK}");
            }
            let has_fragment = value.contains('#');
            if has_fragment {
                url += &format!("#{MASK}");
            }
            (has_query || has_fragment || login.is_some()).then_some(url)
        }
        // A URL with a login may be pasted into any field.
        _ if rules::TAKE_A_COMMAND.contains(&flag) || value.contains("://") => mask_line(value),
        _ => None,
    }
}

/// Returns the variables that it takes to run a folder's cases again. A flow in `given` may ask for more.
pub fn needs_of_evidence(folder: &Folder, given: &BTreeMap<String, String>) -> Vec<Need> {
    let Ok(Spec { validator: Validator::Endpoint(endpoint), flow, .. }) = folder.spec() else {
        return needs_of_programs(folder);
    };
    if flow.is_none() {
        return needs(Withheld::of(&endpoint));
    }
    let variable = Withheld::Flow.variable();
    let path = given.get(&variable).cloned().or_else(|| env::var(&variable).ok());
    let mut all = needs([Withheld::Flow]);
    all.extend(path.iter().flat_map(|path| needs_of_flow(path.as_ref())));
    all
}

fn needs_of_programs(folder: &Folder) -> Vec<Need> {
    secret_needs(folder.secret_variables(), "What the program's arguments had in place of ***")
}

pub fn needs_of_flow(path: &Path) -> Vec<Need> {
    // Opening a pipe would wait for ever. What is wrong with the file, the command says.
    let variables =
        if path.is_file() { Flow::variables(path).unwrap_or_default() } else { Default::default() };
    secret_needs(variables, "The flow takes this from the environment")
}

fn secret_needs(variables: impl IntoIterator<Item = String>, help: &'static str) -> Vec<Need> {
    let need = |variable: String| Need { label: variable.clone(), variable, help, is_secret: true };
    variables.into_iter().map(need).filter(Need::is_unset).collect()
}

/// Returns the variables of the headers that are given by their name alone.
pub fn needs_of_headers<'a>(headers: impl Iterator<Item = &'a str>) -> Vec<Need> {
    needs(headers.filter(|typed| !typed.contains(':')).map(|name| Withheld::Header(name.trim().into())))
}

fn needs(withheld: impl IntoIterator<Item = Withheld>) -> Vec<Need> {
    let need = |withheld: Withheld| {
        let (label, help) = match &withheld {
            Withheld::Header(name) => (format!("Header {name}"), "Its whole value, without the name"),
            Withheld::FormField(name) => (format!("Form field {name}"), "Its value"),
            Withheld::Query => ("Query of the URL".into(), "What follows the `?`"),
            Withheld::Flow => ("Flow".into(), "The flow file that the check was made with"),
        };
        Need { variable: withheld.variable(), label, help, is_secret: withheld != Withheld::Flow }
    };
    withheld.into_iter().map(need).filter(Need::is_unset).collect()
}

impl Need {
    fn is_unset(&self) -> bool {
        env::var_os(&self.variable).is_none()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_credential_is_masked_and_nothing_else() {
        for (typed, shown) in [
            (
                "check m --header 'X-Key: abc' -H 'Accept: a/b'",
                "check m --header 'X-Key: ***' -H 'Accept: a/b'",
            ),
            ("check --header=Cookie:abc -HCookie:abc", "check '--header=Cookie: ***' '-HCookie: ***'"),
            ("check --header 'X-Key abc' --header X-Key", "check --header *** --header X-Key"),
            ("check --header sk-abc --header=-abc -H YWJj==", "check --header *** --header=*** -H ***"),
            ("check -H 'Basic key:pw' -H sk_51Habc: -H 123456:abc", "check -H *** -H *** -H ***"),
            ("check -H Content-MD5:abc -H X-2faCode:1", "check -H 'Content-MD5: ***' -H 'X-2faCode: ***'"),
            ("check --url http://me:a/b@host/ --url http://me:a?b@host", "check --url *** --url ***"),
            ("check --form csrf=abc --form abc --form YQ==", "check --form csrf=*** --form *** --form ***"),
            ("check --form PDRMQYnrLx7V1H4= --form xQbRmTzkLpa=", "check --form *** --form ***"),
            ("check --form csrfToken= --form line2[a]=", "check --form csrfToken=*** --form line2[a]=***"),
            ("check --url 'http://host/a#access_token=abc'", "check --url 'http://host/a#***'"),
            ("durability d --serve 'db --password abc'", "durability d --serve 'db --password ***'"),
            ("check --url http://me:abc@host/a@b?key=abc", "check --url http://***@host/a@b?***"),
            ("check --url http://host/up --format a=b", "check --url http://host/up --format a=b"),
            (
                "audit f --decoder '7z x -pabc' -- mysql -pabc",
                "audit f --decoder '7z x -p***' -- mysql -p***",
            ),
            ("audit f -- grep -H a:b", "audit f -- grep -H a:b"),
        ] {
            assert_eq!(mask(&shlex::split(typed).unwrap()), shlex::split(shown).unwrap());
        }
    }
}
