//! Settings, declared once for help, validation and the docs.

use std::collections::BTreeMap;
use std::fmt;

use super::Error;

/// One setting of a format.
#[derive(Debug, Clone, Copy)]
pub struct Setting {
    /// The key in `--set key=value` and in a recipe's `properties`.
    pub name: &'static str,
    /// The values it takes.
    pub kind: Kind,
    /// Its value when left out. `None` means that the format picks one to suit the size.
    pub default: Option<Value>,
    /// One line of help.
    pub help: &'static str,
}

/// The values that a setting takes.
#[derive(Debug, Clone, Copy)]
pub enum Kind {
    /// A whole number, both bounds included.
    Number {
        /// The lowest value.
        min: u64,
        /// The highest value.
        max: u64,
    },
    /// A number of bytes, with or without a unit: `300`, `20kb`, `1.5 MB`.
    Size,
    /// One of some words, in any letter case. With no words it is [`Kind::TEXT`].
    Choice(&'static [&'static str]),
    /// `true` or `false`.
    Flag,
    /// The name of a format.
    Format,
}

impl Kind {
    /// A line of text, or a colour, date or length of time, as the setting's help says. See [`Settings::texts`].
    pub const TEXT: Self = Self::Choice(&[]);

    /// Whether it is [`Kind::TEXT`].
    pub fn is_text(self) -> bool {
        matches!(self, Self::Choice([]))
    }
}

/// A checked value.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Value {
    /// For [`Kind::Number`] and [`Kind::Size`].
    Number(u64),
    /// For [`Kind::Choice`] and [`Kind::Format`], in its declared spelling.
    Word(&'static str),
    /// For [`Kind::Flag`].
    Flag(bool),
}

/// Checked values, by setting.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Settings {
    values: BTreeMap<&'static str, Value>,
    texts: BTreeMap<&'static str, String>,
}

impl Setting {
    /// A number that the format picks unless it is given.
    pub(super) const fn number(name: &'static str, min: u64, max: u64, help: &'static str) -> Self {
        Self { name, kind: Kind::Number { min, max }, default: None, help }
    }

    /// A choice whose default is its first word.
    pub(super) const fn choice(
        name: &'static str,
        words: &'static [&'static str],
        help: &'static str,
    ) -> Self {
        Self { name, kind: Kind::Choice(words), default: Some(Value::Word(words[0])), help }
    }

    pub(super) const fn flag(name: &'static str, default: bool, help: &'static str) -> Self {
        Self { name, kind: Kind::Flag, default: Some(Value::Flag(default)), help }
    }

    /// A flag that is off unless it is given.
    pub(super) const fn switch(name: &'static str, help: &'static str) -> Self {
        Self::flag(name, false, help).optional()
    }

    pub(super) const fn text(name: &'static str, help: &'static str) -> Self {
        Self { name, kind: Kind::TEXT, default: None, help }
    }

    /// Drops the default, so that a manifest lists the setting only where it was given.
    pub(super) const fn optional(self) -> Self {
        Self { default: None, ..self }
    }

    /// Gives a number a default.
    pub(super) const fn or(self, default: u64) -> Self {
        Self { default: Some(Value::Number(default)), ..self }
    }

    /// Checks a value, and stores it.
    pub(super) fn store(&self, typed: &str, settings: &mut Settings) -> Result<(), Error> {
        if !self.kind.is_text() {
            settings.insert(self.name, self.parse(typed)?);
            return Ok(());
        }
        super::syntax::check(self.name, typed).map_err(|allowed| self.refusal(typed, allowed.into()))?;
        settings.insert_text(self.name, typed);
        Ok(())
    }

    fn parse(&self, typed: &str) -> Result<Value, Error> {
        let text = typed.trim().to_lowercase();
        let value = match self.kind {
            Kind::Number { min, max } => {
                text.parse().ok().filter(|n| (min..=max).contains(n)).map(Value::Number)
            }
            Kind::Size => parse_size(&text).map(Value::Number),
            Kind::Choice(words) => {
                let text = spelt_out(typed).unwrap_or(&text);
                words.iter().find(|word| **word == text).map(|word| Value::Word(word))
            }
            Kind::Flag => match text.as_str() {
                "true" | "yes" | "on" | "1" => Some(Value::Flag(true)),
                "false" | "no" | "off" | "0" => Some(Value::Flag(false)),
                _ => None,
            },
            Kind::Format => Some(Value::Word(super::find(typed)?.name)),
        };
        value.ok_or_else(|| self.refusal(typed, self.kind.to_string()))
    }

    fn refusal(&self, typed: &str, allowed: String) -> Error {
        Error::BadValue { key: self.name, value: typed.to_owned(), allowed }
    }
}

/// The name of a delimiter or line ending that was typed as itself.
fn spelt_out(typed: &str) -> Option<&'static str> {
    Some(match typed {
        "," => "comma",
        ";" => "semicolon",
        "|" => "pipe",
        "\t" | "\\t" => "tab",
        "\n" | "\\n" => "lf",
        "\r\n" | "\\r\\n" => "crlf",
        _ => return None,
    })
}

fn parse_size(text: &str) -> Option<u64> {
    text.parse().ok().map(|super::Size(bytes)| bytes)
}

impl Settings {
    /// The value of a setting, if it has one.
    pub fn get(&self, name: &str) -> Option<Value> {
        self.values.get(name).copied()
    }

    /// Every value but the texts, in order of name.
    pub fn iter(&self) -> impl Iterator<Item = (&'static str, Value)> + '_ {
        self.values.iter().map(|(name, value)| (*name, *value))
    }

    /// The values of the settings of [`Kind::TEXT`], in order of name.
    pub fn texts(&self) -> impl Iterator<Item = (&'static str, &str)> {
        self.texts.iter().map(|(name, text)| (*name, text.as_str()))
    }

    pub(super) fn text(&self, setting: &Setting) -> Option<&str> {
        self.texts.get(setting.name).map(String::as_str)
    }

    pub(super) fn insert_text(&mut self, name: &'static str, text: &str) {
        self.texts.insert(name, text.to_owned());
    }

    /// Takes over every value of `other`.
    pub(super) fn extend(&mut self, other: &Self) {
        self.values.extend(other.iter());
        self.texts.extend(other.texts.clone());
    }

    pub(super) fn insert(&mut self, name: &'static str, value: Value) {
        self.values.insert(name, value);
    }

    /// The number that was given for a setting whose default depends on the size.
    pub(super) fn given(&self, setting: &Setting) -> Option<u64> {
        match self.get(setting.name) {
            Some(Value::Number(number)) => Some(number),
            _ => None,
        }
    }

    /// The value of a number that has a default.
    pub(super) fn number(&self, setting: &Setting) -> u64 {
        self.given(setting).unwrap_or_default()
    }

    /// The value of a choice, or an empty string if it has none.
    pub(super) fn word(&self, setting: &Setting) -> &'static str {
        self.word_or(setting, "")
    }

    pub(super) fn word_or(&self, setting: &Setting, default: &'static str) -> &'static str {
        match self.get(setting.name) {
            Some(Value::Word(word)) => word,
            _ => default,
        }
    }

    /// Whether a setting was given a value that differs from leaving it out.
    pub(super) fn is_unusual(&self, setting: &Setting) -> bool {
        let usual = setting.default.or(match setting.kind {
            Kind::Choice([first, ..]) => Some(Value::Word(first)),
            Kind::Flag => Some(Value::Flag(false)),
            Kind::Number { min, .. } => Some(Value::Number(min)),
            _ => None,
        });
        self.get(setting.name).is_some_and(|value| Some(value) != usual)
    }

    pub(super) fn flag(&self, setting: &Setting) -> bool {
        self.get(setting.name) == Some(Value::Flag(true))
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number { min, max } => write!(f, "a whole number from {min} to {max}"),
            Self::Size => f.write_str("a size such as 300, 20kb or 1.5mb"),
            Self::Choice([]) => f.write_str("a text"),
            Self::Choice(words) => write!(f, "one of {}", words.join(", ")),
            Self::Flag => f.write_str("true or false"),
            Self::Format => f.write_str("the name of a format"),
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::Word(word) => word.fmt(f),
            Self::Flag(flag) => flag.fmt(f),
        }
    }
}
