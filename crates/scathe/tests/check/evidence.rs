use std::fs;

use scathe_evidence::{Folder, LinesWriter, Receipt, Shard};
use serde_json::{Value, json};

use crate::harness::Sandbox;
use crate::{RECIPE, fixtures};

const MAGIC: &str = "--refuse-if-stdout octet-stream -- file --mime-type {}";

fn verify(sandbox: &Sandbox, out: &str) -> crate::harness::Ran {
    let plan = sandbox.json_file(&format!("{out}/summary.json"))["plan_sha256"].clone();
    sandbox.scathe(&format!("verify {out} --plan-sha256 {plan}"))
}

#[test]
fn evidence_stands_alone_and_is_verified_reported_and_replayed() {
    let sandbox = fixtures(RECIPE);
    let ran = sandbox.check("out", MAGIC).exits(10);
    let cut = sandbox.read("files/cut_0001.png");
    sandbox.sh("rm -r files");

    verify(&sandbox, "out").exits(0).prints("classified again");
    assert_eq!(sandbox.scathe("report out --format text").exits(0).stdout, ran.stdout);
    assert_eq!(sandbox.scathe("report out --format json").exits(0).json()["findings"], 1);
    sandbox
        .scathe("report out --format csv")
        .exits(0)
        .prints("f_0003,cut_0001.png,cut,png,4096,truncate:missing=50,reject");
    sandbox.scathe("replay out f_0003 --out again.png").exits(0).prints("before wrongly_accepted");
    assert_eq!(sandbox.read("again.png"), cut);
    sandbox.scathe("replay out f_9").exits(2).says("no case");
}

#[test]
fn shards_give_the_same_plan_and_rows_as_one_run() {
    let sandbox = fixtures(RECIPE);
    let whole = sandbox.check("whole", &format!("--json {MAGIC}")).exits(10).json();
    sandbox.scathe("generate recipe.yaml --out later").exits(0);
    let plan = sandbox
        .scathe(&format!("prepare check later/manifest.json --out parts --json {MAGIC}"))
        .exits(0)
        .json();
    assert_eq!(plan["plan_sha256"], whole["plan_sha256"]);
    sandbox.scathe("evaluate parts --shard 2/2").exits(0);
    sandbox.scathe("evaluate parts --shard 1/2").exits(0);
    assert_eq!(sandbox.scathe("merge parts --json").exits(0).json(), whole);
    assert_eq!(sandbox.rows("parts"), sandbox.rows("whole"));
}

type Edit = fn(&mut Forgery);

struct Forgery {
    rows: Vec<Value>,
    controls: Vec<Value>,
    summary: Value,
}

/// Edits a copy of `out` as a forger would, with every hash made right again.
fn forge(sandbox: &Sandbox, edit: Edit) {
    sandbox.sh("rm -rf forged; cp -r out forged");
    let (folder, shard) = (Folder::open(&sandbox.path("forged")).unwrap(), Shard::WHOLE);
    let path = |name| folder.path().join(shard.file(name));
    let mut forgery = Forgery {
        rows: folder.shard_observations(shard).unwrap().map(Result::unwrap).collect(),
        controls: sandbox.sh("cat out/controls.jsonl").json_lines(),
        summary: folder.summary().unwrap(),
    };
    edit(&mut forgery);
    let mut writer =
        LinesWriter::new(fs::File::create(path("observations.jsonl.zst")).unwrap(), "observations").unwrap();
    forgery.rows.iter().for_each(|row| writer.push(row).unwrap());
    writer.finish().unwrap();
    fs::write(
        path("controls.jsonl"),
        forgery.controls.iter().map(|line| format!("{line}\n")).collect::<String>(),
    )
    .unwrap();
    folder.write_document(&shard.file("done.json"), &Receipt::measure(&folder, shard).unwrap()).unwrap();
    folder.seal(&forgery.summary).unwrap();
}

#[test]
fn a_forgery_under_a_fresh_seal_is_caught() {
    let sandbox = fixtures(&format!("{RECIPE}\n  - {{id: pdf, format: pdf, size: 8kb, damage: zero-head}}"));
    sandbox.check("out", "--refuse-if-stdout application -- file --mime-type {}").exits(10);
    forge(&sandbox, |_| {});
    verify(&sandbox, "forged").exits(0);

    let forgeries: [(Edit, &str); 8] = [
        (|forgery| forgery.rows[2]["outcome"] = json!("match"), "f_0003: outcome is match"),
        (|forgery| forgery.rows[2]["answer"]["reply"] = json!("refused"), "exit 0 gives accepted"),
        (|forgery| forgery.rows[2]["answer"] = json!(null), "does not skip it"),
        (|forgery| forgery.rows[2]["answer"]["facts"] = json!({"status": 415}), "validator can give"),
        (|forgery| forgery.rows[3]["vouched"] = json!(true), "does not bear out"),
        (|forgery| drop(forgery.rows.remove(2)), "not the plan's cases"),
        (|forgery| drop(forgery.controls.pop()), "none ran after the last case"),
        (|forgery| forgery.summary["verdict"] = json!("PASS"), "summary.json"),
    ];
    for (edit, words) in forgeries {
        forge(&sandbox, edit);
        verify(&sandbox, "forged").exits(7).says(words);
    }
}
