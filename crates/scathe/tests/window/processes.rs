//! However a run or the window ends, no process is left.

use std::fs;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

use crate::window::{Window, eventually};

/// The state and the parent of a process, and its name.
fn status(id: i32) -> Option<(String, i32, String)> {
    let stat = fs::read_to_string(format!("/proc/{id}/stat")).ok()?;
    let (name, rest) = stat.split_once('(')?.1.rsplit_once(')')?;
    let mut fields = rest.split_whitespace();
    Some((fields.next()?.into(), fields.next()?.parse().ok()?, name.into()))
}

/// Children before grandchildren.
fn descendants(ancestor: i32) -> Vec<i32> {
    let ids =
        fs::read_dir("/proc").unwrap().filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
    let parents: Vec<(i32, i32)> = ids.filter_map(|id| Some((id, status(id)?.1))).collect();
    let mut found = vec![ancestor];
    let mut next = 0;
    while let Some(&parent) = found.get(next) {
        found.extend(parents.iter().filter(|(_, its)| *its == parent).map(|(id, _)| id));
        next += 1;
    }
    found.split_off(1)
}

fn all_ended(ids: &[i32]) -> bool {
    ids.iter().all(|&id| status(id).is_none_or(|(state, ..)| state == "Z"))
}

/// A window in the middle of an audit whose reader hangs, and all the processes under it.
fn hanging() -> (Window, Vec<i32>) {
    let window = Window::open();
    window.sandbox.write("home/a.txt", "whole\n");
    let reader = "sh -c 'grep -x whole \"$0\" || { setsid sleep 300 & wait; }' {}";
    window.start(&format!("audit a.txt --every byte --jobs 1 --timeout 5m --out e -- {reader}")).json();
    let sleeps = |ids: &Vec<i32>| ids.iter().any(|&id| status(id).is_some_and(|(.., name)| name == "sleep"));
    let ids = eventually(|| {
        let has_cases = !window.state()["progress"].is_null();
        Some(descendants(window.process.id() as i32)).filter(|ids| has_cases && sleeps(ids))
    });
    assert!(!all_ended(&ids));
    (window, ids)
}

#[test]
fn cancel_ends_the_command_and_its_readers_and_says_how_to_go_on() {
    let (window, ids) = hanging();
    assert_eq!(window.state()["progress"]["total"], 6);
    window.start("damage").refuses(409, "has not ended");
    window.ask("DELETE", "runs/test", &Value::Null).json();
    assert!(all_ended(&ids));
    let run = window.state();
    assert!(run["cancelled"] == true && run["exit"] == 143, "{run}");
    assert!(run["stderr"].as_str().unwrap().contains("scathe evaluate e"), "{run}");
    window.run("damage", 0);
}

#[test]
fn a_command_that_does_not_stop_is_killed() {
    let (window, ids) = hanging();
    kill_process(Pid::from_raw(ids[0]).unwrap(), Signal::STOP).unwrap();
    window.ask("DELETE", "runs/test", &Value::Null).json();
    assert_eq!(window.state()["exit"], 137);
    eventually(|| all_ended(&ids).then_some(()));
}

#[test]
fn the_window_waits_for_its_commands_to_end_when_it_is_closed() {
    for (signal, code) in [(Signal::INT, 130), (Signal::TERM, 143)] {
        let (mut window, ids) = hanging();
        kill_process(Pid::from_child(&window.process), signal).unwrap();
        assert_eq!(window.process.wait().unwrap().code(), Some(code));
        assert!(all_ended(&ids));
    }
}

#[test]
fn commands_end_when_the_window_is_killed_or_loses_its_terminal() {
    for signal in [Signal::KILL, Signal::HUP] {
        let (window, ids) = hanging();
        kill_process(Pid::from_child(&window.process), signal).unwrap();
        eventually(|| all_ended(&ids).then_some(()));
    }
}
