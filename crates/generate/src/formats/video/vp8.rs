//! A VP8 frame that repeats the one before, as RFC 6386 has it. The encoder of keyframes writes no other kind.

use super::film::Film;

/// The coder's state after a header in which every field is zero, up to and with the 1,056 flags that keep the
/// tokens' probabilities (section 13.4). Zeros only narrow the range, so these two numbers say it all.
const RANGE_AFTER_ZEROS: u32 = 193;
const BITS_OF_ZEROS: usize = 49;

/// The probabilities of the flags that keep those of the motion vectors (section 17.2).
const VECTOR_UPDATES: [[u8; 19]; 2] = [
    [237, 246, 253, 253, 254, 254, 254, 254, 254, 254, 254, 254, 254, 254, 250, 250, 252, 254, 254],
    [231, 243, 245, 253, 254, 254, 254, 254, 254, 254, 254, 254, 254, 254, 251, 251, 254, 254, 254],
];

// Probabilities are those of a zero, in 256ths.
const EVEN: u8 = 128;
const RARELY: u8 = 1;
const MOSTLY: u8 = 255;

/// The arithmetic coder of section 7.
struct Coder {
    /// The low end of the range, a digit for each bit. The last eight line up with `range`.
    low: Vec<bool>,
    range: u32,
}

impl Coder {
    fn bit(&mut self, probability: u8, bit: bool) {
        let split = 1 + (((self.range - 1) * u32::from(probability)) >> 8);
        self.range = if bit { self.range - split } else { split };
        let mut carry = if bit { split } else { 0 };
        for digit in self.low.iter_mut().rev() {
            if carry == 0 {
                break;
            }
            carry += u32::from(*digit);
            *digit = carry % 2 == 1;
            carry /= 2;
        }
        while self.range < 128 {
            self.range *= 2;
            self.low.push(false);
        }
    }

    fn byte(&mut self, value: u8) {
        for place in (0..8).rev() {
            self.bit(EVEN, value >> place & 1 == 1);
        }
    }

    fn finish(mut self) -> Vec<u8> {
        // Decoders read two bytes ahead.
        self.low.resize(self.low.len().next_multiple_of(8) + 16, false);
        self.low
            .chunks(8)
            .map(|digits| digits.iter().fold(0, |byte, digit| byte << 1 | u8::from(*digit)))
            .collect()
    }
}

/// Each block is taken from the same place in the last frame, with nothing added.
pub(super) fn repeated_frame(film: Film) -> Vec<u8> {
    const SHOWN_INTER_FRAME: u32 = 0x11;
    let mut coder = Coder { low: vec![false; 8 + BITS_OF_ZEROS], range: RANGE_AFTER_ZEROS };
    // `mb_no_coeff_skip`, and then `prob_skip_false`, `prob_intra`, `prob_last` and `prob_gf`.
    coder.bit(EVEN, true);
    for probability in [RARELY, RARELY, MOSTLY, EVEN] {
        coder.byte(probability);
    }
    // No probability of a mode or a vector changes.
    for &probability in [EVEN; 2].iter().chain(VECTOR_UPDATES.as_flattened()) {
        coder.bit(probability, false);
    }

    let columns = film.canvas.width.div_ceil(16);
    for block in 0..film.blocks() {
        // The block has no coefficients, is predicted from another frame, and that frame is the last one.
        coder.bit(RARELY, true);
        coder.bit(RARELY, true);
        coder.bit(MOSTLY, false);
        // A block is likelier to stand still the more neighbours above and to its left do (section 16.3).
        let stands_still = match (block >= columns, block % columns > 0) {
            (true, true) => 234,
            (false, false) => 7,
            _ => 135,
        };
        coder.bit(stands_still, false);
    }

    let modes = coder.finish();
    let tag = SHOWN_INTER_FRAME | (modes.len() as u32) << 5;
    // The partition of coefficients has none, but must not be empty.
    [&tag.to_le_bytes()[..3], &modes, &[0; 2]].concat()
}
