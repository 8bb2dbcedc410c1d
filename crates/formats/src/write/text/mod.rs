//! Text formats. Each is a run of records, the last of which is padded to reach the exact size.

pub(super) mod csv;
pub(super) mod encoding;
pub(super) mod html;
pub(super) mod json;
pub(super) mod log;
pub(super) mod md;
pub(super) mod records;
pub(super) mod txt;
pub(super) mod xml;
