//! The start of a gzip or zstd stream.
//!
//! Its blocks are stored, and not compressed. So a byte of the file has a known place in it, its length is known
//! before it is sent, and it costs no time. A decoder needs the rest of it just the same.

use std::ops::Range;

use scathe_evidence::audit::Encoding;

const BLOCK: u64 = 32 << 10;

pub fn name(encoding: Encoding) -> &'static str {
    match encoding {
        Encoding::Gzip => "gzip",
        Encoding::Zstd => "zstd",
    }
}

/// The stream of a file of `len` bytes, up to its byte `cut`: some bytes of the encoding's own, then some of the file,
/// and so on.
pub fn pieces(encoding: Encoding, len: u64, cut: u64) -> impl Iterator<Item = (Vec<u8>, Range<u64>)> {
    let header: &[u8] = match encoding {
        Encoding::Gzip => &[0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 3],
        // With no stated size, and a window of 128 KiB.
        Encoding::Zstd => &[0x28, 0xb5, 0x2f, 0xfd, 0, 0x38],
    };
    let blocks = (0..=cut).step_by(BLOCK as usize).map(move |start| {
        let size = BLOCK.min(len - start);
        (block_header(encoding, size as u16, start + size == len), start..cut.min(start + size))
    });
    [(header.to_vec(), 0..0)].into_iter().chain(blocks)
}

fn block_header(encoding: Encoding, size: u16, is_last: bool) -> Vec<u8> {
    match encoding {
        Encoding::Gzip => [&[is_last.into()][..], &size.to_le_bytes(), &(!size).to_le_bytes()].concat(),
        Encoding::Zstd => (u32::from(size) << 3 | u32::from(is_last)).to_le_bytes()[..3].to_vec(),
    }
}
