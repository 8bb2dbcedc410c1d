//! B-trees of versions 1 and 2, which index both groups and chunks.

use super::Hdf5;
use super::fields::{Fields, width_for};
use crate::Role::Index;
use crate::cursor::{Step, require};
use crate::walk::NESTING_LIMIT;

/// The signature, version, type and checksum of a node of version 2.
const NODE_OVERHEAD: u64 = 10;

impl Hdf5<'_, '_> {
    /// Shows each leaf entry of a version 1 tree to `visit`: its key, and the address of its child.
    pub(super) fn tree_v1(
        &mut self,
        root: u64,
        key_size: u64,
        name: &'static str,
        mut visit: impl FnMut(&mut Self, Fields, u64) -> Step,
    ) -> Step {
        let mut nodes = vec![root];
        while let Some(at) = nodes.pop() {
            let mut header = self.signed(at, b"TREE", 4)?;
            // The node's type comes before its level.
            let level = header.number(2)? >> 8;
            let count = header.number(2)?;
            // The addresses of both siblings follow. Then keys and children take turns, with a key at each end.
            let entries_at = at + 8 + 2 * self.address_width;
            let size = count * (key_size + self.address_width) + key_size;
            self.unchecked(at, entries_at - at + size, name, Index)?;
            let mut entries = self.fields(entries_at, size)?;
            for _ in 0..count {
                let key = entries.take(key_size)?;
                match entries.address()? {
                    Some(child) if level > 0 => nodes.push(child),
                    Some(child) => visit(self, key, child)?,
                    None => {}
                }
            }
        }
        Ok(())
    }

    /// Shows each record of a version 2 tree to `visit`.
    pub(super) fn tree_v2(
        &mut self,
        start: u64,
        name: &'static str,
        mut visit: impl FnMut(&mut Self, Fields) -> Step,
    ) -> Step {
        let mut header = self.signed(start, b"BTHD", 40)?;
        let _version_and_type = header.skip(2)?;
        let node_size = header.number(4)?;
        let record_size = header.number(2)?;
        let depth = header.number(2)?;
        let _split_and_merge_percent = header.skip(2)?;
        let root = header.address()?;
        let count = header.number(2)?;
        let _total = header.length()?;
        self.checked(start, header.at() - start, name, Index)?;
        require(record_size > 0 && depth < NESTING_LIMIT.into(), "a B-tree's header is not valid")?;

        // A pointer counts the records in its child and, above the lowest level, in all that is below it. The
        // widths of both follow from the most that there could be.
        let room = node_size.saturating_sub(NODE_OVERHEAD);
        let mut most_below = room / record_size;
        let count_width = width_for(most_below);
        let mut total_widths = vec![0];
        for level in 0..depth as usize {
            let pointer = self.address_width + count_width + total_widths[level];
            let most = room.saturating_sub(pointer) / (record_size + pointer);
            most_below = most_below.saturating_mul(most + 1).saturating_add(most);
            total_widths.push(width_for(most_below));
        }

        let mut nodes = Vec::from_iter(root.map(|root| (root, count, depth as usize)));
        while let Some((at, count, level)) = nodes.pop() {
            let mut node = self.signed(at, if level == 0 { b"BTLF" } else { b"BTIN" }, node_size)?;
            let _version_and_type = node.skip(2)?;
            for _ in 0..count {
                visit(self, node.take(record_size)?)?;
            }
            let children = if level > 0 { count + 1 } else { 0 };
            for _ in 0..children {
                let child = node.address()?;
                let count = node.number(count_width)?;
                node.skip(total_widths[level - 1])?;
                if let Some(child) = child {
                    nodes.push((child, count, level - 1));
                }
            }
            self.checked(at, node.at() - at, name, Index)?;
        }
        Ok(())
    }
}
