//! HTML.

mod catalogue;

use scathe_damage::Rng;

use super::encoding::BOM;
use super::records::{self, Layout};
use super::samples::{ADDRESSES, CHARACTERS, INTERNATIONAL, LINKS};
use crate::formats::embed::{self, INLINE};
use crate::formats::format::LARGEST;
use crate::formats::{Error, Format, Member, Request, Setting, prose};

pub(crate) const SCRIPT: Setting = Setting::switch("script", "hold a script that does nothing");
pub(crate) const INERT_SCRIPT: &str = "<script>void 0</script>\n";

const STRUCTURE: Setting =
    Setting::choice("structure", &["document", "fragment"], "a fragment has only what a body holds")
        .optional();
const FORMATTING: Setting =
    Setting::choice("formatting", &["lines", "indented", "minified"], "a block a line if left out")
        .optional();
const STYLES: Setting =
    Setting::choice("styles", &["none", "embedded", "inline"], "CSS in a style element, or in attributes")
        .optional();
const NESTING: Setting = Setting::number("nesting", 0, 100_000, "elements around the content");
const ELEMENTS: Setting = Setting::choice(
    "elements",
    &["basic", "every"],
    "every adds a block with each element and kind of input",
)
.optional();

pub(crate) static HTML: Format = Format {
    name: "html",
    aliases: &["htm"],
    extension: "html",
    mime: "text/html",
    description: "a page of headings, paragraphs and lists",
    padding: "the last paragraph is written to fit",
    version: 1,
    settings: &[
        STRUCTURE,
        FORMATTING,
        STYLES,
        BOM.optional(),
        CHARACTERS,
        NESTING,
        LINKS,
        INLINE.count,
        INLINE.format,
        INLINE.size,
        SCRIPT,
        ELEMENTS,
    ],
    is_archive: false,
    largest: LARGEST,
    smallest: |request| Ok(records::smallest(&Page::of(request)?)),
    plan: |request| Ok(records::plan(request, Page::of(request)?)),
};

const RULES: [(&str, &str); 3] = [("h2", "color:#246"), ("p", "line-height:1.5"), ("ul", "margin:0")];

struct Page {
    look: Look,
    head: String,
    inserts: Vec<Member>,
    tail: String,
}

/// How the markup is laid out and styled.
#[derive(Clone, Copy)]
struct Look {
    formatting: &'static str,
    has_style_attributes: bool,
}

impl Look {
    /// Lays out whole lines of the body.
    fn blocks(self, lines: &str) -> String {
        let mut lines = lines.to_owned();
        if self.has_style_attributes {
            for (element, rule) in RULES {
                lines = lines.replace(&format!("<{element}>"), &format!("<{element} style=\"{rule}\">"));
            }
        }
        match self.formatting {
            "minified" => lines.replace('\n', ""),
            "indented" => lines.lines().map(indented).collect(),
            _ => lines,
        }
    }

    /// Lays out what stands around the body. It is given twice: as `lines` with their depths for the indented
    /// layout, and as `plain` text for the others.
    fn frame(self, lines: &[(usize, &str)], plain: String) -> String {
        let shown = lines.iter().filter(|(_, line)| !line.is_empty());
        match self.formatting {
            "minified" => plain.replace('\n', ""),
            "indented" => shown.map(|(depth, line)| format!("{}{line}\n", "  ".repeat(*depth))).collect(),
            _ => plain,
        }
    }
}

/// A line of the body in the indented layout.
fn indented(line: &str) -> String {
    let indent = if line.starts_with("<li") { "      " } else { "    " };
    format!("{indent}{line}\n")
}

impl Page {
    fn of(request: &Request) -> Result<Self, Error> {
        let settings = &request.settings;
        let look = Look {
            formatting: settings.word(&FORMATTING),
            has_style_attributes: settings.word(&STYLES) == "inline",
        };
        let label = request.label.as_deref().map(prose::escape_markup);
        let rules = RULES.map(|(element, rule)| format!("{element}{{{rule}}}")).concat();
        let has_catalogue = settings.word(&ELEMENTS) == "every";
        let mut style = if settings.word(&STYLES) == "embedded" {
            format!("<style>{rules}</style>")
        } else {
            String::new()
        };

        let mut head = String::from(if settings.flag(&BOM) { "\u{feff}" } else { "" });
        let nesting = settings.number(&NESTING) as usize;
        let mut tail = look.blocks(&"</div>\n".repeat(nesting));
        if settings.word(&STRUCTURE) == "fragment" {
            head += &style;
        } else {
            if has_catalogue {
                style += catalogue::IN_HEAD;
            }
            head += &document_head(look, label.as_deref().unwrap_or("Notes"), &style);
            tail += &look.frame(&[(1, "</body>"), (0, "</html>")], "</body></html>\n".into());
        }

        let mut body = label.map(|label| format!("<h1>{label}</h1>\n")).unwrap_or_default();
        if settings.flag(&SCRIPT) {
            body += INERT_SCRIPT;
        }
        body += &"<div>\n".repeat(nesting);
        if settings.word(&CHARACTERS) == "international" {
            body.extend(INTERNATIONAL.map(|text| format!("<p dir=\"auto\">{text}</p>\n")));
        }
        if has_catalogue {
            body += &catalogue::catalogue()?;
        }
        head += &look.blocks(&body);
        Ok(Self { look, head, inserts: inserts(request, look)?, tail })
    }
}

/// All of a document up to its opening `<body>`.
fn document_head(look: Look, title: &str, style: &str) -> String {
    let doctype = "<!DOCTYPE html>";
    let charset = "<meta charset=\"utf-8\">";
    let title = format!("<title>{title}</title>");
    let lines = [
        (0, doctype),
        (0, "<html>"),
        (1, "<head>"),
        (2, charset),
        (2, &title),
        (2, style),
        (1, "</head>"),
        (1, "<body>"),
    ];
    look.frame(&lines, format!("{doctype}\n<html><head>{charset}{title}{style}</head><body>\n"))
}

/// The links, then the pictures.
fn inserts(request: &Request, look: Look) -> Result<Vec<Member>, Error> {
    let mut pieces = Vec::new();
    if let count @ 1.. = request.settings.number(&LINKS) {
        let items = ADDRESSES
            .map(|(kind, address)| look.blocks(&format!("<li><a href=\"{address}\">{kind}</a></li>\n")));
        pieces.push(embed::piece(look.blocks("<ul id=\"links\">\n")));
        pieces.push(embed::in_turn(&items, count));
        pieces.push(embed::piece(look.blocks("</ul>\n")));
    }
    let (pictures, format) = INLINE.files(&HTML, request)?;
    for picture in pictures {
        // A NUL marks where the picture's bytes are streamed in.
        let line = look.blocks(&format!(
            "<p><img alt=\"{}\" src=\"data:{};base64,\0\"></p>\n",
            picture.name, format.mime
        ));
        let (before, after) = line.split_once('\0').unwrap_or_default();
        pieces.extend([embed::piece(before), embed::in_base64(picture, ""), embed::piece(after)]);
    }
    Ok(pieces)
}

impl Layout for Page {
    fn head(&self) -> String {
        self.head.clone()
    }

    fn inserts(&self) -> &[Member] {
        &self.inserts
    }

    fn rest(&self, _: &mut Rng, note: &str) -> String {
        // The postscript mark keeps the paragraph from being empty in the smallest page.
        self.look.blocks(&format!("<p>PS {note}</p>\n"))
    }

    fn ordinary(&self, random: &mut Rng) -> String {
        self.look.blocks(&match random.below(5) {
            0 => format!("<h2>{}</h2>\n<p>{}</p>\n", prose::title(random), prose::paragraph(random)),
            1 => {
                let items: String =
                    (0..3).map(|_| format!("<li>{}</li>\n", prose::sentence(random))).collect();
                format!("<ul>\n{items}</ul>\n")
            }
            _ => format!("<p>{}</p>\n", prose::paragraph(random)),
        })
    }

    fn labelled(&self, _: &mut Rng, _: &str) -> Option<String> {
        None
    }

    fn tail(&self) -> &str {
        &self.tail
    }
}
