//! A form takes what a newcomer types. The steps are in forms.py.

use crate::window::Window;

#[test]
fn a_secret_is_hidden_in_its_field_and_one_without_a_name_is_refused() {
    Window::open().play("forms.secrets");
}

#[test]
fn a_recipe_finds_the_users_file_from_any_folder_and_is_saved_only_from_a_sound_form() {
    Window::open_at_home().play("forms.own_file_as_recipe");
}

#[test]
fn a_folder_is_broken_and_a_double_click_removes_one_damage() {
    Window::open().play("forms.break_a_folder");
}

#[test]
fn mutate_shows_its_function_and_says_how_to_name_one() {
    Window::open_at_home().play("forms.mutate_with_files_at_home");
}

#[test]
fn a_download_a_server_and_a_writer_are_judged_from_the_fields_in_view() {
    Window::open_at_home().play("forms.downloads_and_servers");
}
