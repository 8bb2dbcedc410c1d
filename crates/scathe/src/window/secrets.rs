//! Credentials and the secrets of programs: masked where a command is shown, and asked for where evidence lacks them.

use std::collections::BTreeMap;
use std::env;
use std::path::Path;

use scathe_check::http::{Flow, Secrets, Withheld};
use scathe_evidence::Folder;
use scathe_evidence::check::{Spec, Validator};
use scathe_text::secrets::{self, MASK, mask_line};
use serde::Serialize;

/// The flags whose values may hold a credential: those of `check`, and those that take a command.
pub const FLAGS: [&str; 7] = ["--header", "-H", "--form", "--url", "--decoder", "--against", "--read"];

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
    let previous = [""].into_iter().chain(own.iter().map(String::as_str));
    let own = previous.zip(own).map(|(previous, word)| mask_word(previous, word).unwrap_or(word.clone()));
    let program = secrets::mask(program, &secrets::find(program));
    own.chain(program.iter().map(|word| String::from_utf8_lossy(word).into_owned())).collect()
}

/// Each value of a command that holds a credential, with what is shown of it.
pub fn masked_values<'a>(words: &'a [String], program: &'a str) -> BTreeMap<&'a str, String> {
    let values =
        words.windows(2).filter_map(|pair| Some((pair[1].as_str(), mask_value(&pair[0], &pair[1])?)));
    values.chain(mask_line(program).map(|masked| (program, masked))).collect()
}

fn mask_word(previous: &str, word: &str) -> Option<String> {
    let joined = |flag: &str| {
        let rest = word.strip_prefix(flag)?;
        let value = rest.strip_prefix('=').or((flag == "-H").then_some(rest))?;
        Some(format!("{}{}", word.strip_suffix(value)?, mask_value(flag, value)?))
    };
    mask_value(previous, word).or_else(|| FLAGS.into_iter().find_map(joined))
}

/// Masks the part of a value that evidence would not store. Returns `None` if there is no such part.
fn mask_value(flag: &str, value: &str) -> Option<String> {
    let mut secrets = Secrets::default();
    match flag {
        "--header" | "-H" => match value.split_once(':') {
            Some((name, _)) => secrets.header(value).value.is_none().then(|| format!("{name}: {MASK}")),
            // As in `Authorization Bearer abc`, where the colon was forgotten.
            None => value.trim().split_once([' ', '=']).map(|(name, _)| format!("{name} {MASK}")),
        },
        "--form" => value.split_once('=').map(|(name, _)| format!("{name}={MASK}")),
        "--url" => {
            let (mut url, has_query, login) = secrets.url(value);
            if login.is_some() {
                url.insert_str(url.find("://").map_or(0, |at| at + "://".len()), &format!("{MASK}@"));
            }
            if has_query {
                url += &format!("?{MASK}");
            }
            (has_query || login.is_some()).then_some(url)
        }
        "--decoder" | "--against" | "--read" => mask_line(value),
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

pub fn needs(withheld: impl IntoIterator<Item = Withheld>) -> Vec<Need> {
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
            ("check --header 'X-Key abc' --header X-Key", "check --header 'X-Key ***' --header X-Key"),
            ("check --form csrf=abc --form csrf", "check --form csrf=*** --form csrf"),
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
