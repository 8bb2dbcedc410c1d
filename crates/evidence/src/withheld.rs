//! The secrets among a program's arguments. They live in memory or the environment, never in evidence.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fmt;
use std::os::unix::ffi::{OsStrExt, OsStringExt};

use scathe_text::secrets::{self, MASK, Secret};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Reader, Text};

const PREFIX: &str = "SCATHE_ARG_";

/// A place in the arguments where `***` stands for a secret.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WithheldArgument {
    /// The index of the argument.
    pub argument: usize,
    /// The byte of it at which `***` begins.
    pub offset: usize,
    /// The environment variable that gives the secret to a later run.
    pub variable: String,
}

/// The secrets of all programs of one plan, by their variables.
#[derive(Clone, Default)]
pub struct SecretValues(BTreeMap<String, Text>);

impl fmt::Debug for SecretValues {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.debug_list().entries(self.0.keys()).finish()
    }
}

impl SecretValues {
    /// Returns the secret for which a variable stands.
    pub fn get(&self, variable: &str) -> Option<&Text> {
        self.0.get(variable)
    }

    /// Returns every secret.
    pub fn values(&self) -> impl Iterator<Item = &Text> {
        self.0.values()
    }

    /// Adds those that the environment has, unless they are known.
    pub(crate) fn fill_from_environment(&mut self, variables: Vec<String>) {
        for variable in variables {
            if let Some(value) = std::env::var_os(&variable) {
                self.0.entry(variable).or_insert(Text(value));
            }
        }
    }

    /// Returns the secret's variable. A second secret of the same name gets a number.
    fn add(&mut self, name: &str, value: Text) -> String {
        let parts: Vec<_> = name.split(|letter: char| !letter.is_ascii_alphanumeric()).collect();
        let plain = format!("{PREFIX}{}", parts.join("_").trim_matches('_').to_ascii_uppercase());
        let mut variable = plain.clone();
        let mut number = 1;
        while self.0.get(&variable).is_some_and(|taken| *taken != value) {
            number += 1;
            variable = format!("{plain}_{number}");
        }
        self.0.insert(variable.clone(), value);
        variable
    }
}

impl Reader {
    /// Moves the secrets out of the arguments and into `values`.
    pub fn withhold_secrets(&mut self, values: &mut SecretValues) {
        let found = self.find_secrets();
        for secret in &found {
            let earlier =
                found.iter().take_while(|other| *other != secret).filter(|other| other.word == secret.word);
            let offset =
                earlier.fold(secret.range.start, |offset, other| offset + MASK.len() - other.range.len());
            let variable = values.add(&secret.name, OsStr::from_bytes(self.bytes_of(secret)).into());
            self.withheld.push(WithheldArgument { argument: secret.word, offset, variable });
        }
        self.arguments = mask(&self.arguments, &found);
    }

    /// Returns `arguments`, which are the plan's with real paths, without the secrets that an old plan holds.
    pub fn masked(&self, arguments: &[Text]) -> Vec<Text> {
        let mut found = self.find_secrets();
        // A real path may be shorter than the one that was typed.
        found
            .retain(|secret| arguments.get(secret.word).is_some_and(|word| secret.range.end <= word.0.len()));
        mask(arguments, &found)
    }

    /// Returns the secrets that stand in the arguments, as they may in a plan from before version 3.
    pub fn exposed_secrets(&self) -> Vec<Text> {
        self.find_secrets().iter().map(|secret| OsStr::from_bytes(self.bytes_of(secret)).into()).collect()
    }

    fn bytes_of(&self, secret: &Secret) -> &[u8] {
        &self.arguments[secret.word].as_bytes()[secret.range.clone()]
    }

    fn find_secrets(&self) -> Vec<Secret> {
        let words: Vec<_> = self.arguments.iter().map(Text::as_bytes).collect();
        let mut found = secrets::find(&words);
        found.retain(|secret| self.bytes_of(secret) != MASK.as_bytes() && !self.names_a_file(secret));
        found
    }

    /// As in `--credentials key.json`. A plain word may be a password that some file has for a name by chance.
    fn names_a_file(&self, secret: &Secret) -> bool {
        let value = self.bytes_of(secret);
        self.files.iter().any(|file| {
            let is_path = file.argument == Some(secret.word) || value.iter().any(|byte| b"./".contains(byte));
            is_path && file.path.as_bytes() == value
        })
    }
}

fn mask(arguments: &[Text], found: &[Secret]) -> Vec<Text> {
    let words: Vec<_> = arguments.iter().map(Text::as_bytes).collect();
    secrets::mask(&words, found).into_iter().map(|word| Text(OsString::from_vec(word))).collect()
}

/// Returns every program that a job's part of the plan holds.
pub(crate) fn readers_in(spec: &Value) -> Vec<Reader> {
    match spec {
        Value::Object(fields) if fields.contains_key("arguments") => {
            Reader::deserialize(spec).into_iter().collect()
        }
        Value::Object(fields) => fields.values().flat_map(readers_in).collect(),
        Value::Array(items) => items.iter().flat_map(readers_in).collect(),
        _ => Vec::new(),
    }
}

/// Returns the variables that the programs need, once each. A stranger's plan cannot ask for just any.
pub(crate) fn variables_of(readers: Vec<Reader>) -> Vec<String> {
    let withheld = readers.into_iter().flat_map(|reader| reader.withheld);
    let mut variables: Vec<_> = withheld.map(|place| place.variable).collect();
    variables.retain(|variable| {
        variable.starts_with(PREFIX)
            && variable.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
    });
    variables.sort();
    variables.dedup();
    variables
}
