//! Tells a report of ours from a file of the user's, so that `--out` replaces only the former.

use scathe_audit::compare::{APART, RANKING};
use serde_json::{Map, Value};

/// The words that a text report has led with, in any release.
const VERDICTS: [&str; 7] = ["PASS", "FAIL", "UNKNOWN", "CRASHES", "HANGS", "PANICS", "FINDINGS"];

/// For each kind of table, fields that all its rows have, in CSV and in JSON Lines.
const TABLES: [&[&str]; 5] = [
    &["id", "damage", "spec", "lane", "guard", "outcome"],
    &["id", "fault", "at", "when", "outcome"],
    &["id", "name", "target", "expected", "outcome"],
    &["id", "lane", "outcome", "violations"],
    &["evidence", "reader", "verdict", "unnoticed", "cuts_missed"],
];

/// How much of a file [`is_report`] needs.
pub const TELLING_BYTES: u64 = 1 << 20;

/// Whether a file that starts with these bytes is a report, in any format and on any job.
pub fn is_report(start: &[u8]) -> bool {
    let text = String::from_utf8_lossy(start);
    is_text(&text)
        || is_markup(&text)
        || is_summary(&text)
        || is_table(text.lines().next().unwrap_or_default())
}

fn is_text(text: &str) -> bool {
    let leads_with_verdict = text.split_once("  ").is_some_and(|(word, _)| VERDICTS.contains(&word));
    // Lines are wrapped anywhere.
    let words = text.split_whitespace().collect::<Vec<_>>().join(" ");
    leads_with_verdict
        && ["scathe verify", RANKING, APART, "Nothing was measured"].iter().any(|ours| words.contains(ours))
}

fn is_markup(text: &str) -> bool {
    let is_page = text.starts_with("<!DOCTYPE html>") && text.contains("<p class=\"brand\"><b>scathe</b>");
    let is_junit = text.starts_with("<?xml") && text.contains("?>\n<testsuites name=\"scathe ");
    is_page || is_junit
}

fn is_summary(text: &str) -> bool {
    text.starts_with("{\n")
        && (text.contains("\"format\": \"scathe-summary\"") || text.contains("\"not_measured\": ["))
}

fn is_table(first_line: &str) -> bool {
    let row = serde_json::from_str::<Map<String, Value>>(first_line);
    let fields: Vec<_> = match &row {
        Ok(row) => row.keys().map(String::as_str).collect(),
        Err(_) => first_line.split(',').collect(),
    };
    TABLES.iter().any(|table| table.iter().all(|field| fields.contains(field)))
}
