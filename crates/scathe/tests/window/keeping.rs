//! The page loses no work, and misstates none. The steps are in keeping.py.

use crate::window::Window;

#[test]
fn a_reload_keeps_every_form_and_shows_the_command_that_runs() {
    Window::open().play("keeping.reload");
}

#[test]
fn a_recipe_opens_in_the_form_whole_and_only_with_consent() {
    Window::open().play("keeping.open_in_the_form");
}

#[test]
fn another_format_damage_or_preset_keeps_the_fields_that_it_shares() {
    Window::open().play("keeping.shared_fields");
}

#[test]
fn a_saved_recipe_runs_again_and_the_offered_cleanup_makes_room() {
    Window::open().play("keeping.saved_recipe");
}

#[test]
fn only_the_recipe_that_the_editor_shows_is_run() {
    Window::open().play("keeping.only_the_recipe_shown");
}

#[test]
fn a_fault_of_a_recipe_is_in_sight_and_leads_to_its_line() {
    Window::open().play("keeping.recipe_fault");
}

#[test]
fn a_double_click_writes_one_set_and_a_tilde_is_the_home_folder() {
    Window::open_at_home().play("keeping.double_click_and_tilde");
}

#[test]
fn no_choice_of_a_cleanup_outlives_its_run() {
    Window::open().play("keeping.cleanup_choices");
}

#[test]
fn writing_a_recipe_and_updating_a_baseline_are_chosen_for_one_run() {
    Window::open().play("keeping.other_destructive_choices");
}
