//! `scathe regions`.

use std::collections::HashMap;
use std::sync::LazyLock;

use serde_json::json;

use crate::harness::{Sandbox, repository, shared};

/// One of the files that the region maps are tested on. They are made once, and kept in memory.
fn sample(name: &str) -> &'static [u8] {
    static SAMPLES: LazyLock<HashMap<&str, Vec<u8>>> = LazyLock::new(|| {
        let sandbox = Sandbox::new();
        let scripts = repository().join("crates/maps/tests/maps");
        sandbox.sh(&format!("HERE={scripts:?}; . \"$HERE/samples.sh\""));
        ["fields.gzip", "members.gzip", "still.png"].map(|name| (name, sandbox.read(name))).into()
    });
    &SAMPLES[name]
}

fn with_file(bytes: &[u8]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("file.txt", bytes);
    sandbox
}

#[test]
fn the_table_names_the_format_from_the_content() {
    let ran = with_file(sample("fields.gzip")).scathe("regions file.txt").exits(0);
    assert_eq!(ran.stderr, "");
    ran.prints("gzip: 53 bytes, 13 regions, 1 unit start end bytes role name 0 2 2 magic magic")
        .prints("45 49 4 checksum crc32 49 53 4 length uncompressed-size");
}

#[test]
fn the_summary_has_one_row_for_each_name() {
    let ran = with_file(sample("members.gzip")).scathe("regions --summary file.txt").exits(0);
    assert_eq!(ran.stdout.matches("crc32").count(), 1);
    ran.prints("2 8 0.8% checksum crc32");
}

#[test]
fn an_unknown_file_is_head_body_and_tail_with_a_note() {
    let sandbox = with_file(&[b'a'; 1000]);
    sandbox
        .scathe("regions file.txt")
        .exits(0)
        .prints("unknown: 1000 bytes")
        .says("note: the format is not one");
    assert_eq!(
        sandbox.scathe("regions --json file.txt").exits(0).json()["regions"],
        json!([
            {"start": 0, "end": 64, "name": "head", "role": "header"},
            {"start": 64, "end": 936, "name": "body", "role": "payload"},
            {"start": 936, "end": 1000, "name": "tail", "role": "trailer"},
        ])
    );
}

#[test]
fn an_empty_file_has_no_regions() {
    assert_eq!(
        with_file(b"").scathe("regions --json file.txt").exits(0).json(),
        json!({"format": "unknown", "size": 0, "note": "the file is empty", "can_reseal": false, "regions": [], "units": []})
    );
}

#[test]
fn a_file_that_turns_odd_keeps_what_was_mapped() {
    let png = sample("still.png");
    let regions = scathe_maps::map(&png.to_vec()).unwrap().regions;
    let data = regions.iter().find(|region| region.name == "image-data").unwrap().start;
    let map = with_file(&png[..data as usize + 100]).scathe("regions --json file.txt").exits(0).json();
    let note = format!("the file is mapped as png only up to byte {data}, because the file ends too early");
    assert_eq!((&map["note"], &map["units"][0]), (&json!(note), &json!({"start": 8, "end": 33})));
    let names: Vec<_> = map["regions"].as_array().unwrap().iter().map(|region| &region["name"]).collect();
    assert_eq!(names[names.len() - 3..], ["zlib-header", "body", "tail"]);
}

#[test]
fn bytes_after_the_end_are_named() {
    let sandbox = with_file(&[sample("fields.gzip"), b"junk"].concat());
    sandbox
        .scathe("regions file.txt")
        .exits(0)
        .prints("53 57 4 padding trailing-data")
        .says("ends at byte 53");
}

#[test]
fn what_is_not_a_file_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.sh("mkfifo pipe");
    sandbox.scathe("regions missing").exits(5).says("cannot read missing: No such file");
    sandbox.scathe("regions .").exits(2).says("not a regular file");
    sandbox.scathe("regions pipe").exits(2).says("save the data to a file first");
}

#[test]
#[ignore = "reads ../shared"]
fn the_known_faults_lie_in_regions_that_explain_them() {
    let faults = [
        ("three.tar", 1024, "name"),
        ("pic.png", 3156, "image-crc32"),
        ("pic.bmp", 1500, "pixels"),
        ("pic.jpg", 163, "dimensions"),
        ("pic.jpg", 165, "dimensions"),
        ("bank.db", 1023, "cell-content"),
        ("two.bgz", 346, "magic"),
    ];
    for (file, at, name) in faults {
        let ran = Sandbox::new().scathe(&format!("regions --json {:?}", shared("known-faults").join(file)));
        let map = ran.exits(0).json();
        let region =
            map["regions"].as_array().unwrap().iter().find(|region| region["end"].as_u64() > Some(at));
        assert_eq!(region.unwrap()["name"], name, "{file}");
    }
}

#[test]
fn an_exhaustive_audit_of_the_command_itself_finds_no_crash_hang_or_refusal() {
    let sandbox = with_file(sample("fields.gzip"));
    for every in ["byte", "cut"] {
        let scathe = env!("CARGO_BIN_EXE_scathe");
        let audit = format!(
            "audit file.txt --every {every} --fail-on crash,hang,refusal --json -- {scathe} regions {{}}"
        );
        assert_eq!(sandbox.scathe(&audit).exits(0).json()["cases"], 53);
    }
}

#[test]
fn the_unchecked_metadata_of_an_hdf5_file_with_fletcher32_is_found_on_every_seed() {
    let sandbox = Sandbox::new();
    sandbox.sh(r#"python3 -c "
import h5py, numpy
with h5py.File('summed.h5', 'w') as file:
    values = numpy.random.default_rng(1).random(200_000)
    file.create_dataset('values', data=values, chunks=20_000, fletcher32=True)""#);
    for seed in 0..2 {
        let options = format!("--kinds bit --cases 300 --fail-on silent_error --seed {seed} --out {seed}");
        sandbox.scathe(&format!("audit summed.h5 {options} --python h5py:File")).exits(10);
    }
}
