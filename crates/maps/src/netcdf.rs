//! Classic netCDF, with 32-bit offsets, 64-bit offsets or 64-bit data. netCDF-4 is HDF5.

use super::Mapper;
use super::Role::{Header, Index, Length, Magic, Padding, Payload};
use super::blame::{Cause, Guard, Rules, part};
use super::cursor::{Step, Stop, within_limit};
use super::layout::{Layout, span};
use super::walk::{DETAIL_LIMIT, Walk};

pub const MAPPER: Mapper = Mapper { formats: &["netcdf"], walk, reseal: None, rules: &RULES };

const RULES: Rules = Rules {
    guards: &[
        (Guard::Fixed, &["magic", "list-tag"]),
        (Guard::Free, &["attribute-value", "record-data"]),
        (Guard::Encoded, &["name"]),
    ],
    part: part!("record"),
    cut: Some(Cause::reader(
        "shorter than its header says",
        "the header states each variable's place and size, so refuse a file that holds less",
    )),
    unprotected: Cause::format(
        "unprotected variable data",
        "classic netCDF has no checksum, so write netCDF-4 with `fletcher32` or with compression",
    ),
    fills_the_file: true,
    ..Rules::DEFAULT
};

const LIST_LIMIT: u64 = 100_000;

struct Variable {
    start: u64,
    /// For a record variable, this is the size of its part of one record.
    size: u64,
    is_record: bool,
}

fn walk(walk: &mut Walk) -> Step {
    let (count_width, offset_width) = match walk.file.up_to(0, 4)? {
        b"CDF\x01" => (4, 4),
        b"CDF\x02" => (4, 8),
        b"CDF\x05" => (8, 8),
        _ => return Ok(()),
    };
    walk.claim("netcdf");
    walk.fields(&[(3, "magic", Magic), (1, "version", Header)])?;
    let records = walk.be(count_width, "record-count", Length)?;
    let mut header = HeaderLists { walk, count_width, offset_width };
    let dimensions = header.list(HeaderLists::dimension)?;
    header.list(HeaderLists::attribute)?;
    let variables = header.list(|header| header.variable(&dimensions))?;

    let mut layout = Layout::new(walk);
    let (in_records, fixed): (Vec<_>, Vec<_>) = variables.iter().partition(|variable| variable.is_record);
    for variable in fixed {
        layout.add_data(walk, span(variable.start, variable.size), "variable-data", Some(Guard::Free))?;
    }
    layout.finish(walk, 0, ("padding", Padding))?;
    record_data(walk, &in_records, records)?;
    walk.until(walk.at().next_multiple_of(4).min(walk.file.len), "padding", Padding)
}

/// Each record holds a piece of every record variable.
fn record_data(walk: &mut Walk, variables: &[&Variable], records: u64) -> Step {
    let size = match variables {
        // A single variable's records are not padded.
        [only] => only.size,
        _ => variables.iter().map(|variable| padded(variable.size)).fold(0, u64::saturating_add),
    };
    let Some(first) = variables.first() else { return Ok(()) };
    if size == 0 || records == 0 {
        return Ok(());
    }
    walk.until(first.start, "padding", Padding)?;
    walk.take(records.saturating_mul(size), "record-data", Payload)?;
    for index in 0..records.min(DETAIL_LIMIT as u64) {
        walk.unit(span(first.start + index * size, size));
    }
    Ok(())
}

/// The header's lists of dimensions, attributes and variables.
struct HeaderLists<'w, 'a> {
    walk: &'w mut Walk<'a>,
    count_width: u64,
    offset_width: u64,
}

impl HeaderLists<'_, '_> {
    fn count(&mut self, name: &'static str) -> Step<u64> {
        self.walk.be(self.count_width, name, Length)
    }

    fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Step<T>) -> Step<Vec<T>> {
        self.walk.take(4, "list-tag", Magic)?;
        let count = self.count("list-length")?;
        within_limit(count <= LIST_LIMIT, "a list has more than 100,000 entries")?;
        (0..count).map(|_| item(self)).collect()
    }

    fn padded(&mut self, len: u64, name: &'static str) -> Step {
        self.walk.fields(&[(len, name, Header), (padded(len) - len, "padding", Padding)])
    }

    fn name(&mut self) -> Step {
        let len = self.count("name-length")?;
        self.padded(len, "name")
    }

    /// Names a type, and returns the width of its values.
    fn value_type(&mut self) -> Step<u64> {
        match self.walk.be(4, "value-type", Header)? {
            1 | 2 | 7 => Ok(1),   // NC_BYTE, NC_CHAR, NC_UBYTE
            3 | 8 => Ok(2),       // NC_SHORT, NC_USHORT
            4 | 5 | 9 => Ok(4),   // NC_INT, NC_FLOAT, NC_UINT
            6 | 10 | 11 => Ok(8), // NC_DOUBLE, NC_INT64, NC_UINT64
            _ => Err(Stop::Odd("a value is of no known type")),
        }
    }

    /// Names a dimension, and returns its length, which is 0 for the record dimension.
    fn dimension(&mut self) -> Step<u64> {
        self.name()?;
        self.count("dimension-length")
    }

    fn attribute(&mut self) -> Step {
        self.name()?;
        let width = self.value_type()?;
        let count = self.count("attribute-length")?;
        self.padded(count.saturating_mul(width), "attribute-value")
    }

    fn variable(&mut self, dimensions: &[u64]) -> Step<Variable> {
        self.name()?;
        let mut values = 1_u64;
        let mut is_record = false;
        for _ in 0..self.count("rank")? {
            let id = self.walk.be(self.count_width, "dimension-id", Index)?;
            match dimensions.get(id as usize).ok_or(Stop::Odd("a variable has an unknown dimension"))? {
                0 => is_record = true,
                &len => values = values.saturating_mul(len),
            }
        }
        self.list(Self::attribute)?;
        let size = values.saturating_mul(self.value_type()?);
        self.count("variable-size")?;
        Ok(Variable { start: self.walk.be(self.offset_width, "variable-offset", Index)?, size, is_record })
    }
}

/// Names and values are padded to a multiple of four bytes.
fn padded(len: u64) -> u64 {
    len.checked_next_multiple_of(4).unwrap_or(len)
}
