//! Points a damage at a part of the file. It reads each damage's declaration, so a new one needs nothing here.

use std::ops::Range;

use scathe_damage::{DAMAGES, Damage, DamageError, Planning, Rng, Role, Spec, Values};

/// Larger blocks find nothing new, and cost more to write.
const LARGEST_BLOCK: u64 = 64 << 10;
/// A longer field is no number.
const LONGEST_NUMBER: u64 = 16;

/// A damage with its values. It fails only if the damage's declaration has a mistake.
pub type Aimed = Result<Spec, DamageError>;

/// A damage that starts within `range`, if it has a position, and whose other values vary.
pub fn within(damage: &'static Damage, range: Range<u64>, file_len: u64, rng: &mut Rng) -> Aimed {
    let mut spec = Spec::new(damage);
    let offset = rng.within(range.start..=range.end - 1);
    for parameter in damage.parameters {
        let name = parameter.name;
        let (min, max) = parameter.bounds();
        if damage.planning.position == Some(name) {
            spec.set(name, offset)?;
        } else if damage.planning.size == Some(name) && rng.below(2) == 0 {
            // The other half stay at the default, which is the size that real faults have.
            let most = max.min(LARGEST_BLOCK).min(file_len - offset).min(file_len - 1).max(min);
            spec.set(name, evenly_in_magnitude(min, most, rng))?;
        } else if matches!(parameter.values, Values::Words(_)) {
            spec.set(name, rng.within(min..=max))?;
        }
    }
    Ok(spec)
}

fn evenly_in_magnitude(min: u64, max: u64, rng: &mut Rng) -> u64 {
    let magnitude = 1 << rng.within(min.max(1).ilog2().into()..=max.max(1).ilog2().into());
    rng.within(magnitude..=2 * magnitude - 1).clamp(min, max)
}

/// The damages that have a role.
pub fn in_role(role: Role) -> impl Iterator<Item = &'static Damage> {
    DAMAGES.iter().copied().filter(move |damage| damage.planning.role == Some(role))
}

/// Ends the file at `len` bytes.
pub fn cuts_at(len: u64) -> impl Iterator<Item = Aimed> {
    in_role(Role::Cut).map(move |damage| Spec::with(damage, damage.planning.position.map(|key| (key, len))))
}

/// Ends the file at an offset.
pub fn cut(offset: u64, _: &mut Rng) -> Option<Aimed> {
    cuts_at(offset).next()
}

/// Flips some bit of the byte at an offset.
pub fn flip(offset: u64, _: &mut Rng) -> Option<Aimed> {
    let damage = in_role(Role::Sample).next()?;
    Some(Spec::with(damage, damage.planning.position.map(|key| (key, offset))))
}

/// Flips the lowest bit of the byte at an offset, which turns a digit into another.
pub fn flip_lowest(offset: u64) -> Option<Aimed> {
    let damage = in_role(Role::Sample).next()?;
    let value = |name| if damage.planning.position == Some(name) { offset } else { 0 };
    Some(Spec::with(
        damage,
        damage.parameters.iter().map(|parameter| (parameter.name, value(parameter.name))),
    ))
}

/// Swaps the aligned word that holds an offset with the next. Small words fit within a field, where large ones do not.
pub fn word_swap(offset: u64, rng: &mut Rng) -> Option<Aimed> {
    let len = *rng.pick(&[8, 8, 8, 4, 4, 2])?;
    let start = offset - offset % len;
    swap(&(start..start + len), &(start + len..start + 2 * len))
}

/// Has two stretches change places.
pub fn swap(one: &Range<u64>, other: &Range<u64>) -> Option<Aimed> {
    let mut swaps =
        DAMAGES.iter().filter(|damage| matches!(damage.planning.role, Some(Role::OnTwoUnits { .. })));
    on_unit(swaps.next()?, one, other)
}

/// Cuts exactly at a boundary, and a byte to each side.
pub fn cuts_around(boundary: u64) -> impl Iterator<Item = Aimed> {
    [boundary, boundary.saturating_sub(1), boundary + 1].into_iter().flat_map(cuts_at)
}

/// Drops and repeats a whole frame or member, and swaps it with another.
pub fn all_on_unit(unit: &Range<u64>, other: &Range<u64>) -> Vec<Aimed> {
    let mut damages = DAMAGES.to_vec();
    damages.sort_by_key(|damage| damage.planning.role);
    damages.into_iter().filter_map(|damage| on_unit(damage, unit, other)).collect()
}

/// Aims a damage at a whole frame or member. Returns `None` if it is no damage of that kind.
pub fn on_unit(damage: &'static Damage, unit: &Range<u64>, other: &Range<u64>) -> Option<Aimed> {
    let Planning { position, size, role, .. } = damage.planning;
    let first = block(position, size, unit);
    match role? {
        Role::OnUnit => Some(Spec::with(damage, first)),
        Role::OnTwoUnits { position, size } => {
            Some(Spec::with(damage, first.chain(block(Some(position), Some(size), other))))
        }
        _ => None,
    }
}

/// Makes a short field as large as a signed number can be, as large as an unsigned one, and zero. No single
/// flip makes both a width and a height huge.
pub fn extremes(field: &Range<u64>) -> Vec<Aimed> {
    let mut specs = Vec::new();
    if field.end - field.start > LONGEST_NUMBER {
        return specs;
    }
    for &damage in DAMAGES {
        let Planning { position, size, role: Some(Role::FillField { value }), .. } = damage.planning else {
            continue;
        };
        let fill = |byte| Spec::with(damage, block(position, size, field).chain([(value, byte)]));
        specs.extend([0x7F, 0xFF, 0].map(fill));
    }
    specs
}

/// The values of the parameters that make a damage cover `range`.
fn block<'a>(
    position: Option<&'a str>,
    size: Option<&'a str>,
    range: &Range<u64>,
) -> impl Iterator<Item = (&'a str, u64)> {
    let len = (range.end - range.start).max(1);
    position.map(|key| (key, range.start)).into_iter().chain(size.map(|key| (key, len)))
}
