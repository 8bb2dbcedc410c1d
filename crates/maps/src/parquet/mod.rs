//! Apache Parquet. The footer says where each column's pages lie, and each page has a header. Both are in Thrift.

mod columns;
mod fields;
mod thrift;

use columns::{Column, PageHeader};
use fields::{chunk, data_v1, data_v2, dictionary, file, meta, page, row_group};

use super::Role::{self, Checksum, Header, Index, Length, Magic, Padding, Payload, Trailer};
use super::blame::{Cause, CheckKind, Guard, Rules, part};
use super::cursor::{Step, Stop, require};
use super::walk::{MERGED, Walk};
use super::{Mapper, codec};

pub const MAPPER: Mapper = Mapper { formats: &["parquet"], walk, reseal: None, rules: &RULES };

const RULES: Rules = Rules {
    guards: &[
        (Guard::Fixed, &["magic", "end-magic"]),
        (Guard::Checked, &["page-crc32"]),
        // Pages, columns, row groups and the file each count the same rows and bytes.
        (
            Guard::Stated,
            &[
                "page-sizes",
                "page-value-count",
                "column-value-count",
                "row-group-row-count",
                "footer-row-count",
            ],
        ),
    ],
    part: part!("page"),
    checksum: "this file has page checksums, and the reader did not check them",
    cut: Some(Cause::reader(
        "cut short",
        "a Parquet file closes with its footer, so refuse one that lacks it",
    )),
    unprotected: Cause::format(
        "no page checksum",
        "write it with page checksums, such as pyarrow's `write_page_checksum=True`, and have the reader check them",
    ),
    walk_is_strict: false,
    splits_data: true,
    ..Rules::DEFAULT
};

const MAGIC: &[u8] = b"PAR1";
/// How many column chunks and indexes are mapped one by one.
const PART_LIMIT: usize = 200_000;

/// Something that the footer points to.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct ColumnPart {
    start: u64,
    /// Zero where an old writer did not state it.
    size: u64,
    name: &'static str,
    column: Column,
}

impl ColumnPart {
    /// Whether the footer has really pointed to it.
    fn exists(&self) -> bool {
        self.start > 0 && (self.size > 0 || self.name != PAGES)
    }
}

const PAGES: &str = "pages";

fn walk(walk: &mut Walk) -> Step {
    if !walk.sees(MAGIC)? {
        return Ok(());
    }
    walk.claim("parquet");
    walk.take(4, "magic", Magic)?;
    // The file closes with the footer, its length in four bytes, and the magic number again.
    let footer_end = walk.file.len.saturating_sub(8);
    require(footer_end > 4 && walk.file.has(footer_end + 4, MAGIC)?, "it has no footer")?;
    let footer = footer_end.checked_sub(walk.file.le(footer_end, 4)?);
    let footer = footer.ok_or(Stop::Odd("the footer is longer than the file"))?;

    let parts = parts(walk, footer, footer_end)?;
    let too_many = parts.len() >= PART_LIMIT;
    let (gap, role) = if too_many { (MERGED, Payload) } else { ("unreferenced", Padding) };
    if too_many {
        walk.note(&format!(
            "column chunks and indexes after the first {PART_LIMIT} are joined as `{MERGED}`"
        ));
    }
    for (index, part) in parts.iter().enumerate() {
        walk.until(part.start, gap, role)?;
        let next = parts.get(index + 1).map_or(footer, |next| next.start);
        let end = if part.size == 0 { next } else { part.start.saturating_add(part.size) };
        require(end <= footer, "the footer points past the data")?;
        let mut column = part.column;
        while part.name == PAGES && walk.at() < end {
            page(walk, end, &mut column)?;
        }
        walk.until(end, part.name, Index)?;
    }
    walk.until(footer, gap, role)?;

    thrift::pieces(walk, footer, footer_end, |walk, piece| {
        let (name, role) = footer_field(piece.path);
        walk.extend(piece.end, name, role)
    })?;
    walk.until(footer_end, "footer-signature", Trailer)?;
    walk.fields(&[(4, "footer-length", Length), (4, "end-magic", Magic)])
}

/// What the footer points to, in file order.
fn parts(walk: &mut Walk, footer: u64, footer_end: u64) -> Step<Vec<ColumnPart>> {
    let blank = [PAGES, "offset-index", "column-index", "bloom-filter"].map(|name| ColumnPart {
        start: 0,
        size: 0,
        name,
        column: Column::default(),
    });
    let mut parts = Vec::new();
    let mut column = blank;
    let schema = columns::schema(walk, footer, footer_end)?;
    let mut columns = schema.iter().cycle();
    thrift::pieces(walk, footer, footer_end, |_, piece| {
        let [pages, offset_index, column_index, bloom_filter] = &mut column;
        match piece.path {
            // Every column chunk starts with this field, and the list of row groups ends the last one.
            [file::ROW_GROUPS, row_group::COLUMNS, chunk::FILE_OFFSET] | [file::ROW_GROUPS] => {
                let room = PART_LIMIT - parts.len();
                let finished = std::mem::replace(&mut column, blank);
                parts.extend(finished.into_iter().filter(ColumnPart::exists).take(room));
            }
            [file::ROW_GROUPS, row_group::COLUMNS, chunk::META_DATA, field] => match (*field, piece.number) {
                // Each row group has the schema's columns, in order.
                (meta::CODEC, codec) => {
                    pages.column = columns.next().copied().unwrap_or_default().compressed_with(codec)
                }
                (meta::TOTAL_COMPRESSED_SIZE, Some(size)) => pages.size = size,
                // The pages start with whichever of these comes first. Writers give 0 for one that is absent.
                (meta::DATA_PAGE_OFFSET | meta::DICTIONARY_PAGE_OFFSET, Some(at @ 1..))
                    if pages.start == 0 || at < pages.start =>
                {
                    pages.start = at
                }
                (meta::BLOOM_FILTER_OFFSET, Some(at)) => bloom_filter.start = at,
                (meta::BLOOM_FILTER_LENGTH, Some(size)) => bloom_filter.size = size,
                _ => {}
            },
            [file::ROW_GROUPS, row_group::COLUMNS, field] => match (*field, piece.number) {
                (chunk::OFFSET_INDEX_OFFSET, Some(at)) => offset_index.start = at,
                (chunk::OFFSET_INDEX_LENGTH, Some(size)) => offset_index.size = size,
                (chunk::COLUMN_INDEX_OFFSET, Some(at)) => column_index.start = at,
                (chunk::COLUMN_INDEX_LENGTH, Some(size)) => column_index.size = size,
                _ => {}
            },
            _ => {}
        }
        Ok(())
    })?;
    parts.sort_unstable();
    Ok(parts)
}

fn page(walk: &mut Walk, limit: u64, column: &mut Column) -> Step {
    let start = walk.at();
    let mut header = PageHeader::default();
    thrift::pieces(walk, start, limit, |walk, piece| {
        header.read(&piece);
        let (name, role) = page_header_field(piece.path);
        walk.extend(piece.end, name, role)
    })?;

    let size = header.size.filter(|&size| size <= limit - walk.at());
    let size = size.ok_or(Stop::Odd("a page runs past its column"))?;
    let data = walk.at();
    walk.take(size, if header.is_dictionary() { "dictionary-page" } else { "data-page" }, Payload)?;
    walk.unit_from(start);
    column.dictionary_entries = header.dictionary_entries.unwrap_or(column.dictionary_entries);
    guard_page(walk, &header, column, data)
}

/// Guards the page that has just been named, whose bytes start at `data`.
fn guard_page(walk: &mut Walk, header: &PageHeader, column: &Column, data: u64) -> Step {
    if let Some(stored) = header.crc32 {
        walk.check_from(data, CheckKind::Crc32(stored));
        walk.guard_from(Guard::Checked, data);
    } else if let Some(values) = column.plain_values(&mut walk.file, header, data)? {
        walk.guard_from(Guard::Encoded, data);
        walk.guard_from(Guard::Free, values);
    } else {
        // The values may be a gzip member, say, which has its own checksum.
        let values = data.saturating_add(header.level_bytes).min(walk.at());
        walk.guard(Guard::Encoded, data..values);
        if column.compresses(header) {
            codec::guard(walk, values..walk.at())?;
        } else {
            walk.guard_from(Guard::Encoded, values);
        }
        if let Some(page) = column.encoded_page(header, values..walk.at()) {
            walk.keep_page(page);
        }
    }
    Ok(())
}

fn page_header_field(path: &[i64]) -> (&'static str, Role) {
    match path {
        [page::UNCOMPRESSED_SIZE | page::COMPRESSED_SIZE] => ("page-sizes", Length),
        [page::CRC] => ("page-crc32", Checksum),
        [page::DATA_V1, data_v1::NUM_VALUES]
        | [page::DATA_V2, data_v2::NUM_VALUES]
        | [page::DICTIONARY, dictionary::NUM_VALUES] => ("page-value-count", Length),
        [page::DATA_V1, data_v1::STATISTICS, ..] | [page::DATA_V2, data_v2::STATISTICS, ..] => {
            ("page-statistics", Header)
        }
        _ => ("page-header", Header),
    }
}

fn footer_field(path: &[i64]) -> (&'static str, Role) {
    match path {
        [file::SCHEMA, ..] => ("footer-schema", Header),
        [file::NUM_ROWS] => ("footer-row-count", Length),
        [file::ROW_GROUPS, row_group::NUM_ROWS] => ("row-group-row-count", Length),
        [file::ROW_GROUPS, row_group::COLUMNS, within @ ..] => column_chunk_field(within),
        [file::ROW_GROUPS, ..] => ("row-group-metadata", Index),
        [file::KEY_VALUE_METADATA, ..] => ("footer-key-values", Trailer),
        [file::CREATED_BY] => ("footer-created-by", Trailer),
        _ => ("footer", Trailer),
    }
}

fn column_chunk_field(path: &[i64]) -> (&'static str, Role) {
    match path.strip_prefix(&[chunk::META_DATA]) {
        Some([meta::NUM_VALUES]) => ("column-value-count", Length),
        Some([meta::TOTAL_UNCOMPRESSED_SIZE | meta::TOTAL_COMPRESSED_SIZE]) => ("column-sizes", Length),
        Some([meta::DATA_PAGE_OFFSET | meta::INDEX_PAGE_OFFSET | meta::DICTIONARY_PAGE_OFFSET]) => {
            ("column-offsets", Index)
        }
        Some([meta::STATISTICS, ..]) => ("column-statistics", Index),
        _ => ("column-metadata", Index),
    }
}
