//! Advice, errors and notes as typed parts, which the terminal, the page, the window and the library each word.
//!
//! A flag is a part only where our own code made it one. So text from a file or a program never becomes a link.

use std::fmt;
use std::ops::AddAssign;

use serde::{Deserialize, Serialize};

use crate::{Flag, Mention, escape};

/// Builds a [`Message`] from its pieces, which are written side by side.
///
/// - `"raise {name}"` is text, with what `format!` would capture.
/// - `(Flag::Jobs)` is any value that converts to a message.
/// - `["ulimit -n"]` is code, made of the pieces between the brackets.
#[macro_export]
macro_rules! message {
    (@piece $text:literal) => { $crate::Message::from(format_args!($text)) };
    (@piece ($value:expr)) => { $crate::Message::from($value) };
    (@piece [$($code:tt)+]) => { $crate::Message::from($crate::Part::Code($crate::message!($($code)+).to_string())) };
    ($($piece:tt)+) => { $crate::Message::from_iter([$($crate::message!(@piece $piece)),+]) };
}

/// Something that scathe tells its user. It displays as a terminal shows an error.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Message(Vec<Part>);

/// A piece of a [`Message`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[expect(missing_docs, reason = "each variant describes its fields")]
pub enum Part {
    /// Words, which are shown as they are.
    Text(String),
    /// Code within a sentence. A terminal puts it between backticks.
    Code(String),
    /// A command to paste. It ends its line, so a terminal needs no backticks for it.
    Command(String),
    /// One of scathe's flags.
    Flag(Mention),
    /// Asks for the judged program, or for `value` as that program. `typed` is how a terminal asks.
    Program { typed: String, value: Option<String> },
    /// An example, as it is `typed` in a terminal, and as the `value` of a form's field.
    Example { typed: String, value: String },
    /// A line of a file, counted from 1.
    Line { path: String, number: usize },
    /// Names a program that is about to run, which a verdict's headline does too.
    Announcement(String),
}

impl Message {
    /// Asks for the judged program.
    pub fn ask_for_program() -> Self {
        Part::Program { typed: "put its command after `--`".into(), value: None }.into()
    }

    /// Its parts, in order.
    pub fn parts(&self) -> &[Part] {
        &self.0
    }

    /// Whether it has no words.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The messages one after the other, with `separator` between them.
    pub fn join(messages: impl IntoIterator<Item = impl Into<Self>>, separator: &str) -> Self {
        let mut joined = Self::default();
        for message in messages {
            if !joined.is_empty() {
                joined += separator;
            }
            joined += message;
        }
        joined
    }

    /// The same message, as the start of a sentence.
    pub fn capitalized(mut self) -> Self {
        if let Some(Part::Text(text)) = self.0.first_mut()
            && let Some(first) = text.get_mut(..1)
        {
            first.make_ascii_uppercase();
        }
        self
    }

    /// Turns what stands between backticks into code, for words that evidence and JSON hold as plain strings.
    pub fn with_marked_code(self) -> Self {
        let mut marked = Self::default();
        for part in self.0 {
            match part {
                Part::Text(text) if text.matches('`').count() % 2 == 0 => {
                    for (index, piece) in text.split('`').enumerate() {
                        marked +=
                            if index % 2 == 1 { Part::Code(piece.into()) } else { Part::Text(piece.into()) };
                    }
                }
                other => marked += other,
            }
        }
        marked
    }

    /// The same message with its control characters spelt out, apart from line breaks.
    pub fn escaped(mut self) -> Self {
        for text in self.0.iter_mut().flat_map(Part::texts) {
            *text = Vec::from_iter(text.split('\n').map(escape)).join("\n");
        }
        self
    }

    /// The same message, with each flag replaced by what `word` gives for it.
    pub fn reword_flags(&self, word: impl Fn(&Mention) -> Self) -> Self {
        let reworded = self.0.iter().map(|part| match part {
            Part::Flag(mention) => word(mention),
            other => other.clone().into(),
        });
        reworded.collect()
    }

    /// The same message with its flags as code, which is how a report shows them.
    pub fn for_report(&self) -> Self {
        self.reword_flags(|mention| message! { (mention.opening()) [(mention.typed())] })
    }
}

impl Part {
    /// The strings in it that can quote a user or a program.
    fn texts(&mut self) -> Vec<&mut String> {
        match self {
            Self::Text(text) | Self::Code(text) | Self::Command(text) | Self::Announcement(text) => {
                vec![text]
            }
            Self::Flag(Mention { argument, value, .. }) => argument.iter_mut().chain(value).collect(),
            Self::Program { typed, value } => value.iter_mut().chain([typed]).collect(),
            Self::Example { typed, value } => vec![typed, value],
            Self::Line { path, .. } => vec![path],
        }
    }
}

impl fmt::Display for Message {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.0.iter().try_for_each(|part| part.fmt(out))
    }
}

/// A terminal's words.
impl fmt::Display for Part {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Text(text) | Self::Command(text) | Self::Announcement(text) => out.write_str(text),
            Self::Program { typed, .. } | Self::Example { typed, .. } => out.write_str(typed),
            Self::Code(code) => write!(out, "`{code}`"),
            Self::Flag(mention) if mention.command.is_some() => write!(out, "`{}`", mention.typed()),
            Self::Flag(mention) => write!(out, "{}{}", mention.opening(), mention.typed()),
            Self::Line { path, number } => write!(out, "{path}:{number}"),
        }
    }
}

impl<T: Into<Message>> AddAssign<T> for Message {
    /// Joins neighbouring texts, so that equal words make equal messages.
    fn add_assign(&mut self, more: T) {
        for part in more.into().0 {
            match (self.0.last_mut(), part) {
                (Some(Part::Text(last)), Part::Text(text)) => *last += &text,
                (_, part) => self.0.push(part),
            }
        }
    }
}

impl FromIterator<Message> for Message {
    fn from_iter<I: IntoIterator<Item = Self>>(messages: I) -> Self {
        Self::join(messages, "")
    }
}

impl From<Part> for Message {
    fn from(part: Part) -> Self {
        match part {
            Part::Text(text) if text.is_empty() => Self::default(),
            part => Self(vec![part]),
        }
    }
}

impl From<Mention> for Message {
    fn from(mention: Mention) -> Self {
        Part::Flag(mention).into()
    }
}

impl From<Flag> for Message {
    fn from(flag: Flag) -> Self {
        Mention::from(flag).into()
    }
}

impl From<String> for Message {
    fn from(text: String) -> Self {
        Part::Text(text).into()
    }
}

impl From<&str> for Message {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl From<fmt::Arguments<'_>> for Message {
    fn from(text: fmt::Arguments) -> Self {
        text.to_string().into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ask;

    #[test]
    fn a_terminal_shows_a_flag_bare_in_an_error_and_as_code_in_a_report() {
        let limit = "-n";
        let decoder = ask("Pass", Flag::Decoder.placeholder("'CMD {}'"));
        let message = message! { (decoder) ", " (Flag::PlanSha256.value("ab")) " or " ["ulimit {limit}"] };
        assert_eq!(message.to_string(), "Pass --decoder 'CMD {}', --plan-sha256 ab or `ulimit -n`");
        assert_eq!(
            message.for_report().to_string(),
            "Pass `--decoder 'CMD {}'`, `--plan-sha256 ab` or `ulimit -n`"
        );
    }

    #[test]
    fn text_that_looks_like_a_flag_never_becomes_one() {
        let said = "pass `--seed`";
        let message = message! { "it said: {said}" };
        assert_eq!(message.parts(), [Part::Text("it said: pass `--seed`".into())]);
        assert_eq!(message.with_marked_code(), message! { "it said: pass " ["--seed"] });
    }
}
