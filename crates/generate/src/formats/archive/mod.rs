//! Archives. Their members are stored unless compression is asked for, so that sizes are known before any content is.

mod checksum;
mod entries;
pub(super) mod targz;
pub(super) mod zip;
pub(super) mod zip_layout;
mod zip_lock;
