//! Finds the header of a CSV file, below any comments, title or `sep=` line that its exporter wrote.

use super::envelope::OUTPUT_KEYS;

/// Where the table begins, and what parts its cells.
#[derive(Debug, PartialEq)]
pub(super) struct Start {
    pub offset: usize,
    pub delimiter: u8,
}

struct Line<'a> {
    text: &'a [u8],
    start: Start,
    /// Those that are not empty.
    cells: Vec<String>,
}

/// `text` is the beginning of the file, and `usual` the delimiter that its name suggests.
pub(super) fn table_start(text: &[u8], usual: u8) -> Start {
    // The header is the first line that can be neither a comment nor a title, or else one before that.
    let mut lines = Vec::new();
    let mut offset = 0;
    for text in text.split_inclusive(|byte| matches!(byte, b'\n' | b'\r')) {
        let line = Line::new(text, offset, usual);
        offset += text.len();
        let is_last = !line.has_hash() && line.cells.len() > 1;
        lines.push(line);
        if is_last {
            break;
        }
    }
    let first = lines.iter().position(|line| !line.is_remark());
    let header = match first {
        // It is a table of one column, whose rows may hold commas.
        Some(first) if !lines[first].has_hash() && lines[first].names_output() => Some(first),
        // Some tools put a `#` before the header itself.
        _ => lines.iter().rposition(|line| line.cells.len() > 1 && line.names_output()).or(first),
    };
    header.map_or(Start { offset: 0, delimiter: usual }, |index| lines.swap_remove(index).start)
}

impl<'a> Line<'a> {
    fn new(text: &'a [u8], offset: usize, usual: u8) -> Self {
        // Spreadsheets write semicolons where the comma is the decimal mark.
        let count = |mark: &u8| text.iter().filter(|&byte| byte == mark).count();
        let delimiter = [b';', b'\t', usual].into_iter().max_by_key(count).unwrap_or(usual);
        let mut reader = csv::ReaderBuilder::new().delimiter(delimiter).has_headers(false).from_reader(text);
        let record = reader.byte_records().next().and_then(Result::ok).unwrap_or_default();
        let cells = record.iter().map(|cell| String::from_utf8_lossy(cell).trim().to_owned());
        Self {
            text,
            start: Start { offset, delimiter },
            cells: cells.filter(|cell| !cell.is_empty()).collect(),
        }
    }

    fn has_hash(&self) -> bool {
        self.cells.first().is_some_and(|cell| cell.starts_with('#'))
    }

    /// A first column may be called `#` or `#id`, so a hash alone does not make a comment.
    fn is_remark(&self) -> bool {
        let Some(first) = self.cells.first() else { return true };
        let is_comment =
            first.starts_with("# ") || first.starts_with("##") || (self.has_hash() && self.cells.len() == 1);
        is_comment || self.text.starts_with(b"sep=")
    }

    fn names_output(&self) -> bool {
        self.cells.iter().any(|cell| OUTPUT_KEYS.iter().any(|key| key.eq_ignore_ascii_case(cell)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_header_below_what_exporters_write() {
        for (above, table) in [
            ("", "id,output\n# one,x\n"),
            ("", "#,output\n1,x\n"),
            ("", "#id,mine\n1,x\n"),
            ("", "output\nyes, response\n"),
            ("# Exported: July 20, 2023\n#\n\n", "id,mine\n1,x\n"),
            ("# columns: id,output\r\n", "id,output\r\n1,x\r\n"),
            ("# by X\n", "# id,output\n1,x\n"),
            ("# by X\n", "output\nx\n"),
            ("\"Results, July\",,\n,,\n", "id,model,output\n"),
        ] {
            let start = table_start([above, table].concat().as_bytes(), b',');
            assert_eq!(start, Start { offset: above.len(), delimiter: b',' }, "{above}{table}");
        }
        assert_eq!(
            table_start(b"sep=;\n# a, b, c\nid;output\n", b','),
            Start { offset: 16, delimiter: b';' }
        );
    }
}
