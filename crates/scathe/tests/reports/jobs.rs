//! The page, JUnit, `diff`, `--baseline` and export on the evidence of the other jobs.

use serde_json::json;

use crate::diff::totals;
use crate::harness::{Ran, Sandbox};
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
    assert_shows(&page["closed"], "first FAIL PASS 8 - 0 0 0 2 second FAIL PASS 8 - 0 0 0 3");
    assert_shows(&page["opened"], "scathe replay old/first byte-0");
    let suites = junit(&sandbox, "old")["suites"].take();
    assert_eq!([&suites[0]["name"], &suites[0]["failures"], &suites[1]["failures"]], ["first", "2", "3"]);
    assert_eq!(sandbox.scathe("report old --format json").json()["readers"][1]["findings"], 3);
    assert_eq!(sandbox.scathe("report old --format jsonl").json_lines()[16]["reader"], "second");
    sandbox.scathe("report old --format csv").prints("reader,id,").prints("second,byte-7,");
    assert_eq!(totals(&sandbox, "old new"), json!([3, 2, 0, 16, 16]));
    sandbox.scathe("diff old/first new").exits(2).says("give a folder of the same job");
}

#[test]
fn the_page_of_a_genome_run_sets_its_formats_side_by_side() {
    let sandbox = Sandbox::new();
    sandbox.sh("for name in G27 SJM180; do
                  zcat /usr/share/doc/ragout/examples/H.Pylori/references/$name.fasta.gz | head -30 > $name.fa
                done");
    sandbox.scathe("genome G27.fa SJM180.fa --readers faidx,bgzf --out run").exits(0).leads_with("FAIL");
    sandbox.scathe("report run/faidx --format html").prints("badge fail").omits("badge pass");
    let page = browse(&sandbox, "run");
    assert_shows(&page["closed"], "FAIL 1 of 2 formats returned wrong data and reported success: faidx.");
    assert_shows(&page["closed"], "bgzf 0% PASS PASS");
    assert_shows(&page["closed"], "faidx 55% FAIL PASS");
    assert_shows(&page["opened"], "scathe replay run/faidx ");
}

/// Audits a validator that looks only for the given text.
fn mutate(sandbox: &Sandbox, wanted: &str, options: &str) -> Ran {
    sandbox.scathe(&format!("mutate responses.jsonl {options} -- grep -q {wanted} {{}}"))
}

#[test]
fn survivors_are_shown_failed_and_exported() {
    let sandbox = Sandbox::new();
    sandbox.write("responses.jsonl", r#"{"name": "<script>x</script>", "age": 7}"#);
    let findings = mutate(&sandbox, "age", "--json --out e").exits(10).json()["findings"].take();
    let page = browse(&sandbox, "e");
    assert_shows(&page["closed"], &format!("FAIL The validator accepted {findings} of"));
    assert_shows(&page["closed"], "bad outputs. What got through:");
    assert_shows(&page["closed"], "The schema lane");
    assert_shows(&page["opened"], "scathe replay e ");
    assert_shows(&page["opened"], "</script>");
    assert_eq!(junit(&sandbox, "e")["failures"], findings.to_string());
    sandbox.scathe("export e --out found").exits(0);
    let accepted = sandbox
        .sh("for case in found/cases/*; do cmp -s $case/*.json || grep -l age $case/variant.json; done");
    assert_eq!(findings, accepted.stdout.lines().count());
}

#[test]
fn a_survivor_is_known_only_for_the_same_response_wherever_it_stands() {
    let sandbox = Sandbox::new();
    let first = r#"{"name": "Ada", "age": 7}"#;
    let second = r#"{"name": "Bo", "age": 9}"#;
    sandbox.write("responses.jsonl", format!("{first}\n{second}\n"));
    mutate(&sandbox, "age", "--out known").exits(10);
    sandbox.write("responses.jsonl", format!("{second}\n{first}\n"));
    mutate(&sandbox, "age", "--baseline known").exits(0).prints("No new findings");
    mutate(&sandbox, "a", "--baseline known").exits(10).prints("unattributed_rejection -> survived");
    sandbox.write("responses.jsonl", first.replace("Ada", "Eve"));
    mutate(&sandbox, "age", "--baseline known").exits(10).prints("not in the older run");
    sandbox
        .scathe("audit responses.jsonl --baseline known -- cat {}")
        .exits(2)
        .says("holds `mutate` evidence");
}

#[test]
fn a_check_is_shown_failed_and_compared_by_content() {
    let sandbox = Sandbox::new();
    let generate = "generate --format png --size 2kb --count 2 --damage zero-head:bytes=16";
    sandbox.scathe(&format!("{generate} --out files")).exits(0);
    sandbox.scathe(&format!("{generate} --seed 5 --out others")).exits(0);
    sandbox.scathe("check files/manifest.json --out strict -- pngcheck {}").exits(0);
    sandbox.scathe("check files/manifest.json --out lax -- true").exits(10);
    let page = browse(&sandbox, "lax");
    assert_shows(&page["closed"], "2 wrongly_accepted");
    assert_shows(&page["opened"], "zero-head:bytes=16");
    assert_eq!(junit(&sandbox, "lax")["failures"], "2");
    assert_eq!(junit(&sandbox, "strict")["failures"], "0");
    sandbox.scathe("diff strict lax").exits(10).prints("2 new findings: match -> wrongly_accepted");
    assert_eq!(totals(&sandbox, "lax strict"), json!([0, 0, 2, 0, 0]));
    sandbox.scathe("check files/manifest.json --baseline lax -- true").exits(0);
    sandbox
        .scathe("check others/manifest.json --baseline lax -- true")
        .exits(10)
        .prints("the manifest's files");
}

#[test]
fn a_check_has_the_same_groups_in_a_terminal_and_on_its_page() {
    let sandbox = Sandbox::new();
    sandbox.scathe("generate --preset upload-validation --format png --limit 32kb --out files").exits(0);
    sandbox.scathe("check files/manifest.json --out e -- pngcheck {}").exits(10);
    let page = browse(&sandbox, "e");
    assert_eq!(page["groups"], json!(["1 wrongly_accepted", "8 wrongly_accepted", "1 wrongly_accepted"]));
    assert_shows(&page["closed"], "8 wrongly_accepted expected reject (extension_rule)");
    let replayed = |format: &str| -> Vec<String> {
        let report = sandbox.scathe(&format!("report e --format {format}")).exits(0).stdout;
        report.split("scathe replay e ").skip(1).map(|rest| rest[.."f_0001".len()].to_owned()).collect()
    };
    assert_eq!(replayed("html").len(), 3);
    assert_eq!(replayed("html"), replayed("text"));
}
