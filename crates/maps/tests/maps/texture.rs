//! A file of no known format is divided by its bytes alone.

use scathe_damage::{Noise, Source};

use super::meters::peak_memory;
use super::samples::{Sample, assert_well_formed};

fn noise(len: usize) -> Vec<u8> {
    let mut bytes = vec![0; len];
    Noise { seed: 1, len: len as u64 }.read_at(0, &mut bytes).unwrap();
    bytes
}

fn names(file: &Sample) -> Vec<&str> {
    file.map.regions.iter().map(|region| region.name).collect()
}

#[test]
fn a_file_of_one_kind_is_head_body_and_tail() {
    for bytes in [noise(5000), vec![0; 5000], "строка, 17\r\n".repeat(300).into_bytes()] {
        assert_eq!(names(&Sample::new(bytes)), ["head", "body", "tail"]);
    }
}

#[test]
fn small_structures_are_set_apart_from_the_bulk() {
    let text = b"a line of text\n".repeat(32);
    let file =
        Sample::new([noise(8192), vec![0; 4096], noise(24), vec![0; 4072], text, noise(8192)].concat());
    assert_eq!(
        names(&file),
        ["head", "body", "edge", "zeros", "edge", "zeros", "edge", "text", "edge", "body", "tail"]
    );
    assert_eq!(file.ranges("edge")[1], 12288..12320);
    assert!(file.contents("zeros").concat().iter().all(|&byte| byte == 0));
}

#[test]
fn in_a_text_file_it_is_the_dense_part_that_stands_apart() {
    let file = Sample::new([b"text ".repeat(1000), noise(500), b"text ".repeat(1000)].concat());
    assert_eq!(names(&file), ["head", "body", "edge", "dense", "edge", "body", "tail"]);
}

#[test]
fn a_terabyte_is_sampled() {
    use std::sync::atomic::{AtomicU64, Ordering};

    /// Zeros and ones by turns, in stretches of 128 MiB.
    struct Striped(AtomicU64);

    impl Source for Striped {
        fn len(&self) -> u64 {
            1 << 40
        }

        fn read_at(&self, offset: u64, buffer: &mut [u8]) -> std::io::Result<()> {
            self.0.fetch_add(buffer.len() as u64, Ordering::Relaxed);
            buffer.fill((offset >> 27 & 1) as u8);
            Ok(())
        }
    }

    let file = Striped(AtomicU64::new(0));
    let (map, memory) = peak_memory(|| scathe_maps::map(&file).unwrap());
    assert_well_formed(&map, 1 << 40);
    assert_eq!(map.regions.iter().filter(|region| region.name == "zeros").count(), 4096);
    assert!(file.0.into_inner() < 17 << 20 && memory < 8 << 20, "{memory}");
}
