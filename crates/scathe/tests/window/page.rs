//! The page, used in Chromium. What it writes is compared with what the command line writes.

use std::fs;

use serde_json::Value;

use crate::window::Window;

/// Asserts that two folders of fixtures hold the same files, of this number.
#[track_caller]
fn assert_same_files(window: &Window, one: &str, other: &str, count: usize) {
    window.sandbox.sh(&format!("diff -r -x manifest.json home/{one} home/{other}"));
    assert_eq!(fs::read_dir(window.sandbox.path("home").join(one)).unwrap().count(), count + 1);
}

#[test]
fn a_chain_of_damages_gives_the_bytes_of_the_command_that_is_shown() {
    let window = Window::open();
    let flags = "generate --format png --size 30kb --count 2 --out fixtures-1 --seed 7 --set width=64 \
                 --damage zero-head:bytes=16 --damage truncate:missing=30";
    assert_eq!(window.play("scenarios.chain"), format!("scathe {flags}"));
    window.scathe(&flags.replace("fixtures-1", "typed")).exits(0);
    assert_same_files(&window, "fixtures-1", "typed", 2);
    let file = window.sandbox.read("home/fixtures-1/files_0001.png");
    assert!(file.len() == 30 << 10 && file[..16] == [0; 16] && file[16..20] == 64u32.to_be_bytes());
}

#[test]
fn fixtures_are_made_and_a_report_is_opened_by_keyboard_alone() {
    let window = Window::open();
    window.play("scenarios.keyboard");
    window.scathe("generate --format txt --size 300 --damage append-junk:bytes=100 --out typed").exits(0);
    assert_same_files(&window, "fixtures-1", "typed", 1);
}

#[test]
fn menus_and_bounds_are_those_of_the_registries() {
    let window = Window::open();
    for registry in ["formats", "damage", "preset"] {
        let declared = window.scathe(&format!("{registry} --json")).exits(0).stdout;
        window.sandbox.write(format!("{registry}.json"), declared);
    }
    window.play("scenarios.registries");
    assert_eq!(window.sandbox.sh("ls -A home").stdout, "");
}

#[test]
fn a_preset_and_recipes_that_are_saved_loaded_and_edited_give_the_same_bytes_as_flags() {
    let window = Window::open();
    let grouped =
        "# keep me\ntargets:\n  - {id: a, format: txt, size: 100, group: mine}\noutput: {dir: edited}\n";
    window.sandbox.write("home/grouped.yaml", grouped);
    window.play("scenarios.recipes");
    window
        .scathe("generate --preset size-boundaries --format txt --limit 2kb --spread 1B --out typed")
        .exits(0);
    assert_same_files(&window, "fixtures-1", "typed", 3);
    window.scathe("generate csv.yaml --out from-recipe").exits(0);
    assert_same_files(&window, "fixtures-2", "from-recipe", 1);
    assert_eq!(window.sandbox.read("home/grouped.yaml"), grouped.replace("100", "200").as_bytes());
    assert_eq!(window.sandbox.read("home/edited/a_0001.txt").len(), 200);
}

#[test]
fn generating_shows_progress_survives_a_reload_and_leaves_no_half_file_when_cancelled() {
    let window = Window::open();
    window.play("scenarios.cancel");
    let manifest: Value =
        serde_json::from_slice(&window.sandbox.read("home/fixtures-1/manifest.json")).unwrap();
    assert_eq!(manifest["run"]["complete"], false);
    window.scathe("verify fixtures-1/manifest.json --json").prints("\"extra\": []").prints("\"changed\": []");
}

#[test]
fn an_audit_shows_progress_is_cancelled_and_resumed_and_its_report_is_sandboxed() {
    let window = Window::open();
    let gate = window.sandbox.path("go");
    let reader = format!(
        "case $(cat \"$1\") in abcd*) ;; abc*) until [ -e {} ]; do sleep 0.1; done;; esac; cat \"$1\"",
        gate.display()
    );
    window.sandbox.write("home/reader.sh", reader);
    window.sandbox.write("home/<img src=x>.txt", "abcdefg\n");
    window.play("scenarios.audit");
    window
        .scathe("audit '<img src=x>.txt' --every byte --timeout 5m --out typed -- sh reader.sh {}")
        .exits(10);
    let summary = |folder| window.sandbox.read(format!("home/{folder}/summary.json"));
    assert_eq!(summary("scathe.out/audit-1"), summary("typed"));
}

#[test]
fn generated_files_lead_on_to_a_check() {
    Window::open().play("scenarios.check");
}

#[test]
fn the_scenarios_notice_a_page_that_breaks_the_policy() {
    let troubles = Window::open().play("scenarios.misbehave").to_string();
    assert!(troubles.contains("TrustedHTML") && troubles.contains("too wide"), "{troubles}");
}
