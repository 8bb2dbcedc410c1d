//! Forged plans of a native reader.

use std::sync::LazyLock;

use serde_json::json;

use crate::forgery::{refused_under_own_anchor, remove};
use crate::genuine::{Genuine, audit_in};
use crate::harness::Sandbox;

static NATIVE: LazyLock<Genuine> = LazyLock::new(|| {
    let sandbox = Sandbox::new();
    sandbox.write("a.fa", ">chr\nGATTACACATTAGGCC\n");
    sandbox.write("b.fa", ">other\nTTTTGGGGCCCCAAAA\n");
    sandbox.sh("samtools faidx a.fa");
    audit_in(&sandbox, "a.fa --protocol axis5 --reader faidx --fasta a.fa --donor b.fa")
});

#[test]
fn the_reader_must_be_asked_for_every_contig_of_the_fasta() {
    refused_under_own_anchor(
        &NATIVE,
        &[
            ("requests every contig", |forged| forged.spec()["genome"]["unrequested"] = json!(1)),
            ("the reader is not given", |forged| forged.spec()["sidecars"][1]["name"] = json!("another")),
            ("the reader is not given", |forged| forged.spec()["sidecars"][1]["input"] = json!("donor")),
            ("a native reader, and no FASTA", |forged| remove(forged.spec(), "genome")),
            ("FASTA, and no native reader", |forged| forged.spec()["reader"]["kind"] = json!("command")),
        ],
    );
}
