//! What `merge` refuses. Each refusal leaves the folder able to merge once the cause is gone.

use crate::harness::Sandbox;

const PREPARE: &str = "prepare audit lines.gz --cases 12";

/// Shard 1 of 2 is done in `one`, and `two` is a fresh copy.
fn half_done(reader: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.sh(r#"seq 300 | gzip > lines.gz; printf '#!/bin/sh\necho "$MARK"; exec gzip -dc "$1"\n' > reader; chmod +x reader"#);
    sandbox.scathe(&format!("{PREPARE} --out one -- {reader}")).exits(0);
    sandbox.sh("cp -r one two");
    sandbox.scathe("evaluate one --shard 1/2").exits(0);
    sandbox
}

#[track_caller]
fn merges_after_all(sandbox: &Sandbox) {
    assert!(!sandbox.path("one/seal.json").exists());
    assert!(!sandbox.path("one/shards/2-of-2").exists());
    sandbox.scathe("evaluate two --shard 2/2").exits(0);
    sandbox.scathe("merge one two").exits(0);
    sandbox.scathe("merge one two").exits(0);
}

#[test]
fn a_missing_shard_is_named() {
    let sandbox = half_done("gzip -dc {}");
    sandbox.scathe("merge one two").exits(8).says("unfinished: shard 2/2;").says("evaluate one --shard 2/2");
    merges_after_all(&sandbox);
}

#[test]
fn another_plan_is_refused_beside_the_folder_and_inside_it() {
    let sandbox = half_done("gzip -dc {}");
    sandbox.scathe(&format!("{PREPARE} --seed 5 --out other -- gzip -dc {{}}")).exits(0);
    sandbox.scathe("evaluate other --shard 2/2").exits(0);
    sandbox.scathe("merge one other").exits(7).says("other holds another plan:");
    sandbox.sh("cp -r other/shards two/");
    sandbox.scathe("merge one two").exits(7).says("two/shards/2-of-2: is shard 2/2 of another plan");
    sandbox.sh("rm -r two/shards");
    merges_after_all(&sandbox);
}

#[test]
fn a_different_reader_executable_is_refused() {
    let sandbox = half_done("./reader {}");
    sandbox.sh("cp reader reader.old; echo '# a later version' >> reader");
    sandbox.scathe("evaluate two --shard 2/2").exits(7).says("reader is different");
    sandbox.scathe(&format!("{PREPARE} --out other -- ./reader {{}}")).exits(0);
    sandbox.scathe("evaluate other --shard 2/2").exits(0);
    sandbox
        .scathe("merge one other")
        .exits(7)
        .says("other holds another plan, with a different reader executable");
    sandbox.sh("mv reader.old reader");
    merges_after_all(&sandbox);
}

#[test]
fn a_shard_that_changed_is_named() {
    let sandbox = half_done("gzip -dc {}");
    sandbox.scathe("evaluate two --shard 2/2").exits(0);
    for file in ["observations.jsonl.zst", "blobs.pack", "controls.jsonl"] {
        for (change, why) in [("echo >>", "changed after its shard was finished"), ("rm", "is missing")] {
            sandbox.sh(&format!("rm -rf bad; cp -r two bad; {change} bad/shards/2-of-2/{file}"));
            let refused = sandbox.scathe("merge one bad").exits(7).says("shard 2/2 cannot be trusted");
            refused.says(&format!("bad/shards/2-of-2/{file}: {why}"));
        }
    }
    merges_after_all(&sandbox);
}

#[test]
fn another_split_is_refused() {
    let sandbox = half_done("gzip -dc {}");
    sandbox.sh("cp -r two other");
    sandbox.scathe("evaluate other --shard 3/3").exits(0);
    sandbox.scathe("merge one other").exits(7).says("other was run in 3 shards and an earlier folder in 2");
    merges_after_all(&sandbox);
}

#[test]
fn machines_whose_clean_outputs_differ_are_refused() {
    let sandbox = half_done("./reader {}");
    sandbox.sh("cp -r two other");
    sandbox.sh(&format!("MARK=elsewhere '{}' evaluate other --shard 2/2", env!("CARGO_BIN_EXE_scathe")));
    sandbox.scathe("merge one other").exits(7).says("clean output in other differs from that in one");
    merges_after_all(&sandbox);
}
