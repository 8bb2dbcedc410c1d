//! A damage's parameter: its name, bounds and default, declared once.

use std::fmt;

/// The bound of offsets and lengths that only the file limits.
pub(crate) const ANY: u64 = 1 << 48;

/// One parameter of a damage.
#[derive(Debug)]
pub struct Parameter {
    /// The key in `name:key=value`.
    pub name: &'static str,
    /// What it means.
    pub help: &'static str,
    /// What it may be. The file can narrow this further.
    pub values: Values,
    /// What it is when left out.
    pub fallback: Fallback,
}

/// What a parameter may be.
#[derive(Clone, Copy, Debug)]
pub enum Values {
    /// A whole number between the two bounds, both included.
    Between(u64, u64),
    /// One of these words. Its value is the word's index.
    Words(&'static [&'static str]),
}

/// What a parameter is when it is left out.
#[derive(Clone, Copy, Debug)]
pub enum Fallback {
    /// This value, or less where the file is too small for it.
    Default(u64),
    /// Drawn from the seed.
    Drawn,
    /// The damage does without it.
    Unset,
}

impl Parameter {
    pub(crate) const fn number(name: &'static str, help: &'static str, min: u64, max: u64) -> Self {
        Self { name, help, values: Values::Between(min, max), fallback: Fallback::Drawn }
    }

    pub(crate) const fn offset(name: &'static str, help: &'static str) -> Self {
        Self::number(name, help, 0, ANY)
    }

    /// A choice of words, of which the first is the default.
    pub(crate) const fn word(name: &'static str, help: &'static str, words: &'static [&'static str]) -> Self {
        Self { name, help, values: Values::Words(words), fallback: Fallback::Default(0) }
    }

    /// Sets what the parameter is when it is left out.
    pub(crate) const fn or(self, fallback: Fallback) -> Self {
        Self { fallback, ..self }
    }

    /// The smallest and the largest value.
    pub fn bounds(&self) -> (u64, u64) {
        match self.values {
            Values::Between(min, max) => (min, max),
            Values::Words(words) => (0, words.len() as u64 - 1),
        }
    }

    /// A value as it is written in a spec.
    pub fn show(&self, value: u64) -> String {
        match self.values {
            Values::Words(words) if value < words.len() as u64 => words[value as usize].to_owned(),
            _ => value.to_string(),
        }
    }

    pub(crate) fn parse(&self, text: &str) -> Option<u64> {
        let text = text.trim().to_ascii_lowercase();
        match (self.values, text.strip_prefix("0x")) {
            (Values::Words(words), _) => {
                words.iter().position(|&word| word == text).map(|index| index as u64)
            }
            (Values::Between(..), Some(hex)) => u64::from_str_radix(hex, 16).ok(),
            // Reports show the `missing` of `truncate` with a percent sign, which may be pasted back.
            (Values::Between(..), None) if self.name == "missing" => text.trim_end_matches('%').parse().ok(),
            (Values::Between(..), None) => text.parse().ok(),
        }
    }
}

impl fmt::Display for Values {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::Between(min, ANY) => write!(out, "{min}..file size"),
            Self::Between(min, max) => write!(out, "{min}..{max}"),
            Self::Words(words) => write!(out, "{}", words.join(" or ")),
        }
    }
}
