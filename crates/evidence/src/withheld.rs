//! The secrets among a program's arguments. They live in memory or the environment, never in evidence.

use std::collections::BTreeMap;
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::text::Text;

/// What the name of every variable for an argument begins with.
pub(crate) const PREFIX: &str = "SCATHE_ARG_";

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

    /// Returns every secret, with its variable.
    pub fn by_variable(&self) -> impl Iterator<Item = (&String, &Text)> {
        self.0.iter()
    }

    /// Takes the secrets that are not yet known from these variables of the environment.
    pub(crate) fn fill_from_environment(&mut self, variables: Vec<String>) {
        for variable in variables {
            if let Some(value) = std::env::var_os(&variable) {
                self.0.entry(variable).or_insert(Text(value));
            }
        }
    }

    /// Keeps a secret, and returns its variable. A second secret of the same name gets a number.
    pub(crate) fn add(&mut self, name: &str, value: Text) -> String {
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
