//! `scathe audit --reader` on archives that other tools wrote.

use serde_json::Value;

use crate::harness::Sandbox;
use crate::samples::{assembly, bases, fasta, indexed, plan, rows, text, truth, verify};

const ONE_CASE: &str = "--damage truncate:keep=30";

fn off(summary: &Value, outcome: &str) -> u64 {
    summary["counts"]["off"][outcome].as_u64().unwrap()
}

/// The seekable format, from its specification: plain frames, then a table of their sizes.
fn seekable(text: &[u8], frame_bytes: usize) -> Vec<u8> {
    let word = |number: usize| u32::try_from(number).unwrap().to_le_bytes();
    let mut archive = Vec::new();
    let mut table = Vec::new();
    for piece in text.chunks(frame_bytes) {
        let frame = zstd::bulk::compress(piece, 1).unwrap();
        table.extend([word(frame.len()), word(piece.len())].concat());
        archive.extend(frame);
    }
    table.extend([&word(table.len() / 8)[..], &[0], &word(0x8F92_EAB1)].concat());
    [&archive[..], &word(0x184D_2A5E), &word(table.len()), &table].concat()
}

#[test]
fn bgzip_and_samtools_archives_run_the_protocol_with_their_sidecars() {
    let sandbox = indexed(2000);
    let protocol = "--protocol axis5 --fasta a.fa b.fa --json";
    let bgzf =
        format!("audit a.fa.gz --reader bgzf {protocol} --donor b.fa.gz --built-with 'bgzip -c' --out bgzf");
    let summary = sandbox.scathe(&bgzf).exits(0).json();
    assert_eq!((&summary["conforming"], &summary["cases"]), (&true.into(), &100.into()));
    let spec = &plan(&sandbox, "bgzf")["spec"];
    let sidecars: Vec<_> =
        spec["sidecars"].as_array().unwrap().iter().map(|sidecar| &sidecar["name"]).collect();
    assert_eq!(sidecars, ["a.fa.gz.fai", "a.fa.gz.gzi", "requests.jsonl.zst"]);
    assert_eq!(spec["genome"]["built_with"]["command"], "bgzip -c");
    assert_eq!(text(&sandbox, "bgzf/inputs/truth"), truth(&assembly(1, 2000)));

    let plain = format!("audit a.fa --reader faidx {protocol} --donor b.fa --out plain");
    let summary = sandbox.scathe(&plain).exits(10).json();
    assert_eq!(summary["integrity"]["off"], "FAIL");
    verify(&sandbox, "plain", &summary).exits(0);
}

#[test]
fn soft_masked_bases_and_an_empty_contig_pass_the_control() {
    let sandbox = Sandbox::new();
    sandbox
        .write("data:m.fa", ">chr masked\r\nACGTacgt\r\nnnRy\r\n>none\r\n>last\r\nACGTACGT\r\nACGTACGT\r\n");
    sandbox.sh("samtools faidx ./data:m.fa");
    sandbox
        .scathe(&format!("audit data:m.fa --reader faidx --fasta data:m.fa {ONE_CASE} --out run"))
        .exits(0);
    assert_eq!(text(&sandbox, "run/inputs/truth"), "ACGTACGTNNRYACGTACGTACGTACGT");
}

#[test]
fn seekable_zstd_may_hold_fasta_or_bare_bases() {
    let sandbox = indexed(2000);
    let contigs = assembly(1, 2000);
    let audit = |archive: &str| {
        sandbox.scathe(&format!("audit {archive} --reader zstd-seekable --fasta a.fa {ONE_CASE}"))
    };
    let saved = fasta(&contigs).to_lowercase().replace("chr", "chr one").replace('\n', "\r\n");
    sandbox.write("text.zst", seekable(saved.as_bytes(), 500));
    sandbox.write("bare.zst", seekable(truth(&contigs).as_bytes(), 500));
    sandbox.write("longer.zst", seekable((truth(&contigs) + "A").as_bytes(), 500));
    sandbox.sh("zstd -q a.fa -o plain.zst");
    audit("text.zst").exits(0);
    audit("bare.zst").exits(0);
    audit("longer.zst").exits(11);
    audit("plain.zst").exits(11).says("no seek table");
}

#[test]
fn a_missing_index_is_named_and_never_built() {
    let sandbox = indexed(200);
    sandbox.sh("rm a.fa.gz.gzi");
    let ran = sandbox.scathe("audit a.fa.gz --reader bgzf --fasta a.fa --out run").exits(2);
    ran.says("a.fa.gz.gzi").says("samtools faidx a.fa.gz");
    assert!(!sandbox.path("a.fa.gz.gzi").exists() && !sandbox.path("run").exists());
}

#[test]
fn each_htslib_reader_takes_only_its_own_format() {
    let sandbox = indexed(200);
    sandbox.scathe("audit a.fa --reader bgzf --fasta a.fa").exits(2).says("--reader faidx");
    sandbox.scathe("audit a.fa.gz --reader faidx --fasta a.fa").exits(2).says("--reader bgzf");
}

#[test]
fn an_archive_that_is_not_the_fastas_fails_its_control_and_says_where() {
    let sandbox = indexed(200);
    let audit =
        |file: &str| sandbox.scathe(&format!("audit a.fa.gz --reader bgzf --fasta {file} {ONE_CASE}"));
    sandbox.write("edited.fa", text(&sandbox, "a.fa").replace("NNNNR", "NNNNA"));
    audit("edited.fa").exits(11).says("position 305 of contig plasmid").says("'A'").says("'R'");
    sandbox.write("other.fa", ">chrX\nACGT\n");
    audit("other.fa").exits(11).says("the archive has no contig chrX of other.fa");
}

#[test]
fn contigs_that_no_fasta_names_are_refused_by_the_protocol_and_noted_outside_it() {
    let sandbox = indexed(200);
    sandbox.sh("samtools faidx a.fa chr > part.fa");
    let audit = "audit a.fa.gz --reader bgzf --fasta part.fa";
    sandbox.scathe(&format!("{audit} --protocol axis5 --donor b.fa.gz")).exits(2).says("plasmid");
    sandbox.scathe(&format!("{audit} {ONE_CASE}")).exits(0).says("1 of the archive's contigs");
}

#[test]
fn the_default_plan_and_every_cut_run_outside_the_protocol() {
    let sandbox = Sandbox::new();
    sandbox.write("t.fa", format!(">c\n{}\n", bases(1, 30)));
    sandbox.sh("bgzip -c t.fa > t.gz; samtools faidx t.fa; samtools faidx t.gz");

    let summary = sandbox
        .scathe("audit t.fa --reader faidx --fasta t.fa --cases 40 --out drawn --json")
        .exits(10)
        .json();
    assert_eq!(summary["cases"], 40);
    verify(&sandbox, "drawn", &summary).exits(0);

    // Only cuts in the 28 bytes of the end-of-file block leave the bases whole.
    let summary =
        sandbox.scathe("audit t.gz --reader bgzf --fasta t.fa --every cut --out cut --json").exits(0).json();
    assert_eq!((off(&summary, "harmless"), off(&summary, "silent_error")), (28, 0));
    sandbox.sh("head -c -28 t.gz > short.gz; cp t.gz.fai short.gz.fai; cp t.gz.gzi short.gz.gzi");
    sandbox.sh("samtools faidx short.gz c").prints(&bases(1, 30));
}

#[test]
fn a_wrong_index_is_a_silent_error_behind_intact_checksums() {
    let sandbox = indexed(200);
    assert!(text(&sandbox, "a.fa.gz.fai").starts_with("chr\t200\t5\t"));
    let audit = "audit a.fa.gz --reader bgzf --fasta a.fa --json";
    // The offset 5 becomes 7.
    let shifted = format!("{audit} --aim a.fa.gz.fai --damage bit:at=8,bit=1 --out fai");
    let summary = sandbox.scathe(&shifted).exits(10).json();
    assert_eq!(rows(&sandbox, "fai")[0]["outcome"], "silent_error");
    verify(&sandbox, "fai", &summary).exits(0);

    // Were the index rebuilt, these would be harmless.
    let summary = sandbox.scathe(&format!("{audit} --aim a.fa.gz.gzi --every cut")).exits(0).json();
    assert_eq!(off(&summary, "refusal"), 8);
}

#[test]
fn an_archive_above_64_mib_runs_only_outside_the_protocol() {
    let sandbox = indexed(200);
    // The index knows nothing of the padding, so only the archive is large.
    sandbox.sh("cp a.fa big.fa; cp a.fa.fai big.fa.fai; truncate -s 65M big.fa");
    let audit = "audit big.fa --reader faidx --fasta a.fa";
    sandbox
        .scathe(&format!("{audit} --protocol axis5 --donor b.fa"))
        .exits(2)
        .says("64 MiB")
        .says("--protocol");
    sandbox.scathe(&format!("{audit} --damage bit:at=9,bit=1")).exits(10);
}

#[test]
fn the_protocol_refuses_an_equal_donor_and_too_many_bases() {
    let sandbox = indexed(200);
    let audit = "audit a.fa.gz --reader bgzf --protocol axis5";
    sandbox.sh("cp a.fa.gz twin.gz");
    sandbox.scathe(&format!("{audit} --fasta a.fa --donor twin.gz")).exits(2).says("donor");
    sandbox.write("long.fa", format!(">chr\n{}\n", "A".repeat((8 << 20) + 1)));
    let ran = sandbox.scathe(&format!("{audit} --fasta long.fa --donor b.fa.gz")).exits(2);
    ran.says("bound of 8 MiB").says("leave out --protocol");
}

#[test]
fn options_that_would_bypass_the_fasta_are_refused() {
    let sandbox = indexed(200);
    sandbox.scathe("audit a.fa --reader faidx").exits(2).says("--fasta");
    sandbox.scathe("audit a.fa --fasta a.fa -- cat").exits(2).says("--reader");
    for extra in ["--truth a.fa", "--ignore A", "--ok-exit 1", "-- cat"] {
        sandbox.scathe(&format!("audit a.fa --reader faidx --fasta a.fa {extra}")).exits(2);
    }
}
