//! The verifier's own scan catches a plan whose truth or requests are not its FASTA's.

use serde_json::json;

use crate::harness::Ran;
use crate::samples::{indexed, plan, sha256, text};

/// Prepares a plan, puts other FASTA in it as a faulty campaign might, evaluates it, and verifies it.
fn verified_with(change: fn(String) -> String) -> Ran {
    let sandbox = indexed(200);
    sandbox
        .scathe("prepare audit a.fa.gz --reader bgzf --fasta a.fa --damage truncate:keep=30 --out run")
        .exits(0);
    let other = change(text(&sandbox, "a.fa"));
    let mut plan = plan(&sandbox, "run");
    plan["inputs"]["fasta-1"] = json!({"bytes": other.len(), "sha256": sha256(&other)});
    sandbox.write("run/plan.json", plan.to_string());
    sandbox.write("run/inputs/fasta-1", &other);
    sandbox.write("a.fa", &other);
    // This ends by verifying too, so only the seal shows that the cases ran.
    sandbox.scathe("evaluate run");
    assert!(sandbox.path("run/seal.json").exists());
    sandbox.scathe(&format!("verify run --plan-sha256 {}", sha256(plan.to_string())))
}

#[test]
fn the_same_bases_saved_another_way_still_verify() {
    verified_with(|fasta| fasta.to_lowercase()).exits(0);
}

#[test]
fn another_base_name_length_or_contig_is_a_mismatch() {
    verified_with(|fasta| fasta.replace("NNNNR", "NNNNA"))
        .exits(7)
        .says("the truth is not the bases of the FASTA");
    verified_with(|fasta| fasta.replace("plasmid", "phage")).exits(7).says("request 2 is not contig phage");
    verified_with(|fasta| fasta + "A\n").exits(7).says("with 316 bases");
    verified_with(|fasta| fasta + ">more\nA\n").exits(7).says("request 3 is not contig more");
    verified_with(|fasta| fasta.split(">plasmid").take(1).collect()).exits(7).says("the requests are not");
}
