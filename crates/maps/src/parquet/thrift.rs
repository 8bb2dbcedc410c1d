//! Thrift's compact protocol, as much of it as Parquet uses.

use crate::cursor::{Step, Stop, require, unzigzag, within_limit};
use crate::walk::{NESTING_LIMIT, Walk};

/// A piece of an encoded structure.
pub struct Piece<'a> {
    /// The field numbers that lead to it. A field's header and a structure's end belong to the structure.
    pub path: &'a [i64],
    pub end: u64,
    /// Its value, if it is a boolean, or an integer that is not negative.
    pub number: Option<u64>,
    /// Its value, if it is an integer of either sign.
    pub signed: Option<i64>,
    pub closes_struct: bool,
}

/// Shows every piece of the structure at `at` to `visit`, in order, and returns where it ends.
pub fn pieces(
    walk: &mut Walk,
    at: u64,
    limit: u64,
    visit: impl FnMut(&mut Walk, Piece) -> Step,
) -> Step<u64> {
    let mut decoder = Decoder { walk, at, limit, path: Vec::new(), visit };
    decoder.value(STRUCT, 0)?;
    Ok(decoder.at)
}

// The types of value.
const TRUE: u64 = 1;
const FALSE: u64 = 2;
const BYTE: u64 = 3;
const I16: u64 = 4;
const I64: u64 = 6;
const DOUBLE: u64 = 7;
const BINARY: u64 = 8;
const LIST: u64 = 9;
const SET: u64 = 10;
const STRUCT: u64 = 12;

/// A header byte has a type in its low half. The high half is a list's size, or the step to a field's number.
const TYPE_MASK: u64 = 0xf;
/// In place of a list's size, this says that the size follows.
const LONG_LIST: u64 = 15;
/// The header that ends a structure.
const STOP: u64 = 0;

struct Decoder<'w, 'a, V> {
    walk: &'w mut Walk<'a>,
    at: u64,
    limit: u64,
    path: Vec<i64>,
    visit: V,
}

impl<V: FnMut(&mut Walk, Piece) -> Step> Decoder<'_, '_, V> {
    fn value(&mut self, kind: u64, depth: u32) -> Step {
        within_limit(depth < NESTING_LIMIT, "the metadata is nested too deeply")?;
        let mut number = None;
        match kind {
            TRUE | FALSE | BYTE => self.at += 1,
            I16..=I64 => number = Some(self.signed()?),
            DOUBLE => self.at += 8,
            BINARY => self.at = self.walk.file.varint(&mut self.at)?.saturating_add(self.at),
            LIST | SET => self.list(depth)?,
            STRUCT => self.structure(depth)?,
            _ => return Err(Stop::Odd("the metadata holds a value of no known type")),
        }
        self.show(number, kind == STRUCT)
    }

    fn list(&mut self, depth: u32) -> Step {
        let header = self.byte()?;
        let count = if header >> 4 == LONG_LIST { self.walk.file.varint(&mut self.at)? } else { header >> 4 };
        self.show(None, false)?;
        // Each element takes at least a byte, so the limit ends a false count.
        for _ in 0..count {
            self.value(header & TYPE_MASK, depth + 1)?;
        }
        Ok(())
    }

    fn structure(&mut self, depth: u32) -> Step {
        let mut field = 0_i64;
        loop {
            let header = self.byte()?;
            if header == STOP {
                return Ok(());
            }
            field = match header >> 4 {
                // With no step, the number follows in full.
                0 => self.signed()?,
                step => field.saturating_add(step as i64),
            };
            self.show(None, false)?;
            self.path.push(field);
            match header & TYPE_MASK {
                // A field's header holds the whole of a boolean.
                kind @ (TRUE | FALSE) => self.show(Some(i64::from(kind == TRUE)), false)?,
                kind => self.value(kind, depth + 1)?,
            }
            self.path.pop();
        }
    }

    fn byte(&mut self) -> Step<u64> {
        self.at += 1;
        self.walk.file.be(self.at - 1, 1)
    }

    fn signed(&mut self) -> Step<i64> {
        self.walk.file.varint(&mut self.at).map(unzigzag)
    }

    fn show(&mut self, signed: Option<i64>, closes_struct: bool) -> Step {
        require(self.at <= self.limit, "the metadata runs past its end")?;
        let number = signed.and_then(|signed| u64::try_from(signed).ok());
        (self.visit)(self.walk, Piece { path: &self.path, end: self.at, number, signed, closes_struct })
    }
}
