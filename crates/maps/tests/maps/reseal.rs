//! A repaired file passes the real tools' checks, which it fails without the repair.

use scathe_damage::{Edit, Insert};

use super::samples::{Sample, sample};
use crate::sandbox::Sandbox;

pub fn apply(mut bytes: Vec<u8>, edits: &[Edit]) -> Vec<u8> {
    for edit in edits.iter().rev() {
        let Insert::Bytes(insert) = &edit.insert else { panic!("{edit:?}") };
        bytes.splice(edit.offset as usize..(edit.offset + edit.remove) as usize, insert.iter().copied());
    }
    bytes
}

fn flip(sample: &Sample, at: u64) -> (Vec<u8>, Option<Vec<Edit>>) {
    let mut damaged = sample.bytes.clone();
    damaged[at as usize] ^= 1;
    let edits = scathe_maps::reseal(&sample.map, &damaged, at..at + 1).unwrap();
    (damaged, edits)
}

fn passes(check: &str, bytes: &[u8]) -> bool {
    let sandbox = Sandbox::new();
    sandbox.write("file", bytes);
    sandbox.command("sh").args(["-c", check]).output().unwrap().status.success()
}

/// Flips bits all along the last region of this name.
#[track_caller]
fn assert_repairs(name: &str, region: &str, check: &str) {
    let range = sample(name).ranges(region).pop().unwrap();
    let step = (range.end - range.start).div_ceil(12) as usize;
    let mut rescued = 0;
    for at in range.step_by(step) {
        let (damaged, Some(edits)) = flip(sample(name), at) else { continue };
        let repaired = apply(damaged.clone(), &edits);
        assert_eq!(repaired[at as usize], damaged[at as usize], "the repair undid the damage");
        assert!(passes(check, &repaired), "{name}: {region} at {at}");
        rescued += usize::from(!passes(check, &damaged));
    }
    assert!(rescued > 0, "{name}: no flip in {region} needed the repair");
}

#[test]
fn gzip_accepts_a_resealed_member() {
    assert_repairs("members.gzip", "deflate-data", "gzip -t < file");
    for field in ["mtime", "comment"] {
        assert_repairs("fields.gzip", field, "gzip -t < file");
    }
    assert_repairs("blocks.bgzf", "deflate-data", "gzip -t < file && bgzip -dc < file");
}

#[test]
fn png_is_valid_down_to_its_zlib_streams() {
    // pngcheck also judges the pixels' filters, which a flip may spoil, so it gets the other chunks.
    assert_repairs("moving.png", "palette", "pngcheck file");
    let check = r#"python3 -S -c "
import zlib
png, at, streams = open('file', 'rb').read(), 8, {}
while at < len(png):
    end = at + 8 + int.from_bytes(png[at:at + 4], 'big')
    assert zlib.crc32(png[at + 4:end]) == int.from_bytes(png[end:end + 4], 'big')
    kind = png[at + 4:at + 8]
    if skip := {b'IDAT': 8, b'fdAT': 12, b'zTXt': 17, b'iTXt': 21}.get(kind):
        streams[kind] = streams.get(kind, b'') + png[at + skip:end]
    at = end + 4
for stream in streams.values():
    zlib.decompress(stream)""#;
    assert_repairs("still.png", "image-data", check);
    assert_repairs("still.png", "compressed-metadata", check);
    assert_repairs("moving.png", "frame-data", check);
    assert_repairs("split.png", "image-data", check);

    let split = sample("split.png");
    let (damaged, edits) = flip(split, split.ranges("image-data")[0].start + 20);
    assert!(passes("pngcheck file", &apply(damaged, &edits.unwrap())));
}

#[test]
fn unzip_accepts_a_resealed_member() {
    let check = "unzip -t file && python3 -S -m zipfile -e file out";
    assert_repairs("plain.zip", "stored-data", check);
    for name in ["plain.zip", "streamed.zip", "wide.zip", "letter.docx"] {
        assert_repairs(name, "deflate-data", check);
    }
    assert_repairs("prefixed.zip", "deflate-data", "python3 -S -m zipfile -e file out");
}

#[test]
fn a_zip_descriptor_is_repaired_with_the_directory() {
    let zip = sample("streamed.zip");
    let mut repairs = zip.ranges("deflate-data")[0].clone().map(|at| flip(zip, at));
    let repaired =
        repairs.find_map(|(damaged, edits)| Some(apply(damaged, &edits.filter(|edits| !edits.is_empty())?)));
    let repaired = Sample::new(repaired.unwrap());
    assert_ne!(repaired.contents("descriptor-crc32"), zip.contents("descriptor-crc32"));
    assert_eq!(repaired.contents("descriptor-crc32"), repaired.contents("central-crc32"));
}

#[test]
fn tar_accepts_a_resealed_header() {
    for name in ["gnu.tar", "pax.tar", "v7.tar"] {
        assert_repairs(name, "name", "tar -tf file");
    }
}

#[test]
fn a_change_that_no_checksum_covers_needs_no_edit() {
    let cases = [
        ("members.gzip", "mtime"),
        ("gnu.tar", "file-data"),
        ("plain.zip", "central-name"),
        ("still.png", "magic"),
    ];
    for (name, region) in cases {
        assert_eq!(flip(sample(name), sample(name).ranges(region)[0].start).1, Some(Vec::new()), "{name}");
    }
}

#[test]
fn what_cannot_be_made_valid_is_not_resealed() {
    let cases = [
        ("members.gzip", "crc32"),
        ("members.gzip", "uncompressed-size"),
        ("gnu.tar", "header-checksum"),
        ("still.png", "adler32"),
        ("still.png", "zlib-header"),
        ("still.png", "chunk-length"),
        ("encrypted.zip", "encrypted-data"),
        // The first bit says that this block is the last, so the stream now runs past its end.
        ("members.gzip", "deflate-data"),
        ("blocks.xz", "lzma-data"),
    ];
    for (name, region) in cases {
        assert_eq!(flip(sample(name), sample(name).ranges(region)[0].start).1, None, "{name} {region}");
    }
    let png = sample("still.png");
    assert_eq!(scathe_maps::reseal(&png.map, &png.bytes[..100].to_vec(), 20..21).unwrap(), None);
    assert!(scathe_maps::can_reseal(&png.map) && !scathe_maps::can_reseal(&sample("blocks.xz").map));
}
