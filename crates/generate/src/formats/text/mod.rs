//! Text formats. Each is a run of records, the last of which is padded to reach the exact size.

pub(super) mod csv;
pub(super) mod encoding;
pub(super) mod geojson;
pub(super) mod html;
pub(super) mod json;
mod json_style;
pub(super) mod log;
pub(super) mod md;
pub(super) mod otlp;
pub(super) mod records;
pub(super) mod rtf;
mod samples;
pub(super) mod toml;
pub(super) mod txt;
pub(super) mod xml;
pub(super) mod yaml;
