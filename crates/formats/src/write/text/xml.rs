//! XML.

use scathe_damage::Rng;

use super::records::{self, Layout, Order};
use crate::write::format::LARGEST;
use crate::write::{Format, prose};

pub(crate) static XML: Format = Format {
    name: "xml",
    aliases: &[],
    extension: "xml",
    mime: "application/xml",
    description: "a list of orders with unique ids",
    padding: "the last element's note is written to fit",
    version: 1,
    settings: &[],
    is_archive: false,
    largest: LARGEST,
    smallest: |_| Ok(records::smallest(&Orders)),
    plan: |request| Ok(records::plan(request, Orders)),
};

struct Orders;

impl Layout for Orders {
    fn head(&self) -> String {
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<orders>\n".into()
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
}
