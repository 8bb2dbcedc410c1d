use std::io::Write;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use scathe_evidence::audit::{Edit, Insert, LineEnd, Step};
use scathe_evidence::{Extent, Hex, Sha256};

use super::Damaged;
use crate::audit::content::Content;

fn content(bytes: &[u8]) -> Content {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(bytes).unwrap();
    Content::of(Extent::of(file).unwrap(), "content".into()).unwrap()
}

fn edit(offset: u64, remove: u64, insert: impl Into<Option<Insert>>) -> Edit {
    Edit { offset, remove, insert: insert.into() }
}

fn step(edits: impl Into<Vec<Edit>>) -> Step {
    Step { damage: String::new(), edits: edits.into() }
}

fn noise(mut state: u64, len: usize) -> Vec<u8> {
    let words = std::iter::repeat_with(|| {
        state = state.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let rounds = [(30, 0xBF58_476D_1CE4_E5B9), (27, 0x94D0_49BB_1331_11EB), (31, 1)];
        rounds.into_iter().fold(state, |word, (shift, factor)| (word ^ word >> shift).wrapping_mul(factor))
    });
    words.flat_map(u64::to_le_bytes).take(len).collect()
}

/// The edits as the stored format words them, on a buffer.
fn spliced(before: &[u8], donor: &[u8], edits: &[Edit]) -> Vec<u8> {
    let mut after = before.to_vec();
    for edit in edits.iter().rev() {
        let range = edit.offset as usize..(edit.offset + edit.remove) as usize;
        let removed = &before[range.clone()];
        let inserted = match edit.insert.clone() {
            None => Vec::new(),
            Some(Insert::Bytes(Hex(bytes))) => bytes,
            Some(Insert::Xor(mask)) => removed.iter().map(|byte| byte ^ mask).collect(),
            Some(Insert::Fill { byte, len }) => vec![byte; len as usize],
            Some(Insert::Noise { seed, len }) => noise(seed, len as usize),
            Some(Insert::Copy { from, len }) => before[from as usize..][..len as usize].to_vec(),
            Some(Insert::Donor { from, len }) => donor[from as usize..][..len as usize].to_vec(),
            Some(Insert::LineEnds(LineEnd::Crlf)) => {
                removed.split(|&byte| byte == b'\n').collect::<Vec<_>>().join(&b"\r\n"[..])
            }
            Some(Insert::LineEnds(LineEnd::Lf)) => (0..removed.len())
                .filter(|&at| !removed[at..].starts_with(b"\r\n"))
                .map(|at| removed[at])
                .collect(),
        };
        after.splice(range, inserted);
    }
    after
}

/// Makes edits that fit from arbitrary numbers.
fn fitted(draws: &[[u64; 5]], len: u64, donor_len: u64) -> Vec<Edit> {
    let mut passed = 0;
    let edits = draws.iter().map(|&[gap, remove, kind, a, b]| {
        let offset = passed + gap % ((len - passed) / 2 + 1);
        passed = offset + remove % (len - offset + 1);
        let within = |len: u64| (a % (len + 1), b % (len - a % (len + 1) + 1));
        let insert = match kind % 9 {
            0 => None,
            1 => Some(Insert::Bytes(Hex(noise(a, b as usize % 9)))),
            2 => Some(Insert::Xor(a as u8 % 8)),
            3 => Some(Insert::Fill { byte: b'\n' + a as u8 % 4, len: b % (len + 9) }),
            4 => Some(Insert::Noise { seed: a, len: b % (len + 9) }),
            5 => Some(Insert::Copy { from: within(len).0, len: within(len).1 }),
            6 => Some(Insert::Donor { from: within(donor_len).0, len: within(donor_len).1 }),
            7 => Some(Insert::LineEnds(LineEnd::Crlf)),
            _ => Some(Insert::LineEnds(LineEnd::Lf)),
        };
        edit(offset, passed - offset, insert)
    });
    edits.collect()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 300, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn a_chain_of_edits_streams_as_it_splices(
        len in prop_oneof![4 => 0..40usize, 2 => 0..4000usize, 1 => 200_000..300_000usize],
        seed: u64,
        chain in vec(vec(any::<[u64; 5]>(), 0..4), 1..5),
        reads in vec(any::<u64>(), 6),
    ) {
        let original: Vec<_> = noise(seed, len).iter().map(|byte| b"\r\nab"[usize::from(byte % 4)]).collect();
        let mut expected = original.clone();
        let donor_bytes = noise(1, 100);
        let mut steps = Vec::new();
        for draws in &chain {
            let edits = fitted(draws, expected.len() as u64, 100);
            expected = spliced(&expected, &donor_bytes, &edits);
            steps.push(step(edits));
        }
        let target = content(&original);
        let donor = content(&donor_bytes);
        let damaged = Damaged::new(&target, Some(&donor), &steps).unwrap();
        prop_assert_eq!(damaged.len(), expected.len() as u64);
        prop_assert_eq!(damaged.sha256().unwrap(), Sha256::of(&expected));
        prop_assert_eq!(damaged.is_the_target().unwrap(), expected == original);
        for at in reads.iter().map(|at| *at as usize % (expected.len() + 2)) {
            let part: Vec<_> = expected.iter().copied().skip(at).take(8).collect();
            prop_assert_eq!(damaged.read(at as u64, 8).unwrap(), part);
        }
        let mut others = vec![expected.clone(), [&expected[..], b"x"].concat()];
        others.extend(expected.split_last().into_iter().flat_map(|(last, rest)| [rest.to_vec(), [rest, &[!last]].concat()]));
        for other in others {
            prop_assert_eq!(damaged.equals_bytes(&other).unwrap(), other == expected);
            prop_assert_eq!(damaged.equals(&content(&other)).unwrap(), other == expected);
        }
    }
}

#[test]
fn noise_is_split_mix_64() {
    let target = content(b"");
    let steps = [step([edit(0, 0, Insert::Noise { seed: 0, len: 8 })])];
    let bytes = Damaged::new(&target, None, &steps).unwrap().read(0, 8).unwrap();
    assert_eq!(bytes, 0xE220_A839_7B1D_CDAF_u64.to_le_bytes());
}

#[test]
fn a_target_too_large_for_memory_is_read_from_its_file() {
    let mut bytes = b"0123456789a".repeat(800_000);
    let target = content(&bytes);
    let steps = [step([edit(5_000_001, 1, Insert::Xor(1))])];
    bytes[5_000_001] ^= 1;
    assert_eq!(Damaged::new(&target, None, &steps).unwrap().sha256().unwrap(), Sha256::of(&bytes));
}

#[test]
fn hostile_edits_are_refused() {
    let target = content(b"0123456789");
    let donor = content(b"abc");
    let most = u64::MAX;
    let fault = |steps: &[Step]| {
        let hashed = Damaged::new(&target, Some(&donor), steps).and_then(|damaged| damaged.sha256());
        hashed.map_or_else(|fault| fault.to_string(), |_| "none".into())
    };
    for (edits, why) in [
        (
            vec![
                edit(0, 10, Insert::Copy { from: 1, len: 9 }),
                edit(10, 0, Insert::Donor { from: 1, len: 2 }),
            ],
            "none",
        ),
        (vec![edit(10, 1, None)], "past the end"),
        (vec![edit(most, 2, None)], "past the end"),
        (vec![edit(2, 3, None), edit(4, 1, None)], "overlap"),
        (vec![edit(0, 0, Insert::Copy { from: 1, len: 10 })], "copies from past"),
        (vec![edit(0, 0, Insert::Copy { from: most, len: 2 })], "copies from past"),
        (vec![edit(0, 0, Insert::Donor { from: 1, len: 3 })], "donor does not have"),
        (vec![edit(1, 0, Insert::Fill { byte: 0, len: most })], "a file of more than"),
        (vec![edit(1, 0, Insert::Noise { seed: 0, len: 1 << 50 })], "a file of more than"),
    ] {
        let fault = fault(&[step(edits.clone())]);
        assert!(fault.contains(why), "{edits:?}: {fault}");
    }
    assert_eq!(fault(&vec![step([]); 256]), "none");
    assert!(fault(&vec![step([]); 257]).contains("chains more than"));
}

#[test]
fn layers_that_multiply_each_others_work_are_stopped() {
    let target = content(&[b'a'; 60_000]);
    let convert = step([edit(0, 60_000, Insert::LineEnds(LineEnd::Lf))]);
    // Each byte that is picked from a converted layer costs a pass over all of it.
    let scatter =
        step((0..100).map(|at| edit(at, 1, Insert::Copy { from: 500 * at, len: 1 })).collect::<Vec<_>>());
    let layered = |times: usize| {
        let steps = vec![[convert.clone(), scatter.clone()]; times].concat();
        Damaged::new(&target, None, &steps).and_then(|damaged| damaged.sha256())
    };
    assert_eq!(layered(1).unwrap(), Sha256::of(&[b'a'; 60_000]));
    assert!(layered(20).unwrap_err().to_string().contains("far more work"));
}
