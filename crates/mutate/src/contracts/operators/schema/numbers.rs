//! Numbers at and around the edges that a schema sets.

use serde_json::Value;

use super::facts::Facts;

/// Up to about 2^53, a double holds every integer.
const LARGEST_EXACT: f64 = 9e15;

const BOUNDS: [&str; 4] = ["minimum", "exclusiveMinimum", "maximum", "exclusiveMaximum"];

/// Numbers that may be valid, nearest to `hint` first. A greater `variety` adds other ones.
pub(super) fn samples(facts: &Facts, avoided: &Facts, hint: Option<f64>, variety: usize) -> Vec<Value> {
    let bounds = |facts: &Facts| BOUNDS.iter().flat_map(|bound| facts.numbers(bound)).collect::<Vec<_>>();
    let own = bounds(facts);
    let start = hint.or(own.first().copied()).unwrap_or(1.0);
    let mut numbers = around(facts, start);
    let further = start + step(facts) * variety as f64;
    for anchor in own.iter().copied().chain(bounds(avoided)).chain([further]) {
        numbers.extend(around(facts, anchor));
    }
    // Between bounds that are less than a step apart.
    numbers.extend(own.windows(2).map(|pair| number(f64::midpoint(pair[0], pair[1]))));
    numbers
}

/// The multiples next to `anchor`, and then numbers that are no multiples.
pub(super) fn around(facts: &Facts, anchor: f64) -> Vec<Value> {
    let step = step(facts);
    let nearest = (anchor / step).round();
    let mut multiples =
        [0.0, 1.0, -1.0, 2.0, -2.0, 3.0, -3.0].map(|offset| rounded((nearest + offset) * step));
    // Many validators divide in binary, and find that 0.07 is no multiple of 0.01.
    multiples.sort_by_key(|multiple| (multiple / step).fract() != 0.0);
    let between = [0.0, 1.0, -1.0, step / 2.0, -step / 2.0, step / 10.0, -step / 10.0];
    multiples.into_iter().chain(between.map(|offset| anchor + offset)).map(number).collect()
}

/// Returns a number that every valid value may be a multiple of. Without `multipleOf` it is 1.
fn step(facts: &Facts) -> f64 {
    facts.numbers("multipleOf").product()
}

/// Rounds off the stray digits that binary arithmetic leaves.
fn rounded(value: f64) -> f64 {
    format!("{value:.14e}").parse().unwrap_or(value)
}

fn number(value: f64) -> Value {
    let is_whole = value.fract() == 0.0 && value.abs() < LARGEST_EXACT;
    if is_whole { (value as i64).into() } else { rounded(value).into() }
}
