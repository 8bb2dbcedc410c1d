//! Word documents.

use std::io;

use super::package::{Content, Document, Part, SCHEMAS};
use crate::formats::format::LARGEST;
use crate::formats::{Format, Request, Setting, prose};

const PARAGRAPHS: Setting =
    Setting::number("paragraphs", 1, 100_000, "number of paragraphs; the label is the first");

pub(crate) static DOCX: Format = Format {
    name: "docx",
    aliases: &[],
    extension: "docx",
    mime: "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
    description: "a Word document of paragraphs",
    padding: "a stored part padding.dat, or the zip's comment for the last few bytes",
    version: 2,
    settings: &[PARAGRAPHS],
    is_archive: false,
    largest: LARGEST,
    smallest: |request| DOCUMENT.smallest(request),
    plan: |request| DOCUMENT.plan(request),
};

static DOCUMENT: Document = Document {
    format: &DOCX,
    count: PARAGRAPHS,
    suitable_count: |request| (request.size / 80).min(1000),
    parts,
};

fn parts(_: &Request, mut content: Content) -> io::Result<Vec<Part>> {
    const MAIN: &str = "word/document.xml";
    let mut parts = Part::preamble(&[(MAIN.into(), "wordprocessingml.document.main")])?;
    parts.push(Part::streamed(MAIN, |out| {
        write!(out, r#"<w:document xmlns:w="{SCHEMAS}/wordprocessingml/2006/main"><w:body>"#)?;
        for number in 1..=content.count {
            let (style, text) = match (content.label.take(), &mut content.random) {
                (Some(label), _) => (r#"<w:rPr><w:b/><w:sz w:val="36"/></w:rPr>"#, label),
                (None, Some(random)) => ("", prose::paragraph(random)),
                (None, None) => ("", number.to_string()),
            };
            write!(
                out,
                r#"<w:p><w:pPr><w:spacing w:after="160"/></w:pPr><w:r>{style}<w:t>{text}</w:t></w:r></w:p>"#
            )?;
        }
        // A4, in twentieths of a point.
        write!(out, r#"<w:sectPr><w:pgSz w:w="11906" w:h="16838"/></w:sectPr></w:body></w:document>"#)
    })?);
    Ok(parts)
}
