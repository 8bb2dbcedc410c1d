//! JSON.

use scathe_damage::Rng;

use super::records::{self, Layout, Order};
use crate::write::Format;
use crate::write::format::LARGEST;

pub(crate) static JSON: Format = Format {
    name: "json",
    aliases: &[],
    extension: "json",
    mime: "application/json",
    description: "an array of orders with unique ids",
    padding: "the last object's note is written to fit",
    version: 1,
    settings: &[],
    is_archive: false,
    largest: LARGEST,
    smallest: |_| Ok(records::smallest(&Array)),
    plan: |request| Ok(records::plan(request, Array)),
};

struct Array;

impl Layout for Array {
    fn head(&self) -> String {
        "[".into()
    }

    fn key(&self, number: u64, out: &mut Vec<u8>) {
        if number > 1 {
            out.push(b',');
        }
        out.extend_from_slice(b"\n  {\"id\": ");
        records::push_number(number, out);
    }

    fn rest(&self, random: &mut Rng, note: &str) -> String {
        let Order { item, date, price, paid } = Order::draw(random);
        // A label has no control characters, so these are the only two that need an escape.
        let note = note.replace('\\', "\\\\").replace('"', "\\\"");
        format!(
            r#", "item": "{item}", "date": "{date}", "price": {price}, "paid": {paid}, "note": "{note}"}}"#
        )
    }

    fn tail(&self) -> &'static str {
        "\n]\n"
    }
}
