//! Object headers, and the messages in them.

use super::Hdf5;
use super::chunks::Dataset;
use super::fields::Fields;
use crate::Role::{self, Header, Index, Length, Padding, Payload};
use crate::blame::Guard;
use crate::cursor::{Step, require};
use crate::layout::span;

const NIL: u64 = 0;
const DATASPACE: u64 = 1;
const LINK_INFO: u64 = 2;
const DATATYPE: u64 = 3;
const LINK: u64 = 6;
const LAYOUT: u64 = 8;
const FILTERS: u64 = 11;
const CONTINUATION: u64 = 16;
const SYMBOL_TABLE: u64 = 17;
const ATTRIBUTE_INFO: u64 = 21;
/// The flag of a message whose body lies elsewhere.
const IS_SHARED: u64 = 2;

/// An object header while it is read.
struct Object {
    /// Whether it is of version 2, which has checksums.
    is_checked: bool,
    counts_messages: bool,
    /// The address and length of each further block of messages.
    continuations: Vec<(u64, u64)>,
    dataset: Dataset,
    /// It comes last, since it needs the type and the filters.
    layout: Option<Fields>,
}

impl Hdf5<'_, '_> {
    pub(super) fn object(&mut self, start: u64) -> Step {
        let mut prefix = self.fields(start, 40)?;
        let is_checked = self.walk.file.has(start, b"OHDR")?;
        let mut flags = 0;
        let size = if is_checked {
            prefix.skip(5)?;
            flags = prefix.number(1)?;
            // Time stamps, and the limits on compact attributes.
            prefix.skip(if flags & 0x20 != 0 { 16 } else { 0 } + if flags & 0x10 != 0 { 4 } else { 0 })?;
            prefix.number(1 << (flags & 3))?
        } else {
            require(prefix.skip(8)?[0] == 1, "an object header is of no known version")?;
            prefix.number(8)? & 0xffff_ffff
        };
        let mut object = Object {
            is_checked,
            counts_messages: flags & 4 != 0,
            continuations: Vec::new(),
            dataset: Dataset::default(),
            layout: None,
        };
        self.messages(&mut object, start, prefix.at(), size)?;
        while let Some((at, len)) = object.continuations.pop() {
            let (signature, checksum) = if is_checked { (4, 4) } else { (0, 0) };
            self.messages(&mut object, at, at + signature, len.saturating_sub(signature + checksum))?;
        }
        object.layout.map_or(Ok(()), |layout| self.storage(layout, object.dataset))
    }

    /// A block that starts at `start`, and has `len` bytes of messages at `at`.
    fn messages(&mut self, object: &mut Object, start: u64, at: u64, len: u64) -> Step {
        self.layout.add(start, at - start, "object-header", Header)?;
        let mut block = self.fields(at, len)?;
        let (type_width, spare) =
            if object.is_checked { (1, 2 * u64::from(object.counts_messages)) } else { (2, 3) };
        while block.left() >= type_width + 3 + spare {
            let header = block.at();
            let kind = block.number(type_width)?;
            let size = block.number(2)?;
            let flags = block.number(1)?;
            block.skip(spare)?;
            let body = block.take(size)?;
            self.layout.add(header, body.at() - header, "message-header", Length)?;
            let (name, role) = describe(kind, body.clone());
            self.layout.add(body.at(), size, name, role)?;
            if flags & IS_SHARED == 0 {
                self.message(object, kind, body)?;
            } else if kind == FILTERS {
                object.dataset.has_other_filter = true;
            }
        }
        if object.is_checked {
            return self.checksum(start, at + len);
        }
        self.walk.guard(Guard::Encoded, start..at + len);
        Ok(())
    }

    fn message(&mut self, object: &mut Object, kind: u64, mut body: Fields) -> Step {
        match kind {
            // Integers and floats.
            DATATYPE => object.dataset.holds_numbers = body.number(1)? & 0xf <= 1,
            DATASPACE => object.dataset.read_shape(body)?,
            FILTERS => object.dataset.read_filters(body)?,
            LAYOUT => object.layout = Some(body),
            CONTINUATION => object.continuations.extend(body.address()?.zip(Some(body.length()?))),
            SYMBOL_TABLE => self.symbol_table(body)?,
            LINK => self.link(body)?,
            LINK_INFO => self.dense_storage(body, true)?,
            ATTRIBUTE_INFO => self.dense_storage(body, false)?,
            _ => {}
        }
        Ok(())
    }

    /// Follows a layout message to the data.
    fn storage(&mut self, mut layout: Fields, dataset: Dataset) -> Step {
        let version = layout.number(1)?;
        match (version, layout.number(1)?) {
            // The data is in the message, or in other files.
            (3.., 0 | 3) => {}
            (3.., 1) => {
                if let Some(at) = layout.address()? {
                    let data = span(at, layout.length()?);
                    self.layout.add_data(self.walk, data, "dataset-data", dataset.guard())?;
                }
            }
            (3, 2) => {
                let rank = layout.number(1)?;
                if let Some(root) = layout.address()? {
                    self.chunk_tree(root, rank, &dataset)?;
                }
            }
            (4 | 5, 2) => self.chunk_index(layout, dataset)?,
            _ => self.has_untraced_data = true,
        }
        Ok(())
    }
}

fn describe(kind: u64, mut body: Fields) -> (&'static str, Role) {
    match kind {
        NIL => ("unused-space", Padding),
        DATASPACE => ("dataspace", Length),
        DATATYPE => ("datatype", Header),
        4 | 5 => ("fill-value", Header),
        LINK => ("links", Index),
        LAYOUT if matches!(body.skip(2), Ok([3..=5, 0])) => ("dataset-data", Payload),
        LAYOUT => ("layout", Index),
        FILTERS => ("filters", Header),
        12 => ("attributes", Header),
        LINK_INFO | CONTINUATION | SYMBOL_TABLE | ATTRIBUTE_INFO => ("object-addresses", Index),
        _ => ("object-header", Header),
    }
}
