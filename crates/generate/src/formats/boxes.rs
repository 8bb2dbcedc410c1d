//! The boxes of the ISO base media file format, which AVIF, JPEG XL and MP4 are made of.

use std::io::{self, Write};

use super::filler::Filler;

/// A box's size and type.
pub(super) const BOX_HEADER: u64 = 8;

/// The start of an ISO box with `content` bytes in it.
pub(super) fn box_header(name: &[u8; 4], content: u64) -> Vec<u8> {
    [((BOX_HEADER + content) as u32).to_be_bytes(), *name].concat()
}

/// Writes a box of `length` bytes in all, which readers skip.
pub(super) fn write_free_box(length: u64, seed: u64, out: &mut dyn Write) -> io::Result<()> {
    out.write_all(&box_header(b"free", length - BOX_HEADER))?;
    Filler::noise(seed, length - BOX_HEADER).write_to(out)
}
