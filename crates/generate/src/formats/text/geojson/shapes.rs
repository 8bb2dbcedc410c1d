//! The geometry of a feature, and the box around it.

use std::fmt::Write;

use crate::formats::{Request, Setting};

pub(super) const PRECISION: Setting =
    Setting::number("precision", 0, 15, "decimal places of a coordinate").or(6);
pub(super) const ALTITUDE: Setting = Setting::switch("altitude", "give each position a height");
pub(super) const VERTICES: Setting =
    Setting::number("vertices", 3, 1_000_000, "points in a line or an outline").or(8);
pub(super) const HOLES: Setting = Setting::number("holes", 0, 100_000, "holes in each polygon");
pub(super) const WINDING: Setting =
    Setting::choice("winding", &["rfc7946", "reversed"], "reversed outlines run clockwise");

/// Longitude and latitude. East of the antimeridian, longitude goes on past 180 until it is written.
pub(super) type Position = (f64, f64);

/// The lowest and the highest longitude, latitude and height.
#[derive(Clone, Copy)]
pub(super) struct Extent([[f64; 3]; 2]);

impl Extent {
    pub(super) const EMPTY: Self = Self([[f64::INFINITY; 3], [f64::NEG_INFINITY; 3]]);
    /// The box that takes the most characters to write.
    pub(super) const WIDEST: Self = Self([[-179.0, -89.0, 9999.0]; 2]);

    pub(super) fn is_empty(self) -> bool {
        self.0[0][0].is_infinite()
    }

    fn include(&mut self, (x, y): Position) {
        let [low, high] = &mut self.0;
        for (axis, value) in [x, y, height(y)].into_iter().enumerate() {
            low[axis] = low[axis].min(value);
            high[axis] = high[axis].max(value);
        }
    }
}

fn height(latitude: f64) -> f64 {
    50.0 * latitude.abs()
}

pub(super) struct Shapes {
    precision: usize,
    has_altitude: bool,
    vertices: u64,
    holes: u64,
    is_reversed: bool,
}

impl Shapes {
    pub(super) fn of(request: &Request) -> Self {
        let settings = &request.settings;
        Self {
            precision: settings.number(&PRECISION) as usize,
            has_altitude: settings.flag(&ALTITUDE),
            vertices: settings.number(&VERTICES),
            holes: settings.number(&HOLES),
            is_reversed: settings.word(&WINDING) == "reversed",
        }
    }

    /// A shape is 16 degrees wide, and its points must stay apart when they are rounded.
    pub(super) fn survive_rounding(&self) -> bool {
        (self.vertices / 2).max(16 * self.holes) <= 8 * 10u64.pow(self.precision as u32)
    }

    /// A geometry object, whose positions widen `extent`.
    pub(super) fn geometry(&self, kind: &str, centre: Position, extent: &mut Extent) -> String {
        let both = [centre, (centre.0, centre.1 + 18.0)];
        let coordinates = match kind {
            "Point" => self.positions([centre], extent),
            "LineString" | "MultiPoint" => self.line(centre, extent),
            "Polygon" => self.polygon(centre, extent),
            "MultiLineString" => format!("[{}]", both.map(|centre| self.line(centre, extent)).join(",")),
            "MultiPolygon" => format!("[{}]", both.map(|centre| self.polygon(centre, extent)).join(",")),
            _ => {
                let parts = ["Point", "LineString"].map(|kind| self.geometry(kind, centre, extent)).join(",");
                return format!(r#"{{"type":"{kind}","geometries":[{parts}]}}"#);
            }
        };
        format!(r#"{{"type":"{kind}","coordinates":{coordinates}}}"#)
    }

    /// The member `bbox`, after a comma. Across the antimeridian its west is greater than its east.
    pub(super) fn bbox(&self, Extent([low, high]): Extent) -> String {
        let mut text = String::from(r#","bbox":["#);
        self.write_numbers(low, &mut text);
        text.push(',');
        self.write_numbers(high, &mut text);
        text + "]"
    }

    /// A lens between two parabolas, counter-clockwise. It needs no sine, which differs between machines.
    fn outline(&self, (x, y): Position) -> Vec<Position> {
        let mut points = Vec::with_capacity(self.vertices as usize);
        for step in 0..self.vertices {
            let turn = 4.0 * step as f64 / self.vertices as f64;
            let (across, side) = if turn < 2.0 { (turn - 1.0, -1.0) } else { (3.0 - turn, 1.0) };
            points.push((x + 8.0 * across, y + 8.0 * side * (1.0 - across * across)));
        }
        points
    }

    fn line(&self, centre: Position, extent: &mut Extent) -> String {
        format!("[{}]", self.positions(self.outline(centre), extent))
    }

    fn polygon(&self, (x, y): Position, extent: &mut Extent) -> String {
        let mut rings = vec![self.ring(self.outline((x, y)), extent)];
        // The holes are a row of squares, which run clockwise.
        let side = 1.0 / self.holes as f64;
        for number in 0..self.holes {
            let west = x - 1.0 + 2.0 * side * number as f64;
            let corners = vec![(west, y), (west, y + side), (west + side, y + side), (west + side, y)];
            rings.push(self.ring(corners, extent));
        }
        format!("[{}]", rings.join(","))
    }

    /// A ring ends where it began.
    fn ring(&self, mut points: Vec<Position>, extent: &mut Extent) -> String {
        points.push(points[0]);
        if self.is_reversed {
            points.reverse();
        }
        format!("[{}]", self.positions(points, extent))
    }

    /// Writes the points with commas between them, and widens `extent` to hold them.
    fn positions(&self, points: impl IntoIterator<Item = Position>, extent: &mut Extent) -> String {
        let mut text = String::new();
        for (x, y) in points {
            extent.include((x, y));
            text += if text.is_empty() { "[" } else { ",[" };
            self.write_numbers([x, y, height(y)], &mut text);
            text.push(']');
        }
        text
    }

    fn write_numbers(&self, [x, y, height]: [f64; 3], text: &mut String) {
        let x = if x > 180.0 { x - 360.0 } else { x };
        let _ = write!(text, "{x:.places$},{y:.places$}", places = self.precision);
        if self.has_altitude {
            let _ = write!(text, ",{height:.0}");
        }
    }
}
