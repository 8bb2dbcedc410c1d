//! The text of a message, plain or in HTML, in its charset and transfer encoding.

use scathe_damage::Rng;

use super::newsletter;
use crate::formats::text::records::{self, Layout};
use crate::formats::{Member, Request, Setting, embed, prose};

pub(super) const BODY: Setting =
    Setting::choice("body", &["plain", "html", "alternative"], "the text; alternative has both kinds");
pub(super) const TEXT_ENCODING: Setting = Setting::choice(
    "text_encoding",
    &["7bit", "8bit", "quoted-printable", "base64"],
    "all but 7bit add a line outside ASCII",
);
pub(super) const CHARSET: Setting =
    Setting::choice("charset", &["utf-8", "iso-8859-2", "windows-1250"], "of that line");

/// Within quoted-printable's limit of 76.
const LINE: usize = 72;
/// The bytes that one line of base64 holds.
const BASE64_LINE_BYTES: u64 = 57;

#[derive(Clone)]
pub(super) struct Text {
    pub(super) is_html: bool,
    encoding: &'static str,
    charset: &'static str,
    newline: &'static str,
    /// What comes before the prose.
    opening: [Member; 1],
    tail: String,
}

impl Text {
    /// The plain text, the HTML, or both in that order.
    pub(super) fn all(request: &Request, newline: &'static str, pictures: &[Member]) -> Vec<Self> {
        let kinds: &[bool] = match request.settings.word(&BODY) {
            "html" => &[true],
            "alternative" => &[false, true],
            _ => &[false],
        };
        kinds.iter().map(|&is_html| Self::new(request, is_html, newline, pictures)).collect()
    }

    fn new(request: &Request, is_html: bool, newline: &'static str, pictures: &[Member]) -> Self {
        let encoding = request.settings.word(&TEXT_ENCODING);
        let charset = if encoding == "7bit" { "us-ascii" } else { request.settings.word(&CHARSET) };
        let [before, after] = if newsletter::is_wanted(request) {
            newsletter::frame(is_html)
        } else if is_html {
            ["<html><body><p>".into(), "</p></body></html>".into()]
        } else {
            Default::default()
        };

        let mut lines: Vec<Vec<u8>> = before.lines().map(Into::into).collect();
        if is_html {
            lines.extend(
                pictures
                    .iter()
                    .map(|picture| format!("<img src=\"cid:{}@example.com\">", picture.name).into()),
            );
        }
        lines.extend(sample(charset).iter().map(|line| line.to_vec()));

        let opening: Vec<u8> = lines.iter().flat_map(|line| encoded_line(line, encoding, newline)).collect();
        let tail = after
            .lines()
            .flat_map(|line| encoded_line(line.as_bytes(), encoding, newline))
            .map(char::from)
            .collect();
        Self { is_html, encoding, charset, newline, opening: [embed::piece(opening)], tail }
    }

    pub(super) fn headers(&self) -> String {
        let kind = if self.is_html { "html" } else { "plain" };
        format!(
            "Content-Type: text/{kind}; charset={}\nContent-Transfer-Encoding: {}\n\n",
            self.charset, self.encoding
        )
    }

    pub(super) fn smallest(&self) -> u64 {
        self.encoded_size(records::smallest(self))
    }

    /// The longest text that takes at most `room` bytes.
    pub(super) fn within(&self, room: u64, seed: u64) -> Option<Member> {
        let line = self.encoded_size(BASE64_LINE_BYTES);
        let at_most = (room / line + 1) * BASE64_LINE_BYTES;
        let size = (0..=at_most).rev().find(|size| self.encoded_size(*size) <= room)?;
        let plan = records::plan(&Request { size, seed, ..Request::default() }, self.clone())?;
        let text = Member::new("", size, move |out| plan.write_to(out));
        Some(if self.encoding == "base64" { embed::in_base64(text, self.newline) } else { text })
    }

    fn encoded_size(&self, bytes: u64) -> u64 {
        if self.encoding == "base64" { embed::base64_size(bytes, self.newline) } else { bytes }
    }
}

/// "Zażółć gęślą jaźń." has three letters that the two Central European charsets number differently.
fn sample(charset: &str) -> Vec<&'static [u8]> {
    match charset {
        "utf-8" => ["Zażółć gęślą jaźń.", "静かな港。"].map(str::as_bytes).into(),
        "iso-8859-2" => vec![b"Za\xbf\xf3\xb3\xe6 g\xea\xb6l\xb1 ja\xbc\xf1."],
        "windows-1250" => vec![b"Za\xbf\xf3\xb3\xe6 g\xea\x9cl\xb9 ja\x9f\xf1."],
        _ => Vec::new(),
    }
}

/// A line with its end. Base64 is left for later, since it takes the text as a whole.
fn encoded_line(line: &[u8], encoding: &str, newline: &str) -> Vec<u8> {
    let mut encoded = Vec::new();
    for &byte in line {
        if encoding == "quoted-printable" && (!byte.is_ascii() || byte == b'=') {
            encoded.extend(format!("={byte:02X}").bytes());
        } else {
            encoded.push(byte);
        }
    }
    encoded.extend(newline.bytes());
    encoded
}

impl Layout for Text {
    fn inserts(&self) -> &[Member] {
        &self.opening
    }

    /// A line break takes the place of as many letters, so the length stays.
    fn rest(&self, _: &mut Rng, note: &str) -> String {
        let mut text = note.to_owned();
        for at in (LINE..note.len().saturating_sub(self.newline.len())).step_by(LINE) {
            text.replace_range(at..at + self.newline.len(), self.newline);
        }
        text + self.newline
    }

    fn ordinary(&self, random: &mut Rng) -> String {
        prose::wrap(&prose::paragraph(random), LINE).join(self.newline) + &self.newline.repeat(2)
    }

    fn tail(&self) -> &str {
        &self.tail
    }
}
