//! HTML.

use scathe_damage::Rng;

use super::records::{self, Layout};
use crate::write::format::LARGEST;
use crate::write::{Format, prose};

pub(crate) static HTML: Format = Format {
    name: "html",
    aliases: &["htm"],
    extension: "html",
    mime: "text/html",
    description: "a page of headings, paragraphs and lists",
    padding: "the last paragraph is written to fit",
    version: 1,
    settings: &[],
    is_archive: false,
    largest: LARGEST,
    smallest: |_| Ok(records::smallest(&Page(None))),
    plan: |request| Ok(records::plan(request, Page(request.label.as_deref().map(prose::escape_markup)))),
};

/// A page, with its label as markup.
struct Page(Option<String>);

impl Layout for Page {
    fn head(&self) -> String {
        let title = self.0.as_deref().unwrap_or("Notes");
        let heading = self.0.as_ref().map(|label| format!("<h1>{label}</h1>\n")).unwrap_or_default();
        format!(
            "<!DOCTYPE html>\n<html><head><meta charset=\"utf-8\"><title>{title}</title></head><body>\n{heading}"
        )
    }

    fn rest(&self, _: &mut Rng, note: &str) -> String {
        // The postscript mark keeps the paragraph from being empty in the smallest page.
        format!("<p>PS {note}</p>\n")
    }

    fn ordinary(&self, random: &mut Rng) -> String {
        match random.below(5) {
            0 => format!("<h2>{}</h2>\n<p>{}</p>\n", prose::title(random), prose::paragraph(random)),
            1 => {
                let items: String =
                    (0..3).map(|_| format!("<li>{}</li>\n", prose::sentence(random))).collect();
                format!("<ul>\n{items}</ul>\n")
            }
            _ => format!("<p>{}</p>\n", prose::paragraph(random)),
        }
    }

    fn labelled(&self, _: &mut Rng, _: &str) -> Option<String> {
        None
    }

    fn tail(&self) -> &'static str {
        "</body></html>\n"
    }
}
