//! Files of an exact size.
//!
//! [`find`] a [`Format`], have it [`plan`](Format::plan) a [`Request`], then stream the [`Plan`].
//! Everything that can be refused is refused while planning, before a byte is written.

mod error;
mod format;
mod request;
mod settings;

mod filler;
mod prose;
mod random;

mod txt;

pub use error::Error;
pub use format::{Format, Plan};
pub use request::{Member, Request};
pub use settings::{Kind, Setting, Settings, Value};

/// Every format, in the order that lists show them.
pub static FORMATS: &[&Format] = &[&txt::TXT];

/// Looks a format up by name, alias or extension, in any letter case: `PNG`, `jpeg`, `.tar.gz`.
pub fn find(name: &str) -> Result<&'static Format, Error> {
    let typed = name.trim().trim_start_matches('.').to_lowercase();
    let found = FORMATS.iter().find(|format| format.spellings().any(|known| known == typed));
    found.copied().ok_or_else(|| Error::UnknownFormat {
        name: name.to_owned(),
        nearest: error::nearest(&typed, FORMATS.iter().flat_map(|format| format.spellings())),
    })
}
