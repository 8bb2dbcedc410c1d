//! SVG.

use scathe_damage::Rng;

use super::canvas::{self, Canvas, Colour};
use super::picture::{BANDS, FIRST_BAND, SUN, Scene, UNITS};
use super::placeholder::{BACKGROUND, CONTENT, FOREGROUND, GUIDES, Placeholder, TEXT};
use crate::formats::format::LARGEST;
use crate::formats::text::html::{INERT_SCRIPT, SCRIPT};
use crate::formats::text::records::{self, Layout};
use crate::formats::{Error, Format, Plan, Request, Setting, prose};

pub(crate) static SVG: Format = Format {
    name: "svg",
    aliases: &[],
    extension: "svg",
    mime: "image/svg+xml",
    description: "a drawing",
    padding: "comments before the shapes",
    version: 2,
    settings: &[SHOWN_WIDTH, SHOWN_HEIGHT, CONTENT, TEXT, BACKGROUND, FOREGROUND, GUIDES, SCRIPT],
    is_archive: false,
    largest: LARGEST,
    smallest: |request| Ok(records::smallest(&Drawing::of(request, BLANK))),
    plan,
};

const SHOWN_WIDTH: Setting = Setting { help: "the width that it declares", ..canvas::WIDTH.or(WIDTH as u64) };
const SHOWN_HEIGHT: Setting =
    Setting { help: "the height that it declares", ..canvas::HEIGHT.or(HEIGHT as u64) };

/// The landscape's own coordinates.
const WIDTH: usize = 640;
const HEIGHT: usize = 480;
const BLANK: &str = "<rect width=\"640\" height=\"480\" fill=\"#246\"/>\n";

fn plan(request: &Request) -> Result<Option<Plan>, Error> {
    let caption = request.label.as_deref().map(caption).unwrap_or_default();
    let backgrounds = [landscape(&Scene::draw(request.seed)), BLANK.into()];
    // A placeholder shows its own words in place of a label.
    if request.label.is_some() && Placeholder::of(shown(request), request).is_some() {
        return Ok(None);
    }
    for shapes in backgrounds {
        let drawing = Drawing::of(request, &(shapes + &caption));
        if let Some(start) = request.size.checked_sub(drawing.shapes.len() as u64)
            && let Some(plan) = records::plan(request, drawing)
        {
            return Ok(Some(plan.with_content(start..request.size)));
        }
    }
    Ok(None)
}

fn shown(request: &Request) -> Canvas {
    Canvas::new(request.settings.number(&SHOWN_WIDTH), request.settings.number(&SHOWN_HEIGHT))
}

fn placeholder(
    Placeholder { palette, text, guides }: &Placeholder,
    Canvas { width, height }: Canvas,
) -> String {
    let [background, foreground] = palette.map(css_colour);
    let mut shapes = format!("<rect width=\"{width}\" height=\"{height}\" fill=\"{background}\"/>\n");
    if *guides {
        shapes += &format!(
            "<g fill=\"none\" stroke=\"{foreground}\"><path d=\"M0 0H{width}V{height}H0zL{width} {height}M0 {height}L{width} 0\"/>\
             <circle cx=\"50%\" cy=\"50%\" r=\"{}\"/></g>\n",
            width.min(height) / 2
        );
    }
    let size = (height / 6).min(width * 3 / 2 / (text.chars().count() as u64 + 1)).max(1);
    shapes
        + &format!(
            "<text x=\"50%\" y=\"50%\" fill=\"{foreground}\" font-family=\"monospace\" font-size=\"{size}\" \
         text-anchor=\"middle\" dominant-baseline=\"middle\">{}</text>\n",
            prose::escape_markup(text)
        )
}

fn css_colour([r, g, b]: Colour) -> String {
    format!("#{r:02x}{g:02x}{b:02x}")
}

fn landscape(scene: &Scene) -> String {
    let fill = |index: u8| format!("fill=\"{}\"", css_colour(scene.palette[usize::from(index)]));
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

/// Its records are comments, since renderers limit the number of shapes.
struct Drawing {
    head: String,
    /// All that follows the comments.
    shapes: String,
}

impl Drawing {
    /// `scene` is drawn unless the request is for a placeholder.
    fn of(request: &Request, scene: &str) -> Self {
        let canvas = shown(request);
        let flat = Placeholder::of(canvas, request).map(|flat| placeholder(&flat, canvas));
        let Canvas { width, height } = canvas;
        let mut head =
            format!("<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\"");
        if flat.is_none() && canvas != Canvas::new(WIDTH as u64, HEIGHT as u64) {
            head += &format!(" viewBox=\"0 0 {WIDTH} {HEIGHT}\" preserveAspectRatio=\"none\"");
        }
        head += ">\n";
        if request.settings.flag(&SCRIPT) {
            head += INERT_SCRIPT;
        }
        Self { head, shapes: format!("{}</svg>\n", flat.as_deref().unwrap_or(scene)) }
    }
}

impl Layout for Drawing {
    fn head(&self) -> String {
        self.head.clone()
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

    fn tail(&self) -> &str {
        &self.shapes
    }
}
