//! OpenTelemetry's protocol in JSON: spans, log records or metrics.

use std::io::Write;

use base64::Engine;
use scathe_damage::Rng;

use super::encoding::BOM;
use super::json_style::{FORMATTING, Style, quoted};
use super::records::{self, Layout};
use super::samples::{LEVEL_MIX, Mix, RATE, STATUS_MIX};
use crate::write::format::LARGEST;
use crate::write::syntax::Moment;
use crate::write::{Error, Format, Request, Setting, prose};

const SIGNAL: Setting = Setting::choice("signal", &["traces", "logs", "metrics"], "what the file holds");
const BATCH: Setting = Setting::number("batch", 1, 1000, "spans or log records on a line").or(512);
const START: Setting =
    Setting::text("start", "when the first entry is dated; 2024-01-01T00:00:00Z if left out");
const DEPTH: Setting =
    Setting::number("depth", 1, 100, "spans in a trace, each the child of the one before").or(3);
const INTERVAL: Setting =
    Setting::number("interval", 1, 86_400, "seconds between collections of metrics").or(60);
const ID_ENCODING: Setting = Setting::choice(
    "id_encoding",
    &["hex", "upper-hex", "base64"],
    "of ids; the specification forbids base64",
);
const LARGE_NUMBERS: Setting = Setting::choice("large_numbers", &["text", "number"], "how times are written");
const TIME_ORDER: Setting =
    Setting::choice("time_order", &["in-order", "out-of-order"], "out of order, neighbours swap their times");
const END_BEFORE_START: Setting = Setting::switch("end_before_start", "let each span end before it starts");

pub(crate) static OTLP: Format = Format {
    name: "otlp",
    aliases: &[],
    extension: "jsonl",
    mime: "application/x-ndjson",
    description: "OpenTelemetry data in JSON, a batch a line",
    padding: "the last entry's note is written to fit",
    version: 1,
    settings: &[
        SIGNAL,
        FORMATTING,
        BOM.optional(),
        BATCH,
        START,
        RATE,
        DEPTH,
        STATUS_MIX,
        LEVEL_MIX,
        INTERVAL,
        ID_ENCODING,
        LARGE_NUMBERS,
        TIME_ORDER,
        END_BEFORE_START,
    ],
    is_archive: false,
    largest: LARGEST,
    smallest: |request| Ok(records::smallest(&Telemetry::of(request)?)),
    plan: |request| Ok(records::plan(request, Telemetry::of(request)?)),
};

const SECOND: u64 = 1_000_000_000;
const START_OF_2024: u64 = 1_704_067_200;
/// The brackets around an entry.
const ENTRY_DEPTH: usize = 7;
const CLOSING: &str = "]}]}]}";
/// A gauge, a sum and a histogram.
const METRICS: u64 = 3;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Signal {
    Traces,
    Logs,
    Metrics,
}

struct Telemetry {
    signal: Signal,
    style: Style,
    bom: &'static str,
    /// What begins a batch.
    opening: String,
    /// Entries in a batch.
    batch: u64,
    /// Entries that share a time: the spans of a trace, or the metrics of a collection.
    group: u64,
    /// In nanoseconds: the first time, and the step from one group to the next.
    start: u64,
    step: u64,
    is_out_of_order: bool,
    ends_before_start: bool,
    id_encoding: &'static str,
    /// What stands around a number of 64 bits.
    quote: &'static str,
    statuses: Mix,
    levels: Mix,
    seed: u64,
    tail: String,
}

impl Telemetry {
    fn of(request: &Request) -> Result<Self, Error> {
        let settings = &request.settings;
        let style = Style::of(request);
        let (signal, plural, list, group) = match settings.word(&SIGNAL) {
            "logs" => (Signal::Logs, "Logs", "logRecords", 1),
            "metrics" => (Signal::Metrics, "Metrics", "metrics", METRICS),
            _ => (Signal::Traces, "Spans", "spans", settings.number(&DEPTH)),
        };
        let start =
            settings.text(&START).and_then(Moment::parse).map_or(START_OF_2024, |start| start.unix_time());
        let service = r#"{"attributes":[{"key":"service.name","value":{"stringValue":"shop"}}]}"#;
        Ok(Self {
            signal,
            style,
            bom: if settings.flag(&BOM) { "\u{feff}" } else { "" },
            opening: format!(r#"{{"resource{plural}":[{{"resource":{service},"scope{plural}":[{{"{list}":["#),
            batch: match signal {
                _ if style != Style::PerLine => u64::MAX,
                Signal::Metrics => METRICS,
                _ => settings.number(&BATCH),
            },
            group,
            start: start
                .checked_mul(SECOND)
                .ok_or_else(|| OTLP.impossible("its times end in the year 2554"))?,
            step: match signal {
                Signal::Metrics => SECOND * settings.number(&INTERVAL),
                _ => SECOND / settings.given(&RATE).unwrap_or(1),
            },
            is_out_of_order: settings.word(&TIME_ORDER) == "out-of-order",
            ends_before_start: settings.flag(&END_BEFORE_START),
            id_encoding: settings.word(&ID_ENCODING),
            quote: if settings.word(&LARGE_NUMBERS) == "text" { "\"" } else { "" },
            statuses: Mix::of_statuses(request),
            levels: Mix::of_levels(request),
            seed: request.seed,
            tail: style.ending(CLOSING, ENTRY_DEPTH - 1),
        })
    }

    /// Writes `"key":"id",` for the trace or span with this number.
    fn id(&self, key: &str, number: u64, bytes: usize, out: &mut Vec<u8>) {
        let mut random = Rng::new(self.seed ^ number ^ (bytes as u64) << 56);
        let id = (u128::from(random.next_u64()) << 64 | u128::from(random.next_u64())).to_be_bytes();
        ["\"", key, "\":\""].iter().for_each(|part| out.extend_from_slice(part.as_bytes()));
        if self.id_encoding == "base64" {
            out.extend(base64::engine::general_purpose::STANDARD.encode(&id[..bytes]).bytes());
        } else {
            let digits = if self.id_encoding == "hex" { b"0123456789abcdef" } else { b"0123456789ABCDEF" };
            let pairs = id.map(|byte| [digits[usize::from(byte >> 4)], digits[usize::from(byte & 15)]]);
            out.extend_from_slice(pairs[..bytes].as_flattened());
        }
        out.extend_from_slice(b"\",");
    }

    /// Writes `"key":time,`.
    fn time(&self, key: &str, nanoseconds: u64, out: &mut Vec<u8>) {
        ["\"", key, "\":", self.quote].iter().for_each(|part| out.extend_from_slice(part.as_bytes()));
        records::push_number(nanoseconds, out);
        [self.quote, ","].iter().for_each(|part| out.extend_from_slice(part.as_bytes()));
    }

    /// The part of an entry that follows from its place, counted from 0.
    fn fields(&self, index: u64, out: &mut Vec<u8>) {
        let group = index / self.group;
        let place = index % self.group;
        let time =
            self.start.saturating_add(self.step.saturating_mul(group ^ u64::from(self.is_out_of_order)));
        if self.signal == Signal::Metrics {
            return self.metric(group, place, time.saturating_add(self.step), out);
        }
        self.id("traceId", group, 16, out);
        self.id("spanId", index, 8, out);
        if self.signal == Signal::Logs {
            return self.time("timeUnixNano", time, out);
        } else if place > 0 {
            self.id("parentSpanId", index - 1, 8, out);
        }
        // Each span lies within its parent.
        let mut ends = [place, 250 - place].map(|milliseconds| time.saturating_add(milliseconds * 1_000_000));
        ends.rotate_left(self.ends_before_start.into());
        self.time("startTimeUnixNano", ends[0], out);
        self.time("endTimeUnixNano", ends[1], out);
    }

    fn metric(&self, collection: u64, place: u64, time: u64, out: &mut Vec<u8>) {
        const CUMULATIVE: &str = r#""aggregationTemporality":2,"#;
        let q = self.quote;
        let count = collection + 1;
        let (name, kind, details, value) = match place {
            0 => ("shop.orders.pending", "gauge", "", format!(r#""asDouble":{}.5"#, count % 10)),
            1 => ("shop.orders", "sum", r#""isMonotonic":true,"#, format!(r#""asInt":{q}{count}{q}"#)),
            _ => {
                let buckets = format!(r#""bucketCounts":[{q}{count}{q},{q}0{q}],"explicitBounds":[1]"#);
                ("shop.checkout.duration", "histogram", "", format!(r#""count":{q}{count}{q},{buckets}"#))
            }
        };
        let temporality = if place == 0 { "" } else { CUMULATIVE };
        let _ = write!(out, r#""name":"{name}","{kind}":{{{temporality}{details}"dataPoints":[{{"#);
        self.time("startTimeUnixNano", self.start, out);
        self.time("timeUnixNano", time, out);
        let _ = write!(out, "{value}}}]}},");
    }
}

impl Layout for Telemetry {
    fn head(&self) -> String {
        self.bom.to_owned() + &self.style.lay_out(&self.opening, 0)
    }

    fn key(&self, number: u64, out: &mut Vec<u8>) {
        let start = out.len();
        match number - 1 {
            0 => {}
            index if index.is_multiple_of(self.batch) => {
                out.extend([CLOSING, "\n", &self.opening].concat().bytes())
            }
            _ => out.push(b','),
        }
        out.push(b'{');
        self.fields(number - 1, out);
        if self.style == Style::Indented {
            let key = out.split_off(start);
            out.extend(self.style.lay_out(&String::from_utf8_lossy(&key), ENTRY_DEPTH - 1).bytes());
        }
    }

    fn key_spread(&self) -> u64 {
        1024
    }

    fn rest(&self, random: &mut Rng, note: &str) -> String {
        let note = quoted(note);
        let fields = match self.signal {
            Signal::Metrics => format!(r#""description":{note}}}"#),
            Signal::Logs => {
                let level = self.levels.draw(random);
                let number = 5 + 4 * ["DEBUG", "INFO", "WARN", "ERROR"]
                    .iter()
                    .take_while(|known| **known != level)
                    .count();
                format!(
                    r#""severityNumber":{number},"severityText":"{level}","body":{{"stringValue":{note}}}}}"#
                )
            }
            Signal::Traces => {
                let code = self.statuses.draw(random);
                let status = if code.starts_with('5') { r#""status":{"code":2},"# } else { "" };
                let q = self.quote;
                let code =
                    format!(r#"{{"key":"http.response.status_code","value":{{"intValue":{q}{code}{q}}}}}"#);
                let note = format!(r#"{{"key":"note","value":{{"stringValue":{note}}}}}"#);
                format!(
                    r#""name":"GET /{}","kind":2,{status}"attributes":[{code},{note}]}}"#,
                    prose::noun(random)
                )
            }
        };
        self.style.lay_out(&fields, ENTRY_DEPTH)
    }

    fn tail(&self) -> &str {
        &self.tail
    }
}
