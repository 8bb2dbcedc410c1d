//! SQLite databases, page by page.

mod page;

use page::Page;

use super::Mapper;
use super::Role::{Header, Index, Length, Magic, Padding, Payload};
use super::blame::{Cause, CheckKind, Guard, Rules, part};
use super::cursor::{Cursor, Step, Stop, require};
use super::walk::Walk;

pub const MAPPER: Mapper = Mapper { formats: &["sqlite"], walk, reseal: None, rules: &RULES };

const RULES: Rules = Rules {
    // An index, a constraint or a record's own header may contradict a cell.
    guards: &[(Guard::Fixed, &["magic"]), (Guard::Encoded, &["cell-content", "overflow-content"])],
    checksum: "each page ends with the sums of SQLite's checksum VFS, so read it with that extension loaded",
    part: part!("page"),
    cut: Some(Cause::reader(
        "shorter than its header says",
        "the header states the number of pages, so refuse a file that holds less",
    )),
    unprotected: Cause::format(
        "no page checksum",
        "SQLite has no checksums of its own, so use its checksum VFS or keep a hash of the file",
    ),
    ..Rules::DEFAULT
};

const WRONG_COUNT: Cause =
    Cause::contradiction("the header states another number of pages than the file holds, so compare them");

/// How many bytes the checksum VFS reserves in each page.
const CHECKSUM_SIZE: u64 = 8;
const MAGIC: &[u8] = b"SQLite format 3\0";
const FILE_HEADER_SIZE: usize = 100;
/// SQLite allows no smaller page, once the reserved bytes are taken off.
const MIN_USABLE: u64 = 480;
/// SQLite locks bytes here, and never uses the page that holds them.
const LOCK_OFFSET: u64 = 1 << 30;
const UNUSED: &str = "unused-space";
/// The page size that is stored as 1, since it does not fit two bytes.
const MAX_PAGE_SIZE: u64 = 1 << 16;
const POINTER_MAP_ENTRY_SIZE: usize = 5;
/// A trunk page of the freelist starts with the number of the next one, and the count of its leaves.
const TRUNK_HEADER_SIZE: u64 = 8;

// Offsets in the file's header.
const PAGE_SIZE_AT: u64 = 16;
const RESERVED_BYTES_AT: u64 = 20;
const CHANGE_COUNTER_AT: u64 = 24;
const PAGE_COUNT_AT: u64 = 28;
const FIRST_TRUNK_AT: u64 = 32;
const LARGEST_ROOT_PAGE_AT: u64 = 52;
const VERSION_VALID_FOR_AT: u64 = 92;

/// What is known of a page from the pages that point to it.
#[derive(Clone, Copy, PartialEq)]
enum PageUse {
    Unknown,
    Schema,
    FreeTrunk,
    Free,
    PointerMap,
    /// An overflow page that holds this many bytes of content.
    Overflow(u16),
}

struct Database {
    page_size: u64,
    /// The size of a page without its reserved bytes.
    usable: u64,
    /// The use of each page. Page 1 has index 0.
    uses: Vec<PageUse>,
    overflow_is_traced: bool,
}

fn walk(walk: &mut Walk) -> Step {
    if !walk.sees(MAGIC)? {
        return Ok(());
    }
    walk.claim("sqlite");
    walk.fields(&[
        (16, "magic", Magic),
        (2, "page-size", Header),
        (6, "page-layout", Header),
        (4, "change-counter", Header),
        (4, "page-count", Length),
        (8, "freelist", Index),
        (32, "settings", Header),
        (20, "header-padding", Padding),
        (8, "version-stamp", Header),
    ])?;
    let mut database = Database::open(&mut walk.file)?;
    // The count holds only if the last writer kept it up, and then it copied the change counter.
    let count_is_valid = walk.file.be(CHANGE_COUNTER_AT, 4)? == walk.file.be(VERSION_VALID_FOR_AT, 4)?;
    let count_fits = walk.file.be(PAGE_COUNT_AT, 4)? == database.uses.len() as u64;
    walk.expect_that(count_fits || !count_is_valid, WRONG_COUNT);
    // Another extension's reserved bytes may hold a check that we do not know.
    let reserved = database.page_size - database.usable;
    if !count_is_valid || !count_fits || !matches!(reserved, 0 | CHECKSUM_SIZE) {
        walk.no_blame_from(0);
    }
    // An empty file is an empty database.
    walk.guard(Guard::UncertainEnd, 0..1);
    for number in 1..=database.uses.len() as u64 {
        let start = database.offset(number);
        database.page(walk, number)?;
        walk.until(start + database.page_size, "reserved-bytes", Padding)?;
        // A free page may never have been written.
        if reserved == CHECKSUM_SIZE && database.uses[number as usize - 1] != PageUse::Free {
            walk.check_from(start, CheckKind::SqlitePage);
            walk.guard_from(Guard::Checked, start);
        }
        walk.unit_from(start);
    }
    require(walk.left() == 0 && !database.uses.is_empty(), "the file ends within a page")
}

impl Database {
    fn open(file: &mut Cursor) -> Step<Self> {
        let page_size = match file.be(PAGE_SIZE_AT, 2)? {
            1 => MAX_PAGE_SIZE,
            size => size,
        };
        let usable = page_size.saturating_sub(file.be(RESERVED_BYTES_AT, 1)?);
        require(page_size.is_power_of_two() && usable >= MIN_USABLE, "the page size is not valid")?;
        let uses = vec![PageUse::Unknown; (file.len / page_size) as usize];
        let mut database = Self { page_size, usable, uses, overflow_is_traced: false };

        let lock_page = LOCK_OFFSET / page_size + 1;
        database.mark(lock_page, PageUse::Free);
        let has_auto_vacuum = file.be(LARGEST_ROOT_PAGE_AT, 4)? != 0;
        if has_auto_vacuum {
            // Page 2 is the first pointer map, and each is followed by the pages that it describes. One that would be
            // the lock page moves to the page after.
            let pages_per_map = usable as usize / POINTER_MAP_ENTRY_SIZE;
            for number in (2..=database.uses.len() as u64).step_by(pages_per_map + 1) {
                database.mark(number + u64::from(number == lock_page), PageUse::PointerMap);
            }
        }
        database.trace_schema(file)?;
        database.trace_freelist(file)?;
        Ok(database)
    }

    fn offset(&self, number: u64) -> u64 {
        (number - 1) * self.page_size
    }

    /// Records a page's use, and returns whether the page exists and was not known yet. Following only such pages
    /// keeps a cycle from looping.
    fn mark(&mut self, number: u64, new: PageUse) -> bool {
        match self.uses.get_mut(number.wrapping_sub(1) as usize) {
            Some(known @ PageUse::Unknown) => {
                *known = new;
                true
            }
            _ => false,
        }
    }

    fn b_tree(&self, file: &mut Cursor, number: u64) -> Step<Page> {
        let bytes = file.bytes(self.offset(number), self.usable)?.to_vec();
        Page::new(bytes, if number == 1 { FILE_HEADER_SIZE } else { 0 })
    }

    fn trace_schema(&mut self, file: &mut Cursor) -> Step {
        // The schema's tree has its root on page 1.
        if !self.mark(1, PageUse::Schema) {
            return Ok(());
        }
        let mut waiting = vec![1];
        while let Some(number) = waiting.pop() {
            for child in self.b_tree(file, number)?.children()? {
                if self.mark(child, PageUse::Schema) {
                    waiting.push(child);
                }
            }
        }
        Ok(())
    }

    fn trace_freelist(&mut self, file: &mut Cursor) -> Step {
        let mut trunk = file.be(FIRST_TRUNK_AT, 4)?;
        while self.mark(trunk, PageUse::FreeTrunk) {
            let start = self.offset(trunk);
            trunk = file.be(start, 4)?;
            for at in (start + TRUNK_HEADER_SIZE..self.trunk_end(file, start)?).step_by(4) {
                self.mark(file.be(at, 4)?, PageUse::Free);
            }
        }
        Ok(())
    }

    fn trunk_end(&self, file: &mut Cursor, start: u64) -> Step<u64> {
        Ok(start + self.usable.min(TRUNK_HEADER_SIZE + 4 * file.be(start + 4, 4)?))
    }

    /// Marks the overflow pages. Only its cell knows how full one is, so this takes a pass over every cell, and is put
    /// off until such a page turns up.
    fn trace_overflow(&mut self, file: &mut Cursor) -> Step {
        self.overflow_is_traced = true;
        // An overflow page starts with the number of the next one.
        let capacity = self.usable - 4;
        for number in 1..=self.uses.len() as u64 {
            if !self.is_b_tree(file, number)? {
                continue;
            }
            let page = match self.b_tree(file, number) {
                // The walk reports an odd page when it gets there.
                Err(Stop::Odd(_) | Stop::Limit(_)) => continue,
                page => page?,
            };
            for overflow in page.cells().filter_map(|cell| cell.ok()?.overflow) {
                let mut next = overflow.first_page;
                let mut left = overflow.bytes;
                while left > 0 && self.mark(next, PageUse::Overflow(left.min(capacity) as u16)) {
                    left = left.saturating_sub(capacity);
                    next = file.be(self.offset(next), 4)?;
                }
            }
        }
        Ok(())
    }

    fn is_b_tree(&self, file: &mut Cursor, number: u64) -> Step<bool> {
        Ok(match self.uses[number as usize - 1] {
            PageUse::Unknown => Page::is_kind(file.bytes(self.offset(number), self.usable)?[0]),
            known => known == PageUse::Schema,
        })
    }

    fn page(&mut self, walk: &mut Walk, number: u64) -> Step {
        let start = self.offset(number);
        let index = number as usize - 1;
        let end = start + self.usable;
        if self.is_b_tree(&mut walk.file, number)? {
            let page = self.b_tree(&mut walk.file, number)?;
            b_tree_regions(walk, &page, start, self.uses[index] == PageUse::Schema)?;
            return walk.until(end, UNUSED, Padding);
        }
        if self.uses[index] == PageUse::Unknown && !self.overflow_is_traced {
            self.trace_overflow(&mut walk.file)?;
        }
        match self.uses[index] {
            PageUse::Overflow(size) => {
                walk.fields(&[(4, "overflow-pointer", Index), (size.into(), "overflow-content", Payload)])?;
            }
            PageUse::FreeTrunk => {
                let list_end = self.trunk_end(&mut walk.file, start)?;
                walk.until(list_end, "freelist", Index)?;
            }
            PageUse::PointerMap => walk.until(end, "pointer-map", Index)?,
            PageUse::Free => walk.until(end, "free-page", Padding)?,
            PageUse::Unknown | PageUse::Schema => walk.until(end, "unreferenced-page", Padding)?,
        }
        walk.until(end, UNUSED, Padding)
    }
}

fn b_tree_regions(walk: &mut Walk, page: &Page, start: u64, is_schema: bool) -> Step {
    walk.fields(&[(3, "page-header", Header), (2, "cell-count", Length)])?;
    walk.until(start + page.pointers().start as u64, "page-header", Header)?;
    walk.until(start + page.pointers().end as u64, "cell-pointers", Index)?;
    let (name, role) = match (page.is_index(), page.is_interior()) {
        (true, _) => ("index-cells", Index),
        (false, true) => ("interior-cells", Index),
        (false, false) if is_schema => ("schema-cells", Header),
        (false, false) => ("cell-content", Payload),
    };
    for cells in page.used()? {
        require(cells.start <= cells.end, "a cell lies outside its page")?;
        walk.until(start + cells.start as u64, UNUSED, Padding)?;
        walk.until(start + cells.end as u64, name, role)?;
    }
    Ok(())
}
