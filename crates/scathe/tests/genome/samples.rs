//! Small assemblies, and the archives that people make from them.

use serde_json::Value;

use crate::harness::{Ran, Sandbox};

pub type Contigs = Vec<(&'static str, String)>;

pub fn bases(seed: u64, count: usize) -> String {
    let mut state = seed;
    let mut next = || {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        ['A', 'C', 'G', 'T'][(state >> 62) as usize]
    };
    (0..count).map(|_| next()).collect()
}

/// A chromosome of this length, and a plasmid that holds every IUPAC code.
pub fn assembly(seed: u64, length: usize) -> Contigs {
    vec![("chr", bases(seed, length)), ("plasmid", bases(seed + 100, 300) + "NNNNRYSWKMBDHVU")]
}

pub fn fasta(contigs: &Contigs) -> String {
    let record = |(name, bases): &(&str, String)| {
        let lines = bases.as_bytes().chunks(70).map(|line| str::from_utf8(line).unwrap());
        format!(">{name}\n{}\n", lines.collect::<Vec<_>>().join("\n"))
    };
    contigs.iter().map(record).collect()
}

pub fn truth(contigs: &Contigs) -> String {
    contigs.iter().map(|(_, bases)| bases.as_str()).collect()
}

/// Holds `a.fa` and `b.fa`, which are `assembly(1, length)` and `assembly(2, length)`.
pub fn cohort(length: usize) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("a.fa", fasta(&assembly(1, length)));
    sandbox.write("b.fa", fasta(&assembly(2, length)));
    sandbox
}

/// Like [`cohort`], with `a.fa.gz` and `b.fa.gz` from bgzip, and indexes from samtools.
pub fn indexed(length: usize) -> Sandbox {
    let sandbox = cohort(length);
    sandbox.sh("for f in a.fa b.fa; do bgzip -c $f > $f.gz; samtools faidx $f; samtools faidx $f.gz; done");
    sandbox
}

pub fn text(sandbox: &Sandbox, name: &str) -> String {
    String::from_utf8(sandbox.read(name)).unwrap()
}

pub fn sha256(content: impl AsRef<[u8]>) -> String {
    hex::encode(ring::digest::digest(&ring::digest::SHA256, content.as_ref()))
}

pub fn plan(sandbox: &Sandbox, evidence: &str) -> Value {
    serde_json::from_slice(&sandbox.read(format!("{evidence}/plan.json"))).unwrap()
}

pub fn rows(sandbox: &Sandbox, evidence: &str) -> Vec<Value> {
    sandbox.scathe(&format!("report {evidence} --format jsonl")).exits(0).json_lines()
}

pub fn verify(sandbox: &Sandbox, evidence: &str, summary: &Value) -> Ran {
    sandbox.scathe(&format!("verify {evidence} --plan-sha256 {}", summary["plan_sha256"].as_str().unwrap()))
}

/// The file of the system's htslib.
pub fn htslib(sandbox: &Sandbox) -> String {
    sandbox.sh("ldd $(command -v samtools) | awk '/libhts[.]/ { print $3 }'").stdout.trim().into()
}
