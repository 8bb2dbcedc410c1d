//! The page shows each run's own verdict. The steps are in results.py.

use serde_json::json;

use crate::window::Window;

#[test]
fn a_result_leads_to_its_own_report_however_its_folder_is_spelt() {
    Window::open().play("results.own_report");
}

#[test]
fn a_resumed_audit_shows_its_verdict_and_the_next_folder_does_not() {
    Window::open().play("results.resumed");
}

#[test]
fn the_list_of_evidence_tells_each_verdict_and_state_apart() {
    Window::open().play("results.evidence_list");
}

#[test]
fn a_genome_run_is_one_entry_that_leads_to_its_comparison() {
    Window::open().play("results.genome");
}

#[test]
fn folders_failing_calls_writers_and_comparisons_show_their_verdicts() {
    Window::open().play("results.other_jobs");
}

#[test]
fn two_tabs_each_show_their_own_report() {
    Window::open().play("results.two_tabs");
}

#[test]
fn a_programs_secret_is_masked_and_asked_for_again() {
    Window::open().play("results.secret_arguments");
}

#[test]
fn credentials_are_masked_and_asked_for_again() {
    Window::open().play("results.credentials");
}

#[test]
fn a_report_is_saved_and_verified_as_offered_and_replaces_nothing_unasked() {
    Window::open().play("results.save_and_verify");
}

#[test]
fn advice_names_the_field_and_opens_its_section() {
    Window::open().play("results.advice");
}

#[test]
fn only_the_variables_that_a_command_needs_reach_it() {
    let window = Window::open();
    let command = json!({
        "words": ["check", "m.json", "--url", "http://127.0.0.1:1/", "--header", "X-Key"],
        "environment": {"SCATHE_HEADER_X_KEY": "s3cret", "LANG": "C"},
    });
    let line = &window.ask("POST", "runs/test", &command).json()["line"];
    assert!(line.as_str().unwrap().starts_with("SCATHE_HEADER_X_KEY='***' scathe check"), "{line}");
}
