//! Completions, man pages, colour and the log.

use crate::harness::{Ran, Sandbox, repository};

const SCATHE: &str = env!("CARGO_BIN_EXE_scathe");

#[test]
fn bash_completes_commands_and_flags() {
    let sandbox = Sandbox::new();
    sandbox.write("scathe.bash", sandbox.scathe("completions bash").exits(0).stdout);
    let complete = |words: &str| {
        let script = format!(
            "source scathe.bash; COMP_WORDS=({words}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
             _scathe scathe \"${{COMP_WORDS[-1]}}\" \"${{COMP_WORDS[-2]}}\"; echo \"${{COMPREPLY[@]}}\""
        );
        Ran::from(sandbox.command("bash").args(["-c", &script]).output().unwrap()).exits(0).stdout
    };
    assert_eq!(complete("scathe aud"), "audit\n");
    assert_eq!(complete("scathe audit --deco"), "--decoder\n");
    assert_eq!(complete("scathe audit --every c"), "cut\n");
    for shell in ["zsh", "fish"] {
        sandbox.scathe(&format!("completions {shell}")).exits(0).prints("refuse-if-stderr");
    }
}

#[test]
fn every_command_has_a_man_page_that_groff_renders() {
    let sandbox = Sandbox::new();
    sandbox.scathe("man").exits(0).prints(".TH scathe 1");
    sandbox.scathe("man --out man1").exits(0);
    sandbox
        .sh("groff -man -Tascii -P-cbou man1/scathe-audit.1")
        .prints("--every")
        .prints("Damage a file or a folder in many ways");
    assert!(
        sandbox.path("man1/scathe-prepare-audit.1").exists()
            && !sandbox.path("man1/scathe-__read.1").exists()
    );
}

#[test]
fn colour_reaches_only_a_terminal_that_wants_it() {
    let sandbox = Sandbox::new();
    let example = repository().join("examples/ledger.tar");
    let piped = sandbox
        .scathe(&format!("audit '{}' --cases 30 --out ev -- tar -xOf {{}}", example.display()))
        .exits(10);
    let on_terminal = |environment: &str| {
        sandbox
            .sh(&format!(
                "env -u NO_COLOR TERM=xterm {environment} script -qec '{SCATHE} report ev' /dev/null"
            ))
            .stdout
    };
    assert!(on_terminal("").contains('\x1b'));
    assert!(!on_terminal("NO_COLOR=1").contains('\x1b') && !piped.stdout.contains('\x1b'));
}

#[test]
fn verbose_logs_each_step_to_stderr_and_changes_no_data() {
    let sandbox = Sandbox::new();
    let example = repository().join("examples/ledger.tar");
    let audit = |before: &str, after: &str| {
        let options = format!("'{}' --cases 5 --json --fail-on none {after}", example.display());
        sandbox.scathe(&format!("{before} audit {options} -- cat {{}}")).exits(0)
    };
    let quiet = audit("", "--out quiet");
    assert!(!quiet.stderr.contains("s] "), "{}", quiet.stderr);
    for verbose in [audit("--verbose", "--out first"), audit("", "--out second --verbose")] {
        assert_eq!(verbose.stdout, quiet.stdout);
        verbose.says("s] the control passed").says("s] bit-00: silent_error").says("s] verifying");
    }
}
