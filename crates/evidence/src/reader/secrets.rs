//! Finds the secrets among a program's arguments, and takes them out.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};

use scathe_text::secrets::{self, MASK, Secret};
use serde::Deserialize;
use serde_json::Value;

use super::Reader;
use crate::text::Text;
use crate::withheld::{PREFIX, SecretValues, WithheldArgument};

impl Reader {
    /// Moves the secrets out of the arguments and into `values`.
    pub fn withhold_secrets(&mut self, values: &mut SecretValues) {
        let found = self.find_secrets();
        for secret in &found {
            // The masks of earlier secrets in the same argument move this one.
            let mut offset = secret.range.start;
            for earlier in found.iter().take_while(|other| *other != secret) {
                if earlier.word == secret.word {
                    offset = offset + MASK.len() - earlier.range.len();
                }
            }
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

    /// Whether a secret is only the path of a file, as in `--credentials key.json`. A plain word does not count,
    /// since it may be a password that some file has for a name by chance.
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

/// Returns the variables that the programs need, once each. Only those with scathe's prefix count, so that a
/// stranger's plan cannot read the rest of the environment.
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
