//! Whose fault a silent error is.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::{IntoStaticStr, VariantArray};

/// Whose fault a silent error is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[derive(IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Blame {
    /// The damage showed, and the reader went on.
    Reader,
    /// Nothing in the file could have shown it.
    Format,
}

impl Blame {
    /// Returns the name that JSON uses.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// Why a silent error happened.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Cause {
    /// Whose fault that is, if that is known too.
    pub blame: Option<Blame>,
    /// A few words, such as `checksum ignored`.
    pub name: String,
    /// What to do about it, in a sentence.
    pub remedy: String,
}

/// The silent errors, by whose fault they are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Blamed {
    /// The damage showed, and the reader went on.
    pub reader: u64,
    /// Nothing in the file could have shown it.
    pub format: u64,
    /// Neither is known.
    pub unknown: u64,
}

impl Blamed {
    /// Counts a silent error.
    pub fn add(&mut self, blame: Option<Blame>) {
        *match blame {
            Some(Blame::Reader) => &mut self.reader,
            Some(Blame::Format) => &mut self.format,
            None => &mut self.unknown,
        } += 1;
    }
}
