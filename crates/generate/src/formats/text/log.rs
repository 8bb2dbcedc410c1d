//! An application's log, or a web server's.

use scathe_damage::Rng;

use super::encoding::{LINE_ENDING, Storage};
use super::json_style::quoted;
use super::records::{self, Layout};
use super::samples::{LEVEL_MIX, Mix, RATE, STATUS_MIX};
use crate::formats::format::LARGEST;
use crate::formats::{Error, Format, Request, Setting, prose};

const ENTRY_FORMAT: Setting = Setting::choice(
    "entry_format",
    &["plain", "json-lines", "syslog", "apache-combined", "apache-common", "nginx"],
    "left out, plain, or apache-combined beside a setting of requests",
)
.optional();
const TIMESTAMPS: Setting =
    Setting::choice("timestamps", &["advancing", "fixed"], "advancing if left out").optional();
const METHODS: Setting =
    Setting::choice("methods", &["get", "read", "mixed"], "the requests' methods: GET, also HEAD, or six")
        .optional();
const IP_VERSION: Setting =
    Setting::choice("ip_version", &["v4", "v6", "mixed"], "the clients' addresses").optional();

pub(crate) static LOG: Format = Format {
    name: "log",
    aliases: &[],
    extension: "log",
    mime: "text/plain",
    description: "log lines with rising timestamps",
    padding: "the last line's message is written to fit",
    version: 1,
    settings: &[
        ENTRY_FORMAT,
        TIMESTAMPS,
        RATE,
        METHODS,
        STATUS_MIX,
        LEVEL_MIX,
        IP_VERSION,
        LINE_ENDING.optional(),
    ],
    is_archive: false,
    largest: LARGEST,
    smallest: |request| Ok(records::smallest(&Log::of(request)?)),
    plan: |request| Ok(records::plan(request, Log::of(request)?)),
};

const MONTHS: [&[u8; 3]; 12] =
    [b"Jan", b"Feb", b"Mar", b"Apr", b"May", b"Jun", b"Jul", b"Aug", b"Sep", b"Oct", b"Nov", b"Dec"];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Shape {
    Plain,
    JsonLines,
    Syslog,
    Common,
    Combined,
}

struct Log {
    shape: Shape,
    /// A number of milliseconds, and the number of entries in that time.
    pace: (u64, u64),
    methods: &'static [&'static str],
    statuses: Mix,
    levels: Mix,
    /// What the clients' addresses start with, taken in turn. Both kinds are equally long, and reserved for documentation.
    networks: [&'static [u8; 11]; 2],
    newline: &'static str,
}

impl Log {
    fn of(request: &Request) -> Result<Self, Error> {
        let settings = &request.settings;
        let about_requests =
            [METHODS, STATUS_MIX, IP_VERSION].iter().any(|key| !settings.word(key).is_empty());
        let shape = match settings.word(&ENTRY_FORMAT) {
            "" if about_requests => Shape::Combined,
            "" | "plain" => Shape::Plain,
            "json-lines" => Shape::JsonLines,
            "syslog" => Shape::Syslog,
            "apache-common" => Shape::Common,
            _ => Shape::Combined,
        };
        if about_requests && !matches!(shape, Shape::Common | Shape::Combined) {
            return Err(LOG.impossible("only a web server's log has methods, statuses and addresses"));
        }
        if !settings.word(&LEVEL_MIX).is_empty() && !matches!(shape, Shape::Plain | Shape::JsonLines) {
            return Err(LOG.impossible("only plain and json-lines have levels"));
        }
        let [v4, v6] = [b"198.51.100.", b"2001:db8::a"];
        Ok(Self {
            shape,
            pace: match settings.given(&RATE) {
                _ if settings.word(&TIMESTAMPS) == "fixed" => (0, 1),
                Some(rate) => (1000, rate),
                None => (37, 1),
            },
            methods: match settings.word(&METHODS) {
                "read" => &["GET", "HEAD"],
                "mixed" => &["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"],
                _ => &["GET"],
            },
            statuses: Mix::of_statuses(request),
            levels: Mix::of_levels(request),
            networks: match settings.word(&IP_VERSION) {
                "v6" => [v6, v6],
                "mixed" => [v4, v6],
                _ => [v4, v4],
            },
            newline: Storage::of(&LOG, request)?.newline,
        })
    }

    /// `2024-01-01T00:00:00.000Z`, in months of 28 days: each date is real, and none needs a calendar.
    fn stamp(&self, number: u64) -> [u8; 24] {
        let mut stamp = *b"0000-00-00T00:00:00.000Z";
        let mut time = number * self.pace.0 / self.pace.1;
        // Each field's digits, how many values it has, and its first value, from milliseconds up to years.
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
        stamp
    }
}

impl Layout for Log {
    fn key(&self, number: u64, out: &mut Vec<u8>) {
        let stamp = self.stamp(number);
        let month = MONTHS[usize::from(10 * (stamp[5] - b'0') + stamp[6] - b'0') - 1];
        let [year, day, time] = [&stamp[..4], &stamp[8..10], &stamp[11..19]];
        let parts: &[&[u8]] = match self.shape {
            Shape::Plain => &[&stamp],
            Shape::JsonLines => &[br#"{"time":""#, &stamp, b"\""],
            // Syslog pads the day with a space.
            Shape::Syslog => {
                &[month, b" ", if day[0] == b'0' { b" " } else { &day[..1] }, &day[1..], b" ", time]
            }
            Shape::Common | Shape::Combined => {
                out.extend_from_slice(self.networks[number as usize % 2]);
                records::push_number(100 + number * 31 % 155, out);
                &[b" - - [", day, b"/", month, b"/", year, b":", time, b" +0000]"]
            }
        };
        for part in parts {
            out.extend_from_slice(part);
        }
    }

    fn rest(&self, random: &mut Rng, note: &str) -> String {
        let level = self.levels.draw(random);
        let noun = prose::noun(random);
        let line = match self.shape {
            Shape::Plain => format!(" {level:5} [{noun}] {note}"),
            Shape::JsonLines => {
                format!(r#","level":"{level}","logger":"{noun}","message":{}}}"#, quoted(note))
            }
            Shape::Syslog => format!(" host {noun}[{}]: {note}", 100 + random.below(900)),
            Shape::Common | Shape::Combined => {
                let method = prose::word(random, self.methods);
                let query: String = note.bytes().map(in_query).collect();
                let status = self.statuses.draw(random);
                let client = if self.shape == Shape::Combined { r#" "-" "Mozilla/5.0""# } else { "" };
                format!(r#" "{method} /{noun}?q={query} HTTP/1.1" {status} {}{client}"#, random.below(50_000))
            }
        };
        line + self.newline
    }
}

fn in_query(byte: u8) -> String {
    match byte {
        b' ' => "+".into(),
        b'.' | b'_' => char::from(byte).into(),
        _ if byte.is_ascii_alphanumeric() => char::from(byte).into(),
        _ => format!("%{byte:02X}"),
    }
}
