//! SVG.

use scathe_damage::Rng;

use super::picture::{BANDS, FIRST_BAND, SUN, Scene, UNITS};
use crate::write::format::LARGEST;
use crate::write::text::records::{self, Layout};
use crate::write::{Error, Format, Plan, Request, prose};

pub(crate) static SVG: Format = Format {
    name: "svg",
    aliases: &[],
    extension: "svg",
    mime: "image/svg+xml",
    description: "a drawing of 640 x 480",
    padding: "comments after the shapes",
    version: 1,
    settings: &[],
    is_archive: false,
    largest: LARGEST,
    smallest: |_| Ok(records::smallest(&Drawing(BLANK.into()))),
    plan,
};

const WIDTH: usize = 640;
const HEIGHT: usize = 480;
const BLANK: &str = "<rect width=\"640\" height=\"480\" fill=\"#246\"/>\n";

fn plan(request: &Request) -> Result<Option<Plan>, Error> {
    let caption = request.label.as_deref().map(caption).unwrap_or_default();
    let backgrounds = [landscape(&Scene::draw(request.seed)), BLANK.into()];
    Ok(backgrounds.into_iter().find_map(|shapes| records::plan(request, Drawing(shapes + &caption))))
}

fn landscape(scene: &Scene) -> String {
    let fill = |index: u8| {
        let [r, g, b] = scene.palette[usize::from(index)];
        format!("fill=\"#{r:02x}{g:02x}{b:02x}\"")
    };
    let across = |units| units * WIDTH / UNITS;
    let down = |units| units * HEIGHT / UNITS;
    let mut shapes = String::new();
    for band in 0..BANDS {
        let top = usize::from(band) * HEIGHT * 2 / 3 / usize::from(BANDS);
        shapes += &format!(
            "<rect y=\"{top}\" width=\"{WIDTH}\" height=\"{}\" {}/>\n",
            HEIGHT - top,
            fill(FIRST_BAND + band)
        );
    }
    let [x, y, radius] = scene.sun;
    shapes +=
        &format!("<circle cx=\"{}\" cy=\"{}\" r=\"{}\" {}/>\n", across(x), down(y), down(radius), fill(SUN));
    for peak in &scene.peaks {
        let x = across(peak.x);
        let y = down(peak.y);
        shapes += &format!("<path d=\"M{x} {y}l{WIDTH} {HEIGHT}h-{}z\" {}/>\n", 2 * WIDTH, fill(peak.colour));
    }
    shapes
}

fn caption(label: &str) -> String {
    let lines = prose::wrap(label, 36);
    let top = HEIGHT - 30 - 32 * lines.len();
    let mut shapes = format!("<rect y=\"{top}\" width=\"{WIDTH}\" height=\"{}\"/>\n", 32 * lines.len() + 12);
    for (number, line) in lines.iter().enumerate() {
        shapes += &format!(
            "<text x=\"{}\" y=\"{}\" fill=\"#fff\" font-family=\"monospace\" font-size=\"26\" text-anchor=\"middle\">{}</text>\n",
            WIDTH / 2,
            top + 32 * number + 30,
            prose::escape_markup(line)
        );
    }
    shapes
}

/// The shapes of a drawing. Its records are comments, since renderers limit the number of shapes.
struct Drawing(String);

impl Layout for Drawing {
    fn head(&self) -> String {
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{WIDTH}\" height=\"{HEIGHT}\">\n{}",
            self.0
        )
    }

    fn rest(&self, _: &mut Rng, note: &str) -> String {
        format!("<!-- {note} -->\n")
    }

    fn ordinary(&self, random: &mut Rng) -> String {
        let text = prose::paragraph(random);
        self.rest(random, &text)
    }

    fn labelled(&self, _: &mut Rng, _: &str) -> Option<String> {
        None
    }

    fn tail(&self) -> &'static str {
        "</svg>\n"
    }
}
