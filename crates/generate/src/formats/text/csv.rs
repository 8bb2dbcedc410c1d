//! Delimited tables.

use scathe_damage::Rng;

use super::encoding::{BOM, ENCODING, Encoding, LINE_ENDING, Storage};
use super::records::{self, Layout, Order};
use crate::formats::format::LARGEST;
use crate::formats::{Error, Format, Request, Setting};

const DELIMITER: Setting =
    Setting::choice("delimiter", &["comma", "semicolon", "tab", "pipe"], "what separates fields");
const HEADER: Setting = Setting::flag("header", true, "begin with a row of column names");
const QUOTE_STYLE: Setting = Setting::choice(
    "quote_style",
    &["minimal", "all", "none"],
    "which fields are quoted; under minimal, some hold the delimiter and so need it",
);
const COLUMNS: Setting = Setting::number("columns", 2, 32_768, "fields in each row").or(6);

pub(crate) static CSV: Format = Format {
    name: "csv",
    aliases: &[],
    extension: "csv",
    mime: "text/csv",
    description: "a table of orders with unique ids",
    padding: "the last row's note is written to fit",
    version: 1,
    settings: &[DELIMITER, LINE_ENDING, HEADER, QUOTE_STYLE, COLUMNS, ENCODING, BOM],
    is_archive: false,
    largest: LARGEST,
    smallest: |request| Ok(records::smallest(&Table::of(request)?)),
    plan: |request| Ok(records::plan(request, Table::of(request)?)),
};

#[derive(PartialEq, Clone, Copy)]
enum Quoting {
    Minimal,
    All,
    None,
}

struct Table {
    storage: Storage,
    delimiter: char,
    header: bool,
    quoting: Quoting,
    /// The columns between the id and the note.
    middle: usize,
}

impl Table {
    fn of(request: &Request) -> Result<Self, Error> {
        let settings = &request.settings;
        Ok(Self {
            storage: Storage::of(&CSV, request)?,
            delimiter: match settings.word(&DELIMITER) {
                "semicolon" => ';',
                "tab" => '\t',
                "pipe" => '|',
                _ => ',',
            },
            header: settings.flag(&HEADER),
            quoting: match settings.word(&QUOTE_STYLE) {
                "all" => Quoting::All,
                "none" => Quoting::None,
                _ => Quoting::Minimal,
            },
            middle: settings.number(&COLUMNS) as usize - 2,
        })
    }

    fn field(&self, text: &str) -> String {
        let special = [self.delimiter, '"'];
        match self.quoting {
            Quoting::None => text.replace(special, " "),
            Quoting::Minimal if !text.contains(special) => text.into(),
            _ => format!("\"{}\"", text.replace('"', "\"\"")),
        }
    }

    /// A row from its first delimiter on.
    fn after_id(&self, middle: impl Iterator<Item = String>, note: &str) -> String {
        let mut row = String::new();
        for text in middle.take(self.middle).chain([note.into()]) {
            row.push(self.delimiter);
            row += &self.field(&text);
        }
        row + self.storage.newline
    }
}

impl Layout for Table {
    fn head(&self) -> String {
        if !self.header {
            return self.storage.bom.into();
        }
        let named = ["item", "date", "price", "paid"].map(String::from);
        let names = named.into_iter().chain((6..).map(|column| format!("c{column}")));
        [self.storage.bom, &self.field("id"), &self.after_id(names, "note")].concat()
    }

    fn key(&self, number: u64, out: &mut Vec<u8>) {
        let quote = (self.quoting == Quoting::All).then_some(b'"');
        out.extend(quote);
        records::push_number(number, out);
        out.extend(quote);
    }

    fn rest(&self, random: &mut Rng, note: &str) -> String {
        let Order { mut item, date, price, paid } = Order::draw(random);
        if self.quoting == Quoting::Minimal && random.below(8) == 7 {
            item = format!("{item}{} boxed", self.delimiter);
        }
        // Columns beyond the named ones hold numbers.
        let counts = std::iter::repeat_with(|| random.below(100).to_string());
        self.after_id([item, date, price, paid.to_string()].into_iter().chain(counts), note)
    }

    fn labelled(&self, random: &mut Rng, label: &str) -> Option<String> {
        // A spreadsheet would run a cell that begins like a formula.
        let guard = if label.starts_with(['=', '+', '-', '@']) { "'" } else { "" };
        Some(self.rest(random, &[guard, label].concat()))
    }

    fn encoding(&self) -> Encoding {
        self.storage.encoding
    }

    fn sample(&self) -> Option<&'static str> {
        self.storage.sample
    }
}
