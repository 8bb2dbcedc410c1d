//! Every size is exact and opens, or is refused with the nearest that does.

use std::io::{self, Write};

use scathe_damage::Rng;
use scathe_generate::formats::{self, Error, FORMATS, Request};

use super::readers::Batch;
use super::sample::{self, KB, MB, request, smallest};

#[test]
fn every_format_is_exact_and_opens_at_its_minimum_20_kb_1_mb_and_odd_sizes() {
    let mut batch = Batch::new();
    let mut rng = Rng::new(4);
    for format in FORMATS {
        let least = smallest(format.name, "");
        let odd = [300, 8 * KB, 300 * KB].map(|span| (least + rng.below(span)) | 1);
        for size in [least, least + 1, 20 * KB, MB].into_iter().chain(odd) {
            batch.add(format.name, &Request { seed: rng.below(u64::MAX), ..request(format.name, size, "") });
        }
    }
    batch.read();
}

#[test]
fn the_sizes_just_above_the_minimum_have_no_gaps() {
    let mut batch = Batch::new();
    for format in FORMATS {
        let least = smallest(format.name, "");
        // These pad with one box of any length, and are slow to encode.
        let span = if matches!(format.name, "avif" | "jxl" | "webm") { 2 } else { 140 };
        for size in least..least + span {
            let bytes = sample::bytes(format.name, &request(format.name, size, ""));
            if matches!(format.name, "png" | "gif" | "webp" | "targz") && size < least + 40 {
                batch.add_bytes(format.name, &bytes);
            }
        }
    }
    batch.read();
}

#[test]
fn padding_opens_on_both_sides_of_a_full_segment() {
    let mut batch = Batch::new();
    let cases = [("png", 262_139), ("gif", 262_139), ("gif", 257), ("jpg", 65_521)];
    for (format, segment) in cases {
        // With one pixel, the padding is the size less a constant.
        let settings = "width=1 height=1";
        let around = smallest(format, settings) + segment;
        (around - 16..around + 80).step_by(if segment > 300 { 3 } else { 1 }).for_each(|size| {
            batch.add(format, &request(format, size, settings));
        });
    }
    for (format, slack) in [("zip", 3), ("zip", 65_515), ("targz", 4), ("targz", 65_535)] {
        let around = smallest(format, "entry_size=10") + slack;
        for size in around - 3..around + 4 {
            batch.add(format, &Request { label: None, ..request(format, size, "entry_size=10") });
        }
    }
    batch.read();
}

#[test]
fn the_smallest_sizes_meet_or_beat_those_of_tfg() {
    let published = "txt 0, md 0, gif 41, bmp 58, ico 70, png 73, wav 98, csv 117, html 118, log 155, svg 194, \
                     json 219, xml 264, jpg 602, docx 1227, xlsx 1735, pdf 3415, pptx 4826, zip 8382, targz 9793";
    let mut batch = Batch::new();
    for entry in published.split(", ") {
        let (format, size) = entry.split_once(' ').unwrap();
        batch.add(format, &request(format, size.parse().unwrap(), ""));
    }
    batch.read();
}

#[test]
fn a_size_out_of_reach_names_the_nearest() {
    for format in FORMATS {
        let sizes = format.sizes(&Request::default()).unwrap();
        let beyond = [(sizes.start().checked_sub(1), *sizes.start()), (Some(sizes.end() + 1), *sizes.end())];
        for (size, nearest) in beyond.into_iter().chain([(Some(u64::MAX), *sizes.end())]) {
            let Some(size) = size else { continue };
            let refusal = format.plan(&request(format.name, size, "")).unwrap_err();
            assert_eq!(refusal, Error::Unreachable { format: format.name, size, nearest });
        }
        assert_eq!(sample::plan(format.name, &request(format.name, *sizes.end(), "")).size(), *sizes.end());
    }
    let odd = sample::refusal("txt", &request("txt", 101, "encoding=utf-16le"));
    assert!(odd.ends_with("the nearest size it can be is 102 bytes"), "{odd}");
}

#[test]
fn the_minimum_for_given_settings_holds_for_any_seed() {
    let cases = [
        ("png", "width=64 height=48"),
        ("jpg", "width=300"),
        ("gif", "height=9 frames=4"),
        ("ico", "embed=png"),
        ("pdf", "pages=11"),
        ("docx", "paragraphs=50"),
        ("xlsx", "rows=20 columns=30"),
        ("pptx", "slides=3"),
        ("csv", "columns=40 quote_style=all"),
        ("zip", "entries=3 entry_format=png"),
        ("wav", "channels=3 bit_depth=24"),
    ];
    let mut batch = Batch::new();
    for (format, settings) in cases {
        let least = smallest(format, settings);
        for seed in 0..3 {
            batch.add(format, &Request { seed, ..request(format, least, settings) });
        }
        assert!(
            sample::refusal(format, &request(format, least - 1, settings))
                .contains(&format!("is {least} bytes"))
        );
    }
    batch.read();
}

/// A disk that is full after some bytes.
struct FillsUp(usize);

impl Write for FillsUp {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0 = self.0.checked_sub(bytes.len()).ok_or(io::ErrorKind::StorageFull)?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[test]
fn a_huge_file_streams_and_a_write_error_comes_back_as_it_was() {
    for format in FORMATS {
        // A zip goes through a large member once before it writes any of it.
        let settings = if format.name == "zip" { "entry_size=1kb" } else { "" };
        let error = sample::plan(format.name, &request(format.name, 2048 * MB, settings))
            .write_to(&mut FillsUp(300_000));
        assert_eq!(error.unwrap_err().kind(), io::ErrorKind::StorageFull, "{}", format.name);
    }
}

#[test]
fn names_are_found_as_people_type_them() {
    for (typed, name) in
        [("PNG", "png"), ("jpeg", "jpg"), ("tar.gz", "targz"), (" .TIF", "tiff"), ("tgz", "targz")]
    {
        assert_eq!(formats::find(typed).unwrap().name, name);
    }
    assert!(formats::find("dcox").unwrap_err().to_string().contains("did you mean `docx`?"));
    assert!(formats::find("heic").unwrap_err().to_string().contains("`scathe formats` lists them"));
    assert_eq!(FORMATS.len(), 32);
}
