//! OpenTelemetry's protocol in JSON: spans, log records or metrics.

mod dialect;
mod metrics;

use scathe_damage::Rng;

use self::dialect::{Dialect, ENUM_ENCODING, ID_ENCODING, Id, KEY_CASE, LARGE_NUMBERS};
use self::metrics::{Collection, EXEMPLARS, METRIC_KIND, Metric, Metrics, NON_FINITE, TEMPORALITY};
use super::encoding::BOM;
use super::json_style::{FORMATTING, Style, quoted};
use super::records::{self, Layout};
use super::samples::{LEVEL_MIX, Mix, RATE, STATUS_MIX};
use crate::formats::format::LARGEST;
use crate::formats::syntax::Moment;
use crate::formats::{Error, Format, Request, Setting, Settings, prose};

const SIGNAL: Setting = Setting::choice("signal", &["traces", "logs", "metrics"], "what the file holds");
const BATCH: Setting = Setting::number("batch", 1, 1000, "spans or log records on a line").or(512);
const START: Setting =
    Setting::text("start", "when the first entry is dated; 2024-01-01T00:00:00Z if left out");
const DEPTH: Setting =
    Setting::number("depth", 1, 100, "spans in a trace, each the child of the one before").or(3);
const INTERVAL: Setting =
    Setting::number("interval", 1, 86_400, "seconds between collections of metrics").or(60);
const TIME_ORDER: Setting =
    Setting::choice("time_order", &["in-order", "out-of-order"], "out of order, neighbours swap their times");
const END_BEFORE_START: Setting = Setting::switch("end_before_start", "let each span end before it starts");
const TRACE_CONTEXT: Setting =
    Setting::flag("trace_context", true, "let each log record name a trace and a span");
const BODY: Setting = Setting::choice(
    "body",
    &["text", "any-value"],
    "of a log record; any-value takes the seven kinds of value in turn",
);
const EMPTY_ENVELOPE: Setting =
    Setting::switch("empty_envelope", "begin with a line that holds an empty batch");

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
        TRACE_CONTEXT,
        BODY,
        METRIC_KIND,
        TEMPORALITY,
        EXEMPLARS,
        NON_FINITE,
        INTERVAL,
        ID_ENCODING,
        ENUM_ENCODING,
        KEY_CASE,
        LARGE_NUMBERS,
        TIME_ORDER,
        END_BEFORE_START,
        EMPTY_ENVELOPE,
    ],
    is_archive: false,
    largest: LARGEST,
    smallest: |request| Ok(records::smallest(&Telemetry::of(request)?)),
    plan: |request| Ok(records::plan(request, Telemetry::of(request)?)),
};

const SECOND: u64 = 1_000_000_000;
const MILLISECOND: u64 = 1_000_000;
/// How long the root span of a trace lasts, in milliseconds.
const TRACE_DURATION: u64 = 250;
const START_OF_2024: u64 = 1_704_067_200;
/// How many brackets are open inside an entry.
const ENTRY_DEPTH: usize = 7;
const CLOSING: &str = "]}]}]}";
/// Text, and the kinds in [`other_value`].
const KINDS_OF_VALUE: usize = 7;

/// Whether the file is one request, and not a batch a line.
pub(crate) fn is_one_document(settings: &Settings) -> bool {
    matches!(settings.word(&FORMATTING), "indented" | "minified")
}

enum Signal {
    Traces { statuses: Mix, ends_before_start: bool },
    Logs { levels: Mix, has_context: bool, has_any_value: bool },
    Metrics(Metrics),
}

impl Signal {
    fn of(request: &Request, dialect: Dialect) -> Self {
        let settings = &request.settings;
        match settings.word(&SIGNAL) {
            "logs" => Self::Logs {
                levels: Mix::of_levels(request),
                has_context: settings.flag(&TRACE_CONTEXT),
                has_any_value: settings.word(&BODY) == "any-value",
            },
            "metrics" => Self::Metrics(Metrics::of(request, dialect)),
            _ => Self::Traces {
                statuses: Mix::of_statuses(request),
                ends_before_start: settings.flag(&END_BEFORE_START),
            },
        }
    }

    /// Refuses a setting that would change nothing, since the user would take its case for tested.
    fn check(&self, settings: &Settings) -> Result<(), Error> {
        let is_traces = matches!(self, Self::Traces { .. });
        let is_logs = matches!(self, Self::Logs { .. });
        let metrics = if let Self::Metrics(metrics) = self { Some(metrics) } else { None };
        let has = |metric| metrics.is_some_and(|metrics| metrics.has(metric));
        let needs = [
            (&[DEPTH, STATUS_MIX, END_BEFORE_START][..], is_traces, "signal=traces"),
            (&[LEVEL_MIX, TRACE_CONTEXT, BODY], is_logs, "signal=logs"),
            (&[RATE, BATCH], metrics.is_none(), "signal=traces or signal=logs"),
            (&[METRIC_KIND, INTERVAL], metrics.is_some(), "signal=metrics"),
            (
                &[TEMPORALITY],
                metrics.is_some_and(Metrics::has_delta),
                "signal=metrics, with sums or histograms",
            ),
            (&[EXEMPLARS], has(Metric::RequestDurations), "signal=metrics, with the histogram"),
            (&[NON_FINITE], has(Metric::CpuUse), "signal=metrics, with gauges"),
            (&[BATCH, EMPTY_ENVELOPE], !is_one_document(settings), "formatting=record-per-line"),
        ];
        for (dependent, is_met, need) in needs {
            if !is_met && let Some(idle) = dependent.iter().find(|setting| settings.is_unusual(setting)) {
                return Err(OTLP.impossible(format!("`{}` needs {need}; set that, or remove it", idle.name)));
            }
        }
        Ok(())
    }
}

struct Telemetry {
    signal: Signal,
    dialect: Dialect,
    head: String,
    /// What ends a batch and begins the next.
    between_batches: String,
    /// Entries in a batch.
    batch: u64,
    /// Entries that share a time: the spans of a trace, or the metrics of a collection.
    group: u64,
    /// In nanoseconds: the first time, and the step from one group to the next.
    start: u64,
    step: u64,
    is_out_of_order: bool,
    tail: String,
}

impl Telemetry {
    fn of(request: &Request) -> Result<Self, Error> {
        let settings = &request.settings;
        let dialect = Dialect::of(request);
        let signal = Signal::of(request, dialect);
        signal.check(settings)?;
        let (plural, list, group) = match &signal {
            Signal::Traces { .. } => ("Spans", "spans", settings.number(&DEPTH)),
            Signal::Logs { .. } => ("Logs", "logRecords", 1),
            Signal::Metrics(metrics) => ("Metrics", "metrics", metrics.len()),
        };
        let (batch, step) = match signal {
            Signal::Metrics(_) => (group, SECOND * settings.number(&INTERVAL)),
            _ => (settings.number(&BATCH), SECOND / settings.given(&RATE).unwrap_or(1)),
        };
        let start =
            settings.text(&START).and_then(Moment::parse).map_or(START_OF_2024, |start| start.unix_time());

        let service = r#"{"attributes":[{"key":"service.name","value":{"stringValue":"shop"}}]}"#;
        let opening =
            format!(r#"{{"resource{plural}":[{{"resource":{service},"scope{plural}":[{{"{list}":["#);
        let mut head = String::from(if settings.flag(&BOM) { "\u{feff}" } else { "" });
        if settings.flag(&EMPTY_ENVELOPE) {
            head += &format!("{{\"resource{plural}\":[]}}\n");
        }
        Ok(Self {
            signal,
            dialect,
            head: dialect.finish(&(head + &opening), 0),
            between_batches: format!("{CLOSING}\n{opening}"),
            batch: if is_one_document(settings) { u64::MAX } else { batch },
            group,
            start: start
                .checked_mul(SECOND)
                .ok_or_else(|| OTLP.impossible("its times end in the year 2554"))?,
            step,
            is_out_of_order: settings.word(&TIME_ORDER) == "out-of-order",
            tail: Style::of(request).ending(CLOSING, ENTRY_DEPTH - 1),
        })
    }

    /// The part of an entry that follows from its place, counted from 0.
    fn fields(&self, index: u64, out: &mut Vec<u8>) {
        let dialect = &self.dialect;
        let group = index / self.group;
        let place = index % self.group;
        // Out of order, each pair of neighbours swaps its times.
        let turn = group ^ u64::from(self.is_out_of_order);
        let time = self.start.saturating_add(self.step.saturating_mul(turn));
        match &self.signal {
            Signal::Metrics(metrics) => {
                let end = time.saturating_add(self.step);
                metrics.write(
                    place,
                    &Collection { number: turn, start: self.start, previous: time, time: end },
                    out,
                );
            }
            Signal::Logs { has_context, .. } => {
                if *has_context {
                    dialect.id("traceId", Id::Trace, group, out);
                    dialect.id("spanId", Id::Span, index, out);
                }
                dialect.large("timeUnixNano", time, out);
            }
            Signal::Traces { ends_before_start, .. } => {
                dialect.id("traceId", Id::Trace, group, out);
                dialect.id("spanId", Id::Span, index, out);
                if place > 0 {
                    dialect.id("parentSpanId", Id::Span, index - 1, out);
                }
                // Each span lies within its parent.
                let mut ends = [place, TRACE_DURATION - place]
                    .map(|milliseconds| time.saturating_add(milliseconds * MILLISECOND));
                if *ends_before_start {
                    ends.reverse();
                }
                dialect.large("startTimeUnixNano", ends[0], out);
                dialect.large("endTimeUnixNano", ends[1], out);
            }
        }
    }

    fn log_record(&self, level: &str, body: &str) -> String {
        // `SeverityNumber` has four steps for each level, and DEBUG is 5.
        let rank = ["DEBUG", "INFO", "WARN", "ERROR"].iter().take_while(|known| **known != level).count();
        let severity = self.dialect.constant(&format!("SEVERITY_NUMBER_{level}"), 5 + 4 * rank);
        format!(r#""severityNumber":{severity},"severityText":"{level}","body":{{{body}}}}}"#)
    }

    fn span(&self, code: &str, path: &str, note: &str) -> String {
        let quote = self.dialect.quote;
        let kind = self.dialect.constant("SPAN_KIND_SERVER", 2);
        let mut fields = format!(r#""name":"GET /{path}","kind":{kind},"#);
        if code.starts_with('5') {
            fields += &format!(r#""status":{{"code":{}}},"#, self.dialect.constant("STATUS_CODE_ERROR", 2));
        }
        let code =
            format!(r#"{{"key":"http.response.status_code","value":{{"intValue":{quote}{code}{quote}}}}}"#);
        let note = format!(r#"{{"key":"note","value":{{"stringValue":{note}}}}}"#);
        format!(r#"{fields}"attributes":[{code},{note}]}}"#)
    }
}

/// The value of a kind from 1 to 6. The whole number is the first that a double cannot hold.
fn other_value(kind: usize, quote: &str) -> String {
    match kind {
        1 => r#""boolValue":true"#.into(),
        2 => format!(r#""intValue":{quote}{}{quote}"#, (1u64 << 53) + 1),
        3 => r#""doubleValue":0.125"#.into(),
        4 => r#""arrayValue":{"values":[{"stringValue":"ferry"},{"boolValue":false}]}"#.into(),
        5 => r#""kvlistValue":{"values":[{"key":"item","value":{"stringValue":"kettle"}}]}"#.into(),
        _ => r#""bytesValue":"AAEC/w==""#.into(),
    }
}

impl Layout for Telemetry {
    fn head(&self) -> String {
        self.head.clone()
    }

    fn key(&self, number: u64, out: &mut Vec<u8>) {
        let start = out.len();
        match number - 1 {
            0 => {}
            index if index.is_multiple_of(self.batch) => {
                out.extend_from_slice(self.between_batches.as_bytes())
            }
            _ => out.push(b','),
        }
        out.push(b'{');
        self.fields(number - 1, out);
        if self.dialect.rewrites() {
            let key = out.split_off(start);
            out.extend(self.dialect.finish(&String::from_utf8_lossy(&key), ENTRY_DEPTH - 1).bytes());
        }
    }

    /// Keys vary much, so this allows for a whole one from far into the file, and for the opening of a batch.
    fn key_spread(&self) -> u64 {
        let mut longest = 0;
        for number in (LARGEST..).take(self.group as usize) {
            let mut key = Vec::new();
            self.key(number, &mut key);
            longest = longest.max(key.len());
        }
        (longest + self.head.len()) as u64
    }

    fn rest(&self, random: &mut Rng, note: &str) -> String {
        let note = quoted(note);
        let fields = match &self.signal {
            Signal::Metrics(_) => format!(r#""description":{note}}}"#),
            Signal::Logs { levels, .. } => {
                self.log_record(levels.draw(random), &format!(r#""stringValue":{note}"#))
            }
            Signal::Traces { statuses, .. } => self.span(statuses.draw(random), prose::noun(random), &note),
        };
        self.dialect.finish(&fields, ENTRY_DEPTH)
    }

    fn numbered(&self, random: &mut Rng, number: u64) -> String {
        match (&self.signal, (number - 1) as usize % self.cycle()) {
            (Signal::Logs { levels, .. }, kind @ 1..) => {
                let fields = self.log_record(levels.draw(random), &other_value(kind, self.dialect.quote));
                self.dialect.finish(&fields, ENTRY_DEPTH)
            }
            _ => self.ordinary(random),
        }
    }

    fn cycle(&self) -> usize {
        if matches!(self.signal, Signal::Logs { has_any_value: true, .. }) { KINDS_OF_VALUE } else { 1 }
    }

    fn tail(&self) -> &str {
        &self.tail
    }
}
