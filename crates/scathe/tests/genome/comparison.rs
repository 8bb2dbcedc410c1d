//! `scathe genome`: every format under the protocol.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::harness::{Ran, Sandbox};
use crate::samples::{assembly, bases, cohort, fasta, plan, rows, sha256, text, truth, verify};

/// Long enough for two BGZF blocks and two zstd frames.
const TWO_BLOCKS: usize = 70_000;

fn genome(sandbox: &Sandbox, options: &str) -> Vec<Value> {
    let ran = sandbox.scathe(&format!("genome a.fa b.fa --out run --json {options}")).exits(0);
    ran.json()["readers"].as_array().unwrap().clone()
}

#[test]
fn every_format_runs_the_whole_protocol_against_the_fasta() {
    let sandbox = cohort(3000);
    let report = sandbox.scathe("genome a.fa b.fa --out run --json").exits(0).json();
    let readers = report["readers"].as_array().unwrap();
    let names: Vec<_> = readers.iter().map(|row| row["reader"].as_str().unwrap()).collect();
    assert_eq!(names, ["faidx", "bgzf", "zstd-seekable", "zstd-seekable-checksums", "ragc"]);
    assert_eq!(report["not_measured"][0]["reader"], "agc");

    let [first, second] = [1, 2].map(|seed| truth(&assembly(seed, 3000)));
    for (name, summary) in names.into_iter().zip(readers) {
        let evidence = format!("run/{name}");
        assert_eq!(summary["evidence"], evidence);
        assert_eq!(summary["archive_bytes"], sandbox.read(format!("{evidence}/inputs/target")).len());
        assert_eq!(summary["conforming"], true);
        for counts in [&summary["counts"]["on"], &summary["counts"]["off"]] {
            let counts = counts.as_object().unwrap();
            assert_eq!((counts.len(), counts.values().filter_map(Value::as_u64).sum()), (6, 100), "{name}");
        }
        assert_eq!(summary["counts"]["on"]["detected"], 100);
        assert_eq!(summary["counts"]["off"]["detected"], 0);
        assert_eq!(summary["integrity"]["on"], "PASS");

        let expected = if name == "ragc" { format!("{first}{second}") } else { first.clone() };
        assert_eq!(text(&sandbox, &format!("{evidence}/inputs/truth")), expected);
        let clean = sandbox.sh(&format!("head -2 {evidence}/controls.jsonl | tail -1")).json();
        assert_eq!(clean["reader"]["output"]["sha256"], sha256(&expected), "{clean}");

        let stored = sandbox.sh(&format!("zstd -dc {evidence}/shards/*/observations.jsonl.zst")).json_lines();
        let started = |guard| {
            stored
                .iter()
                .filter(|row| {
                    row["guard"] == guard && (row["decoder_started"] == true || row["reader"].is_object())
                })
                .count()
        };
        assert_eq!((started("on"), started("off")), (0, 100));
        verify(&sandbox, &evidence, summary).exits(0).prints("FASTA");
    }
    assert_eq!(readers[0]["integrity"]["off"], "FAIL");
    assert!(
        readers[2]["counts"]["off"]["silent_error"].as_u64()
            > readers[3]["counts"]["off"]["silent_error"].as_u64()
    );

    let [bgzf, checked, ragc] = ["bgzf", "zstd-seekable-checksums", "ragc"]
        .map(|name| plan(&sandbox, &format!("run/{name}"))["spec"].clone());
    let htslib = bgzf["genome"]["versions"]["htslib"].as_str().unwrap();
    sandbox.sh("samtools --version").prints(&format!("Using htslib {htslib}"));
    assert_eq!(bgzf["genome"]["built_with"], json!({"level": "6", "line_width": "60", "writer": "htslib"}));
    assert!(bgzf["reader"]["files"][0]["content"]["sha256"].is_string());
    assert_eq!(checked["genome"]["built_with"]["frame_checksums"], "true");
    assert_eq!(ragc["genome"]["built_with"]["kmer"], "31");
}

#[test]
fn archives_open_in_each_formats_own_tools() {
    let sandbox = cohort(TWO_BLOCKS);
    genome(&sandbox, "--readers faidx,zstd-seekable");
    let expected = sandbox.sh("samtools faidx a.fa chr plasmid").stdout;
    for command in [
        "samtools faidx run/archives/target.fa chr plasmid",
        "zstd -dc run/archives/target.fa.zst",
        "zstd -dc run/archives/target.checksums.fa.zst",
    ] {
        assert_eq!(sandbox.sh(command).stdout, expected, "{command}");
    }
}

#[test]
fn bgzf_opens_in_samtools_and_agrees_with_it_on_each_case() {
    let sandbox = cohort(TWO_BLOCKS);
    genome(&sandbox, "--readers bgzf");
    sandbox.sh("cp run/archives/target.fa.gz* . && bgzip -t target.fa.gz");
    let samtools_is_right = || {
        let ran =
            sandbox.command("samtools").args(["faidx", "target.fa.gz", "chr", "plasmid"]).output().unwrap();
        let lines = ran.stdout.split(|&byte| byte == b'\n').filter(|line| !line.starts_with(b">"));
        ran.status.success()
            && lines
                .collect::<Vec<_>>()
                .concat()
                .eq_ignore_ascii_case(truth(&assembly(1, TWO_BLOCKS)).as_bytes())
    };
    assert!(samtools_is_right());

    let mut compared = 0;
    for row in rows(&sandbox, "run/bgzf").iter().filter(|row| row["guard"] == "off") {
        let damaged = sandbox.read(format!("run/bgzf/cases/{}/damaged", row["id"].as_str().unwrap()));
        sandbox.write("target.fa.gz", damaged);
        assert_eq!(samtools_is_right(), row["outcome"] == "harmless", "{row}");
        compared += 1;
    }
    assert_eq!(compared, 100);
}

#[test]
fn the_table_has_both_guards_and_a_second_run_has_the_same_plans() {
    let sandbox = cohort(1000);
    let summaries = genome(&sandbox, "--readers ragc");
    let ran = sandbox.scathe("genome a.fa b.fa --readers ragc --out again").exits(0);
    let summary = &summaries[0];
    let off = &summaries[0]["counts"]["off"];
    let counts = ["detected", "hang", "crash", "refusal", "silent_error", "harmless"]
        .map(|name| off[name].to_string());
    let verdict = summary["integrity"]["off"].as_str().unwrap();
    let ran = ran.prints(&format!("ragc {}", summary["plan_sha256"].as_str().unwrap()));
    for ran in [ran, sandbox.scathe("report again").exits(0)] {
        ran.prints("run bytes guard detected hang crash refusal silent_error harmless verdict")
            .prints(&format!("on 100 0 0 0 0 0 PASS off {} {verdict}", counts.join(" ")));
    }
    sandbox.scathe("genome a.fa b.fa --out again").exits(2).says("nothing is ever overwritten");
}

#[track_caller]
fn ragc_runs_the_same_with(sandbox: &Sandbox, variables: &[(&str, &str)]) {
    genome(sandbox, "--readers ragc");
    let mut again = sandbox.scathe_command();
    again.envs(variables.iter().copied());
    again.args(["genome", "a.fa", "b.fa", "--readers", "ragc", "--out", "again"]);
    Ran::from(again.output().unwrap()).exits(0);
    sandbox.sh("diff -r run/archives again/archives; diff -r run/ragc/cases again/ragc/cases");
}

#[test]
fn debugging_switches_in_the_environment_change_no_archive() {
    let sandbox = cohort(70_000);
    // b lacks the k-mer that ends a's first segment, so the writer splits it there, unless it is told not to.
    let mut variant = assembly(1, 70_000);
    variant[0].1.replace_range(60_000..60_100, &bases(2, 100));
    sandbox.write("b.fa", fasta(&variant));
    ragc_runs_the_same_with(&sandbox, &[("RAGC_DISABLE_BARRIER_SPLIT", "1")]);
}

#[test]
fn debugging_switches_in_the_environment_change_no_row() {
    let sandbox = cohort(3000);
    let switches = [("RUST_BACKTRACE", "full"), ("RAGC_DEBUG_COLLECTION", "1"), ("RAGC_DEBUG_DECODE", "1")];
    ragc_runs_the_same_with(&sandbox, &switches);

    let rows = rows(&sandbox, "run/ragc");
    let panicked = rows.iter().find(|row| row["notes"] == json!(["panic"])).expect("no case made ragc panic");
    let stderr = text(&sandbox, &format!("run/ragc/cases/{}/stderr", panicked["id"].as_str().unwrap()));
    assert!(stderr.starts_with("panicked at ragc-co"), "{stderr}");
}

#[test]
fn files_of_one_name_in_two_folders_are_two_samples() {
    let sandbox = cohort(500);
    sandbox.sh("mkdir x y && mv a.fa x/contigs.fa && mv b.fa y/contigs.fa");
    sandbox.scathe("genome x/contigs.fa y/contigs.fa --readers ragc --out run").exits(0);
    let requests = sandbox.sh("zstd -dc run/ragc/inputs/requests.jsonl.zst").json_lines();
    let samples: BTreeSet<_> = requests.iter().filter_map(|request| request["sample"].as_str()).collect();
    assert_eq!(samples, ["contigs", "contigs-2"].into());
}

#[test]
fn the_page_says_like_the_terminal_what_each_format_holds_and_which_was_not_measured() {
    let sandbox = cohort(500);
    let mut ran = sandbox.scathe("genome a.fa b.fa --readers faidx,ragc,agc --out run").exits(0);
    let page = sandbox.scathe("report run --format html").exits(0).stdout;
    let (comparison, _) = page.split_once("<article").unwrap();
    for words in ["ragc holds 1,630 bases; faidx holds 815 bases", "agc is not measured: it needs"] {
        ran = ran.prints(words);
        assert!(comparison.contains(words) && !comparison.contains("<details"), "{comparison}");
    }
}

#[test]
fn a_base_that_agc_cannot_hold_fails_only_its_control() {
    let sandbox = cohort(500);
    sandbox.write("b.fa", ">chr\nACGT\n>plasmid\nAC\nGx\n");
    let ran = sandbox.scathe("genome a.fa b.fa --readers faidx,ragc,agc --out run").exits(11);
    ran.says(
        "ragc: the control failed: AGC cannot hold the base 'X' at position 4 of contig plasmid in b.fa",
    )
    .prints("ragc is not measured: the control failed")
    .prints("agc is not measured: it needs")
    .prints("on 100 0 0 0 0 0 PASS");
}

#[test]
fn a_donor_equal_to_the_target_is_refused_before_anything_is_written() {
    let sandbox = cohort(500);
    sandbox.write("b.fa", fasta(&assembly(1, 500)).to_lowercase().replace('\n', "\r\n"));
    sandbox.scathe("genome a.fa b.fa --out run").exits(2).says("the donor would equal the target");
    assert!(!sandbox.path("run").exists());
}

#[test]
fn a_cohort_past_the_bound_is_refused_with_the_way_round_it() {
    let sandbox = cohort(500);
    let half = bases(1, 1 << 10).repeat(4 << 10);
    sandbox.write("a.fa", format!(">chr\n{half}\n"));
    sandbox.write("b.fa", format!(">chr\n{half}A\n"));
    let ran = sandbox.scathe("genome a.fa b.fa --out run").exits(2);
    ran.says("b.fa").says("bound of 8 MiB").says("scathe audit ARCHIVE --reader ragc");
    assert!(!sandbox.path("run").exists());
}

#[test]
fn a_donor_cut_short_gives_the_cases_of_the_whole_assembly() {
    let sandbox = cohort(1000);
    sandbox.write("b.fa", fasta(&assembly(2, 400_000)));
    genome(&sandbox, "--readers bgzf");
    sandbox.sh("samtools faidx b.fa chr plasmid | bgzip > whole.fa.gz");
    assert!(sandbox.read("run/archives/donor.fa.gz").len() < sandbox.read("whole.fa.gz").len());
    let audit =
        "audit run/archives/target.fa.gz --protocol axis5 --reader bgzf --fasta a.fa --donor whole.fa.gz";
    sandbox.scathe(&format!("{audit} --out whole"));
    sandbox.sh("diff -r whole/cases run/bgzf/cases");
}
