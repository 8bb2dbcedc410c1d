//! Blame agrees with strict readers: they accept what is the format's fault, and refuse what is a reader's.

use std::collections::BTreeSet;
use std::ops::Range;

use scathe_damage::{DAMAGES, Edit, Edited, Insert, Rng, Spec};
use scathe_maps::{Blame, Cause};

use super::samples::{Sample, sample};
use crate::sandbox::{Sandbox, repository};

/// The samples that `strict.py` reads. Between them they have every mapper that gives blame for more than a cut.
const JUDGED: &str = "members.gzip fields.gzip frames.zstd raw.zstd sized.zstd streams.xz streams.bzip2 frames.lz4
    summed.lz4 pax.tar ustar.tar plain.zip streamed.zip still.png split.png baseline.jpeg color.bmp moving.gif tone.wav
    lossless.webp still.avif pages.pdf bank.sqlite plain.parquet indexed.parquet gzip.parquet two.npy model.safetensors
    model.gguf batches.arrow-stream lz4.arrow uncompressed.orc null.avro xz.avro classic.netcdf old.hdf5 new.hdf5
    v30.cram tone.flac pages.tiff tiles.tiff";

/// The formats whose readers make every check, and so must refuse even where the content is unchanged.
const WHOLLY_CHECKED: [&str; 6] = ["gzip", "zstd", "xz", "bzip2", "lz4", "tar"];

fn damage(file: &Sample, edits: &[Edit]) -> Vec<u8> {
    let mut damaged = Edited::new(&file.bytes, None);
    damaged.push(edits).unwrap();
    let mut bytes = Vec::new();
    damaged.write_to(&mut bytes).unwrap();
    bytes
}

fn cause(file: &Sample, edits: &[Edit]) -> Option<Cause> {
    scathe_maps::survey(&file.bytes).unwrap().cause(&file.bytes, &damage(file, edits), edits).unwrap()
}

fn fill(range: Range<u64>, byte: u8) -> Vec<Edit> {
    let len = range.end - range.start;
    vec![Edit { offset: range.start, remove: len, insert: Insert::Fill { byte, len } }]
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

/// Every kind of damage at random, and what a plan aims at regions and units. `BLAME_SEED` draws other cases.
fn cases(file: &Sample) -> Vec<Vec<Edit>> {
    let mut rng = Rng::new(std::env::var("BLAME_SEED").map_or(15, |seed| seed.parse().unwrap()));
    let len = file.bytes.len() as u64;
    let mut cases = Vec::new();
    for damage in DAMAGES.iter().cycle().take(5 * DAMAGES.len()) {
        let mut spec = Spec::new(damage);
        if let Some(size) = damage.planning.size {
            let most = (1 << rng.below(12)).min(len / 2);
            // A size that the damage does not allow leaves its default.
            _ = spec.set(size, rng.within(1..=most));
        }
        let steps = Edited::new(&file.bytes, None).damage(&[spec], &mut rng);
        cases.extend(steps.into_iter().flatten().map(|step| step.edits));
    }
    for total in file.map.totals() {
        let region = rng.pick(&file.ranges(total.name)).unwrap().clone();
        let at = rng.within(region.start..=region.end - 1);
        cases.push(vec![Edit { offset: at, remove: 1, insert: Insert::Xor(1 << rng.below(8)) }]);
        cases.push(fill(region.start..region.end.min(region.start + 4), [0, 0xff][rng.below(2) as usize]));
        cases.push(cut(file, region.start));
        if at + 16 <= len {
            cases.push(swap(&(at..at + 8), &(at + 8..at + 16)));
        }
    }
    for (index, unit) in file.map.units.iter().enumerate().take(4) {
        cases.extend([
            cut(file, unit.start),
            remove(unit.clone()),
            fill(unit.clone(), 0),
            fill(unit.start..len, 0),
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
    for name in JUDGED.split_whitespace() {
        let file = sample(name);
        let survey = scathe_maps::survey(&file.bytes).unwrap();
        sandbox.write(format!("{name}/clean"), &file.bytes);
        for edits in cases(file) {
            let bytes = damage(file, &edits);
            let cause = survey.cause(&file.bytes, &bytes, &edits).unwrap();
            let Some(cause) = cause.filter(|cause| matches!(cause.blame, Blame::Reader | Blame::Format))
            else {
                continue;
            };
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
        let name = path.split('/').next().unwrap();
        let map = &sample(name).map;
        let region =
            map.overlapping(&(edits[0].offset..edits[0].offset + 1)).first().map_or("", |it| it.name);
        match (cause.blame, outcome) {
            (Blame::Format, "same" | "different") | (Blame::Reader, "refused") => {
                confirmed.insert((name, cause.blame));
            }
            (Blame::Reader, "same") if !WHOLLY_CHECKED.contains(&map.format) => {}
            (Blame::Reader, _) if is_beyond_the_reader(map.format, region, cause) => {}
            _ => wrong.push(format!("{path} is {outcome}, but blamed as {cause:?} in {region}: {edits:?}")),
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    assert!(JUDGED.split_whitespace().all(|name| confirmed.contains(&(name, Blame::Reader))));
    assert!(confirmed.iter().filter(|(_, blame)| *blame == Blame::Format).count() >= 24, "{confirmed:?}");
}

/// What the file shows, and no reader at hand looks at.
fn is_beyond_the_reader(format: &str, region: &str, cause: &Cause) -> bool {
    match format {
        // scipy does not compare the header with the file's size, and takes -1 for a dimension.
        "netcdf" => {
            cause.name == "bytes added or lost"
                || cause.remedy.contains("left over")
                || region == "dimension-id"
        }
        // Where the blocks run on past the trailer, both readers take the end of the file for one.
        "gif" => cause.name == "bytes added or lost" || cause.remedy.contains("past the end"),
        // libtiff stops inflating once it has filled the tile.
        "tiff" => cause.name == "decoding error ignored",
        // fastavro does not ask that the records fill their block.
        "avro" => region == "record-count",
        // htslib does not follow the count of records, and skips the CRC-32 of a slice's header.
        "cram" => cause.remedy.contains("follow that count") || region == "slice-header",
        _ => false,
    }
}

#[test]
fn each_cause_has_its_name() {
    use Blame::{Format, FormatIfDecodable, Neither, Reader};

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
        ("frames.zstd", cut_at("frames.zstd", "content-checksum"), Some((Reader, "cut inside a frame"))),
        ("blocks.lz4", remove(unit("blocks.lz4", 1)), Some((Reader, "checksum ignored"))),
        ("ustar.tar", in_last("ustar.tar", "file-data"), Some((Format, "unprotected file data"))),
        ("ustar.tar", cut_at("ustar.tar", "name"), Some((Reader, "end mark missing"))),
        ("tone.wav", cut_at("tone.wav", "samples"), Some((Reader, "shorter than its header says"))),
        ("plain.parquet", in_last("plain.parquet", "data-page"), Some((Format, "no page checksum"))),
        ("indexed.parquet", in_last("indexed.parquet", "data-page"), Some((Reader, "checksum ignored"))),
        ("gzip.parquet", in_last("gzip.parquet", "dictionary-page"), Some((Reader, "checksum ignored"))),
        ("old.hdf5", in_last("old.hdf5", "datatype"), Some((FormatIfDecodable, "no checksum"))),
        ("new.hdf5", in_last("new.hdf5", "datatype"), Some((Reader, "checksum ignored"))),
        ("log.sqlite-wal", flip(100), Some((Neither, "commits dropped by recovery"))),
        ("ustar.tar", fill(0..1100, 0), Some((Neither, "data after an end mark"))),
        ("pax.tar", fill(512..2560, 0), Some((Reader, "missing header ignored"))),
        ("ustar.tar", fill(0..512, 0), Some((Reader, "lone zero block"))),
        ("ustar.tar", fill(unit("ustar.tar", 1).start..10240, 0), Some((Format, "still a valid file"))),
        ("ustar.tar", flip(0), Some((Reader, "checksum ignored"))),
        ("ustar.tar", swap(&(0..2), &(2..4)), None),
        ("holes.tar", flip(sample("holes.tar").ranges("sparse-map")[0].start + 3), None),
        ("members.gzip", in_last("members.gzip", "crc32"), Some((Reader, "checksum ignored"))),
        (
            "members.gzip",
            fill(unit("members.gzip", 1).start + 10..unit("members.gzip", 1).start + 11, 0xff),
            Some((Reader, "decoding error ignored")),
        ),
        ("sized.zstd", cut_at("sized.zstd", "magic"), None),
        ("sized.zstd", cut_at("sized.zstd", "skippable-magic"), Some((Format, "cut between frames"))),
        ("streams.xz", fill(unit("streams.xz", 2), 0), Some((Format, "still a valid file"))),
        ("streams.xz", in_last("streams.xz", "block-check"), Some((Reader, "checksum ignored"))),
        ("plain.zip", in_last("plain.zip", "central-magic"), Some((Reader, "broken magic ignored"))),
        ("plain.zip", in_last("plain.zip", "local-name"), Some((Reader, "contradiction ignored"))),
        ("old.hdf5", in_last("old.hdf5", "fletcher32"), Some((Reader, "checksum ignored"))),
        ("dense.hdf5", in_last("dense.hdf5", "metadata-checksum"), Some((Reader, "checksum ignored"))),
        ("netcdf.hdf5", in_last("netcdf.hdf5", "metadata-checksum"), Some((Reader, "checksum ignored"))),
        ("log.sqlite-wal", cut_at("log.sqlite-wal", "page-number"), Some((Format, "cut between commits"))),
    ];
    let wrong = table.into_iter().filter_map(|(name, edits, expected)| {
        let found = cause(sample(name), &edits).map(|cause| (cause.blame, cause.name));
        (found != expected).then(|| format!("{name}: {found:?} for {edits:?}"))
    });
    assert_eq!(wrong.collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn a_check_that_the_original_fails_too_blames_nobody() {
    let sound = sample("still.png");
    let crc = flip(sound.ranges("image-crc32")[0].start);
    let data = flip(sound.ranges("image-data")[0].start);
    assert_eq!(cause(sound, &data).unwrap().blame, Blame::Reader);
    assert_eq!(cause(&Sample::new(damage(sound, &crc)), &data), None);
}

#[test]
fn nobody_is_blamed_for_a_file_that_is_unknown_or_odd_already() {
    let tar = &sample("ustar.tar").bytes;
    for bytes in [b"some text\n".repeat(100), tar[..2700].to_vec()] {
        let file = Sample::new(bytes);
        assert!(cases(&file).iter().all(|edits| cause(&file, edits).is_none()));
    }
}
