//! Text formats. Each is a run of records, the last of which is written to measure.

pub(super) mod csv;
pub(super) mod encoding;
pub(super) mod html;
pub(super) mod json;
pub(super) mod log;
pub(super) mod md;
pub(super) mod records;
pub(super) mod txt;
pub(super) mod xml;
