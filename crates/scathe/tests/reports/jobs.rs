//! The page, JUnit, `diff`, `--baseline` and export on the evidence of the other jobs.

use serde_json::json;

use crate::diff::totals;
use crate::junit::junit;
use crate::page::{assert_shows, browse};
use crate::with_word;

#[test]
fn several_readers_are_reported_side_by_side_and_compared_by_name() {
    let sandbox = with_word();
    for (folder, length) in [("old/first", 2), ("old/second", 3), ("new/first", 2), ("new/third", 3)] {
        let audit = format!("audit word --every byte --guard both --out {folder} -- head -c {length} {{}}");
        sandbox.scathe(&audit).exits(10);
    }
    let page = browse(&sandbox, "old");
    assert_shows(&page["closed"], "first FAIL PASS second FAIL PASS");
    assert_shows(&page["opened"], "scathe replay old/first byte-0");
    let suites = junit(&sandbox, "old")["suites"].take();
    assert_eq!([&suites[0]["name"], &suites[0]["failures"], &suites[1]["failures"]], ["first", "2", "3"]);
    assert_eq!(sandbox.scathe("report old --format json").json()["readers"][1]["findings"], 3);
    assert_eq!(sandbox.scathe("report old --format jsonl").json_lines()[16]["reader"], "second");
    sandbox.scathe("report old --format csv").prints("reader,id,").prints("second,byte-7,");
    assert_eq!(totals(&sandbox, "old new"), json!([3, 2, 0, 16, 16]));
    sandbox.scathe("diff old/first new").exits(2).says("give a folder of the same job");
}
