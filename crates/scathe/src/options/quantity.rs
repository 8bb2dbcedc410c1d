//! Durations and sizes as people type them.

use scathe_generate::{Size, SizeError};

const MIB: u64 = 1 << 20;
const WEEK_MS: f64 = 7.0 * 24.0 * 3600e3;

/// Milliseconds, from `10`, `0.5`, `500ms`, `10s`, `2m`, `1h` or `1m 30s`. A bare number is seconds.
pub fn milliseconds(text: &str) -> Result<u64, String> {
    // In lower case, since humantime takes `M` for months.
    let text = text.trim().to_ascii_lowercase();
    let number = text.trim_end_matches(char::is_alphabetic);
    let unit = &text[number.len()..];
    let parse = |text: &str| humantime::parse_duration(text).map(|time| time.as_nanos() as f64 / 1e6);
    let milliseconds = match number.trim().parse::<f64>() {
        Ok(seconds) if unit.is_empty() => Ok(seconds * 1e3),
        // humantime refuses numbers such as those of `.5s` and `0.333h`, so it is asked for the unit alone.
        Ok(count) => parse(&format!("1{unit}")).map(|one| count * one),
        Err(_) => parse(&text),
    };
    match milliseconds {
        Ok(milliseconds @ 1.0..=WEEK_MS) => Ok(milliseconds as u64),
        _ => Err("write a time from 1 ms to a week, such as 10s or 500ms".into()),
    }
}

/// A limit on memory, from `512mb`, `2 GiB` or `1.5g`, counted in 1024s.
pub fn memory(text: &str) -> Result<u64, String> {
    within_bounds(memory_bound(text)?)
}

/// Like [`memory`], for a bound that may have any size.
pub fn memory_bound(text: &str) -> Result<u64, String> {
    // Other tools count memory in KiB, as `ulimit -v` does, or in MiB. So a small bare number is ambiguous.
    bytes(text, 64 * MIB)
}

/// A limit on the size of a file.
pub fn file_size(text: &str) -> Result<u64, String> {
    within_bounds(bytes(text, MIB)?)
}

/// Reads a size. A number without a unit counts as bytes, and is refused if it is below `least_bare`.
fn bytes(text: &str, least_bare: u64) -> Result<u64, String> {
    let bytes = match text.parse() {
        Ok(Size(bytes)) | Err(SizeError::Fraction { below: bytes, .. }) => bytes,
        Err(error) => return Err(error.to_string()),
    };
    if bytes > 0 && bytes < least_bare && !text.contains(char::is_alphabetic) {
        let number = text.trim();
        return Err(format!(
            "{number} has no unit, and could be bytes, KiB or MiB; write {number}b, {number}kb or {number}mb"
        ));
    }
    Ok(bytes)
}

fn within_bounds(bytes: u64) -> Result<u64, String> {
    if (1 << 10..=64 << 40).contains(&bytes) {
        Ok(bytes)
    } else {
        Err("write a size from 1kb to 64tb".into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_what_people_type() {
        assert_eq!(["10", "0.5", "250MS", "2 m"].map(milliseconds), [10_000, 500, 250, 120_000].map(Ok));
        assert_eq!(["512mb", "0.5 GiB", "536870912", "524288K"].map(memory), [512 << 20; 4].map(Ok));
    }

    #[test]
    fn reads_every_unit_and_spelling_of_a_time() {
        for (text, expected) in [
            (".5", 500),
            (".5s", 500),
            ("5.s", 5000),
            (" +5 SEC ", 5000),
            ("1.9ms", 1),
            ("2M", 120_000),
            ("1.5min", 90_000),
            ("0.333h", 1_198_800),
            ("168h", 604_800_000),
            ("1m 30s", 90_000),
            ("2 days", 172_800_000),
        ] {
            assert_eq!(milliseconds(text), Ok(expected), "{text}");
        }
        for text in ["0.9ms", "169h", "1 month", "s", "1m 30", "1,5s"] {
            assert!(milliseconds(text).is_err(), "{text}");
        }
    }

    #[test]
    fn refuses_what_is_no_limit() {
        for text in ["", "0", "-1", "nan", "inf", "ten", "5 parsecs", "1e30"] {
            assert!(milliseconds(text).is_err() && memory(text).is_err(), "{text}");
        }
    }
}
