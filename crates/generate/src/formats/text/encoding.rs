//! Character encodings and line endings, for the text formats.

use std::io::{self, Write};

use crate::formats::{Error, Format, Kind, Request, Setting};

pub(super) const ENCODING: Setting = Setting {
    default: None,
    ..Setting::choice(
        "encoding",
        &["utf-8", "utf-16le", "utf-16be", "latin-1", "windows-1252"],
        "naming one also puts letters outside ASCII into the first record; left out, it is UTF-8",
    )
};
pub(super) const UNICODE_ENCODING: Setting =
    Setting { kind: Kind::Choice(&["utf-8", "utf-16le", "utf-16be"]), ..ENCODING };
pub(super) const BOM: Setting = Setting::flag("bom", false, "begin with a byte order mark");
pub(super) const LINE_ENDING: Setting =
    Setting::choice("line_ending", &["lf", "crlf", "cr"], "what ends a line");

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Encoding {
    #[default]
    Utf8,
    Utf16Le,
    Utf16Be,
    Latin1,
    Windows1252,
}

/// How a request wants its text stored.
pub(super) struct Storage {
    pub(super) encoding: Encoding,
    pub(super) bom: &'static str,
    pub(super) newline: &'static str,
    /// Words that only come out right in the right encoding.
    pub(super) sample: Option<&'static str>,
}

impl Storage {
    pub(super) fn of(format: &Format, request: &Request) -> Result<Self, Error> {
        let name = request.settings.word(&ENCODING);
        let (encoding, sample) = match name {
            "latin-1" => (Encoding::Latin1, "café Straße señor Ångström"),
            "windows-1252" => (Encoding::Windows1252, "café Straße €5 – ‘œuvre’"),
            "utf-16le" => (Encoding::Utf16Le, UNICODE_SAMPLE),
            "utf-16be" => (Encoding::Utf16Be, UNICODE_SAMPLE),
            _ => (Encoding::Utf8, UNICODE_SAMPLE),
        };
        let bom = request.settings.flag(&BOM);
        if bom && matches!(encoding, Encoding::Latin1 | Encoding::Windows1252) {
            return Err(format.impossible(format!("{name} has no byte order mark; set bom=false")));
        }
        let newline = match request.settings.word(&LINE_ENDING) {
            "crlf" => "\r\n",
            "cr" => "\r",
            _ => "\n",
        };
        let bom = if bom { "\u{feff}" } else { "" };
        // A request that names no encoding gets pure ASCII.
        let sample = if name.is_empty() { None } else { Some(sample) };
        Ok(Self { encoding, bom, newline, sample })
    }
}

/// Characters of two, three and four bytes in UTF-8; the last is a surrogate pair in UTF-16.
const UNICODE_SAMPLE: &str = "café Łódź €5 Ελλάδα 日本語 🙂";

impl Encoding {
    /// The bytes that one ASCII character takes.
    pub(super) fn unit(self) -> u64 {
        if matches!(self, Self::Utf16Le | Self::Utf16Be) { 2 } else { 1 }
    }

    /// A character that the encoding lacks becomes a question mark.
    pub(super) fn encode(self, text: &str) -> Vec<u8> {
        let latin = |c| u8::try_from(c).unwrap_or(b'?');
        match self {
            Self::Utf8 => text.into(),
            Self::Utf16Le => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            Self::Utf16Be => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            Self::Latin1 => text.chars().map(latin).collect(),
            Self::Windows1252 => text.chars().map(windows_1252).collect(),
        }
    }

    pub(super) fn write_ascii(self, ascii: &[u8], out: &mut dyn Write) -> io::Result<()> {
        if self.unit() == 1 {
            return out.write_all(ascii);
        }
        let mut wide = vec![0; ascii.len() * 2];
        let low = usize::from(self == Self::Utf16Be);
        for (unit, byte) in wide.chunks_exact_mut(2).zip(ascii) {
            unit[low] = *byte;
        }
        out.write_all(&wide)
    }
}

/// Windows-1252 is Latin-1 with signs in place of the controls at 0x80. PDF's base fonts use it too.
pub(crate) fn windows_1252(c: char) -> u8 {
    const SIGNS: &str = "€\0‚ƒ„…†‡ˆ‰Š‹Œ\0Ž\0\0‘’“”•–—˜™š›œ\0žŸ";
    if let Ok(byte) = u8::try_from(c) {
        return byte;
    }
    match SIGNS.chars().position(|sign| sign == c) {
        Some(at) => 0x80 + at as u8,
        None => b'?',
    }
}
