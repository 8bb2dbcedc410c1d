//! `report --out` and `recipe fmt -w` replace a file, and only the right one.

use crate::{JOBS, sandbox, sh};

#[test]
fn a_read_only_file_is_not_replaced_even_by_root() {
    let sandbox = sandbox();
    let recipe = "targets:   [{id: a, format: txt, size: 1kb}]\n\n\n";
    sandbox.write("kept.yaml", recipe);
    sh(&sandbox, "chmod 444 kept.yaml");
    sandbox.scathe("recipe fmt -w kept.yaml").exits(5);
    assert_eq!(sandbox.read("kept.yaml"), recipe.as_bytes());
}

#[test]
fn every_report_can_be_replaced_by_any_other() {
    let sandbox = sandbox();
    for (number, (job, program)) in JOBS.into_iter().enumerate() {
        sh(&sandbox, &format!("job {job} --out e{number} {program}"));
    }
    sh(&sandbox, "mkdir both; cp -r e0 both/a; cp -r e0 both/b; touch r
        for evidence in e0 e1 e2 e3 both; do
            for format in text json jsonl csv junit html; do scathe report $evidence --format $format --out r; done
        done
        for format in text json csv html text; do scathe compare both --format $format --out r; done");
}

#[test]
fn a_file_that_is_no_report_is_never_replaced() {
    let sandbox = sandbox();
    sandbox.write("log", "PASS  my own test\n");
    sandbox.write("page.html", "<!DOCTYPE html><title>scathe notes</title>");
    sandbox.write("rows.csv", "id,outcome\n1,fine\n");
    sandbox.write("list", "word -- cat {}\n");
    sh(
        &sandbox,
        "job audit word --cases 2 --out e -- cat {}; scathe prepare audit word --cases 2 --json --out p -- cat > anchor.json; ln -s word link; ln -s e/cases/new dangling",
    );
    let files = "cat word log page.html rows.csv outputs.jsonl fx/manifest.json e/*.json; ls . e";
    let before = sh(&sandbox, files).stdout;
    for out in
        ["word", "link", "anchor.json", "log", "page.html", "rows.csv", "outputs.jsonl", "fx/manifest.json"]
    {
        sandbox.scathe(&format!("report e --out {out}")).exits(2).says("is no report of scathe's");
    }
    for out in ["e/summary.json", "new/../e/summary.json", "dangling"] {
        sandbox.scathe(&format!("report e --out {out}")).exits(2).says("inside the evidence");
    }
    sandbox.scathe("compare --run list --out list").exits(2).says("is no report");
    assert_eq!(sh(&sandbox, files).stdout, before);
}

#[test]
fn a_replaced_file_keeps_its_mode_and_its_links() {
    let sandbox = sandbox();
    sandbox.write("real.yaml", "seed:    1\n");
    let ran = sh(
        &sandbox,
        "job audit word --cases 2 --out e -- cat {}
        ln -s real.yaml r.yaml; chmod 664 real.yaml; scathe recipe fmt -w r.yaml
        ln -s real.txt r.txt; scathe report e --out r.txt; chmod 660 real.txt; scathe report e --out r.txt
        test -L r.yaml; test -L r.txt; cat real.yaml; stat -c %a real.yaml real.txt",
    );
    assert_eq!(ran.stdout, "seed: 1\n664\n660\n");
}

#[test]
fn a_redirected_stdout_is_written_to_and_not_replaced() {
    let ran = sh(
        &sandbox(),
        "job audit word --cases 2 --out e -- cat {}
        { echo before; scathe report e --format csv --out /dev/stdout; echo after; } > log
        scathe report e --format csv --out /dev/fd/3 3>> log; cut -d, -f1 log | grep -vF -e -",
    );
    assert_eq!(ran.stdout, "before\nid\nafter\nid\n");
}
