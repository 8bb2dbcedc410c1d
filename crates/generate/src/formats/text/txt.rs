//! Plain text.

use scathe_damage::Rng;

use super::encoding::{BOM, ENCODING, Encoding, LINE_ENDING, Storage};
use super::records::{self, Layout};
use crate::formats::Format;
use crate::formats::format::LARGEST;

pub(crate) static TXT: Format = Format {
    name: "txt",
    aliases: &["text"],
    extension: "txt",
    mime: "text/plain",
    description: "lines of prose",
    padding: "the last line is written to fit",
    version: 1,
    settings: &[ENCODING, BOM, LINE_ENDING],
    is_archive: false,
    largest: LARGEST,
    smallest: |request| Ok(records::smallest(&Lines(Storage::of(&TXT, request)?))),
    plan: |request| Ok(records::plan(request, Lines(Storage::of(&TXT, request)?))),
};

struct Lines(Storage);

impl Layout for Lines {
    fn head(&self) -> String {
        self.0.bom.into()
    }

    fn rest(&self, _: &mut Rng, note: &str) -> String {
        [note, self.0.newline].concat()
    }

    fn encoding(&self) -> Encoding {
        self.0.encoding
    }

    fn sample(&self) -> Option<&'static str> {
        self.0.sample
    }

    fn is_free_form(&self) -> bool {
        true
    }
}
