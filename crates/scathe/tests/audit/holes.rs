//! The default plan finds small holes, and a PASS says what it covered. `bench/holes.py` has more files and seeds.

use scathe_damage::{Noise, Source};
use serde_json::Value;

use crate::harness::Sandbox;
use crate::sandbox;

/// Writes `a` and `z`, which compress, and `key`, which does not.
fn with_key() -> (Sandbox, Vec<u8>) {
    let sandbox = sandbox();
    let mut key = vec![0; 64];
    Noise { seed: 1, len: 64 }.read_at(0, &mut key).unwrap();
    sandbox.write("key", &key);
    sandbox.sh("seq 200000 | head -c 512k > a; seq 7 7 900000 | head -c 512k > z");
    (sandbox, key)
}

/// The cases of a default plan. None of them is run.
fn planned(sandbox: &Sandbox, arguments: &str) -> Vec<Value> {
    _ = std::fs::remove_dir_all(sandbox.path("ev"));
    sandbox.scathe(&format!("prepare audit --out ev {arguments}")).exits(0);
    let folder = scathe_evidence::Folder::open(&sandbox.path("ev")).unwrap();
    let list = format!("inputs/{}", scathe_evidence::audit::input::CASES);
    let cases: Vec<Value> = folder.lines(&list, "cases").unwrap().map(Result::unwrap).collect();
    assert_eq!(cases.len(), 1000);
    cases
}

fn flips_within(cases: &[Value], start: usize, len: usize) -> usize {
    let edits = cases.iter().map(|case| &case["steps"][0]["edits"][0]).filter(|edit| edit["remove"] == 1);
    edits.filter(|edit| (start..start + len).contains(&(edit["offset"].as_u64().unwrap() as usize))).count()
}

fn place_of(bytes: &[u8], file: &[u8]) -> usize {
    file.windows(bytes.len()).position(|window| window == bytes).unwrap()
}

#[test]
fn a_cut_between_the_members_of_an_unmapped_format_is_found() {
    let sandbox = sandbox();
    sandbox.sh("seq 9000 | lzip > one.lz; seq 5000 | lzip | cat one.lz - > two.lz");
    sandbox.audit("two.lz --cases 150 -- lzip -dc {}").exits(10).prints("when cut short");
    sandbox.audit("one.lz --cases 40 -- lzip -dc {}").exits(0).prints("If it has only one block or member");
}

#[test]
fn bytes_that_reach_the_output_unencoded_or_that_no_checksum_covers_get_cases() {
    let (sandbox, key) = with_key();
    sandbox.sh("mksquashfs a key z image -all-time 0 -mkfs-time 0");
    sandbox.sh("{ split -b 16k --filter zstd a; zstd --no-check < key; zstd < z; } > frames");
    for (file, reader) in [("image", "unsquashfs -p 1 -cat {} a key z"), ("frames", "true {}")] {
        let at = place_of(&key, &sandbox.read(file));
        assert!(flips_within(&planned(&sandbox, &format!("{file} -- {reader}")), at, 64) >= 5, "{file}");
    }
    // Without the reader's output, nothing sets those bytes apart.
    let at = place_of(&key, &sandbox.read("image"));
    assert!(flips_within(&planned(&sandbox, "image -- true {}"), at, 64) < 5);
}

#[test]
fn a_manifest_gets_another_number_and_loses_its_last_line() {
    let sandbox = sandbox();
    sandbox.sh(
        "mkdir set; cd set; seq 90000 | split -l 9000 - part; { echo scale 3; sha256sum part*; } > MANIFEST",
    );
    for seed in 0..3 {
        let cases = planned(&sandbox, &format!("set --seed {seed} -- true {{}}"));
        let is_hit =
            |case: &Value| case["file"] == "MANIFEST" && case["steps"][0]["damage"] == "bit:at=6,bit=0";
        assert!(cases.iter().any(is_hit), "seed {seed}");

        let manifest = sandbox.read("set/MANIFEST");
        let last_line = manifest[..manifest.len() - 1].iter().rposition(|&byte| byte == b'\n').unwrap() + 1;
        let cut = format!("truncate:keep={last_line}");
        assert!(cases.iter().any(|case| case["file"] == "MANIFEST" && case["steps"][0]["damage"] == cut));
    }
}

#[test]
fn a_field_that_the_reader_seeks_to_gets_cases() {
    let (sandbox, _) = with_key();
    let reader = "sh -c 'dd if={} bs=4 skip=77777 count=1 | cksum'";
    assert!(flips_within(&planned(&sandbox, &format!("a -- {reader}")), 4 * 77777, 4) >= 5);
}

#[test]
fn swapped_words_get_past_a_sum() {
    let sandbox = sandbox();
    sandbox.sh("echo rows.txt | cpio -o -H crc > rows.cpio");
    sandbox.audit("rows.cpio --cases 200 --refuse-if-stderr checksum -- cpio -i --to-stdout -F {}").exits(10);
    let is_word_swap =
        |row: &Value| row["damage"] == "swap" && row["spec"].as_str().unwrap().ends_with("bytes=8");
    assert!(sandbox.rows("ev").iter().any(|row| is_word_swap(row) && row["outcome"] == "silent_error"));
}

#[test]
fn a_pass_says_plainly_that_no_byte_or_hardly_any_is_ignored() {
    let sandbox = sandbox();
    let ran = sandbox.audit("rows.gz --cases 100 -- gzip -dc {}").exits(0);
    ran.prints("Most bytes mattered to the reader: 0 of 20");
    // Byte 4 is a part of the time stamp.
    let ran = sandbox.audit("rows.gz --every byte --regions 4-5,500-600 -- gzip -dc {}").exits(0);
    ran.prints("Under 1% of the bytes within").prints("1 of 101 inverted bytes changed nothing");
}

#[test]
fn a_pass_says_what_it_covered_and_that_one_member_is_too_few() {
    let sandbox = sandbox();
    sandbox.audit("rows.gz --cases 100 -- gzip -dc {}").exits(0).prints("of 20 random flips changed nothing");
    let plan = "--every byte --regions 4-8,500-504 -- gzip -dc {}";
    let rest = sandbox.read("rows.gz").len() - 504;
    let stretch = format!("no case touched is 1,{} bytes, from byte 504", rest - 1000);
    let ran = sandbox.audit(&format!("rows.gz {plan}")).exits(0).prints(&stretch);
    ran.prints("4 of 8 inverted bytes changed nothing").prints("has only one member");

    sandbox.sh("cat rows.gz rows.gz > two.gz");
    assert!(!sandbox.audit(&format!("two.gz {plan}")).exits(0).stdout.contains("only one"));
}

#[test]
fn the_summary_shows_a_cut_before_a_second_group_of_flips() {
    let sandbox = sandbox();
    sandbox.sh("{ cat rows.txt; head -c 500 /dev/zero; cat rows.gz; } > mixed");
    let ran = sandbox.audit("mixed --kinds bit,byte,truncate --cases 200 -- cat {}").exits(10);
    let groups: Vec<_> = ran.stdout.lines().filter(|line| line.contains(" silent_error ")).collect();
    assert!(groups.len() > 2 && groups[..2].iter().any(|group| group.contains("cut short")), "{groups:#?}");
}

#[test]
fn readers_that_teach_a_plan_different_things_are_still_joined() {
    let sandbox = sandbox();
    sandbox.scathe("audit rows.txt --cases 100 --out whole -- cat {}").exits(10);
    sandbox.scathe("audit rows.txt --cases 100 --out end -- tail -c 99 {}").exits(10);
    let joined = sandbox.scathe("compare whole end --format json").json()["joined"][0].take();
    assert!((70..100).contains(&joined["cases"].as_u64().unwrap()), "{joined}");
}
