//! An audit over HTTP is evidence like any other.

use scathe_evidence::Folder;
use serde_json::Value;

use crate::harness::Sandbox;
use crate::{CURL, MIDDLE, sandbox};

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

#[test]
fn an_exported_page_reproduces_a_transfer_without_scathe() {
    let sandbox = sandbox();
    let lax = "-- sh -c 'curl -s $0; true' {}";
    let appends = "--python clients.py:append_anything";
    for (file, damage, reader) in [
        ("n.txt", "error-status:status=503".to_owned(), "-- curl -s {}"),
        ("n.txt", format!("cut-body:{MIDDLE}"), lax),
        ("n.txt", format!("cut-body:{MIDDLE},framing=inside-chunk,by=reset"), lax),
        ("n.txt", format!("cut-encoding:{MIDDLE}"), "-- curl -fs --compressed {}"),
        ("n.txt", format!("cut-encoding:{MIDDLE},encoding=zstd"), "-- curl -fs --compressed {}"),
        ("n.txt", format!("bad-resume:{MIDDLE},then=ignored"), appends),
        ("n.txt", format!("bad-resume:{MIDDLE},then=later"), appends),
        ("n.txt", format!("bad-resume:{MIDDLE},then=shifted"), appends),
        ("n.txt", format!("bad-resume:{MIDDLE},then=shorter"), appends),
        ("n.txt", format!("bad-resume:{MIDDLE},then=changed"), "-- curl -fs -C - -o {out} {}"),
        ("n.txt", format!("bad-resume:{MIDDLE},then=ignored,cut=no"), "-- curl -fs -r 30000-40000 {}"),
        ("n.txt", format!("rerun:{MIDDLE}"), "-- sh -c '[ -e {out} ] || curl -fso {out} $0' {}"),
        (
            "n.txt",
            "split-body:at=9".into(),
            "-- python3 -c 'import sys, urllib.request as r; print(r.urlopen(sys.argv[1]).read1(100))' {}",
        ),
        ("n.txt", format!("bad-resume:{MIDDLE},then=changed,cuts=2"), "--python clients.py:if_range_once"),
        ("n.txt", "redirect".into(), CURL),
        ("n.txt", format!("cut-body:{MIDDLE},times=once"), "--python clients.py:look_first"),
        ("n.txt", format!("cut-body:{MIDDLE},framing=inside-chunk"), "-- sh -c 'curl -fs0 $0; :' {}"),
        ("n.txt", "error-status:status=none".into(), lax),
        ("n.txt", format!("rerun:{MIDDLE}"), "-- wget -q -N -t1 {}"),
        ("n.txt", format!("rerun:{MIDDLE}"), "-- curl -fs --etag-save t --etag-compare t -o {out} {}"),
        ("n.txt", "error-status:after=1".into(), "-- curl -s -X PUT -H Transfer-Encoding:chunked -d q {} {}"),
        ("openai-chat.sse", "error-status".into(), "-- curl -sO {}"),
        ("anthropic.sse", "end-early".into(), CURL),
        ("anthropic.sse", "error-event".into(), CURL),
    ] {
        sandbox.audit(&format!("{file} --partial-output --damage {damage} {reader}")).exits(10);
        sandbox.sh("rm -rf pages");
        sandbox.scathe("export ev --out pages").exits(0);
        let script = "cd pages; sed -n '/^```bash/,/^```/{/^```/!p}' issues/*.md > ../run.sh";
        let said = sandbox.sh(&format!("{script}; bash ../run.sh || echo exit $?")).stdout;
        assert!(said.contains("Reproduced: success, with wrong data.\nexit 1"), "{damage}: {said}");
        let said = sandbox
            .sh("cd pages; sed 's/truncate -s $spared faulty; //; s/rm faulty; //' ../run.sh | bash")
            .stdout;
        assert!(said.contains("Not reproduced."), "{damage}: {said}");
    }
}
