//! Blame agrees with strict readers: they accept what is the format's fault, and refuse what is a reader's.

use std::collections::BTreeSet;
use std::ops::Range;

use scathe_damage::{DAMAGES, Edit, Edited, Insert, Rng, Spec};
use scathe_maps::{Blame, Cause, Survey};

use super::samples::{Sample, sample};
use crate::sandbox::{Sandbox, repository};

/// The samples that `strict.py` has a reader for.
const JUDGED: &[&str] = &[
    "members.gzip",
    "frames.zstd",
    "raw.zstd",
    "streams.xz",
    "streams.bzip2",
    "pax.tar",
    "plain.zip",
    "still.png",
    "color.bmp",
    "moving.gif",
    "tone.wav",
    "plain.parquet",
    "indexed.parquet",
    "two.npy",
    "model.safetensors",
    "model.gguf",
    "batches.arrow-stream",
    "null.avro",
    "xz.avro",
    "classic.netcdf",
    "old.hdf5",
    "new.hdf5",
    "v30.cram",
    "tone.flac",
    "pages.tiff",
];

fn survey(file: &Sample) -> Survey {
    scathe_maps::survey(&file.bytes).unwrap()
}

fn flip(offset: u64) -> Vec<Edit> {
    vec![Edit { offset, remove: 1, insert: Insert::Xor(1) }]
}

fn remove(range: Range<u64>) -> Vec<Edit> {
    vec![Edit { offset: range.start, remove: range.end - range.start, insert: Insert::Nothing }]
}

fn cut(file: &Sample, keep: u64) -> Vec<Edit> {
    remove(keep..file.bytes.len() as u64)
}

fn copy(to: &Range<u64>, from: &Range<u64>) -> Edit {
    let insert = Insert::Copy { from: from.start, len: from.end - from.start };
    Edit { offset: to.start, remove: to.end - to.start, insert }
}

fn swap(one: &Range<u64>, other: &Range<u64>) -> Vec<Edit> {
    vec![copy(one, other), copy(other, one)]
}

/// Every kind of damage at random, and what a plan aims at regions and units.
fn cases(file: &Sample) -> Vec<Vec<Edit>> {
    let mut rng = Rng::new(15);
    let mut cases = Vec::new();
    for damage in DAMAGES.iter().cycle().take(6 * DAMAGES.len()) {
        let steps = Edited::new(&file.bytes, None).damage(&[Spec::new(damage)], &mut rng);
        cases.extend(steps.into_iter().flatten().map(|step| step.edits));
    }
    for total in file.map.totals() {
        let region = file.ranges(total.name).pop().unwrap();
        let len = (region.end - region.start).min(4);
        let fill = Edit { offset: region.start, remove: len, insert: Insert::Fill { byte: 0xff, len } };
        cases.extend([flip(rng.within(region.start..=region.end - 1)), cut(file, region.start), vec![fill]]);
    }
    for (index, unit) in file.map.units.iter().enumerate().take(4) {
        cases.extend([
            cut(file, unit.start),
            remove(unit.clone()),
            vec![copy(&(unit.start..unit.start), unit)],
        ]);
        cases.extend(file.map.units.get(index + 1).map(|next| swap(unit, next)));
    }
    cases
}

#[test]
fn strict_readers_accept_the_format_s_faults_and_notice_the_readers_faults() {
    let sandbox = Sandbox::new();
    let mut blamed: Vec<(String, Vec<Edit>, Cause)> = Vec::new();
    for name in JUDGED {
        let file = sample(name);
        let survey = survey(file);
        sandbox.write(format!("{name}/clean"), &file.bytes);
        for edits in cases(file) {
            let Some(cause) = survey.cause(&edits) else { continue };
            let mut damaged = Edited::new(&file.bytes, None);
            damaged.push(&edits).unwrap();
            let mut bytes = Vec::new();
            damaged.write_to(&mut bytes).unwrap();
            let path = format!("{name}/{}", blamed.len());
            sandbox.write(&path, bytes);
            blamed.push((path, edits, cause));
        }
    }
    let script = repository().join("crates/maps/tests/maps/strict.py");
    let printed = sandbox.sh(&format!("python3 '{}'", script.display())).stdout;
    let outcomes: serde_json::Value = serde_json::from_str(&printed).unwrap();

    let mut wrong = Vec::new();
    let mut confirmed = BTreeSet::new();
    for (path, edits, cause) in &blamed {
        let outcome = outcomes[path].as_str().unwrap();
        match (cause.blame, outcome) {
            (_, "same") => {}
            (Blame::Format, "different") | (Blame::Reader, "refused") => {
                confirmed.insert((path.split('/').next().unwrap(), cause.blame));
            }
            (Blame::Reader, "different") if is_beyond_the_reader(path, edits, cause) => {}
            _ => wrong.push(format!("{path} is {outcome}, but blamed as {}: {edits:?}", cause.name)),
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    assert!(JUDGED.iter().all(|name| confirmed.contains(&(name, Blame::Reader))));
    assert!(confirmed.iter().filter(|(_, blame)| *blame == Blame::Format).count() >= 18, "{confirmed:?}");
}

/// What the file shows, and no reader at hand looks at.
fn is_beyond_the_reader(path: &str, edits: &[Edit], cause: &Cause) -> bool {
    let name = path.split('/').next().unwrap();
    let region = sample(name).map.overlapping(&(edits[0].offset..edits[0].offset + 1))[0].name;
    match sample(name).map.format {
        // scipy does not compare the header with the file's size.
        "netcdf" => edits[0].remove == 0,
        // fastavro does not ask that the records fill their block.
        "avro" => region == "record-count",
        // htslib does not follow the count of records, and skips the CRC-32 of a slice's header.
        "cram" => cause.name.starts_with("container") || region == "slice-header",
        // sox follows neither the frames' numbers nor the MD5.
        "flac" => cause.name.starts_with("frame"),
        _ => false,
    }
}

#[test]
fn each_cause_has_its_name() {
    use Blame::{Format, Reader};

    let in_last = |name: &str, region: &str| flip(sample(name).ranges(region).pop().unwrap().end - 1);
    let cut_at =
        |name: &str, region: &str| cut(sample(name), sample(name).ranges(region).pop().unwrap().start);
    let unit = |name: &str, index: usize| sample(name).map.units[index].clone();
    let table = [
        ("members.gzip", cut_at("members.gzip", "crc32"), Some((Reader, "cut inside a member"))),
        ("members.gzip", cut_at("members.gzip", "magic"), Some((Format, "cut between members"))),
        ("members.gzip", cut(sample("members.gzip"), 0), Some((Reader, "empty file accepted"))),
        ("blocks.bgzf", cut_at("blocks.bgzf", "eof-block"), Some((Reader, "end mark missing"))),
        ("blocks.bgzf", remove(unit("blocks.bgzf", 1)), Some((Format, "member dropped"))),
        ("streams.bzip2", in_last("streams.bzip2", "magic"), Some((Reader, "broken magic ignored"))),
        (
            "frames.zstd",
            swap(&unit("frames.zstd", 0), &unit("frames.zstd", 2)),
            Some((Format, "frames swapped")),
        ),
        ("frames.zstd", in_last("frames.zstd", "compressed-block"), None),
        ("blocks.lz4", remove(unit("blocks.lz4", 1)), Some((Reader, "block dropped"))),
        ("ustar.tar", in_last("ustar.tar", "file-data"), Some((Format, "unprotected file data"))),
        ("ustar.tar", cut_at("ustar.tar", "name"), Some((Reader, "end mark missing"))),
        ("tone.wav", cut_at("tone.wav", "samples"), Some((Reader, "shorter than its header says"))),
        ("plain.parquet", in_last("plain.parquet", "data-page"), Some((Format, "no page checksum"))),
        ("indexed.parquet", in_last("indexed.parquet", "data-page"), Some((Reader, "checksum ignored"))),
        ("gzip.parquet", in_last("gzip.parquet", "dictionary-page"), Some((Reader, "checksum ignored"))),
        ("old.hdf5", in_last("old.hdf5", "datatype"), None),
        ("new.hdf5", in_last("new.hdf5", "datatype"), Some((Reader, "checksum ignored"))),
        ("log.sqlite-wal", flip(100), Some((Reader, "checksum ignored"))),
        ("log.sqlite-wal", in_last("log.sqlite-wal", "page-data"), None),
        ("log.sqlite-wal", cut_at("log.sqlite-wal", "page-number"), Some((Format, "cut between commits"))),
    ];
    for (name, edits, expected) in table {
        let cause = survey(sample(name)).cause(&edits).map(|cause| (cause.blame, cause.name));
        assert_eq!(cause, expected, "{name}: {edits:?}");
    }
}

#[test]
fn compressed_data_without_a_checksum_has_a_remedy_but_no_sure_blame() {
    let file = sample("frames.zstd");
    let [checked, unchecked] = &file.ranges("compressed-block")[..] else { panic!() };
    let cause = survey(file).cause_if_decodable(&flip(unchecked.start)).unwrap();
    assert!(cause.remedy.starts_with("write it with frame checksums"));
    assert_eq!(survey(file).cause_if_decodable(&flip(checked.start)), None);
}

#[test]
fn nobody_is_blamed_for_a_file_that_is_unknown_or_odd_already() {
    let tar = &sample("ustar.tar").bytes;
    for bytes in [b"some text\n".repeat(100), tar[..2700].to_vec()] {
        let file = Sample::new(bytes);
        assert!(cases(&file).iter().all(|edits| survey(&file).cause(edits).is_none()));
    }
}
