//! Findings as files.

use std::fs;

use crate::{with_notes, with_word};

#[test]
fn each_file_reproduces_its_finding_without_scathe() {
    let sandbox = with_notes();
    let summary = sandbox.scathe("audit notes.tar --cases 80 --json --out e -- tar -xOf {}").exits(10).json();
    sandbox.scathe("export e --with-format-limits --out found").exits(0);
    let reproduced = sandbox.sh(
        r#"cd found
        tar -xOf original/notes.tar | cmp - expected-output
        python -c 'import csv; [print(row["file"], row["sha256"]) for row in csv.DictReader(open("findings.csv"))]' |
        while read -r file sha256; do
            echo "$sha256  $file" | sha256sum -c --quiet
            tar -xOf "$file" > ../output 2> /dev/null
            cmp -s ../output expected-output || echo wrong
        done"#,
    );
    assert_eq!(summary["findings"], reproduced.stdout.lines().count());
    sandbox.scathe("export e --one-each --out few").exits(0);
    let [few, all] =
        ["few", "found"].map(|name| fs::read_dir(sandbox.path(name).join("cases")).unwrap().count());
    assert!(0 < few && few < all && summary["findings"] == all, "{few} of {all}");
}

#[test]
fn sidecars_lie_beside_each_file_and_two_guards_share_one() {
    let sandbox = with_word();
    sandbox.write("word.idx", "index");
    let options = "--sidecar word.idx --guard both --fail-on detected,silent_error";
    sandbox.scathe(&format!("audit word --every cut {options} --out e -- cat {{}}")).exits(10);
    sandbox.scathe("export e --out found").exits(0).says("16 findings");
    assert_eq!(sandbox.read("found/cases/truncate-3/word"), b"abc");
    assert_eq!(sandbox.read("found/cases/truncate-3/word.idx"), b"index");
}

#[test]
fn a_folder_that_holds_anything_is_left_alone() {
    let sandbox = with_word();
    sandbox.scathe("audit word --every cut --out e -- cat {}").exits(10);
    sandbox.write("mine/keep", "this");
    assert_ne!(sandbox.scathe("export e --out mine").says("is not empty").code, Some(0));
    assert_eq!(sandbox.sh("ls -A mine; ls -A; cat mine/keep").stdout, "keep\ne\nmine\nword\nthis");
    sandbox.sh("mkdir empty");
    sandbox.scathe("export e --out empty").exits(0);
}
