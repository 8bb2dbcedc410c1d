//! Files inside a text: pictures in a page or a document, and a message's attachments.

use std::io::{self, Write};

use base64::engine::general_purpose::STANDARD;
use base64::write::EncoderWriter;
use scathe_damage::Rng;

use super::{Error, Format, Kind, Member, Request, Setting, find};

/// The three settings that describe some embedded files.
pub(super) struct Embedded {
    pub(super) count: Setting,
    pub(super) format: Setting,
    pub(super) size: Setting,
    /// What the files' names begin with.
    stem: &'static str,
    usual_format: &'static str,
}

const fn unset(name: &'static str, kind: Kind, help: &'static str) -> Setting {
    Setting { name, kind, default: None, help }
}

pub(super) const INLINE: Embedded = Embedded {
    count: Setting::number("inline", 0, 10_000, "pictures in the text"),
    format: unset("inline_format", Kind::Format, "their format; png if left out"),
    size: unset("inline_size", Kind::Size, "each one's size before it is encoded; 8kb if left out"),
    stem: "inline",
    usual_format: "png",
};

pub(super) const ATTACHMENTS: Embedded = Embedded {
    count: Setting::number("attachments", 0, 10_000, "attached files"),
    format: unset("attachment_format", Kind::Format, "their format; txt if left out"),
    size: unset("attachment_size", Kind::Size, "each one's size before it is encoded; 8kb if left out"),
    stem: "attachment",
    usual_format: "txt",
};

const USUAL_SIZE: u64 = 8 << 10;

impl Embedded {
    /// Returns the files that the request describes, and their format. `around` is the format that holds them.
    pub(super) fn files(
        &self,
        around: &Format,
        request: &Request,
    ) -> Result<(Vec<Member>, &'static Format), Error> {
        let settings = &request.settings;
        let format = find(settings.word_or(&self.format, self.usual_format))?;
        let count = settings.number(&self.count);
        let size = settings.given(&self.size).unwrap_or(USUAL_SIZE);
        if count > 0 {
            let sizes = format.sizes(&Request::default())?;
            if self.stem == INLINE.stem && !format.mime.starts_with("image/") {
                return Err(
                    around.impossible(format!("{} is no picture; choose another inline_format", format.name))
                );
            }
            if !sizes.contains(&size) {
                let nearest = size.clamp(*sizes.start(), *sizes.end());
                let name = format.name;
                let key = self.size.name;
                return Err(around
                    .impossible(format!("a {name} cannot be {size} bytes; the nearest {key} is {nearest}")));
            }
        }

        // The stems differ in length, so pictures and attachments get different seeds.
        let mut seeds = Rng::new(request.seed ^ self.stem.len() as u64);
        let mut files = Vec::new();
        for number in 1..=count {
            let name = format!("{}_{number:04}.{}", self.stem, format.extension);
            files.push(format.member(name, size, seeds.next_u64(), request));
        }
        Ok((files, format))
    }
}

/// Wraps bytes in a nameless member, so that they can be streamed between files.
pub(super) fn piece(bytes: impl Into<Vec<u8>>) -> Member {
    let bytes = bytes.into();
    Member::new("", bytes.len() as u64, move |out| out.write_all(&bytes))
}

/// Streams `count` items, taking each of `kinds` in turn.
pub(super) fn in_turn(kinds: &[String], count: u64) -> Member {
    let round = kinds.concat();
    let partial: usize = kinds[..count as usize % kinds.len()].iter().map(String::len).sum();
    let size = count / kinds.len() as u64 * round.len() as u64 + partial as u64;
    Member::new("", size, move |out| super::filler::write_repeated(round.as_bytes(), size, out))
}

/// MIME's longest line of base64.
const LINE: u64 = 76;

/// The size of so many bytes in base64, with `newline` after each line.
pub(super) fn base64_size(bytes: u64, newline: &str) -> u64 {
    let letters = bytes.div_ceil(3) * 4;
    letters + letters.div_ceil(LINE) * newline.len() as u64
}

pub(super) fn in_base64(file: Member, newline: &'static str) -> Member {
    Member::new("", base64_size(file.size, newline), move |out| {
        let mut encoder = EncoderWriter::new(Lines { out, newline, column: 0 }, &STANDARD);
        file.write_to(&mut encoder)?;
        let lines = encoder.finish()?;
        lines.out.write_all(if lines.column > 0 { newline } else { "" }.as_bytes())
    })
}

pub(super) fn in_hex(file: Member) -> Member {
    let digits = 2 * file.size;
    Member::new("", digits + digits / LINE, move |out| {
        file.write_to(&mut Hex(Lines { out, newline: "\n", column: 0 }))
    })
}

/// Breaks what is written into lines of `LINE` bytes.
struct Lines<'a> {
    out: &'a mut dyn Write,
    newline: &'static str,
    column: u64,
}

impl Write for Lines<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut rest = bytes;
        while !rest.is_empty() {
            let (line, after) = rest.split_at(rest.len().min((LINE - self.column) as usize));
            self.out.write_all(line)?;
            self.column = (self.column + line.len() as u64) % LINE;
            if self.column == 0 {
                self.out.write_all(self.newline.as_bytes())?;
            }
            rest = after;
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

struct Hex<'a>(Lines<'a>);

impl Write for Hex<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write_all(hex::encode(bytes).as_bytes())?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
