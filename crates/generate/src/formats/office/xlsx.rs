//! Excel workbooks.

use std::io::{self, Write};

use super::package::{Content, Document, Part, SCHEMAS};
use crate::formats::format::LARGEST;
use crate::formats::{Error, Format, Request, Setting, prose};

const ROWS: Setting = Setting::number("rows", 1, 1_048_576, "number of rows; at most 2 million cells in all");
const COLUMNS: Setting = Setting::number(
    "columns",
    1,
    32_768,
    "number of columns, of which Excel takes 16384; the label is in A1",
);

/// A cell past this column has no name, and so just follows the one before.
const LAST_NAMED: u64 = 16_384;

/// The sheet is held deflated, and this keeps it within a few tens of megabytes.
const MAX_CELLS: u64 = 2_000_000;

pub(crate) static XLSX: Format = Format {
    name: "xlsx",
    aliases: &[],
    extension: "xlsx",
    mime: "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    description: "an Excel workbook with one sheet of text and numbers",
    padding: "a stored part padding.dat, or the zip's comment for the last few bytes",
    version: 2,
    settings: &[ROWS, COLUMNS.or(6)],
    is_archive: false,
    largest: LARGEST,
    smallest: |request| check_cells(request).and_then(|()| WORKBOOK.smallest(request)),
    plan: |request| check_cells(request).and_then(|()| WORKBOOK.plan(request)),
};

static WORKBOOK: Document = Document {
    format: &XLSX,
    count: ROWS,
    suitable_count: |request| (request.size / 10).min(6000) / request.settings.number(&COLUMNS),
    parts,
};

fn check_cells(request: &Request) -> Result<(), Error> {
    let rows = request.settings.number(&ROWS);
    let columns = request.settings.number(&COLUMNS);
    if rows * columns > MAX_CELLS {
        return Err(XLSX.impossible(format!(
            "{rows} rows of {columns} columns are over 2 million cells; lower one of them"
        )));
    }
    Ok(())
}

fn parts(request: &Request, content: Content) -> io::Result<Vec<Part>> {
    const MAIN: &str = "xl/workbook.xml";
    const SHEET: &str = "xl/worksheets/sheet1.xml";
    let mut parts = Part::preamble(&[
        (MAIN.into(), "spreadsheetml.sheet.main"),
        (SHEET.into(), "spreadsheetml.worksheet"),
    ])?;
    let workbook = format!(
        "<workbook xmlns=\"{SCHEMAS}/spreadsheetml/2006/main\" xmlns:r=\"{SCHEMAS}/officeDocument/2006/relationships\">\
         <sheets><sheet name=\"Sheet1\" sheetId=\"1\" r:id=\"rId1\"/></sheets></workbook>"
    );
    parts.extend([
        Part::new(MAIN, &workbook)?,
        Part::relationships("xl/_rels/workbook.xml.rels", [("worksheet", "worksheets/sheet1.xml".into())])?,
        Part::streamed(SHEET, |out| write_sheet(request.settings.number(&COLUMNS), content, out))?,
    ]);
    Ok(parts)
}

fn write_sheet(columns: u64, mut content: Content, out: &mut dyn Write) -> io::Result<()> {
    let names: Vec<_> = (1..=columns.min(LAST_NAMED)).map(column_name).collect();
    write!(
        out,
        "<worksheet xmlns=\"{SCHEMAS}/spreadsheetml/2006/main\"><dimension ref=\"A1:{}{}\"/>\
         <cols><col min=\"1\" max=\"1\" width=\"32\" customWidth=\"1\"/></cols><sheetData>",
        column_name(columns.min(LAST_NAMED)),
        content.count
    )?;
    for row in 1..=content.count {
        write!(out, r#"<row r="{row}">"#)?;
        let mut text = content.label.take().or_else(|| content.random.as_mut().map(prose::title));
        for column in &names {
            if let Some(text) = text.take() {
                write!(out, r#"<c r="{column}{row}" t="inlineStr"><is><t>{text}</t></is></c>"#)?;
            } else {
                let number = content.random.as_mut().map_or(1, |random| random.below(10_000));
                write!(out, r#"<c r="{column}{row}"><v>{number}</v></c>"#)?;
            }
        }
        for _ in LAST_NAMED..columns {
            write!(out, "<c><v>1</v></c>")?;
        }
        write!(out, "</row>")?;
    }
    write!(out, "</sheetData></worksheet>")
}

/// A for 1, Z for 26, AA for 27.
fn column_name(mut number: u64) -> String {
    let mut name = String::new();
    while number > 0 {
        name.insert(0, char::from(b'A' + ((number - 1) % 26) as u8));
        number = (number - 1) / 26;
    }
    name
}
