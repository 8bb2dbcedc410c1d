//! Files of an exact size.
//!
//! [`find`] a [`Format`], have it [`plan`](Format::plan) a [`Request`], then stream the [`Plan`].
//! Everything that can be refused is refused while planning, before a byte is written.

mod error;
mod format;
mod plan;
mod request;
mod settings;
mod size;
mod stream;
mod syntax;

mod boxes;
mod filler;
mod prose;

mod archive;
mod embed;
mod eml;
mod image;
mod office;
mod pdf;
mod text;
mod video;
mod wav;

pub use error::Error;
pub use format::{FOREIGN, Format};
pub use plan::Plan;
pub use request::{Member, Request};
pub use settings::{Kind, Setting, Settings, Value};
pub use size::{Size, SizeError};

/// Every format, in the order that lists show them.
pub static FORMATS: &[&Format] = &[
    &pdf::PDF,
    &office::docx::DOCX,
    &office::xlsx::XLSX,
    &office::pptx::PPTX,
    &image::png::PNG,
    &image::jpg::JPG,
    &image::bmp::BMP,
    &image::gif::GIF,
    &image::ico::ICO,
    &image::svg::SVG,
    &image::tiff::TIFF,
    &image::webp::WEBP,
    &image::avif::AVIF,
    &image::jxl::JXL,
    &text::txt::TXT,
    &text::md::MD,
    &text::csv::CSV,
    &text::json::JSON,
    &text::xml::XML,
    &text::html::HTML,
    &text::log::LOG,
    &archive::zip::ZIP,
    &archive::targz::TARGZ,
    &wav::WAV,
    &video::mp4::MP4,
    &video::webm::WEBM,
    &eml::EML,
    &text::rtf::RTF,
    &text::yaml::YAML,
    &text::toml::TOML,
    &text::geojson::GEOJSON,
    &text::otlp::OTLP,
];

/// Looks a format up by name, alias or extension, in any letter case: `PNG`, `jpeg`, `.tar.gz`.
pub fn find(name: &str) -> Result<&'static Format, Error> {
    let typed = name.trim().trim_start_matches('.').to_lowercase();
    let found = FORMATS.iter().find(|format| format.spellings().any(|known| known == typed));
    found.copied().ok_or_else(|| Error::UnknownFormat {
        name: name.to_owned(),
        nearest: scathe_damage::nearest(&typed, FORMATS.iter().flat_map(|format| format.spellings())),
    })
}

impl Format {
    /// The extension of a file with these settings.
    pub fn extension_for(&self, settings: &Settings) -> &'static str {
        if self.name == text::otlp::OTLP.name && text::otlp::is_one_document(settings) {
            "json"
        } else {
            self.extension
        }
    }
}
