//! H.264 in the baseline profile. Pixels are stored raw, as `I_PCM` blocks, which every decoder reads and which need
//! no encoder. A frame that changes nothing takes a few bytes.

use super::film::Film;
use crate::formats::image::canvas::Colour;
use crate::formats::image::picture::Picture;

/// The samples of one block: 16 x 16 of luma, and 8 x 8 of each chroma.
pub(super) const RAW_BLOCK: usize = 384;
const LUMA_SAMPLES: usize = 256;

// Values of `mb_type`: `I_16x16` with DC prediction and no residual, and `I_PCM`.
const FLAT: u64 = 3;
const RAW: u64 = 25;
const RAW_IN_PREDICTED_FRAME: u64 = 5 + RAW;

// Values of `slice_type`, which also say that all slices of the frame are of that type.
const P_SLICE: u64 = 5;
const I_SLICE: u64 = 7;

/// The most macroblocks that a frame may have at level 5.2.
const LEVEL_5_2_BLOCKS: u64 = 36_864;

// The header bytes of the four kinds of NAL unit.
const SEQUENCE: u8 = 0x67;
const PARAMETERS: u8 = 0x68;
const KEYFRAME: u8 = 0x65;
const PREDICTED: u8 = 0x41;

/// A unit as it is written, bit by bit.
struct Bits {
    bytes: Vec<u8>,
    /// How many bits of the last byte are unused.
    free: u32,
}

impl Bits {
    fn new(header: u8) -> Self {
        Self { bytes: vec![header], free: 0 }
    }

    /// Writes the low `count` bits of `value`.
    fn fixed(&mut self, count: u32, value: u64) -> &mut Self {
        for bit in (0..count).rev() {
            if self.free == 0 {
                self.bytes.push(0);
                self.free = 8;
            }
            self.free -= 1;
            let last = self.bytes.len() - 1;
            self.bytes[last] |= ((value >> bit & 1) as u8) << self.free;
        }
        self
    }

    /// Writes Exp-Golomb codes. A signed zero has the code of an unsigned one.
    fn codes(&mut self, values: &[u64]) -> &mut Self {
        for value in values {
            self.fixed(2 * (value + 1).ilog2() + 1, value + 1);
        }
        self
    }

    /// Writes samples, from the next whole byte on.
    fn raw(&mut self, samples: &[u8]) -> &mut Self {
        self.free = 0;
        self.bytes.extend_from_slice(samples);
        self
    }

    /// Ends the unit, and breaks up whatever would look like a start code.
    fn finish(&mut self) -> Vec<u8> {
        self.fixed(1, 1);
        let mut unit = Vec::with_capacity(self.bytes.len());
        for &byte in &self.bytes {
            if byte <= 3 && unit.ends_with(&[0, 0]) {
                unit.push(3);
            }
            unit.push(byte);
        }
        unit
    }
}

/// The sequence and picture parameter sets.
pub(super) fn parameter_sets(film: Film) -> [Vec<u8>; 2] {
    const CONSTRAINED_BASELINE: u64 = 0x42c0;
    let width = film.canvas.width;
    let height = film.canvas.height;
    let level = if film.blocks() <= LEVEL_5_2_BLOCKS { 52 } else { 62 };
    let mut sequence = Bits::new(SEQUENCE);
    // Frame numbers have 16 bits, frames are shown as they come, and each refers to one other.
    sequence.fixed(16, CONSTRAINED_BASELINE).fixed(8, level).codes(&[0, 12, 2, 1]).fixed(1, 0);
    // The size in blocks, and the flags `frame_mbs_only`, `direct_8x8_inference` and `frame_cropping`.
    sequence.codes(&[width.div_ceil(16) - 1, height.div_ceil(16) - 1]).fixed(3, 0b111);
    // Cropping counts pairs of pixels, which is why the sides must be even.
    let cropped = |side: u64| (side.next_multiple_of(16) - side) / 2;
    sequence.codes(&[0, cropped(width), 0, cropped(height)]).fixed(1, 0);

    let mut picture = Bits::new(PARAMETERS);
    // All is zero, but that a slice may turn the deblocking filter off.
    picture.codes(&[0, 0]).fixed(2, 0).codes(&[0, 0, 0]).fixed(3, 0).codes(&[0, 0, 0]).fixed(3, 0b100);
    [sequence.finish(), picture.finish()]
}

/// Encodes a keyframe. With no picture it is flat grey, at a byte a block. Two keyframes in a row must differ in `id`.
pub(super) fn keyframe(film: Film, picture: Option<&Picture>, quality: u64, id: u64) -> Vec<u8> {
    let mut bits = Bits::new(KEYFRAME);
    // The slice header: first block, type and parameter set; `frame_num`; `idr_pic_id`; the marking of references; no
    // change of quantizer, and no deblocking.
    bits.codes(&[0, I_SLICE, 0]).fixed(16, 0).codes(&[id]).fixed(2, 0).codes(&[0, 1]);
    let Some(picture) = picture else {
        for _ in 0..film.blocks() {
            bits.codes(&[FLAT, 0, 0]).fixed(1, 1);
        }
        return bits.finish();
    };

    let palette: Vec<_> = picture.rounded_palette(quality).into_iter().map(ycbcr).collect();
    for top in (0..picture.height).step_by(16) {
        let rows: Vec<_> = (top..top + 16).map(|y| picture.indices(y.min(picture.height - 1))).collect();
        for left in (0..picture.width).step_by(16) {
            let mut block = Vec::with_capacity(RAW_BLOCK);
            // Both chroma planes take every second pixel of every second row.
            for (component, step) in [1, 2, 2].into_iter().enumerate() {
                for row in rows.iter().step_by(step) {
                    let indices = (left..left + 16).step_by(step).map(|x| row[x.min(picture.width - 1)]);
                    block.extend(indices.map(|index| palette[usize::from(index)][component]));
                }
            }
            bits.codes(&[RAW]).raw(&block);
        }
    }
    bits.finish()
}

/// The frame `number` after its keyframe. With a `change`, counted from 0, it paints one block.
pub(super) fn predicted(film: Film, number: u64, change: Option<u64>) -> Vec<u8> {
    let mut bits = Bits::new(PREDICTED);
    // The slice header is as in a keyframe, with three flags that keep the references as they are.
    bits.codes(&[0, P_SLICE, 0]).fixed(16, number & 0xffff).fixed(3, 0).codes(&[0, 1]);
    let mut skipped = film.blocks();
    if let Some(change) = change {
        let before = change % film.blocks();
        let mut block = [128; RAW_BLOCK];
        block[..LUMA_SAMPLES].fill(if (change / film.blocks()).is_multiple_of(2) { 200 } else { 40 });
        // `mb_skip_run` says how many blocks stay as they were.
        bits.codes(&[before, RAW_IN_PREDICTED_FRAME]).raw(&block);
        skipped -= before + 1;
    }
    if skipped > 0 {
        bits.codes(&[skipped]);
    }
    bits.finish()
}

/// BT.601, in the range of 16 to 240.
fn ycbcr(colour: Colour) -> [u8; 3] {
    let [r, g, b] = colour.map(i32::from);
    let level = |base: i32, weighted: i32| (base + ((weighted + 128) >> 8)) as u8;
    [
        level(16, 66 * r + 129 * g + 25 * b),
        level(128, 112 * b - 38 * r - 74 * g),
        level(128, 112 * r - 94 * g - 18 * b),
    ]
}
