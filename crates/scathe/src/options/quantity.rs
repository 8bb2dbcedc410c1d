//! Durations and sizes as people type them.

use scathe_fixtures::{Size, SizeError};

const MIB: u64 = 1 << 20;

fn split(text: &str) -> Option<(f64, String)> {
    let text = text.trim().to_ascii_lowercase();
    let (number, unit) =
        text.split_at(text.find(|character: char| character.is_ascii_alphabetic()).unwrap_or(text.len()));
    Some((number.trim().parse().ok()?, unit.into()))
}

/// Milliseconds, from `10`, `0.5`, `500ms`, `10s`, `2m` or `1h`.
pub fn milliseconds(text: &str) -> Result<u64, String> {
    let milliseconds = split(text).and_then(|(number, unit)| match unit.as_str() {
        "ms" => Some(number),
        "" | "s" | "sec" => Some(number * 1e3),
        "m" | "min" => Some(number * 60e3),
        "h" => Some(number * 3600e3),
        _ => None,
    });
    let week = 7.0 * 24.0 * 3600e3;
    let milliseconds = milliseconds.filter(|milliseconds| (1.0..=week).contains(milliseconds));
    milliseconds
        .map(|milliseconds| milliseconds as u64)
        .ok_or_else(|| "write a time from 1 ms to a week, such as 10s or 500ms".into())
}

/// Bytes, from `512mb`, `2 GiB` or `1.5g`, counted in 1024s. A bare number is bytes, or MiB if it is too small
/// to be a limit in bytes.
pub fn bytes(text: &str) -> Result<u64, String> {
    let bytes = match (text.trim().parse(), text.parse()) {
        (Ok(mebibytes @ ..MIB), _) => mebibytes * MIB,
        (_, Ok(Size(bytes)) | Err(SizeError::Fraction { below: bytes, .. })) => bytes,
        (_, Err(error)) => return Err(error.to_string()),
    };
    if (1 << 10..=64 << 40).contains(&bytes) {
        Ok(bytes)
    } else {
        Err("write a size from 1kb to 64tb".into())
    }
}

/// How [`bytes`] read a number that has no unit, and how to write one.
pub fn bare_reading(text: &str) -> Option<String> {
    let text = text.trim();
    if text.contains(char::is_alphabetic) {
        return None;
    }
    let bytes = bytes(text).ok()?;
    let unit = if matches!(text.parse(), Ok(..MIB)) { "MiB" } else { "bytes" };
    let size =
        if unit == "MiB" && bytes < 1 << 30 { String::new() } else { format!(" ({})", rounded(bytes)) };
    Some(format!(
        "{text} has no unit, and was read as {text} {unit}{size}. A bare number is MiB below {MIB}, and bytes \
         from there on; to choose, write a unit, as in 4096b, 512mb or 2gb"
    ))
}

/// As in `1.9 MiB` or `977 GiB`.
fn rounded(bytes: u64) -> String {
    let units = [(40, "TiB"), (30, "GiB"), (20, "MiB")];
    let (shift, unit) = units.into_iter().find(|(shift, _)| bytes >> shift > 0).unwrap_or((10, "KiB"));
    let number = bytes as f64 / (1_u64 << shift) as f64;
    let decimals = usize::from(number < 10.0);
    format!("{number:.decimals$} {unit}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_what_people_type() {
        assert_eq!(["10", "0.5", "250MS", "2 m"].map(milliseconds), [10_000, 500, 250, 120_000].map(Ok));
        assert_eq!(["512", "512mb", "0.5 GiB", "536870912", "524288K"].map(bytes), [512 << 20; 5].map(Ok));
    }

    #[test]
    fn refuses_what_is_no_limit() {
        for text in ["", "0", "-1", "nan", "inf", "ten", "5 parsecs", "1e30"] {
            assert!(milliseconds(text).is_err() && bytes(text).is_err(), "{text}");
        }
    }
}
