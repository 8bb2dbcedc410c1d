//! The links of a group: in a symbol table, in its object header, or in a fractal heap as attributes may be too.

use std::collections::BTreeMap;

use super::fields::Fields;
use super::{Hdf5, SIGNATURE_SIZE, SYMBOL_CACHE_SIZE};
use crate::Role::{self, Header, Index};
use crate::blame::{CheckKind, Guard};
use crate::cursor::{Step, optional_width, require};

// The flags of a link message. The lowest two bits choose the width of the name's length.
const HAS_CREATION_ORDER: u64 = 0x04;
const HAS_LINK_TYPE: u64 = 0x08;
const HAS_CHARACTER_SET: u64 = 0x10;
const HARD_LINK: u64 = 0;

// The flags of a link info or attribute info message.
const TRACKS_CREATION_ORDER: u64 = 0x01;
const INDEXES_CREATION_ORDER: u64 = 0x02;

/// The flag of a fractal heap whose direct blocks have checksums.
const CHECKS_DIRECT_BLOCKS: u64 = 0x02;
/// The type of heap id whose object lies in a direct block. Tiny and huge objects lie elsewhere.
const MANAGED_OBJECT: u64 = 0;
/// The signature, version and count of a symbol table node.
const SYMBOL_NODE_HEADER_SIZE: u64 = 8;

/// A fractal heap's blocks that hold objects: the address of each, by its offset in the heap.
#[derive(Default)]
struct FractalHeap {
    blocks: BTreeMap<u64, u64>,
    offset_width: u64,
}

impl Hdf5<'_, '_> {
    pub(super) fn symbol_table(&mut self, mut message: Fields) -> Step {
        let Some((tree, heap)) = message.address()?.zip(message.address()?) else { return Ok(()) };
        self.local_heap(heap)?;
        self.tree_v1(tree, self.length_width, "group-index", |file, _, node| file.symbol_node(node))
    }

    fn local_heap(&mut self, start: u64) -> Step {
        let mut header = self.signed(start, b"HEAP", 28)?;
        let _version_and_reserved = header.skip(4)?;
        let size = header.length()?;
        let _first_free = header.length()?;
        let names = header.address()?;
        self.unchecked(start, header.at() - start, "heap-header", Index)?;
        if let Some(at) = names {
            self.unchecked(at, size, "link-names", Header)?;
        }
        Ok(())
    }

    fn symbol_node(&mut self, start: u64) -> Step {
        let mut header = self.signed(start, b"SNOD", 4)?;
        let _version_and_reserved = header.skip(2)?;
        let count = header.number(2)?;
        let size = count * (2 * self.address_width + SYMBOL_CACHE_SIZE);
        self.unchecked(start, SYMBOL_NODE_HEADER_SIZE + size, "links", Index)?;
        let mut entries = self.fields(start + SYMBOL_NODE_HEADER_SIZE, size)?;
        for _ in 0..count {
            let _name = entries.skip(self.address_width)?;
            self.visit(entries.address()?)?;
            entries.skip(SYMBOL_CACHE_SIZE)?;
        }
        Ok(())
    }

    pub(super) fn link(&mut self, mut link: Fields) -> Step {
        let _version = link.skip(1)?;
        let flags = link.number(1)?;
        let is_hard = link.number(optional_width(flags, HAS_LINK_TYPE, 1))? == HARD_LINK;
        link.skip(
            optional_width(flags, HAS_CREATION_ORDER, 8) + optional_width(flags, HAS_CHARACTER_SET, 1),
        )?;
        let name_length = link.number(1 << (flags & 3))?;
        link.skip(name_length)?;
        if is_hard { self.visit(link.address()?) } else { Ok(()) }
    }

    /// Follows a link info or attribute info message to a heap and the trees that index it.
    pub(super) fn dense_storage(&mut self, mut message: Fields, holds_links: bool) -> Step {
        let _version = message.skip(1)?;
        let flags = message.number(1)?;
        if flags & TRACKS_CREATION_ORDER != 0 {
            let _highest_creation_index = message.skip(if holds_links { 8 } else { 2 })?;
        }
        let Some((heap, by_name)) = message.address()?.zip(message.address()?) else { return Ok(()) };

        let (name, role) = if holds_links { ("links", Index) } else { ("attributes", Header) };
        let heap = self.fractal_heap(heap, name, role)?;
        self.tree_v2(by_name, "group-index", |file, record| {
            if holds_links { file.link_in_heap(&heap, record) } else { Ok(()) }
        })?;
        if flags & INDEXES_CREATION_ORDER != 0
            && let Some(by_age) = message.address()?
        {
            self.tree_v2(by_age, "group-index", |_, _| Ok(()))?;
        }
        Ok(())
    }

    /// Follows a record of the name index: the name's hash, and the link's type, offset and length in the heap.
    fn link_in_heap(&mut self, heap: &FractalHeap, mut record: Fields) -> Step {
        let _hash = record.skip(4)?;
        let is_in_block = record.number(1)? == MANAGED_OBJECT;
        let offset = record.number(heap.offset_width)?;
        let len = record.number(record.left().min(2))?;
        if is_in_block && let Some((start, block)) = heap.blocks.range(..=offset).next_back() {
            let link = self.fields(block.saturating_add(offset - start), len)?;
            return self.link(link);
        }
        self.has_untraced_data = true;
        Ok(())
    }

    fn fractal_heap(&mut self, start: u64, name: &'static str, role: Role) -> Step<FractalHeap> {
        let mut header = self.signed(start, b"FRHP", 160)?;
        let _version_and_id_length = header.skip(3)?;
        let filters_length = header.number(2)?;
        if filters_length != 0 {
            // Its blocks are compressed.
            return Ok(FractalHeap::default());
        }
        let blocks_are_checked = header.number(1)? & CHECKS_DIRECT_BLOCKS != 0;
        // The largest size of a managed object, and the bookkeeping for huge objects, tiny objects and free space.
        header.skip(4 + 10 * self.length_width + 2 * self.address_width)?;
        let columns = header.number(2)?;
        let first_size = header.length()?;
        let largest_size = header.length()?;
        let offset_width = header.number(2)?.div_ceil(8);
        let _starting_rows = header.skip(2)?;
        let root = header.address()?;
        let rows = header.number(2)?;
        self.checked(start, header.at() - start, "heap-header", Index)?;
        require(columns > 0 && first_size > 0 && offset_width <= 8, "a heap's header is not valid")?;

        let mut heap = FractalHeap { blocks: BTreeMap::new(), offset_width };
        // Each block has a version, and the address of the heap's header.
        let prefix = 1 + self.address_width;
        // A block with no rows holds objects. Any other is a table of blocks, whose size doubles from row to row.
        let mut blocks = Vec::from_iter(root.map(|root| (root, first_size, rows)));
        while let Some((at, size, rows)) = blocks.pop() {
            let len = prefix + offset_width + rows * columns * self.address_width;
            let mut block = self.signed(at, if rows == 0 { b"FHDB" } else { b"FHIB" }, len)?;
            block.skip(prefix)?;
            let offset = block.number(offset_width)?;
            if rows == 0 {
                heap.blocks.insert(offset, at);
                let range = self.layout.add(at, size, name, role)?;
                if blocks_are_checked {
                    self.walk.check(
                        range.clone(),
                        CheckKind::Lookup3Within(SIGNATURE_SIZE + prefix + offset_width),
                    );
                }
                self.walk.guard(if blocks_are_checked { Guard::Checked } else { Guard::Encoded }, range);
                continue;
            }
            self.checked(at, SIGNATURE_SIZE + len, "heap-header", Index)?;
            for row in (0..rows * columns).map(|index| index / columns) {
                // The first two rows have blocks of the same size.
                let size = first_size.saturating_mul(1 << row.saturating_sub(1).min(63));
                let rows =
                    if size <= largest_size { 0 } else { (size / first_size / columns).max(1).ilog2() + 1 };
                if let Some(child) = block.address()? {
                    blocks.push((child, size, rows.into()));
                }
            }
        }
        Ok(heap)
    }
}
