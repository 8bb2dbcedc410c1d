//! A landscape in sixteen colours, drawn a row at a time so that no image has to be held whole.

use scathe_damage::Rng;

use super::canvas::{Canvas, Colour};
use super::caption::Caption;
use super::placeholder::{self, Placeholder};
use crate::formats::Request;

// Places in the palette. A blank picture uses only the first two.
pub(crate) const PLATE: u8 = 0;
pub(crate) const INK: u8 = 1;
pub(crate) const SUN: u8 = 2;
pub(crate) const FIRST_RIDGE: u8 = 3;
pub(crate) const FIRST_BAND: u8 = 6;
pub(crate) const BANDS: u8 = 10;

/// The scene's own coordinates run from 0 to this, across and down.
pub(crate) const UNITS: usize = 1000;

/// The colours of the sky at the top and at the horizon.
const SKIES: [[Colour; 2]; 4] = [
    [[40, 90, 170], [190, 220, 230]],
    [[60, 40, 110], [230, 140, 90]],
    [[20, 100, 110], [220, 220, 160]],
    [[90, 50, 120], [230, 170, 180]],
];

/// A mountain with slopes of 45 degrees.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Peak {
    pub(crate) x: usize,
    pub(crate) y: usize,
    pub(crate) colour: u8,
}

#[derive(Debug, Clone)]
pub(crate) struct Scene {
    pub(crate) palette: [Colour; 16],
    /// The sun's centre and radius.
    pub(crate) sun: [usize; 3],
    /// From far to near.
    pub(crate) peaks: Vec<Peak>,
}

impl Scene {
    pub(crate) fn draw(seed: u64) -> Self {
        let mut random = Rng::new(seed);
        let [zenith, horizon] = random
            .pick(&SKIES)
            .copied()
            .unwrap_or_default()
            .map(|colour| colour.map(|level| level + random.below(24) as u8));
        let mut palette = [[0; 3]; 16];
        palette[usize::from(INK)] = [255; 3];
        palette[usize::from(SUN)] = [255, 240, 190];
        for band in 0..BANDS {
            palette[usize::from(FIRST_BAND + band)] = blend(zenith, horizon, band, BANDS - 1);
        }

        // Three ridges of five peaks each. A nearer ridge is lower and darker.
        let mut peaks = Vec::new();
        for ridge in 0..3 {
            let colour = FIRST_RIDGE + ridge;
            palette[usize::from(colour)] = blend(blend(zenith, horizon, 1, 3), [10, 20, 30], ridge + 1, 4);
            for x in (0..UNITS).step_by(UNITS / 5) {
                let y = 380 + 140 * usize::from(ridge) + random.below(140) as usize;
                peaks.push(Peak { x: x + random.below(UNITS as u64 / 5) as usize, y, colour });
            }
        }
        Self {
            palette,
            sun: [
                150 + random.below(700) as usize,
                150 + random.below(200) as usize,
                70 + random.below(50) as usize,
            ],
            peaks,
        }
    }

    /// Paints row `y` of a picture that is `height` rows high: the sky, then the sun, then the peaks.
    fn paint(&self, y: usize, height: usize, row: &mut [u8]) {
        let width = row.len();
        let band = (y * usize::from(BANDS) * 3 / 2 / height) as u8;
        row.fill(FIRST_BAND + band.min(BANDS - 1));

        let [sun_x, sun_y, radius] = self.sun;
        let radius = radius * height.min(width) / UNITS;
        if let Some(square) = radius.pow(2).checked_sub(y.abs_diff(sun_y * height / UNITS).pow(2)) {
            fill_around(row, sun_x, square.isqrt(), SUN);
        }
        for peak in &self.peaks {
            if let Some(below) = y.checked_sub(peak.y * height / UNITS) {
                fill_around(row, peak.x, below * width / height, peak.colour);
            }
        }
    }
}

/// Fills `reach` pixels on each side of `centre`, which is in the scene's units.
fn fill_around(row: &mut [u8], centre: usize, reach: usize, colour: u8) {
    let width = row.len();
    let centre = centre * width / UNITS;
    row[centre.saturating_sub(reach)..(centre + reach).min(width)].fill(colour);
}

/// Gives half of the pixels one of the darker colours, at random.
fn speckle(row: &mut [u8], mut random: Rng) {
    for pixels in row.chunks_mut(8) {
        for (pixel, draw) in pixels.iter_mut().zip(random.next_u64().to_le_bytes()) {
            if draw >= 128 {
                *pixel = FIRST_RIDGE + draw % 8;
            }
        }
    }
}

/// The colour that lies `step` of `steps` along the way from one to another.
fn blend(from: Colour, to: Colour, step: u8, steps: u8) -> Colour {
    let share = |level: u8, parts: u8| u32::from(level) * u32::from(parts);
    std::array::from_fn(|i| ((share(from[i], steps - step) + share(to[i], step)) / u32::from(steps)) as u8)
}

#[derive(Debug, Clone)]
pub(crate) struct Picture {
    pub(crate) width: usize,
    pub(crate) height: usize,
    scene: Option<Scene>,
    /// The seed of the specks that make the scene costly to compress, if it has them.
    grain: Option<u64>,
    placeholder: Option<Placeholder>,
    caption: Option<Caption>,
}

impl Picture {
    /// The request's landscape and label; `None` if the label does not fit the canvas.
    pub(crate) fn new(canvas: Canvas, request: &Request) -> Option<Self> {
        let blank = Self::plainest(canvas, request);
        if blank.placeholder.is_some() {
            // It shows its own words in place of a label.
            return request.label.is_none().then_some(blank);
        }
        let caption = match &request.label {
            Some(label) => Some(Caption::fit(label, blank.width, blank.height)?),
            None => None,
        };
        Some(Self { scene: Some(Scene::draw(request.seed)), caption, ..blank })
    }

    /// All black: the picture that compresses best, whatever the seed.
    pub(crate) fn blank(canvas: Canvas) -> Self {
        Self {
            width: canvas.width as usize,
            height: canvas.height as usize,
            scene: None,
            grain: None,
            placeholder: None,
            caption: None,
        }
    }

    /// The least that the request allows, whatever its seed and label: its placeholder, or else all black.
    pub(crate) fn plainest(canvas: Canvas, request: &Request) -> Self {
        let blank = Self::blank(canvas);
        let Some(placeholder) = Placeholder::of(canvas, request) else { return blank };
        let caption = Caption::fit(&placeholder.text, blank.width, blank.height);
        let caption = caption.map(|caption| caption.centred_in(blank.height));
        Self { placeholder: Some(placeholder), caption, ..blank }
    }

    /// Adds random specks. Returns `None` if the picture has no scene to speckle.
    pub(crate) fn with_grain(self, seed: u64) -> Option<Self> {
        self.scene.is_some().then_some(Self { grain: Some(seed), ..self })
    }

    pub(crate) fn without_scene(self) -> Self {
        Self { scene: None, ..self }
    }

    pub(crate) fn palette(&self) -> &[Colour] {
        match (&self.scene, &self.placeholder) {
            (Some(scene), _) => &scene.palette,
            (None, Some(placeholder)) => &placeholder.palette,
            (None, None) => &[[0; 3], [255; 3]],
        }
    }

    /// The palette at a quality from 1 to 100, for the encoders that lose nothing themselves.
    pub(crate) fn rounded_palette(&self, quality: u64) -> Vec<Colour> {
        let step = 101 - quality as u8;
        let rounded =
            |level: u8| (level / step * step).saturating_add(if level % step > step / 2 { step } else { 0 });
        self.palette().iter().map(|colour| colour.map(rounded)).collect()
    }

    /// Row `y`, as places in the palette.
    pub(crate) fn indices(&self, y: usize) -> Vec<u8> {
        let mut row = vec![PLATE; self.width];
        if let Some(scene) = &self.scene {
            scene.paint(y, self.height, &mut row);
        }
        if let Some(seed) = self.grain {
            speckle(&mut row, Rng::new(seed ^ (y as u64) << 32));
        }
        if self.placeholder.as_ref().is_some_and(|placeholder| placeholder.guides) {
            placeholder::draw_guides(y, self.height, &mut row, INK);
        }
        if let Some(caption) = &self.caption {
            caption.draw(y, &mut row, PLATE, INK);
        }
        row
    }

    /// Row `y`, with each colour in the form that `palette` gives it.
    pub(crate) fn row_in(&self, y: usize, palette: &[Colour]) -> Vec<u8> {
        self.indices(y)
            .into_iter()
            .map(|index| palette[usize::from(index)])
            .collect::<Vec<_>>()
            .into_flattened()
    }

    /// Row `y` in RGB.
    pub(crate) fn row(&self, y: usize) -> Vec<u8> {
        self.row_in(y, self.palette())
    }

    /// Every row, for the encoders that cannot stream.
    pub(crate) fn whole_in(&self, palette: &[Colour]) -> Vec<u8> {
        let mut pixels = Vec::with_capacity(self.width * self.height * 3);
        for y in 0..self.height {
            pixels.extend(self.row_in(y, palette));
        }
        pixels
    }
}
