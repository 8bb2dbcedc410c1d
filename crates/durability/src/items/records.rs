//! Divides an output into its records. Their order says nothing, but which fields belong together does.

use std::collections::HashSet;

use scathe_evidence::durability::Layout;

use super::{Names, document};

const DEEPEST_INDENT: u8 = 8;
/// How the lines start that psql, MySQL and YAML put between records.
const RULERS: [&[u8]; 4] = [b"-[ RECORD", b"***", b"---", b"==="];

/// The lines of a record.
type Record<'a> = Vec<&'a [u8]>;

/// Returns the layout that the reader's `old` and `last` outputs have.
pub fn layout(names: &Names, old: &[u8], last: &[u8]) -> Layout {
    if document::records(last).is_some() {
        return Layout::Document;
    }
    let mut longer = [Layout::Paragraphs]
        .into_iter()
        .chain((0..=DEEPEST_INDENT).map(Layout::Indented))
        .chain([Layout::Pairs]);
    longer.find(|&layout| fits(layout, names, old, last)).unwrap_or_default()
}

/// Whether each item has a record of several lines to itself. A whole table must not pass for one, so two must be as
/// long, and each new item must bring another.
fn fits(layout: Layout, names: &Names, old: &[u8], last: &[u8]) -> bool {
    let long = |output| Vec::from_iter(split(layout, output).into_iter().filter(|record| record.len() > 1));
    let records = long(last);
    let mut lengths: Vec<_> = records.iter().map(Vec::len).collect();
    lengths.sort_unstable();
    let shown = names.shown_in(last);
    let added = shown.iter().filter(|item| !names.holds(old, item)).count();
    if !lengths.windows(2).any(|pair| pair[0] == pair[1]) || records.len() < long(old).len() + added {
        return false;
    } else if layout == Layout::Pairs {
        let is_paired = |output: &[u8]| {
            split(layout, output).iter().all(|pair| pair.len() == 2 || pair[0].trim_ascii().is_empty())
        };
        return is_paired(old)
            && is_paired(last)
            && shown.iter().all(|item| records.iter().any(|pair| pair[0].trim_ascii() == *item));
    }

    let joined: Vec<_> = records.into_iter().flat_map(|record| line_of(layout, record)).collect();
    let naming: Vec<_> = shown.iter().map(|item| names.lines_with(item, &joined)).collect();
    // An item may stand in another's record too, as its value.
    let distinct: HashSet<_> = naming.iter().flatten().collect();
    naming.iter().all(|own| !own.is_empty()) && distinct.len() >= shown.len()
}

/// Returns an output with a line for each record, sorted, and with one space between words.
pub fn in_order(layout: Layout, output: &[u8]) -> Vec<u8> {
    let output = &with_plain_rules(output)[..];
    let members = if layout == Layout::Document { document::records(output) } else { None };
    let records = match &members {
        Some(members) => members.iter().map(|member| vec![&member[..]]).collect(),
        None => split(layout, output),
    };
    let mut lines: Vec<_> = records.into_iter().map(|record| line_of(layout, record)).collect();
    lines.retain(|line| line != b"\n");
    lines.sort_unstable();
    lines.concat()
}

/// Spells the characters that draw a table's box, U+2500 to U+257F, as bars. They would else pass for letters.
fn with_plain_rules(output: &[u8]) -> Vec<u8> {
    let mut plain = Vec::with_capacity(output.len());
    for &byte in output {
        plain.push(byte);
        if let [.., 0xE2, 0x94 | 0x95, 0x80..=0xBF] = plain[..] {
            plain.splice(plain.len() - 3.., *b"|");
        }
    }
    plain
}

fn line_of(layout: Layout, mut record: Record) -> Vec<u8> {
    // The fields of a hash table come in any order.
    if layout != Layout::Pairs {
        record[1..].sort_unstable();
    }
    let words = record.iter().flat_map(|line| line.split(u8::is_ascii_whitespace));
    let mut line = Vec::from_iter(words.filter(|word| !word.is_empty())).join(&b' ');
    line.push(b'\n');
    line
}

fn split(layout: Layout, output: &[u8]) -> Vec<Record<'_>> {
    let lines: Vec<_> = output.split_inclusive(|&byte| byte == b'\n').collect();
    let is_blank = |line: &[u8]| line.trim_ascii().is_empty();
    let is_field = |line: &[u8]| !is_blank(line) && !RULERS.iter().any(|ruler| line.starts_with(ruler));
    let is_section = |line: &[u8]| line.starts_with(b"[") && line.trim_ascii_end().ends_with(b"]");
    let goes_on = |line: &&[u8], next: &&[u8]| match layout {
        Layout::Paragraphs => is_field(line) && is_field(next) && !is_section(next),
        Layout::Indented(most) => {
            let text = next.trim_ascii_start();
            let (indent, most) = (next.len() - text.len(), usize::from(most));
            let closes = [&b"}"[..], b"]", b"</"].iter().any(|end| text.starts_with(end));
            !is_blank(line) && !is_blank(next) && (indent > most || (indent == most && closes))
        }
        _ => false,
    };
    if layout == Layout::Pairs {
        lines.chunks(2).map(<[_]>::to_vec).collect()
    } else {
        lines.chunk_by(goes_on).map(<[_]>::to_vec).collect()
    }
}

#[cfg(test)]
mod tests {
    use scathe_evidence::durability::Commit;

    use super::*;

    /// Each `record` is filled in for two old rows, and then for the items too.
    fn outputs(head: &str, record: &str, rows: &[(&str, u32)]) -> String {
        let fill = |(at, (name, value)): (usize, &(&str, u32))| {
            record.replace('#', &at.to_string()).replace('K', name).replace('V', &value.to_string())
        };
        head.to_owned() + &String::from_iter(rows.iter().enumerate().map(fill))
    }

    fn names(items: &[&str]) -> Names {
        Names::of(&Vec::from_iter(items.iter().map(|item| Commit {
            at: 0,
            lines: 0,
            item: Some(item.into()),
        })))
    }

    #[test]
    fn records_may_change_places_and_their_values_may_not() {
        for (head, record) in [
            ("", "name = K\n qty = V\n\n"),
            ("", "-[ RECORD # ]--\nqty | V\nname | K\n"),
            ("", "[K]\nqty = V\n"),
            ("", "{\n  \"name\": \"K\",\n  \"qty\": V\n}\n"),
            ("rows:\n", "  - name: K\n    qty: V\n"),
            ("<rows>\n", "  <row>\n    <name>K</name>\n    <qty>V</qty>\n  </row>\n"),
            ("", "K\nV\n"),
            (" name | qty\n---+---\n", " K | V\n"),
        ] {
            for items in [&["a"][..], &["a", "b"], &["x"]] {
                let rows = [("x", 50), ("y", 70), ("a", 1), ("b", 2)];
                let end = if items == ["x"] { 2 } else { 2 + items.len() };
                let (old, last) = (outputs(head, record, &rows[..2]), outputs(head, record, &rows[..end]));
                let layout = layout(&names(items), old.as_bytes(), last.as_bytes());
                let ordered = |rows| in_order(layout, outputs(head, record, rows).as_bytes());
                assert_eq!(ordered(&rows[..2]), ordered(&[("y", 70), ("x", 50)]), "{record} {items:?}");
                assert_ne!(ordered(&rows[..2]), ordered(&[("x", 70), ("y", 50)]), "{record} {items:?}");
            }
        }
    }

    #[test]
    fn a_table_or_a_list_is_not_taken_for_longer_records() {
        for (old, last) in [
            ("x\ny\nz\nw\n", "x\ny\nz\nw\na\nb\n"),
            ("x\ny\nz\n", "x\ny\na\nz\n"),
            ("x 1\n\nx 2\ny 3\nz 4\n", "x 1\na 1\nb 1\n\nx 2\ny 3\nz 4\n"),
            (" k\n---\n x\n a\n(2 rows)\n\n", " k\n---\n x\n a\n(2 rows)\n\n"),
            ("{k: x}\n", "{k: x}\n{k: a}\n"),
        ] {
            assert_eq!(layout(&names(&["a", "b"]), old.as_bytes(), last.as_bytes()), Layout::Lines, "{last}");
        }
    }
}
