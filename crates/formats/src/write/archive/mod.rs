//! Archives. Their members are stored, not compressed, so that sizes are known before any content is.

mod entries;
pub(super) mod targz;
pub(super) mod zip;
pub(super) mod zip_layout;
