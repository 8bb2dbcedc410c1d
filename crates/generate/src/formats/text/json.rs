//! JSON.

use scathe_damage::Rng;

use super::json_style::{FORMATTING, Style, quoted};
use super::records::{self, Layout, Order};
use crate::formats::format::LARGEST;
use crate::formats::{Format, Request};

pub(crate) static JSON: Format = Format {
    name: "json",
    aliases: &[],
    extension: "json",
    mime: "application/json",
    description: "an array of orders with unique ids",
    padding: "the last object's note is written to fit",
    version: 1,
    settings: &[FORMATTING],
    is_archive: false,
    largest: LARGEST,
    smallest: |request| Ok(records::smallest(&Array::of(request))),
    plan: |request| Ok(records::plan(request, Array::of(request))),
};

struct Array {
    style: Style,
    /// What comes before the first id, and before each other.
    first: String,
    next: String,
    tail: String,
}

impl Array {
    fn of(request: &Request) -> Self {
        let style = Style::of(request);
        let [first, next] = ["", ","].map(|comma| style.lay_out(&format!("{comma}\n  {{\"id\": "), 1));
        Self { style, first, next, tail: style.ending("\n]", 1) }
    }
}

impl Layout for Array {
    fn head(&self) -> String {
        self.style.lay_out("[", 0)
    }

    fn key(&self, number: u64, out: &mut Vec<u8>) {
        out.extend_from_slice(if number > 1 { &self.next } else { &self.first }.as_bytes());
        records::push_number(number, out);
    }

    fn rest(&self, random: &mut Rng, note: &str) -> String {
        let Order { item, date, price, paid } = Order::draw(random);
        let note = quoted(note);
        let fields = format!(
            r#", "item": "{item}", "date": "{date}", "price": {price}, "paid": {paid}, "note": {note}}}"#
        );
        self.style.lay_out(&fields, 2)
    }

    fn tail(&self) -> &str {
        &self.tail
    }
}
