//! Rich Text Format.

use scathe_damage::Rng;

use super::records::{self, Layout};
use super::samples::{ADDRESSES, CHARACTERS, INTERNATIONAL, LINKS, NESTING};
use crate::write::embed::{self, INLINE};
use crate::write::format::LARGEST;
use crate::write::{Error, Format, Member, Request, prose};

pub(crate) static RTF: Format = Format {
    name: "rtf",
    aliases: &[],
    extension: "rtf",
    mime: "application/rtf",
    description: "a document of headings and paragraphs",
    padding: "the last paragraph is written to fit",
    version: 1,
    settings: &[CHARACTERS, NESTING, LINKS, INLINE.count, INLINE.format, INLINE.size],
    is_archive: false,
    largest: LARGEST,
    smallest: |request| Ok(records::smallest(&Document::of(request)?)),
    plan: |request| Ok(records::plan(request, Document::of(request)?)),
};

struct Document {
    inserts: Vec<Member>,
    tail: String,
}

impl Document {
    fn of(request: &Request) -> Result<Self, Error> {
        let settings = &request.settings;
        let nesting = settings.number(&NESTING) as usize;
        let mut opening = "{".repeat(nesting);
        if settings.word(&CHARACTERS) == "international" {
            opening.extend(INTERNATIONAL.map(paragraph));
        }
        let link = |(kind, address)| {
            format!("{{\\field{{\\*\\fldinst HYPERLINK \"{address}\"}}{{\\fldrslt {kind}}}}}\\par\n")
        };
        let mut inserts =
            vec![embed::piece(opening), embed::in_turn(&ADDRESSES.map(link), settings.number(&LINKS))];
        let (pictures, format) = INLINE.files(&RTF, request)?;
        for picture in pictures {
            let kind = match format.name {
                "png" => "pngblip",
                "jpg" => "jpegblip",
                _ => return Err(RTF.impossible("its pictures are png or jpg; choose another inline_format")),
            };
            let before = format!("{} {{\\pict\\{kind}\\picwgoal2880\\pichgoal2160\n", picture.name);
            inserts.extend([embed::piece(before), embed::in_hex(picture), embed::piece("}\\par\n")]);
        }
        Ok(Self { inserts, tail: "}".repeat(nesting + 1) })
    }
}

/// A letter outside ASCII is its signed UTF-16 number, then a question mark for readers that know no such numbers.
fn escaped(text: &str) -> String {
    let unit = |unit: u16| match u8::try_from(unit).ok().filter(u8::is_ascii).map(char::from) {
        Some(letter @ ('\\' | '{' | '}')) => format!("\\{letter}"),
        Some(letter) => letter.into(),
        None => format!("\\u{}\\'3f", unit as i16),
    };
    text.encode_utf16().map(unit).collect()
}

fn paragraph(text: &str) -> String {
    format!("{}\\par\n", escaped(text))
}

impl Layout for Document {
    fn head(&self) -> String {
        "{\\rtf1\\ansi\\deff0{\\fonttbl{\\f0 Arial;}}\\sa120\n".into()
    }

    fn inserts(&self) -> &[Member] {
        &self.inserts
    }

    fn rest(&self, _: &mut Rng, note: &str) -> String {
        paragraph(note)
    }

    fn ordinary(&self, random: &mut Rng) -> String {
        let heading =
            (random.below(5) == 0).then(|| format!("{{\\b\\fs28 {}}}\\par\n", prose::title(random)));
        heading.unwrap_or_default() + &paragraph(&prose::paragraph(random))
    }

    fn labelled(&self, _: &mut Rng, label: &str) -> Option<String> {
        Some(format!("{{\\b\\fs36 {}}}\\par\n", escaped(label)))
    }

    fn tail(&self) -> &str {
        &self.tail
    }
}
