//! Files that each format's own tools made, and their maps.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::ops::Range;
use std::sync::LazyLock;

use scathe_maps::Map;

use crate::sandbox::{Ran, Sandbox, repository};

/// Every sample by name. The name's extension is the format.
pub static SAMPLES: LazyLock<BTreeMap<String, Sample>> = LazyLock::new(|| {
    let sandbox = Sandbox::new();
    let here = repository().join("crates/maps/tests/maps");
    let output = sandbox.command("sh").arg("-e").arg(here.join("samples.sh")).env("HERE", &here).output();
    Ran::from(output.unwrap()).exits(0);
    let names = fs::read_dir(sandbox.path(".")).unwrap().map(|entry| entry.unwrap().file_name());
    let names = names.map(|name| name.into_string().unwrap()).filter(|name| name.contains('.'));
    names.map(|name| (name.clone(), Sample::new(sandbox.read(name)))).collect()
});

pub struct Sample {
    pub bytes: Vec<u8>,
    pub map: Map,
}

pub fn sample(name: &str) -> &'static Sample {
    &SAMPLES[name]
}

/// The samples of one format.
pub fn of_format(format: &str) -> Vec<(&'static str, &'static Sample)> {
    let named = SAMPLES.iter().map(|(name, sample)| (name.as_str(), sample));
    let found: Vec<_> = named.filter(|(name, _)| name.ends_with(&format!(".{format}"))).collect();
    assert!(!found.is_empty(), "no sample of {format}");
    found
}

impl Sample {
    pub fn new(bytes: Vec<u8>) -> Self {
        let map = scathe_maps::map(&bytes).unwrap();
        assert_well_formed(&map, bytes.len() as u64);
        Self { bytes, map }
    }

    pub fn ranges(&self, name: &str) -> Vec<Range<u64>> {
        let named = self.map.regions.iter().filter(|region| region.name == name);
        named.map(|region| region.start..region.end).collect()
    }

    pub fn contents(&self, name: &str) -> Vec<&[u8]> {
        self.ranges(name).iter().map(|range| self.slice(range)).collect()
    }

    pub fn size_of(&self, name: &str) -> u64 {
        self.ranges(name).iter().map(|range| range.end - range.start).sum()
    }

    pub fn slice(&self, range: &Range<u64>) -> &[u8] {
        &self.bytes[range.start as usize..range.end as usize]
    }

    /// What a script prints about the sample, which it finds as `file`.
    #[track_caller]
    pub fn ask(&self, script: &str) -> String {
        let sandbox = Sandbox::new();
        sandbox.write("file", &self.bytes);
        sandbox.sh(script).stdout
    }
}

/// What every map promises, whatever the bytes.
#[track_caller]
pub fn assert_well_formed(map: &Map, size: u64) {
    let mut at = 0;
    let mut roles = HashMap::new();
    for region in &map.regions {
        assert!(region.start == at && region.end > at, "{region:?} does not start a region at {at}");
        assert_eq!(*roles.entry(region.name).or_insert(region.role), region.role, "{region:?}");
        at = region.end;
    }
    assert_eq!(at, size, "the regions do not end with the file");
    at = 0;
    for unit in &map.units {
        assert!(at <= unit.start && unit.start < unit.end && unit.end <= size, "unit {unit:?} after {at}");
        at = unit.end;
    }
}

#[test]
#[should_panic(expected = "does not start a region")]
fn a_gap_between_regions_is_caught() {
    let Sample { bytes, map } = sample("still.png");
    let mut map = map.clone();
    map.regions.remove(3);
    assert_well_formed(&map, bytes.len() as u64);
}

#[test]
fn every_sample_is_recognised_and_understood_to_its_last_byte() {
    assert!(SAMPLES.len() > 40);
    for (name, sample) in &*SAMPLES {
        assert_eq!(name.split_once('.').unwrap().1, sample.map.format, "{name}");
        assert_eq!(sample.map.note, None, "{name}");
        assert!(!sample.map.units.is_empty() || name == "empty.parquet", "{name}");
        for unexplained in ["unlisted-data", "unreferenced", "unreferenced-page"] {
            assert!(
                sample.ranges(unexplained).is_empty() || name == "prefixed.zip",
                "{unexplained} in {name}"
            );
        }
    }
}

#[test]
fn a_pdf_after_a_byte_order_mark_and_a_blank_line_is_still_a_pdf() {
    let clean = sample("pages.pdf");
    let served = Sample::new(["\u{feff}\r\n".as_bytes(), &clean.bytes].concat());
    assert_eq!((served.map.format, &served.map.note), ("pdf", &None));
    assert_eq!(served.contents("image-stream"), clean.contents("image-stream"));
}

#[test]
fn the_manual_names_every_format_and_region() {
    let manual = fs::read_to_string(repository().join("crates/maps/README.md")).unwrap();
    for Sample { map, .. } in SAMPLES.values() {
        for name in map.regions.iter().map(|region| region.name).chain([map.format]) {
            assert!(manual.contains(&format!("`{name}`")), "{name} of {}", map.format);
        }
    }
}
