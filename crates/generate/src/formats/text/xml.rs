//! XML.

use scathe_damage::Rng;

use super::encoding::{BOM, Encoding, Storage, UNICODE_ENCODING};
use super::records::{self, Layout, Order};
use crate::formats::format::LARGEST;
use crate::formats::{Format, prose};

pub(crate) static XML: Format = Format {
    name: "xml",
    aliases: &[],
    extension: "xml",
    mime: "application/xml",
    description: "a list of orders with unique ids",
    padding: "the last element's note is written to fit",
    version: 1,
    settings: &[UNICODE_ENCODING, BOM.optional()],
    is_archive: false,
    largest: LARGEST,
    smallest: |request| Ok(records::smallest(&Orders(Storage::of(&XML, request)?))),
    plan: |request| Ok(records::plan(request, Orders(Storage::of(&XML, request)?))),
};

struct Orders(Storage);

impl Layout for Orders {
    fn head(&self) -> String {
        let Storage { encoding, bom, .. } = self.0;
        // Without a byte order mark, the declaration must name the order.
        let name = match encoding {
            Encoding::Utf16Le | Encoding::Utf16Be if !bom.is_empty() => "UTF-16",
            Encoding::Utf16Le => "UTF-16LE",
            Encoding::Utf16Be => "UTF-16BE",
            _ => "UTF-8",
        };
        format!("{bom}<?xml version=\"1.0\" encoding=\"{name}\"?>\n<orders>\n")
    }

    fn key(&self, number: u64, out: &mut Vec<u8>) {
        out.extend_from_slice(b"  <order id=\"");
        records::push_number(number, out);
    }

    fn rest(&self, random: &mut Rng, note: &str) -> String {
        let Order { item, date, price, paid } = Order::draw(random);
        let note = prose::escape_markup(note);
        format!(
            "\" date=\"{date}\" paid=\"{paid}\">\
             <item>{item}</item><price>{price}</price><note>{note}</note></order>\n"
        )
    }

    fn tail(&self) -> &'static str {
        "</orders>\n"
    }

    fn encoding(&self) -> Encoding {
        self.0.encoding
    }

    fn sample(&self) -> Option<&'static str> {
        self.0.sample
    }
}
