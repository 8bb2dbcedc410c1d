//! HDF5, and so netCDF-4 and MATLAB 7.3. Everything is found by following addresses from the superblock.

mod chunks;
mod fields;
mod groups;
mod object;
mod trees;

use std::collections::HashSet;

use fields::Fields;

use super::Mapper;
use super::Role::{self, Checksum, Header, Length, Magic, Padding, Payload};
use super::blame::{Cause, CheckKind, Guard, Rules, part};
use super::cursor::{CUT_SHORT, Step, require, within_limit};
use super::layout::Layout;
use super::walk::Walk;

pub const MAPPER: Mapper = Mapper { formats: &["hdf5"], walk, reseal: None, rules: &RULES };

const RULES: Rules = Rules {
    guards: &[(Guard::Fixed, &["magic"]), (Guard::Encoded, &["global-heap"])],
    part: part!("chunk"),
    checksum: "this part of the file has a checksum, and the reader did not check it",
    cut: Some(Cause::reader(
        "shorter than its header says",
        "the superblock states the size of the file, so refuse one that holds less",
    )),
    unprotected: Cause::format(
        "no checksum",
        "write it with `fletcher32=True`, which checks the data, and `libver=\"latest\"`, which checks the metadata",
    ),
    fills_the_file: true,
    ..Rules::DEFAULT
};

const MAGIC: &[u8] = b"\x89HDF\r\n\x1a\n";
/// The superblock may follow a user block whose size is a power of two. MATLAB's has 512 bytes.
const SUPERBLOCK_PLACES: [u64; 5] = [0, 512, 1024, 2048, 4096];
const OBJECT_LIMIT: usize = 1_000_000;

const SIGNATURE_SIZE: u64 = 4;
const CHECKSUM_SIZE: u64 = 4;
/// What a symbol table entry has after its two addresses: a cache type, reserved bytes and a scratch pad.
const SYMBOL_CACHE_SIZE: u64 = 24;
/// The size of the header of a global heap, and of each object in it. Both have a length at offset 8.
const HEAP_HEADER_SIZE: u64 = 16;
/// How far into a gap a global heap is looked for.
const HEAP_SEARCH_SIZE: u64 = 16 << 10;

struct Hdf5<'w, 'a> {
    walk: &'w mut Walk<'a>,
    layout: Layout,
    /// The offset of the superblock, which addresses count from.
    base: u64,
    address_width: u64,
    length_width: u64,
    /// The object headers that are still to be mapped.
    waiting: Vec<u64>,
    seen: HashSet<u64>,
    /// Whether some data is stored in a way that is not followed.
    has_untraced_data: bool,
}

fn walk(walk: &mut Walk) -> Step {
    for base in SUPERBLOCK_PLACES {
        if walk.file.has(base, MAGIC)? {
            return file(walk, base);
        }
    }
    Ok(())
}

fn file(walk: &mut Walk, base: u64) -> Step {
    walk.claim("hdf5");
    walk.fields(&[(base, "user-block", Header), (8, "magic", Magic)])?;
    let version = walk.file.le(base + 8, 1)?;
    // The superblock's fields "size of offsets" and "size of lengths".
    let widths = base + if version < 2 { 13 } else { 9 };
    let address_width = walk.file.le(widths, 1)?;
    let length_width = walk.file.le(widths + 1, 1)?;
    require(
        [address_width, length_width].iter().all(|width| (2..=8).contains(width)),
        "a size is not valid",
    )?;

    let mut file = Hdf5 {
        layout: Layout::new(walk),
        walk,
        base,
        address_width,
        length_width,
        waiting: Vec::new(),
        seen: HashSet::new(),
        has_untraced_data: false,
    };
    let end = file.superblock(version)?;
    while let Some(at) = file.waiting.pop() {
        file.object(at)?;
    }
    file.global_heaps()?;

    let gap = if file.has_untraced_data { ("untraced-data", Payload) } else { ("unused-space", Padding) };
    let layout = file.layout;
    layout.finish(walk, end, gap)
}

impl Hdf5<'_, '_> {
    /// Names the superblock, queues the root group, and returns where the file ends.
    fn superblock(&mut self, version: u64) -> Step<u64> {
        let width = self.address_width;
        let fixed_size = match version {
            0 => 24,
            1 => 28,
            _ => 12,
        };
        // Addresses follow: the base, the extension (the free space before version 2), and the end of the file.
        let addresses = self.base + fixed_size;
        let mut fields = self.fields(addresses + width, 5 * width)?;
        let extension = fields.address()?;
        let end = fields.number(width)?;
        if end > self.walk.file.len {
            return Err(CUT_SHORT);
        }
        if version < 2 {
            // The driver's address, and the name in the root group's entry.
            fields.skip(2 * width)?;
        } else {
            self.visit(extension)?;
        }
        self.visit(fields.address()?)?;

        self.walk.until(addresses + 2 * width, "superblock", Header)?;
        self.walk.take(width, "file-size", Length)?;
        if version < 2 {
            self.walk.take(3 * width + SYMBOL_CACHE_SIZE, "superblock", Header)?;
        } else {
            self.walk
                .fields(&[(width, "superblock", Header), (CHECKSUM_SIZE, "metadata-checksum", Checksum)])?;
            self.walk.guard_from(Guard::Checked, self.base);
            self.walk.check_from(self.base, CheckKind::Lookup3);
        }
        Ok(end)
    }

    /// Queues an object. Several links may lead to one.
    fn visit(&mut self, address: Option<u64>) -> Step {
        if let Some(address) = address
            && self.seen.insert(address)
        {
            self.waiting.push(address);
        }
        within_limit(self.seen.len() <= OBJECT_LIMIT, "it has more than a million objects")
    }

    /// Reads up to `len` bytes, to be taken apart.
    fn fields(&mut self, at: u64, len: u64) -> Step<Fields> {
        Fields::read(self, at, len)
    }

    /// Checks a structure's signature, and reads up to `len` bytes after it.
    fn signed(&mut self, at: u64, signature: &[u8; 4], len: u64) -> Step<Fields> {
        require(self.walk.file.has(at, signature)?, "an address leads to the wrong kind of structure")?;
        self.fields(at + SIGNATURE_SIZE, len)
    }

    /// Names bytes that no checksum covers.
    fn unchecked(&mut self, at: u64, len: u64, name: &'static str, role: Role) -> Step {
        let range = self.layout.add(at, len, name, role)?;
        self.walk.guard(Guard::Encoded, range);
        Ok(())
    }

    /// Names bytes that are followed by their checksum.
    fn checked(&mut self, at: u64, len: u64, name: &'static str, role: Role) -> Step {
        let end = self.layout.add(at, len, name, role)?.end;
        self.checksum(at, end)
    }

    /// Names the checksum at `at` of the bytes from `start` on.
    fn checksum(&mut self, start: u64, at: u64) -> Step {
        let end = self.layout.add(at, CHECKSUM_SIZE, "metadata-checksum", Checksum)?.end;
        self.walk.guard(Guard::Checked, start..end);
        self.walk.check(start..end, CheckKind::Lookup3);
        Ok(())
    }

    /// Strings of variable length lie in heaps that only the data points to, so the gaps are searched for them.
    fn global_heaps(&mut self) -> Step {
        for gap in self.layout.gaps() {
            let mut at = gap.start;
            // What a gap starts with may be the unused end of a node.
            while let Some(start) = self.find_heap(at, gap.end)? {
                let size =
                    self.walk.file.le(start + 8, self.length_width)?.clamp(HEAP_HEADER_SIZE, gap.end - start);
                let used = self.heap_use(start, start + size)?;
                self.layout.add(start, used - start, "global-heap", Payload)?;
                at = start + size;
            }
        }
        Ok(())
    }

    fn find_heap(&mut self, at: u64, end: u64) -> Step<Option<u64>> {
        let bytes = self.walk.file.up_to(at, (end - at).min(HEAP_SEARCH_SIZE))?;
        let found = memchr::memmem::find(bytes, b"GCOL\x01\0\0\0").map(|index| at + index as u64);
        Ok(found.filter(|start| start + HEAP_HEADER_SIZE <= end))
    }

    /// The offset at which a global heap's free space starts. The free space is the object with number 0.
    fn heap_use(&mut self, start: u64, end: u64) -> Step<u64> {
        let mut at = start + HEAP_HEADER_SIZE;
        while at + HEAP_HEADER_SIZE <= end && self.walk.file.le(at, 2)? != 0 {
            let size = self.walk.file.le(at + 8, self.length_width)?;
            at += HEAP_HEADER_SIZE + size.min(end).next_multiple_of(8);
        }
        Ok(at.min(end))
    }
}
