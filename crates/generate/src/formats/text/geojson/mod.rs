//! GeoJSON, as RFC 7946 has it.

mod shapes;

use scathe_damage::Rng;

use self::shapes::{ALTITUDE, Extent, HOLES, PRECISION, Shapes, VERTICES, WINDING};
use super::json_style::{FORMATTING, Style, quoted};
use super::records::{self, Layout};
use crate::formats::format::LARGEST;
use crate::formats::{Error, Format, Request, Setting, prose};

const KINDS: [&str; 7] =
    ["Point", "LineString", "Polygon", "MultiPoint", "MultiLineString", "MultiPolygon", "GeometryCollection"];

const GEOMETRY: Setting = Setting::choice(
    "geometry",
    &[
        "mixed",
        "point",
        "linestring",
        "polygon",
        "multipoint",
        "multilinestring",
        "multipolygon",
        "geometrycollection",
    ],
    "mixed takes the seven kinds in turn",
);
const ANTIMERIDIAN: Setting = Setting::switch("antimeridian", "let shapes cross the 180th meridian uncut");
const UNLOCATED: Setting = Setting::choice(
    "unlocated",
    &["none", "some", "all"],
    "features with a null geometry; some is every fifth",
);
const IDS: Setting =
    Setting::choice("ids", &["number", "string", "mixed", "none"], "the type of a feature's id");
const BBOX: Setting = Setting::switch("bbox", "give each feature, and the collection, the box around it");

pub(crate) static GEOJSON: Format = Format {
    name: "geojson",
    aliases: &[],
    extension: "geojson",
    mime: "application/geo+json",
    description: "a collection of features",
    padding: "the last feature's note is written to fit",
    version: 1,
    settings: &[
        GEOMETRY,
        FORMATTING,
        PRECISION,
        ALTITUDE,
        VERTICES,
        HOLES,
        WINDING,
        ANTIMERIDIAN,
        UNLOCATED,
        IDS,
        BBOX,
    ],
    is_archive: false,
    largest: LARGEST,
    smallest: |request| Ok(records::smallest(&Features::of(request)?)),
    plan: |request| Ok(records::plan(request, Features::of(request)?)),
};

struct Features {
    style: Style,
    /// `None` takes them in turn.
    kind: Option<&'static str>,
    shapes: Shapes,
    crosses_antimeridian: bool,
    has_boxes: bool,
    unlocated: &'static str,
    ids: &'static str,
    /// What begins the first feature, and each other.
    openings: [String; 2],
    tail: String,
}

impl Features {
    fn of(request: &Request) -> Result<Self, Error> {
        let settings = &request.settings;
        let style = Style::of(request);
        let ids = settings.word(&IDS);
        let id = if ids == "none" { "" } else { r#","id":"# };
        let shapes = Shapes::of(request);
        if !shapes.survive_rounding() {
            return Err(GEOJSON.impossible("so many vertices or holes need a higher `precision`"));
        }
        let unlocated = settings.word(&UNLOCATED);
        let has_boxes = settings.flag(&BBOX) && unlocated != "all";
        let widest_box = if has_boxes { shapes.bbox(Extent::WIDEST) } else { String::new() };
        Ok(Self {
            style,
            kind: KINDS.into_iter().find(|kind| kind.eq_ignore_ascii_case(settings.word(&GEOMETRY))),
            shapes,
            crosses_antimeridian: settings.flag(&ANTIMERIDIAN),
            has_boxes,
            unlocated,
            ids,
            openings: ["", ","]
                .map(|comma| style.lay_out(&format!("{comma}\n{{\"type\":\"Feature\"{id}"), 2)),
            tail: style.ending(&format!("\n]{widest_box}}}"), 2),
        })
    }

    fn feature(&self, random: &mut Rng, number: u64, note: &str) -> String {
        let is_unlocated = self.unlocated == "all" || (self.unlocated == "some" && number.is_multiple_of(5));
        let longitude = if self.crosses_antimeridian { 179.0 } else { draw_degrees(random, 150) };
        let centre = (longitude, draw_degrees(random, 60));
        let kind = self.kind.unwrap_or(KINDS[(number - 1) as usize % KINDS.len()]);
        let mut extent = Extent::EMPTY;
        let geometry =
            if is_unlocated { "null".into() } else { self.shapes.geometry(kind, centre, &mut extent) };
        let bbox =
            if self.has_boxes && !extent.is_empty() { self.shapes.bbox(extent) } else { String::new() };
        let name = prose::title(random);
        let properties = format!(r#"{{"name":"{name}","note":{}}}"#, quoted(note));
        self.style.lay_out(&format!(r#"{bbox},"geometry":{geometry},"properties":{properties}}}"#), 3)
    }

    /// The numbers of the box around these features, each as the outermost feature wrote it.
    fn box_around<'a>(&self, features: impl Iterator<Item = &'a String>) -> Vec<&'a str> {
        let mut boxes = features.filter_map(|feature| box_of(feature));
        let mut around = boxes.next().unwrap_or_default();
        // A box has the lowest value on each axis, and then the highest. Longitude is the first axis.
        let axes = around.len() / 2;
        for other in boxes {
            for (index, (outermost, number)) in around.iter_mut().zip(other).enumerate() {
                let is_longitude = index % axes == 0;
                let is_lower = self.rank(number, is_longitude) < self.rank(outermost, is_longitude);
                if is_lower == (index < axes) {
                    *outermost = number;
                }
            }
        }
        around
    }

    /// Orders coordinates. Across the antimeridian, negative longitudes lie east of positive ones.
    fn rank(&self, number: &str, is_longitude: bool) -> (bool, f64) {
        let value: f64 = number.parse().unwrap_or_default();
        (self.crosses_antimeridian && is_longitude && value < 0.0, value)
    }
}

/// Draws an angle within `span` degrees of zero, to six decimals.
fn draw_degrees(random: &mut Rng, span: u64) -> f64 {
    (random.below(2_000_000 * span) as f64 - 1e6 * span as f64) / 1e6
}

/// The numbers in a feature's `bbox`, which is its first array if it has one.
fn box_of(feature: &str) -> Option<Vec<&str>> {
    let (_, rest) = feature.split_once('[').filter(|(key, _)| key.contains("bbox"))?;
    let (numbers, _) = rest.split_once(']')?;
    Some(numbers.split(',').map(str::trim).collect())
}

impl Layout for Features {
    fn head(&self) -> String {
        self.style.lay_out(r#"{"type":"FeatureCollection","features":["#, 0)
    }

    fn key(&self, number: u64, out: &mut Vec<u8>) {
        out.extend_from_slice(self.openings[usize::from(number > 1)].as_bytes());
        if self.ids == "string" || (self.ids == "mixed" && number.is_multiple_of(2)) {
            out.extend_from_slice(b"\"f");
            records::push_number(number, out);
            out.push(b'"');
        } else if self.ids != "none" {
            records::push_number(number, out);
        }
    }

    fn key_spread(&self) -> u64 {
        "\"f\"".len() as u64
    }

    fn rest(&self, random: &mut Rng, note: &str) -> String {
        self.feature(random, 1, note)
    }

    fn numbered(&self, random: &mut Rng, number: u64) -> String {
        let note = prose::sentence(random);
        self.feature(random, number, &note)
    }

    fn cycle(&self) -> usize {
        KINDS.len() * if self.unlocated == "some" { 5 } else { 1 }
    }

    fn tail(&self) -> &str {
        &self.tail
    }

    fn tail_after(&self, features: &[String]) -> String {
        if !self.has_boxes {
            return self.tail.clone();
        }
        let last = self.rest(&mut Rng::new(0), "");
        let numbers = self.box_around(features.iter().chain([&last])).join(",");
        self.style.ending(&format!("\n],\"bbox\":[{numbers}]}}"), 2)
    }
}
