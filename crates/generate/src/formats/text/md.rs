//! Markdown.

use scathe_damage::Rng;

use super::encoding::{BOM, Encoding, Storage, UNICODE_ENCODING};
use super::records::{self, Layout};
use crate::formats::format::LARGEST;
use crate::formats::{Format, prose};

pub(crate) static MD: Format = Format {
    name: "md",
    aliases: &["markdown"],
    extension: "md",
    mime: "text/markdown",
    description: "headings, paragraphs and lists",
    padding: "the last paragraph is written to fit",
    version: 1,
    settings: &[UNICODE_ENCODING, BOM.optional()],
    is_archive: false,
    largest: LARGEST,
    smallest: |request| Ok(records::smallest(&Blocks(Storage::of(&MD, request)?))),
    plan: |request| Ok(records::plan(request, Blocks(Storage::of(&MD, request)?))),
};

struct Blocks(Storage);

impl Layout for Blocks {
    fn head(&self) -> String {
        self.0.bom.into()
    }

    fn rest(&self, _: &mut Rng, note: &str) -> String {
        format!("{note}\n")
    }

    fn ordinary(&self, random: &mut Rng) -> String {
        match random.below(5) {
            0 => format!("## {}\n\n{}\n\n", prose::title(random), prose::paragraph(random)),
            1 => {
                let item = |_| format!("- **{}**: {}\n", prose::title(random), prose::sentence(random));
                (0..3).map(item).collect::<String>() + "\n"
            }
            _ => prose::paragraph(random) + "\n\n",
        }
    }

    fn labelled(&self, _: &mut Rng, label: &str) -> Option<String> {
        // In a code span the label stays text, provided that the fence is longer than any in it.
        let fence = "`".repeat(label.matches('`').count() + 1);
        Some(format!("# {fence} {label} {fence}\n\n"))
    }

    fn is_free_form(&self) -> bool {
        true
    }

    fn encoding(&self) -> Encoding {
        self.0.encoding
    }

    fn sample(&self) -> Option<&'static str> {
        self.0.sample
    }
}
