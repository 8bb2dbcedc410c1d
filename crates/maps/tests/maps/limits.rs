//! Mapping reads little, and stays small on files that are built to be large.

use super::meters::{Metered, peak_memory};
use super::samples::{Sample, sample};
use crate::sandbox::Sandbox;

#[test]
fn payloads_that_state_their_size_are_not_read() {
    let sandbox = Sandbox::new();
    sandbox.sh(
        "python3 -c 'import random, sys; sys.stdout.buffer.write(random.Random(1).randbytes(3 << 20))' > noise
         tar -cf tar noise; zip -q0 - noise > zip; bgzip -c noise > bgzf; zstd -qc noise > zstd
         lz4 -qc noise > lz4; xz -0c noise > xz; sox -t raw -r 8000 -e signed -b 16 noise -t wav wav",
    );
    for format in ["tar", "zip", "bgzf", "zstd", "lz4", "xz", "wav"] {
        let bytes = sandbox.read(format);
        let map = scathe_maps::map(&Metered::new(&bytes, bytes.len() as u64 / 25)).expect(format);
        assert_eq!((map.format, map.note), (format, None));
    }
}

#[test]
fn a_file_of_countless_frames_is_coarsened_but_keeps_its_rare_regions() {
    let frame = zstd::encode_all(&b"x"[..], 1).unwrap();
    let bytes = [frame.repeat(150_000), b"P*M\x18\x01\0\0\0!".to_vec()].concat();
    let (file, memory) = peak_memory(|| Sample::new(bytes));
    assert!(memory < 100_000_000, "{memory}");
    assert!(file.map.regions.len() < 510_000);
    assert!(file.map.note.as_ref().unwrap().contains("joined as `merged`"));
    assert_eq!(file.ranges("merged").len(), 1);
    assert_eq!(file.contents("skippable-data"), [b"!"]);
}

#[test]
fn a_decompression_bomb_is_not_followed_to_its_end() {
    let sandbox = Sandbox::new();
    sandbox.sh("head -c 16777216 /dev/zero | gzip > member");
    let member = sandbox.read("member");
    assert_eq!(Sample::new(member.repeat(2)).map.note, None);

    let bomb = member.repeat(40);
    let map = scathe_maps::map(&Metered::new(&bomb, bomb.len() as u64 * 3 / 4)).unwrap();
    assert!(map.note.unwrap().contains("inflates too far"));
    assert_eq!(map.regions.last().unwrap().name, "uncompressed-size");
}

#[test]
fn deep_nesting_is_refused_with_a_note() {
    let sizes = || (1..=50_000_u32).rev();
    let movie = sizes().flat_map(|size| [(8 * size).to_be_bytes(), *b"moov"]).flatten();
    let lists = sizes().flat_map(|size| [*b"LIST", (12 * size - 8).to_le_bytes(), *b"INFO"]).flatten();
    let footer = [0x1c; 50_000].into_iter().chain(50_000_u32.to_le_bytes()).chain(*b"PAR1");
    let files: [Vec<u8>; 3] = [
        b"\0\0\0\x0cftypisom".iter().copied().chain(movie).collect(),
        b"RIFF\xff\xff\xff\0WAVE".iter().copied().chain(lists).collect(),
        b"PAR1".iter().copied().chain(footer).collect(),
    ];
    for file in files {
        assert!(Sample::new(file).map.note.unwrap().contains("nested too deeply"));
    }
}

#[test]
fn a_cycle_in_the_sqlite_freelist_ends() {
    let bank = sample("bank.sqlite");
    let mut bytes = bank.bytes.clone();
    let trunk = bank.ranges("freelist")[1].start as usize;
    bytes.copy_within(32..36, trunk);
    assert_eq!(Sample::new(bytes).map, bank.map);
}

#[test]
fn the_coarse_part_of_a_map_is_not_resealed() {
    let png = sample("still.png");
    let [header, text] = [0, 1].map(|index| png.map.units[index].clone());
    let file = Sample::new(
        [
            png.slice(&(0..header.end)),
            &png.slice(&text).repeat(130_000),
            png.slice(&(text.end..png.bytes.len() as u64)),
        ]
        .concat(),
    );
    let reseal = |at: u64| scathe_maps::reseal(&file.map, &file.bytes, at..at + 1).unwrap();
    assert_eq!(reseal(file.ranges("metadata")[0].start), Some(Vec::new()));
    assert_eq!(reseal(file.ranges("image-data")[0].start), None);
}
