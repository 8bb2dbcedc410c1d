//! The one verdict that leads every report.

use scathe_report::{Evidence, Headline, Tone};

use crate::harness::Sandbox;
use crate::{audit_word, with_notes, with_word};

fn headline(sandbox: &Sandbox, folder: &str) -> Headline {
    Evidence::open(&sandbox.path(folder)).unwrap().headline().unwrap()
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
        ("crashes", "", "kill -SEGV $$", "CRASHES", Tone::Bad),
        ("may-crash", "--fail-on silent_error", "kill -SEGV $$", "PASS", Tone::Unsure),
        ("may-not-refuse", "--fail-on refusal", "exit 1", "FINDINGS", Tone::Bad),
    ] {
        audit_word(&sandbox, &format!("{options} --out {folder}"), script);
        let headline = headline(&sandbox, folder);
        assert_eq!((headline.verdict, headline.tone), (verdict, tone), "{headline:#?}");
    }
    assert_eq!(headline(&sandbox, "crashes").sentence, "The reader crashed on 8 of 8 damaged files.");

    sandbox.sh("mkdir all; mv refuses crashes all");
    let all = headline(&sandbox, "all");
    assert_eq!((&*all.job, all.verdict, all.tone), ("compare", "CRASHES", Tone::Bad));
    assert_eq!(all.sentence, "1 of 2 runs crashed: crashes. 1 passed: refuses.");
}

#[test]
fn advice_names_the_flags_that_help() {
    let sandbox = with_notes();
    sandbox.scathe("audit notes.gz --damage bit:at=4,bit=0 --out e -- gzip -t {}").exits(12);
    let blind = headline(&sandbox, "e");
    assert_eq!((&*blind.subject, blind.tone), ("notes.gz, read by gzip -t {}", Tone::Unsure));
    assert_eq!(flags(&blind), ["--decoder", "--partial-output"]);
}
