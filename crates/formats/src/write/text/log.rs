//! An application's log.

use scathe_damage::Rng;

use super::records::{self, Layout};
use crate::write::format::LARGEST;
use crate::write::{Format, prose};

pub(crate) static LOG: Format = Format {
    name: "log",
    aliases: &[],
    extension: "log",
    mime: "text/plain",
    description: "log lines with rising timestamps",
    padding: "the last line's message is written to fit",
    version: 1,
    settings: &[],
    is_archive: false,
    largest: LARGEST,
    smallest: |_| Ok(records::smallest(&Entries)),
    plan: |request| Ok(records::plan(request, Entries)),
};

struct Entries;

impl Layout for Entries {
    fn key(&self, number: u64, out: &mut Vec<u8>) {
        // A line every 37 ms, in months of 28 days: each date is real, and none needs a calendar.
        let mut stamp = *b"0000-00-00T00:00:00.000Z";
        let mut time = number * 37;
        let fields = [
            (20..23, 1000, 0),
            (17..19, 60, 0),
            (14..16, 60, 0),
            (11..13, 24, 0),
            (8..10, 28, 1),
            (5..7, 12, 1),
            (0..4, 7000, 2024),
        ];
        for (digits, span, first) in fields {
            let mut value = time % span + first;
            time /= span;
            for digit in stamp[digits].iter_mut().rev() {
                *digit += (value % 10) as u8;
                value /= 10;
            }
        }
        out.extend_from_slice(&stamp);
    }

    fn rest(&self, random: &mut Rng, note: &str) -> String {
        let level =
            prose::word(random, &["DEBUG", "WARN ", "ERROR", "INFO ", "INFO ", "INFO ", "INFO ", "INFO "]);
        format!(" {level} [{}] {note}\n", prose::noun(random))
    }
}
