//! FASTA as people have it, through the campaign's scan and the verifier's.

use crate::harness::{Ran, Sandbox};
use crate::samples::{assembly, fasta, indexed, text, truth, verify};

fn audit(sandbox: &Sandbox, file: &str) -> Ran {
    let one_case = "--damage truncate:keep=30 --json";
    sandbox.scathe(&format!("audit a.fa.gz --reader bgzf --fasta {file} {one_case} --out {file}.out"))
}

#[test]
fn every_way_of_saving_it_gives_the_same_truth() {
    let sandbox = indexed(200);
    let contigs = assembly(1, 200);
    let clean = fasta(&contigs);
    let [chr, plasmid] = [&contigs[0].1, &contigs[1].1];
    let everything = clean.to_lowercase().replace("chr", "chr x").replace('\n', "\r\n\r\n");
    for (file, content) in [
        ("crlf", clean.replace('\n', "\r\n")),
        ("cr", clean.replace('\n', "\r")),
        ("lower", clean.to_lowercase()),
        ("bom", clean.replace('>', "\u{feff}>")),
        ("blank", format!("\n \n{}", clean.replace('\n', " \n\n"))),
        ("described", clean.replace(">chr", "> chr H. pylori, 5'->3' é").replace("plasmid", "plasmid\tp1")),
        ("uneven", format!(">chr\n{}\n{}\n{}\n>plasmid\n{plasmid}\n", &chr[..1], &chr[1..150], &chr[150..])),
        ("unended", clean.trim_end().into()),
        ("hollow", format!(">nothing\n{clean}>nor\n")),
        ("everything", format!("\u{feff}{}", everything.trim_end())),
    ] {
        sandbox.write(file, content);
    }
    sandbox.sh("gzip -c everything > gzipped; (head -c 99 crlf | gzip; tail -c +100 crlf | gzip) > members");
    let files = "crlf cr lower bom blank described uneven unended hollow everything gzipped members a.fa.gz";
    for file in files.split(' ') {
        let summary = audit(&sandbox, file).exits(0).json();
        assert_eq!(text(&sandbox, &format!("{file}.out/inputs/truth")), truth(&contigs), "{file}");
        verify(&sandbox, &format!("{file}.out"), &summary).exits(0).prints("2 requests");
    }
}

#[test]
fn what_is_not_an_assembly_is_refused_with_the_cause() {
    let sandbox = indexed(200);
    sandbox.write("twice", ">chr one\nAC\n>chr two\nGT\n");
    sandbox.write("empty", "");
    sandbox.write("reads", "@read\nACGT\n+\nIIII\n");
    sandbox.sh("gzip -c a.fa | head -c 100 > cut; zstd -q a.fa -o packed");
    for (file, cause) in [
        ("twice", "twice has the duplicate contig name chr on lines 1 and 3"),
        ("empty", "empty is empty"),
        ("reads", "reads is FASTQ"),
        ("cut", "cut is a damaged or cut gzip file"),
        ("packed", "packed is compressed with zstd"),
    ] {
        audit(&sandbox, file).exits(2).says(cause);
        sandbox.scathe(&format!("genome a.fa {file} --out run")).exits(2).says(cause);
        assert!(!sandbox.path("run").exists() && !sandbox.path(format!("{file}.out")).exists());
    }
    audit(&sandbox, "absent").exits(5).says("absent");
}
