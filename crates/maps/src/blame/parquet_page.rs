//! Whether a damaged Parquet page with no checksum is still valid, so that no reader could have refused it.

use std::ops::Range;

use crate::cursor::{Cursor, Step, little_endian, varint_value};

/// A larger page is not decoded. Writers aim at 1 MiB.
pub const MAX_PAGE_BYTES: u64 = 16 << 20;

// Values of `CompressionCodec`.
pub const UNCOMPRESSED: u64 = 0;
const SNAPPY: u64 = 1;
const ZSTD: u64 = 6;

/// A dictionary index has at most 32 bits. Such a number spans at most 5 bytes, as a varint or at any bit offset.
const MAX_INDEX_BITS: u8 = 32;
const MAX_INDEX_BYTES: usize = 5;

/// What it takes to decode one page.
#[derive(Clone, Debug)]
pub struct EncodedPage {
    /// Where the stored page lies. In a page of the second version this leaves out the levels, which are never
    /// compressed.
    pub bytes: Range<u64>,
    pub codec: u64,
    pub decoded_len: u64,
    /// How many runs of levels come first, each after its length.
    pub level_runs: u8,
    pub values: Values,
}

#[derive(Clone, Copy, Debug)]
pub enum Values {
    /// Numbers, of which every bit pattern is valid.
    Bare,
    /// Strings, each after its length.
    Strings,
    /// Indices into a dictionary with this many entries.
    Indices(u64),
}

impl EncodedPage {
    /// Whether the damaged page is known to be valid. A codec that we cannot decode gives `false`.
    pub fn is_still_valid(&self, original: &mut Cursor, damaged: &mut Cursor) -> Step<bool> {
        let (Some(original), Some(damaged)) = (self.decompress(original)?, self.decompress(damaged)?) else {
            return Ok(false);
        };
        Ok(self.has_valid_values(&original, &damaged) == Some(true))
    }

    fn decompress(&self, file: &mut Cursor) -> Step<Option<Vec<u8>>> {
        let mut stored = Vec::new();
        file.scan(self.bytes.clone(), |piece| stored.extend_from_slice(piece))?;
        let mut page = vec![0; self.decoded_len as usize];
        let len = match self.codec {
            UNCOMPRESSED => return Ok(Some(stored)),
            SNAPPY => snap::raw::Decoder::new().decompress(&stored, &mut page).ok(),
            ZSTD => zstd::bulk::decompress_to_buffer(&stored, &mut page).ok(),
            _ => None,
        };
        Ok((len == Some(page.len())).then_some(page))
    }

    /// Whether the damaged page holds as many valid values as the original. `None` if it does not decode.
    fn has_valid_values(&self, original: &[u8], damaged: &[u8]) -> Option<bool> {
        let mut values = original;
        for _ in 0..self.level_runs {
            take_counted(&mut values)?;
        }
        // The levels say how many values there are, so they must be unchanged.
        let changed = damaged.strip_prefix(&original[..original.len() - values.len()])?;
        Some(match self.values {
            Values::Bare => true,
            Values::Strings => shape_of_strings(changed)? == shape_of_strings(values)?,
            Values::Indices(entries) => count_indices(changed, entries)? == count_indices(values, u64::MAX)?,
        })
    }
}

/// Splits off bytes that follow their 32-bit length.
fn take_counted<'a>(bytes: &mut &'a [u8]) -> Option<&'a [u8]> {
    let len = u32::from_le_bytes(*bytes.split_off(..4)?.first_chunk()?);
    bytes.split_off(..len as usize)
}

/// How many strings there are, and whether all are UTF-8.
fn shape_of_strings(mut bytes: &[u8]) -> Option<(u64, bool)> {
    let mut count = 0;
    let mut is_text = true;
    while !bytes.is_empty() {
        is_text &= str::from_utf8(take_counted(&mut bytes)?).is_ok();
        count += 1;
    }
    Some((count, is_text))
}

/// Counts the dictionary indices in Parquet's hybrid of run-length encoding and bit packing. Returns `None` if
/// they do not decode, or if one is not below `entries`.
fn count_indices(mut bytes: &[u8], entries: u64) -> Option<u64> {
    // The width in bits comes first. Then each run is one repeated index, or packed groups of eight.
    let width = usize::from(*bytes.split_off_first().filter(|&&width| width <= MAX_INDEX_BITS)?);
    let mut count = 0;
    while !bytes.is_empty() {
        let header = take_varint(&mut bytes)?;
        let len = header / 2;
        let is_packed = header % 2 == 1;
        let run_size = if is_packed { len as usize * width } else { width.div_ceil(8) };
        let run = bytes.split_off(..run_size)?;

        let stored_width = if is_packed { width } else { 8 * run.len() };
        let mut starts = (0..8 * run.len()).step_by(stored_width.max(1));
        if starts.any(|start| bits(run, start, stored_width) >= entries) {
            return None;
        }
        count += if is_packed { 8 * len } else { len };
    }
    Some(count)
}

fn take_varint(bytes: &mut &[u8]) -> Option<u64> {
    let len = bytes.iter().take(MAX_INDEX_BYTES).position(|byte| byte & 0x80 == 0)? + 1;
    Some(varint_value(bytes.split_off(..len)?))
}

/// The number in the `width` bits from bit `start` on, lowest first.
fn bits(bytes: &[u8], start: usize, width: usize) -> u64 {
    let rest = &bytes[start / 8..];
    let word = little_endian(&rest[..rest.len().min(MAX_INDEX_BYTES)]);
    word >> (start % 8) & ((1 << width) - 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_index_must_be_in_the_dictionary() {
        // Three bits each: 0 to 7 packed, and then 5 repeated 300 times.
        let page = [3, 0b11, 0b1000_1000, 0b1100_0110, 0b1111_1010, 0xd8, 0x04, 5];
        assert_eq!(count_indices(&page, 8), Some(308));
        assert_eq!(count_indices(&page, 7), None);
        assert_eq!(count_indices(&[3, 2, 9], 8), None);
        assert_eq!(count_indices(&page[..4], 8), None);
    }

    #[test]
    fn strings_must_fill_the_page() {
        assert_eq!(shape_of_strings(b"\x01\0\0\0a\0\0\0\0"), Some((2, true)));
        assert_eq!(shape_of_strings(b"\x01\0\0\0\xe1"), Some((1, false)));
        assert_eq!(shape_of_strings(b"\x02\0\0\0a"), None);
    }
}
