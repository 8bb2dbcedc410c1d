//! An audit over HTTP is evidence like any other.

use scathe_evidence::Folder;
use serde_json::Value;

use crate::harness::Sandbox;
use crate::{CURL, sandbox};

const WGET: &str = "-- wget -q --waitretry=0 -O {out} {}";

/// The rows as they are stored, with more than a report shows.
fn observations(sandbox: &Sandbox) -> Vec<Value> {
    let folder = Folder::open(&sandbox.path("ev")).unwrap();
    folder.observations().unwrap().map(|row| row.unwrap().1).collect()
}

#[test]
fn one_job_and_eight_give_the_same_rows() {
    let sandbox = sandbox();
    for audit in [format!("n.txt {WGET}"), "openai-chat.sse --python chat.py:ask".into()] {
        let [one, eight] = [1, 8].map(|jobs| {
            sandbox.audit(&format!("--jobs {jobs} {audit}")).exits(10);
            observations(&sandbox)
        });
        assert_eq!(one.len(), 80);
        one.iter().zip(&eight).for_each(|(one, eight)| assert_eq!(one, eight));
    }
}

#[test]
fn it_is_replayed_compared_sharded_and_kept_as_a_baseline() {
    let sandbox = sandbox();
    let careless = "n.txt --cases 12 -- curl -s {}";
    let ran = sandbox.audit(careless).exits(10);
    sandbox.scathe(ran.offered("replay")).prints("silent_error").prints("recorded the same outcome");
    sandbox.scathe(ran.offered("verify")).exits(0).prints("how much of each fault the reader met");
    sandbox.scathe("report ev --out report.html").exits(0);

    sandbox.scathe(&format!("audit n.txt --http --cases 12 --out careful {CURL}")).exits(0);
    sandbox.scathe("compare ev careful").exits(0).prints("1 of 2 runs returned wrong data");

    sandbox.scathe(&format!("audit --http --baseline ev --out again {careless}")).exits(0);
    sandbox.scathe(&format!("audit --http --baseline careful --out worse {careless}")).exits(10);

    sandbox.scathe(&format!("prepare audit --http --out parts {careless}")).exits(0);
    sandbox.scathe("evaluate parts --shard 2/2");
    sandbox.scathe("evaluate parts --shard 1/2");
    sandbox.scathe("merge parts").exits(10);
    assert_eq!(sandbox.scathe("report parts --format jsonl").json_lines(), sandbox.rows());
}
