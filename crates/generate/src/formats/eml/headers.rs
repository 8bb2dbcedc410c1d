//! The headers of a message and of its files. Lines end in `\n` here.

use base64::Engine;

use crate::formats::{Request, Setting};

pub(super) const HEADERS: Setting = Setting::choice(
    "headers",
    &["ascii", "encoded", "utf8"],
    "put letters outside ASCII into the subject and names, as RFC 2047 or RFC 6532 does",
);
pub(super) const RECIPIENTS: Setting = Setting::number("recipients", 1, 100_000, "addresses under To").or(1);
pub(super) const FILENAME_STYLE: Setting = Setting::choice(
    "filename_style",
    &["rfc2231", "rfc2047", "both", "content-type", "none"],
    "how a file's name is written",
);

const ACCENTED: &str = "Zażółć";
/// The most bytes in one encoded word. With its wrapping and the header's name, it then fits a line of 76.
const LONGEST_WORD: usize = 39;

pub(super) struct Headers {
    letters: &'static str,
    filename_style: &'static str,
}

impl Headers {
    pub(super) fn of(request: &Request) -> Self {
        Self {
            letters: request.settings.word(&HEADERS),
            filename_style: request.settings.word(&FILENAME_STYLE),
        }
    }

    pub(super) fn of_message(&self, request: &Request) -> String {
        let sender = self.phrase(&self.accented("Sender"));
        let subject = self.phrase(&self.accented(request.label.as_deref().unwrap_or("Notes")));
        let addresses =
            (1..=request.settings.number(&RECIPIENTS)).map(|number| format!("user{number}@example.org"));
        let recipients = addresses.collect::<Vec<_>>().join(",\n ");
        format!(
            "From: {sender} <sender@example.com>\nTo: {recipients}\nDate: Mon, 01 Jan 2024 00:00:00 +0000\n\
             Subject: {subject}\nMIME-Version: 1.0\n"
        )
    }

    pub(super) fn of_file(&self, name: &str, mime: &str, disposition: &str) -> String {
        let id = if disposition == "inline" {
            format!("Content-ID: <{name}@example.com>\n")
        } else {
            String::new()
        };

        // A name outside ASCII is written as RFC 2231 has it, or in RFC 2047's encoded words, as many programs do.
        let name = self.accented(name);
        let quoted = format!("\"{}\"", name.replace('\\', "\\\\").replace('"', "\\\""));
        let (rfc2231, rfc2047) = if self.needs_no_encoding(&name) {
            (format!("={quoted}"), format!("={quoted}"))
        } else {
            let escaped: String = name.bytes().map(percent_encoded).collect();
            (format!("*=utf-8''{escaped}"), format!("=\"{}\"", encoded_word(&name)))
        };
        let (in_type, in_disposition) = match self.filename_style {
            "none" => (None, None),
            "content-type" => (Some(rfc2231), None),
            "rfc2047" => (Some(rfc2047.clone()), Some(rfc2047)),
            "both" => (Some(rfc2047), Some(rfc2231)),
            _ => (None, Some(rfc2231)),
        };
        format!(
            "Content-Type: {mime}{}\nContent-Disposition: {disposition}{}\n{id}",
            parameter("name", in_type),
            parameter("filename", in_disposition)
        )
    }

    /// Puts letters outside ASCII before a text, if the request asks for them.
    fn accented(&self, text: &str) -> String {
        if self.letters == "ascii" { text.to_owned() } else { format!("{ACCENTED} {text}") }
    }

    /// Whether a header can hold the text as it is.
    fn needs_no_encoding(&self, text: &str) -> bool {
        (text.is_ascii() || self.letters == "utf8")
            && !text.contains("=?")
            && !text.contains(char::is_control)
    }

    /// A text as a header can hold it: as it is, or else in encoded words.
    fn phrase(&self, mut text: &str) -> String {
        if self.needs_no_encoding(text) {
            return text.to_owned();
        }
        let mut words = Vec::new();
        while !text.is_empty() {
            let (word, rest) = text.split_at(text.floor_char_boundary(LONGEST_WORD));
            words.push(encoded_word(word));
            text = rest;
        }
        words.join("\n ")
    }
}

/// A header's parameter on a line of its own. `value` starts with its `=` or `*=`.
fn parameter(key: &str, value: Option<String>) -> String {
    match value {
        Some(value) => format!(";\n {key}{value}"),
        None => String::new(),
    }
}

fn encoded_word(text: &str) -> String {
    format!("=?utf-8?B?{}?=", base64::engine::general_purpose::STANDARD.encode(text))
}

fn percent_encoded(byte: u8) -> String {
    if byte.is_ascii_alphanumeric() || b"._-".contains(&byte) {
        char::from(byte).into()
    } else {
        format!("%{byte:02X}")
    }
}
