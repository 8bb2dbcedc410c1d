//! No damage makes a map panic, loop, allocate without bound, or break its promises.

use std::ops::Range;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use scathe_maps::Map;

use super::meters::{Metered, peak_memory};
use super::samples::{SAMPLES, Sample, assert_well_formed};

fn checked_map(bytes: &[u8]) -> Map {
    let size = bytes.len() as u64;
    let (map, memory) =
        peak_memory(|| scathe_maps::survey(&Metered::new(bytes, 64 * size + 4096)).unwrap().map);
    assert!(memory < 1 << 20, "{memory} bytes of memory for {size} bytes of file");
    assert_well_formed(&map, size);
    map
}

fn small_samples() -> Vec<&'static str> {
    SAMPLES.iter().filter(|(_, sample)| sample.bytes.len() < 12_000).map(|(name, _)| name.as_str()).collect()
}

/// Every offset of short regions, and the edges of long ones.
fn structure(sample: &Sample) -> impl Iterator<Item = usize> {
    sample.map.regions.iter().flat_map(|region| {
        let Range { start, end } = region.start as usize..region.end as usize;
        (start..end).filter(move |at| at - start < 8 || end - at < 2)
    })
}

#[test]
fn a_cut_keeps_the_map_whole_and_the_units_before_it() {
    for name in small_samples() {
        let sample = &SAMPLES[name];
        for keep in structure(sample) {
            let cut = checked_map(&sample.bytes[..keep]);
            // These are read from the front alone, and their units do not depend on what follows.
            if ["gzip", "bzip2", "png", "tar", "gif", "pdf"].contains(&cut.format) {
                let whole = sample.map.units.iter().filter(|unit| unit.end <= keep as u64);
                assert!(cut.units.starts_with(&whole.cloned().collect::<Vec<_>>()), "{name} cut at {keep}");
            }
        }
    }
}

#[test]
fn a_flip_in_any_field_keeps_the_map_whole() {
    for name in small_samples() {
        let mut bytes = SAMPLES[name].bytes.clone();
        for at in structure(&SAMPLES[name]) {
            for mask in [1 << (at % 8), 0xff] {
                bytes[at] ^= mask;
                checked_map(&bytes);
                bytes[at] ^= mask;
            }
        }
    }
}

#[test]
fn an_error_of_the_source_is_not_taken_for_odd_bytes() {
    for (name, sample) in &*SAMPLES {
        let source = Metered::new(&sample.bytes, u64::MAX);
        scathe_maps::map(&source).unwrap();
        let needed = source.read.into_inner();
        assert!(scathe_maps::map(&Metered::new(&sample.bytes, needed - 1)).is_err(), "{name}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 6000,
        rng_seed: RngSeed::Fixed(6),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn extreme_values_and_a_cut_together_keep_the_map_whole(
        name in select(small_samples()),
        writes in prop::collection::vec((any::<Index>(), 1..10_usize, select(vec![0, 1, 0x7f, 0x80, 0xff])), 1..4),
        keep in prop::option::of(any::<Index>()),
    ) {
        let sample = &SAMPLES[name];
        let mut bytes = sample.bytes.clone();
        for (region, width, value) in writes {
            let start = region.get(&sample.map.regions).start as usize;
            bytes[start..].iter_mut().take(width).for_each(|byte| *byte = value);
        }
        bytes.truncate(keep.map_or(usize::MAX, |keep| keep.index(sample.bytes.len())));
        checked_map(&bytes);
    }

    #[test]
    fn a_repair_is_sorted_and_keeps_the_length(
        name in select(small_samples()),
        region in any::<Index>(),
        noise in prop::collection::vec(any::<u8>(), 1..12),
    ) {
        let sample = &SAMPLES[name];
        let start = region.get(&sample.map.regions).start;
        let mut bytes = sample.bytes.clone();
        let written = bytes[start as usize..].iter_mut().zip(noise).map(|(byte, noise)| *byte ^= noise).count();
        let edits = scathe_maps::reseal(&sample.map, &bytes, start..start + written as u64).unwrap().unwrap_or_default();
        prop_assert!(edits.is_sorted_by(|a, b| a.offset + a.remove <= b.offset));
        prop_assert_eq!(super::reseal::apply(bytes, &edits).len(), sample.bytes.len());
    }
}
