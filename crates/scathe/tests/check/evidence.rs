use crate::{RECIPE, fixtures};

const MAGIC: &str = "--refuse-if-stdout octet-stream -- file --mime-type {}";

#[test]
fn evidence_stands_alone_and_is_verified_reported_and_replayed() {
    let sandbox = fixtures(RECIPE);
    let ran = sandbox.check("out", &format!("--verbose {MAGIC}")).exits(10);
    let cut = sandbox.read("files/cut_0001.png");
    sandbox.sh("rm -r files");

    sandbox.verify("out").exits(0).prints("classified again");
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
    assert_eq!(sandbox.scathe("merge parts --json").exits(10).json(), whole);
    assert_eq!(sandbox.rows("parts"), sandbox.rows("whole"));
}
