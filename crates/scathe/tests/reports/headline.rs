//! The one verdict that leads every report.

use scathe::{Headline, Tone};

use crate::harness::{Sandbox, repository};
use crate::page::browse;
use crate::{audit_word, with_notes, with_word};

fn headline(sandbox: &Sandbox, folder: &str) -> Headline {
    scathe::headline(sandbox.path(folder)).unwrap()
}

fn flags(headline: &Headline) -> Vec<&str> {
    headline.advice.iter().flat_map(|advice| &advice.flags).map(String::as_str).collect()
}

#[test]
fn only_a_pass_without_reservation_is_good() {
    let sandbox = with_word();
    for (folder, options, script, verdict, tone) in [
        ("refuses", "", "exit 1", "PASS", Tone::Good),
        ("lies", "", "echo wrong", "FAIL", Tone::Bad),
        ("guarded", "--guard both", "echo wrong", "FAIL", Tone::Bad),
        ("crashes", "", "kill -SEGV $$", "FAIL", Tone::Bad),
        ("may-crash", "--fail-on silent_error", "kill -SEGV $$", "PASS", Tone::Unsure),
        ("may-not-refuse", "--fail-on refusal", "exit 1", "FAIL", Tone::Bad),
    ] {
        audit_word(&sandbox, &format!("{options} --out {folder}"), script);
        let headline = headline(&sandbox, folder);
        assert_eq!((headline.verdict, headline.tone), (verdict, tone), "{headline:#?}");
    }
    assert_eq!(headline(&sandbox, "crashes").sentence, "The reader crashed on 8 of 8 damaged files.");

    sandbox.sh("mkdir all; mv refuses crashes all");
    let all = headline(&sandbox, "all");
    assert_eq!((&*all.job, all.verdict, all.tone), ("compare", "FAIL", Tone::Bad));
    assert_eq!(
        all.sentence,
        "1 of 2 runs crashed, hung, panicked or had other findings: crashes. 1 passed: refuses."
    );
}

#[test]
fn advice_names_the_flags_that_help() {
    let sandbox = with_notes();
    sandbox.scathe("audit notes.gz --damage bit:at=4,bit=0 --out e -- gzip -t {}").exits(12);
    let blind = headline(&sandbox, "e");
    assert_eq!((&*blind.subject, blind.tone), ("notes.gz, read by gzip -t {}", Tone::Unsure));
    assert_eq!(flags(&blind), ["--decoder"]);
}

#[test]
fn the_readmes_audit_fits_a_screen_and_its_one_rate_is_that_of_random_flips() {
    let sandbox = Sandbox::new();
    sandbox.write("ledger.tar", std::fs::read(repository().join("examples/ledger.tar")).unwrap());
    let ran = sandbox.scathe("audit ledger.tar --out e -- tar -xOf {}").exits(10).leads_with("FAIL");
    let summary = sandbox.scathe("report e --format json").json();
    let rate = 100.0 * summary["uniform"]["rate"].as_f64().unwrap();
    let (before, _) = ran.stdout.split_once('%').unwrap();
    assert!(before.ends_with(&format!("damaged files. {rate:.0}")), "{before}");
    ran.prints("% of random bit flips go unnoticed")
        .prints("Tried 1,000 cases")
        .prints("by the reader's fault: cut inside a member remedy a tar header")
        .prints("by the format's fault: unprotected file data remedy tar checks only")
        .prints("scathe replay e bit-")
        .omits("refusal harmless");
    for full in ["report e", "merge e --verbose"] {
        sandbox
            .scathe(full)
            .prints("damage cases silent_error")
            .prints("region bytes cases")
            .prints("map 0 [");
    }
}

#[test]
fn a_sample_limits_a_pass_and_takes_nothing_from_a_fail() {
    let sandbox = with_notes();
    let audit =
        |reader| sandbox.scathe(&format!("audit notes.gz --cases 30 --kinds bit -- sh -c '{reader}'"));
    audit("gzip -dc {}").leads_with("PASS").prints("This is a sample").omits("The truth is");
    audit("gzip -dc {}; true").leads_with("FAIL").omits("This is a sample").omits("The truth is");
}

#[test]
fn every_job_leads_with_its_verdict_in_the_terminal_and_on_a_phone() {
    let sandbox = with_notes();
    sandbox.sh("mkdir folder; cp notes.* folder");
    sandbox.write("responses.jsonl", r#"{"name": "Ada", "tags": ["a", "b"], "age": 7}"#);
    sandbox.scathe("generate --preset upload-validation --format png --limit 32kb --out files").exits(0);
    for (folder, command) in [
        ("files.e", "audit folder --cases 60 -- sh -c 'cat {}/notes.*; true'"),
        ("io.e", "audit notes.gz --io --cases 30 -- sh -c 'gzip -dc {}; true'"),
        ("writer.e", "durability folder -- sh -c 'for name in {}/*; do echo new > $name; done'"),
        ("check.e", "check files/manifest.json -- true"),
        ("mutate.e", "mutate responses.jsonl -- true"),
    ] {
        let command = command.replacen(" -- ", &format!(" --out {folder} -- "), 1);
        let ran = sandbox.scathe(&command).exits(10).leads_with("FAIL");
        let headline = headline(&sandbox, folder);
        assert!(headline.cause.is_some(), "{headline:#?}");
        ran.prints(&headline.statement()).prints(&format!("scathe replay {folder} "));
        let page = sandbox.scathe(&format!("report {folder} --format html")).exits(0);
        page.prints(&format!(r#"class="badge fail">FAIL</strong><span>{}"#, headline.sentence));
    }
    sandbox.scathe("compare files.e io.e").exits(0).leads_with("FAIL");
    // The other jobs' pages are opened by their own tests.
    assert_eq!(browse(&sandbox, "writer.e")["lead"]["word"], "FAIL");
}
