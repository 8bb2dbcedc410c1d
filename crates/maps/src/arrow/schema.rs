//! What each buffer of a record batch holds. The numbers are those of Arrow's `Schema.fbs`.

use super::flatbuffer::{OFFSET_SIZE, Table};
use crate::cursor::Step;
use crate::walk::NESTING_LIMIT;

const BUFFER_LIMIT: usize = 100_000;

// The fields of the tables `Schema` and `Field`.
const SCHEMA_FIELDS: usize = 1;
const FIELD_TYPE: usize = 2;
const FIELD_DICTIONARY: usize = 4;
const FIELD_CHILDREN: usize = 5;

#[derive(Clone, Copy, PartialEq)]
pub enum Buffer {
    Validity,
    Offsets,
    /// Values of which every bit pattern is valid.
    Numbers,
    /// Text, dictionary keys, or anything else that has rules.
    Other,
}

/// The buffers of the schema's fields, up to the first field whose number of buffers varies or is unknown.
pub fn buffers(schema: Table, size: usize) -> Step<Vec<Buffer>> {
    let mut buffers = Vec::new();
    // Fields that share children could describe far more buffers than the schema has bytes.
    fields(schema, SCHEMA_FIELDS, 0, size.min(BUFFER_LIMIT), &mut buffers)?;
    Ok(buffers)
}

/// Adds the buffers of the fields in the parent's `list`. Returns whether all of them were understood.
fn fields(parent: Table, list: usize, depth: u32, most: usize, buffers: &mut Vec<Buffer>) -> Step<bool> {
    use Buffer::{Numbers, Offsets, Other, Validity};

    for at in parent.vector(list, OFFSET_SIZE)?.step_by(OFFSET_SIZE) {
        let field = parent.follow(at)?;
        let is_dictionary = field.place(FIELD_DICTIONARY)?.is_some();
        let own: &[Buffer] = match field.number(FIELD_TYPE, 1)? {
            _ if depth == NESTING_LIMIT || buffers.len() > most => return Ok(false),
            _ if is_dictionary => &[Validity, Other],
            // Int, FloatingPoint, Bool, Timestamp, FixedSizeBinary and Duration.
            2 | 3 | 6 | 10 | 15 | 18 => &[Validity, Numbers],
            // Decimal, Date, Time and Interval.
            7..=9 | 11 => &[Validity, Other],
            // Binary and LargeBinary.
            4 | 19 => &[Validity, Offsets, Numbers],
            // Utf8 and LargeUtf8.
            5 | 20 => &[Validity, Offsets, Other],
            // List, Map and LargeList.
            12 | 17 | 21 => &[Validity, Offsets],
            // Struct and FixedSizeList.
            13 | 16 => &[Validity],
            _ => return Ok(false),
        };
        buffers.extend(own);
        if !is_dictionary && !fields(field, FIELD_CHILDREN, depth + 1, most, buffers)? {
            return Ok(false);
        }
    }
    Ok(true)
}
