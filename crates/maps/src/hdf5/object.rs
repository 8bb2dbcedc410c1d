//! Object headers, and the messages in them.

use super::chunks::Dataset;
use super::fields::Fields;
use super::{CHECKSUM_SIZE, Hdf5, SIGNATURE_SIZE};
use crate::Role::{self, Header, Index, Length, Padding, Payload};
use crate::blame::Guard;
use crate::cursor::{Step, optional_width, require};
use crate::layout::span;

// The types of message.
const NIL: u64 = 0;
const DATASPACE: u64 = 1;
const LINK_INFO: u64 = 2;
const DATATYPE: u64 = 3;
const OLD_FILL_VALUE: u64 = 4;
const FILL_VALUE: u64 = 5;
const LINK: u64 = 6;
const LAYOUT: u64 = 8;
const FILTERS: u64 = 11;
const ATTRIBUTE: u64 = 12;
const CONTINUATION: u64 = 16;
const SYMBOL_TABLE: u64 = 17;
const ATTRIBUTE_INFO: u64 = 21;
/// The flag of a message whose body lies elsewhere.
const IS_SHARED: u64 = 2;

// The flags of an object header of version 2. The lowest two bits choose the width of its size.
const TRACKS_CREATION_ORDER: u64 = 0x04;
const HAS_ATTRIBUTE_LIMITS: u64 = 0x10;
const HAS_TIMES: u64 = 0x20;

// The classes of layout.
const COMPACT: u64 = 0;
const CONTIGUOUS: u64 = 1;
const CHUNKED: u64 = 2;
const VIRTUAL: u64 = 3;

// The classes of datatype in which every bit pattern is valid.
const FIXED_POINT: u64 = 0;
const FLOATING_POINT: u64 = 1;

/// An object header while it is read.
struct Object {
    /// Whether it is of version 2, which has checksums.
    is_checked: bool,
    has_creation_order: bool,
    /// The address and length of each further block of messages.
    continuations: Vec<(u64, u64)>,
    dataset: Dataset,
    /// The layout message. It is followed last, since that needs the datatype and the filters.
    layout: Option<Fields>,
}

impl Hdf5<'_, '_> {
    pub(super) fn object(&mut self, start: u64) -> Step {
        let mut prefix = self.fields(start, 40)?;
        let is_checked = self.walk.file.has(start, b"OHDR")?;
        let mut flags = 0;
        let size = if is_checked {
            let _signature_and_version = prefix.skip(5)?;
            flags = prefix.number(1)?;
            prefix.skip(
                optional_width(flags, HAS_TIMES, 16) + optional_width(flags, HAS_ATTRIBUTE_LIMITS, 4),
            )?;
            prefix.number(1 << (flags & 3))?
        } else {
            require(prefix.skip(8)?[0] == 1, "an object header is of no known version")?;
            // The size has four bytes, and four more align the messages.
            prefix.number(8)? & 0xffff_ffff
        };

        let mut object = Object {
            is_checked,
            has_creation_order: flags & TRACKS_CREATION_ORDER != 0,
            continuations: Vec::new(),
            dataset: Dataset::default(),
            layout: None,
        };
        self.messages(&mut object, start, prefix.at(), size)?;
        while let Some((at, len)) = object.continuations.pop() {
            let (signature, checksum) = if is_checked { (SIGNATURE_SIZE, CHECKSUM_SIZE) } else { (0, 0) };
            self.messages(&mut object, at, at + signature, len.saturating_sub(signature + checksum))?;
        }
        if let Some(layout) = object.layout {
            self.storage(layout, object.dataset)?;
        }
        Ok(())
    }

    /// Names a block that starts at `start`, and has `len` bytes of messages at `at`.
    fn messages(&mut self, object: &mut Object, start: u64, at: u64, len: u64) -> Step {
        self.layout.add(start, at - start, "object-header", Header)?;
        let mut block = self.fields(at, len)?;
        // A message's header is its type, three bytes of size and flags, and then its creation order or reserved bytes.
        let (type_width, spare) =
            if object.is_checked { (1, 2 * u64::from(object.has_creation_order)) } else { (2, 3) };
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
            DATATYPE => {
                object.dataset.holds_numbers = matches!(body.number(1)? & 0xf, FIXED_POINT | FLOATING_POINT)
            }
            DATASPACE => object.dataset.read_shape(body)?,
            FILTERS => object.dataset.read_filters(body)?,
            LAYOUT => object.layout = Some(body),
            CONTINUATION => {
                let (address, len) = (body.address()?, body.length()?);
                if let Some(address) = address {
                    object.continuations.push((address, len));
                }
            }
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
            (3.., COMPACT | VIRTUAL) => {}
            (3.., CONTIGUOUS) => {
                if let Some(at) = layout.address()? {
                    let data = span(at, layout.length()?);
                    self.layout.add_data(self.walk, data, "dataset-data", dataset.guard())?;
                }
            }
            (3, CHUNKED) => {
                let rank = layout.number(1)?;
                if let Some(root) = layout.address()? {
                    self.chunk_tree(root, rank, &dataset)?;
                }
            }
            (4 | 5, CHUNKED) => self.chunk_index(layout, dataset)?,
            _ => self.has_untraced_data = true,
        }
        Ok(())
    }
}

/// The name and role of a message's body.
fn describe(kind: u64, mut body: Fields) -> (&'static str, Role) {
    match kind {
        NIL => ("unused-space", Padding),
        DATASPACE => ("dataspace", Length),
        DATATYPE => ("datatype", Header),
        OLD_FILL_VALUE | FILL_VALUE => ("fill-value", Header),
        LINK => ("links", Index),
        // In versions 3 to 5, a compact layout holds the data itself.
        LAYOUT if matches!(body.skip(2), Ok([3..=5, 0])) => ("dataset-data", Payload),
        LAYOUT => ("layout", Index),
        FILTERS => ("filters", Header),
        ATTRIBUTE => ("attributes", Header),
        LINK_INFO | CONTINUATION | SYMBOL_TABLE | ATTRIBUTE_INFO => ("object-addresses", Index),
        _ => ("object-header", Header),
    }
}
