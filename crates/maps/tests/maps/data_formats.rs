//! The maps of formats for data agree with what their own libraries say of the same file.

use std::ops::Range;

use serde_json::Value;

use super::samples::{SAMPLES, of_format, sample};
use crate::sandbox::{Sandbox, repository};

fn ranges(listed: &Value) -> Vec<Range<u64>> {
    let pairs: Vec<(u64, u64)> = serde_json::from_value(listed.clone()).unwrap();
    pairs.into_iter().map(|(start, len)| start..start + len).collect()
}

#[test]
fn data_lies_where_each_format_s_own_library_finds_it() {
    let sandbox = Sandbox::new();
    SAMPLES.iter().for_each(|(name, sample)| sandbox.write(name, &sample.bytes));
    let script = repository().join("crates/maps/tests/maps/places.py");
    let listing: Value =
        serde_json::from_str(&sandbox.sh(&format!("python3 '{}'", script.display())).stdout).unwrap();
    let listing = listing.as_object().unwrap();
    assert_eq!(listing.len(), 26);
    for (name, places) in listing {
        for (region, listed) in places.as_object().unwrap() {
            let found =
                if region == "units" { sample(name).map.units.clone() } else { sample(name).ranges(region) };
            assert!(
                !found.is_empty() && found == ranges(listed),
                "{region} of {name}: {found:?}, not {listed}"
            );
        }
    }
}

#[test]
fn all_that_hdf5_leaves_unused_is_blank() {
    for name in ["old.hdf5", "new.hdf5"] {
        let unused = sample(name).contents("unused-space").concat();
        // Free space records its own size in a few bytes.
        assert!(unused.iter().filter(|&&byte| byte != 0).count() < 16, "{name}");
        assert!(sample(name).size_of("fletcher32") == 12 && sample(name).size_of("datatype") > 0, "{name}");
    }
    assert!(of_format("hdf5").iter().all(|(_, file)| file.ranges("untraced-data").is_empty()));
    assert!(sample("deep-latest.hdf5").contents("global-heap")[0].windows(4).any(|word| word == b"text"));
}

#[test]
fn orc_stripes_fill_the_file_up_to_its_statistics() {
    for (name, orc) in of_format("orc") {
        // A compressor holds back its output, so such a small table fills no stripe.
        assert_eq!(orc.map.units.len(), if name == "uncompressed.orc" { 3 } else { 1 }, "{name}");
        assert_eq!(orc.map.units.last().unwrap().end, orc.ranges("stripe-statistics")[0].start, "{name}");
        assert_eq!(orc.size_of("padding"), 0, "{name}");
    }
}

#[test]
fn flac_frames_hold_the_samples_that_sox_counts() {
    let flac = sample("tone.flac");
    let samples: u64 = flac.ask("soxi -s file").trim().parse().unwrap();
    assert_eq!(flac.map.units.len() as u64, samples.div_ceil(1152));
    let numbers: Vec<u8> = flac.contents("frame-header").iter().map(|header| header[2]).collect();
    assert_eq!(numbers, [0, 1, 2]);
}

#[test]
fn cram_containers_are_where_samtools_indexes_them() {
    for (name, cram) in of_format("cram") {
        let listing = cram.ask("samtools index file index && gzip -dc < index | cut -f4");
        let starts: Vec<u64> = listing.lines().map(|line| line.parse().unwrap()).collect();
        let units = &cram.map.units;
        assert_eq!(
            units[1..units.len() - 1].iter().map(|unit| unit.start).collect::<Vec<_>>(),
            starts,
            "{name}"
        );
        assert_eq!(cram.ranges("eof-container"), units[units.len() - 1..], "{name}");
    }
}

#[test]
fn a_log_has_as_many_frames_as_sqlite_checkpoints() {
    let log = sample("log.sqlite-wal");
    let frames = log.ask(
        "sqlite3 db 'pragma page_size = 512; pragma journal_mode = wal' > /dev/null
         cp file db-wal; sqlite3 db 'pragma wal_checkpoint' | cut -d'|' -f2",
    );
    assert_eq!(frames.trim(), log.map.units.len().to_string());
}
