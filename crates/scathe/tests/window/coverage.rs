//! What the command line can do and the window cannot is explained in docs/reference/window.md.

use std::collections::BTreeSet;
use std::fs;

use serde_json::{Value, json};

use crate::harness::repository;
use crate::window::Window;

/// The commands and flags of `--help`, from `command` down, that the page has no screen or field for.
fn missing(window: &Window, command: &str, offered: &Value) -> BTreeSet<String> {
    let help = window.scathe(&format!("{command} --help")).exits(0).stdout;
    if help.contains(" <COMMAND>\n") {
        let rows = help.lines().filter_map(|row| row.strip_prefix("  "));
        let rows = rows.filter(|row| row.starts_with(char::is_lowercase));
        let names = rows.filter_map(|row| row.split_whitespace().next()).filter(|name| *name != "help");
        let commands = names.map(|name| format!("{command} {name}").trim().to_owned());
        let screens: Vec<_> = offered.as_object().unwrap().keys().map(|name| format!("{name} ")).collect();
        let has_screen = |name: &str| screens.iter().any(|screen| screen.starts_with(&format!("{name} ")));
        return commands
            .flat_map(|name| if has_screen(&name) { missing(window, &name, offered) } else { [name].into() })
            .collect();
    }
    let rows = help.lines().filter(|row| row.starts_with("      --") || row.starts_with("  -"));
    let flags = rows.filter_map(|row| row.split_whitespace().find(|word| word.starts_with("--")));
    let fields = offered[command].as_array().unwrap();
    flags.filter(|flag| *flag != "--help" && !fields.contains(&(*flag).into())).map(String::from).collect()
}

fn documented() -> BTreeSet<String> {
    let page = fs::read_to_string(repository().join("docs/reference/window.md")).unwrap();
    let section = page.split("\n## ").find(|section| section.starts_with("Only in a terminal")).unwrap();
    let rows =
        section.lines().filter(|line| line.starts_with("| `")).map(|row| row.split('|').collect::<Vec<_>>());
    let explained = rows.filter(|cells| !cells[2].trim().is_empty());
    explained
        .flat_map(|cells| cells[1].split('`').skip(1).step_by(2).map(String::from).collect::<Vec<_>>())
        .collect()
}

#[test]
fn the_page_has_a_field_for_every_flag_but_those_that_the_manual_explains() {
    let window = Window::open();
    let mut offered = window.play("scenarios.every_screen");
    let unexplained = |offered: &Value| Vec::from_iter(&missing(&window, "", offered) - &documented());
    assert_eq!(unexplained(&offered), [""; 0]);
    offered["break"] = json!(["--damage", "--donor", "--json", "--older", "--out"]);
    offered.as_object_mut().unwrap().remove("regions");
    assert_eq!(unexplained(&offered), ["--seed", "regions"]);
}
