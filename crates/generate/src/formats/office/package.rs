//! The zip of XML parts behind docx, xlsx and pptx, and how it is fitted to a size.

use std::io::{self, BufWriter, Write};

use flate2::Compression;
use flate2::write::DeflateEncoder;
use scathe_damage::Rng;

use crate::formats::archive::zip::add_padding;
use crate::formats::archive::zip_layout::{ZipEntry, ZipWidth, ZipWriter};
use crate::formats::{Error, Format, Plan, Request, Setting, filler, prose};

pub(super) const SCHEMAS: &str = "http://schemas.openxmlformats.org";
const DECLARATION: &str = r#"<?xml version="1.0" encoding="UTF-8"?>"#;
/// The parts of [`Part::preamble`], which stay first.
const PREAMBLE: usize = 2;

/// One of the three kinds of document.
pub(super) struct Document {
    pub(super) format: &'static Format,
    /// The setting that counts its paragraphs, rows or slides.
    pub(super) count: Setting,
    /// The count to begin with for a size, when the setting is left out.
    pub(super) suitable_count: fn(&Request) -> u64,
    pub(super) parts: fn(&Request, Content) -> io::Result<Vec<Part>>,
}

/// What goes into a document.
pub(super) struct Content {
    pub(super) count: u64,
    /// The label, as markup.
    pub(super) label: Option<String>,
    /// Draws the text. Without it there are only numbers, which are short and the same for every seed.
    pub(super) random: Option<Rng>,
}

impl Document {
    pub(super) fn smallest(&self, request: &Request) -> Result<u64, Error> {
        let parts = self.compose(request, request.settings.given(&self.count).unwrap_or(1), None)?;
        Ok(unpadded(&parts, ZipWidth::Zip32))
    }

    pub(super) fn plan(&self, request: &Request) -> Result<Option<Plan>, Error> {
        let given = request.settings.given(&self.count);
        let mut count = given.unwrap_or_else(|| (self.suitable_count)(request).max(1));
        let mut random = Some(Rng::new(request.seed));
        let width = ZipWidth::for_archive(request.size, 0);
        let seed = request.seed;
        loop {
            let parts = self.compose(request, count, random.clone())?;
            if let Some(slack) = request.size.checked_sub(unpadded(&parts, width)) {
                let rest = unpadded(&parts[PREAMBLE..], width);
                let has_part = slack >= width.entry_bytes(&padding_name(&parts), 0);
                // The directory is last, and lists the padding and the preamble too.
                let names =
                    parts[..PREAMBLE].iter().map(|part| part.name.clone()).chain([padding_name(&parts)]);
                let listed: u64 = names.map(|name| width.listing_bytes(&name)).sum();
                let content = if has_part {
                    request.size - listed - rest..request.size
                } else {
                    0..request.size - slack
                };
                let plan = Plan::new(request, move |out| write(&parts, width, slack, seed, out));
                return Ok(Some(plan.picked(&self.count, count).with_content(content)));
            }

            // It does not fit. Try fewer items, and last of all numbers in place of prose.
            if given.is_none() && count > 1 {
                count = count * 3 / 4;
            } else if random.take().is_none() {
                return Ok(None);
            }
        }
    }

    fn compose(&self, request: &Request, count: u64, random: Option<Rng>) -> Result<Vec<Part>, Error> {
        let label = request.label.as_deref().map(prose::escape_markup);
        (self.parts)(request, Content { count, label, random })
            .map_err(|error| self.format.encoder_failed(error))
    }
}

fn unpadded(parts: &[Part], width: ZipWidth) -> u64 {
    parts.iter().map(|part| width.entry_bytes(&part.name, part.deflated.len() as u64)).sum::<u64>()
        + width.end_bytes()
}

/// The name of the padding. It lies in the main part's folder, since file type detectors go by the third part's name.
fn padding_name(parts: &[Part]) -> String {
    format!("{}/padding.dat", parts[PREAMBLE].name.split('/').next().unwrap_or_default())
}

/// Padding comes before the document's own parts, so that a cut takes some of those.
fn write(parts: &[Part], width: ZipWidth, slack: u64, seed: u64, out: &mut dyn Write) -> io::Result<()> {
    let padding_name = padding_name(parts);
    let padding = slack.checked_sub(width.entry_bytes(&padding_name, 0));
    let mut archive = ZipWriter::new(out, width);
    for (index, Part { name, size, crc32, deflated }) in parts.iter().enumerate() {
        if index == PREAMBLE
            && let Some(size) = padding
        {
            add_padding(&mut archive, &padding_name, size, seed)?;
        }
        let entry =
            ZipEntry { deflated: Some(deflated.len() as u64), ..ZipEntry::stored(name, *size, *crc32) };
        archive.add(&entry, |out| out.write_all(deflated))?;
    }
    // Slack that is too small for a part goes into the comment.
    archive.finish(&filler::letters(seed, if padding.is_some() { 0 } else { slack as usize }))
}

/// An XML part, already deflated.
pub(super) struct Part {
    name: String,
    size: u64,
    crc32: u32,
    deflated: Vec<u8>,
}

impl Part {
    pub(super) fn new(name: &str, xml: &str) -> io::Result<Self> {
        Self::streamed(name, |out| out.write_all(xml.as_bytes()))
    }

    pub(super) fn streamed(
        name: &str,
        xml: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> io::Result<Self> {
        let deflater = DeflateEncoder::new(Vec::new(), Compression::default());
        let mut out = BufWriter::new(flate2::CrcWriter::new(deflater));
        out.write_all(DECLARATION.as_bytes())?;
        xml(&mut out)?;
        let checked = out.into_inner().map_err(io::IntoInnerError::into_error)?;
        let crc32 = checked.crc().sum();
        let size = checked.get_ref().total_in();
        Ok(Self { name: name.into(), size, crc32, deflated: checked.into_inner().finish()? })
    }

    /// The two parts that begin a package, in the order that file type detectors look for.
    /// `types` pairs each part's name with the end of its content type, the main part first.
    pub(super) fn preamble(types: &[(String, &str)]) -> io::Result<Vec<Self>> {
        const PREFIX: &str = "application/vnd.openxmlformats";
        let overrides: String = types
            .iter()
            .map(|(name, kind)| {
                format!(r#"<Override PartName="/{name}" ContentType="{PREFIX}-officedocument.{kind}+xml"/>"#)
            })
            .collect();
        let content_types = format!(
            "<Types xmlns=\"{SCHEMAS}/package/2006/content-types\">\
             <Default Extension=\"rels\" ContentType=\"{PREFIX}-package.relationships+xml\"/>\
             <Default Extension=\"xml\" ContentType=\"application/xml\"/>\
             <Default Extension=\"dat\" ContentType=\"application/octet-stream\"/>{overrides}</Types>"
        );
        let main = types.iter().take(1).map(|(name, _)| ("officeDocument", name.clone()));
        Ok(vec![Self::new("[Content_Types].xml", &content_types)?, Self::relationships("_rels/.rels", main)?])
    }

    /// Links, each as its kind and its target. Their ids are `rId1`, `rId2` and so on.
    pub(super) fn relationships(
        name: &str,
        links: impl IntoIterator<Item = (&'static str, String)>,
    ) -> io::Result<Self> {
        Self::streamed(name, |out| {
            write!(out, r#"<Relationships xmlns="{SCHEMAS}/package/2006/relationships">"#)?;
            for (id, (kind, target)) in (1..).zip(links) {
                write!(
                    out,
                    r#"<Relationship Id="rId{id}" Type="{SCHEMAS}/officeDocument/2006/relationships/{kind}" Target="{target}"/>"#
                )?;
            }
            write!(out, "</Relationships>")
        })
    }
}
