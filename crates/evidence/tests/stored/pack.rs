use std::fs;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use scathe_evidence::{Blob, Extent, Fingerprint, Folder, Journal, Pack, Sha256, Shard};

use crate::{extent, noise, planned, refused};

fn blob(content: &[u8], base: Option<&Extent>) -> Option<Blob> {
    Blob::against(&extent(content), Sha256::of(content), base).unwrap()
}

fn unpacked(folder: &Folder, offset: u64, base: Option<&Extent>) -> scathe_evidence::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let print = Pack::open(folder, Shard::WHOLE)?.copy_to(offset, base, &mut bytes)?;
    assert_eq!(print, Fingerprint::of(&bytes));
    Ok(bytes)
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 100, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn an_output_comes_back_from_its_difference(
        len in prop_oneof![0..20usize, 0..150_000usize],
        changes in vec((any::<Index>(), prop_oneof![0..3usize, 0..9000usize], prop_oneof![0..3usize, 0..9000usize]), 0..4),
    ) {
        let clean = noise(0, len);
        let (_home, folder) = planned(1);
        let mut output = clean.clone();
        for (place, removed, inserted) in changes {
            let at = place.index(output.len() + 1);
            output.splice(at..(at + removed).min(output.len()), noise(1, inserted));
        }
        let base = extent(&clean);
        let mut journal = Journal::open(&folder, Shard::WHOLE).unwrap();
        let agreed = clean.iter().zip(&output).take_while(|(one, other)| one == other).count() as u64;
        prop_assert_eq!(extent(&output).first_difference(&base).unwrap(), (output != clean).then_some(agreed));
        // The same content as an output, and then as stderr, which is read without the baseline.
        for base in [Some(&base), None] {
            let offset = journal.store(&blob(&output, base).unwrap()).unwrap();
            prop_assert!(unpacked(&folder, offset, base).unwrap() == output);
        }
    }
}

#[test]
fn a_large_output_is_packed_only_if_little_of_it_is_new() {
    let clean = b"0123456789".repeat(500_000);
    let mut output = clean.clone();
    output[2_000_000] ^= 1;
    assert!(blob(&output, Some(&extent(&clean))).unwrap().weight() < 120);
    assert!(blob(&output, None).is_none() && Blob::of(&output).unwrap().is_none());
    assert!(blob(&output[..4_000_000], None).is_some(), "the verifier counts on this much");
}

#[test]
fn each_distinct_blob_is_stored_once_even_after_resuming() {
    let (_home, folder) = planned(200);
    let store_all = || {
        let mut journal = Journal::open(&folder, Shard::WHOLE).unwrap();
        let blobs = (0..400).map(|number| Blob::of(&noise(number % 200, 9)).unwrap().unwrap());
        let offsets: Vec<_> = blobs.map(|blob| journal.store(&blob).unwrap()).collect();
        journal.append_case([0]).unwrap();
        journal.flush().unwrap();
        offsets
    };
    let offsets = store_all();
    assert!(offsets[..200].is_sorted_by(|one, next| one < next));
    assert_eq!(offsets[..200], offsets[200..]);
    assert_eq!(store_all(), offsets);
}

#[test]
fn a_full_index_costs_only_space() {
    let (_home, folder) = planned(1);
    let mut journal = Journal::open(&folder, Shard::WHOLE).unwrap();
    for content in (0..700).map(|number| noise(number, 9)) {
        let offset = journal.store(&Blob::of(&content).unwrap().unwrap()).unwrap();
        assert_eq!(unpacked(&folder, offset, None).unwrap(), content);
    }
}

#[test]
fn a_damaged_blob_never_gives_other_content() {
    let (_home, folder) = planned(1);
    let base = extent(&noise(0, 99));
    let output = [noise(0, 50), noise(1, 9)].concat();
    let mut journal = Journal::open(&folder, Shard::WHOLE).unwrap();
    let offset = journal.store(&blob(&output, Some(&base)).unwrap()).unwrap();
    refused(unpacked(&folder, offset, Some(&extent(&noise(0, 49)))), "does not fit the baseline");
    refused(unpacked(&folder, offset, Some(&extent(&noise(2, 99)))), "does not match its hash");

    let path = folder.path().join(Shard::WHOLE.file("blobs.pack"));
    let whole = fs::read(&path).unwrap();
    for at in 0..whole.len() {
        fs::write(&path, &whole[..at]).unwrap();
        refused(unpacked(&folder, offset, Some(&base)), "blobs.pack");
        for bit in 0..8 {
            fs::write(&path, [&whole[..at], &[whole[at] ^ 1 << bit], &whole[at + 1..]].concat()).unwrap();
            assert!(!unpacked(&folder, offset, Some(&base)).is_ok_and(|bytes| bytes != output));
        }
    }
}
