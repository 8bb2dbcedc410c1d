//! The maps agree with what each format's own tools say of the same file.

use std::ops::Range;

use serde_json::Value;

use super::samples::{SAMPLES, Sample, of_format, sample};

/// The first word after each `label` in `text`.
fn after<'a>(text: &'a str, label: &str) -> Vec<&'a str> {
    let words = text.split(label).skip(1).map(|rest| rest.split_whitespace().next().unwrap());
    words.map(|word| word.trim_end_matches([',', ':'])).collect()
}

fn numbers_after(text: &str, label: &str) -> Vec<u64> {
    let parse =
        |word: &str| word.strip_prefix("0x").map_or_else(|| word.parse(), |hex| u64::from_str_radix(hex, 16));
    after(text, label).into_iter().map(|word| parse(word).unwrap()).collect()
}

fn numbers(text: &str) -> Vec<u64> {
    text.split_whitespace().map(|word| word.parse().unwrap()).collect()
}

fn starts(ranges: &[Range<u64>]) -> Vec<u64> {
    ranges.iter().map(|range| range.start).collect()
}

fn reversed_hex(fields: Vec<&[u8]>) -> Vec<String> {
    fields.iter().map(|field| hex::encode(field.iter().rev().copied().collect::<Vec<_>>())).collect()
}

#[test]
fn png_chunks_are_where_pngcheck_finds_them() {
    for (name, png) in of_format("png") {
        let listing = png.ask("pngcheck -v file");
        let places =
            numbers_after(&listing, " at offset ").into_iter().zip(numbers_after(&listing, ", length "));
        let chunks: Vec<_> = places.map(|(kind, length)| kind - 4..kind + 8 + length).collect();
        assert_eq!(png.map.units, chunks, "{name}");
    }
}

#[test]
fn zip_members_are_where_zipinfo_finds_them() {
    for (name, zip) in of_format("zip").into_iter().chain(of_format("docx")) {
        // zipinfo warns of bytes before the archive, and does not count them.
        let listing = zip.ask("zipinfo -v file || test $? = 1");
        let prefix = zip.size_of("unlisted-data");
        assert_eq!(prefix, if name == "prefixed.zip" { 497 } else { 0 });
        let offsets = numbers_after(&listing, "offset of local header from start of archive:");
        assert_eq!(
            starts(&zip.map.units),
            offsets.iter().map(|at| at + prefix).collect::<Vec<_>>(),
            "{name}"
        );
        assert_eq!(
            starts(&zip.ranges("end-magic")),
            numbers_after(&listing, "Actual end-cent-dir record offset:")
                .iter()
                .map(|at| at + zip.size_of("zip64-end"))
                .collect::<Vec<_>>(),
            "{name}"
        );
        assert_eq!(
            reversed_hex(zip.contents("central-crc32")),
            after(&listing, "32-bit CRC value (hex):"),
            "{name}"
        );

        let data = zip.map.regions.iter().filter(|region| region.role.name() == "payload");
        let mut sizes = numbers_after(&listing, " compressed size:");
        sizes.retain(|&size| size > 0);
        assert_eq!(data.map(|region| region.end - region.start).collect::<Vec<_>>(), sizes, "{name}");
    }
}

#[test]
fn xz_streams_blocks_and_checks_are_where_xz_finds_them() {
    for (name, xz) in of_format("xz") {
        let listing = xz.ask("xz --robot -lvv file");
        let rows = |kind: &str| -> Vec<Vec<&str>> {
            listing
                .lines()
                .map(|line| line.split('\t').collect::<Vec<_>>())
                .filter(|row| row[0] == kind)
                .collect()
        };
        let span = |start: &str, size: &str| {
            let start: u64 = start.parse().unwrap();
            start..start + size.parse::<u64>().unwrap()
        };
        let between = |first: &str, last: &str| -> Vec<Range<u64>> {
            xz.ranges(first).iter().zip(xz.ranges(last)).map(|(first, last)| first.start..last.end).collect()
        };
        let streams: Vec<_> = rows("stream").iter().map(|row| span(row[3], row[5])).collect();
        let blocks: Vec<_> = rows("block").iter().map(|row| span(row[4], row[6])).collect();
        assert_eq!(between("magic", "footer-magic"), streams, "{name}");
        assert_eq!(between("block-header-size", "block-check"), blocks, "{name}");
        assert_eq!(xz.map.units, if streams.len() > 1 { streams } else { blocks }, "{name}");
        for (check, row) in xz.contents("block-check").into_iter().zip(rows("block")) {
            let shown =
                if row[9] == "SHA-256" { hex::encode(check) } else { reversed_hex(vec![check]).concat() };
            assert_eq!(shown, row[10], "{name}");
        }
    }
}

#[test]
fn zstd_frames_are_those_that_zstd_lists() {
    let frames = sample("frames.zstd");
    let listing = frames.ask("zstd -lv file");
    assert_eq!(numbers_after(&listing, "# Zstandard Frames:"), [frames.ranges("magic").len() as u64]);
    assert_eq!(
        numbers_after(&listing, "# Skippable Frames:"),
        [frames.ranges("skippable-magic").len() as u64]
    );
    assert_eq!(frames.contents("skippable-data"), [b"abc"]);

    let blocks = sample("blocks.zstd");
    let listing = blocks.ask("zstd -lv file");
    assert_eq!(reversed_hex(blocks.contents("content-checksum")), after(&listing, "Check: XXH64"));
    assert_eq!(blocks.map.units.len(), (40_000 * "the same row\n".len()).div_ceil(128 << 10));
}

#[test]
fn a_seek_table_is_mapped_entry_by_entry() {
    for checksums in [false, true] {
        let frames =
            [&b"first"[..], b"and second"].map(|text| (zstd::encode_all(text, 1).unwrap(), text.len()));
        let mut table = Vec::new();
        for (frame, size) in &frames {
            table.extend(
                [frame.len() as u32, *size as u32, 7]
                    .iter()
                    .take(2 + usize::from(checksums))
                    .flat_map(|word| word.to_le_bytes()),
            );
        }
        table.extend([2, 0, 0, 0, u8::from(checksums) << 7, 0xb1, 0xea, 0x92, 0x8f]);
        let header = [0x5e, 0x2a, 0x4d, 0x18, table.len() as u8, 0, 0, 0];
        let file = Sample::new([&frames[0].0[..], &frames[1].0, &header, &table].concat());
        assert_eq!(file.ask("zstd -dc < file"), "firstand second");
        assert_eq!((file.map.format, file.map.units.len(), &file.map.note), ("zstd-seekable", 3, &None));
        assert_eq!(file.contents("seek-decompressed-size"), [[5, 0, 0, 0], [10, 0, 0, 0]]);
        assert_eq!(file.ranges("seek-checksum").len(), 2 * usize::from(checksums));
        assert_eq!(file.contents("seek-frame-count"), [[2, 0, 0, 0]]);
    }
}

#[test]
fn each_frame_or_member_decompresses_on_its_own() {
    let cases = [
        ("members.gzip", "gzip", 2),
        ("blocks.bgzf", "gzip", 7),
        ("frames.zstd", "zstd", 3),
        ("frames.lz4", "lz4", 3),
        ("streams.bzip2", "bzip2", 3),
        ("streams.xz", "xz", 3),
    ];
    for (name, tool, count) in cases {
        let whole = sample(name);
        let script = format!("{tool} -dc < file");
        assert_eq!(whole.map.units.len(), count, "{name}");
        let parts = whole.map.units.iter().map(|unit| Sample::new(whole.slice(unit).to_vec()).ask(&script));
        assert_eq!(parts.collect::<String>(), whole.ask(&script), "{name}");
    }
}

#[test]
fn bzip2_blocks_are_where_bzip2recover_finds_them() {
    let file = sample("blocks.bzip2");
    let first_bits = numbers_after(&file.ask("bzip2recover file 2>&1 | grep -v incomplete"), " runs from ");
    assert!(first_bits.iter().any(|bit| bit % 8 != 0));
    let bytes: Vec<_> = first_bits.iter().map(|bit| bit.div_ceil(8)).collect();
    assert_eq!(starts(&file.ranges("block-crc32")), bytes);
}

#[test]
fn tar_members_are_where_tarfile_finds_them() {
    let script = "import tarfile\nfor m in tarfile.open('file'): print('at', m.offset, *['data', m.offset_data] * (m.size > 0))";
    for (name, tar) in of_format("tar") {
        let listing = tar.ask(&format!("python3 -c \"{script}\""));
        assert_eq!(starts(&tar.map.units), numbers_after(&listing, "at "), "{name}");
        assert_eq!(starts(&tar.ranges("file-data")), numbers_after(&listing, "data "), "{name}");
        assert_eq!(tar.size_of("end-marker"), 1024, "{name}");
    }
}

#[test]
fn parquet_columns_and_counts_are_where_pyarrow_finds_them() {
    let script = "import json, pyarrow.parquet as pq; print(json.dumps(pq.read_metadata('file').to_dict()))";
    for (name, parquet) in of_format("parquet") {
        let metadata: Value =
            serde_json::from_str(&parquet.ask(&format!("python3 -c \"{script}\""))).unwrap();
        let groups = metadata["row_groups"].as_array().unwrap();
        let pages = &parquet.map.units;
        let mut column_bytes = 0;
        for column in groups.iter().flat_map(|group| group["columns"].as_array().unwrap()) {
            let [data, dictionary, size] =
                ["data_page_offset", "dictionary_page_offset", "total_compressed_size"]
                    .map(|key| column[key].as_u64());
            for (offset, kind) in [(data.filter(|&at| at > 0), "data-page"), (dictionary, "dictionary-page")]
            {
                let Some(offset) = offset else { continue };
                let page = pages.iter().find(|page| page.start == offset).unwrap();
                assert_eq!(parquet.map.overlapping(page).last().unwrap().name, kind, "{name}");
            }
            column_bytes += size.unwrap();
        }
        assert_eq!(pages.iter().map(|page| page.end - page.start).sum::<u64>(), column_bytes, "{name}");

        let footer_size = parquet.ranges("footer-length")[0].start - parquet.ranges("footer")[0].start;
        assert_eq!(footer_size, metadata["serialized_size"], "{name}");
        let counts = |region| -> Vec<u64> {
            let zigzag =
                |bytes: &[u8]| bytes.iter().rev().fold(0, |sum, byte| sum << 7 | u64::from(byte & 0x7f)) / 2;
            parquet.contents(region).into_iter().map(zigzag).collect()
        };
        assert_eq!(counts("footer-row-count"), [metadata["num_rows"].as_u64().unwrap()], "{name}");
        let group_rows: Vec<_> = groups.iter().map(|group| group["num_rows"].as_u64().unwrap()).collect();
        assert_eq!(counts("row-group-row-count"), group_rows, "{name}");
    }
    let indexed = sample("indexed.parquet");
    assert_eq!(indexed.ranges("page-crc32").len(), indexed.map.units.len());
    assert_eq!((indexed.ranges("column-index").len(), indexed.ranges("offset-index").len()), (2, 2));
}

#[test]
fn sqlite_pages_are_as_full_as_dbstat_says() {
    let bank = sample("bank.sqlite");
    let rows = bank.ask("sqlite3 file 'select pageno, unused, name, pagetype from dbstat'");
    for row in rows.lines().map(|line| line.split('|').collect::<Vec<_>>()) {
        let regions = bank.map.overlapping(&bank.map.units[row[0].parse::<usize>().unwrap() - 1]);
        let unused = regions.iter().filter(|region| region.name == "unused-space");
        assert_eq!(
            unused.map(|region| region.end - region.start).sum::<u64>().to_string(),
            row[1],
            "{row:?}"
        );
        let content = match (row[2], row[3]) {
            (_, "overflow") => "overflow-content",
            (_, "internal") if row[2] != "by_owner" => "interior-cells",
            ("account", _) => "cell-content",
            ("by_owner", _) => "index-cells",
            _ => "schema-cells",
        };
        assert!(regions.iter().any(|region| region.name == content), "{row:?}");
    }
    let free_pages = bank.ranges("free-page").len() + bank.ranges("freelist").len() - 1;
    assert_eq!([free_pages as u64], *numbers(&bank.ask("sqlite3 file 'pragma freelist_count'")));
    assert_eq!(starts(&bank.ranges("pointer-map")), [512]);
}

#[test]
fn sqlite_does_not_miss_its_unused_space() {
    let bank = sample("bank.sqlite");
    let dump_without = |name| {
        let mut bytes = bank.bytes.clone();
        // A free block keeps its size, and the place of the next one, in its first four bytes.
        for range in bank.ranges(name).into_iter().filter(|range| range.end - range.start > 4) {
            bytes[range.start as usize + 4..range.end as usize].fill(0xaa);
        }
        Sample::new(bytes).ask("sqlite3 file 'pragma integrity_check; select * from account' | cksum")
    };
    assert_eq!(dump_without("unused-space"), dump_without("no such region"));
    assert_ne!(dump_without("cell-content"), dump_without("no such region"));
}

#[test]
fn pdf_objects_are_where_qpdf_finds_them() {
    for (name, pdf) in of_format("pdf") {
        let mut offsets = numbers_after(&pdf.ask("qpdf --show-xref file"), "offset = ");
        offsets.sort_unstable();
        assert_eq!(starts(&pdf.map.units), offsets, "{name}");
        let images = pdf.contents("image-stream");
        assert_eq!(images.len(), 2, "{name}");
        assert!(
            images.iter().all(|jpeg| Sample::new(jpeg.trim_ascii_end().to_vec()).map.note.is_none()),
            "{name}"
        );
    }
    assert_eq!(sample("packed.pdf").ranges("xref-stream").len(), 1);
}

#[test]
fn wav_samples_are_those_that_sox_reads() {
    let wav = sample("tone.wav");
    let raw = wav.ask("sox -t wav file -t raw - | od -An -v -tx1 | tr -d ' \\n'");
    assert_eq!(hex::encode(wav.contents("samples").concat()), raw);
    assert_eq!(wav.contents("sample-rate"), [8000_u32.to_le_bytes()]);
}

#[test]
fn every_image_has_its_width_and_height_in_one_region() {
    let forms: [(&str, &[u8]); 11] = [
        (".png", &[0, 0, 0, 21, 0, 0, 0, 13]),
        (".jpeg", &[0, 13, 0, 21]),
        (".gif", &[21, 0, 13, 0]),
        (".bmp", &[21, 0, 0, 0, 13, 0, 0, 0]),
        (".avif", &[0, 0, 0, 21, 0, 0, 0, 13]),
        ("lossy.webp", &[21, 0, 13, 0]),
        ("lossless.webp", &(20_u32 | 12 << 14).to_le_bytes()),
        ("moving.webp", &[20, 0, 0, 12, 0, 0]),
        ("moving.webp", &[21, 0, 13, 0]),
        (".mp4", &[0, 21, 0, 0, 0, 13, 0, 0]),
        (".mp4", &[0, 21, 0, 13]),
    ];
    for (ending, form) in forms {
        let images: Vec<_> = SAMPLES.iter().filter(|(name, _)| name.ends_with(ending)).collect();
        assert!(!images.is_empty());
        for (name, image) in images {
            assert!(
                image.contents("dimensions").contains(&form),
                "{name}: {:?}",
                image.contents("dimensions")
            );
        }
    }
}

#[test]
fn jpeg_scans_and_restarts_are_those_that_djpeg_reads() {
    for (name, jpeg) in of_format("jpeg") {
        let trace = jpeg.ask("djpeg -verbose -verbose -verbose file 2>&1 > /dev/null");
        assert_eq!(jpeg.ranges("scan-header").len(), trace.matches("Start Of Scan").count(), "{name}");
        assert_eq!(jpeg.ranges("restart-marker").len(), trace.matches("RST").count(), "{name}");
    }
    assert_eq!(sample("baseline.jpeg").contents("restart-marker"), [[0xff, 0xd0]]);
}
