//! The four ways in which RTF writes a letter outside ASCII.

use crate::formats::text::samples::INTERNATIONAL;
use crate::formats::{Request, Setting};

pub(super) const TEXT_ENCODING: Setting = Setting::choice(
    "text_encoding",
    &["unicode", "literal", "both", "codepage"],
    "letters outside ASCII as numbers with an escaped or a plain `?`, as bytes of a code page, or as both",
);

pub(super) const PLAIN_FONT: &str = r"{\f0 Arial;}";

/// A font for one of the sample texts.
struct CodePage {
    /// RTF's number for it.
    charset: u8,
    bytes_per_letter: usize,
    /// The text's letters outside ASCII.
    letters: &'static [u8],
}

/// Windows 1250, 1251, 932 and 1256, in the order of [`INTERNATIONAL`]. None holds its last text.
const CODE_PAGES: [CodePage; 4] = [
    CodePage { charset: 238, bytes_per_letter: 1, letters: b"\xbf\xf3\xb3\xe6\xea\x9c\xb9\x9f\xf1" },
    CodePage {
        charset: 204,
        bytes_per_letter: 1,
        letters: b"\xd2\xe8\xf5\xe0\xff\xe3\xe0\xe2\xe0\xed\xfc\xf3\xf0\xe5\xea\xe8",
    },
    CodePage {
        charset: 128,
        bytes_per_letter: 2,
        letters: b"\x90\xc3\x82\xa9\x82\xc8\x8d\x60\x82\xcc\x93\x94\x91\xe4\x81\x42",
    },
    CodePage {
        charset: 178,
        bytes_per_letter: 1,
        letters: b"\xe3\xed\xe4\xc7\xc1\xe5\xc7\xcf\xc6\xde\xd1\xc8\xc7\xe1\xe4\xe5\xd1",
    },
];

#[derive(Clone, Copy)]
pub(super) struct Letters {
    encoding: &'static str,
}

impl Letters {
    pub(super) fn of(request: &Request) -> Self {
        Self { encoding: request.settings.word(&TEXT_ENCODING) }
    }

    fn code_pages(self) -> &'static [CodePage] {
        if matches!(self.encoding, "both" | "codepage") { &CODE_PAGES } else { &[] }
    }

    /// The font table that [`Letters::samples`] needs.
    pub(super) fn fonts(self) -> String {
        if self.code_pages().is_empty() {
            return PLAIN_FONT.to_owned();
        }
        // The first font names its charset too, or striprtf gives it that of the second.
        let charsets = [0].into_iter().chain(self.code_pages().iter().map(|page| page.charset));
        charsets
            .enumerate()
            .map(|(number, charset)| format!("{{\\f{number}\\fnil\\fcharset{charset} Arial;}}"))
            .collect()
    }

    /// A paragraph in each of several scripts.
    pub(super) fn samples(self) -> String {
        let mut paragraphs = String::new();
        for (index, text) in INTERNATIONAL.into_iter().enumerate() {
            paragraphs += &match self.code_pages().get(index) {
                Some(page) => {
                    // `\uc` says how many bytes after each number stand for the same letter.
                    let text = self.in_code_page(text, page);
                    format!("{{\\f{}\\uc{} {text}}}\\par\n", index + 1, page.bytes_per_letter)
                }
                None => format!("{}\\par\n", self.escaped(text)),
            };
        }
        paragraphs
    }

    /// Writes each letter outside ASCII as its number, followed by a question mark for readers that know only ASCII.
    pub(super) fn escaped(self, text: &str) -> String {
        let fallback = if self.encoding == "literal" { "?" } else { "\\'3f" };
        spell(text, |number| format!("\\u{number}{fallback}"))
    }

    fn in_code_page(self, text: &str, page: &CodePage) -> String {
        let mut letters = page.letters.chunks(page.bytes_per_letter);
        spell(text, |number| {
            let bytes: String =
                letters.next().into_iter().flatten().map(|byte| format!("\\'{byte:02x}")).collect();
            if self.encoding == "both" { format!("\\u{number}{bytes}") } else { bytes }
        })
    }
}

/// Escapes RTF's own marks, and gives `other` the signed UTF-16 number of each letter outside ASCII.
fn spell(text: &str, mut other: impl FnMut(i16) -> String) -> String {
    let mut spelt = String::with_capacity(text.len());
    for unit in text.encode_utf16() {
        match u8::try_from(unit).ok().filter(u8::is_ascii).map(char::from) {
            Some(letter @ ('\\' | '{' | '}')) => spelt.extend(['\\', letter]),
            Some(letter) => spelt.push(letter),
            None => spelt += &other(unit as i16),
        }
    }
    spelt
}
