//! A dataset's chunks, and the five kinds of index that list them.

use super::fields::Fields;
use super::{CHECKSUM_SIZE, Hdf5};
use crate::Role::{Checksum, Index, Payload};
use crate::blame::{CheckKind, Codec, Guard};
use crate::cursor::{Step, require};
use crate::layout::span;

const INDEX: &str = "chunk-index";

// The ids of filters. Only those from 256 on, which are not HDF5's own, always have a name.
const DEFLATE: u64 = 1;
const SHUFFLE: u64 = 2;
const FLETCHER32: u64 = 3;
const FIRST_NAMED_FILTER: u64 = 256;
/// The width of a chunk's mask, which has a bit for each filter that it skipped.
const FILTER_MASK_SIZE: u64 = 4;

// The flags of a layout message of version 4.
const EDGES_ARE_UNFILTERED: u64 = 0x01;
const SINGLE_CHUNK_IS_FILTERED: u64 = 0x02;

// Its types of index.
const SINGLE_CHUNK: u64 = 1;
const IMPLICIT: u64 = 2;
const FIXED_ARRAY: u64 = 3;
const EXTENSIBLE_ARRAY: u64 = 4;
const B_TREE_V2: u64 = 5;

/// The signature, version and client id that each block of an array starts with.
const BLOCK_PREFIX_SIZE: u64 = 6;

/// What an object's messages say about its data.
#[derive(Default)]
pub struct Dataset {
    pub holds_numbers: bool,
    pub has_other_filter: bool,
    is_filtered: bool,
    /// Whether each chunk is a zlib stream, but for a sum after it.
    is_deflated: bool,
    /// Whether the last filter is Fletcher-32, so that each chunk ends with it.
    ends_with_sum: bool,
    shape: Vec<u64>,
    /// The size of a chunk before the filters.
    chunk_size: u64,
}

impl Dataset {
    pub fn read_shape(&mut self, mut message: Fields) -> Step {
        let version = message.number(1)?;
        let rank = message.number(1)?;
        let _flags_and_reserved = message.skip(if version == 1 { 6 } else { 2 })?;
        self.shape = (0..rank).map(|_| message.length()).collect::<Step<_>>()?;
        Ok(())
    }

    pub fn read_filters(&mut self, mut message: Fields) -> Step {
        let is_old = message.number(1)? == 1;
        let count = message.number(1)?;
        let _reserved = message.skip(if is_old { 6 } else { 0 })?;
        for _ in 0..count {
            let filter = message.number(2)?;
            let name_length = message.number(if is_old || filter >= FIRST_NAMED_FILTER { 2 } else { 0 })?;
            let _flags = message.skip(2)?;
            let values = message.number(2)?;
            // Each value has four bytes, and the old version pads them to a multiple of eight.
            let stored_values = if is_old { values.next_multiple_of(2) } else { values };
            message.skip(name_length + 4 * stored_values)?;

            // netCDF-4 takes the sum first and shuffles it in with the data.
            self.has_other_filter |=
                self.ends_with_sum || self.is_deflated || !matches!(filter, DEFLATE | SHUFFLE | FLETCHER32);
            self.is_filtered = true;
            self.is_deflated = filter == DEFLATE || (self.is_deflated && filter == FLETCHER32);
            self.ends_with_sum = filter == FLETCHER32;
        }
        Ok(())
    }

    /// The guard of the dataset's data. `None` if a filter hides whether it is checked.
    pub fn guard(&self) -> Option<Guard> {
        // A zlib stream ends with an Adler-32.
        if self.is_deflated || self.ends_with_sum {
            Some(Guard::Checked)
        } else if self.has_other_filter {
            None
        } else if self.holds_numbers {
            Some(Guard::Free)
        } else {
            Some(Guard::Encoded)
        }
    }
}

impl Hdf5<'_, '_> {
    /// Names one chunk. `skipped` has a bit for each filter that it did not pass through.
    fn chunk(&mut self, at: u64, size: u64, skipped: u64, dataset: &Dataset) -> Step {
        let sum = if dataset.ends_with_sum && skipped == 0 { size.min(CHECKSUM_SIZE) } else { 0 };
        let data = self.layout.add(at, size - sum, "chunk-data", Payload)?;
        let end = self.layout.add(data.end, sum, "fletcher32", Checksum)?.end;
        self.layout.unit(at..end);
        if skipped == 0
            && let Some(guard) = dataset.guard()
        {
            self.walk.guard(guard, at..end);
            if dataset.ends_with_sum {
                self.walk.check(at..end, CheckKind::Fletcher32);
            }
            if dataset.is_deflated {
                self.walk.check(data, CheckKind::decodes(Codec::Zlib));
            }
        }
        Ok(())
    }

    /// Follows an index's entry: an address and, if the chunk is filtered, its size and the filters that it skipped.
    fn chunk_entry(&mut self, mut entry: Fields, dataset: &Dataset) -> Step {
        let Some(at) = entry.address()? else { return Ok(()) };
        if !dataset.is_filtered {
            return self.chunk(at, dataset.chunk_size, 0, dataset);
        }
        let size = entry.number(entry.left().saturating_sub(FILTER_MASK_SIZE))?;
        self.chunk(at, size, entry.number(FILTER_MASK_SIZE)?, dataset)
    }

    fn chunk_entries(&mut self, entries: &mut Fields, count: u64, size: u64, dataset: &Dataset) -> Step {
        for _ in 0..count {
            self.chunk_entry(entries.take(size)?, dataset)?;
        }
        Ok(())
    }

    pub(super) fn chunk_tree(&mut self, root: u64, rank: u64, dataset: &Dataset) -> Step {
        // A key is the chunk's size and filter mask, of four bytes each, and eight bytes for each coordinate.
        self.tree_v1(root, 8 + 8 * rank, INDEX, |file, mut key, at| {
            file.chunk(at, key.number(4)?, key.number(4)?, dataset)
        })
    }

    /// Follows one of the indexes that came with version 4 of the layout message.
    pub(super) fn chunk_index(&mut self, mut layout: Fields, mut dataset: Dataset) -> Step {
        let flags = layout.number(1)?;
        let rank = layout.number(1)?;
        let width = layout.number(1)?;
        // The last is the size of one value.
        let chunk_shape = (0..rank).map(|_| layout.number(width)).collect::<Step<Vec<_>>>()?;
        dataset.chunk_size = chunk_shape.iter().fold(1, |size, &len| len.saturating_mul(size));
        if flags & EDGES_ARE_UNFILTERED != 0 {
            // Chunks at the edges are stored without the filters, and nothing else marks them.
            dataset = Dataset { has_other_filter: true, is_deflated: false, ends_with_sum: false, ..dataset };
        }

        let kind = layout.number(1)?;
        let mut single_size = dataset.chunk_size;
        let mut single_mask = 0;
        if kind == SINGLE_CHUNK && flags & SINGLE_CHUNK_IS_FILTERED != 0 {
            single_size = layout.length()?;
            single_mask = layout.number(FILTER_MASK_SIZE)?;
        }
        // The index's own header repeats its parameters.
        let parameters_size = match kind {
            FIXED_ARRAY => 1,
            EXTENSIBLE_ARRAY => 5,
            B_TREE_V2 => 6,
            _ => 0,
        };
        layout.skip(parameters_size)?;

        let Some(at) = layout.address()? else { return Ok(()) };
        match kind {
            SINGLE_CHUNK => self.chunk(at, single_size, single_mask, &dataset),
            // The chunks follow each other, and need no index.
            IMPLICIT => {
                let counts =
                    dataset.shape.iter().zip(chunk_shape).map(|(len, chunk)| len.div_ceil(chunk.max(1)));
                let size = counts.fold(dataset.chunk_size, u64::saturating_mul);
                self.layout.add_data(self.walk, span(at, size), "chunk-data", dataset.guard())
            }
            FIXED_ARRAY => self.fixed_array(at, &dataset),
            EXTENSIBLE_ARRAY => self.extensible_array(at, &dataset),
            // A B-tree's record ends with the chunk's coordinates, of eight bytes each.
            _ => self.tree_v2(at, INDEX, |file, mut record| {
                let entry = record.take(record.left().saturating_sub(8 * rank.saturating_sub(1)))?;
                file.chunk_entry(entry, &dataset)
            }),
        }
    }

    fn fixed_array(&mut self, start: u64, dataset: &Dataset) -> Step {
        let mut header = self.signed(start, b"FAHD", 20)?;
        let _version_and_client = header.skip(2)?;
        let entry_size = header.number(1)?;
        let per_page = 1 << header.number(1)?.min(32);
        let count = header.length()?;
        let block = header.address()?;
        self.checked(start, header.at() - start, INDEX, Index)?;
        let Some(block) = block else { return Ok(()) };

        let prefix = BLOCK_PREFIX_SIZE + self.address_width;
        if count <= per_page {
            return self.entry_block(block, prefix, count, entry_size, dataset);
        }

        // A large array is split into pages, each with a checksum. A bitmap says which have been written.
        let pages = count.div_ceil(per_page);
        let bitmap_size = pages.div_ceil(8);
        let is_written = self.fields(block + prefix, bitmap_size)?.skip(bitmap_size)?.to_vec();
        self.checked(block, prefix + bitmap_size, INDEX, Index)?;
        let first = block + prefix + bitmap_size + CHECKSUM_SIZE;
        for page in (0..pages).filter(|&page| has_bit(&is_written, page)) {
            let at = first.saturating_add(page.saturating_mul(per_page * entry_size + CHECKSUM_SIZE));
            self.entry_block(at, 0, per_page.min(count - page * per_page), entry_size, dataset)?;
        }
        Ok(())
    }

    /// Names and follows `count` entries, which lie between a prefix and a checksum.
    fn entry_block(&mut self, at: u64, prefix: u64, count: u64, size: u64, dataset: &Dataset) -> Step {
        self.checked(at, prefix + count * size, INDEX, Index)?;
        let mut entries = self.fields(at + prefix, count * size)?;
        self.chunk_entries(&mut entries, count, size, dataset)
    }

    /// The first entries are in the index block. Each level after that holds twice as many as the last, in data
    /// blocks that the index block lists itself or, from some level on, through a secondary block.
    fn extensible_array(&mut self, start: u64, dataset: &Dataset) -> Step {
        let mut header = self.signed(start, b"EAHD", 64)?;
        let _version_and_client = header.skip(2)?;
        let entry_size = header.number(1)?;
        let count_bits = header.number(1)?;
        let inline = header.number(1)?;
        let min_entries = header.number(1)?;
        let min_blocks = header.number(1)?;
        let per_page = 1 << header.number(1)?.min(32);
        let _statistics = header.skip(6 * self.length_width)?;
        let index = header.address()?;
        self.checked(start, header.at() - start, INDEX, Index)?;
        let is_valid = (8..=40).contains(&count_bits) && min_entries > 0 && min_blocks > 0;
        require(is_valid, "an array's header is not valid")?;
        let Some(index) = index else { return Ok(()) };

        let prefix = BLOCK_PREFIX_SIZE + self.address_width + count_bits.div_ceil(8);
        let array = ArrayShape { prefix, entry_size, per_page };
        let levels = 1 + count_bits - u64::from(min_entries.ilog2());
        let addresses = 2 * min_blocks + levels;
        let mut block = self.signed(index, b"EAIB", 10 + inline * entry_size + 8 * addresses)?;
        let _version_client_and_header = block.skip(2 + self.address_width)?;
        self.chunk_entries(&mut block, inline, entry_size, dataset)?;
        for level in 0..levels {
            let blocks = 1 << (level / 2);
            let entries = min_entries << level.div_ceil(2);
            if level < 2 * u64::from(min_blocks.ilog2()) {
                self.data_blocks(&mut block, blocks, entries, &[], &array, dataset)?;
            } else if let Some(at) = block.address()? {
                let bitmap = if entries > per_page { blocks * (entries / per_page).div_ceil(8) } else { 0 };
                let len = array.prefix + bitmap + blocks * self.address_width;
                self.checked(at, len, INDEX, Index)?;
                let mut secondary = self.fields(at + array.prefix, len - array.prefix)?;
                let is_written = secondary.skip(bitmap)?.to_vec();
                self.data_blocks(&mut secondary, blocks, entries, &is_written, &array, dataset)?;
            }
        }
        self.checked(index, block.at() - index, INDEX, Index)
    }

    /// Follows the addresses of one level's data blocks, each of which holds `entries` entries.
    fn data_blocks(
        &mut self,
        addresses: &mut Fields,
        blocks: u64,
        entries: u64,
        is_written: &[u8],
        array: &ArrayShape,
        dataset: &Dataset,
    ) -> Step {
        let ArrayShape { prefix, entry_size, per_page } = *array;
        for block in 0..blocks {
            let Some(at) = addresses.address()? else { continue };
            if entries <= per_page {
                self.entry_block(at, prefix, entries, entry_size, dataset)?;
                continue;
            }
            self.checked(at, prefix, INDEX, Index)?;
            let pages = entries / per_page;
            for page in (0..pages).filter(|page| has_bit(is_written, block * pages + page)) {
                let at = at + prefix + CHECKSUM_SIZE + page * (per_page * entry_size + CHECKSUM_SIZE);
                self.entry_block(at, 0, per_page, entry_size, dataset)?;
            }
        }
        Ok(())
    }
}

/// The shape of an extensible array's blocks.
struct ArrayShape {
    prefix: u64,
    entry_size: u64,
    per_page: u64,
}

/// Whether a bit is set, counting from the highest bit of the first byte.
fn has_bit(bitmap: &[u8], index: u64) -> bool {
    bitmap.get((index / 8) as usize).is_some_and(|byte| byte & 0x80 >> (index % 8) != 0)
}
