//! A tab states only what is so, of its own runs. The steps are in own_runs.py.

use crate::window::Window;

#[test]
fn a_tab_shows_only_its_own_run_and_can_cancel_that_of_another() {
    Window::open().play("own_runs.two_tabs");
}

#[test]
fn a_finding_of_each_job_is_replayed_by_its_button() {
    Window::open().play("own_runs.replay");
}

#[test]
fn a_cancelled_comparison_is_resumed_whole_and_then_no_longer_called_cancelled() {
    Window::open().play("own_runs.resumed_set");
}

#[test]
fn the_page_of_a_cancelled_run_resumes_it() {
    Window::open().play("own_runs.cancelled_page");
}

#[test]
fn the_list_of_evidence_follows_a_terminal_and_blames_no_folder_when_the_window_stops() {
    Window::open().play("own_runs.live_evidence");
}

#[test]
fn a_stopped_run_goes_on_with_no_older_choice_and_its_result_follows_a_terminal() {
    Window::open().play("own_runs.resumed_in_a_terminal");
}
