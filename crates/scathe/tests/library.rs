//! The library, as a Rust maintainer's tests use it.

use std::io::{self, Read};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use scathe::{Audit, Every, Outcome, Verdict};

const SAMPLE: &str = "tests/sample.gz";

fn gunzip(bytes: &[u8]) -> io::Result<Vec<u8>> {
    let mut decoded = Vec::new();
    flate2::read::GzDecoder::new(bytes).read_to_end(&mut decoded)?;
    Ok(decoded)
}

/// Returns what it had decoded when the error came.
fn careless(bytes: &[u8]) -> io::Result<Vec<u8>> {
    let mut decoded = Vec::new();
    let _ = flate2::read::GzDecoder::new(bytes).read_to_end(&mut decoded);
    Ok(decoded)
}

fn audit(cases: u64) -> Audit {
    Audit::new(SAMPLE).cases(cases)
}

#[test]
fn a_sound_function_passes_and_leaves_nothing_behind() {
    let report = audit(300).run_fn(gunzip).unwrap();
    report.assert_passed();
    assert_eq!(report.count(Outcome::Refusal) + report.count(Outcome::Harmless), 300);
    // A function is never confined, and that is no fault of the kernel's.
    assert!(!report.to_string().contains("kernel"), "{report}");
    assert!(report.count(Outcome::Refusal) > 200, "{report}");
    let evidence = report.evidence().to_owned();
    assert!(evidence.join("summary.json").exists());
    drop(report);
    assert!(!evidence.exists());
}

#[test]
fn a_failed_assertion_shows_the_summary_and_keeps_the_evidence() {
    let report = audit(100).run_fn(careless).unwrap();
    assert_eq!(report.verdict(), Verdict::Fail);
    let right = gunzip(&std::fs::read(SAMPLE).unwrap()).unwrap();
    assert_eq!(report.findings().len() as u64, report.count(Outcome::SilentError));
    for finding in report.findings() {
        assert_ne!(careless(&report.damaged_file(&finding.id).unwrap()).unwrap(), right, "{finding:?}");
    }

    let message =
        *catch_unwind(AssertUnwindSafe(|| report.assert_passed())).unwrap_err().downcast::<String>().unwrap();
    let evidence = report.evidence().to_owned();
    drop(report);
    assert!(message.contains("FAIL") && message.contains(evidence.to_str().unwrap()), "{message}");
    assert!(!message.contains('\x1b'));
    std::fs::remove_dir_all(evidence).unwrap();
}

#[test]
fn a_panic_is_a_finding_unless_it_is_allowed() {
    let decode = |bytes: &[u8]| Ok::<_, ()>(gunzip(bytes).unwrap());
    let report = audit(40).run_fn(decode).unwrap();
    assert_eq!((report.verdict(), report.integrity()), (Verdict::Fail, Verdict::Pass));
    assert_eq!(report.findings().len() as u64, report.count(Outcome::Refusal));
    assert!(report.findings().iter().all(|finding| finding.panicked));
    audit(40).allow_panics().run_fn(decode).unwrap().assert_passed();
}

#[test]
fn an_abort_an_overflow_an_exit_and_an_endless_loop_end_only_their_cases() {
    #[expect(unconditional_recursion, reason = "it must overflow the stack")]
    fn recurse(depth: u64) -> u64 {
        std::hint::black_box(recurse(std::hint::black_box(depth + 1))) + 1
    }
    let failures: [(fn(), Outcome); 6] = [
        (|| std::process::abort(), Outcome::Crash),
        (|| _ = recurse(0), Outcome::Crash),
        (|| std::process::exit(3), Outcome::Refusal),
        (|| std::process::exit(0), Outcome::SilentError),
        (|| _ = std::process::Command::new("sh").args(["-c", "kill -KILL $PPID"]).status(), Outcome::Crash),
        (
            || loop {
                std::thread::park()
            },
            Outcome::Hang,
        ),
    ];
    for (fail, outcome) in failures {
        let decode = |bytes: &[u8]| {
            gunzip(bytes).inspect_err(|_| {
                if bytes.is_empty() {
                    fail()
                }
            })
        };
        let report = audit(12).timeout(Duration::from_secs(2)).run_fn(decode).unwrap();
        let findings: Vec<_> =
            report.findings().iter().map(|finding| (&*finding.damage, finding.outcome)).collect();
        let expected = Vec::from_iter((outcome != Outcome::Refusal).then_some(("truncate:keep=0", outcome)));
        assert_eq!(findings, expected, "{report}");
        assert_eq!(report.passed(), expected.is_empty());
    }
}

#[test]
fn a_function_that_only_checks_cannot_pass() {
    let report = audit(100).run_fn(|bytes| gunzip(bytes).map(|_| "ok")).unwrap();
    assert_eq!(report.verdict(), Verdict::Unknown);
    assert!(!report.passed());
}

#[test]
fn a_function_that_an_error_breaks_for_good_cannot_hide_behind_that() {
    let is_broken = AtomicBool::new(false);
    let decode = |bytes: &[u8]| {
        if is_broken.fetch_or(bytes.is_empty(), Ordering::Relaxed) || bytes.is_empty() {
            return Err(io::ErrorKind::Other.into());
        }
        careless(bytes)
    };
    let stateless = audit(40).run_fn(careless).unwrap().count(Outcome::SilentError);
    assert_eq!(audit(40).jobs(1).run_fn(decode).unwrap().count(Outcome::SilentError), stateless - 1);
}

#[test]
fn a_command_is_given_the_same_cases_as_a_function() {
    let by_function = audit(60).run_fn(|bytes| Ok::<_, ()>(bytes.to_vec())).unwrap();
    let by_command = audit(60).run_command(["cat", "{}"]).unwrap();
    assert_eq!(by_command.findings().len(), 60);
    assert_eq!(by_command.findings(), by_function.findings());
    audit(60).run_command(["gzip", "-dc"]).unwrap().assert_passed();
}

#[test]
fn the_settings_choose_the_cases() {
    let damages = |audit: Audit| -> Vec<_> {
        let report = audit.run_fn(|bytes| Ok::<_, ()>(bytes.to_vec())).unwrap();
        report.findings().iter().map(|finding| finding.damage.clone()).collect()
    };
    assert_eq!(damages(audit(1).every(Every::Bit).regions(["CRC32"])).len(), 32);
    assert!(damages(audit(20).kinds(["Byte"])).iter().all(|damage| damage.starts_with("byte:")));
    assert_ne!(damages(audit(20).seed(1)), damages(audit(20)));
}

#[test]
fn a_report_names_methods_where_a_terminal_names_flags() {
    let report = audit(100).run_fn(|bytes| gunzip(bytes).map(|_| "fine")).unwrap().to_string();
    let words = report.split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(words.contains("or `.partial_output()` to judge"), "{report}");
    assert!(words.contains("`--decoder 'CMD {}'` (on the command line)"), "{report}");
}

#[test]
fn what_cannot_be_audited_is_an_error_that_names_the_cause() {
    let refused = audit(10).run_fn(|_| Err::<Vec<u8>, _>("no such magic")).unwrap_err();
    assert!(refused.is_failed_control() && refused.to_string().contains("no such magic"), "{refused}");
    assert!(audit(10).truth("Cargo.toml").run_fn(gunzip).unwrap_err().is_failed_control());
    for (result, words) in [
        (Audit::new("tests/absent.gz").run_fn(gunzip), "absent.gz"),
        (audit(10).kinds(["bti"]).run_fn(gunzip), "no damage `bti`"),
        (audit(0).run_fn(gunzip), "`.cases(..)` must be 1 to"),
        (audit(10).out("tests").run_fn(gunzip), "tests"),
        (audit(10).run_command(["no-such-reader"]), "no-such-reader"),
        (audit(10).run_command([""; 0]), "command"),
    ] {
        let error = result.unwrap_err();
        assert!(!error.is_failed_control() && error.to_string().contains(words), "{error}");
    }
}

#[test]
fn the_command_line_verifies_a_functions_evidence_and_saves_its_cases() {
    let folder = tempfile::tempdir().unwrap();
    let report = audit(30).out(folder.path().join("evidence")).run_fn(careless).unwrap();
    let scathe = |words: &[&str]| {
        Command::new(env!("CARGO_BIN_EXE_scathe")).args(words).current_dir(&folder).output().unwrap()
    };
    assert!(scathe(&["verify", "evidence", "--plan-sha256", &report.plan_sha256()]).status.success());

    let id = &report.findings()[1].id;
    assert!(scathe(&["replay", "evidence", id, "--out", "damaged"]).status.success());
    assert_eq!(std::fs::read(folder.path().join("damaged")).unwrap(), report.damaged_file(id).unwrap());
    let refused = scathe(&["replay", "evidence", id]);
    assert_eq!(refused.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&refused.stderr).contains("library::careless"));
}
