//! What the plan locks may not change before `evaluate`.

use crate::harness::Sandbox;
use crate::samples::{htslib, indexed};

fn prepared() -> Sandbox {
    let sandbox = indexed(200);
    sandbox.sh(&format!("cp {} libhts.so", htslib(&sandbox)));
    let reader = "--reader bgzf --htslib libhts.so --fasta a.fa b.fa";
    sandbox.scathe(&format!("prepare audit a.fa.gz {reader} --damage truncate:keep=30 --out run")).exits(0);
    sandbox
}

#[test]
fn a_changed_fasta_sidecar_archive_or_library_is_refused_until_it_is_restored() {
    let sandbox = prepared();
    let originals = ["a.fa", "b.fa", "a.fa.gz", "a.fa.gz.fai", "a.fa.gz.gzi", "libhts.so"].map(String::from);
    let copies =
        sandbox.sh("ls run/inputs/fasta* run/inputs/sidecar* run/inputs/requests* run/inputs/truth").stdout;
    assert_eq!(copies.lines().count(), 6);
    for file in originals.iter().map(String::as_str).chain(copies.lines()) {
        let frozen = sandbox.read(file);
        sandbox.write(file, [&frozen[..], b"\n"].concat());
        sandbox.scathe("evaluate run").exits(7).says(file);
        assert!(!sandbox.path("run/seal.json").exists());
        sandbox.write(file, frozen);
    }
    sandbox.scathe("evaluate run").exits(0);
}

#[test]
fn originals_are_found_from_another_folder_and_may_be_gone() {
    let sandbox = prepared();
    sandbox.sh("echo ACGT >> a.fa");
    let elsewhere =
        sandbox.scathe_command().current_dir("/").arg("evaluate").arg(sandbox.path("run")).output();
    crate::harness::Ran::from(elsewhere.unwrap())
        .exits(7)
        .says("a.fa has changed since the plan was prepared");
    sandbox.sh("rm a.fa* b.fa*");
    sandbox.scathe("evaluate run").exits(0);
}

#[test]
fn a_library_that_is_gone_or_is_no_library_is_a_harness_error() {
    let sandbox = prepared();
    sandbox.sh("rm libhts.so");
    sandbox.scathe("evaluate run").exits(2).says("libhts.so");
    sandbox.scathe("audit a.fa --reader faidx --fasta a.fa --htslib b.fa").exits(2).says("cannot load b.fa");
}

#[test]
fn without_htslib_the_message_names_its_package() {
    let sandbox = indexed(200);
    // The loader gives up at a file of the right name that is no library.
    sandbox.write("hidden/libhts.so.3", "");
    let arguments = ["genome", "a.fa", "b.fa", "--out", "run"];
    let ran =
        sandbox.scathe_command().env("LD_LIBRARY_PATH", sandbox.path("hidden")).args(arguments).output();
    crate::harness::Ran::from(ran.unwrap()).exits(2).says("libhts3");
    assert!(!sandbox.path("run").exists());
}
