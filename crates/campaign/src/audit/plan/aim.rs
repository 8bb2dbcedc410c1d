//! Points a damage at a part of the file. It reads each damage's declaration, so a new one needs nothing here.

use std::ops::Range;

use scathe_damage::{Damage, DamageError, Fallback, Rng, Spec, Values};

/// Larger blocks find nothing new, and cost more to write.
const LARGEST_BLOCK: u64 = 64 << 10;

/// A damage that starts within `range`, if it has a position, and whose other values vary.
pub fn within(
    damage: &'static Damage,
    range: Range<u64>,
    file_len: u64,
    rng: &mut Rng,
) -> Result<Spec, DamageError> {
    let mut spec = Spec::new(damage);
    let offset = rng.within(range.start..=range.end - 1);
    for parameter in damage.parameters {
        let (min, max) = parameter.bounds();
        match (parameter.name, parameter.fallback, parameter.values) {
            ("at" | "keep", ..) => spec.set(parameter.name, offset)?,
            // Half stay at the default, which is the size that real faults have.
            ("bytes", Fallback::Default(_), _) if rng.below(2) == 0 => {
                let most = max.min(LARGEST_BLOCK).min(file_len - offset).min(file_len - 1).max(min);
                spec.set("bytes", evenly_in_magnitude(min, most, rng))?;
            }
            (name, _, Values::Words(_)) => spec.set(name, rng.within(min..=max))?,
            _ => {}
        }
    }
    Ok(spec)
}

fn evenly_in_magnitude(min: u64, max: u64, rng: &mut Rng) -> u64 {
    let magnitude = 1 << rng.within(min.max(1).ilog2().into()..=max.max(1).ilog2().into());
    rng.within(magnitude..=2 * magnitude - 1).clamp(min, max)
}

/// Cuts exactly at a boundary, and a byte to each side.
pub fn cuts_around(boundary: u64) -> impl Iterator<Item = String> {
    [boundary, boundary.saturating_sub(1), boundary + 1]
        .into_iter()
        .map(|keep| format!("truncate:keep={keep}"))
}

/// Drops and repeats a whole frame or member, and swaps it with another.
pub fn on_unit(unit: &Range<u64>, other: &Range<u64>) -> [String; 3] {
    let block = format!("at={},bytes={}", unit.start, unit.end - unit.start);
    let other = format!("with={},with-bytes={}", other.start, other.end - other.start);
    [format!("drop-block:{block}"), format!("repeat-block:{block}"), format!("swap:{block},{other}")]
}

/// Makes a short field as large as a signed number can be, as large as an unsigned one, and zero. No single
/// flip makes both a width and a height huge.
pub fn extremes(field: Range<u64>) -> impl Iterator<Item = String> {
    let len = field.end - field.start;
    let values = [0x7F, 0xFF, 0].into_iter().filter(move |_| len <= 16);
    values.map(move |value| format!("fill:at={},bytes={len},value={value}", field.start))
}
