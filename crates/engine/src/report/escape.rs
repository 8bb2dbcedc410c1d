//! Text from files and readers stays text wherever it is shown.

use std::borrow::Cow;

/// Bytes as one line that cannot steer a terminal or reorder what follows it.
pub fn line(bytes: impl AsRef<[u8]>) -> String {
    scathe_text::escape(bytes)
}

/// Like [`line()`], cut to about `most` characters.
pub fn short(bytes: impl AsRef<[u8]>, most: usize) -> String {
    let bytes = bytes.as_ref();
    // A character has at most four bytes, so the rest need not be escaped.
    crate::report::words::clipped(&line(&bytes[..bytes.len().min(4 * most + 4)]), most)
}

/// A CSV cell that a spreadsheet will not take for a formula.
pub fn cell(text: &str) -> Cow<'_, str> {
    let formula = text.starts_with(['\t', '\r']) || text.trim_start().starts_with(['=', '+', '-', '@']);
    if formula { format!("'{text}").into() } else { text.into() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotes_what_a_spreadsheet_would_run() {
        assert_eq!([cell("=1+1"), cell(" @a"), cell("a=1")], ["'=1+1", "' @a", "a=1"]);
    }
}
