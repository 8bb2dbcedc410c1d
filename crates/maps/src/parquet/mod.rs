//! Apache Parquet. The paths below are field numbers from the format's `parquet.thrift`.

mod columns;
mod decoding;
mod thrift;

use columns::{Column, PageHeader};
pub use decoding::EncodedPage;

use super::Role::{self, Checksum, Header, Index, Length, Magic, Padding, Payload, Trailer};
use super::blame::{Cause, Guard, Rules, part};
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
    ..Rules::DEFAULT
};

const MAGIC: &[u8] = b"PAR1";
/// Column chunks and indexes that are mapped one by one.
const PART_LIMIT: usize = 200_000;

/// Something that the footer points to.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Part {
    start: u64,
    /// Zero where an old writer did not state it.
    size: u64,
    name: &'static str,
    column: Column,
}

const PAGES: &str = "pages";

fn walk(walk: &mut Walk) -> Step {
    if !walk.sees(MAGIC)? {
        return Ok(());
    }
    walk.claim("parquet");
    walk.take(4, "magic", Magic)?;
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
fn parts(walk: &mut Walk, footer: u64, footer_end: u64) -> Step<Vec<Part>> {
    let blank = [PAGES, "offset-index", "column-index", "bloom-filter"].map(|name| Part {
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
        match (piece.path, piece.number) {
            // Each row group has the schema's columns, in order.
            ([4, 1, 3, 4], codec) => {
                pages.column = columns.next().copied().unwrap_or_default().compressed_with(codec)
            }
            ([4, 1, 3, 7], Some(size)) => pages.size = size,
            // The first data page, and the dictionary page before it. Writers give 0 for one that is absent.
            ([4, 1, 3, 9 | 11], Some(at @ 1..)) if pages.start == 0 || at < pages.start => pages.start = at,
            ([4, 1, 3, 14], Some(at)) => bloom_filter.start = at,
            ([4, 1, 3, 15], Some(size)) => bloom_filter.size = size,
            ([4, 1, 4], Some(at)) => offset_index.start = at,
            ([4, 1, 5], Some(size)) => offset_index.size = size,
            ([4, 1, 6], Some(at)) => column_index.start = at,
            ([4, 1, 7], Some(size)) => column_index.size = size,
            // Every column chunk starts with this field, and the list of row groups ends the last one.
            ([4, 1, 2] | [4], _) => {
                let is_real = |part: &Part| part.start > 0 && (part.size > 0 || part.name != PAGES);
                let room = PART_LIMIT - parts.len();
                parts.extend(std::mem::replace(&mut column, blank).into_iter().filter(is_real).take(room));
            }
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
        let (name, role) = match piece.path {
            [2 | 3] => ("page-sizes", Length),
            [4] => ("page-crc32", Checksum),
            [5 | 7 | 8, 1] => ("page-value-count", Length),
            [5, 5, ..] | [8, 8, ..] => ("page-statistics", Header),
            _ => ("page-header", Header),
        };
        walk.extend(piece.end, name, role)
    })?;
    let size = header.size.filter(|&size| size <= limit - walk.at());
    let size = size.ok_or(Stop::Odd("a page runs past its column"))?;
    let data = walk.at();
    walk.take(size, if header.is_dictionary() { "dictionary-page" } else { "data-page" }, Payload)?;
    walk.unit_from(start);
    column.dictionary_entries = header.dictionary_entries.unwrap_or(column.dictionary_entries);
    if header.has_checksum {
        walk.guard_from(Guard::Checked, data);
    } else if let Some(values) = column.plain_values(&mut walk.file, &header, data)? {
        walk.guard_from(Guard::Encoded, data);
        walk.guard_from(Guard::Free, values);
    } else {
        // The values may be a gzip member, say, which has its own checksum.
        let values = data.saturating_add(header.level_bytes).min(walk.at());
        let guard =
            if column.compresses(&header) { codec::guard(&mut walk.file, values)? } else { Guard::Encoded };
        walk.guard(Guard::Encoded, data..values);
        walk.guard_from(guard, values);
        if let Some(page) = column.encoded_page(&header, values..walk.at()) {
            walk.keep_page(page);
        }
    }
    // Bytes added to the last page leave only a gap before the footer, which is allowed.
    walk.guard(Guard::Framed, 0..start);
    Ok(())
}

fn footer_field(path: &[i64]) -> (&'static str, Role) {
    match path {
        [2, ..] => ("footer-schema", Header),
        [3] => ("footer-row-count", Length),
        [4, 3] => ("row-group-row-count", Length),
        [4, 1, 3, 5] => ("column-value-count", Length),
        [4, 1, 3, 6 | 7] => ("column-sizes", Length),
        [4, 1, 3, 9..=11] => ("column-offsets", Index),
        [4, 1, 3, 12, ..] => ("column-statistics", Index),
        [4, 1, ..] => ("column-metadata", Index),
        [4, ..] => ("row-group-metadata", Index),
        [5, ..] => ("footer-key-values", Trailer),
        [6] => ("footer-created-by", Trailer),
        _ => ("footer", Trailer),
    }
}
