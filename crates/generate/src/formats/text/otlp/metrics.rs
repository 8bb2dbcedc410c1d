//! What a Java web service measures, under the names of OpenTelemetry's semantic conventions.

use std::io::Write;

use super::dialect::{Dialect, Id};
use crate::formats::text::records::push_number;
use crate::formats::{Request, Setting};

pub(super) const METRIC_KIND: Setting = Setting::choice(
    "metric_kind",
    &["mixed", "gauge", "sum", "histogram", "exponential-histogram", "summary"],
    "the metrics in a collection; mixed has all",
);
pub(super) const TEMPORALITY: Setting = Setting::choice(
    "temporality",
    &["cumulative", "delta"],
    "whether sums and histograms count from the start, or from the last collection",
);
pub(super) const EXEMPLARS: Setting =
    Setting::switch("exemplars", "let the histogram name a trace for each bucket that it counted in");
pub(super) const NON_FINITE: Setting =
    Setting::switch("non_finite", "let a gauge report NaN, Infinity and -Infinity");

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Metric {
    CpuUse,
    PendingOrders,
    CpuTime,
    LoadedClasses,
    UsedMemory,
    RequestDurations,
    Pauses,
    RequestQuantiles,
}

/// Each metric, with its name and its kind.
const METRICS: [(Metric, &str, &str); 8] = [
    (Metric::CpuUse, "jvm.cpu.recent_utilization", "gauge"),
    (Metric::PendingOrders, "shop.orders.pending", "gauge"),
    (Metric::CpuTime, "jvm.cpu.time", "sum"),
    (Metric::LoadedClasses, "jvm.class.loaded", "sum"),
    (Metric::UsedMemory, "jvm.memory.used", "sum"),
    (Metric::RequestDurations, "http.server.request.duration", "histogram"),
    (Metric::Pauses, "jvm.gc.duration", "exponentialHistogram"),
    (Metric::RequestQuantiles, "http.server.requests", "summary"),
];

/// The conventions' bounds for a request's seconds, which make one bucket more.
const BOUNDS: &str = "[0.005,0.01,0.025,0.05,0.075,0.1,0.25,0.5,0.75,1,2.5,5,7.5,10]";
const BUCKETS: usize = 15;
/// The requests between two collections, one second in all: each one's bucket and seconds.
const REQUESTS: [(usize, &str); 2] = [(6, "0.2"), (9, "0.8")];

/// When a point was measured.
pub(super) struct Collection {
    /// Counted from 0.
    pub(super) number: u64,
    /// In nanoseconds: the service's start, the collection before this one, and this one.
    pub(super) start: u64,
    pub(super) previous: u64,
    pub(super) time: u64,
}

struct Instrument {
    metric: Metric,
    /// All that comes before its point's fields.
    opening: String,
    is_delta: bool,
}

impl Instrument {
    fn new(metric: Metric, name: &str, kind: &str, wants_delta: bool, dialect: Dialect) -> Self {
        // A level is no count, so SDKs keep it cumulative.
        let is_level = metric == Metric::UsedMemory;
        let is_counted = !matches!(kind, "gauge" | "summary");
        let is_delta = is_counted && !is_level && wants_delta;

        let mut opening = format!(r#""name":"{name}","{kind}":{{"#);
        if is_counted {
            let (name, number) = if is_delta { ("DELTA", 1) } else { ("CUMULATIVE", 2) };
            let temporality = dialect.constant(&format!("AGGREGATION_TEMPORALITY_{name}"), number);
            opening += &format!(r#""aggregationTemporality":{temporality},"#);
        }
        if kind == "sum" && !is_level {
            opening += r#""isMonotonic":true,"#;
        }
        Self { metric, opening: opening + r#""dataPoints":[{"#, is_delta }
    }
}

pub(super) struct Metrics {
    instruments: Vec<Instrument>,
    has_exemplars: bool,
    has_non_finite: bool,
    dialect: Dialect,
}

impl Metrics {
    pub(super) fn of(request: &Request, dialect: Dialect) -> Self {
        let settings = &request.settings;
        let wanted = settings.word(&METRIC_KIND).replace('-', "");
        let wants_delta = settings.word(&TEMPORALITY) == "delta";
        let chosen =
            METRICS.into_iter().filter(|(.., kind)| wanted == "mixed" || wanted.eq_ignore_ascii_case(kind));
        Self {
            instruments: chosen
                .map(|(metric, name, kind)| Instrument::new(metric, name, kind, wants_delta, dialect))
                .collect(),
            has_exemplars: settings.flag(&EXEMPLARS),
            has_non_finite: settings.flag(&NON_FINITE),
            dialect,
        }
    }

    pub(super) fn len(&self) -> u64 {
        self.instruments.len() as u64
    }

    pub(super) fn has(&self, metric: Metric) -> bool {
        self.instruments.iter().any(|instrument| instrument.metric == metric)
    }

    pub(super) fn has_delta(&self) -> bool {
        self.instruments.iter().any(|instrument| instrument.is_delta)
    }

    /// Writes all of a metric's fields but its description.
    pub(super) fn write(&self, place: u64, collection: &Collection, out: &mut Vec<u8>) {
        let Instrument { metric, opening, is_delta } = &self.instruments[place as usize];
        let dialect = &self.dialect;
        let start = if *is_delta { collection.previous } else { collection.start };
        // The same happens in every interval, so a total follows from the number of intervals that the point covers.
        let intervals = if *is_delta { 1 } else { collection.number + 1 };
        out.extend_from_slice(opening.as_bytes());
        dialect.large("startTimeUnixNano", start, out);
        match metric {
            Metric::CpuUse => {
                push(r#""asDouble":"#, out);
                push(self.cpu_use(collection.number), out);
                out.push(b',');
            }
            Metric::PendingOrders => dialect.large("asInt", collection.number * 7 % 40, out),
            Metric::CpuTime => {
                push(r#""asDouble":"#, out);
                push_number(intervals / 2, out);
                push(if intervals % 2 == 1 { ".5," } else { "," }, out);
            }
            Metric::LoadedClasses => dialect.large("asInt", 3 * intervals, out),
            Metric::UsedMemory => dialect.large("asInt", (200 + collection.number * 13 % 90) << 20, out),
            Metric::RequestDurations => self.durations(intervals, collection, out),
            Metric::Pauses => {
                dialect.large("count", intervals, out);
                // At scale 3 a bucket's bounds double every eight. This one ends at 1/128 of a second.
                push(r#""scale":3,"positive":{"offset":-57,"bucketCounts":["#, out);
                dialect.listed(intervals, out);
                close("]},", out);
            }
            Metric::RequestQuantiles => {
                self.totals(intervals, out);
                push(r#""quantileValues":[{"quantile":0.5,"value":0.2},"#, out);
                push(r#"{"quantile":0.95,"value":0.8},{"quantile":0.99,"value":0.8}],"#, out);
            }
        }
        dialect.large("timeUnixNano", collection.time, out);
        close("}]},", out);
    }

    fn cpu_use(&self, collection: u64) -> &'static str {
        match collection % 8 {
            1 | 5 if self.has_non_finite => "\"NaN\"",
            3 if self.has_non_finite => "\"Infinity\"",
            7 if self.has_non_finite => "\"-Infinity\"",
            turn => ["0.25", "0.31", "0.12", "0.58"][turn as usize % 4],
        }
    }

    /// The number of requests, and their seconds.
    fn totals(&self, intervals: u64, out: &mut Vec<u8>) {
        self.dialect.large("count", REQUESTS.len() as u64 * intervals, out);
        push(r#""sum":"#, out);
        push_number(intervals, out);
        out.push(b',');
    }

    fn durations(&self, intervals: u64, collection: &Collection, out: &mut Vec<u8>) {
        self.totals(intervals, out);
        push(r#""explicitBounds":"#, out);
        push(BOUNDS, out);
        push(r#","bucketCounts":["#, out);
        for bucket in 0..BUCKETS {
            let is_hit = REQUESTS.iter().any(|(hit, _)| *hit == bucket);
            self.dialect.listed(if is_hit { intervals } else { 0 }, out);
        }
        close("],", out);
        if self.has_exemplars {
            push(r#""exemplars":["#, out);
            for (request, (_, seconds)) in (collection.number * REQUESTS.len() as u64..).zip(REQUESTS) {
                out.push(b'{');
                self.dialect.id("traceId", Id::Trace, request, out);
                self.dialect.id("spanId", Id::Span, request, out);
                self.dialect.large("timeUnixNano", collection.time, out);
                let _ = write!(out, r#""asDouble":{seconds}}},"#);
            }
            close("],", out);
        }
    }
}

fn push(text: &str, out: &mut Vec<u8>) {
    out.extend_from_slice(text.as_bytes());
}

/// Puts brackets in place of the last comma.
fn close(brackets: &str, out: &mut Vec<u8>) {
    out.pop();
    push(brackets, out);
}
