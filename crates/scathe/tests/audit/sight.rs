//! A PASS needs an output that could have shown wrong data.

use serde_json::Value;

use crate::harness::{Sandbox, repository, shared};
use crate::sandbox;

/// Records with a checksum, and a great deal of unused space, in a format that has no map.
const STORE: &str = r#"
import struct, sys, zlib
def write(path, filler):
    data = b"".join(b"row %d\n" % n for n in range(60))
    open(path, "wb").write(b"STOR\x07\xe9\x0c\x19" + struct.pack("<II", len(data), zlib.crc32(data)) + data + filler * 2000)
def read(path):
    file = open(path, "rb").read()
    length, checksum = struct.unpack_from("<II", file, 8)
    if file[:4] != b"STOR" or not length or zlib.crc32(file[16:16 + length]) != checksum: raise ValueError("damaged")
    return file[16:16 + length]
def first_stream(path):
    stream = zlib.decompressobj(47)
    data = stream.decompress(open(path, "rb").read())
    if not stream.eof: raise ValueError("cut")
    return data
"#;

fn counts(sandbox: &Sandbox) -> Value {
    sandbox.scathe("report ev --format json").json()["counts"]["off"].clone()
}

#[test]
fn a_listing_cannot_vouch_for_the_data_that_it_leaves_out() {
    let sandbox = sandbox();
    let ledger = repository().join("examples/ledger.tar");
    let audit = format!("'{}' --kinds bit --cases 200 -- tar -tvf {{}}", ledger.display());
    sandbox.audit(&audit).exits(12).prints("(file-data)").prints("--decoder").prints("--partial-output");
    let in_data = sandbox.rows("ev").into_iter().filter(|row| row["region"] == "file-data");
    let outcomes: Vec<_> = in_data.map(|row| row["outcome"].clone()).collect();
    assert!(outcomes.len() > 20 && outcomes.iter().all(|outcome| outcome == "accepted"), "{outcomes:?}");
    sandbox
        .audit(&format!("--partial-output {audit}"))
        .exits(0)
        .prints("only that this output was unchanged");

    // Here the listing is longer than the data.
    sandbox.sh("echo a > a; tar -cf tiny.tar a");
    assert_eq!(sandbox.outcome("tiny.tar --damage bit:at=512,bit=0 -- tar -tvf {}"), "accepted");
    assert_eq!(sandbox.outcome("tiny.tar --damage bit:at=600,bit=0 -- tar -tvf {}"), "harmless");
}

#[test]
fn a_checker_of_a_format_with_no_map_is_unknown() {
    let sandbox = sandbox();
    for commands in [3, 200] {
        let command = |n| format!("*3\r\n$3\r\nSET\r\n$6\r\nkey{n:03}\r\n$8\r\nvalue{n:03}\r\n");
        sandbox.write("log.aof", (0..commands).map(command).collect::<String>());
        sandbox
            .audit("log.aof --kinds bit --cases 100 -- redis-check-aof {}")
            .exits(12)
            .prints("never reached");
    }
}

#[test]
fn a_decoder_that_stops_after_the_first_stream_is_unknown_with_or_without_a_map() {
    let sandbox = sandbox();
    sandbox.write("store.py", STORE);
    sandbox.sh(r#"cat rows.gz rows.gz > two.gz
        python3 -c "import zlib; open('two.z', 'wb').write(zlib.compress(open('rows.txt', 'rb').read()) * 2)""#);
    for file in ["two.gz", "two.z"] {
        sandbox.audit(&format!("{file} --kinds bit --cases 100 --python store:first_stream")).exits(12);
        let half = sandbox.read(file).len() as u64 / 2;
        for row in sandbox.rows("ev") {
            let in_second = row["offset"].as_u64().unwrap() >= half;
            let is_data =
                ["deflate-data", "body", "text", "edge", "tail"].iter().any(|name| row["region"] == *name);
            assert_eq!(row["outcome"] == "accepted", in_second && is_data, "{row}");
        }
    }
    sandbox.audit("two.gz --kinds bit --cases 100 -- gzip -dc {}").exits(0);
}

#[test]
#[ignore = "reads ../shared"]
fn the_reported_second_frame_is_named() {
    let sandbox = Sandbox::new();
    let file = shared("reported/second-frame/two.zst");
    let first =
        sandbox.scathe(&format!("regions '{}' --json", file.display())).json()["units"][0]["end"].clone();
    let audit = format!("'{}' --kinds bit --cases 100 --", file.display());
    sandbox
        .audit(&format!("{audit} sh -c 'head -c {first} {{}} | zstd -dc'"))
        .exits(12)
        .prints("(compressed-block)");
    sandbox.audit(&format!("{audit} zstd -dc {{}}")).exits(0);
}

#[test]
fn sound_decoders_pass_with_no_flag() {
    let sandbox = sandbox();
    sandbox.sh("yes a repeated line | head -3000 | gzip > same.gz; xz -k rows.txt; bzip2 -k rows.txt
                mkdir empty; touch none; zip -q rows.zip rows.txt empty none");
    for audit in [
        "same.gz --every bit -- gzip -dc {}",
        "rows.txt.xz --kinds bit --cases 150 -- xz -dc {}",
        "rows.txt.bz2 --kinds bit --cases 150 -- bzip2 -dc {}",
        "rows.zip --kinds bit --cases 150 -- unzip -p {}",
        "rows.gz --kinds bit --cases 150 -- bash -o pipefail -c 'gzip -dc {} | sha256sum'",
        "rows.gz --kinds bit --cases 150 -- bash -o pipefail -c 'gzip -dc {} | cksum'",
        "rows.gz --kinds bit --cases 150 -- sh -c 'gzip -t {} && gzip -dc {} | md5sum'",
    ] {
        sandbox.audit(audit).exits(0);
    }
}

#[test]
fn unused_space_and_a_header_are_no_data() {
    let sandbox = sandbox();
    sandbox.write("store.py", STORE);
    for filler in [r"\0\0\0\0", r"\xde\xad\xbe\xef"] {
        sandbox.sh(&format!(r#"python3 -c "import store; store.write('rows.store', b'{filler}')""#));
        sandbox.audit("rows.store --cases 300 --python store:read").exits(0);
        assert!(counts(&sandbox)["harmless"].as_u64() > Some(100));
    }
}

#[test]
fn a_long_verdict_does_not_hide_a_weak_checksum_or_a_check_of_syntax() {
    let sandbox = sandbox();
    sandbox.write(
        "weak.py",
        "
import json
REPORT = 'Nothing is wrong with this file. ' * 200
def add(path):
    if sum(open(path, 'rb').read()) != TOTAL: raise ValueError('damaged')
    return REPORT
def parse(path): return json.load(open(path)) and REPORT
",
    );
    sandbox.sh("sed -i \"s/TOTAL/$(python3 -c \"print(sum(open('rows.txt', 'rb').read()))\")/\" weak.py; jq -R -s . rows.txt > rows.json");
    assert_eq!(
        sandbox.outcome("rows.txt --damage swap:at=1000,with=2000,bytes=64 --python weak:add"),
        "accepted"
    );
    sandbox.audit("rows.json --kinds bit --cases 40 --python weak:parse").exits(12);
}

#[test]
fn the_protocol_keeps_its_verdict_and_reports_unseen_data_beside_it() {
    let sandbox = sandbox();
    let reader = "sh -c 'test $(wc -c < {}) = 3893 && echo 1'";
    let ran = sandbox.audit(&format!("rows.txt --protocol axis5 --donor rows.gz -- {reader}")).exits(0);
    ran.prints("never reached the output").prints("count as harmless under the protocol");
    assert_eq!(counts(&sandbox).as_object().unwrap().len(), 6);
}

#[test]
fn a_checker_with_a_cosmetic_change_is_pointed_to_a_decoder_first() {
    let sandbox = sandbox();
    sandbox.script(
        "checker",
        "gzip -dc \"$1\" > /dev/null 2>&1 || echo 'ERROR: bad stream'; echo \"$(wc -c < \"$1\") bytes\"",
    );
    let printed = sandbox.audit("rows.gz --cases 30 -- ./checker {}").exits(10).stdout;
    assert!(printed.find("--decoder").unwrap() < printed.find("--refuse-if-stdout").unwrap(), "{printed}");
    let decided = sandbox.audit("rows.gz --cases 30 --decoder 'gzip -dc {}' -- ./checker {}").exits(10);
    assert!(!decided.prints("--refuse-if-stdout '(?i)error'").stdout.contains("If it is a checker"));
}

#[test]
fn a_file_beside_the_input_can_be_the_output() {
    let sandbox = sandbox();
    sandbox.sh("seq 20000 | awk '{print \"c\\t\" $1 \"\\t\" $1 + 1}' | bgzip > rows.bed.gz");
    let first_block = 1 + u16::from_le_bytes(sandbox.read("rows.bed.gz")[16..18].try_into().unwrap());
    let cut = format!("rows.bed.gz --damage truncate:keep={first_block}");
    sandbox.audit(&format!("{cut} -- bgzip -r {{}}")).exits(10).prints("beside the input: rows.bed.gz.gzi");
    sandbox.audit("rows.gz --kinds bit --cases 40 -- gzip -d {}").exits(0);

    let talks = "rows.gz --kinds bit --cases 40 -- sh -c 'gzip -d {} && echo unpacked'";
    sandbox.audit(talks).exits(0).prints("what was written beside the input: rows");
    let talks = "rows.gz --kinds bit --cases 40 -- sh -c 'gzip -d {} && date +%N > log && echo unpacked'";
    sandbox.audit(talks).exits(12).prints("It wrote log and rows beside its input");
    sandbox.audit(&format!("--output-file rows {talks}")).exits(0);
    sandbox.audit(&format!("--output-file ../rows {talks}")).exits(2).says("without a folder");
    // A log is no output.
    sandbox.audit("rows.gz --kinds bit --cases 40 -- sh -c 'gzip -t {} && date +%N > log'").exits(12);
}

#[test]
#[ignore = "reads ../shared"]
fn the_reported_index_of_a_cut_file_is_a_silent_error() {
    let file = shared("reported/index-beside/calls.vcf.gz");
    let ran =
        Sandbox::new().audit(&format!("'{}' --kinds truncate --cases 100 -- tabix {{}}", file.display()));
    ran.exits(10).prints("calls.vcf.gz.tbi");
}
