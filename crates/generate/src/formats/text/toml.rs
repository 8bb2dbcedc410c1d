//! TOML.

use scathe_damage::Rng;

use super::json_style::quoted;
use super::records::{self, Layout, Order};
use crate::formats::Format;
use crate::formats::format::LARGEST;

pub(crate) static TOML: Format = Format {
    name: "toml",
    aliases: &[],
    extension: "toml",
    mime: "application/toml",
    description: "a list of orders with unique ids",
    padding: "the last order's note is written to fit",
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
        "title = \"Orders\"\n".into()
    }

    fn key(&self, number: u64, out: &mut Vec<u8>) {
        out.extend_from_slice(b"\n[[orders]]\nid = ");
        records::push_number(number, out);
    }

    fn rest(&self, random: &mut Rng, note: &str) -> String {
        let Order { item, date, price, paid } = Order::draw(random);
        let note = quoted(note);
        format!("\nitem = \"{item}\"\ndate = {date}\nprice = {price}\npaid = {paid}\nnote = {note}\n")
    }
}
