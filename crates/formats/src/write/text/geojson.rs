//! GeoJSON, as RFC 7946 has it.

use scathe_damage::Rng;

use super::json_style::{FORMATTING, Style, quoted};
use super::records::{self, Layout};
use crate::write::format::LARGEST;
use crate::write::{Error, Format, Request, Setting, prose};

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
const PRECISION: Setting = Setting::number("precision", 0, 15, "decimal places of a coordinate").or(6);
const ALTITUDE: Setting = Setting::switch("altitude", "give each position a height");
const VERTICES: Setting = Setting::number("vertices", 3, 10_000, "points in a line or an outline").or(8);
const HOLES: Setting = Setting::number("holes", 0, 1000, "holes in each polygon");
const WINDING: Setting =
    Setting::choice("winding", &["rfc7946", "reversed"], "reversed outlines run clockwise");
const ANTIMERIDIAN: Setting = Setting::switch("antimeridian", "let shapes cross the 180th meridian uncut");
const UNLOCATED: Setting = Setting::choice(
    "unlocated",
    &["none", "some", "all"],
    "features with a null geometry; some is every fifth",
);
const IDS: Setting =
    Setting::choice("ids", &["number", "string", "mixed", "none"], "the type of a feature's id");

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
    ],
    is_archive: false,
    largest: LARGEST,
    smallest: |request| Ok(records::smallest(&Features::of(request)?)),
    plan: |request| Ok(records::plan(request, Features::of(request)?)),
};

/// Longitude and latitude.
type Position = (f64, f64);

struct Features {
    style: Style,
    /// `None` takes them in turn.
    kind: Option<&'static str>,
    precision: usize,
    has_altitude: bool,
    vertices: u64,
    holes: u64,
    is_reversed: bool,
    crosses_antimeridian: bool,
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
        let precision = settings.number(&PRECISION) as usize;
        let vertices = settings.number(&VERTICES);
        let holes = settings.number(&HOLES);
        // A shape is 16 degrees wide, and its points must stay apart when they are rounded.
        if (vertices / 2).max(16 * holes) > 8 * 10u64.pow(precision as u32) {
            return Err(GEOJSON.impossible("so many vertices or holes need a higher `precision`"));
        }
        Ok(Self {
            style,
            kind: KINDS.into_iter().find(|kind| kind.eq_ignore_ascii_case(settings.word(&GEOMETRY))),
            precision,
            has_altitude: settings.flag(&ALTITUDE),
            vertices,
            holes,
            is_reversed: settings.word(&WINDING) == "reversed",
            crosses_antimeridian: settings.flag(&ANTIMERIDIAN),
            unlocated: settings.word(&UNLOCATED),
            ids,
            openings: ["", ","]
                .map(|comma| style.lay_out(&format!("{comma}\n{{\"type\":\"Feature\"{id}"), 2)),
            tail: style.ending("\n]}", 2),
        })
    }

    fn feature(&self, random: &mut Rng, number: u64, note: &str) -> String {
        let is_unlocated = self.unlocated == "all" || (self.unlocated == "some" && number.is_multiple_of(5));
        let mut degrees = |span: u64| (random.below(2_000_000 * span) as f64 - 1e6 * span as f64) / 1e6;
        let centre = (if self.crosses_antimeridian { 179.0 } else { degrees(150) }, degrees(60));
        let kind = self.kind.unwrap_or(KINDS[(number - 1) as usize % KINDS.len()]);
        let geometry = if is_unlocated { "null".into() } else { self.geometry(kind, centre) };
        let name = prose::title(random);
        let properties = format!(r#"{{"name":"{name}","note":{}}}"#, quoted(note));
        self.style.lay_out(&format!(r#","geometry":{geometry},"properties":{properties}}}"#), 3)
    }

    fn geometry(&self, kind: &str, centre: Position) -> String {
        let north = (centre.0, centre.1 + 18.0);
        let line = |centre| self.positions(self.outline(centre));
        let coordinates = match kind {
            "Point" => self.position(centre),
            "LineString" | "MultiPoint" => line(centre),
            "Polygon" => self.polygon(centre),
            "MultiLineString" => format!("[{},{}]", line(centre), line(north)),
            "MultiPolygon" => format!("[{},{}]", self.polygon(centre), self.polygon(north)),
            _ => {
                let parts = ["Point", "LineString"].map(|kind| self.geometry(kind, centre)).join(",");
                return format!(r#"{{"type":"{kind}","geometries":[{parts}]}}"#);
            }
        };
        format!(r#"{{"type":"{kind}","coordinates":{coordinates}}}"#)
    }

    /// A lens between two parabolas, counter-clockwise. It needs no sine, which differs between machines.
    fn outline(&self, (x, y): Position) -> Vec<Position> {
        let point = |step: u64| {
            let turn = 4.0 * step as f64 / self.vertices as f64;
            let (across, side) = if turn < 2.0 { (turn - 1.0, -1.0) } else { (3.0 - turn, 1.0) };
            (x + 8.0 * across, y + 8.0 * side * (1.0 - across * across))
        };
        (0..self.vertices).map(point).collect()
    }

    fn polygon(&self, (x, y): Position) -> String {
        let side = 1.0 / self.holes as f64;
        let hole = |number| {
            let west = x - 1.0 + 2.0 * side * number as f64;
            vec![(west, y), (west, y + side), (west + side, y + side), (west + side, y)]
        };
        let ring = |mut points: Vec<Position>| {
            points.push(points[0]);
            if self.is_reversed {
                points.reverse();
            }
            self.positions(points)
        };
        let rings: Vec<_> =
            [self.outline((x, y))].into_iter().chain((0..self.holes).map(hole)).map(ring).collect();
        format!("[{}]", rings.join(","))
    }

    fn positions(&self, points: Vec<Position>) -> String {
        format!("[{}]", points.into_iter().map(|point| self.position(point)).collect::<Vec<_>>().join(","))
    }

    fn position(&self, (x, y): Position) -> String {
        let x = if x > 180.0 { x - 360.0 } else { x };
        let height = if self.has_altitude { format!(",{:.0}", 50.0 * y.abs()) } else { String::new() };
        format!("[{x:.places$},{y:.places$}{height}]", places = self.precision)
    }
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
}
