//! The verifier's own mutations, against those of a separate implementation.

use scathe_evidence::Sha256;
use scathe_verify::protocol_mutation;

use crate::harness::shared;

fn stream(tag: &str, len: usize) -> Vec<u8> {
    (0..).flat_map(|counter: u64| Sha256::of(format!("{tag}:{counter}").as_bytes()).0).take(len).collect()
}

fn target_and_donor(set: &str) -> (Vec<u8>, Vec<u8>) {
    match set {
        "plain" => (stream("target", 100_000), stream("donor", 70_000)),
        "odd" => (stream("target", 1001), stream("donor", 37)),
        "tiny" => (vec![1, 2], vec![3]),
        "sparse" => (
            [vec![0; 5120], stream("target", 256), vec![0; 2600]].concat(),
            [vec![0; 2048], stream("donor", 256)].concat(),
        ),
        _ => panic!("no set {set}"),
    }
}

#[test]
#[ignore = "reads ../shared"]
fn all_400_vectors_come_out() {
    let table = std::fs::read_to_string(shared("vectors/archive-corruption.tsv")).unwrap();
    let rows: Vec<Vec<_>> = table.lines().skip(1).map(|line| line.split('\t').collect()).collect();
    assert_eq!(rows.len(), 400);
    for set in rows.chunk_by(|one, next| one[0] == next[0]) {
        let (target, donor) = target_and_donor(set[0][0]);
        for row in set {
            let bytes = protocol_mutation(row[1], row[2].parse().unwrap(), &target, &donor).unwrap().bytes;
            assert_eq!([bytes.len().to_string(), Sha256::of(&bytes).to_string()], row[3..], "{row:?}");
        }
    }
}

#[test]
fn the_scan_finds_the_one_block_that_differs() {
    let (target, donor) = target_and_donor("sparse");
    for index in 0..20 {
        let swapped = protocol_mutation("swap", index, &target, &donor).unwrap().bytes;
        assert_eq!(swapped[5120..5376], [0; 256]);
        assert_eq!(swapped.chunks(256).filter(|block| *block == &target[5120..5376]).count(), 1);
        let substituted = protocol_mutation("substitute", index, &[0; 2560], &donor).unwrap();
        assert_eq!(substituted.bytes[substituted.offset as usize..][..256], donor[2048..]);
    }
}

#[test]
fn there_is_no_mutation_outside_the_protocols_bounds() {
    assert!(protocol_mutation("truncate", 0, b"ab", b"c").is_some());
    for (kind, target, donor) in [
        ("truncate", "a", "c"),
        ("bit", "ab", ""),
        ("swap", "aa", "c"),
        ("substitute", "aa", "a"),
        ("zero", "ab", "c"),
    ] {
        assert_eq!(protocol_mutation(kind, 0, target.as_bytes(), donor.as_bytes()), None, "{kind}");
    }
}
