//! However a plan is split, the rows are those of a single run.

use rustix::process::Signal;

use crate::gated::{CASES, Gated, rows};
use crate::harness::Sandbox;

#[test]
fn shards_that_share_a_folder_run_at_once() {
    let plan = Gated::prepare("run");
    let middles = [4, 12, 20];
    middles.into_iter().for_each(|case| plan.close(case));
    let shards =
        [1, 2, 3].map(|k| plan.evaluate(plan.sandbox.scathe_command(), &format!("--shard {k}/3 --json")));
    middles.into_iter().for_each(|case| _ = plan.held(case));
    middles.into_iter().for_each(|case| plan.open(case));
    for shard in shards {
        assert_eq!(shard.wait().exits(0).says("scathe merge run").json()["cases"], CASES / 3);
    }
    assert!(!plan.has("seal.json"));
    let summary = plan.sandbox.scathe("merge run --json").exits(10).json();
    assert_eq!(summary["integrity"]["off"], "FAIL");
    plan.assert_equals_a_single_run();
    assert_eq!(plan.sandbox.scathe("evaluate single --json").exits(10).json(), summary);
}

#[test]
fn two_runs_on_one_shard_exclude_each_other() {
    let plan = Gated::prepare("run");
    plan.close(5);
    let first = plan.evaluate(plan.sandbox.scathe_command(), "--shard 1/2");
    plan.held(5);
    plan.sandbox
        .scathe("evaluate run --shard 1/2")
        .exits(2)
        .says("another scathe is working on run/shards/1-of-2");
    plan.sandbox.scathe("evaluate run --shard 2/2").exits(0);

    first.signal(Signal::KILL);
    first.wait();
    plan.open(5);
    plan.sandbox.scathe("merge run").exits(8).says("shard 1/2");
    plan.sandbox.scathe("evaluate run").exits(10);
    plan.assert_equals_a_single_run();
}

/// Runs each shard in a copy that lost its empty folders, times and modes as a CI artefact does, and merges.
fn copies_equal_a_single_run(job: &str, options: &str, exit: i32) -> Sandbox {
    let shards = 3;
    let sandbox = Sandbox::new();
    sandbox.sh("seq 300 > lines; tar cf lines.tar lines; gzip lines");
    sandbox.write("outputs.jsonl", "{\"name\": \"Ada\", \"age\": 7}\n{\"name\": \"Bo\", \"age\": 9}\n");
    sandbox.write("recipe.yaml", "targets: [{id: cut, format: png, size: 2kb, count: 7, damage: truncate}]");
    sandbox.scathe("generate recipe.yaml --out files").exits(0);
    let plan = sandbox.scathe(&format!("prepare {job} --out single {options}")).exits(0).stdout;
    let pass_on = |from: &str, to: &str| {
        sandbox.sh(&format!("cp -r --no-preserve=all {from} {to}; find {to} -type d -empty -delete"));
    };
    let running: Vec<_> = (1..=shards)
        .map(|k| {
            pass_on("single", &format!("runner-{k}"));
            let mut command = sandbox.scathe_command();
            command.args(["evaluate", &format!("runner-{k}"), "--shard", &format!("{k}/{shards}")]);
            crate::gated::Running::start(command)
        })
        .collect();
    for (k, shard) in (1..).zip(running) {
        shard.wait().exits(0);
        pass_on(&format!("runner-{k}"), &format!("part-{k}"));
    }
    pass_on("single", "merged");
    let parts: String = (1..=shards).rev().map(|k| format!(" part-{k}")).collect();
    let merged = sandbox.scathe(&format!("merge merged{parts} --json")).exits(exit).json();
    sandbox.sh("rm -r runner-* part-*");

    assert_eq!(merged, sandbox.scathe("evaluate single --json").exits(exit).json());
    assert_eq!(rows(&sandbox, "merged"), rows(&sandbox, "single"));
    pass_on("merged", "downloaded");
    sandbox.scathe(&format!("verify downloaded --plan-sha256 {plan}")).exits(0);
    sandbox
}

#[test]
fn copies_merge_with_the_outputs_of_their_findings() {
    let sandbox = copies_equal_a_single_run("audit", "lines.tar --cases 60 --guard both -- tar xOf {}", 10);
    let rows = rows(&sandbox, "merged");
    let last = rows.iter().rfind(|row| row["outcome"] == "silent_error").unwrap();
    sandbox.scathe(&format!("replay merged {}", last["id"])).exits(0).prints("silent_error");
}

#[test]
fn copies_merge_with_every_kept_case() {
    let sandbox =
        copies_equal_a_single_run("audit", "lines.gz --cases 20 --keep all --guard both -- gzip -dc {}", 0);
    sandbox.sh("diff -r merged/cases single/cases");
}

#[test]
fn a_check_merges() {
    let sandbox = copies_equal_a_single_run("check", "files/manifest.json -- pngcheck {}", 0);
    sandbox.scathe("report merged").exits(0).prints("PASS");
}

#[test]
fn a_mutation_audit_merges_although_a_record_spans_two_shards() {
    let sandbox = copies_equal_a_single_run("mutate", "outputs.jsonl -- jq -e .age {}", 10);
    sandbox.scathe("report merged").exits(0).prints("FAIL");
}

#[test]
fn there_may_be_more_shards_than_cases() {
    let sandbox = copies_equal_a_single_run(
        "audit",
        "lines.gz --damage truncate:missing=3 --keep all -- gzip -dc {}",
        0,
    );
    assert_eq!(rows(&sandbox, "merged").len(), 1);
}

#[test]
fn a_folder_keeps_the_split_that_it_was_begun_in() {
    let plan = Gated::prepare("run");
    plan.sandbox.scathe("evaluate run --shard 2/2").exits(0);
    plan.sandbox.scathe("evaluate run --shard 1/3").exits(2).says("use --shard K/2");
    plan.sandbox.scathe("evaluate run").exits(10);
    plan.sandbox.scathe("evaluate run --shard 1/3").exits(2).says("use --shard K/2");
    plan.sandbox.scathe("evaluate run --shard 1/2").exits(0);
    for shard in ["0/2", "3/2", "1/0", "2", "1/10001", "a/b"] {
        plan.sandbox.scathe(&format!("evaluate run --shard {shard}")).exits(2).says("K from 1 to N");
    }
}
