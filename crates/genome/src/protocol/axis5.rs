//! The frozen archive-corruption protocol: its bounds, its limits and its 100 mutations.

use scathe_audit::store_step;
use scathe_damage::{Damage, DamageError, Edited, Rng, Source, Spec};
use scathe_engine::{JobError, Result};
use scathe_evidence::audit::{Case, Lane, Protocol};
use scathe_evidence::{Limits, Memory, Sha256};
use scathe_text::{Flag, message};

/// The seed of the mutations.
pub const SEED: u64 = 20_261_003;
/// The most bytes of the target, and of the donor.
pub const MOST_ARCHIVE_BYTES: u64 = 64 * MIB;
/// The most bytes of the right output.
pub const MOST_OUTPUT_BYTES: u64 = 8 * MIB;
/// The watchdog.
pub const TIMEOUT_MS: u64 = 10_000;

pub(crate) const STATEMENT: &str = include_str!("axis5.md");
const NAME: &str = "axis5-v1";
const KINDS: [&str; 5] = ["bit", "byte", "truncate", "swap", "substitute"];
const MIB: u64 = 1 << 20;

pub(crate) fn identity() -> Protocol {
    Protocol { name: NAME.into(), sha256: Sha256::of(STATEMENT.as_bytes()) }
}

pub(crate) fn limits(output_bytes: u64) -> Limits {
    Limits {
        timeout_ms: TIMEOUT_MS,
        memory: Memory::AddressSpace(2048 * MIB),
        file_bytes: 2 * output_bytes + MIB,
    }
}

pub(crate) fn check_size(what: &str, bytes: u64, least: u64, most: u64) -> Result<()> {
    if (least..=most).contains(&bytes) {
        return Ok(());
    }
    Err(JobError::Usage(message! {
        "{what} has {bytes} bytes, and the axis5 protocol allows {least} bytes to " ((most / MIB).to_string())
        " MiB; to audit it outside the protocol, leave out " (Flag::Protocol)
    }))
}

/// The 100 cases for a target of at least two bytes and a donor of at least one.
pub fn cases(target: &dyn Source, donor: &dyn Source) -> Result<Vec<Case>> {
    check_size("the file", target.len(), 2, MOST_ARCHIVE_BYTES)?;
    check_size("the donor", donor.len(), 1, MOST_ARCHIVE_BYTES)?;
    let case = |kind: &str, index: u32| {
        let spec = damage(kind, index, target, donor)?.ok_or_else(|| {
            JobError::Usage(message! {
                "the protocol's {kind} case {index} finds no block that differs from the one it replaces; "
                "use a file and a donor with varied content"
            })
        })?;
        let steps = Edited::new(target, Some(donor)).damage(&[spec], &mut Rng::new(SEED))?;
        Ok(Case::of_steps(format!("{kind}-{index:02}"), Lane::Aimed, steps.iter().map(store_step).collect()))
    };
    KINDS.into_iter().flat_map(|kind| (0..20).map(move |index| case(kind, index))).collect()
}

/// Works out one mutation as axis5.md states it. Returns `None` if no block differs from the one to replace.
fn damage(kind: &str, index: u32, target: &dyn Source, donor: &dyn Source) -> Result<Option<Spec>> {
    let Sha256(digest) = Sha256::of(format!("{NAME}:{SEED}:{kind}:{index}").as_bytes());
    let fraction = digest[..8].iter().fold(0u128, |number, &byte| number << 8 | u128::from(byte));
    let len = target.len();
    let value = u64::from(digest[8]);
    let other = u64::from(digest[9]);
    let at = ((fraction * u128::from(len)) >> 64) as u64;

    let width = 256.min(len / 2).min(donor.len());
    let blocks = len / width;
    let a = at % blocks;
    let block = |source: &dyn Source, number: u64| {
        let mut bytes = vec![0; width as usize];
        source.read_at(number * width, &mut bytes).map(|()| bytes).map_err(DamageError::Io)
    };
    let first_unlike_a = |source: &dyn Source, start: u64| -> Result<Option<u64>> {
        let replaced = block(target, a)?;
        let count = source.len() / width;
        for b in (start..start + count).map(|b| b % count) {
            if block(source, b)? != replaced {
                return Ok(Some(b * width));
            }
        }
        Ok(None)
    };
    let block_at = |key, offset| vec![("at", a * width), (key, offset), ("bytes", width)];
    let values = match kind {
        "bit" => Some(vec![("at", at), ("bit", value % 8)]),
        "byte" => Some(vec![("at", at), ("mask", 1 + value % 255)]),
        "truncate" => Some(vec![("keep", 1 + at % (len - 1))]),
        "swap" => first_unlike_a(target, a + 1 + other % (blocks - 1))?.map(|with| block_at("with", with)),
        _ => first_unlike_a(donor, other)?.map(|from| block_at("from", from)),
    };
    let damage = Damage::named(kind)?;
    Ok(values.map(|values| Spec::with(damage, values)).transpose()?)
}
