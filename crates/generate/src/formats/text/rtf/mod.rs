//! Rich Text Format.

mod letters;

use scathe_damage::Rng;

use self::letters::{Letters, PLAIN_FONT, TEXT_ENCODING};
use super::records::{self, Layout};
use super::samples::{ADDRESSES, CHARACTERS, LINKS};
use crate::formats::embed::{self, INLINE};
use crate::formats::format::LARGEST;
use crate::formats::{Error, Format, Member, Request, Setting, prose};

const NESTING: Setting = Setting::number("nesting", 0, 10_000_000, "groups around the content");
const ELEMENTS: Setting = Setting::choice(
    "elements",
    &["basic", "every"],
    "every adds properties, a header, a footer, a footnote, a comment, hidden text, a table, breaks and more",
);
const PICTURE_DATA: Setting = Setting::choice(
    "picture_data",
    &["hex", "binary"],
    "with binary pictures, the document is no longer text",
);

pub(crate) static RTF: Format = Format {
    name: "rtf",
    aliases: &[],
    extension: "rtf",
    mime: "application/rtf",
    description: "a document of headings and paragraphs",
    padding: "the last paragraph is written to fit",
    version: 1,
    settings: &[
        CHARACTERS,
        TEXT_ENCODING,
        ELEMENTS,
        NESTING,
        LINKS,
        INLINE.count,
        INLINE.format,
        INLINE.size,
        PICTURE_DATA,
    ],
    is_archive: false,
    largest: LARGEST,
    smallest: |request| Ok(records::smallest(&Document::of(request)?)),
    plan: |request| Ok(records::plan(request, Document::of(request)?)),
};

/// The parts that come before any text. Each says what it is, so that a test can tell which a reader returned.
const PARTS_OF_HEAD: &str = r"{\info{\title The title property}{\author The author property}}
{\header\pard The page header.\par}
{\footer\pard The page footer.\par}
";
const PARTS_OF_BODY: &str = r#"{\*\bkmkstart parts}The bookmarked text.{\*\bkmkend parts}\par
Words in {\b bold} and {\i italic}.\par
Text with a footnote.{\super\chftn}{\footnote\pard{\super\chftn} The footnote.}\par
Text with a comment.{\*\atnid S}{\*\atnauthor Sender}\chatn{\*\annotation\pard The comment.}\par
Text beside hidden text.{\v  The hidden text.}\par
{\field{\*\fldinst HYPERLINK "https://example.com/"}{\fldrslt The link.}}\par
{\*\unknowngroup The skipped group.}\unknownword Text after an unknown word.\par
{\pard\fi-360\li720\bullet\tab The list item.\par}
{\pard\li720\ri720 The quotation.\par}
{\pard\trowd\cellx3000\cellx6000\intbl The first cell.\cell The second cell.\cell\row}
\pard\sa120 Before a line break.\line Before a tab.\tab Before a page break.\page Before a section break.\sect
After the breaks.\par
"#;

struct Document {
    letters: Letters,
    head: String,
    inserts: Vec<Member>,
    tail: String,
}

impl Document {
    fn of(request: &Request) -> Result<Self, Error> {
        let settings = &request.settings;
        let letters = Letters::of(request);
        let nesting = settings.number(&NESTING) as usize;
        let mut fonts = PLAIN_FONT.to_owned();
        let mut opening = "{".repeat(nesting);
        if settings.word(&CHARACTERS) == "international" {
            fonts = letters.fonts();
            opening += &letters.samples();
        }
        let mut head = format!("{{\\rtf1\\ansi\\deff0{{\\fonttbl{fonts}}}");
        if settings.word(&ELEMENTS) == "every" {
            head += PARTS_OF_HEAD;
            opening += PARTS_OF_BODY;
        }
        head += "\\sa120\n";
        let mut inserts =
            vec![embed::piece(opening), embed::in_turn(&ADDRESSES.map(link), settings.number(&LINKS))];
        inserts.extend(pictures(request)?);
        Ok(Self { letters, head, inserts, tail: "}".repeat(nesting + 1) })
    }
}

fn link((kind, address): (&str, &str)) -> String {
    format!("{{\\field{{\\*\\fldinst HYPERLINK \"{address}\"}}{{\\fldrslt {kind}}}}}\\par\n")
}

fn pictures(request: &Request) -> Result<Vec<Member>, Error> {
    let (pictures, format) = INLINE.files(&RTF, request)?;
    let mut pieces = Vec::new();
    for picture in pictures {
        let kind = match format.name {
            "png" => "pngblip",
            "jpg" => "jpegblip",
            _ => return Err(RTF.impossible("its pictures are png or jpg; choose another inline_format")),
        };
        pieces.push(embed::piece(format!("{} {{\\pict\\{kind}\\picwgoal2880\\pichgoal2160\n", picture.name)));
        if request.settings.word(&PICTURE_DATA) == "binary" {
            pieces.extend([embed::piece(format!("\\bin{} ", picture.size)), picture]);
        } else {
            pieces.push(embed::in_hex(picture));
        }
        pieces.push(embed::piece("}\\par\n"));
    }
    Ok(pieces)
}

impl Layout for Document {
    fn head(&self) -> String {
        self.head.clone()
    }

    fn inserts(&self) -> &[Member] {
        &self.inserts
    }

    fn rest(&self, _: &mut Rng, note: &str) -> String {
        format!("{note}\\par\n")
    }

    fn ordinary(&self, random: &mut Rng) -> String {
        let has_heading = random.below(5) == 0;
        let heading = if has_heading {
            format!("{{\\b\\fs28 {}}}\\par\n", prose::title(random))
        } else {
            String::new()
        };
        heading + &prose::paragraph(random) + "\\par\n"
    }

    fn labelled(&self, _: &mut Rng, label: &str) -> Option<String> {
        Some(format!("{{\\b\\fs36 {}}}\\par\n", self.letters.escaped(label)))
    }

    fn tail(&self) -> &str {
        &self.tail
    }
}
