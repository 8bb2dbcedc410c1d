//! The links of a group: in a symbol table, in its object header, or in a fractal heap as attributes may be too.

use std::collections::BTreeMap;

use super::Hdf5;
use super::fields::Fields;
use crate::Role::{self, Header, Index};
use crate::blame::Guard;
use crate::cursor::{Step, require};

/// A fractal heap's blocks that hold objects: the address of each, by its offset in the heap.
#[derive(Default)]
struct Heap {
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
        header.skip(4)?;
        let size = header.length()?;
        let _first_free = header.length()?;
        let names = header.address()?;
        self.unchecked(start, header.at() - start, "heap-header", Index)?;
        names.map_or(Ok(()), |at| self.unchecked(at, size, "link-names", Header))
    }

    fn symbol_node(&mut self, start: u64) -> Step {
        let count = self.signed(start, b"SNOD", 4)?.number(4)? >> 16;
        let size = count * (2 * self.address_width + 24);
        self.unchecked(start, 8 + size, "links", Index)?;
        let mut entries = self.fields(start + 8, size)?;
        for _ in 0..count {
            let _name = entries.skip(self.address_width)?;
            self.visit(entries.address()?)?;
            entries.skip(24)?;
        }
        Ok(())
    }

    pub(super) fn link(&mut self, mut link: Fields) -> Step {
        let flags = link.number(2)? >> 8;
        let present = |flag: u64, width: u64| if flags & flag != 0 { width } else { 0 };
        let is_hard = link.number(present(0x08, 1))? == 0;
        // The creation order and the character set.
        link.skip(present(0x04, 8) + present(0x10, 1))?;
        let name_length = link.number(1 << (flags & 3))?;
        link.skip(name_length)?;
        if is_hard { self.visit(link.address()?) } else { Ok(()) }
    }

    /// Follows a link info or attribute info message to a heap and the trees that index it.
    pub(super) fn dense_storage(&mut self, mut message: Fields, holds_links: bool) -> Step {
        let flags = message.number(2)? >> 8;
        if flags & 1 != 0 {
            message.skip(if holds_links { 8 } else { 2 })?;
        }
        let Some((heap, by_name)) = message.address()?.zip(message.address()?) else { return Ok(()) };
        let (name, role) = if holds_links { ("links", Index) } else { ("attributes", Header) };
        let heap = self.fractal_heap(heap, name, role)?;
        self.tree_v2(by_name, "group-index", |file, record| {
            if holds_links { file.link_in_heap(&heap, record) } else { Ok(()) }
        })?;
        let by_age = if flags & 2 != 0 { message.address()? } else { None };
        by_age.map_or(Ok(()), |tree| self.tree_v2(tree, "group-index", |_, _| Ok(())))
    }

    /// A record is the name's hash, and the link's type, offset and length in the heap.
    fn link_in_heap(&mut self, heap: &Heap, mut record: Fields) -> Step {
        record.skip(4)?;
        let is_in_block = record.number(1)? == 0;
        let offset = record.number(heap.offset_width)?;
        let len = record.number(record.left().min(2))?;
        let Some((start, block)) = heap.blocks.range(..=offset).next_back().filter(|_| is_in_block) else {
            self.has_untraced_data = true;
            return Ok(());
        };
        let link = self.fields(block.saturating_add(offset - start), len)?;
        self.link(link)
    }

    fn fractal_heap(&mut self, start: u64, name: &'static str, role: Role) -> Step<Heap> {
        let mut header = self.signed(start, b"FRHP", 160)?;
        header.skip(3)?;
        if header.number(2)? != 0 {
            // Its blocks are compressed.
            return Ok(Heap::default());
        }
        let blocks_are_checked = header.number(1)? & 2 != 0;
        header.skip(4 + 10 * self.length_width + 2 * self.address_width)?;
        let columns = header.number(2)?;
        let first_size = header.length()?;
        let largest_size = header.length()?;
        let offset_width = header.number(2)?.div_ceil(8);
        header.skip(2)?;
        let root = header.address()?;
        let rows = header.number(2)?;
        self.checked(start, header.at() - start, "heap-header", Index)?;
        require(columns > 0 && first_size > 0 && offset_width <= 8, "a heap's header is not valid")?;

        let mut heap = Heap { blocks: BTreeMap::new(), offset_width };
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
                self.walk.guard(if blocks_are_checked { Guard::Checked } else { Guard::Encoded }, range);
                continue;
            }
            self.checked(at, 4 + len, "heap-header", Index)?;
            for row in (0..rows * columns).map(|index| index / columns) {
                let size = first_size.saturating_mul(1 << row.saturating_sub(1).min(63));
                let rows =
                    if size <= largest_size { 0 } else { (size / first_size / columns).max(1).ilog2() + 1 };
                blocks.extend(block.address()?.map(|child| (child, size, rows.into())));
            }
        }
        Ok(heap)
    }
}
